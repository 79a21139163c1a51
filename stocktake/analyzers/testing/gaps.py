"""The functions that tests miss in whole or in part, the ones that a reviewer would test first at the top."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from stocktake.analyzers.call_syntax import CallSyntax
from stocktake.analyzers.coverage.evidence import CombinedEvidence
from stocktake.analyzers.effects.sites import Sites
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Claim, EntryPoint, Gap, Level, Place, Span, Tool
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role
from stocktake.analyzers.testing.frameworks import BY_NAME
from stocktake.analyzers.words import vocabulary

_HIGH, _MEDIUM = 5, 2  # points
_COMPLEX, _VERY_COMPLEX = 6, 12
_OFTEN_CHANGED = 3
_GUARD = re.compile(
    r"\b(auth|authenticate|authori[sz]e|saniti[sz]e|redact|permissions?|allowlist|whitelist)\b"
    r"|\b(check|verify|validate|valid) (\w+ )?(token|jwt|signature|password|path|url|origin|host|sql)\b"
).search

Reason = tuple[int, str]  # points, and why


def find_gaps(
    project: Project,
    graph: CallGraph,
    tests: CombinedEvidence,
    tools: list[Tool],
    claims: list[Claim],
    entry_points: Sequence[EntryPoint] = (),
) -> list[Gap]:
    stakes = _Stakes(project, graph, tools, claims, entry_points)
    wanting = [
        function
        for function, (path, definition) in graph.functions.items()
        if (definition.kind is Kind.FUNCTION or function in stakes.handlers)
        and not (definition.stub or "test" in definition.modifiers)
        and project.roles[path] is Role.SOURCE
        and tests.status(function) != "tested"
    ]
    under = _explaining_callers(
        graph, [each for each in wanting if not tests.reached(each)], set(stakes.handlers)
    )
    ranked = []
    for each in wanting:
        reasons = list(stakes.reasons(each, ran=tests.reached(each)))
        order, gap = _rank(tests, each, stakes.place(each), reasons, graph.definition(each).complexity)
        gap.under = under.get(each)
        ranked.append((order, gap))
    for tool in stakes.in_branches:
        branch = tool.handler
        if branch and not branch.path.startswith("../") and tests.status(branch) != "tested":
            place = Place(
                branch.path, branch.line, f"{branch.name} ({tool.name})" if branch.name else tool.name
            )
            ranked.append(_rank(tests, branch, place, list(_tool_reasons([tool], tests.reached(branch))), 1))
    return [gap for _, gap in sorted(ranked, key=lambda entry: entry[0])]


def _rank(
    tests: CombinedEvidence, code: int | Span, place: Place, reasons: list[Reason], complexity: int
) -> tuple[tuple[int, int, Place], Gap]:
    is_partial = tests.reached(code)
    points = sum(each for each, _ in reasons) // (2 if is_partial else 1) - is_partial
    priority: Level = "high" if points >= _HIGH else "medium" if points >= _MEDIUM else "low"
    words = [words for _, words in sorted(reasons, key=lambda each: -each[0])]
    if shortfall := tests.shortfall(code):
        words.insert(0 if is_partial else len(words), shortfall)
    gap = Gap(
        path=place.path,
        line=place.line,
        name=place.name,
        status="partial" if is_partial else "untested",
        status_basis=tests.basis(code),
        priority=priority,
        reasons=words or ["no test reaches it"],
    )
    return (-points, -complexity, place), gap


def _tool_reasons(tools: list[Tool], ran: bool) -> Iterator[Reason]:
    tool = tools[0]
    which = f"the MCP tool {tool.name}" if len(tools) == 1 else f"{len(tools)} MCP tools"
    if not ran and all(each.status == "partial" for each in tools):
        yield 3, f"handles {which}; tests call only what it delegates to"
    else:
        yield 5, f"handles {which}"
    if effects := ", ".join(sorted({effect for each in tools for effect in each.effects})):
        is_dangerous = any(each.dangerous for each in tools)
        yield (4, f"has dangerous effects: {effects}") if is_dangerous else (1, f"has effects: {effects}")
    if any(each.annotations.get("destructiveHint") is True for each in tools):
        yield 2, "the tool is marked destructive"


class _Stakes:
    """What depends on each function."""

    def __init__(
        self,
        project: Project,
        graph: CallGraph,
        tools: list[Tool],
        claims: list[Claim],
        entry_points: Sequence[EntryPoint],
    ) -> None:
        self._graph = graph
        self._sites = Sites(project, graph, CallSyntax(project, graph))
        self._commits = project.tree.commit_counts()
        self.handlers: dict[int, list[Tool]] = defaultdict(list)
        self.in_branches: list[Tool] = []
        self._dangers: dict[int | None, str] = {}
        self._tool_of: dict[int, str] = {}
        for tool in sorted(tools, key=lambda each: not each.dangerous):
            self._add_tool(tool)
        self._entries = dict(_entry_points(project, graph, entry_points))
        self._from_tools = _roots(graph.reach(self._tool_of))
        self._from_entries = _roots(graph.reach(self._entries))
        self._claims = {
            graph.at(place.path, place.line): claim
            for claim in reversed(claims)
            if claim.kind == "security" and claim.status not in ("unsupported", "contradicted")
            for place in claim.code[:2]
        }

    def _add_tool(self, tool: Tool) -> None:
        graph = self._graph
        owner = graph.owner(tool.handler) if tool.handler else None
        if tool.handler is None or owner is None:
            return
        if graph.is_whole(tool.handler, owner):
            self.handlers[owner].append(tool)
        else:
            self.in_branches.append(tool)
        for callee in graph.callees_in(tool.handler):
            self._tool_of.setdefault(callee, tool.name)
        for effect in tool.effect_chains:
            for place in effect.chain if effect.dangerous else ():
                self._dangers.setdefault(graph.at(place.path, place.line), effect.kind)

    def place(self, function: int) -> Place:
        place = self._graph.place(function)
        if self._graph.definition(function).kind is Kind.CALLBACK:
            return Place(place.path, place.line, self.handlers[function][0].name)
        return place

    def reasons(self, function: int, ran: bool) -> Iterator[Reason]:
        path, definition = self._graph.functions[function]
        if function in self.handlers:
            yield from _tool_reasons(self.handlers[function], ran)
        else:
            yield from self._exposure(function)
        if claim := self._claims.get(function):
            yield 4, f"backs the security claim at {claim.path}:{claim.line}"
        elif function not in self.handlers and _GUARD(vocabulary(definition.name.encode())):
            yield 2, "its name suggests that it guards access or input"
        if definition.complexity >= _COMPLEX:
            yield 1 + (definition.complexity >= _VERY_COMPLEX), f"complexity {definition.complexity}"
        if (commits := self._commits.get(path, 0)) >= _OFTEN_CHANGED:
            yield 1, f"its file changed in {commits} recent commits"

    def _exposure(self, function: int) -> Iterator[Reason]:
        if function in self._from_tools:
            yield 2, f"reachable from the MCP tool {self._tool_of[self._from_tools[function]]}"
        elif function in self._entries:
            yield 2, f"is {self._entries[function]}"
        elif function in self._from_entries:
            yield 1, f"reachable from {self._entries[self._from_entries[function]]}"
        if function in self._dangers:
            yield 3, f"leads to a dangerous effect: {self._dangers[function]}"
        elif kinds := sorted({site.kind for site in self._sites.within(function) if site.dangerous}):
            yield 2, f"has dangerous effects: {', '.join(kinds)}"


def _roots(parents: dict[int, int]) -> dict[int, int]:
    roots: dict[int, int] = {}
    for function, parent in parents.items():  # callers come before their callees
        roots[function] = roots.get(parent, function)
    return roots


def _entry_points(
    project: Project, graph: CallGraph, listed: Sequence[EntryPoint]
) -> Iterator[tuple[int, str]]:
    """Any framework's decorator counts. A listed entry point comes later, so that its real name wins."""
    for function, (path, definition) in graph.functions.items():
        for chain in definition.decorators if project.roles[path] is Role.SOURCE else ():
            if "." in chain and (match := BY_NAME.search(chain)):
                kind = "command" if match[1] in ("command", "group") else "route"
                yield function, f"the {kind} {definition.name}"
    for entry in listed:
        if entry.handler and (owner := graph.owner(entry.handler)) is not None:
            yield owner, f"the {entry.kind} {entry.name}"


def _explaining_callers(graph: CallGraph, untested: list[int], handlers: set[int]) -> dict[int, Place]:
    """For each private or nested function, the untested public one that leads to it."""
    private = {each for each in untested if each not in handlers and _is_private(graph, each)}
    explained = {each: each for each in untested if each not in private}
    queue = sorted(explained, key=lambda each: each not in handlers)
    for function in queue if private else ():
        for helper in (*graph.children(function), *graph.callees(function)):
            is_inline = graph.definition(helper).kind is Kind.CALLBACK
            if helper not in explained and (helper in private or is_inline):
                explained[helper] = explained[function]
                queue.append(helper)
    return {each: graph.place(explained[each]) for each in private if each in explained}


def _is_private(graph: CallGraph, function: int) -> bool:
    name = graph.definition(function).name
    if "private" in graph.definition(function).modifiers:
        return True
    is_nested = graph.definition(graph.parents[function]).kind in (Kind.FUNCTION, Kind.CALLBACK)
    return is_nested or (name.startswith(("_", "#")) and not name.endswith("__"))
