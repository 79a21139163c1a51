"""Small questions about tree-sitter nodes, and the text of string literals."""

import re
import textwrap
from collections.abc import Iterator

from tree_sitter import Node

from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.lowering import unescaped
from stocktake.analyzers.languages.nodes import first_part, parts_of

IFS = ("if_statement", "if_expression", "ternary_expression", "conditional_expression", "preproc_if")
HOLE = "\0"  # where a string has an interpolation
# Where these languages differ from the rest of the C family. A null character would pass for a hole.
_OWN_ESCAPES = re.compile(r"\\([\\s0]|\n\s*)")


def child(node: Node | None, *types: str) -> Node | None:
    return next((found for found in parts_of(node) if found.type in types), None)


def slot(node: Node, *fields: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, fields)), None)


def wording(node: Node | None) -> str:
    return " ".join(text(node).split()) if node else ""


def after(node: Node, token: str) -> Node | None:
    """The named child that follows a token such as `=`."""
    found = next((item for item in node.children if item.type == token), None)
    return next((item for item in parts_of(node) if found and item.start_byte >= found.end_byte), None)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def above(node: Node) -> list[Node]:
    """The comments and Rust attributes that stand before a declaration."""
    found = []
    while (before := node.prev_named_sibling) and (
        "comment" in before.type or before.type == "attribute_item"
    ):
        found.append(node := before)
    return found[::-1]


def arms(node: Node) -> tuple[str, Node | None, Node | None]:
    """The condition of an `if` in words, and its two arms."""
    test, then, otherwise = [*parts_of(node), None, None, None][:3]
    if test and test.type == "parenthesized_expression":
        test = first_part(test)
    return wording(test), then, otherwise


def string_of(node: Node, language: str) -> tuple[str, list[Node | str]]:
    """A literal's text with a HOLE for each interpolation, and what fills them: code, or a name."""
    source, holes, start = node.text or b"", [], 0
    pieces = []
    for hole in [item for item in node.named_children if item.type.endswith("interpolation")]:
        pieces.append(source[start : hole.start_byte - node.start_byte])
        start = hole.end_byte - node.start_byte
        holes += [item for item in parts_of(hole) if item.type != "interpolation_brace"][:1] or [hole]
    written = HOLE.encode().join([*pieces, source[start:]]).decode(errors="replace")
    if language != "kotlin":
        return _unquoted(written, language), list(holes)
    remaining = iter(holes)
    simple = re.compile(rf"{HOLE}|(?<!\\)\$([A-Za-z_]\w*)")
    filling = [found[1] or next(remaining, "") for found in simple.finditer(written)]
    return _unquoted(simple.sub(HOLE, written), language), filling


def _unquoted(written: str, language: str) -> str:
    prefix, _, rest = written.partition('"')
    body = rest.rpartition('"')[0]
    if language == "rust":
        return body if "r" in prefix else _unescaped(body)
    if "@" in prefix:
        return body.replace('""', '"')
    if not body.startswith('""'):
        return _unescaped(body)
    body = body[2:-2]
    if language == "kotlin" or "\n" not in body:
        return body
    # The closing quotes count toward the indentation that a block loses.
    body = textwrap.dedent(body.partition("\n")[2] + "|")[:-1]
    return _unescaped(body.replace("\\\n", "")) if language == "java" else body.rpartition("\n")[0]


def _unescaped(body: str) -> str:
    return unescaped(_OWN_ESCAPES.sub(lambda found: {"\\": found[0], "s": " "}.get(found[1], ""), body))
