"""Spells expressions and types as chains, and notes what they refer to."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

from tree_sitter import Node

from stocktake.analyzers.facts import Definition
from stocktake.analyzers.languages.collecting import LONGEST_STRING, Collector
from stocktake.analyzers.languages.described.syntax import Syntax, first, select
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.nodes import line_of

UNNAMED = "?"
_NOT_REFERENCES = frozenset({"this", "self", "it", "_", "true", "false", "null"})
_DEEPEST = 120  # keeps inside Python's recursion limit
_LONGEST_CHAIN = 160
_QUOTED = re.compile(r'[a-z@$#]*(?:"+(.*?)"+#*|`(.*)`)', re.DOTALL).fullmatch
_ASSERTS = re.compile(
    r"(?i:assert|verify|expect|should|require\.|panic|\bfail)|^(t|b|f|tb|s|suite)\.(Error|Fatal|Equal|True|No)"
).search


class Scope(Collector):
    def __init__(self, index: int, definition: Definition, outer: Scope | None) -> None:
        super().__init__()
        self.index = index
        self.definition = definition
        self.outer = outer
        self.nested: list[tuple[int, int]] = []  # the bytes of the definitions in it
        self.read: set[str] = set()  # names, so far
        self.renamed: dict[str, str] = outer.renamed if outer else {}  # replaced, never changed
        self.skipped: bool = outer.skipped if outer else False


class Expressions(ABC):
    def __init__(self, syntax: Syntax, module: Definition) -> None:
        self.syntax = syntax
        self.scope = Scope(0, module, None)
        self.too_deep_line = 0
        self._depth = 0
        self._chained = {*syntax.names, *syntax.keywords, *syntax.members, *syntax.calls}
        self._chained |= {*syntax.elements, *syntax.casts, *syntax.wrappers}

    @abstractmethod
    def statement(self, node: Node) -> bool:
        """Read a node if it declares something, and say whether it did."""

    def visit(self, nodes: Iterable[Node]) -> None:
        syntax, pending = self.syntax, list(nodes)[::-1]
        if pending and self._is_too_deep(pending[0]):
            return
        self._depth += 1
        while pending:
            node = pending.pop()
            kind = node.type
            self.scope.complexity += kind in syntax.branches
            if kind in self._chained:
                self.value(node)
            elif kind in syntax.special:
                for chain, place in syntax.special[kind](node):
                    self._special(chain, place)
            elif not self.statement(node):
                if kind in syntax.strings:
                    self._string(node)
                only = syntax.only.get(kind)
                pending += reversed(node.named_children if only is None else select(node, only))
        self._depth -= 1

    def value(self, node: Node) -> str:
        """The chain of an expression whose value is used."""
        chain = self._chain(node)
        if not chain.endswith(")") and chain not in self.scope.variables:
            self.refer(chain, node)
        return chain

    def refer(self, chain: str, node: Node) -> None:
        if chain.strip("?()[]") and chain not in _NOT_REFERENCES:
            self.scope.references.append((chain, line_of(node)))
            self.scope.asserts = self.scope.asserts or _ASSERTS(chain) is not None

    def instance(self, node: Node | None, depth: int = 0) -> str:
        """The chain that would make a value of a type."""
        syntax = self.syntax
        if node is None or depth > _DEEPEST:
            return UNNAMED
        if node.type in syntax.arrays:
            return f"[{self.instance(first(node, syntax.arrays[node.type]), depth + 1)}]"
        arguments = select(node, syntax.generics.get(node.type, ""))
        if not arguments and node.type in syntax.wrappers:
            return self.instance(first(node, syntax.wrappers[node.type]), depth + 1)
        name = self.type_name(node)
        last = name.rpartition(".")[2]
        if arguments and last.endswith(syntax.boxes):
            return self.instance(arguments[0], depth + 1)
        if arguments and last in syntax.collections:
            return f"[{self.instance(arguments[-1], depth + 1)}]"
        return UNNAMED if name in (UNNAMED, "var") else name + "()"

    def type_name(self, node: Node | None) -> str:
        while node and node.type in self.syntax.wrappers:
            node = first(node, self.syntax.wrappers[node.type])
        is_named = node and (node.type in self.syntax.names or node.type in self.syntax.members)
        return dotted(text(node)) if node and is_named else UNNAMED

    def _is_too_deep(self, node: Node) -> bool:
        if self._depth > _DEEPEST:
            self.too_deep_line = self.too_deep_line or line_of(node)
        return self._depth > _DEEPEST

    def _chain(self, node: Node | None) -> str:
        if node is None or self._is_too_deep(node):
            return UNNAMED
        syntax, kind = self.syntax, node.type
        if kind in syntax.names:
            return self._name(text(node).strip("`").removeprefix("r#"))
        if kind not in self._chained:
            self.visit([node])
            return UNNAMED
        self._depth += 1
        if kind in syntax.calls:
            chain = self._call(node)
        elif kind in syntax.members:
            chain = self._member(node)
        elif kind in syntax.casts:
            target = first(node, syntax.casts[kind])
            chain = self.instance(target)
            self._visit_others(node, target)
        elif kind in syntax.keywords:
            chain = syntax.keywords[kind]
        else:
            inner = first(node, syntax.elements.get(kind) or syntax.wrappers[kind])
            chain = self._chain(inner) + "[]" * (kind in syntax.elements)
            self._visit_others(node, inner)
        self._depth -= 1
        return chain if len(chain) < _LONGEST_CHAIN else UNNAMED

    def _name(self, name: str) -> str:
        self.scope.read.add(name)
        return self.scope.renamed.get(name, name)

    def _member(self, node: Node) -> str:
        spec = self.syntax.members[node.type]
        owner, member = first(node, spec.owner), first(node, spec.name)
        name = dotted(text(member)) if member else UNNAMED
        if owner is None or owner == member:
            return self._name(name) if spec.owner else f"{UNNAMED}.{name}"
        chain = self._chain(owner)
        if member and member.named_child_count:  # type arguments, as in `AddSingleton<Store>`
            self.visit(member.named_children[1:])
        return chain if name == "class" else f"{chain}.{name}"

    def _call(self, node: Node) -> str:
        syntax = self.syntax
        callee = first(node, syntax.calls[node.type])
        called = self._member(node) if node.type in syntax.members else self._chain(callee)
        # Arguments that follow the brackets, as Kotlin's last lambda does, make no second call.
        is_continued = callee and callee.type == node.type and not select(node, syntax.arguments)
        chain = called if is_continued else called + "()"
        if called == "nameof":  # C# spells a name with it, and runs nothing
            return UNNAMED
        owner, _, method = called.rpartition(".")
        if not is_continued:
            self.refer(chain, (callee and first(callee, "field name")) or callee or node)
        if node.type in syntax.only:
            self.visit(select(node, syntax.only[node.type]))
        else:
            self._visit_others(node, callee)
        return owner if owner and method in syntax.same_value else chain

    def _visit_others(self, node: Node, read: Node | None) -> None:
        self.visit([child for child in node.named_children if child != read])

    def _special(self, chain: str, node: Node) -> None:
        if chain:
            root = re.split(r"[.(]", chain, maxsplit=1)[0]
            self.refer(self._name(root) + chain[len(root) :], node)
        else:
            self.visit([node])

    def _string(self, node: Node) -> None:
        if node.end_byte - node.start_byte <= LONGEST_STRING and (content := unquoted(node)):
            self.scope.strings.append((content, line_of(node)))


def unquoted(node: Node) -> str:
    match = _QUOTED(text(node))
    return (match[1] or match[2] or "") if match else ""


def dotted(path: str) -> str:
    """`a::B<T>::c` gives `a.B.c`."""
    if path.isidentifier():
        return path
    kept, depth = [], 0
    for part in re.split("([<>])", path.replace("r#", "")):
        depth += (part == "<") - (part == ">")
        kept += re.findall(r"`([^`]+)`|(\w+)", part) if not depth else []
    return ".".join(quoted or plain for quoted, plain in kept) or UNNAMED
