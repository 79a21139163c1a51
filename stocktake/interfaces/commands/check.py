"""`stocktake check`."""

import os
from contextlib import nullcontext
from pathlib import Path

import click

from stocktake.interfaces.options import coverage_option, junit_option
from stocktake.interfaces.printing import emit, emit_json
lazy from stocktake.inventory.cached import open_inventory
lazy from stocktake.inventory.diff.sides import open_sides
lazy from stocktake.inventory.gate.text import annotations, verdict_markdown, verdict_text
lazy from stocktake.inventory.gate.verdict import judge, judge_change
lazy from stocktake.workspace.layout import checkout_top, project_root


@click.command(short_help="Fail on a contradicted claim, or an untested tool with a dangerous effect.")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--base", metavar="REV", help="Count only what is new since this revision or saved inventory.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict and every finding as JSON.")
@click.option(
    "--markdown", is_flag=True, help="Print Markdown for a pull request. With --base, the diff follows."
)
@coverage_option
@junit_option
def check(
    path: Path | None,
    base: str | None,
    as_json: bool,
    markdown: bool,
    coverage: tuple[Path, ...],
    junit: tuple[Path, ...],
) -> None:
    """Gate the folder PATH, or the project that you are in. Exits with 1 if a finding fails it.

    \b
    Examples:
      stocktake check
      stocktake check --base origin/main --coverage coverage.xml

    The settings `check.fail-on` and `check.waivers` choose the rules and accept findings.
    On GitHub Actions, each finding is an annotation too.
    """

    if as_json and markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    root = project_root(path)
    with (
        open_inventory(root, coverage=coverage, junit=junit) as head,
        nullcontext() if base is None else open_sides(head, base) as sides,
    ):
        settings = head.tree.settings
        verdict = judge_change(sides, settings) if sides else judge(head.inventory, settings)
        if as_json:
            emit_json(verdict)
        elif markdown:
            emit(verdict_markdown(verdict, sides).encode())
        else:
            on_github = os.environ.get("GITHUB_ACTIONS") == "true"
            folder = root.relative_to(checkout_top(root) or root).as_posix()
            emit(
                (verdict_text(verdict) + "".join(annotations(verdict, folder) if on_github else ())).encode()
            )
    if verdict.verdict == "fail":
        raise click.exceptions.Exit(1)
