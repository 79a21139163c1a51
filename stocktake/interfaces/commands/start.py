"""`stocktake start`."""

import click
lazy import msgspec

from stocktake.interfaces.printing import emit_json
from stocktake.interfaces.typed import typed
lazy from stocktake.interfaces.memory_text import say, start_lines
lazy from stocktake.lifecycle import start as lifecycle
lazy from stocktake.workspace.layout import project_root
lazy from stocktake.workspace.redaction import redact_all


@click.command(short_help="Set up the project's memory, or reconcile it with the code.")
@click.option("--purpose", metavar="TEXT", help="The project's one objective. `-` reads standard input.")
@click.option(
    "--loop",
    type=click.Choice(["automatic", "manual", "skip"], case_sensitive=False),
    help="Whether the work loop starts by itself.",
)
@click.option(
    "--intensity",
    type=click.Choice(["small", "medium", "long"], case_sensitive=False),
    help="How long the work loop may run.",
)
@click.option("--just-me", is_flag=True, help="Change no tracked file, and have git ignore the memory.")
@click.option("--import", "import_files", is_flag=True, help="Copy in what other tools remember.")
@click.option("--repair", is_flag=True, help="Archive damaged memory files and restore git's copies.")
@click.option("--dry-run", is_flag=True, help="List the shared files that would change, and change nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def start(
    purpose: str | None,
    loop: str | None,
    intensity: str | None,
    just_me: bool,
    import_files: bool,
    repair: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Create session-context/ and a section of CLAUDE.md, or check them and assess the purpose.

    The first time, it changes nothing until it is given --purpose. It never replaces a purpose.

    \b
    Examples:
      stocktake start
      stocktake start --purpose "Ship the importer" --loop manual --just-me
    """
    choices = lifecycle.Choices(
        purpose and typed(purpose), loop, intensity, just_me, import_files, repair, dry_run
    )
    started = lifecycle.start(project_root(None), choices)
    if as_json:
        emit_json(redact_all({"schema": 1, **msgspec.to_builtins(started)}))
    else:
        say(*start_lines(started))
