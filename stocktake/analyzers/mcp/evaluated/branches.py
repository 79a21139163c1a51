"""A dispatcher's branches, where they spell the tools' names out. Reading them is cheaper than tracing."""

from collections.abc import Iterator

from msgspec.structs import astuple

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import Function

_FEWEST_BRANCHES = 3


def literal_branches(machine: Machine, names: set[str]) -> dict[str, tuple[Function, tuple[int, int]]]:
    """For each name, its own branch in the function that has branches for the most tools."""
    dispatchers = []
    for site in machine.view.definitions_spelling(tuple(sorted(names)), _FEWEST_BRANCHES) if names else ():
        if function := machine.functions[site.path].get(site.line):
            dispatchers.append((function, _own_branches(function.node.body.get().code.get(), names)))
    # Some other function may single out a few tools, to log them or to check them.
    dispatchers = [each for each in dispatchers if 2 * len(each[1]) > len(names)]
    dispatchers.sort(key=lambda each: len(each[1]))
    return {name: (function, lines) for function, branches in dispatchers for name, lines in branches.items()}


def _own_branches(code: ir.Node, names: set[str]) -> dict[str, tuple[int, int]]:
    found = []
    for node in _nodes(code):
        if (
            isinstance(node, ir.If)
            and node.lines
            and any(isinstance(each, ir.Call) for each in _nodes(node.then))
        ):
            matched = names.intersection(_compared(node.test))
            found += [(-len(matched), node.lines, name) for name in matched]
    return {name: lines for _, lines, name in sorted(found)}


def _compared(test: ir.Node) -> Iterator[object]:
    if isinstance(test, ir.Logic) and test.operator == "or":
        yield from _compared(test.left)
        yield from _compared(test.right)
    elif isinstance(test, ir.Operation) and test.operator == "==":
        yield from (operand.value for operand in test.operands if isinstance(operand, ir.Const))


def _nodes(root: ir.Node) -> Iterator[ir.Node]:
    pending: list[object] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, (list, tuple)):
            pending += item
        elif isinstance(item, ir.Node):
            yield item
            pending += astuple(item)
