"""Which tools a test calls or lists, read from its own code and its helpers'."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Via
from stocktake.analyzers.graph.calls import CallGraph, Links
from stocktake.analyzers.graph.values import EXTERNAL
from stocktake.analyzers.testing.frameworks import last_name
from stocktake.analyzers.testing.handlers import Handlers
from stocktake.analyzers.testing.suite import Suite

_PROTOCOL = re.compile(r"call_?tool\w*\(\)$|tools?_?call\w*\(\)$|CallToolRequest", re.IGNORECASE).search
_MOCK = re.compile(r"\b(Async|Magic)?Mock\(\)$").search
_MESSAGE = re.compile(r"CallTool(Request|Result|Param)").search
_LISTING = re.compile(r"(list|get)_?tools|tools/list|\._?(registered)?_?tools\b").search
# Calling whatever was looked up: `tools["x"](...)`, `get_tool("x").fn(...)`.
_LOOKED_UP = tuple(
    f"{end}()"
    for end in ("[]", "()", ".fn", ".func", ".handler", ".Handler", ".callback", ".execute", ".__wrapped__")
)
_HOLDS_TOOL = re.compile(r"tool|handler|fn|func|call|invoke|^(f|cb)$", re.IGNORECASE).search
_TEST_RUNNER = re.compile(r"(expect|it|test|describe|vi|jest|pytest)\b").match
_ARGUMENT_LINES = 2  # how far below the start of a call its first argument is looked for
_DEEPEST_HELPER = 6


@dataclass
class ToolUse:
    called: dict[str, Via] = field(default_factory=dict)
    mentioned: dict[str, None] = field(default_factory=dict)  # names that no call took as its own
    open_call: Via | None = None  # it calls a tool whose name it was given
    lists: bool = False
    callees: set[int] = field(default_factory=set)  # functions outside the tests that it calls itself
    guessed: set[str] = field(default_factory=set)  # methods that it calls on objects of unknown type

    def call(self, name: str, via: Via) -> None:
        if self.called.get(name) != "protocol":
            self.called[name] = via


class ToolCalls:
    def __init__(self, graph: CallGraph, suite: Suite, handlers: Handlers) -> None:
        self._graph = graph
        self._suite = suite
        self._handlers = handlers
        self._uses: dict[int, ToolUse] = {}
        self._chains = graph.ledger.table("chains", self._follow_chains, dict[str, Links])
        self._made_by = cache(handlers.made_by)
        self._mentions = cache(self._find_mentions)
        holders = {graph.parents[each] for each in handlers.functions} - {-1}
        self._tool_classes = set(filter(graph.is_class, holders))
        self._constants = {name.upper().replace("-", "_"): name for name in sorted(handlers.names)}

    def of(self, test: int) -> ToolUse:
        use = self._read(test, 0)
        if not use.mentioned and not use.called and (use.open_call or use.lists):
            use.mentioned = self._from_own_table(test) or self._from_surroundings(test)
        if use.open_call:
            made = (self._made_by(callee) for callee in sorted(use.callees))
            for name in (*use.mentioned, *filter(None, made)):
                use.call(name, use.open_call)
        for cls in sorted(self._tool_classes & use.callees):
            for method in self._graph.children(cls):  # it makes a tool's object, and a helper runs that
                names = self._handlers.functions.get(method, ())
                if len(names) == 1 and self._graph.definition(method).name in use.guessed:
                    use.call(next(iter(names)), "handler")
        return use

    def _follow_chains(self, path: str) -> Iterator[dict[str, Links]]:
        """The links of each chain that has any."""
        graph = self._graph
        for function in graph.ids_in(path):
            chains = dict.fromkeys(graph.definition(function).chains)
            links = {chain: graph.links_of_chain(function, chain) for chain in chains}
            yield {chain: found for chain, found in links.items() if any(found)}

    def _from_own_table(self, test: int) -> dict[str, None]:
        """The names in `it.each([…])`, which belong to the code around the test."""
        definition = self._graph.definition(test)
        around = self._mentions(self._graph.parents[test]) if definition.kind is Kind.CALLBACK else []
        return {name: None for line, name in around if definition.start_line <= line <= definition.line}

    def _from_surroundings(self, test: int) -> dict[str, None]:
        """Names that a test takes from a constant, a table of cases or its setup."""
        graph = self._graph
        names: dict[str, None] = {}
        roots = {chain.partition(".")[0].rstrip("()[]") for chain in graph.definition(test).chains}
        for scope in self._suite.surroundings(graph.parents[test]):
            definition = graph.definition(scope)
            if definition.kind is Kind.MODULE and roots.isdisjoint(dict(definition.bindings)):
                continue
            is_suite = definition.kind is Kind.CALLBACK
            found = [name for _, name in self._mentions(scope)]
            if definition.kind is not Kind.MODULE or len(set(found)) == 1 or self._is_tabled(test):
                names |= dict.fromkeys(found)
            if names and is_suite:
                break
        return names

    def _is_tabled(self, test: int) -> bool:
        definition = self._graph.definition(test)
        return bool(definition.decorators) or definition.complexity > 1 or self._uses[test].lists

    def _find_mentions(self, function: int) -> list[tuple[int, str]]:
        definition = self._graph.definition(function)
        strings = definition.strings
        found = [(line, text) for text, line in strings if text in self._handlers.names]
        for text, line in strings:
            if text.startswith(("%s", "%v")):  # a prefix is filled in
                fitting = [name for name in self._handlers.names if name.endswith(text[2:])]
                found += [(line, fitting[0])] if len(fitting) == 1 else []
        is_typed = self._graph.path(function) in self._graph.packages.family
        for chain, line in definition.references:
            if name := self._constants.get(last_name(chain.removesuffix(".value"))):
                found.append((line, name))
            elif is_typed and not chain.endswith(")"):
                found += ((line, name) for name in self._constant_names(function, chain))
        return sorted(found, key=lambda mention: mention[0])

    def _constant_names(self, function: int, chain: str) -> list[str]:
        """The tools that a constant such as `HealthTool.NAME` names."""
        values = self._graph.linker.follow(function, chain)[0]
        words = (text[1:-1] for tag, text in values if tag == EXTERNAL and text[0] == '"')
        return [word for word in words if word in self._handlers.names]

    def _read(self, function: int, depth: int) -> ToolUse:
        if function in self._uses:
            return self._uses[function]
        use = self._uses[function] = ToolUse()
        definition = self._graph.definition(function)
        vias = {chain: self._via(function, chain) for chain in dict.fromkeys(definition.chains)}
        calls = [(line, via) for chain, line in definition.references if (via := vias[chain])]
        if "tools/call" in definition.packed_texts:
            calls += [(line, "protocol") for text, line in definition.strings if text == "tools/call"]
        written = f"{definition.packed_chains} {definition.packed_texts}".lower()
        use.lists = "tools" in written and bool(_LISTING(written))
        called = {chain: self._called(chain, links) for chain, links in self._chains[function].items()}
        for helper, line in self._helpers(function, called) if depth < _DEEPEST_HELPER else ():
            inner = self._read(helper, depth + 1)
            for name, via in inner.called.items():
                use.call(name, via)
            use.lists |= inner.lists
            use.callees |= inner.callees
            use.guessed |= inner.guessed
            use.mentioned |= inner.mentioned
            calls += [(line, inner.open_call)] if inner.open_call else []
        use.guessed.update(name for name, _ in self._graph.links(function).guesses)
        self._match(use, calls, self._mentions(function))
        self._direct_calls(function, called, use, is_indirect=bool(calls))
        return use

    def _match(self, use: ToolUse, calls: list[tuple[int, Via]], mentions: list[tuple[int, str]]) -> None:
        """A call takes the first name on or just below its line; failing that, any that is left over."""
        taken = set()
        for line, via in calls:
            first = bisect_left(mentions, (line, ""))
            if first < len(mentions) and mentions[first][0] <= line + _ARGUMENT_LINES:
                use.call(mentions[first][1], via)
                taken.add(first)
            elif use.open_call != "protocol":
                use.open_call = via
        use.mentioned |= {name: None for index, (_, name) in enumerate(mentions) if index not in taken}

    def _via(self, function: int, chain: str) -> Via | None:
        if not chain.endswith("()") and "CallToolRequest" not in chain:
            return None
        links = self._chains[function].get(chain)
        targets = links.calls if links else []
        of_tools = "tool" in chain.lower()  # few chains are, and this is far quicker than the patterns
        if of_tools and _MESSAGE(chain) and self._graph.path(function) in self._graph.packages.family:
            return None  # there, a handler that is called directly takes the same request
        if of_tools and _PROTOCOL(chain):
            receiver = dict(self._graph.definition(function).bindings).get(chain.rpartition(".")[0], "")
            return None if _MOCK(receiver) else "protocol"
        if targets and not self._suite.holds(targets[-1]) and self._handlers.dispatches(targets[-1]):
            return "handler"
        is_looked_up = chain.endswith(_LOOKED_UP) and not _TEST_RUNNER(chain)
        return (
            "handler" if is_looked_up or (not targets and self._is_variable(function, chain[:-2])) else None
        )

    def _is_variable(self, function: int, name: str) -> bool:
        """Whether a name may hold a tool. A parameter such as `send`, or one of `steps`, does not."""
        for scope in self._graph.enclosing(function) if "." not in name else ():
            definition = self._graph.definition(scope)
            if name in definition.params:
                return bool(_HOLDS_TOOL(name) or self._graph.linker.fixtures.providers(scope, name))
            if chain := dict(definition.bindings).get(name):
                return chain.removesuffix("[]") not in definition.params or bool(
                    _HOLDS_TOOL(f"{name} {chain}")
                )
        return False

    def _helpers(self, function: int, called: dict[str, list[int]]) -> list[tuple[int, int]]:
        """The test code that a function runs, each with the line that it is run from."""
        graph, suite = self._graph, self._suite
        definition = graph.definition(function)
        passed = (each for each in graph.links(function).uses if graph.parents[each] == function)
        named = (each for each in passed if graph.definition(each).kind is Kind.FUNCTION)
        inner = (*suite.callbacks(function), *named)
        found = [(each, graph.definition(each).start_line) for each in inner]
        found += ((each, -_ARGUMENT_LINES) for each in graph.linker.fixtures.of(function))
        for chain, line in definition.references:
            if chain in called:
                found += ((each, line) for each in called[chain] if suite.holds(each))
        return found

    def _called(self, chain: str, links: Links) -> list[int]:
        """What a chain calls for sure, or the only method of that name."""
        guessed = map(self._graph.candidates, links.guesses if chain.endswith("()") else ())
        return links.calls + [group[0] for group in guessed if len(group) == 1]

    def _direct_calls(
        self, function: int, called: dict[str, list[int]], use: ToolUse, is_indirect: bool
    ) -> None:
        """A handler that is only named counts when something looked up is called too, as with `.fn`."""
        for chain, targets in called.items():
            use.callees.update(each for each in targets if not self._suite.holds(each))
            for each in targets + self._chains[function][chain].uses if is_indirect else targets:
                names = self._handlers.functions.get(each, ())
                for name in names if len(names) == 1 else ():
                    use.call(name, "handler")
