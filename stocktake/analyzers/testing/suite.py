"""The project's tests: which would run, and what is set up around each."""

import re
from collections import defaultdict
from collections.abc import Iterator

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role

_STAND_IN = re.compile(r"_|Fake|Mock|Stub|Dummy").match


class Suite:
    def __init__(self, project: Project, graph: CallGraph) -> None:
        self._graph = graph
        self.paths = {path for path in project.facts if project.roles[path] is Role.TEST}
        self.tests: list[int] = []  # those that are not skipped
        self.cases: set[int] = set()  # tests and hooks, skipped or not: only the runner calls them
        self.silent: list[int] = []  # tests with no assertion in their own code
        self._hooks: dict[int, list[int]] = defaultdict(list)
        self._surroundings: dict[int, list[int]] = {}
        self._collected: dict[int, bool] = {}
        opt_in = self._opt_in_marks()
        for path in sorted(project.facts):
            for case in project.facts[path].tests:
                function = graph.module_ids[path] + case.definition
                if not self.holds(function) or (path.endswith(".py") and not self._is_collected(function)):
                    continue
                self.cases.add(function)
                if case.skipped or (opt_in and not opt_in.isdisjoint(self._marks(function))):
                    continue
                if case.role == "setup":
                    self._hooks[graph.parents[function]].append(function)
                else:
                    self.tests.append(function)
                    self.silent += [] if case.asserts else [function]

    def not_collected(self) -> list[int]:
        """The classes whose test-like methods no runner calls."""
        return [cls for cls, is_collected in self._collected.items() if not is_collected]

    def _is_collected(self, function: int) -> bool:
        """A model or a fake that tests use may have a method called `test_connection`."""
        graph, classes = self._graph, self._graph.classes
        cls = graph.parents[function]
        if not graph.is_class(cls):
            return True
        if cls not in self._collected:
            family = [graph.definition(each) for each in (*classes.ancestry(cls), *classes.subclasses(cls))]
            names = " ".join(name for each in family for name in (each.name, *each.bases))
            is_model = any(base.endswith("Model") for each in family for base in each.bases)
            in_test_file = "test" in graph.path(cls).rpartition("/")[2] and not graph.definition(cls).bases
            is_named = "test" in names.lower() or (in_test_file and not _STAND_IN(family[0].name))
            self._collected[cls] = is_named and not is_model
        return self._collected[cls]

    def _opt_in_marks(self) -> set[str]:
        """Marks that a conftest.py skips unless an option is given, as in pytest's `--runslow` recipe."""
        marks: set[str] = set()
        for path in self.paths:
            for definition in self._graph.facts[path].definitions if path.endswith("conftest.py") else ():
                chains = definition.packed_chains
                is_hook = definition.name in ("pytest_collection_modifyitems", "pytest_runtest_setup")
                if is_hook and "getoption()" in chains and "skip()" in chains:
                    marks.update(definition.texts)
        return marks - {"asyncio", "anyio", "parametrize"}

    def _marks(self, test: int) -> Iterator[str]:
        for definition in map(self._graph.definition, self._graph.enclosing(test)):
            assigned = (chain for name, chain in definition.bindings if name == "pytestmark")
            for chain in (*definition.decorators, *assigned):
                yield chain.partition("mark.")[2].rstrip("()]")

    def holds(self, function: int) -> bool:
        """Whether it is test code: a test, a fixture or a helper. Rust keeps it among the source."""
        path, definition = self._graph.functions[function]
        return path in self.paths or "test" in definition.modifiers

    def surroundings(self, scope: int) -> list[int]:
        """The classes, suites and modules around the tests in a scope, and their hooks and fixtures."""
        if scope not in self._surroundings:
            graph, classes = self._graph, self._graph.classes
            scopes = [*graph.enclosing(scope), *graph.files_above(graph.path(scope), "conftest.py")]
            if graph.definition(scope).kind is Kind.CLASS:  # a subclass runs these tests with its own hooks
                scopes += (
                    each for cls in (scope, *classes.subclasses(scope)) for each in classes.ancestry(cls)
                )
            scopes = list(dict.fromkeys(scopes))
            hooks = [hook for each in scopes for hook in self._hooks.get(each, ())]
            self._surroundings[scope] = (
                scopes + hooks + [f for each in scopes for f in graph.linker.fixtures.of(each)]
            )
        return self._surroundings[scope]

    def callbacks(self, function: int) -> list[int]:
        """Those written in a test or a helper. A module's or a suite's are mostly other tests."""
        graph = self._graph
        if graph.parents[function] < 0 or not graph.children(function):
            return []
        inner = (each for each in graph.children(function) if graph.definition(each).kind is Kind.CALLBACK)
        return [
            each for each in inner if each not in self.cases and self.cases.isdisjoint(graph.children(each))
        ]
