"""`stocktake merge`."""

from pathlib import Path

import click

from stocktake.interfaces.printing import emit_json, emit_line, shown_path
lazy from stocktake.inventory.publishing import catalogue
lazy from stocktake.inventory.saving import save_in_folder
lazy from stocktake.templates.text import counted


@click.command(short_help="Make one searchable catalogue of many inventories.")
@click.argument("paths", metavar="JSON...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write index.html, catalogue.md and catalogue.json to DIR.",
)
@click.option("--title", default="Catalogue", show_default=True, help="The heading of the page.")
@click.option("--json", "as_json", is_flag=True, help="Print the catalogue as JSON.")
def merge(paths: tuple[Path, ...], out: Path | None, title: str, as_json: bool) -> None:
    """Put saved inventories on one page, and list the tool names that collide.

    Each JSON is an inventory.json, or a folder that is searched for them.

    \b
    Examples:
      stocktake merge billing/inventory.json search/inventory.json --out site
      stocktake merge artifacts --out site --title "Our MCP servers"
    """
    if not (out or as_json):
        raise click.UsageError("Give --out DIR or --json.")
    found = catalogue.merged(paths, title)
    written = save_in_folder(catalogue.catalogue_files(found), out) if out else None
    if written and not as_json:
        tools = sum(len(inventory.tools) for inventory in found.projects.values())
        counts = {"project": len(found.projects), "tool": tools, "colliding name": len(found.collisions)}
        emit_line(", ".join(counted(number, noun) for noun, number in counts.items()))
        emit_line(f"Wrote {shown_path(written)}")
    else:
        emit_json(found)
