"""`stocktake uninstall`."""

from typing import Literal

import click

from stocktake.interfaces import wiring
from stocktake.interfaces.memory_text import say
from stocktake.interfaces.printing import emit_json
lazy from stocktake.lifecycle.install.changes import plan_uninstall
lazy from stocktake.lifecycle.install.doctor import other_uninstalls
lazy from stocktake.lifecycle.install.leftovers import data_left
lazy from stocktake.lifecycle.install.target import Target
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Take Stocktake out of Claude Code, and list the data that stays.")
@wiring.scope_option
@wiring.dry_run_option
@click.option("--json", "as_json", is_flag=True, help="Print the changes and the data left as JSON.")
def uninstall(scope: Literal["user", "project"], dry_run: bool, as_json: bool) -> None:
    """Undo `install`. What you have changed since stays, and so does all that Stocktake has stored.

    \b
    Examples:
      stocktake uninstall
      stocktake uninstall --scope project --dry-run
    """
    root = project_root(None)
    plan = plan_uninstall(Target.of(scope, root))
    if not dry_run:
        plan.apply()
    data, others = data_left(root), other_uninstalls(plan.target, root)
    if as_json:
        left = [{"path": path, "holds": holds} for path, holds in data.items()]
        emit_json({"schema": 1, **wiring.plan_fields(plan, dry_run), "data_left": left, "also_run": others})
        return
    wiring.print_plan(plan, dry_run)
    if not plan.changes:
        say(f"`stocktake install` has put nothing in {plan.target.folder}.")
    for command in others:
        say(f"Another copy is installed. To remove it: {command}")
    if data:
        say("Data that stays:")
        for path, holds in data.items():
            say(f"  {path}: {holds}")
        say("Any other repository that you opened keeps its snapshots in .git/stocktake/.")
