"""Declarations, assignments, loops and the other statements that bind or return something."""

import re

from tree_sitter import Node

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.javascript.facts import mocks, runners
from stocktake.analyzers.languages.javascript.facts.calls import spell
from stocktake.analyzers.languages.javascript.facts.definitions import (
    hold,
    read_named,
    read_object,
    read_result,
)
from stocktake.analyzers.languages.javascript.facts.imports import (
    add_import,
    export_value,
    export_whole,
    loaded_module,
)
from stocktake.analyzers.languages.javascript.facts.nodes import (
    FUNCTIONS,
    arguments_of,
    members_of,
    unwrapped,
)
from stocktake.analyzers.languages.javascript.facts.patterns import bind, names_in
from stocktake.analyzers.languages.javascript.facts.walk import Handler, Walk
from stocktake.analyzers.languages.nodes import field_text, first_part, parts_of

# Calls that give back the function that they are given, in a wrapper.
_WRAPPER = re.compile(
    r"(\w+\.)?(memo(ize)?|forwardRef|useCallback|debounce|throttle|once|cache|asyncHandler|(with|wrap)[A-Z]\w*|wrap)"
).fullmatch
_MAY_DEFINE = FUNCTIONS | {"call_expression", "class"}
_EXPORT = re.compile(r"(?:module\.)?exports\.([\w$]+)").fullmatch
_MEMBER = re.compile(r"([\w$]+)(?:\.prototype)?\.([\w$]+)").fullmatch
_MAIN_GUARD = re.compile(
    r"require\.main ?==|== ?require\.main|\(import\.meta\.main|== ?.*process\.argv\[1\]"
    r"|process\.argv\[1\] ?=="
).search


def _declarator(walk: Walk, node: Node) -> str:
    pattern, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    name = text(pattern) if pattern and pattern.type == "identifier" else ""
    inner = unwrapped(value) if value else None
    may_define = inner is not None and inner.type in _MAY_DEFINE
    if (
        may_define
        and value
        and (_import(walk, pattern, value, node) or (name and _define(walk, name, value, node)))
    ):
        return ""
    outer_target, before = walk.target, len(walk.scope.references)
    walk.target, walk.last_spied = name, ""
    chain = read_object(walk, inner, name) if name and inner and inner.type == "object" else walk.read(value)
    walk.target = outer_target
    if not name or chain != name:
        bind(walk, pattern, chain, node.child_by_field_name("type"))
    if name:
        mocks.note_variable(walk, name)
        runners.note_variable(walk, name, chain)
        if not walk.scope.is_function:
            hold(walk, name, before, chain)
    return ""


def _import(walk: Walk, pattern: Node | None, value: Node, whole: Node) -> bool:
    """`const x = require("x")` and `const { a: b } = await import("x")` are imports like any other."""
    if (module := loaded_module(value)) is None:
        return False
    names = list(names_in(walk, pattern))
    if not names or not all(not path or path[1:].isidentifier() for _, path in names):
        return False
    for alias, path in names:
        add_import(walk, module, path[1:], alias, whole)
    return True


def _define(walk: Walk, name: str, value: Node, whole: Node) -> bool:
    call = unwrapped(value)
    is_wrapper = call.type == "call_expression" and _WRAPPER(field_text(call, "function"))
    arguments = arguments_of(call) if is_wrapper else []
    if not (arguments and arguments[0].type in FUNCTIONS):
        return read_named(walk, name, value, whole)
    walk.refer(field_text(call, "function") + "()", call)
    read_named(walk, name, arguments[0], whole)
    for argument in arguments[1:]:
        walk.read(argument)
    return True


def _assignment(walk: Walk, node: Node) -> str:
    target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
    if target is None or value is None:
        return ""
    written = text(target)
    if written == "module.exports":
        export_whole(walk, value, node)
    elif exported := _EXPORT(written):
        if not _is_placeholder(value):
            export_value(walk, exported[1], value, node)
        return exported[1]
    elif not _add_methods(walk, written, value, node):
        return _assign(walk, target, value, node)
    return ""


