"""`stocktake research`."""

import os
from pathlib import Path

import click

from stocktake.interfaces.printing import emit
from stocktake.interfaces.typed import typed
lazy from stocktake.inventory import research as briefs
lazy from stocktake.inventory.cached import open_inventory
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Show what to know before changing a file, a symbol or a topic.")
@click.argument("words", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print the brief as JSON, with no list cut.")
def research(words: tuple[str, ...], as_json: bool) -> None:
    """Show the code that WORDS are about, what depends on it, its tests and gaps, and what to look up.

    WORDS are files, folders, tools, symbols or a plain sentence, and `-` reads them from standard input.
    Writes nothing into the project.

    \b
    Examples:
      stocktake research src/store.py
      stocktake research Store.save --json
      stocktake research "retry failed downloads"
    """
    root = project_root(None)
    with open_inventory(root) as finished:
        brief = briefs.research(finished, typed(*(_from_root(word, root) for word in words)))
    emit(brief.json() if as_json else brief.markdown().encode(errors="replace"))


def _from_root(word: str, root: Path) -> str:
    """A path as the shell completes it starts from the current folder."""
    if {".", "/", os.sep}.isdisjoint(word) or not os.path.exists(word):
        return word
    path = Path(word).resolve()
    if not path.is_relative_to(root):
        return word
    return path.relative_to(root).as_posix() + ("/" if path.is_dir() else "")
