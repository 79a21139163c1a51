"""What reading the tests shows: which functions they reach, and how far they exercise each tool."""

import copy
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from stocktake.analyzers.coverage.results import Results
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Place, Span, Tool, ToolTest, Via
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.graph.linker import CONSTRUCTORS
from stocktake.analyzers.project import Project
from stocktake.analyzers.testing.handlers import Handlers
from stocktake.analyzers.testing.mocks import Mocks
from stocktake.analyzers.testing.reach import Node, Reach
from stocktake.analyzers.testing.successors import Successors
from stocktake.analyzers.testing.suite import Suite
from stocktake.analyzers.testing.tool_calls import ToolCalls, ToolUse

_ASSERTION = re.compile(r"\b(assert|expect|raise|throw|fail)").search
_MOST_TESTS = 5
_MOST_STEPS = 2000  # taken backward from one function in search of its tests
_STRONGEST_FIRST: tuple[Via, ...] = ("protocol", "handler", "delegate", "listing")
CALLING: tuple[Via, ...] = ("protocol", "handler")


class TestEvidence:
    __test__ = False

    def __init__(self, project: Project, graph: CallGraph, tools: list[Tool]) -> None:
        self._graph = graph
        self._suite = Suite(project, graph)
        self.results = Results(project, graph, self._suite.cases)
        self._suite.tests = [test for test in self._suite.tests if test not in self.results.void]
        self._handlers = Handlers(graph, tools)
        self._calls = ToolCalls(graph, self._suite, self._handlers)
        self._mocks = Mocks(graph, self._suite)
        self._successors = Successors(graph, self._suite, self._handlers)
        self._has_tools = bool(tools)
        self._uses = {test: self._use(test) for test in self._suite.tests} if tools else {}
        self._reach = self._walk(self._suite)
        self._tests = set(self._suite.tests)
        self.test_count = len(self._tests | self.results.void)

    def _use(self, test: int) -> ToolUse:
        use = self._calls.of(test)
        called = {name: via for name, via in use.called.items() if not self.results.is_void_for(test, name)}
        return replace(use, called=called)

    def _walk(self, suite: Suite) -> Reach:
        uses = {test: self._uses.get(test) or self._calls.of(test) for test in suite.tests if self._has_tools}
        nodes = self._handlers.nodes
        by_name = {
            test: [node for name in use.called for node in nodes.get(name, ())] for test, use in uses.items()
        }
        return Reach(self._graph, suite, self._mocks, self._successors, by_name)

    def reached_by(self, tests: set[int]) -> set[object]:
        """All that some tests may run, whether or not they passed."""
        suite = copy.copy(self._suite)
        suite.tests = sorted(tests)
        return set(self._walk(suite).mocked) if tests else set()

    def reached(self, function: int | Span) -> bool:
        """Whether a test may run a function, or a tool's branch of a dispatcher."""
        return function in self._reach.mocked

    def tests_of(self, function: int) -> list[Place]:
        """A few tests that reach a function, nearest first. None for code that only runs on import."""
        return [self._graph.place(test) for test in self._nearest_tests(function)]

    @cached_property
    def without_assertions(self) -> list[Place]:
        return sorted(self._graph.place(test) for test in self._suite.silent if not self._checks(test))

    def vias(self, tools: list[Tool]) -> Iterator[dict[int, Via]]:
        """For each tool, its tests and how each gets there."""
        found: dict[str, dict[int, Via]] = defaultdict(dict)
        direct: dict[int, list[int]] = defaultdict(list)
        for test, use in self._uses.items():
            for name in use.mentioned if use.lists else ():
                found[name][test] = "listing"
            for name, via in use.called.items():
                found[name][test] = via
            for callee in use.callees:
                direct[callee].append(test)
        for tool, delegates in zip(tools, self._delegates(tools), strict=True):
            vias = dict(found[tool.name])
            for delegate in filter(self.reached, delegates):
                for test in direct[delegate]:
                    if vias.get(test, "listing") == "listing" and delegate not in self._mocks.in_test(test):
                        vias[test] = "delegate"
            handler = self._handlers.whole(tool)
            vias = {test: via for test, via in vias.items() if handler not in self._mocks.in_test(test)}
            if handler is not None and set(CALLING).isdisjoint(vias.values()):
                vias |= dict.fromkeys(self._nearest_tests(handler), "handler")
            yield vias

    def _delegates(self, tools: list[Tool]) -> list[list[int]]:
        """What each handler hands its work to. A helper that several share says nothing of any one."""
        graph = self._graph
        callees: list[list[int]] = []
        for tool in tools:
            owner = graph.owner(tool.handler) if tool.handler else None
            if tool.handler is None or owner is None:
                callees.append([])
                continue
            links = self._handlers.links(owner if graph.is_whole(tool.handler, owner) else tool.handler)
            only = [group[0] for group in map(graph.candidates, links.guesses) if len(group) == 1]
            callees.append(
                [each for each in dict.fromkeys(graph.targets(links) + only) if self._does_work(each)]
            )
        users = Counter(each for group in callees for each in group)
        return [
            [
                each
                for each in group
                if users[each] == 1 or graph.definition(each).name.strip("_") == tool.name
            ]
            for tool, group in zip(tools, callees, strict=True)
        ]

    def _does_work(self, function: int) -> bool:
        definition = self._graph.definition(function)
        return definition.kind is Kind.FUNCTION and definition.name not in CONSTRUCTORS

    def _nearest_tests(self, function: int) -> list[int]:
        tests: list[int] = []
        queue: list[tuple[Node, ...]] = [(function,)]  # ways to the function, each from its first node
        seen: set[Node] = {function}
        for steps, way in enumerate(queue):
            if len(tests) == _MOST_TESTS or steps == _MOST_STEPS:
                break
            if isinstance(way[0], int) and way[0] in self._tests:
                tests += [way[0]] if self._mocks.in_test(way[0]).isdisjoint(way) else []
                continue
            fresh = [source for source in self._reach.sources.get(way[0], ()) if source not in seen]
            seen.update(fresh)
            queue += ((source, *way) for source in fresh)
        return tests

    def _checks(self, test: int) -> bool:
        """Whether the test code that a test runs asserts for it."""
        graph = self._graph
        queue = [test]
        for function in queue:
            if function != test and _ASSERTION(graph.definition(function).words):
                return True
            queue += (
                each for each in graph.callees(function) if self._suite.holds(each) and each not in queue
            )
        return False


def set_tests(graph: CallGraph, tool: Tool, vias: dict[int, Via]) -> None:
    """Give a tool its tests, and the status that the strongest of them earns."""
    places = ((graph.place(test), via) for test, via in vias.items())
    tests = [ToolTest(place.path, place.line, place.name, via) for place, via in places]
    tool.tests = sorted(tests, key=lambda test: (_STRONGEST_FIRST.index(test.via), test))
    best = tool.tests[0].via if tests else "listing"
    tool.status = "untested" if best == "listing" else "partial" if best == "delegate" else "tested"
