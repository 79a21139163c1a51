"""`stocktake confirm`."""

import click

from stocktake.interfaces.printing import emit_json, emit_line, shown_path
lazy from stocktake.inventory.cached import open_inventory
lazy from stocktake.inventory.judgements.confirm import pin_claim
lazy from stocktake.templates.text import printable
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Pin a claim's code and tests, or reject what was found for it.")
@click.argument("claim_id")
@click.option("--code", "functions", metavar="PATH::NAME", multiple=True, help="A function behind the claim.")
@click.option("--test", "tests", metavar="ID", multiple=True, help="A test of it: PATH::NAME or a pytest id.")
@click.option("--reject", is_flag=True, help="The match or the contradiction is wrong.")
@click.option("--agent", is_flag=True, help="The judgement is an agent's. Always so inside Claude Code.")
@click.option("--json", "as_json", is_flag=True, help="Print the claim as it now stands, as JSON.")
def confirm(
    claim_id: str,
    functions: tuple[str, ...],
    tests: tuple[str, ...],
    reject: bool,
    agent: bool,
    as_json: bool,
) -> None:
    """Pin a judgement on the claim CLAIM_ID, in a file under session-context/pins/.

    With no --code, the claim's earlier pin is renewed, or else its match is confirmed. A pin lapses when the
    claim or the pinned code changes. An agent's pin is only a suggestion.

    \b
    Examples:
      stocktake confirm 3f2a9c01de
      stocktake confirm 3f2a9c01de --code src/paths.py::resolve --test tests/test_paths.py::test_escape
      stocktake confirm 3f2a9c01de --reject
    """
    if reject and (functions or tests):
        raise click.UsageError("--reject takes no --code or --test.", click.get_current_context())

    root = project_root(None)
    with open_inventory(root) as finished:
        path, pin = pin_claim(finished, claim_id, functions, tests, reject=reject, agent=agent)
    with open_inventory(root) as finished:
        claim = next(claim for claim in finished.inventory.claims if claim.id == pin.claim)
    if as_json:
        result = {"schema": 1, "path": path, "by": pin.by, "claim": claim}
        emit_json(result)
        return
    emit_line(printable(f"Claim {claim.id} is {claim.status} ({claim.link} link): {claim.reason}"))
    maker = "a person's pin" if pin.by == "person" else "the agent's suggestion"
    emit_line(printable(f"Wrote {maker} to {shown_path(root / path)}"))
