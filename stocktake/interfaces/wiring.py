"""What `install`, `uninstall` and `doctor` share."""

import click

from stocktake.interfaces.memory_text import say
lazy from stocktake.lifecycle.install.changes import Plan
lazy from stocktake.lifecycle.install.doctor import Finding
lazy from stocktake.templates.text import printable

scope_option = click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    show_default=True,
    help="Your own Claude Code folder, or this project's .claude/.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")


def plan_fields(plan: Plan, dry_run: bool) -> dict[str, object]:
    changes = [
        {"path": change.name, "action": change.action, "diff": change.diff(plan.target.folder)}
        for change in plan.changes
    ]
    return {
        "scope": plan.target.scope,
        "folder": str(plan.target.folder),
        "dry_run": dry_run,
        "changes": changes,
        "edited": [str(path) for path in plan.edited],
    }


def print_plan(plan: Plan, dry_run: bool) -> None:
    for change in plan.changes:
        done = f"{change.action.capitalize()}d {plan.target.folder / change.name}"
        say(change.diff(plan.target.folder) if dry_run else done)
    for path in plan.edited:
        say(f"Left {path}, which was edited after it was installed.")
    if dry_run:
        say("Nothing was changed: this was a dry run." if plan.changes else "Nothing would change.")


def print_findings(findings: list[Finding]) -> None:
    for finding in findings:
        say(f"{finding.level:<8} {printable(finding.message)}")
