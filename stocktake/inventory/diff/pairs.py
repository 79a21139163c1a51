"""Telling which tool or claim of the base each one of the head is, though it moved or was renamed."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from stocktake.analyzers.findings import Claim, Tool
from stocktake.inventory.diff.sides import Side

_MOST_CANDIDATES = 20  # a trait that more tools share says little about any of them
_ENOUGH = 3  # points of likeness that make a rename
_TOKEN = re.compile(r"\w+|\S")
_STUB = re.compile(r"""(return)? ?(\w*|" [^"]* "|' [^']* ')[ ;}]*""")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|[\W_]+")


class Paired[T](NamedTuple):
    pairs: list[tuple[T, T]]
    removed: list[T]
    added: list[T]


def pair_up[T](old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]) -> Paired[T]:
    """Pair by each key in turn. Nothing is paired twice, so a copy is an addition. None pairs nothing."""
    pairs, removed, added = [], list(old), list(new)
    for key in keys:
        waiting: dict[Hashable, deque[T]] = defaultdict(deque)
        for item in removed:
            waiting[key(item)].append(item)
        waiting.pop(None, None)
        pairs += [(same.popleft(), item) for item in added if (same := waiting.get(key(item)))]
        removed, added = _without(pairs, removed, added)
    return Paired(pairs, removed, added)


def pair_claims(old: Sequence[Claim], new: Sequence[Claim]) -> Paired[Claim]:
    return pair_up(old, new, lambda claim: claim.id, lambda claim: claim.text)


class ToolPairs:
    def __init__(self, base: Side, head: Side) -> None:
        pairs, removed, added = pair_up(
            base.inventory.tools,
            head.inventory.tools,
            lambda tool: (tool.name, tool.server, tool.path),
            lambda tool: (tool.name, tool.server),
            lambda tool: (tool.name, tool.path),
            lambda tool: tool.name,
        )
        self._base, self._head = _Traits(base), _Traits(head)
        self.renamed = self._renames(removed, added)
        self.pairs = pairs + self.renamed
        self.removed, self.added = _without(self.renamed, removed, added)

    def same_code(self, old: Tool, new: Tool) -> bool:
        """Where either's code is not at hand, all that the inventory says of it must be the same."""
        before, after = self._base.code(old), self._head.code(new)
        if before and after:
            return not before.isdisjoint(after)
        return (old.description, old.params, old.effects) == (new.description, new.params, new.effects)

    def _renames(self, removed: list[Tool], added: list[Tool]) -> list[tuple[Tool, Tool]]:
        sharing: dict[str, list[int]] = defaultdict(list)
        for index, tool in enumerate(removed):
            for trait in self._base.traits(tool):
                sharing[trait].append(index)
        candidates = {
            (old, new)
            for new, tool in enumerate(added)
            for trait in self._head.traits(tool)
            if len(sharing[trait]) <= _MOST_CANDIDATES
            for old in sharing[trait]
        }
        ranked = sorted((-self._likeness(removed[old], added[new]), old, new) for old, new in candidates)
        taken: dict[int, int] = {}
        heirs: set[int] = set()
        for points, old, new in ranked:
            if -points >= _ENOUGH and old not in taken and new not in heirs:
                taken[old] = new
                heirs.add(new)
        return [(removed[old], added[new]) for old, new in sorted(taken.items())]

    def _likeness(self, old: Tool, new: Tool) -> float:
        shared = self._base.code(old) & self._head.code(new)
        points = (1 if any(map(_STUB.fullmatch, shared)) else 2) if shared else 0
        if old.description == new.description:
            points += 2 if new.description else 1
        points += [param.name for param in old.params] == [param.name for param in new.params]
        before, after = _words(old.name), _words(new.name)
        points += 2 if before == after else set(before) < set(after) or set(after) < set(before)
        return points + SequenceMatcher(None, old.name, new.name).ratio() / 2  # only breaks ties


class _Traits:
    """What a tool keeps when it is renamed."""

    def __init__(self, side: Side) -> None:
        self._side = side
        self._unknown = set(side.inventory.unknown_effects)

    def traits(self, tool: Tool) -> set[str]:
        return {*self.code(tool), tool.description or "", "_".join(_words(tool.name))} - {""}

    def code(self, tool: Tool) -> set[str]:
        """The handler's tokens as they are, and with the tool's name left out in any spelling."""
        if tool.handler is None or tool.name in self._unknown:
            return set()
        tokens = " ".join(_TOKEN.findall("\n".join(self._side.body(tool.handler))))
        name = r"(?:_| - )?".join(map(re.escape, _words(tool.name)))
        return {tokens, re.sub(rf"(?i)(?<![a-z]){name}(?![a-z])", "", tokens)} - {""}


def _words(name: str) -> list[str]:
    return [word.lower() for word in _HUMP.split(name) if word]


def _without[T](pairs: list[tuple[T, T]], old: list[T], new: list[T]) -> tuple[list[T], list[T]]:
    paired = {id(item) for pair in pairs for item in pair}
    return [item for item in old if id(item) not in paired], [item for item in new if id(item) not in paired]
