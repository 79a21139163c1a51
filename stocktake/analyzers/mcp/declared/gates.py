"""The conditions under which a declaration is compiled, made or called."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from stocktake.analyzers.mcp.declared.codebase import Codebase
from stocktake.analyzers.mcp.declared.nodes import IFS, above, ancestors, arms, slot, wording
from stocktake.analyzers.mcp.declared.syntax import Declaration, negated

_GATING = re.compile(r"@(Conditional\w*|Profile|(If|Unless)Build\w+|LookupIf\w+)\b")


def of_declaration(declared: Declaration) -> list[str]:
    """Conditional compilation and conditional beans, on a declaration or on what holds it."""
    found = []
    for node in (declared.node, *ancestors(declared.node)):
        marks = [mark for item in node.children[:1] if item.type == "modifiers" for mark in item.children]
        found += [wording(mark) for mark in marks if _GATING.match(wording(mark))]
        for before in reversed(above(node)) if declared.path.endswith(".rs") else ():
            found += re.findall(r"^#\[(cfg\(.*)\]$", wording(before))
    return found + _enclosing(declared.node)


def of_uses(codebase: Codebase, uses: Iterable[tuple[str, Node]]) -> list[str]:
    """What holds wherever something is used: nothing, if one use has no condition."""
    conditions = []
    for path, node in uses:
        around = codebase.outline(path).around(node)
        gates = list(dict.fromkeys([*(of_declaration(around) if around else []), *_enclosing(node)]))
        if not gates:
            return []
        conditions.append(" and ".join(gates))
    either = any_of(conditions)
    return [either] if either else []


def any_of(conditions: list[str]) -> str | None:
    """None where one of them always holds."""
    if not all(conditions) or any(negated(condition) in conditions for condition in conditions):
        return None
    return " or ".join(dict.fromkeys(conditions)) or None


def _enclosing(node: Node) -> list[str]:
    found = []
    for parent in ancestors(node):
        if parent.type in IFS and node != slot(parent, "condition"):
            condition, _, otherwise = arms(parent)
            otherwise = slot(parent, "alternative") if parent.type == "preproc_if" else otherwise
            found.append(negated(condition) if node == otherwise else condition)
        node = parent
    return found[::-1]
