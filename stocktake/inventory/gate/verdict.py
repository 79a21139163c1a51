"""The gate's verdict: the object that `stocktake check --json` prints."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from stocktake.analyzers.findings import Claim, Tool
from stocktake.inventory.diff.changes import blind_spots
from stocktake.inventory.diff.pairs import ToolPairs, pair_claims, pair_up
from stocktake.inventory.diff.sides import Sides
from stocktake.inventory.gate.rules import Finding, dangers, findings, findings_with_sources, idle_waivers
from stocktake.inventory.judgements.applying import ADDED
from stocktake.inventory.record import Inventory
from stocktake.templates.text import code
from stocktake.workspace.settings import GateRule, Settings

_HINT = re.compile(r"; the nearest is .*|, and the code has \d+")  # these change while the fault stays
_NAME = re.compile(r"`([^`]+)`")


class Verdict(Struct, kw_only=True):
    schema: int = 1
    verdict: Literal["pass", "incomplete", "fail"]
    base: str | None
    fail_on: list[GateRule]
    blind_spots: list[str]
    notes: list[str]
    findings: list[Finding]  # with a base, those that the change brought
    inherited: list[Finding]  # those that the base had too


def judge(inventory: Inventory, settings: Settings) -> Verdict:
    return _verdict(inventory, settings, None, [], findings(inventory, settings), [])


def judge_change(sides: Sides, settings: Settings) -> Verdict:
    """Today's rules are applied to both sides, so turning a rule on blames nobody for the past."""
    head = findings_with_sources(sides.head.inventory, settings)
    base = findings_with_sources(sides.base.inventory, settings)
    tools = ToolPairs(sides.base, sides.head)
    old = {
        id(finding)
        for finding in (
            *_old_of_tools(sides, settings, tools, base, head),
            *_old_of_others(tools, base, head),
        )
    }
    brought = [finding for finding, _ in head if id(finding) not in old]
    inherited = [finding for finding, _ in head if id(finding) in old]
    notes = [*sides.notes, *_new_overrulings(sides)]
    return _verdict(sides.head.inventory, settings, sides.base_name, notes, brought, inherited)


def _verdict(
    inventory: Inventory,
    settings: Settings,
    base: str | None,
    notes: list[str],
    found: list[Finding],
    inherited: list[Finding],
) -> Verdict:
    unseen = blind_spots(inventory)
    idle = [
        f"The waiver of {waiver.rule} for {code(waiver.subject)} matches nothing: remove it."
        for waiver in idle_waivers(inventory, settings)
    ]
    return Verdict(
        verdict="fail" if any(finding.fails for finding in found) else "incomplete" if unseen else "pass",
        base=base,
        fail_on=list(settings.check.fail_on),
        blind_spots=unseen,
        notes=notes + idle,
        findings=found,
        inherited=inherited,
    )


Sourced = list[tuple[Finding, Tool | Claim | None]]


def _old_of_tools(
    sides: Sides, settings: Settings, tools: ToolPairs, base: Sourced, head: Sourced
) -> Iterator[Finding]:
    earlier = {id(new): old for old, new in tools.pairs}
    in_base = {(finding.rule, id(source)) for finding, source in base}
    comparable = findings_with_sources(sides.comparable.inventory, settings)
    in_comparable = {(each.rule, each.subject, each.path, each.line) for each, _ in comparable}
    for finding, tool in head:
        if not isinstance(tool, Tool) or (old := earlier.get(id(tool))) is None:
            continue
        is_about_danger = finding.rule in ("untested-dangerous-tool", "read-only-tool-writes")
        if is_about_danger and not set(dangers(tool)) <= set(dangers(old)):
            continue
        if (finding.rule, id(old)) in in_base:
            # Else deleting one faulty tool would pay for adding another.
            is_old = old.name == tool.name or tools.same_code(old, tool)
        else:
            # Only the test run shows it, and the base had none: it is old if the tool is untouched.
            is_measured_only = (
                finding.rule,
                finding.subject,
                finding.path,
                finding.line,
            ) not in in_comparable
            is_old = is_measured_only and tools.same_code(old, tool)
        if is_old:
            yield finding


class _Fault(NamedTuple):
    finding: Finding
    text: str
    cause: str


def _old_of_others(tools: ToolPairs, base: Sourced, head: Sourced) -> list[Finding]:
    """A contradiction is known by what is wrong, so its sentence may move or be reworded."""
    renames = {old.name: new.name for old, new in tools.renamed}
    paired = pair_up(
        list(_faults(base, renames)),
        list(_faults(head, {})),
        lambda fault: (fault.finding.rule, fault.cause, fault.text, fault.finding.path),
        lambda fault: (fault.finding.rule, fault.cause, fault.text),
        lambda fault: fault.cause or None,
    )
    return [new.finding for _, new in paired.pairs]


def _faults(found: Sourced, renames: dict[str, str]) -> Iterator[_Fault]:
    for finding, source in found:
        if source is None:
            yield _Fault(finding, finding.message, "")
        elif isinstance(source, Claim):
            cause = (
                _HINT.sub("", source.reason.partition(ADDED)[0]) if source.status == "contradicted" else ""
            )
            cause = _NAME.sub(lambda name: renames.get(name[1], name[1]), cause)
            yield _Fault(finding, source.text, cause)


def _new_overrulings(sides: Sides) -> Iterator[str]:
    """A change can bring its own pin, so its reviewer is told."""
    pairs, _, added = pair_claims(sides.base.inventory.claims, sides.head.inventory.claims)
    for claim in [*added, *(new for old, new in pairs if old.link != new.link)]:
        if claim.pin and claim.link in ("confirmed", "rejected"):
            where = code(claim.path, claim.line)
            yield f"A new pin says that a person {claim.link} the claim at {where}: {code(claim.pin.path)}."
