"""The evidence for each test status: what a run measured, or else what the code of the tests shows."""

from collections import defaultdict
from functools import cached_property

from stocktake.analyzers.coverage.commands import subprocess_setting
from stocktake.analyzers.coverage.loading import CoverageData
from stocktake.analyzers.coverage.measured import Measure, Measured
from stocktake.analyzers.coverage.spawning import Spawning
from stocktake.analyzers.findings import Place, Span, Status, StatusBasis, Tool, Via
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.project import Project
from stocktake.analyzers.testing.evidence import CALLING, TestEvidence, set_tests
from stocktake.workspace.diagnostics import Diagnostic

_MOST_TESTS = 20
_SHOWN_LINES = 4
_ONLY_VOID = "only tests that failed or were skipped reach it"


class CombinedEvidence(TestEvidence):
    def __init__(self, project: Project, graph: CallGraph, tools: list[Tool]) -> None:
        super().__init__(project, graph, tools)
        data = CoverageData(project, graph)
        self.coverage_files = data.used
        self._measured = Measured(graph, data.files, self.results)
        self._unseen: set[int] = self._unmeasured_spawners(project, tools) if data.files else set()

    def measure(self, code: int | Span) -> Measure | None:
        """None where the static evidence stands."""
        found = self._measured.of(code)
        if found is None or (found.status != "tested" and code in self._reached_unseen):
            return None
        # Without contexts, the data cannot tell what only a failing test ran.
        return None if found.ran and not found.tests and self._only_failed_tests_reach(code) else found

    def status(self, code: int | Span) -> Status:
        found = self.measure(code)
        return found.status if found else "tested" if super().reached(code) else "untested"

    def basis(self, code: int | Span) -> StatusBasis:
        return "measured" if self.measure(code) else "static"

    def reached(self, function: int | Span) -> bool:
        return self.status(function) != "untested"

    def tests_of(self, function: int) -> list[Place]:
        found = self.measure(function)
        if found and found.tests:
            return [self._graph.place(test) for test in found.tests[:_MOST_TESTS]]
        return super().tests_of(function) if self.reached(function) else []

    def shortfall(self, code: int | Span) -> str | None:
        """What a run has to say of a gap, in words."""
        found = self.measure(code)
        if found is None:
            return _ONLY_VOID if self._only_failed_tests_reach(code) else None
        if not found.ran:
            return _ONLY_VOID if found.only_in_void_tests else "it never ran"
        if found.missed_lines:
            return f"{_listed(found.missed_lines)} never ran"
        return f"a branch at {_listed(found.missed_branches)} was never taken"

    def mark(self, tools: list[Tool]) -> None:
        for tool, vias in zip(tools, self.vias(tools), strict=True):
            code = self._code_of(tool)
            found = None if code is None else self.measure(code)
            set_tests(self._graph, tool, self._confirmed(vias, found) if found else vias)
            if found:
                tool.status_basis = "measured"
                tool.status = found.status if found.ran else tool.status

    def _confirmed(self, vias: dict[int, Via], found: Measure) -> dict[int, Via]:
        """The tests of a tool that the measurement bears out."""
        if found.ran and not found.tests:
            return vias
        kept = {test: via for test, via in vias.items() if via not in CALLING or test in self._unseen}
        for position, test in enumerate(found.tests or ()):
            if vias.get(test) in CALLING:
                kept[test] = vias[test]
            elif position < _MOST_TESTS:
                use = self._uses.get(test)
                kept[test] = (use and use.open_call) or "handler"
        return kept

    def _code_of(self, tool: Tool) -> int | Span | None:
        """The code that runs for this tool and no other. That a shared handler ran says nothing of one."""
        owner = self._graph.owner(tool.handler) if tool.handler else None
        if tool.handler is None or owner is None:
            return None
        code = owner if self._graph.is_whole(tool.handler, owner) else tool.handler
        sharers = self._handlers.branches.get(owner, []).count(tool.handler)
        if (sharers if isinstance(code, Span) else len(self._handlers.functions[owner])) > 1:
            found = self._measured.of(code)
            return code if found and not found.ran else None
        return code

    def _unmeasured_spawners(self, project: Project, tools: list[Tool]) -> set[int]:
        """The tests that call a tool in a server's own process, unless the data shows that process."""
        spawning = Spawning(self._graph, self._suite)
        spawners: set[int] = set()
        missed: list[Span] = []
        calling: dict[str, dict[int, Via]] = defaultdict(dict)
        for test, use in self._uses.items():
            for name, via in use.called.items():
                calling[name][test] = via
        for tool in tools:
            code = self._code_of(tool)
            found = None if code is None else self._measured.of(code)
            callers = calling[tool.name]
            if found is None or tool.handler is None or not callers:
                continue
            never_loaded = not self._measured.was_loaded(tool.handler.path)
            remote = {
                test
                for test, via in callers.items()
                if via == "protocol" and (never_loaded or spawning.spawns(test))
            }
            if found.ran and len(remote) == len(callers) and remote.issuperset(found.tests or ()):
                return set()
            spawners |= remote
            missed += [tool.handler] if remote and found.status != "tested" else []
        for path in sorted({handler.path for handler in missed})[:1]:
            message = (
                f"Tests start this server, and its process was not measured: {subprocess_setting(path)}."
            )
            project.diagnostics.append(Diagnostic("coverage-subprocess", path, message))
        return spawners if missed else set()

    def _only_failed_tests_reach(self, code: int | Span) -> bool:
        return code in self._reached_by_failed and not super().reached(code)

    @cached_property
    def _reached_by_failed(self) -> set[object]:
        return self.reached_by(self.results.failed)

    @cached_property
    def _reached_unseen(self) -> set[object]:
        return self.reached_by(self._unseen)


def _listed(lines: tuple[int, ...]) -> str:
    shown, more = ", ".join(map(str, lines[:_SHOWN_LINES])), len(lines) - _SHOWN_LINES
    return f"line{'s' * (len(lines) > 1)} {shown}" + (f" and {more} more" if more > 0 else "")
