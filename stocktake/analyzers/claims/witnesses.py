"""The tests of a claim: those that reach its code and are about the same thing."""

from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.terms import Term, stem, stems_of
from stocktake.analyzers.claims.tracing import Reading
from stocktake.analyzers.findings import Place, Tool
from stocktake.analyzers.testing.evidence import TestEvidence

ENOUGH = 0.4  # the share of a claim's words, by weight, that a test must have
_CITED = 3


@remembered
def _stems_of_test(name: str, words: str) -> tuple[frozenset[str], frozenset[str]]:
    return stems_of(name), frozenset(map(stem, words.split()))


class Witnesses:
    def __init__(self, index: CodeIndex, tests: TestEvidence) -> None:
        self._index = index
        self._tests = tests
        self._stems: dict[Place, tuple[frozenset[str], frozenset[str]]] = {}

    def of(self, reading: Reading, units: list[int]) -> list[Place]:
        """Best first. Any test of a tool is a test of the tool's own description."""
        tools = [offer for offer in reading.offers if isinstance(offer, Tool) and offer.status != "untested"]
        of_tools = [
            Place(t.path, t.line, t.name)
            for tool in tools
            for t in tool.tests
            if t.via in ("protocol", "handler")
        ]
        if reading.statement.form == "entry" and reading.offers:
            found, enough = of_tools, 0.0
        else:
            reached = [unit for unit in units[:1] if self._tests.reached(unit)]
            found, enough = [test for unit in reached for test in self._tests.tests_of(unit)], ENOUGH
        weights = [(self._index.weight(term), term) for term in reading.terms]
        shares = {test: self._share(weights, test) for test in found}
        fitting = [test for test in shares if shares[test] >= enough]
        return sorted(fitting, key=lambda test: -shares[test])[:_CITED]

    def _share(self, weights: list[tuple[float, Term]], test: Place) -> float:
        """A word in the test's name counts for more than one in its body."""
        if test not in self._stems:
            unit = self._index.graph.at(test.path, test.line)
            body = "" if unit is None else self._index.definition(unit).words
            self._stems[test] = _stems_of_test(f"{test.path} {test.name}", body)
        name, body_stems = self._stems[test]
        have = sum(
            weight * (1.3 if term.within(name) else term.within(body_stems)) for weight, term in weights
        )
        return have / (sum(weight for weight, _ in weights) or 1) if weights else 1
