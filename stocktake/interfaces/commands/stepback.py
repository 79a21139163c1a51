"""`stocktake stepback`."""

from pathlib import Path

import click

from stocktake.interfaces.printing import emit
lazy from stocktake.stepback.history import read_history
lazy from stocktake.stepback.report import step_back
lazy from stocktake.workspace.layout import project_root

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(short_help="Find the assumption that failed fixes share, and test it.")
@click.argument("command", nargs=-1, metavar="[--probe -- CHECK_COMMAND...]")
@click.option("--transcript", type=_FILE, help="Read a Claude Code transcript.")
@click.option("--attempts", type=_FILE, help="Read a JSON file of attempts.")
@click.option("--git", metavar="RANGE", help="Read the commits in a range, such as main..HEAD.")
@click.option("--probe", is_flag=True, help="Run the check once, and see whether the edited code runs.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def stepback(
    command: tuple[str, ...],
    transcript: Path | None,
    attempts: Path | None,
    git: str | None,
    probe: bool,
    as_json: bool,
) -> None:
    """Group the fixes that failed by the assumption they share. Writes nothing into the project.

    With no source, this reads the worktree's attempt log, or else git. Only --probe runs anything,
    and only the command that you give it.

    \b
    Examples:
      stocktake stepback
      stocktake stepback --attempts tried.json --json
      stocktake stepback --probe -- pytest tests/test_cart.py
    """
    context = click.get_current_context()
    if probe and not command:
        raise click.UsageError(
            "Give the failing check, as in `stocktake stepback --probe -- pytest`.", context
        )
    if command and not probe:
        raise click.UsageError(
            "Put --probe before a command, or --transcript or --attempts before a file.", context
        )
    root = project_root(None)
    history = read_history(root, transcript=transcript, attempts=attempts, git=git)
    report = step_back(root, history, list(command))
    emit(report.json() if as_json else report.markdown().encode(errors="replace"))
