"""Small questions about the syntax nodes of any grammar."""

from tree_sitter import Node

from stocktake.analyzers.languages.grammars import text


def parts_of(node: Node | None) -> list[Node]:
    """Named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def first_part(node: Node | None) -> Node | None:
    part = node.named_child(0) if node and node.named_child_count else None
    while part and part.is_extra:
        part = part.next_named_sibling
    return part


def field_text(node: Node, name: str) -> str:
    child = node.child_by_field_name(name)
    return text(child) if child else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def lines_of(node: Node) -> tuple[int, int]:
    return node.start_point[0] + 1, node.end_point[0] + 1
