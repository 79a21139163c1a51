"""What each test replaces with a mock, and so does not run."""

from collections.abc import Iterator
from typing import NamedTuple

from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.graph.values import DEFINED, MODULE, UNKNOWN
from stocktake.analyzers.testing.suite import Suite

Mocked = frozenset[int]
_NOTHING: Mocked = frozenset()
_MOST_NAMESAKES = 2


class _Own(NamedTuple):
    """What a definition's own code says of its mocks."""

    patched: list[int]
    shared: list[int]  # its fixtures and callbacks, whose mocks are its own
    helpers: list[int]  # what it calls that patches


class Mocks:
    def __init__(self, graph: CallGraph, suite: Suite) -> None:
        self._graph = graph
        self._suite = suite
        self._own = graph.ledger.table("mocks", self._of_file, _Own | None, premise=suite.not_collected())
        self._of: dict[int, Mocked] = {}
        self._around: dict[int, Mocked] = {}

    def in_test(self, test: int) -> Mocked:
        scope = self._graph.parents[test]
        if scope not in self._around:
            self._around[scope] = _NOTHING.union(*map(self.of, self._suite.surroundings(scope)))
        around, own = self._around[scope], self.of(test)
        return around | own if around and own else around or own

    def of(self, function: int) -> Mocked:
        """What a definition replaces, or its fixtures, callbacks and helpers do."""
        own = self._own[function]
        if own is None:
            return _NOTHING
        if function not in self._of:
            self._of[function] = _NOTHING
            found = set(own.patched).union(*map(self.of, own.shared))
            for helper in own.helpers:
                found |= self.of(helper).difference(self._graph.links(function).calls)
            self._of[function] = frozenset(found)
        return self._of[function]

    def _of_file(self, path: str) -> Iterator[_Own | None]:
        graph, suite = self._graph, self._suite
        for function in graph.ids_in(path):
            patched = list(self._patched(function)) if graph.definition(function).patches else []
            shared = graph.linker.fixtures.of(function) + suite.callbacks(function)
            helpers = [each for each in graph.links(function).calls if self._is_patching(each)]
            yield _Own(patched, shared, helpers) if patched or shared or helpers else None

    def _is_patching(self, function: int) -> bool:
        path, definition = self._graph.functions[function]
        return bool(definition.patches) and path in self._suite.paths

    def _namesakes(self, name: str) -> list[int]:
        """What a patch may mean when we cannot tell whose member it replaces."""
        found = self._graph.named(name) + self._graph.top_level(name)
        found = [each for each in found if not self._suite.holds(each)]
        return found if len(found) <= _MOST_NAMESAKES else []

    def _patched(self, function: int) -> Iterator[int]:
        graph = self._graph
        path, definition = graph.functions[function]
        for module, chain in definition.patches:
            if module:
                values = graph.linker.follow_import(path, module, chain)
            else:
                values = graph.linker.follow(function, chain)[0]
            if "." in chain and values == (UNKNOWN,):
                yield from self._namesakes(chain.rpartition(".")[2])
            for tag, target in values:
                if tag == MODULE and not chain:
                    yield from graph.ledger.noting(list(graph.ids_in(target)))
                elif tag == DEFINED:
                    yield target
                    yield from graph.children(target)
