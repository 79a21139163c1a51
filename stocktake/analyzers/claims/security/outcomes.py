"""What becomes of a guard's answer: whether a caller drops its result, or swallows its exception.

Each test is true only where the syntax leaves no doubt.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from stocktake.analyzers.languages.grammars import text

REPORTS = re.compile(
    r"(self\.|this\.)?_?(print(ln)?|console|log\w*|warnings|traceback|System\.(out|err))\b", re.I
)
_WITHIN_A_CALL = re.compile("attribute|member|selector|call|invocation|await")
_CALLS = ("call", "call_expression", "method_invocation", "invocation_expression")
_RAISES = ("raise_statement", "throw_statement")
_HANDLERS = ("except_clause", "catch_clause")
_CATCH_ALL = {"Exception", "BaseException", "Throwable"}
_RAISED = re.compile(r"(?:raise|throw)\s+(?:new\s+)?(?:\w+\.)*(\w*)")
_UNTYPED = re.compile(r"(except|catch\s*(\(\s*\w+\s*(:\s*(any|unknown)\s*)?\))?)\s*:?\s*")
_SUPPRESS = re.compile(r"(contextlib\.)?suppress\([\w., ]*\)")


def uses_of(name: str, root: Node) -> list[Node]:
    return [node for node in _descendants(root) if node.type.endswith("identifier") and text(node) == name]


def is_discarded(use: Node) -> bool:
    """Whether it is a call that stands as a statement of its own."""
    outer = _around_the_call(use)
    return outer is not None and outer.type == "expression_statement"


def raised_by_a_check(root: Node) -> set[str]:
    """The exceptions of a function that does nothing but check. Empty if it may also do what it guards."""
    raises = [node for node in _descendants(root) if node.type in _RAISES]
    calls = (node for node in _descendants(root) if node.type in _CALLS)
    if not raises or not all(_serves_the_check(call, raises[-1]) for call in calls):
        return set()
    return {found[1] if (found := _RAISED.match(text(node))) else "" for node in raises}


def is_swallowed(use: Node, raised: set[str]) -> bool:
    """Whether the code goes on in the same way when this call raises.

    It does not if more follows in the `try`, or in an `else`, since the exception skips that.
    """
    statement = _around_the_call(use)
    if statement and statement.type in ("assignment", "assignment_expression"):
        target, _, call = text(statement).partition("=")
        keeps_the_unchecked = target.strip() in re.findall(r"[\w.]+", call)  # path = check(path)
        statement = statement.parent if keeps_the_unchecked else None
    if not statement or statement.type != "expression_statement" or not (body := statement.parent):
        return False
    block = body.parent
    if not block or _statements(body)[-1] != statement or block.child_by_field_name("body") != body:
        return False
    if block.type == "with_statement":
        manager = text(block.named_children[0])
        return bool(_SUPPRESS.fullmatch(manager)) and _names_all(manager, raised)
    handlers = [child for child in block.named_children if child.type in _HANDLERS]
    return (
        all(child.type != "else_clause" for child in block.named_children)
        and any(_catches(handler, raised) for handler in handlers)
        and all(_is_idle(each) for handler in handlers for each in _statements(handler.named_children[-1]))
    )


def _around_the_call(use: Node) -> Node | None:
    outer = use.parent
    while outer and _WITHIN_A_CALL.search(outer.type):
        outer = outer.parent
    return outer


def _descendants(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children)


def _serves_the_check(call: Node, last_raise: Node) -> bool:
    """It is part of a condition, a message or a value that is worked out before the last refusal."""
    inner, outer = call, call.parent
    while outer and not outer.type.endswith(("statement", "declaration", "clause")):
        inner, outer = outer, outer.parent
    if outer is None or outer.type in _RAISES or _is_idle(outer):
        return True
    is_value = "assignment" in inner.type or outer.type.endswith("declaration")
    is_tested = outer.type.startswith(("if", "elif", "for"))
    return (is_value or is_tested) and call.start_byte < last_raise.start_byte


def _statements(block: Node) -> list[Node]:
    return [child for child in block.named_children if "comment" not in child.type]


def _is_idle(statement: Node) -> bool:
    written = text(statement)
    is_report = statement.type == "expression_statement" and REPORTS.match(written)
    return written in ("pass", "...") or bool(is_report and re.match(r"[\w.]+(?<!fatal)\(", written, re.I))


def _catches(handler: Node, raised: set[str]) -> bool:
    head = (handler.text or b"")[: handler.named_children[-1].start_byte - handler.start_byte].decode()
    head = head.partition("#")[0]
    return bool(_UNTYPED.fullmatch(head)) or _names_all(head, raised)


def _names_all(head: str, raised: set[str]) -> bool:
    named = set(re.findall(r"\w+", head))
    return raised <= named or ("SystemExit" not in raised and not named.isdisjoint(_CATCH_ALL))
