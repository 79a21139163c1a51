"""`stocktake explain`."""

from pathlib import Path

import click

from stocktake.interfaces.options import coverage_option, junit_option
from stocktake.interfaces.printing import emit
lazy from stocktake.inventory.cached import open_inventory
lazy from stocktake.inventory.explain.evidence import explanation
lazy from stocktake.inventory.explain.text import as_text
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Show the evidence for one tool, claim or function.")
@click.argument("name")
@click.option("--json", "as_json", is_flag=True, help="Print the evidence as JSON.")
@coverage_option
@junit_option
def explain(name: str, as_json: bool, coverage: tuple[Path, ...], junit: tuple[Path, ...]) -> None:
    """Show the evidence for NAME in the project that you are in. Writes nothing into the project.

    NAME is a tool, a prompt, a resource, a claim's id, or a function as NAME or PATH::NAME.
    All that match are shown.

    \b
    Examples:
      stocktake explain delete_note
      stocktake explain src/store.py::Store.save --json
    """
    with open_inventory(project_root(None), coverage=coverage, junit=junit) as finished:
        found = explanation(finished, name)
    emit(found.json() if as_json else as_text(found).encode(errors="replace"))