def _is_placeholder(value: Node) -> bool:
    """tsc starts a file with `exports.a = exports.b = void 0`."""
    while value.type == "assignment_expression" and (inner := value.child_by_field_name("right")):
        value = inner
    return value.type == "unary_expression" and text(value) == "void 0"


def _add_methods(walk: Walk, target: str, value: Node, whole: Node) -> bool:
    """`Store.prototype.save = function …`, `Store.prototype = { … }` and `api.save = function …`."""
    member = _MEMBER(target)
    if member is None:
        return False
    owner = walk.scope.owners.get(member[1])
    if (
        owner is None
        and not walk.scope.index
        and member[1] in walk.scope.variables
        and value.type in FUNCTIONS
    ):
        owner = walk.add_object(member[1], whole)
    if owner is None:
        return False
    if member[2] != "prototype" or value.type != "object":
        return read_named(walk, member[2], value, whole, owner)
    for name, method in members_of(value):
        if not read_named(walk, name, method, method, owner):
            walk.read(method)
    return True


def _assign(walk: Walk, target: Node, value: Node, whole: Node) -> str:
    if target.type in ("object_pattern", "array_pattern"):
        chain = walk.read(value)
        for name, path in names_in(walk, target):
            walk.assign(name, chain + path if chain else "?")
        return chain
    name, walk.last_spied = spell(walk, target), ""
    chain = walk.read(value)
    if mocks.note_assignment(walk, name, chain):
        return chain
    if target.type != "identifier":
        walk.refer(name, whole)  # it may be a property's setter
    if chain and name.endswith("[]"):
        walk.assign(name.removesuffix("[]"), f"[{chain}]")
    elif chain:
        walk.assign(name, chain)
    return chain


def _loop(walk: Walk, node: Node) -> str:
    walk.scope.complexity += 1
    source = walk.read(node.child_by_field_name("right")).removesuffix(".values()")
    element = source and source + "[]"
    bind(walk, node.child_by_field_name("left"), element if field_text(node, "operator") == "of" else "")
    return walk.read(node.child_by_field_name("body"))


def _catch(walk: Walk, node: Node) -> str:
    walk.scope.complexity += 1
    bind(walk, node.child_by_field_name("parameter"), "")
    return walk.read(node.child_by_field_name("body"))


def _result(walk: Walk, node: Node) -> str:
    for value in parts_of(node):
        read_result(walk, value)
    return ""


def _throw(walk: Walk, node: Node) -> str:
    walk.scope.asserts = True
    return walk.read(first_part(node))


def _if(walk: Walk, node: Node) -> str:
    rung: Node | None = node
    while rung is not None and rung.type == "if_statement":  # an `else if` ladder is as deep as it is long
        walk.scope.complexity += 1
        walk.read(rung.child_by_field_name("condition"))
        body = rung.child_by_field_name("consequence")
        if body and not walk.scope.index and _MAIN_GUARD(field_text(rung, "condition")[:200]):
            # Importing a script does not run this, so it is a definition of its own.
            with walk.inside(walk.add(Kind.CALLBACK, "__main__", body), body):
                walk.read(body)
        else:
            walk.read(body)
        rung = first_part(rung.child_by_field_name("alternative"))
    walk.read(rung)
    return ""


def _namespace(walk: Walk, node: Node) -> str:
    """What a namespace defines is seen by its siblings, and from outside through its name."""
    first = len(walk.scopes)
    walk.read(node.child_by_field_name("body"))
    names = [scope.definition.name for scope in walk.scopes[first:] if scope.outer is walk.scope]
    owner = walk.add_object(field_text(node, "name"), node)
    for name in filter(None, names):
        owner.add_field(name, [name])
    return ""


HANDLERS: dict[str, Handler] = {
    "statement_block": Walk.read_statements,
    "variable_declarator": _declarator,
    **dict.fromkeys(("assignment_expression", "augmented_assignment_expression"), _assignment),
    "for_in_statement": _loop,
    "catch_clause": _catch,
    **dict.fromkeys(("return_statement", "yield_expression"), _result),
    "throw_statement": _throw,
    "if_statement": _if,
    "internal_module": _namespace,
}
