"""What a change brought: the object that `stocktake diff BASE --json` prints."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from stocktake.analyzers.findings import Claim, ClaimStatus, Gap, Place, Span
from stocktake.analyzers.languages.grammars import grammar_of
from stocktake.inventory.diff.pairs import ToolPairs, pair_claims, pair_up
from stocktake.inventory.diff.sides import Side, Sides
from stocktake.inventory.diff.tools import ToolDiff, diff_tools
from stocktake.inventory.overview import CLAIM_STATUSES, unread_files
from stocktake.inventory.record import Inventory
from stocktake.memory.judgements import fingerprint
from stocktake.templates.text import code, counted, some


class Weakened(Struct):
    was: ClaimStatus
    claim: Claim


class ClaimDiff(Struct):
    added: list[Claim]
    removed: list[Claim]
    weakened: list[Weakened]


class GapDiff(Struct):
    changed: list[Gap]  # new or edited functions that no test reaches
    lost_tests: list[Gap]  # functions that are as they were, and that tests reached before


class Diff(Struct, kw_only=True):
    schema: int = 1
    base: str
    blind_spots: list[str]
    notes: list[str]
    tools: ToolDiff
    claims: ClaimDiff
    gaps: GapDiff


def compare(sides: Sides) -> Diff:
    base, head = sides.base.inventory, sides.comparable.inventory
    unseen = blind_spots(head)
    if base.unresolved and not head.unresolved:
        unseen.append("Some tools of the base could not be named, so an added tool may be one of those.")
    if sides.base.tree is None and base.summary.functions:
        unseen.append(
            "The base's code is not in this clone, so edits to old untested functions are not seen."
        )
    return Diff(
        base=sides.base_name,
        blind_spots=unseen,
        notes=sides.notes,
        tools=diff_tools(ToolPairs(sides.base, sides.comparable), base, head),
        claims=_diff_claims(base, sides.comparable),
        gaps=_diff_gaps(sides),
    )


def blind_spots(inventory: Inventory) -> list[str]:
    """What neither a diff nor the gate can vouch for."""
    spots = []
    if places := [f"{place.path}:{place.line}" for place in inventory.unresolved]:
        spots.append(
            f"Tools registered in {counted(len(places), 'place')} could not be named: {some(places)}."
        )
    if unknown := inventory.unknown_effects:
        spots.append(f"The effects of {counted(len(unknown), 'tool')} are unknown: {some(unknown)}.")
    if unread := unread_files(inventory):
        spots.append(
            f"{counted(unread, 'source file')} could not be read: see {code('stocktake inventory')}."
        )
    return spots


def _diff_claims(base: Inventory, head: Side) -> ClaimDiff:
    pairs, removed, added = pair_claims(base.claims, head.inventory.claims)
    hollow = {(gap.path, gap.line) for gap in _untested(head)}
    hollow |= {(test.path, test.line) for test in head.inventory.tests_without_assertions}

    def stands(place: Place) -> bool:
        return any((place.path, line) not in hollow for line in head.lines_of(place))

    weakened = [
        Weakened(old.status, new)
        for old, new in pairs
        if _backing(new) < _backing(old)
        and not (_is_rematched(old, new) and stands(old.code[0]) and any(map(stands, old.tests)))
    ]
    weakened.sort(key=lambda each: (_backing(each.claim), each.claim.path, each.claim.line))
    return ClaimDiff(added, removed, weakened)


def _is_rematched(old: Claim, new: Claim) -> bool:
    """Only the best match's tests count, so a new rival can hide tests that are still there."""
    if (old.status, new.status) != ("tested", "implemented") or old.link != new.link:
        return False
    return len({(place.path, place.name) for place in old.code[:1] + new.code[:1]}) == 2


def _backing(claim: Claim) -> int:
    """The agent's word does not make up for backing that was lost."""
    rank = CLAIM_STATUSES.index(claim.status)
    is_agents_word = (claim.kind, claim.link) == ("feature", "suggested") and claim.status != "proven"
    return min(rank, CLAIM_STATUSES.index("unsupported")) if is_agents_word else rank


def _diff_gaps(sides: Sides) -> GapDiff:
    base, head = sides.base, sides.head
    _, gone, fresh = pair_up(
        _untested(base),
        _untested(sides.comparable),
        lambda gap: (gap.path, gap.name),
        lambda gap: gap.name,
    )
    if base.tree is None:
        return GapDiff(fresh, [])
    edited = _edited(base, head)
    changed = [gap for gap in _untested(head) if (gap.path, gap.line) in edited]
    # What a test run reached has lost nothing, whatever reading the tests suggests.
    unreached = {(gap.path, gap.line) for gap in _untested(head)} - edited
    # A renamed function is missing from the base's gaps too, so its code must tell.
    old_marks = {_mark(base, gap) for gap in gone}
    lost = [gap for gap in fresh if (gap.path, gap.line) in unreached and _mark(head, gap) not in old_marks]
    return GapDiff(changed, lost)


def _untested(side: Side) -> list[Gap]:
    return [gap for gap in side.inventory.gaps if gap.status == "untested"]


def _edited(base: Side, head: Side) -> set[tuple[str, int]]:
    """Where the head has code that the base lacks. A move or a rename is no edit; a copy is."""
    before_ids, after_ids = _content_ids(base), _content_ids(head)
    paths = sorted({path for path, _ in before_ids ^ after_ids})
    before = Counter(mark for _, mark in _units(base, paths))
    edited = set()
    for span, mark in _units(head, paths):
        before[mark] -= 1
        if before[mark] < 0:
            edited.add((span.path, span.line))
    return edited


def _content_ids(side: Side) -> set[tuple[str, str | None]]:
    tree = side.tree
    return {(path, tree.content_id(path)) for path in filter(grammar_of, tree.files)} if tree else set()


def _units(side: Side, paths: list[str]) -> Iterator[tuple[Span, str]]:
    """Each function, and each tool's branch of a dispatcher, with a digest of its lines less its name."""
    wanted = set(paths)
    handlers = (tool.handler for tool in side.inventory.tools if tool.handler)
    spans = {(span.path, span.line): span for span in handlers if span.path in wanted}
    for path in paths:
        for line, function in side.functions(path).items():
            spans[path, line] = Span(path, line, function.end_line, function.name)
    for span in sorted(spans.values()):
        yield span, _digest(side, span)


def _mark(side: Side, gap: Gap) -> str:
    function = side.functions(gap.path).get(gap.line)
    return _digest(side, Span(gap.path, gap.line, function.end_line, function.name)) if function else gap.name


def _digest(side: Side, span: Span) -> str:
    text = "\n".join(side.lines(span.path, span.line, span.end_line))
    return fingerprint(text.replace(span.name, "", 1).split("\n"))
