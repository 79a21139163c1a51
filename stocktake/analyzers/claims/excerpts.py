"""A function's code without what it says about itself, since a comment implements nothing."""

import re
from functools import cache, lru_cache

from tree_sitter import Node, Query, QueryCursor

from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.terms import stems_of
from stocktake.analyzers.languages import grammars
from stocktake.analyzers.project import Project

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_SQL = re.compile(rb"\b(SELECT|INSERT|UPDATE|DELETE|BEGIN|SET|SHOW|DESCRIBE)\b")

# The rest of a block after a plain `return`, and a branch that is switched off.
_NEVER_RUNS = re.compile(
    r"""^(?P<exit>(?P<block>[ \t]++)return\b[\w ;]*+)(?:\n(?:(?P=block)(?!case\b|default\b|\}).*|[ \t]*$))+
      | ^(?P<branch>[ \t]*+)if\ \(?(?:False|false)(?:[:)]|\ and\b|\ &&).*(?:\n(?P=branch)[ \t].*)*""",
    re.MULTILINE | re.VERBOSE,
)

_DENIAL = re.compile(
    r"\b(todo|fixme|not yet|(not|n't) (currently )?(support|implement)\w*|no support|follow-?ups?"
    r"|out of scope"
    r"|future (work|version|release)|deferred to|left for)\b"
)


_grammar_of = lru_cache(4096)(grammars.grammar_of)


@cache
def _query(grammar: str) -> Query:
    return Query(grammars.load(grammar), grammars.prose_query(grammar))


@remembered
def affirmed_in(text: str) -> frozenset[str]:
    """The stems of a text, less those of lines that say what is not done."""
    return stems_of("\n".join(filter(is_affirmed, text.split("\n"))))


def is_affirmed(line: str) -> bool:
    return not _DENIAL.search(line.lower())


@remembered
def found_in(pattern: str, code: str) -> bool:
    """Ignoring case. Remembering it saves compiling the pattern, which costs more than the search."""
    return bool(re.search(pattern, code, re.I))


@remembered
def _without_prose(grammar: str, source: bytes) -> tuple[str, str]:
    """The code alone, and the code with its messages."""
    found = QueryCursor(_query(grammar)).captures(grammars.parse(grammar, source).root_node)
    text = bytearray(source)
    for node in found.get("comment", ()):
        text[node.start_byte : node.end_byte] = source[node.start_byte : node.end_byte].translate(_BLANKS)
    with_messages = text.decode(errors="replace")
    for node in found.get("string", ()):
        literal = source[node.start_byte : node.end_byte]
        if literal.count(b" ") >= 2 and not _SQL.search(literal[:30]):
            text[node.start_byte : node.end_byte] = b'""'.ljust(len(literal))
    code = _NEVER_RUNS.sub(r"\g<exit>", text.decode(errors="replace"))
    return re.sub(r"  +", " ", code), with_messages


def _is_lone_call(name: Node) -> bool:
    outer = name.parent
    while outer and re.search("attribute|member|selector|call|invocation|await", outer.type):
        outer = outer.parent
    return outer is not None and outer.type == "expression_statement"


class Excerpts:
    def __init__(self, project: Project, index: CodeIndex) -> None:
        self._project = project
        self._index = index
        self._lines: dict[str, list[bytes]] = {}
        self._texts: dict[int, bytes] = {}

    def code(self, unit: int) -> str:
        """Without comments, imports, strings of prose, and lines that can never run."""
        return _without_prose(self._grammar(unit), self.text(unit))[0]

    def code_and_messages(self, unit: int) -> str:
        return _without_prose(self._grammar(unit), self.text(unit))[1]

    def discards(self, unit: int, name: str) -> bool:
        """Whether each use of a name in a unit is a call that stands as a statement of its own."""
        source = self.text(unit)
        root = grammars.parse(self._grammar(unit), source).root_node
        uses = []
        for found in re.finditer(rb"\b%s\b" % re.escape(name.encode()), source):
            node = root.descendant_for_byte_range(*found.span())
            if node and node.type.endswith("identifier"):
                uses.append(_is_lone_call(node))
        return bool(uses) and all(uses)

    def affirmed(self, unit: int) -> frozenset[str]:
        return affirmed_in(self.text(unit).decode(errors="replace"))

    def lines(self, path: str) -> list[bytes]:
        if path not in self._lines:
            self._lines[path] = (self._project.source(path) or b"").split(b"\n")
        return self._lines[path]

    def text(self, unit: int) -> bytes:
        """A unit's own lines: those of definitions inside it are left out."""
        if unit not in self._texts:
            self._texts[unit] = self._own_lines(unit)
        return self._texts[unit]

    def _own_lines(self, unit: int) -> bytes:
        path, definition = self._index.graph.functions[unit]
        first = max(definition.start_line, 1)
        lines = self.lines(path)[first - 1 : definition.end_line]
        for inner in self._index.declared_in(unit):
            start, end = inner.start_line - first, inner.end_line - first + 1
            if start > 0:
                lines[start:end] = [b""] * len(lines[start:end])
        return b"\n".join(lines)

    def _grammar(self, unit: int) -> str:
        return _grammar_of(self._index.path(unit)) or "python"
