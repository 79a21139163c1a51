"""Where each tool's handler stands in the call graph: a whole function, or one branch of a dispatcher."""

from collections import defaultdict

from stocktake.analyzers.findings import Span, Tool
from stocktake.analyzers.graph.calls import CallGraph, Links


class Handlers:
    def __init__(self, graph: CallGraph, tools: list[Tool]) -> None:
        self._graph = graph
        self.names = {tool.name for tool in tools}
        self.nodes: dict[str, list[int | Span]] = defaultdict(list)  # what a call by that name runs
        self.functions: dict[int, set[str]] = defaultdict(set)  # whole handlers, with their tools' names
        self.branches: dict[int, list[Span]] = defaultdict(list)  # by dispatcher
        self._dispatches: dict[tuple[int, int], bool] = {}
        for tool in tools:
            owner = graph.owner(tool.handler) if tool.handler else None
            if tool.handler is None or owner is None:
                continue
            self.nodes[tool.name] += graph.enclosing(owner)  # what is around it ran to make it
            if graph.is_whole(tool.handler, owner):
                self.functions[owner].add(tool.name)
            else:
                self.branches[owner].append(tool.handler)
                self.nodes[tool.name].append(tool.handler)

    def registry(self) -> object:
        """All that was gathered from the tools."""
        return self.names, list(self.functions.items()), list(self.branches.items())

    def whole(self, tool: Tool) -> int | None:
        """The function that handles this tool and no other."""
        owner = self._graph.owner(tool.handler) if tool.handler else None
        return owner if self.functions.get(-1 if owner is None else owner) == {tool.name} else None

    def links(self, node: int | Span) -> Links:
        """What runs with a function or a branch, leaving out what runs only for some tool's name."""
        graph = self._graph
        if isinstance(node, Span):
            return graph.links_on(graph.owner(node) or 0, range(node.line, node.end_line + 1))
        if node not in self.branches:
            return graph.links(node)
        definition = graph.definition(node)
        lines = set(range(definition.start_line, definition.end_line + 1))
        for branch in self.branches[node]:
            lines.difference_update(range(branch.line, branch.end_line + 1))
        return graph.links_on(node, lines)

    def made_by(self, function: int) -> str | None:
        """The one tool that a factory names and hands back with its handler, for a test to call."""
        graph = self._graph
        names = self.names.intersection(graph.definition(function).texts)
        if len(names) != 1 or function in self.functions:
            return None
        (name,) = names
        near = (function, *graph.links(function).calls)
        passed = (each for maker in near for each in graph.links(maker).uses)
        return name if any(name in self.functions.get(each, ()) for each in passed) else None

    def picks(self, function: int) -> bool:
        """Whether a function calls one of several handlers, by the name that it is given."""
        definition = self._graph.definition(function)
        called = sum(callee in self.functions for callee in self._graph.links(function).calls)
        if called < 2 or function in self.functions:
            return False
        return not self.names.isdisjoint(definition.texts) or {"tool", "name"} <= set(
            definition.words.split()
        )

    def dispatches(self, function: int, depth: int = 2) -> bool:
        """Whether a function, or one that it soon calls, chooses a tool by name."""
        if (function, depth) not in self._dispatches:
            links = self._graph.links(function)
            self._dispatches[function, depth] = (
                function in self.branches
                or len(self.functions.get(function, ())) > 1
                or any(each in self.functions for each in links.holds)
                or self.picks(function)
                or (depth > 0 and any(self.dispatches(each, depth - 1) for each in links.calls))
            )
        return self._dispatches[function, depth]
