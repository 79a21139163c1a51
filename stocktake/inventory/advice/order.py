"""Which findings come first, wherever a list of them may be cut."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, zip_longest

from stocktake.analyzers.effects.tools import ReadOnlyWrite
from stocktake.analyzers.findings import Claim, EffectKind, Gap, Place, Span, Tool
from stocktake.templates.text import clip
from stocktake.workspace.redaction import redact

# One kind of finding must not crowd out the others; each has its full list elsewhere in the inventory.
PER_KIND = 3
RISK_ORDER = {"high": 0, "medium": 1, "low": 2, None: 3}
_FRONT_PAGES = ("README", "SECURITY")


def in_turn[T](items: Iterable[T], kind: Callable[[T], object]) -> list[T]:
    """The first of each kind, then the second of each, and so on: a cut list still shows every kind."""
    kinds: dict[object, list[T]] = {}
    for item in items:
        kinds.setdefault(kind(item), []).append(item)
    return [item for item in chain(*zip_longest(*kinds.values())) if item is not None]


def by_risk(claims: Iterable[Claim]) -> list[Claim]:
    """Among equals, the pages that every user reads come first, and the categories take turns."""

    def rank(claim: Claim) -> tuple[int, bool]:
        return RISK_ORDER[claim.risk], not claim.path.upper().startswith(_FRONT_PAGES)

    return sorted(in_turn(sorted(claims, key=rank), lambda claim: (rank(claim), claim.category)), key=rank)


def folded(gaps: Sequence[Gap]) -> list[list[Gap]]:
    """Each untested function with the helpers under it. The most urgent member leads, and ranks, a group."""
    groups: dict[Place, list[Gap]] = {}
    for gap in gaps:
        groups.setdefault(gap.under or Place(gap.path, gap.line, gap.name), []).append(gap)
    return list(groups.values())


def by_urgency(tools: Sequence[Tool], gaps: Sequence[Gap]) -> list[Tool]:
    """Dangerous tools first, then in the order of their handlers among the gaps."""
    ranks = {mark: rank for rank, gap in reversed(list(enumerate(gaps))) for mark in marks(gap)}

    def rank(tool: Tool) -> tuple[bool, int]:
        return not tool.dangerous, min(ranks.get(mark, len(gaps)) for mark in marks(tool.handler or tool))

    return sorted(tools, key=rank)


def marks(function: Gap | Span | Tool) -> set[tuple[str, int | str]]:
    """A handler and its gap share a line or a name: a span may start at a decorator, or have no name."""
    return {(function.path, function.line), (function.path, function.name)}


def quoted(claim: Claim) -> str:
    # A cut could leave half a secret, which no longer looks like one, or half a code span.
    return "“" + clip(redact(claim.text).replace("`", ""), 110) + "”"


def promises(claims: Sequence[Claim], *statuses: str) -> list[Claim]:
    """A limitation promises nothing, so there is nothing to back or to test."""
    made = (claim for claim in claims if claim.kind == "security" and claim.category != "limitation")
    return by_risk([claim for claim in made if claim.status in statuses])


def by_call(writes: Iterable[ReadOnlyWrite]) -> list[tuple[Place, EffectKind, list[str]]]:
    """Each writing call once, with its tools. One that many reach is often a cache, so it comes last."""
    tools: dict[tuple[Place, EffectKind], list[str]] = {}
    for write in writes:
        tools.setdefault((write.chain[-1], write.kind), []).append(write.tool)
    return sorted(((call, kind, names) for (call, kind), names in tools.items()), key=lambda row: len(row[2]))
