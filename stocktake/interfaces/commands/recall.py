"""`stocktake recall`."""

import click

from stocktake.interfaces.memory_text import listed, say, shown
from stocktake.interfaces.printing import emit_json
from stocktake.interfaces.typed import Words, typed
lazy from stocktake.lifecycle import recall as lifecycle
lazy from stocktake.workspace.layout import project_root


@click.command(cls=Words, short_help="Search the project's memory.")
@click.argument("words", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print every match whole, as JSON.")
def recall(words: tuple[str, ...], as_json: bool) -> None:
    """Find WORDS in decisions, fixes, patterns, progress, purposes, snapshots and the archive.

    \b
    Example:
      stocktake recall sqlite locking
    """
    found = lifecycle.recall(project_root(None), typed(*words))
    if as_json:
        emit_json({"schema": 1, **vars(found)})
        return
    rows = []
    for match in found.matches:
        said = " | ".join(filter(None, (shown(match.title, 110), shown(match.excerpt, 240))))
        rows.append(f"{said} ({match.path}:{match.line})" if match.line else f"{said} ({match.path})")
    say(
        *listed("Nothing has every word. The nearest" if found.missing_words else "Remembered", rows, 8, 500),
        "" if rows else "Nothing in the memory matches.",
        *listed("Not searched, because damaged (run `stocktake start`)", found.damaged),
        "Next: read the entries that bear on the task; `--json` gives them whole."
        if rows
        else "Next: try other words.",
    )
