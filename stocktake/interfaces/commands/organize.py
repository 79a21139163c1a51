"""`stocktake organize`."""

import click

from stocktake.interfaces.memory_text import listed, say
from stocktake.interfaces.printing import emit_json
lazy from stocktake.lifecycle.organize import moves as lifecycle
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Propose homes for stray files in the project's root.")
@click.option("--apply", is_flag=True, help="Move them, with `git mv` where git tracks them.")
@click.option("--json", "as_json", is_flag=True, help="Print the moves as JSON.")
def organize(apply: bool, as_json: bool) -> None:
    """List the notes, images, logs and scripts in the root that nothing refers to and no convention pins.

    It never moves code or configuration, and deletes nothing.
    """
    tidying = lifecycle.organize(project_root(None), apply=apply)
    if as_json:
        emit_json({"schema": 1, **vars(tidying)})
        return
    moves = [f"{move.file} -> {move.target}" for move in tidying.moves]
    step = (
        "review with `git status`, and commit."
        if apply
        else "on the user's yes, `stocktake organize --apply`."
    )
    say(
        *listed("Moved" if apply else "Would move", moves, 40),
        *listed("Staying", [f"{name}: {reason}" for name, reason in tidying.pinned.items()]),
        f"Next: {step}" if moves else "No stray file can be moved safely. Next: carry on.",
    )
