"""A function's code without what it says about itself, since a comment implements nothing."""

import re
import textwrap
from functools import cache, lru_cache

from tree_sitter import Node, Query, QueryCursor

from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.terms import stems_of
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.languages import grammars
from stocktake.analyzers.project import Project

_LONGEST_LINE = 500
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_SQL = re.compile(rb"\b(SELECT|INSERT|UPDATE|DELETE|BEGIN|SET|SHOW|DESCRIBE)\b")

# The rest of a block after a plain `return`, and a branch that is switched off.
_NEVER_RUNS = re.compile(
    r"""^(?P<exit>(?P<block>[ \t]++)return\b[\w ;]*+)(?:\n(?:(?P=block)(?!case\b|default\b|\}).*|[ \t]*$))+
      | ^(?P<branch>[ \t]*+)if\ \(?(?:False|false)(?:[:)]|\ and\b|\ &&).*(?:\n(?P=branch)[ \t].*)*""",
    re.MULTILINE | re.VERBOSE,
)

_DENIAL = re.compile(
    r"\b(todo|fixme|not yet|(not|\w+n['\u2019]t) (currently )?(support|implement)\w*|no support|follow-?ups?"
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
    return bool(re.search(pattern, with_short_lines(code), re.I))


def with_short_lines(code: str) -> str:
    """The time that a pattern takes can grow with the square of a line's length."""
    return re.sub(rf"(?m)^.{{{_LONGEST_LINE},}}", lambda line: textwrap.fill(line[0], _LONGEST_LINE), code)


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


class Excerpts:
    def __init__(self, project: Project, index: CodeIndex) -> None:
        self.project = project
        self._index = index
        self._texts: dict[int, bytes] = {}

    def code(self, unit: int) -> str:
        """Without comments, imports, strings of prose, and lines that can never run."""
        return _without_prose(self._grammar(unit), self.text(unit))[0]

    def code_and_messages(self, unit: int) -> str:
        return _without_prose(self._grammar(unit), self.text(unit))[1]

    def syntax(self, unit: int) -> Node:
        graph, grammar, source = self._index.graph, self._grammar(unit), self.text(unit)
        is_member = graph.definition(unit).kind is Kind.FUNCTION and graph.is_class(graph.parents[unit])
        if is_member and grammar not in ("python", "go", "rust"):  # elsewhere a method alone does not parse
            source = b"class _ {\n%s\n}" % source
        return grammars.parse(grammar, source).root_node

    def affirmed(self, unit: int) -> frozenset[str]:
        return affirmed_in(self.text(unit).decode(errors="replace"))

    def text(self, unit: int) -> bytes:
        """A unit's own lines: those of definitions inside it are left out."""
        if unit not in self._texts:
            self._texts[unit] = self._own_lines(unit)
        return self._texts[unit]

    def _own_lines(self, unit: int) -> bytes:
        path, definition = self._index.graph.functions[unit]
        first = max(definition.start_line, 1)
        lines = self.project.lines(path)[first - 1 : definition.end_line]
        for inner in self._index.declared_in(unit):
            start, end = inner.start_line - first, inner.end_line - first + 1
            if start > 0:
                lines[start:end] = [""] * len(lines[start:end])
        return "\n".join(lines).encode()

    def _grammar(self, unit: int) -> str:
        return _grammar_of(self._index.path(unit)) or "python"
