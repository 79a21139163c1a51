"""`stocktake save`."""

import click

from stocktake.interfaces.memory_text import say, tidied_lines
from stocktake.interfaces.printing import emit_json
lazy from stocktake.lifecycle.close import checkpoint
lazy from stocktake.memory.bank import Bank
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Take a checkpoint: archive old progress if the memory has grown.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def save(as_json: bool) -> None:
    """Move old entries of the active context to session-context/archive/, where `recall` still finds them.

    Your notes, open tasks, the newest entries and the other memory files stay as they are.
    """
    tidied = checkpoint(Bank(project_root(None)))
    if as_json:
        emit_json({"schema": 1, **vars(tidied)})
        return
    say(
        *tidied_lines(tidied),
        "It keeps its notes, open tasks and newest entries."
        if tidied.archive
        else "There is nothing old to archive.",
        "Next: save any new progress with `stocktake sync`.",
    )
