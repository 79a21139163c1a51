"""`stocktake diff`."""

from pathlib import Path

import click

from stocktake.interfaces.options import coverage_option, junit_option
from stocktake.interfaces.printing import emit, emit_json
lazy from stocktake.inventory.cached import open_inventory
lazy from stocktake.inventory.diff.changes import compare
lazy from stocktake.inventory.diff.sides import open_sides
lazy from stocktake.inventory.diff.text import diff_markdown
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Say what a change did to the tools, the claims and the test gaps.")
@click.argument("base")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print every change as JSON.")
@coverage_option
@junit_option
def diff(
    base: str, path: Path | None, as_json: bool, coverage: tuple[Path, ...], junit: tuple[Path, ...]
) -> None:
    """Compare the work tree with BASE, a revision or a saved inventory.json, as Markdown for a pull request.

    PATH is the folder to analyse; by default, the project that you are in.

    \b
    Examples:
      stocktake diff origin/main
      stocktake diff v1.2.0 packages/server --json
      stocktake diff released/inventory.json
    """

    with (
        open_inventory(project_root(path), coverage=coverage, junit=junit) as head,
        open_sides(head, base) as sides,
    ):
        found = compare(sides)
    if as_json:
        emit_json(found)
    else:
        emit(diff_markdown(found, sides.head.inventory).encode())
