"""Chains of calls, constructions and member accesses."""

from tree_sitter import Node

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.javascript.facts import imports, mocks, runners
from stocktake.analyzers.languages.javascript.facts.definitions import read_callback
from stocktake.analyzers.languages.javascript.facts.nodes import FUNCTIONS, arguments_of, literal
from stocktake.analyzers.languages.javascript.facts.walk import Handler, Walk
from stocktake.analyzers.languages.nodes import parts_of

# Each kind of step in a chain, and the field that holds what comes before it.
_STEPS = {
    "member_expression": "object",
    "subscript_expression": "object",
    "call_expression": "function",
    "new_expression": "constructor",
}
_TRANSPARENT = ("await_expression", "non_null_expression", "parenthesized_expression", "sequence_expression")
_ITERATORS = frozenset(
    ("forEach", "map", "flatMap", "filter", "find", "findLast", "findIndex", "some", "every")
)
_KEEP_ELEMENTS = frozenset(("filter", "slice", "sort", "toSorted", "reverse", "concat"))
_GIVE_ELEMENT = frozenset(("find", "findLast"))
# The last names of all the calls that `_call` reads in a way of their own.
_SPECIAL = _ITERATORS | _KEEP_ELEMENTS | {"expect", "toBeInstanceOf", "then", "push", "add", "set", "super()"}
_SPECIAL |= {"call", "apply", "bind", "values", "freeze", "from", "resolve", "promisify"}
_NO_RECEIVER = ("this", "null", "undefined")
_EXPORTS = ("exports.", "module.exports.")
_LONGEST_CHAIN = 400  # characters; a builder with hundreds of steps is recorded in pieces


def spell(walk: Walk, node: Node) -> str:
    """The chain of an expression. Records only what the chain leaves out, such as arguments."""
    steps = []
    while True:
        kind = node.type
        if kind in _STEPS and (inner := node.child_by_field_name(_STEPS[kind])):
            steps.append((kind, node))
            node = inner
        elif kind in _TRANSPARENT and (parts := parts_of(node)):
            for earlier in parts[:-1]:
                walk.read(earlier)
            node = parts[-1]
        else:
            break
    chain = walk.text(node) if kind == "identifier" else _root(walk, node)
    for kind, step in reversed(steps):
        if len(chain) > _LONGEST_CHAIN:
            walk.refer(chain, node)
            chain = "?"
        if kind == "member_expression":
            member = step.child_by_field_name("property")
            name = walk.text(member) if member else ""
            chain = chain if name == "prototype" else f"{chain}.{name}"
        elif kind == "subscript_expression":
            chain = _element(walk, chain, step)
        else:
            chain = _call(walk, chain, step, node)
    return chain


def _root(walk: Walk, node: Node) -> str:
    kind = node.type
    if kind == "this" and walk.scope.definition.kind is Kind.CLASS:  # in the value of a field
        return walk.scope.definition.name
    if kind in ("this", "import", "meta_property"):
        return text(node)
    if kind == "super":
        return "super()"
    return walk.read(node) or "?"


def _element(walk: Walk, chain: str, subscript: Node) -> str:
    index = subscript.child_by_field_name("index")
    walk.read(index)
    name = literal(index) or ""
    return f"{chain}.{name}" if name.isidentifier() else chain + "[]"


def _call(walk: Walk, callee: str, call: Node, root: Node) -> str:
    arguments = arguments_of(call)
    if (loaded := imports.read_call(walk, callee, call, arguments)) is not None:
        return loaded
    if runners.read_call(walk, callee, call, arguments) or mocks.read_call(walk, callee, arguments):
        return callee + "()"
    receiver, _, method = callee.rpartition(".")
    if method not in _SPECIAL:
        for argument in arguments:
            walk.read(argument)
        return callee + "()"
    if runners.only_inspects(callee, call):
        arguments = [each for each in arguments if each.type != "identifier"]
    given = _read_arguments(walk, receiver, method, arguments)
    if method in ("push", "add", "set") and given and given[-1] and "(" not in receiver:
        walk.assign(receiver, f"[{given[-1]}]")
    if receiver and method in ("call", "apply", "bind") and arguments:
        is_own_object = bool(given[0]) and receiver.startswith(given[0] + ".")
        if arguments[0].type in _NO_RECEIVER or is_own_object:
            return receiver if method == "bind" else receiver + "()"
    if callee == "super()":
        return "super().constructor()"
    if callee in ("Object.values", "Object.freeze", "Array.from", "Promise.resolve") and any(given[:1]):
        return given[0]
    if method == "promisify" and any(given[:1]):  # calling the result calls what it wraps
        return given[0]
    if receiver and arguments and arguments[0].type in FUNCTIONS and method in _KEEP_ELEMENTS | _GIVE_ELEMENT:
        walk.refer(callee + "()", root)
        return receiver + "[]" * (method in _GIVE_ELEMENT)
    return callee + "()"


def _read_arguments(walk: Walk, receiver: str, method: str, arguments: list[Node]) -> list[str]:
    if (
        receiver
        and arguments
        and arguments[0].type in FUNCTIONS
        and (method in _ITERATORS or method == "then")
    ):
        element = receiver if method == "then" else receiver + "[]"
        return [read_callback(walk, arguments[0], element), *map(walk.read, arguments[1:])]
    given = [walk.read(argument) for argument in arguments]
    if receiver and method in _ITERATORS and given and arguments[0].type == "identifier":
        walk.refer(given[0] + "()", arguments[0])
    return given


def _reference(walk: Walk, node: Node) -> str:
    chain = spell(walk, node)
    if chain.startswith(_EXPORTS):  # how CommonJS, and what tsc emits, name the file's own exports
        chain = chain.partition("exports.")[2]
    walk.scope.chains.append(chain)
    return walk.refer(chain, node)


HANDLERS: dict[str, Handler] = dict.fromkeys(_STEPS, _reference)
