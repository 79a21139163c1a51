"""Imports and exports: ES modules, CommonJS, and the helpers that tsc, Babel and esbuild emit."""

import re

from tree_sitter import Node

from stocktake.analyzers.facts import Import
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.javascript.facts.definitions import decorate, hold, read_named, read_object
from stocktake.analyzers.languages.javascript.facts.nodes import (
    arguments_of,
    first_result,
    key_name,
    literal,
    members_of,
    unwrapped,
)
from stocktake.analyzers.languages.javascript.facts.walk import Handler, Walk
from stocktake.analyzers.languages.nodes import field_text, line_of, parts_of

_LOADERS = frozenset(("require", "import", "__require", "jest.requireActual", "vi.importActual"))
_INTEROP = ("__importDefault", "__importStar", "__toESM", "_interopRequireDefault", "_interopRequireWildcard")
_EXPORT_ALL = ("__exportStar", "__reExport", "__export")
_ONLY_TYPES = re.compile(rb"(im|ex)port\s+(type\s+(?!from\b)[{*\w]|\{(\s*+type\s[^,}]++,?)++\s*\})").match
_DEFINE = "Object.defineProperty"
_RUNNER_MODULES = ("vitest", "node:test", "bun:test", "@jest/globals", "mocha", "ava", "@playwright/test")
_ASSERT_MODULES = ("assert", "assert/strict", "node:assert", "node:assert/strict")


def add_import(walk: Walk, module: str, name: str, alias: str, node: Node) -> None:
    walk.imports.append(
        Import(
            module, name, alias, line_of(node), not _ONLY_TYPES(walk.source, node.start_byte, node.end_byte)
        )
    )
    if module in _ASSERT_MODULES:
        walk.aliases[alias] = "assert"
    elif module in _RUNNER_MODULES and name != alias:
        walk.aliases[alias] = "test" if name in ("", "default") else name


def loaded_module(node: Node) -> str | None:
    """The "x" in `require("x")`, `await import("x")` or `__importStar(require("x"))`."""
    while (node := unwrapped(node)).type == "call_expression":
        # The grammar reads `await f<T>()` as `(await f)<T>()`.
        callee = field_text(node, "function").removeprefix("await ")
        if not ((callee in _LOADERS or callee.endswith(_INTEROP)) and (arguments := arguments_of(node))):
            break
        if callee in _LOADERS:
            return literal(arguments[0])
        node = arguments[0]
    return None


def read_call(walk: Walk, callee: str, call: Node, arguments: list[Node]) -> str | None:
    """If a call imports or exports, record that and give its chain."""
    if callee in _LOADERS or callee.endswith(_INTEROP):
        if (module := loaded_module(call)) is None:
            return None
        alias = f"<import {len(walk.imports)}>"  # a name for chains to start from
        add_import(walk, module, "", alias, call)
        return alias
    if callee.endswith(_EXPORT_ALL):
        for argument in arguments:
            if module := loaded_module(argument):
                add_import(walk, module, "*", "", call)
            for name, getter in members_of(argument):
                _export_getter(walk, name, getter)
        return "?"
    if callee == _DEFINE and len(arguments) == 3 and text(arguments[0]) in ("exports", "module.exports"):
        descriptor = dict(members_of(arguments[2]))
        if "get" in descriptor:
            _export_getter(walk, key_name(arguments[1]), descriptor["get"])
            return "?"
    return None


def _export_getter(walk: Walk, name: str, getter: Node) -> None:
    if result := first_result(getter):
        export_value(walk, name, result, getter)


def export_value(walk: Walk, name: str, value: Node, whole: Node) -> None:
    """`export default value`, or `exports.name = value`. Exporting something does not use it."""
    inner = unwrapped(value)
    own_name = field_text(inner, "name") if name == "default" else ""
    if read_named(walk, own_name or name, value, whole):
        chain = own_name or name
    elif inner.type in ("identifier", "shorthand_property_identifier"):
        chain = text(inner)
    else:
        walk.target, before = name, len(walk.scope.references)
        chain = read_object(walk, inner, name) if inner.type == "object" else walk.read(value)
        if inner.type == "member_expression":
            del walk.scope.references[-1:]
        elif chain != name and name not in walk.scope.variables:
            walk.scope.bindings += [(name, chain)] if chain else []
            hold(walk, name, before, chain)
            return
    if chain:
        walk.exports.append((name, chain))


def export_whole(walk: Walk, value: Node, whole: Node) -> None:
    """`module.exports = value`."""
    inner = unwrapped(value)
    if module := loaded_module(inner):
        add_import(walk, module, "*", "", whole)
        add_import(walk, module, "default", "default", whole)
    elif inner.type == "object":
        for name, member in members_of(inner):
            export_value(walk, name, member, member)
        for spread in (part for part in inner.named_children if part.type == "spread_element"):
            if module := loaded_module(spread.named_children[-1]):
                add_import(walk, module, "*", "", spread)
            else:
                walk.read(spread)
    else:
        export_value(walk, "default", value, whole)


def _specifiers(clause: Node) -> list[tuple[str, str]]:
    """(name, alias) for each of `{ a, b as c }`."""
    named = [(key_name(part.child_by_field_name("name")), part) for part in parts_of(clause)]
    return [(name, key_name(part.child_by_field_name("alias")) or name) for name, part in named]


def _import(walk: Walk, node: Node) -> str:
    clause = next((part for part in node.named_children if part.type.endswith("_clause")), None)
    source = node.child_by_field_name("source") or (clause.child_by_field_name("source") if clause else None)
    module = literal(source)
    if module is None:
        return ""
    before = len(walk.imports)
    for part in parts_of(clause):
        if part.type == "identifier":
            is_whole = clause is not None and clause.type == "import_require_clause"
            add_import(walk, module, "" if is_whole else "default", text(part), node)
        elif part.type == "namespace_import":
            add_import(walk, module, "", text(part.children[-1]), node)
        elif part.type == "named_imports":
            for name, alias in _specifiers(part):
                add_import(walk, module, name, alias, node)
    if len(walk.imports) == before:
        add_import(walk, module, "", "", node)
    return ""


def _export(walk: Walk, node: Node) -> str:
    keywords = {part.type: part for part in node.children}
    if module := literal(node.child_by_field_name("source")):
        _export_from(walk, module, keywords, node)
    elif "export_clause" in keywords:
        walk.exports += [(alias, name) for name, alias in _specifiers(keywords["export_clause"])]
    elif declaration := node.child_by_field_name("declaration"):
        index = len(walk.scopes)
        walk.read(declaration)
        walk.exported.update(
            scope.definition.name for scope in walk.scopes[index:] if scope.outer is walk.scope
        )
        if "default" in keywords and (name := field_text(declaration, "name")):
            walk.exports.append(("default", name))
        if index < len(walk.scopes):
            decorate(walk, walk.scopes[index], node.children_by_field_name("decorator"))
    elif value := node.child_by_field_name("value"):
        export_value(walk, "default", value, node)
    elif "=" in keywords and (parts := parts_of(node)):
        export_whole(walk, parts[-1], node)
    return ""


def _export_from(walk: Walk, module: str, parts: dict[str, Node], node: Node) -> None:
    if "export_clause" in parts:
        for name, alias in _specifiers(parts["export_clause"]):
            add_import(walk, module, name, alias, node)
    elif "namespace_export" in parts:
        add_import(walk, module, "", key_name(parts["namespace_export"].children[-1]), node)
    else:
        add_import(walk, module, "*", "", node)


HANDLERS: dict[str, Handler] = {"import_statement": _import, "export_statement": _export}
