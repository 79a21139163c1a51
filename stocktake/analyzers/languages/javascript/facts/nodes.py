"""Small questions about syntax nodes."""

from tree_sitter import Node

from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.nodes import first_part, parts_of

FUNCTIONS = frozenset(("arrow_function", "function_expression", "generator_function"))
_WRAPPERS = frozenset(
    (
        "parenthesized_expression",
        "await_expression",
        "non_null_expression",
        "as_expression",
        "satisfies_expression",
    )
)


def arguments_of(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return [arguments] if arguments and arguments.type != "arguments" else parts_of(arguments)


def unwrapped(node: Node) -> Node:
    """The `x` in `(await x as T)!`."""
    while node.type in _WRAPPERS and (parts := parts_of(node)):
        node = parts[0]
    return node


def literal(node: Node | None) -> str | None:
    """What a string says, as written, if it is constant."""
    if node is None or node.type not in ("string", "template_string"):
        return None
    written = text(node)
    return None if written[0] == "`" and "${" in written else written[1:-1]


def key_name(key: Node | None) -> str:
    """A property's or an export's name, which may be quoted."""
    return "" if key is None else literal(key) or text(key)


def members_of(node: Node) -> list[tuple[str, Node]]:
    """The named members of an object literal, each with its value. A method is its own value."""
    members = []
    for member in node.named_children if node.type == "object" else ():
        kind = member.type
        if kind == "pair" and (value := member.child_by_field_name("value")):
            members.append((key_name(member.child_by_field_name("key")), value))
        elif kind == "method_definition":
            members.append((key_name(member.child_by_field_name("name")), member))
        elif kind == "shorthand_property_identifier":
            members.append((text(member), member))
    return members


def first_result(function: Node) -> Node | None:
    """The `x` in `() => x`, or in the first `return x` directly in a function's body."""
    body = function.child_by_field_name("body")
    if body is None or body.type != "statement_block":
        return body
    returns = (statement for statement in body.named_children if statement.type == "return_statement")
    return first_part(next(returns, None))
