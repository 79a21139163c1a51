"""`stocktake status`."""

from pathlib import Path

import click

from stocktake.interfaces.printing import emit, emit_json, shown_path
lazy from stocktake.lifecycle.briefing import briefing
lazy from stocktake.lifecycle.session_id import current_session
lazy from stocktake.memory import places, snapshots
lazy from stocktake.memory.bank import Bank
lazy from stocktake.memory.recording import SETTING, is_recording, project_around
lazy from stocktake.templates.text import printable
lazy from stocktake.workspace.layout import project_root
lazy from stocktake.workspace.redaction import redact_all


@click.command(short_help="Show what the next session will be told.")
@click.option("--json", "as_json", is_flag=True, help="Print the briefing and the whole snapshots as JSON.")
def status(as_json: bool) -> None:
    """Show the briefing, whether sessions are being recorded, and where. Writes nothing."""
    root = project_root(None)
    text = briefing(root, current_session())
    if project_around(str(root)) is None:
        recording, state = False, "Nothing is recorded outside a git repository until you run /start."
    elif recording := is_recording(root):
        state = f"Recording is on, into {shown_path(Path(places.personal_folder(root)))}."
    else:
        state = f"Recording is off. `git config --show-origin {SETTING}` says where that is set."
    if as_json:
        memory = {"purpose": redact_all(Bank(root).purpose()), "snapshots": snapshots.recent(root)}
        emit_json({"schema": 1, "recording": recording, "briefing": text, **memory})
    else:
        shown = text or "Nothing is saved for this project yet.\n"
        emit(f"{shown}\n{printable(state)}\n".encode())
