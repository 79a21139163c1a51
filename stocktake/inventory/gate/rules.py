"""The gate's rules, and what each finds in one inventory."""

from collections.abc import Iterator

from msgspec import Struct

from stocktake.analyzers.findings import Claim, EffectKind, Tool
from stocktake.inventory.record import Inventory
from stocktake.templates.text import clip, code
from stocktake.workspace.redaction import redact
from stocktake.workspace.settings import GateRule, Settings, Waiver

RULES: dict[GateRule, str] = {
    "contradicted-claim": "The code contradicts a claim in the docs",
    "untested-dangerous-tool": "A tool with a dangerous effect has no test",
    "read-only-tool-writes": "A tool that is marked read-only can write",
    "unsupported-security-claim": "No code was found for a security claim",
    "untested-tool": "A tool has no test",
    "undocumented-tool": "No doc mentions a tool",
    "unknown-effects": "A tool's effects are unknown",
    "unnamed-tools": "Tools are registered that could not be named",
}
# These say what the gate cannot see, so they are reported even when they do not fail it.
BLIND_SPOTS: tuple[GateRule, ...] = ("unknown-effects", "unnamed-tools")
DOES: dict[EffectKind, str] = {
    "subprocess": "runs programs",
    "file-write": "writes files",
    "file-delete": "deletes files",
    "network": "uses the network",
    "sql": "runs SQL",
    "eval": "evaluates code",
    "secret": "reads secrets",
}


class Finding(Struct, kw_only=True):
    rule: GateRule
    subject: str  # a tool's name, a claim's id, or for unnamed tools the file
    path: str
    line: int
    message: str  # plain text, with names in backticks
    fails: bool = False  # its rule is in `fail-on`, and no waiver names it
    waived: str | None = None  # the waiver's reason


def findings(inventory: Inventory, settings: Settings) -> list[Finding]:
    """What the chosen rules find, waived or not, and the blind spots. The gravest rule comes first."""
    return [finding for finding, _ in findings_with_sources(inventory, settings)]


def findings_with_sources(
    inventory: Inventory, settings: Settings
) -> list[tuple[Finding, Tool | Claim | None]]:
    chosen = settings.check.fail_on
    reasons = {(waiver.rule, waiver.subject): redact(waiver.reason) for waiver in settings.check.waivers}
    found = []
    for finding, source in _by_every_rule(inventory):
        if finding.rule in chosen or finding.rule in BLIND_SPOTS:
            finding.waived = reasons.get((finding.rule, finding.subject))
            finding.fails = finding.rule in chosen and finding.waived is None
            found.append((finding, source))
    order = list(RULES)
    return sorted(found, key=lambda pair: (order.index(pair[0].rule), pair[0].path, pair[0].line))


def idle_waivers(inventory: Inventory, settings: Settings) -> list[Waiver]:
    found = {(finding.rule, finding.subject) for finding, _ in _by_every_rule(inventory)}
    return [waiver for waiver in settings.check.waivers if (waiver.rule, waiver.subject) not in found]


def dangers(tool: Tool) -> list[EffectKind]:
    return [effect.kind for effect in tool.effect_chains if effect.dangerous]


def _by_every_rule(inventory: Inventory) -> Iterator[tuple[Finding, Tool | Claim | None]]:
    for claim in inventory.claims:
        if rule := _rule_against(claim):
            message = f"“{clip(claim.text, 160)}”: {claim.reason}"
            yield (
                Finding(rule=rule, subject=claim.id, path=claim.path, line=claim.line, message=message),
                claim,
            )
    for tool, rule, words in _against_tools(inventory):
        message = f"{code(tool.name)} {words}"
        yield Finding(rule=rule, subject=tool.name, path=tool.path, line=tool.line, message=message), tool
    for place in inventory.unresolved:
        path, message = place.path, f"Tools registered here could not be named: {place.reason}"
        yield Finding(rule="unnamed-tools", subject=path, path=path, line=place.line, message=message), None


def _rule_against(claim: Claim) -> GateRule | None:
    """An agent's pin neither lifts a contradiction nor backs a security claim, so the status decides."""
    if claim.status == "contradicted":
        return "contradicted-claim"
    return "unsupported-security-claim" if (claim.kind, claim.status) == ("security", "unsupported") else None


def _against_tools(inventory: Inventory) -> Iterator[tuple[Tool, GateRule, str]]:
    unknown, undocumented = set(inventory.unknown_effects), set(inventory.undocumented_tools)
    writers = {(write.tool, write.path, write.line) for write in inventory.read_only_writes}
    for tool in inventory.tools:
        does = ", ".join(DOES[kind] for kind in dangers(tool))
        if tool.status == "untested":
            untested = "no test ran it" if tool.status_basis == "measured" else "no test calls it"
            yield tool, "untested-tool", f"is untested: {untested}"
            if does:
                shared = "shares a handler that " if tool.name in unknown else ""
                yield tool, "untested-dangerous-tool", f"{shared}{does} ({_calls(tool)}), and {untested}"
        if (tool.name, tool.path, tool.line) in writers:
            yield tool, "read-only-tool-writes", f"is marked read-only, but {does} ({_calls(tool)})"
        if tool.name in undocumented:
            yield tool, "undocumented-tool", "is mentioned in no doc"
        if tool.name in unknown:
            yield tool, "unknown-effects", "has unknown effects: its own code was not found"


def _calls(tool: Tool) -> str:
    calls = (effect.chain[-1] for effect in tool.effect_chains if effect.dangerous)
    return ", ".join(f"{code(call.name)} at {code(call.path, call.line)}" for call in calls)
