"""Which pytest fixture fills a parameter."""

from collections import defaultdict
from collections.abc import Iterator

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.graph.index import Index
from stocktake.analyzers.graph.inheritance import Inheritance
from stocktake.analyzers.graph.ledger import Ledger


class Fixtures:
    def __init__(self, index: Index, classes: Inheritance, ledger: Ledger) -> None:
        self._index = index
        self._classes = classes
        self._named = ledger.question("fixtures", self._find().get)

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

    def of(self, function: int) -> list[int]:
        """The fixtures that fill a definition's parameters."""
        definition = self._index.functions[function][1]
        names = [name for name in definition.params if name != definition.receiver]
        return [fixture for name in names for fixture in self.providers(function, name)] if names else []

    def providers(self, function: int, name: str) -> list[int]:
        """The nearest fixture of that name, and those that override it for subclasses of the test's class."""
        candidates = self._named(name) if self._is_injected(function) else None
        if not candidates:
            return []
        visible = (candidates[each] for each in self._holders(function) if each in candidates)
        nearest = next((fixture for fixture in visible if fixture != function), None)
        if nearest is None:  # imported, or from a plugin
            return [fixture for fixture in candidates.values() if fixture != function]
        holder = self._index.parents[function]
        below = self._classes.subclasses(holder) if holder >= 0 and self._index.is_class(holder) else []
        return [nearest, *(candidates[each] for each in below if each in candidates)]

    def _holders(self, function: int) -> Iterator[int]:
        for scope in self._index.enclosing(function):
            is_class = self._index.definition(scope).kind is Kind.CLASS
            yield from self._classes.ancestry(scope) if is_class else [scope]
        yield from self._index.files_above(self._index.path(function), "conftest.py")

    def _is_fixture(self, function: int) -> bool:
        decorators = self._index.definition(function).decorators
        return any(chain.endswith(("fixture", "fixture()")) for chain in decorators)

    def _is_injected(self, function: int) -> bool:
        definition = self._index.definition(function)
        is_test = definition.name.startswith("test")
        return is_test or definition.kind in (Kind.MODULE, Kind.CLASS) or self._is_fixture(function)
