"""`stocktake clear`."""

import sys

import click

from stocktake.interfaces.printing import emit_json
from stocktake.workspace.diagnostics import BadInput
lazy from stocktake.memory import snapshots
lazy from stocktake.templates.text import counted
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Remove the session snapshots, and nothing else.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option("--json", "as_json", is_flag=True, help="Print the number removed as JSON.")
def clear(yes: bool, as_json: bool) -> None:
    """Remove this worktree's snapshots, after asking. Decisions, progress and the attempt log stay."""
    root = project_root(None)
    count = len(snapshots.recent(root))
    if snapshots.are_stored(root):
        what = counted(count, "snapshot") if count else "the damaged snapshots"
        if yes or _agrees(f"Remove {what}? Decisions and progress stay. [y/N] "):
            snapshots.remove_all(root)
            outcome = f"Removed {what}."
        else:
            count, outcome = 0, "Nothing was removed."
    else:
        outcome = "There are no snapshots."
    if as_json:
        emit_json({"schema": 1, "removed": count})
    else:
        click.echo(outcome)


def _agrees(question: str) -> bool:
    if sys.stdin.isatty():
        click.echo(question, nl=False, err=True)
    answer = sys.stdin.readline()
    if not answer:
        raise BadInput(
            "Nothing was removed, since there was no one to ask. Add --yes to remove the snapshots."
        )
    return answer.strip().lower() in ("y", "yes")
