"""The arguments of a call and the values of a name, as written. Facts leave both out.

Only the files that are asked about are parsed. Nothing here depends on the language.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from tree_sitter import Node

from stocktake.analyzers.facts import Import
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.project import Project

_CALL = re.compile(r"\(\)").finditer
_KEYWORD = re.compile(r"(\w+)\s*[=:](?![=:])\s*(.*)", re.DOTALL).fullmatch
_LITERAL = re.compile(r"""[rbuf@]{0,2}(["'`])([^"'`]*)\1""", re.IGNORECASE).fullmatch
_MOST_IMPORTS = 5  # through which a name is followed


def callees_of(chain: str) -> Iterator[str]:
    """What a chain calls on its way: `a().b()` calls `a`, then `a().b`."""
    return (chain[: match.start()] for match in _CALL(chain))


def last_name(chain: str) -> str:
    return chain.rpartition(".")[2]


class Arguments:
    def __init__(self, nodes: list[Node]) -> None:
        self.written = written = [text(node) for node in nodes]
        self.line = nodes[0].start_point[0] + 1 if nodes else 0
        self.last_line = nodes[-1].start_point[0] + 1 if nodes else 0  # where the last one starts
        self.positional = [each for each in written if not _KEYWORD(each)]
        self.named = {match[1]: match[2] for match in map(_KEYWORD, written) if match}

    def get(self, position: int | None, *names: str) -> str:
        """An argument's code, or "" if it is not given."""
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return next((self.named[name] for name in names if name in self.named), "")


def literal(code: str) -> str | None:
    match = _LITERAL(code)
    return match[2] if match else None


class _File:
    def __init__(self, source: bytes, root: Node) -> None:
        self.source = source
        self.root = root
        self._starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]

    def offset(self, line: int) -> int:
        return self._starts[min(line, len(self._starts)) - 1]

    def expression_at(self, offset: int) -> Node | None:
        """The longest expression that starts there, or None inside a string or a comment."""
        node = self.root.descendant_for_byte_range(offset, offset + 1)
        if node is None or node.start_byte != offset:
            return None
        while node.parent and node.parent.start_byte == offset:
            node = node.parent
        return node


def _can_arrive(node: Node, line: int) -> bool:
    """Whether code can run before a later line: not from another branch, nor from a block that leaves."""
    while (parent := node.parent) and node.end_point[0] + 1 < line:
        is_block = node.type.endswith("block") and node.named_child_count
        if is_block and node.named_children[-1].type.startswith(("return", "raise", "throw")):
            return False
        is_branch = "case" in node.type or (
            parent.type == "if_statement" and (is_block or "clause" in node.type)
        )
        if is_branch and parent.end_point[0] + 1 >= line:
            return False
        node = parent
    return True


class CallSyntax:
    def __init__(self, project: Project, graph: CallGraph) -> None:
        self._project = project
        self._graph = graph
        self._files: dict[str, _File] = {}

    def calls(self, function: int, line: int, name: str) -> list[Arguments]:
        """The calls of a name on a line. A chain of calls may run on, so failing that, the next one."""
        file = self._file(function)
        opening = re.compile(rb"(?<![\w$])%s\s*(?:!|(?:::)?<[^()]*>)?[(`]" % re.escape(name.encode()))
        found: list[Arguments] = []
        end = file.offset(self._graph.definition(function).end_line + 1)
        for match in opening.finditer(file.source, file.offset(line), end):
            if found and match.start() >= file.offset(line + 1):
                break
            if node := file.expression_at(match.end() - 1):
                given = [node] if match[0].endswith(b"`") else node.named_children
                found.append(Arguments([each for each in given if not each.is_extra]))
        return found

    def line(self, function: int, line: int) -> str:
        file = self._file(function)
        return file.source[file.offset(line) : file.offset(line + 1)].decode(errors="replace")

    def values(self, function: int, name: str, line: int = 0) -> list[str]:
        """The code that is assigned to a name, such as `module.NAME` or `self.name`.

        Given the line that uses it, a local variable gets only the values that can arrive there.
        """
        scope, name = self.origin(function, name)
        file, definition = self._file(scope), self._graph.definition(scope)
        word = re.escape(name.encode())  # a pattern that starts with it is found far sooner
        assigned = re.compile(rb"%s(?<![\w$]%s)[ \t]*(?::[^=\n,()]+)?:?=(?![=>])\s*" % (word, word))
        is_local = line and scope == function
        end = file.offset((line if is_local else definition.end_line) + 1)
        matches = assigned.finditer(file.source, file.offset(definition.body_line), end)
        return [
            text(node)
            for node in (file.expression_at(match.end()) for match in matches)
            if node and node.parent and "argument" not in node.parent.type
            if not is_local or _can_arrive(node, line)
        ]

    def origin(self, function: int, name: str) -> tuple[int, str]:
        """The definition that gives a name its value, and the name that it has there."""
        graph = self._graph
        root, _, member = name.partition(".")
        scope = graph.linker.scopes.binder(function, root)
        if scope < 0:
            return ~scope, member or root
        for _ in range(_MOST_IMPORTS):
            item = next(iter(graph.linker.scopes.names(scope).get(root, ())), None)
            if not isinstance(item, Import):
                break
            path = self._project.resolve_module(graph.path(scope), item.module) or ""
            inner = graph.linker.scopes.submodule(path, item.name) if item.name else path
            if (inner or path) not in graph.module_ids:
                break
            scope = graph.module_ids[inner or path]
            root, member = (member or "default", "") if inner else (item.name, member)
            root = dict(graph.facts[inner or path].exports).get(root, root)
        return scope, member.rpartition(".")[2] or root

    def _file(self, function: int) -> _File:
        path = self._graph.path(function)
        if path not in self._files:
            self._files[path] = _File(*self._project.parsed(path))
        return self._files[path]
