"""`stocktake prove`."""

import gc

import click

from stocktake.interfaces.printing import emit_json, emit_line
lazy from stocktake.inventory.cached import open_inventory
lazy from stocktake.inventory.proving.scratch import Scratch
lazy from stocktake.inventory.proving.verdicts import claims_to_try, prove_claims
lazy from stocktake.templates.text import printable
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Check that the tests notice when a claim's code is disabled.")
@click.argument("command", nargs=-1, metavar="-- TEST_COMMAND...")
@click.option("--claim", "claims", metavar="ID", multiple=True, help="Try only this claim.")
@click.option("--security", is_flag=True, help="Try only security claims.")
@click.option("--doc", "docs", metavar="PATH", multiple=True, help="Try only the claims in this doc.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(min=1),
    default=120,
    show_default=True,
    help="The limit for each run of the tests.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
def prove(
    command: tuple[str, ...],
    claims: tuple[str, ...],
    security: bool,
    docs: tuple[str, ...],
    timeout: int,
    as_json: bool,
) -> None:
    """Disable the code behind each tested claim, in a scratch copy, and run its tests. For Python and pytest.

    This runs the project's code, with your rights. Results are kept in session-context/proofs/.
    Exits with 1 if a claim survived: its tests still passed.

    \b
    Examples:
      stocktake prove -- pytest
      stocktake prove --claim 3f2a9c01de -- .venv/bin/python -m pytest
    """
    context = click.get_current_context()
    if not command:
        raise click.UsageError("Give the test command, as in `stocktake prove -- pytest`.", context)
    if claims and (security or docs):
        raise click.UsageError("--claim takes no --security or --doc.", context)
    root = project_root(None)
    scratch = Scratch(root, command, timeout)
    results = []
    with open_inventory(root) as finished:
        gc.set_threshold(100_000)  # it may run for long, unlike the other commands, but builds as much
        gc.enable()
        wanted = claims or claims_to_try(finished, security, docs)
        for result in prove_claims(
            finished, wanted, scratch, lambda line: click.echo(printable(line), err=True)
        ):
            results.append(result)
            if not as_json:
                emit_line(printable(f"{result.claim} {result.verdict}: {result.reason}"))
    if as_json:
        emit_json({"schema": 1, "results": results})
    elif not results:
        emit_line("Nothing was tried: no claim has both code and tests. Link some with `stocktake confirm`.")
    context.exit(int(any(result.verdict == "survived" for result in results)))
