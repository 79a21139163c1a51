"""The effects that each tool's handler can reach, with the calls that lead to them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from stocktake.analyzers.call_syntax import CallSyntax, callees_of, last_name
from stocktake.analyzers.effects.sites import Site, Sites
from stocktake.analyzers.effects.statements import Statement, statement_in
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Effect, EffectKind, Place, Span, Tool
from stocktake.analyzers.graph.calls import CallGraph, Links
from stocktake.analyzers.graph.values import ANY_CLASS, DEFINED
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role

_WRITES = ("file-write", "file-delete", "sql")
_SEVERAL_WORDS = re.compile(r"[a-z][A-Z]|[a-z]_[a-z]").search
_MOST_OVERRIDES = 3  # beyond that, which of them runs is anyone's guess
_SHIPPED = (Role.SOURCE, Role.GENERATED)


class ReadOnlyWrite(Struct, frozen=True):
    """A tool that is marked read-only, and a write that it reaches."""

    tool: str
    path: str
    line: int
    kind: EffectKind
    chain: list[Place]


class Reach(NamedTuple):
    root: int
    lines: set[int]  # of the root, that run for this tool
    callers: dict[int, list[int]]  # nearest function first; the first caller lies on the shortest way


class ToolEffects:
    def __init__(self, project: Project, graph: CallGraph, tools: Sequence[Tool]) -> None:
        self._project = project
        self._graph = graph
        self._tools = tools
        self._syntax = CallSyntax(project, graph)
        self.sites = Sites(project, graph, self._syntax)
        self._names: dict[Span, set[str]] = defaultdict(set)
        for tool in tools:
            if tool.handler:
                self._names[tool.handler].add(tool.name)
        self._owners = {span: owner for span in self._names if (owner := graph.owner(span)) is not None}
        self._handlers = set(self._owners.values())
        self._branches: dict[int, list[Span]] = defaultdict(list)
        for span, owner in self._owners.items():
            if not graph.is_whole(span, owner):
                self._branches[owner].append(span)
        self._steps: dict[int, tuple[list[int], list[int]]] = {}
        self._passed: dict[tuple[int, int], list[tuple[int, Statement]]] = {}

    def mark(self) -> None:
        """Set each tool's effects."""
        found = {span: self._effects(span) for span in self._owners}
        for tool in self._tools:
            tool.effect_chains = found.get(tool.handler, []) if tool.handler else []
            tool.effects = [effect.kind for effect in tool.effect_chains]

    def unknown(self) -> list[str]:
        return sorted({tool.name for tool in self._tools if not self.are_known(tool)})

    def are_known(self, tool: Tool) -> bool:
        """Whether the tool's own code was found. Of a handler that serves others too, we know only that."""
        span = tool.handler
        if span is None or span not in self._owners or len(self._names[span]) > 1:
            return False
        branches = self._branches.get(self._owners[span], [span])
        return span in branches  # else it is the whole of a dispatcher, with no branch of its own

    def read_only_writes(self) -> list[ReadOnlyWrite]:
        """A handler that serves several tools may write only for the others, so it is no evidence."""
        return [
            ReadOnlyWrite(tool.name, tool.path, tool.line, effect.kind, effect.chain)
            for tool in self._tools
            if tool.annotations.get("readOnlyHint") is True and self.are_known(tool)
            for effect in tool.effect_chains
            if effect.dangerous and effect.kind in _WRITES
        ]

    def reaching(self, *functions: int) -> list[str]:
        """The names of the tools that can reach any of these functions."""
        spans = (span for span in self._owners if self._reach(span).callers.keys() & functions)
        return sorted({name for span in spans for name in self._names[span]})

    def _effects(self, span: Span) -> list[Effect]:
        """For each kind, the nearest call, and a dangerous one before any other."""
        reach = self._reach(span)
        found: dict[EffectKind, Effect] = {}
        for function in reach.callers:
            for site in self.sites.of(function):
                known = found.get(site.kind)
                if function == reach.root and site.line not in reach.lines:
                    continue
                if known is None or (site.dangerous and not known.dangerous):
                    effect = self._effect(span, reach, function, site)
                    found[site.kind] = effect if known is None or effect.dangerous else known
        return [found[kind] for kind in sorted(found)]

    def _effect(self, span: Span, reach: Reach, function: int, site: Site) -> Effect:
        graph = self._graph
        writing = self._way_of_a_write(reach, function) if site.statement is Statement.PASSED else [function]
        way = list(writing or [function])
        while way[0] != reach.root:
            way.insert(0, reach.callers[way[0]][0])
        start = graph.place(reach.root)
        chain = [
            Place(span.path, max(span.line, start.line), span.name or start.name),
            *(graph.place(each) for each in way[1:] if graph.definition(each).kind is not Kind.CALLBACK),
            Place(graph.path(function), site.line, site.call),
        ]
        return Effect(site.kind, site.dangerous and writing is not None, chain)

    def _way_of_a_write(self, reach: Reach, function: int) -> list[int] | None:
        """The calls that may hand a write to a function that runs any SQL; None if it gets only reads."""
        ways, seen = [[function]], {function}
        for way in ways:
            if way[0] == reach.root:
                return way
            for caller in reach.callers[way[0]]:
                calls = self._statements_passed(caller, way[0])
                given = {each for line, each in calls if caller != reach.root or line in reach.lines}
                if given - {Statement.READS, Statement.PASSED}:
                    return [caller, *way]
                if given != {Statement.READS} and caller not in seen:
                    seen.add(caller)
                    ways.append([caller, *way])
        return None

    def _statements_passed(self, caller: int, callee: int) -> list[tuple[int, Statement]]:
        if (caller, callee) not in self._passed:
            graph, name = self._graph, self._graph.definition(callee).name
            self._passed[caller, callee] = [
                (line, statement_in(graph, self._syntax, caller, arguments))
                for chain, line in graph.definition(caller).references
                for called in callees_of(chain)
                if last_name(called) == name or (DEFINED, callee) in graph.linker.follow(caller, called)[0]
                for arguments in self._syntax.calls(caller, line, last_name(called))
            ]
        return self._passed[caller, callee]

    def _reach(self, span: Span) -> Reach:
        """Sure edges are followed first, so that a chain rests on a likely one only where it must."""
        graph, root = self._graph, self._owners[span]
        lines = set(range(span.line, span.end_line + 1))
        if is_whole := graph.is_whole(span, root):
            lines.update(range(graph.definition(root).start_line, span.line))
            for branch in self._branches.get(root, ()):
                lines.difference_update(range(branch.line, branch.end_line + 1))
        is_plain = is_whole and root not in self._branches
        first = self._split(root, graph.links(root) if is_plain else graph.links_on(root, lines))
        is_shared = len(self._names[span]) > 1
        callers: dict[int, list[int]] = {root: []}
        queue = [root]
        for likely in (False, True):
            for function in queue:
                sure, guessed = first if function == root else self._next(function)
                for callee in sure + guessed if likely else sure:
                    if callee not in callers and not (is_shared and callee in self._handlers):
                        callers[callee] = []
                        queue.append(callee)
                    if callee in callers and (likely or not callers[callee]):
                        callers[callee].append(function)
        return Reach(root, lines, callers)

    def _next(self, function: int) -> tuple[list[int], list[int]]:
        if function not in self._steps:
            self._steps[function] = self._split(function, self._graph.links(function))
        return self._steps[function]

    def _split(self, function: int, links: Links) -> tuple[list[int], list[int]]:
        """The sure callees, and the likely ones. Another tool's handler counts only if it is called."""
        named = [each for each in links.uses if each not in self._handlers]
        return links.calls + named, [
            each for each in self._likely(function, links) if each not in self._handlers
        ]

    def _likely(self, function: int, links: Links) -> Iterator[int]:
        graph = self._graph
        yield from links.holds
        for name, base in links.guesses:
            found = [
                each
                for each in graph.candidates((name, base))
                if self._project.roles[graph.path(each)] in _SHIPPED and not graph.definition(each).stub
            ]
            if base != ANY_CLASS:
                yield from found if len(found) <= _MOST_OVERRIDES else ()
            elif len(found) == 1 and (_SEVERAL_WORDS(name) or self._names_its_class(function, found[0])):
                yield found[0]

    def _names_its_class(self, function: int, method: int) -> bool:
        """`db_client.query()` is likely `DatabaseClient.query`, where `rows.query()` could be anything."""
        graph = self._graph
        owner = graph.definition(graph.parents[method]).name.lower()
        receivers = re.compile(rf"([A-Z]?[a-z]{{3,}})\.{re.escape(graph.definition(method).name)}\(").findall
        return any(
            owner.endswith(word.lower())
            for chain in graph.definition(function).chains
            for word in receivers(chain)
        )
