"""`stocktake snapshot`."""

import click

from stocktake.interfaces.printing import emit_json
lazy from stocktake.lifecycle.session_id import current_session
lazy from stocktake.lifecycle.snapshot import take
lazy from stocktake.templates.text import counted
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Save a snapshot of this session now.")
@click.option("--json", "as_json", is_flag=True, help="Print the snapshot as JSON.")
def snapshot(as_json: bool) -> None:
    """Save the git state and the open tasks for the next session. Changes nothing in the work tree.

    Hooks do this after each turn. To say what was done and what is next, use `sync`.
    """
    saved = take(project_root(None), current_session())
    if as_json:
        emit_json({"schema": 1, "snapshot": saved})
        return
    changed = counted(saved.git.changed_count, "uncommitted path") if saved.git else "no git"
    click.echo(f"Saved a snapshot: {changed}, {counted(len(saved.open_tasks), 'open task')}.")
