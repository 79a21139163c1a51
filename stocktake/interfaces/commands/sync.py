"""`stocktake sync`."""

from collections.abc import Iterator

import click

from stocktake.interfaces.memory_text import listed, redaction_notice, say, shown
from stocktake.interfaces.printing import emit_json
from stocktake.interfaces.typed import each_typed
from stocktake.templates.text import counted
lazy from stocktake.lifecycle import sync as lifecycle
lazy from stocktake.lifecycle.sync import Synced
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Save progress to the project's memory.")
@click.option("--done", multiple=True, metavar="TEXT", help="What is finished. May be repeated.")
@click.option("--doing", multiple=True, metavar="TEXT", help="What is half done. May be repeated.")
@click.option("--next", "next_", multiple=True, metavar="TEXT", help="What to do next. May be repeated.")
@click.option("--blocker", multiple=True, metavar="TEXT", help="What is in the way. May be repeated.")
@click.option("--full", is_flag=True, help="Also take the inventory afresh, and list the claims to check.")
@click.option("--json", "as_json", is_flag=True, help="Print the entry as JSON.")
def sync(
    done: tuple[str, ...],
    doing: tuple[str, ...],
    next_: tuple[str, ...],
    blocker: tuple[str, ...],
    full: bool,
    as_json: bool,
) -> None:
    """Add an entry to session-context/CLAUDE-activeContext.md, with the time, branch and commit.

    The newest entry that says anything is the current state, so repeat what is still open.

    \b
    Examples:
      stocktake sync --done "Parse the header" --next "Parse the body"
      stocktake sync --full
    """
    finished, begun, planned, blocking = map(each_typed, (done, doing, next_, blocker))
    synced = lifecycle.sync(project_root(None), finished, begun, planned, blocking, full)
    if as_json:
        emit_json({"schema": 1, **vars(synced)})
    else:
        say(*_lines(synced))


def _lines(synced: Synced) -> Iterator[str]:
    entry = synced.entry
    lists = {
        "done": entry.done,
        "in progress": entry.in_progress,
        "next": entry.next,
        "blocking": entry.blockers,
    }
    counts = ", ".join(f"{len(items)} {name}" for name, items in lists.items() if items)
    place = " ".join(filter(None, (entry.when, shown(entry.branch), entry.commit)))
    yield f"Saved ({place}): {counts or 'no notes, so what was open stays open'}."
    yield redaction_notice(entry.markdown())
    yield from listed("No longer listed as open (sync again with any that still is)", synced.dropped)
    if synced.inventory:
        yield f"Rebuilt {synced.inventory}: {counted(synced.unconfirmed, 'unconfirmed claim')}."
    claims = [
        f"{claim.id} {claim.status}, {claim.kind}: “{shown(claim.text)}” ({claim.path}:{claim.line})"
        for claim in synced.claims
    ]
    yield from listed("The riskiest", claims, length=400)
    if claims:
        yield (
            "Next: for each, run `stocktake explain ID` and read the code. Then `stocktake confirm ID`, "
            "with `--code PATH::NAME` if other code backs it, or `--reject` if the match is wrong. "
            "Skip it if unsure."
        )
    else:
        yield (
            "Next: `stocktake save`, as the active context has grown." if synced.grown else "Next: carry on."
        )
