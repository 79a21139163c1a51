"""`stocktake inventory`."""

from contextlib import ExitStack
from pathlib import Path

import click

from stocktake.interfaces.options import coverage_option, junit_option
from stocktake.interfaces.printing import emit, shown_path
lazy from stocktake.interfaces.terminal import progress_bar, summary
lazy from stocktake.inventory.cached import open_inventory
lazy from stocktake.inventory.publishing.site import site_files
lazy from stocktake.inventory.saving import save_in_folder, save_in_project
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Write the capability inventory and print a summary.")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the whole inventory as JSON. Writes no file.")
@click.option("--force", is_flag=True, help="Ignore the cache and read every file again.")
@coverage_option
@junit_option
@click.option("--rev", metavar="REV", help="Read this commit, branch or tag, not the work tree.")
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a web page, Markdown, JSON, SARIF and a badge to DIR, and nothing into the project.",
)
def inventory(
    path: Path | None,
    as_json: bool,
    force: bool,
    coverage: tuple[Path, ...],
    junit: tuple[Path, ...],
    rev: str | None,
    out: Path | None,
) -> None:
    """Take stock of the folder PATH, or of the project that you are in.

    Writes session-context/CLAUDE-capability-inventory.md there, and prints what to do next.

    \b
    Examples:
      stocktake inventory
      stocktake inventory packages/server --json
      stocktake inventory --rev v1.2.0 --out /tmp/v1.2.0

    Settings are optional: stocktake.toml, or [tool.stocktake] in pyproject.toml. STOCKTAKE_CACHE_DIR
    moves the cache.
    """
    root = project_root(path)
    with ExitStack() as stack:
        with progress_bar() as progress:
            finished = stack.enter_context(
                open_inventory(
                    root, revision=rev, force=force, coverage=coverage, junit=junit, progress=progress
                )
            )
        written = None
        if out:
            written = save_in_folder(site_files(finished, is_work_tree=rev is None), out)
        if as_json:
            emit(finished.json)
            return
        shown = shown_path(written or save_in_project(finished, root))
        emit(finished.rendering(f"summary {shown}", lambda found: summary(found, shown) + "\n"))
