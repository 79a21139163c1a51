"""Which pytest fixture fills a parameter."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.graph.index import Index


class Fixtures:
    def __init__(self, index: Index, relatives: Callable[[int], tuple[list[int], list[int]]]) -> None:
        self._index = index
        self._relatives = relatives
        self._by_name = self._find()
        self.exist = bool(self._by_name)

    def _find(self) -> dict[str, dict[int, int]]:
        """Each fixture under its name, then under the class or module that holds it."""
        found: dict[str, dict[int, int]] = defaultdict(dict)
        for function, (path, definition) in self._index.functions.items():
            if definition.decorators and self._is_fixture(function):
                renamed = (
                    name for name, local in self._index.facts[path].exports if local == definition.name
                )
                found[next(renamed, definition.name)][self._index.parents[function]] = function
        return dict(found)

    def providers(self, function: int, name: str) -> list[int]:
        """The nearest fixture of that name, and those that override it for subclasses of the test's class."""
        candidates = self._by_name.get(name)
        if not candidates or not self._is_injected(function):
            return []
        candidates = {holder: fixture for holder, fixture in candidates.items() if fixture != function}
        nearest = next((candidates[each] for each in self._holders(function) if each in candidates), None)
        if nearest is None:  # imported, or from a plugin
            return list(candidates.values())
        holder = self._index.parents[function]
        below = self._relatives(holder)[1] if self._index.definition(holder).kind is Kind.CLASS else []
        return [nearest, *(candidates[each] for each in below if each in candidates)]

    def _holders(self, function: int) -> Iterator[int]:
        for scope in self._index.enclosing(function):
            is_class = self._index.definition(scope).kind is Kind.CLASS
            yield from self._relatives(scope)[0] if is_class else [scope]
        yield from self._index.files_above(self._index.path(function), "conftest.py")

    def _is_fixture(self, function: int) -> bool:
        decorators = self._index.definition(function).decorators
        return any(chain.endswith(("fixture", "fixture()")) for chain in decorators)

    def _is_injected(self, function: int) -> bool:
        definition = self._index.definition(function)
        is_test = definition.name.startswith("test")
        return is_test or definition.kind in (Kind.MODULE, Kind.CLASS) or self._is_fixture(function)
