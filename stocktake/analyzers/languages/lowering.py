"""What every lowering shares: one method for each type of syntax node."""

import re
from collections.abc import Iterable
from contextlib import suppress

from tree_sitter import Node

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.nodes import first_part

Case = tuple[ir.Node, ir.Node, str, tuple[int, int]]  # test, body, the test's text, the body's lines
EXPORTS = ir.Name("%exports")
_CONDITION_LENGTH = 120
_MOST_DOUBLINGS = 6
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def line_of(node: Node) -> ir.Line:
    return ir.Line(node.start_point[0] + 1)


def lines_of(node: Node) -> tuple[ir.Line, ir.Line]:
    return line_of(node), ir.Line(node.end_point[0] + 1)


class Lowering:
    """A node of type `t` is lowered by the method `on_t`. One with no method is opaque."""

    _doublings = 0

    def lower(self, node: Node | None) -> ir.Node:
        if node is None:
            return ir.NOTHING
        method = getattr(self, "on_" + node.type, None)
        return method(node) if method else ir.OPAQUE

    def field(self, node: Node, name: str) -> ir.Node:
        return self.lower(node.child_by_field_name(name))

    def each(self, nodes: Iterable[Node]) -> list[ir.Node]:
        return [self.lower(node) for node in nodes]

    def twice(self, node: Node | None) -> ir.Node:
        """For code that the form holds in two places. Nested, that would double the work at each level."""
        self._doublings += 1
        lowered = self.lower(node) if self._doublings <= _MOST_DOUBLINGS else ir.OPAQUE
        self._doublings -= 1
        return lowered

    def inner(self, node: Node) -> ir.Node:
        """For a wrapper that changes nothing we follow: parentheses, `await`, a cast."""
        return self.lower(first_part(node))

    def nothing(self, node: Node) -> ir.Node:
        return ir.NOTHING

    def on_identifier(self, node: Node) -> ir.Node:
        return ir.Name(text(node))

    def on_true(self, node: Node) -> ir.Node:
        return ir.Const(node.type == "true")

    on_false = on_true

    def on_return_statement(self, node: Node) -> ir.Node:
        return ir.Jump("return", self.inner(node))

    def on_break_statement(self, node: Node) -> ir.Node:
        return ir.Jump("break", ir.NOTHING)

    def on_continue_statement(self, node: Node) -> ir.Node:
        return ir.Jump("continue", ir.NOTHING)


def top_level(statements: list[ir.Node]) -> ir.Block:
    return ir.Block([_as_declaration(statement) for statement in statements])


def _as_declaration(statement: ir.Node) -> ir.Node:
    """Marks a statement that only gives a function its name, and perhaps exports it."""
    match statement:
        case ir.Assign(ir.Name(name), ir.FunctionOf() as function):
            return ir.Declare(name, (function.line, function.end_line), statement)
        case ir.Block(
            [
                ir.Assign(ir.Name(name), ir.FunctionOf() as function),
                ir.Assign(ir.Attr(owner, exported), ir.Name(value)),
            ]
        ) if owner is EXPORTS and name == exported == value:
            return ir.Declare(name, (function.line, function.end_line), statement)
    return statement


def condition_text(node: Node | None) -> str:
    while node is not None and node.type == "parenthesized_expression":
        node = first_part(node)
    if node is None:
        return ""
    if node.end_byte - node.start_byte > 20 * _CONDITION_LENGTH:
        return f"the condition on line {line_of(node)}"
    words = " ".join(text(node).split())
    return words if len(words) <= _CONDITION_LENGTH else words[:_CONDITION_LENGTH] + "…"


def number(node: Node) -> ir.Node:
    spelling = text(node).replace("_", "")
    for read in (lambda: int(spelling, 0), lambda: float(spelling)):
        with suppress(ValueError):
            return ir.Const(value) if (value := read()) < 2**64 or type(value) is float else ir.OPAQUE
    return ir.OPAQUE


def unescaped(content: str) -> str:
    """With the escapes of the C family."""

    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2] or escape[3]
        return chr(int(code, 16)) if code else _ESCAPED.get(escape[4], escape[4])

    if "\\" not in content:
        return content
    # Two escapes may be the halves of one character.
    return _ESCAPE.sub(character, content).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def negated(node: ir.Node) -> ir.Node:
    return ir.Operation("not", [node])


def any_holds(tests: list[ir.Node]) -> ir.Node:
    result = tests[0]
    for test in tests[1:]:
        result = ir.Logic("or", result, test, "")
    return result


def chain(cases: list[Case], otherwise: ir.Node) -> ir.Node:
    """An if-else chain or a switch."""
    for test, body, words, lines in reversed(cases):
        otherwise = ir.If(test, body, otherwise, words, lines)
    return otherwise
