"""The gate's verdict for a terminal, for a pull request, and as GitHub's annotations."""

import posixpath
from collections.abc import Iterator

from stocktake.inventory.diff.changes import compare
from stocktake.inventory.diff.sides import Sides
from stocktake.inventory.diff.text import diff_markdown
from stocktake.inventory.gate.rules import RULES, Finding
from stocktake.inventory.gate.verdict import Verdict
from stocktake.templates.forge import for_a_forge, no_command
from stocktake.templates.text import counted, printable

_IN_DATA = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTY = _IN_DATA | {ord(":"): "%3A", ord(","): "%2C"}


def verdict_text(verdict: Verdict) -> str:
    """Each line opens with a word of ours, so none can be taken for a workflow command."""
    lines = [_headline(verdict), *(f"Not checked: {spot}" for spot in verdict.blind_spots)]
    lines += (f"Note: {note}" for note in verdict.notes)
    for finding in _failures(verdict):
        lines.append(f"fails {_located(finding)} [subject: {finding.subject}]")
    lines += (f"waived {_located(finding)} [reason: {finding.waived}]" for finding in _waived(verdict))
    lines += _closing(verdict)
    return no_command("".join(f"{printable(line)}\n" for line in lines))


def verdict_markdown(verdict: Verdict, sides: Sides | None) -> str:
    gate = for_a_forge(
        "check.md.j2",
        verdict=verdict,
        headline=_headline(verdict),
        failures=_failures(verdict),
        waived=_waived(verdict),
        closing=list(_closing(verdict)),
    )
    if sides is None:
        return gate
    diff = compare(sides)
    diff.blind_spots = [spot for spot in diff.blind_spots if spot not in verdict.blind_spots]
    diff.notes = []  # the verdict has them
    return f"{gate}\n{diff_markdown(diff, sides.head.inventory)}"


def annotations(verdict: Verdict, folder: str) -> Iterator[str]:
    """`folder` is the analysed one, seen from the top of the repository."""
    for finding in verdict.findings:
        if finding.waived is None:
            file = posixpath.normpath(posixpath.join(folder, finding.path)).translate(_IN_PROPERTY)
            title = RULES[finding.rule].translate(_IN_PROPERTY)
            message = printable(finding.message).translate(_IN_DATA)
            level = "error" if finding.fails else "warning"
            yield no_command(f"::{level} file={file},line={finding.line},title={title}::{message}\n")


def _headline(verdict: Verdict) -> str:
    since = f" new since {verdict.base}" if verdict.base else ""
    if verdict.verdict == "fail":
        return f"Failed: {counted(len(_failures(verdict)), 'finding')}{since}"
    if verdict.verdict == "incomplete":
        return f"Incomplete: no finding{since} in what could be checked"
    return f"Passed: no finding{since}" if verdict.fail_on else "Passed: no rule is on"


def _closing(verdict: Verdict) -> Iterator[str]:
    if old := sum(finding.fails for finding in verdict.inherited):
        yield f"Not counted: {counted(old, 'finding')} that the base had too. `stocktake check` lists all."
    if verdict.verdict == "fail":
        yield (
            "To accept a finding, add its `rule`, its `subject` and your `reason`"
            " to `check.waivers` in Stocktake's settings."
        )


def _failures(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.findings if finding.fails]


def _waived(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.findings if finding.waived is not None]


def _located(finding: Finding) -> str:
    return f"{finding.rule} {finding.path}:{finding.line}: {finding.message}"
