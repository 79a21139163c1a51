"""`stocktake end`."""

import click

from stocktake.interfaces.commands.sync import sync
from stocktake.interfaces.memory_text import listed, say
from stocktake.interfaces.printing import emit, emit_json
from stocktake.interfaces.typed import each_typed
lazy from stocktake.lifecycle import sync as progress
lazy from stocktake.lifecycle.briefing import briefing
lazy from stocktake.lifecycle.session_id import current_session
lazy from stocktake.lifecycle.snapshot import take
lazy from stocktake.workspace.layout import project_root


@click.command(
    short_help="Save progress, and print the hand-off for the next session.", params=[*sync.params]
)
def end(
    done: tuple[str, ...],
    doing: tuple[str, ...],
    next_: tuple[str, ...],
    blocker: tuple[str, ...],
    full: bool,
    as_json: bool,
) -> None:
    """Save progress as `sync` does, take a last snapshot, and show what the next session will be told.

    It commits nothing, and leaves the purpose open.
    """
    root = project_root(None)
    finished, begun, planned, blocking = map(each_typed, (done, doing, next_, blocker))
    has_news = any((finished, begun, planned, blocking))
    dropped = (
        progress.sync(root, finished, begun, planned, blocking, full).dropped if has_news or full else []
    )
    saved = take(root, current_session(), ended=True)
    handoff = briefing(root)
    if as_json:
        emit_json({"schema": 1, "snapshot": saved, "briefing": handoff, "dropped": dropped})
    else:
        say(*listed("No longer listed as open", dropped), "Saved. The next session will be told:")
        emit(f"\n{handoff}".encode())
