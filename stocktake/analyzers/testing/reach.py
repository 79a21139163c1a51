"""Everything that the tests may run. It errs toward reached, since a false gap costs a reader's trust."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import groupby

from stocktake.analyzers.findings import Span
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.graph.values import Guess
from stocktake.analyzers.testing.mocks import Mocked, Mocks
from stocktake.analyzers.testing.successors import Successors
from stocktake.analyzers.testing.suite import Suite

Node = int | Span | Guess  # a definition, a branch, or a guess
_LARGE = 2000  # definitions outside the tests
_MOST_WALKS = 64
_MOST_SOURCES = 5  # kept for each node, to name the nearest tests


class Reach:
    """Each test file is walked apart, so that a guess in one cannot mean a class that only another uses.

    One walk serves all its tests: a node keeps what is mocked on *every* way to it, and only that is cut.
    """

    def __init__(
        self,
        graph: CallGraph,
        suite: Suite,
        mocks: Mocks,
        successors: Successors,
        by_name: dict[int, list[int | Span]],
    ) -> None:
        """`by_name` has what each test runs by calling tools."""
        self._graph = graph
        self._suite = suite
        self._mocks = mocks
        self._successors = successors
        self._by_name = by_name
        self.sources: dict[Node, list[Node]] = defaultdict(list)
        self.mocked: dict[Node, Mocked] = {}
        for tests in self._batches():
            self._walk(tests)
            self.mocked |= self._known

    def _batches(self) -> list[list[int]]:
        """The tests of each file. The files of a large project share walks, which bounds the work."""
        graph, suite = self._graph, self._suite
        files = [list(tests) for _, tests in groupby(suite.tests, graph.path)]
        size = sum(len(file.definitions) for path, file in graph.facts.items() if path not in suite.paths)
        step = len(files) // (_MOST_WALKS if size <= _LARGE else 1) + 1
        return [
            [test for file in files[start : start + step] for test in file]
            for start in range(0, len(files), step)
        ]

    def _walk(self, tests: list[int]) -> None:
        self._known: dict[Node, Mocked] = {}
        self._settled: set[Node] = set()  # nothing more can be learnt of these
        self._queue: deque[Node] = deque()
        # Methods, until their class is used.
        self._waiting: dict[Node, list[tuple[int, Guess]]] = defaultdict(list)
        self._unasked = self._successors.frameworks.unasked({self._graph.path(test) for test in tests})
        # Tests with fewer mocks go first, so that few nodes are walked twice.
        for mocked, by_scope in sorted(self._by_mocks(tests).items(), key=lambda group: len(group[0])):
            for scope, in_scope in by_scope.items():
                self._start(scope, in_scope, mocked)
            while self._queue:
                self._expand(self._queue.popleft())

    def _by_mocks(self, tests: list[int]) -> dict[Mocked, dict[int, list[int]]]:
        groups: dict[Mocked, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for test in tests:
            groups[self._mocks.in_test(test)][self._graph.parents[test]].append(test)
        return groups

    def _start(self, scope: int, tests: list[int], mocked: Mocked) -> None:
        """Start the tests of one scope that share their mocks."""
        self._visit(tests, None, mocked)
        around = self._suite.surroundings(scope)
        modules = [each for each in around if self._graph.parents[each] < 0]
        for module in modules:  # loading comes before all but a module's own mocks
            self._visit([module], None, self._mocks.of(module))
        for test in tests[:_MOST_SOURCES]:
            self._visit([each for each in around if each not in modules], test, mocked)
        for test in tests if self._by_name else ():
            self._visit(self._by_name[test], test, mocked)

    def _visit(self, nodes: Iterable[Node], source: Node | None, mocked: Mocked) -> None:
        known, settled = self._known, self._settled
        for node in nodes:
            if node in settled or node in mocked:
                continue
            before = known.get(node)
            if before is None or not before <= mocked:
                known[node] = mocked if before is None else before & mocked
                self._queue.append(node)
            if source is not None:
                sources = self.sources[node]
                if len(sources) < _MOST_SOURCES and source not in sources:
                    sources.append(source)
                elif len(sources) == _MOST_SOURCES and not known[node]:
                    settled.add(node)

    def _expand(self, node: Node) -> None:
        mocked = self._known[node]
        if isinstance(node, tuple):
            self._visit(self._admitted(node), node, mocked)
            return
        successors = self._successors
        run, implicit, loaded = successors.of[node] if isinstance(node, int) else successors.of_branch(node)
        self._visit(run, node, mocked)
        if implicit:
            asked = (each for each in implicit if self._graph.definition(each).name not in self._unasked)
            self._visit(asked, node, mocked)
        for method, guess in self._waiting.pop(node, ()):
            self._visit([method], guess, self._known[guess])
        self._visit(loaded, None, mocked)

    def _admitted(self, guess: Guess) -> Iterator[int]:
        graph, successors = self._graph, self._successors
        for member in successors.ungated(graph.candidates(guess)):
            cls = graph.parents[member]
            if cls in self._known or graph.is_class(member) or successors.extends_a_library_type(cls):
                yield member
            else:
                self._waiting[cls].append((member, guess))
