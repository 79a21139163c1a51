"""An explanation as plain text. Every line passes through `printable`."""

from collections.abc import Iterable, Iterator, Sequence

from stocktake.analyzers.findings import Claim, Param, Place, Prompt, Resource, Tool, ToolTest
from stocktake.inventory.explain.evidence import (
    ClaimEvidence,
    Evidence,
    Explanation,
    FunctionEvidence,
    PromptEvidence,
    Quoted,
    ToolEvidence,
)
from stocktake.templates.text import clip, printable

_MOST_ROWS = 20
_BASES = {"traced": "traced to its registration", "inferred": "inferred: no registration was traced"}

Row = tuple[int, str]  # depth, text


def as_text(explanation: Explanation) -> str:
    blocks = (
        "".join(f"{'  ' * depth}{printable(text)}\n" for depth, text in _rows(match))
        for match in explanation.matches
    )
    return "\n".join(blocks)


def _rows(match: Evidence) -> Iterator[Row]:
    if isinstance(match, ToolEvidence):
        yield from _tool(match)
    elif isinstance(match, ClaimEvidence):
        yield from _claim(match)
    elif isinstance(match, FunctionEvidence):
        yield from _function(match)
    elif isinstance(match, PromptEvidence):
        yield 0, f"Prompt {match.prompt.name}"
        yield from _offer(match.prompt, match.trail)
        yield from _section("Parameters", map(_parameter, match.prompt.params))
    else:
        yield 0, f"Resource {match.resource.uri}"
        yield from _offer(match.resource, match.trail)


def _offer(offer: Tool | Prompt | Resource, trail: Sequence[Quoted]) -> Iterator[Row]:
    facts = {"Description": offer.description, "Server": offer.server, "Only when": offer.condition}
    yield from ((1, f"{label}: {clip(value, 400)}") for label, value in facts.items() if value)
    yield from _quotations("Trail", trail)
    span = offer.handler
    yield 1, f"Handler: {f'{span.path}:{span.line}-{span.end_line} {span.name}' if span else 'not found'}"


def _tool(match: ToolEvidence) -> Iterator[Row]:
    tool = match.tool
    yield 0, f"Tool {tool.name} ({_BASES[tool.basis]})"
    yield from _offer(tool, match.trail)
    unread = [] if tool.params_complete else ["perhaps more, which could not be read"]
    yield from _section("Parameters", [*map(_parameter, tool.params), *unread], "none", len(tool.params) + 1)
    if tool.annotations:
        yield 1, "Annotations: " + ", ".join(f"{name}={value}" for name, value in tool.annotations.items())
    yield from _effects(match)
    yield 1, f"Status: {tool.status} ({tool.status_basis})"
    yield from _section("Tests", (f"{_place(test)} (by {test.via})" for test in tool.tests))
    yield from _section("Claims that name it", map(_claim_line, match.claims))


def _effects(match: ToolEvidence) -> Iterator[Row]:
    if not match.effects_known:
        shared = ". The code that it shares with other tools reaches:" * bool(match.tool.effect_chains)
        yield 1, f"Effects: unknown, since the tool's own code was not found{shared}"
    else:
        yield 1, "Effects:" if match.tool.effect_chains else "Effects: none found"
    for effect in match.tool.effect_chains:
        note = ", though the tool is marked read-only" * (effect.kind in match.writes_though_read_only)
        yield 2, f"{effect.kind}{' (dangerous)' * effect.dangerous}{note}"
        yield from ((3, _place(place)) for place in effect.chain)


def _claim(match: ClaimEvidence) -> Iterator[Row]:
    claim = match.claim
    about = filter(None, (claim.kind, claim.category, claim.risk and f"{claim.risk} risk"))
    yield 0, f"Claim {claim.id} ({', '.join(about)})"
    yield 1, f"{claim.path}:{claim.line} “{claim.text}”"
    yield 1, f"Status: {claim.status}: {claim.reason}"
    yield from _quotations("Candidates" if claim.status == "unsupported" else "Code", match.code)
    yield from _section("Tests", map(_place, claim.tests))
    yield 1, f"Link: {claim.link}"
    if pin := claim.pin:
        maker = "a person" if pin.by == "person" else "the agent"
        yield 2, f"Pin by {maker}, in {pin.path}{f'; lapsed: {pin.lapsed}' if pin.lapsed else ''}"
        yield from ((3, _place(place)) for place in (*pin.code, *pin.tests))
    if proof := claim.proof:
        yield 1, f"Proof: {f'lapsed: {proof.lapsed}; it was ' if proof.lapsed else ''}{proof.verdict}"
        yield 2, f"{proof.reason} ({proof.path})"


def _function(match: FunctionEvidence) -> Iterator[Row]:
    yield 0, f"Function {match.function.name} ({match.role})"
    yield from _quotations("Defined", [match.function])
    yield from _section("Callers", map(_place, match.callers))
    if match.possible_callers:
        yield from _section(
            "Possible callers, by name or through a table", map(_place, match.possible_callers)
        )
    yield 1, f"Status: {match.status} ({match.status_basis})"
    yield from _section("Tools that reach it", match.tools)
    yield from _section("Effects of its own code", map(_place, match.effects))
    yield from _section(
        "Tests", map(_place, match.tests), "reached, but by no one test" if match.reached else "none found"
    )
    if match.gap:
        yield from _section(f"Gap, of {match.gap.priority} priority", match.gap.reasons)
    yield from _section("Claims that cite it", map(_claim_line, match.claims))


def _section(
    title: str, items: Iterable[str], empty: str = "none found", most: int = _MOST_ROWS
) -> Iterator[Row]:
    rows = list(items)
    yield 1, f"{title}:" if rows else f"{title}: {empty}"
    yield from ((2, row) for row in rows[:most])
    if rows[most:]:
        yield 2, f"… and {len(rows) - most:,} more in --json"


def _quotations(title: str, places: Sequence[Quoted]) -> Iterator[Row]:
    yield 1, f"{title}:" if places else f"{title}: none found"
    for place in places:
        yield 2, _place(place)
        yield 3, f"| {place.source}"


def _place(place: Place | Quoted | ToolTest) -> str:
    return f"{place.path}:{place.line} {place.name}"


def _parameter(param: Param) -> str:
    default = param.default and f"default {param.default}"
    about = filter(None, (param.type, "required" if param.required else "optional", default))
    return f"{param.name} ({', '.join(about)})"


def _claim_line(claim: Claim) -> str:
    return f"{claim.id} {claim.status}, {claim.path}:{claim.line} “{clip(claim.text, 120)}”"
