"""Names, strings, operators and JSX."""

from tree_sitter import Node

from stocktake.analyzers.languages.collecting import LONGEST_STRING
from stocktake.analyzers.languages.javascript.facts.types import type_chains
from stocktake.analyzers.languages.javascript.facts.walk import Handler, Walk
from stocktake.analyzers.languages.nodes import field_text, line_of, parts_of

_CHOICES = ("&&", "||", "??")
_NO_CODE = (
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "ambient_declaration",
    "function_signature",
    "jsx_closing_element",
    "regex",
)


def _name(walk: Walk, node: Node) -> str:
    name, scope = walk.text(node), walk.scope
    # Reading a local variable says nothing that its binding did not.
    return name if scope.is_function and name in scope.variables else walk.refer(name, node)


def _string(walk: Walk, node: Node) -> str:
    if 2 < node.end_byte - node.start_byte <= LONGEST_STRING + 2:
        walk.scope.strings.append((walk.text(node)[1:-1], line_of(node)))
    return ""


def _template(walk: Walk, node: Node) -> str:
    for part in node.named_children:
        if part.type == "template_substitution":
            walk.read(part)
    return _string(walk, node)


def _comment(walk: Walk, node: Node) -> str:
    start, end_line = walk.comment
    walk.comment = (start if end_line == line_of(node) - 1 else node.start_byte, node.end_point[0] + 1)
    return ""


def _last(walk: Walk, node: Node) -> str:
    """For what has the value of its last part: `await x`, `(x)`, `x!`, `(0, x)`."""
    chain = ""
    for part in parts_of(node):
        chain = walk.read(part)
    return chain


def _cast(walk: Walk, node: Node) -> str:
    """What a value is made from says more than a cast does, but a variable's name says less."""
    parts = parts_of(node)
    chain = walk.read(parts[0])
    if chain.endswith(("()", "}")) or (chain and node.type == "satisfies_expression"):
        return chain
    return next(iter(type_chains(parts[-1])), chain)


def _likeliest(chains: list[str]) -> str:
    """Of the values that a choice may have, a construction says most."""
    return next((chain for chain in chains if chain.endswith("()")), next(filter(None, chains), ""))


def _binary(walk: Walk, node: Node) -> str:
    operands, only_choices = [], True
    left: Node | None = node
    while left is not None and left.type == "binary_expression":  # a long sum is a deep tree
        operator = getattr(left.child_by_field_name("operator"), "type", "")
        walk.scope.complexity += operator in _CHOICES
        only_choices &= operator in _CHOICES
        if operator != "instanceof":  # testing for a class runs none of its code
            operands.append(left.child_by_field_name("right"))
        left = left.child_by_field_name("left")
    chains = [walk.read(operand) for operand in (left, *reversed(operands))]
    return _likeliest(chains) if only_choices else ""


def _ternary(walk: Walk, node: Node) -> str:
    walk.scope.complexity += 1
    return _likeliest([walk.read(part) for part in parts_of(node)][1:])


def _unary(walk: Walk, node: Node) -> str:
    operand = node.child_by_field_name("argument")
    if operand and not (operand.type == "identifier" and field_text(node, "operator") == "typeof"):
        walk.read(operand)
    return ""


def _array(walk: Walk, node: Node) -> str:
    chains = {walk.read(element) for element in node.named_children} - {""}
    return f"[{chains.pop()}]" if len(chains) == 1 else ""


def _element(walk: Walk, node: Node) -> str:
    """`<Card />` calls Card; `<div />` is only a tag."""
    name = field_text(node, "name")
    if name[:1].isupper() or "." in name:
        walk.refer(name + "()", node)
    for attribute in node.children_by_field_name("attribute"):
        walk.read(attribute)
    return ""


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("identifier", "shorthand_property_identifier"), _name),
    **dict.fromkeys(("await_expression", "parenthesized_expression", "non_null_expression"), _last),
    **dict.fromkeys(("sequence_expression", "type_assertion"), _last),
    **dict.fromkeys(("as_expression", "satisfies_expression"), _cast),
    **dict.fromkeys(("jsx_opening_element", "jsx_self_closing_element"), _element),
    **dict.fromkeys(_NO_CODE, lambda walk, node: ""),
    "this": lambda walk, node: "this",
    "string": _string,
    "template_string": _template,
    "comment": _comment,
    "binary_expression": _binary,
    "ternary_expression": _ternary,
    "unary_expression": _unary,
    "array": _array,
}
