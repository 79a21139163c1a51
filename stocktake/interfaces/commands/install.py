"""`stocktake install`."""

from typing import Literal

import click

from stocktake.interfaces import wiring
from stocktake.interfaces.memory_text import say
from stocktake.interfaces.printing import emit_json
lazy from stocktake.lifecycle.install.changes import plan_install
lazy from stocktake.lifecycle.install.doctor import diagnose
lazy from stocktake.lifecycle.install.target import Target
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Set Stocktake up in Claude Code, or bring that up to date.")
@click.option(
    "--as",
    "way",
    type=click.Choice(["plugin", "skills"]),
    help="A plugin, or plain skills with hooks merged into settings.json. [default: as it is, or plugin]",
)
@wiring.scope_option
@wiring.dry_run_option
@click.option("--json", "as_json", is_flag=True, help="Print the changes as JSON.")
def install(
    way: Literal["plugin", "skills"] | None, scope: Literal["user", "project"], dry_run: bool, as_json: bool
) -> None:
    """Give Claude Code the skills and hooks of this version of Stocktake. `uninstall` undoes it.

    It overwrites nothing of yours. CLAUDE_CONFIG_DIR moves the user's folder, as it does for Claude Code.

    \b
    Examples:
      stocktake install
      stocktake install --as skills --scope project --dry-run
    """
    root = project_root(None)
    plan = plan_install(Target.of(scope, root), way)
    findings = []
    if not dry_run:
        plan.apply()
        findings = [finding for finding in diagnose(root) if finding.level != "ok"]
    if as_json:
        emit_json({"schema": 1, "as": plan.way, **wiring.plan_fields(plan, dry_run), "findings": findings})
        return
    wiring.print_plan(plan, dry_run)
    if dry_run:
        return
    say("Installed. Restart Claude Code, and type /start." if plan.changes else "Already up to date.")
    if plan.changes and plan.way == "skills":
        say(f"For the MCP tools too: claude mcp add --scope {scope} stocktake -- stocktake mcp")
    wiring.print_findings(findings)
