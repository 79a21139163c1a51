"""Code that is named for a guard and does not act as one."""

import re
from collections.abc import Callable

from tree_sitter import Node

from stocktake.analyzers.claims.excerpts import Excerpts, found_in
from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.liveness import Liveness
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.security import outcomes
from stocktake.analyzers.claims.security.mechanisms import Mechanism
from stocktake.analyzers.facts import Kind

_ENDS_THE_CALL = re.compile(r"\b(raise|throw|assert|abort|exit|panic)\b", re.I)
_RETURNED = re.compile(r"(?:\breturn\b|=>(?!\s*\{))([^;}\n]*)")
_ONE_WORD = re.compile(r"\s*\w*\s*")
_CATCHING = frozenset({"try", "suppress"})


@remembered
def _without_name(name: str, code: str, count: int) -> str:
    return re.sub(rf"\b{re.escape(name)}\b", "", code, count=count)


class Pretences:
    def __init__(self, index: CodeIndex, excerpts: Excerpts) -> None:
        self._index = index
        self._excerpts = excerpts

    def earned_code(self, unit: int, mechanism: Mechanism) -> str:
        """Being called `encrypt` encrypts nothing, and neither does calling such a function."""
        index, code = self._index, self._own_code(unit)
        for callee in index.graph.callees(unit):
            name = index.definition(callee).name
            is_sign = callee in index.units and found_in(mechanism.shows[0], f"{name}(")
            if is_sign and (not self._may_do(callee, mechanism) or self._swallows(unit, callee)):
                code = _without_name(name, code, 0)
        return code

    def is_ignored(self, guard: int) -> bool:
        """Whether a check only returns its answer, and every caller throws that away."""
        index, excerpts = self._index, self._excerpts
        callers, name = index.callers(guard), index.definition(guard).name
        return (
            bool(callers)
            and any(value.strip() for value in _RETURNED.findall(excerpts.code(guard)))
            and not any(_ENDS_THE_CALL.search(excerpts.code(unit)) for unit in index.below([guard], 2))
            and all(self._each_use(caller, name, outcomes.is_discarded) for caller in callers)
        )

    def is_swallowed(self, guard: int, liveness: Liveness) -> bool:
        """Whether a check only raises, and every caller that runs catches that and carries on."""
        swallowing = {caller for caller in self._index.callers(guard) if self._swallows(caller, guard)}
        callers = liveness.only_callers(guard) if swallowing else []
        return bool(callers) and swallowing.issuperset(callers)

    def _swallows(self, caller: int, guard: int) -> bool:
        if _CATCHING.isdisjoint(self._index.definition(caller).words.split()):
            return False
        raised = outcomes.raised_by_a_check(self._excerpts.syntax(guard))
        name = self._index.definition(guard).name
        return bool(raised) and self._each_use(caller, name, lambda use: outcomes.is_swallowed(use, raised))

    def _each_use(self, caller: int, name: str, holds: Callable[[Node], bool]) -> bool:
        uses = outcomes.uses_of(name, self._excerpts.syntax(caller))
        return bool(uses) and all(map(holds, uses))

    def _own_code(self, unit: int) -> str:
        definition, code = self._index.definition(unit), self._excerpts.code(unit)
        if definition.kind is Kind.MODULE or not definition.name:
            return code
        return _without_name(definition.name, code, 1)

    def _may_do(self, unit: int, mechanism: Mechanism) -> bool:
        index = self._index
        definition = index.definition(unit)
        if definition.kind is not Kind.FUNCTION:
            return True
        namesakes = index.named[definition.name]  # one of them may override it
        if mechanism.category == "cryptography":  # which takes a library's primitive, somewhere below
            below = map(self._own_code, index.below(namesakes, 3))
            return any(found_in(mechanism.shows[0], code) for code in below)
        return not all(map(self._is_hollow, namesakes))

    def _is_hollow(self, unit: int) -> bool:
        """At most it logs, and hands back what it was given or a constant."""
        definition, code = self._index.definition(unit), self._excerpts.code(unit)
        calls = [chain for chain in definition.chains if "()" in chain]
        return (
            definition.complexity == 1
            and not definition.decorators
            and all(map(outcomes.REPORTS.match, calls))
            and all(map(_ONE_WORD.fullmatch, _RETURNED.findall(code)))
            and not re.search(r"\]\s*=[^=>]|\.\w+\s*=[^=>]|\b(del|delete|raise|throw)\b", code)
        )
