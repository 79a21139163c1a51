"""The state of a walk over one file: the definition that it is in, and what has been found."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from msgspec.structs import replace
from tree_sitter import Node

from stocktake.analyzers.facts import Definition, FileFacts, Import, Kind, TestCase
from stocktake.analyzers.languages.collecting import Collector, first_error, own_words
from stocktake.analyzers.languages.nodes import line_of

# Records a node's facts, and gives its chain, or "" if it has none.
Handler = Callable[["Walk", Node], str]
Check = Callable[["Walk", "Scope"], bool]  # whether a definition's own calls assert something

_BRANCHES = frozenset(("for_statement", "while_statement", "do_statement", "switch_case"))


class Scope(Collector):
    """One definition, while its own code is read."""

    def __init__(self, definition: Definition, index: int, outer: Scope | None) -> None:
        super().__init__()
        self.definition = definition
        self.index = index
        self.outer = outer
        self.is_function = definition.kind > Kind.CLASS
        self.skipped: bool = outer is not None and outer.skipped
        self.test_context = ""  # the `t` in `test("…", (t) => …)`
        self.chains: list[str] = []  # those of its references that are calls or members
        self.owners: dict[str, Scope] = {}  # the classes and objects in it, by name
        self.nested: list[tuple[int, int]] = []  # byte ranges of the definitions in it

    def add_field(self, name: str, chains: Iterable[str]) -> None:
        """With a dot, a field hides no variable of the same name, as one of a Python class would."""
        self.bindings += ((f".{name}", chain) for chain in chains)


class Walk:
    def __init__(self, source: bytes, handlers: Mapping[str, Handler]) -> None:
        self.source = source
        self._handlers = handlers
        self.scope = Scope(Definition(Kind.MODULE, "", -1, 1, 1, 1, source.count(b"\n") + 1), 0, None)
        self.scopes = [self.scope]
        self.imports: list[Import] = []
        self.exports: list[tuple[str, str]] = []
        self.exported: set[str] = set()  # definitions written with `export`
        self.tests: list[TestCase] = []
        self.aliases: dict[str, str] = {}  # other names for `test`, `describe` and `assert`
        self.spies: dict[str, str] = {}  # a spy's variable, and the chain that it watches
        self.last_spied = ""
        self.target = ""  # the nearest variable or key, to name an object literal after
        self.comment = (0, -2)  # where the latest run of comments starts (byte) and ends (line)
        self._too_deep = 0

    @cached_property
    def prototypes(self) -> set[str]:
        """The names whose `prototype` the file mentions."""
        if b".prototype" not in self.source:
            return set()
        return {name.decode() for name in re.findall(rb"\b(\w+)\.prototype\b", self.source)}

    def read_file(self, root: Node, checks: Check) -> FileFacts:
        self.read_statements(root)
        self.scope.definition.words = own_words(self.source, 0, len(self.source), self.scope.nested)
        for scope in self.scopes:
            scope.finish(scope.definition)
        self._mark_unexported()
        asserting = self._asserting(checks) if self.tests else set()
        tests = [replace(test, asserts=test.definition in asserting) for test in self.tests]
        definitions = [scope.definition for scope in self.scopes]
        exports = [(name, chain) for name, chain in dict.fromkeys(self.exports) if name != chain]
        return FileFacts(definitions, self.imports, exports, tests, first_error(root) or self._too_deep)

    def _mark_unexported(self) -> None:
        public = self.exported.union(chain for _, chain in self.exports)
        for definition in (scope.definition for scope in self.scopes) if public else ():
            if definition.kind is Kind.FUNCTION and not definition.parent and definition.name not in public:
                definition.modifiers = ("private",)

    def _asserting(self, checks: Check) -> set[int]:
        """The definitions that assert: themselves, in a function inside them, or in one that they name."""
        users: dict[str, list[Scope]] = {}
        for scope in self.scopes:
            for chain, _ in scope.references:
                users.setdefault(chain.removesuffix("()"), []).append(scope)
        found: set[int] = set()
        pending = [scope for scope in self.scopes[1:] if scope.asserts or checks(self, scope)]
        while pending:
            scope = pending.pop()
            if scope.index not in found and scope.outer:
                found.add(scope.index)
                pending.append(scope.outer)
                if scope.definition.kind is Kind.FUNCTION:
                    pending += users.pop(scope.definition.name, ())
        return found

    def read(self, node: Node | None) -> str:
        """Record whatever is under a node, and give its chain, or "" if it has none."""
        if node is None:
            return ""
        handlers, kind = self._handlers, node.type
        if kind in handlers:
            return handlers[kind](self, node)
        pending: list[Node] = []
        while True:
            if kind in handlers:
                handlers[kind](self, node)
            elif node.named_child_count:
                self.scope.complexity += kind in _BRANCHES
                pending += node.named_children[::-1]
            if not pending:
                return ""
            node = pending.pop()
            kind = node.type

    def read_statements(self, block: Node) -> str:
        for statement in block.named_children:
            try:
                self.read(statement)
            except RecursionError:
                self._too_deep = self._too_deep or line_of(statement)
        return ""

    def text(self, node: Node) -> str:
        """Twice as quick as asking the node."""
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def refer(self, chain: str, node: Node) -> str:
        self.scope.references.append((chain, line_of(node)))
        return chain

    def declare(self, name: str, chain: str) -> None:
        self.scope.bindings.append((name, chain or "?"))
        self.scope.variables.add(name)

    def assign(self, target: str, chain: str) -> None:
        """Bind a variable where it was declared, as when a hook fills one for the tests around it."""
        home = self.scope
        while target not in home.variables and home.outer:
            home = home.outer
        if target not in home.variables:
            home = self.scope
        home.bindings.append((target, chain))

    def add(self, kind: Kind, name: str, whole: Node, outer: Scope | None = None) -> Scope:
        """Start a definition, in the current one unless it is a member of another."""
        outer, line = outer or self.scope, line_of(whole)
        definition = Definition(kind, name, outer.index, line, line, line, whole.end_point[0] + 1)
        scope = Scope(definition, len(self.scopes), outer)
        self.scopes.append(scope)
        if kind is Kind.CLASS:
            outer.owners[name] = scope
        return scope

    def add_object(self, name: str, whole: Node) -> Scope:
        """A class that stands for an object. It holds no lines: its values are the code around it."""
        scope = self.add(Kind.CLASS, name, whole)
        scope.definition.end_line = scope.definition.start_line - 1
        return scope

    @contextmanager
    def inside(self, scope: Scope, whole: Node) -> Iterator[None]:
        """Read a definition's own code. The comment just above it is part of its words."""
        around, target, start = self.scope, self.target, whole.start_byte
        comment_start, comment_end = self.comment
        if comment_end == scope.definition.start_line - 1 and scope.definition.kind is not Kind.CALLBACK:
            start = comment_start
        self.scope, self.target, self.comment = scope, "", (0, -2)
        try:
            yield
        finally:
            self.scope, self.target = around, target
        name = scope.definition.name if scope.definition.kind is Kind.FUNCTION else ""
        scope.definition.words = own_words(self.source, start, whole.end_byte, scope.nested, name)
        around.nested.append((start, whole.end_byte))
