"""`stocktake doctor`."""

import click

from stocktake.interfaces import wiring
from stocktake.interfaces.printing import emit_json
lazy from stocktake.lifecycle.install.doctor import diagnose
lazy from stocktake.workspace.layout import project_root


@click.command(short_help="Check the set-up in Claude Code, and say how to mend it.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def doctor(as_json: bool) -> None:
    """Check the command on PATH, the skills, hooks and settings, and that their versions agree.

    Changes nothing. Exits 1 if it finds a problem.
    """
    findings = diagnose(project_root(None))
    healthy = all(finding.level != "problem" for finding in findings)
    if as_json:
        emit_json({"schema": 1, "ok": healthy, "findings": findings})
    else:
        wiring.print_findings(findings)
    click.get_current_context().exit(0 if healthy else 1)
