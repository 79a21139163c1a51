"""Go's statements and declarations, lowered to the intermediate form.

Calls are taken to succeed, so returning an error counts as raising.
"""

import re
from typing import NamedTuple

from tree_sitter import Node

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.languages.go.lowering.expressions import Expressions
from stocktake.analyzers.languages.grammars import parse, text
from stocktake.analyzers.languages.lowering import (
    Case,
    Lowering,
    any_holds,
    chain,
    condition_text,
    line_of,
    lines_of,
    top_level,
)
from stocktake.analyzers.languages.nodes import field_text, first_part, parts_of

_SUBJECT = ir.Name("%subject")
_ERROR_MADE = re.compile(r"(fmt\.Errorf|errors\.\w+)\(").match


class File(NamedTuple):
    """A file's top level, in the order that a package is set up."""

    package: str
    declarations: ir.Node
    imports: ir.Node
    methods: ir.Node
    initialisers: ir.Node


def lower_module(grammar: str, source: bytes) -> File:
    lowering, package = _Statements(), ""
    declarations: list[ir.Node] = []
    methods: list[ir.Node] = []
    imports: list[ir.Node] = []
    initialisers: list[ir.Node] = []
    for node in parts_of(parse(grammar, source).root_node):
        if node.type == "package_clause":
            package = text(parts_of(node)[0])
        elif node.type == "import_declaration":
            for spec in _specs(node):
                path = ir.Const(field_text(spec, "path")[1:-1])
                imports.append(ir.helper("import", path, ir.Const(field_text(spec, "name"))))
        elif node.type == "method_declaration":
            owner = re.search(r"(\w+)(\[.*\])?\s*\)$", field_text(node, "receiver"))
            methods.append(
                ir.helper("method", ir.Name(owner[1] if owner else ""), lowering.on_func_literal(node))
            )
        elif node.type == "function_declaration" and field_text(node, "name") == "init":
            initialisers.append(ir.Call(lowering.on_func_literal(node), [], line_of(node)))
        elif node.type == "function_declaration":
            declarations.append(
                ir.Assign(ir.Name(field_text(node, "name")), lowering.on_func_literal(node), False)
            )
        elif node.type in ("type_declaration", "var_declaration", "const_declaration"):
            for name, value in lowering.declared(node):
                if name == "_":
                    initialisers.append(value)
                else:
                    declarations.append(ir.Assign(ir.Name(name), ir.Deferred(value), False))
    return File(package, top_level(declarations), *map(ir.Block, (imports, methods, initialisers)))


def _specs(node: Node) -> list[Node]:
    return [
        spec
        for child in parts_of(node)
        for spec in (parts_of(child) if child.type.endswith("_list") else [child])
    ]


class _Statements(Expressions):
    def __init__(self, results: list[str] | None = None) -> None:
        self.results = results or []

    on_expression_statement = on_go_statement = Lowering.inner

    def on_func_literal(self, node: Node) -> ir.Node:
        def lower() -> ir.Body:
            parameters = [
                each
                for part in ("receiver", "parameters")
                for each in self._parameters(node.child_by_field_name(part))
            ]
            return ir.Body(parameters, ir.Lazily(lower_code))

        def lower_code() -> ir.Node:
            results = [
                each for each in self._parameters(node.child_by_field_name("result")) if each.name != "_"
            ]
            zeroed = [
                ir.Assign(ir.Name(each.name), ir.helper("zero", each.annotation or ir.OPAQUE))
                for each in results
            ]
            return ir.Block([*zeroed, _Statements([each.name for each in results]).field(node, "body")])

        name = node.child_by_field_name("name")
        return ir.FunctionOf(
            text(name) if name else "", line_of(name or node), lines_of(node)[1], ir.Lazily(lower)
        )

    def _parameters(self, listed: Node | None) -> list[ir.Parameter]:
        return [
            ir.Parameter(
                name, None, self.field(item, "type"), "rest" if item.type.startswith("variadic") else "plain"
            )
            for item in (parts_of(listed) if listed is not None and listed.type == "parameter_list" else ())
            for name in [text(each) for each in item.children_by_field_name("name")] or ["_"]
        ]

    def declared(self, node: Node) -> list[tuple[str, ir.Node]]:
        found: list[tuple[str, ir.Node]] = []
        for position, spec in enumerate(_specs(node)):
            names = [text(name) for name in spec.children_by_field_name("name") if name.is_named]
            kind, values = (
                spec.child_by_field_name("type"),
                self.each(parts_of(spec.child_by_field_name("value"))),
            )
            if spec.type == "type_alias":
                values = [self.lower(kind)]
            elif spec.type == "type_spec" and kind is not None:
                is_struct = kind.type == "struct_type"
                values = [
                    self.on_struct_type(kind, names[0])
                    if is_struct
                    else ir.helper("named", ir.Const(names[0]), self.lower(kind))
                ]
            elif spec.type == "const_spec" and (not values or "iota" in field_text(spec, "value")):
                values = [ir.Const(position)] * len(names)
            elif not values:
                values = [ir.helper("zero", self.lower(kind))] * len(names)
            elif len(values) < len(names):
                values = [ir.Index(values[0], ir.Const(at)) for at in range(len(names))]
            found += zip(names, values, strict=False)
        return found

    def on_var_declaration(self, node: Node) -> ir.Node:
        return ir.Block([ir.Assign(ir.Name(name), value) for name, value in self.declared(node)])

    on_const_declaration = on_type_declaration = on_var_declaration

    def on_block(self, node: Node) -> ir.Node:
        return ir.Block(self.each(_specs(node)), scoped=True)

    def on_assignment_statement(self, node: Node) -> ir.Node:
        targets = [self._target(each) for each in parts_of(node.child_by_field_name("left"))]
        sources = parts_of(node.child_by_field_name("right"))
        values, declare = self.each(sources), node.type == "short_var_declaration"
        if not targets or not values:
            return ir.NOTHING
        if len(targets) == 1:
            symbol = field_text(node, "operator")[:-1]
            return ir.Assign(
                targets[0], ir.Operation(symbol, [targets[0], values[0]]) if symbol else values[0], declare
            )
        if len(values) == 1 and sources[0].type == "index_expression":
            values.append(
                ir.Operation("in", [self.field(sources[0], "index"), self.field(sources[0], "operand")])
            )
        elif len(values) == 1 and sources[0].type == "type_assertion_expression":
            values.append(ir.helper("is", values[0], self.field(sources[0], "type")))
        return ir.Assign(ir.ListOf(targets), values[0] if len(values) == 1 else ir.ListOf(values), declare)

    on_short_var_declaration = on_assignment_statement

    def _target(self, node: Node) -> ir.Node:
        if node.type == "index_expression":
            return ir.Index(self.field(node, "operand"), self.field(node, "index"))
        return ir.OPAQUE if text(node) == "_" else self.lower(node)

    def on_inc_statement(self, node: Node) -> ir.Node:
        target = self.inner(node)
        return ir.Assign(
            target, ir.Operation("+" if node.type == "inc_statement" else "-", [target, ir.Const(1)]), False
        )

    on_dec_statement = on_inc_statement

    def on_return_statement(self, node: Node) -> ir.Node:
        given = parts_of(first_part(node))
        if len(given) > 1 and _ERROR_MADE(text(given[-1])):
            return ir.Jump("raise", ir.NOTHING)
        values = self.each(given) or [ir.Name(name) for name in self.results] or [ir.NOTHING]
        return ir.Jump("return", values[0] if len(values) == 1 else ir.ListOf(values, "tuple"))

    def on_labeled_statement(self, node: Node) -> ir.Node:
        return self.lower(parts_of(node)[-1])

    def on_if_statement(self, node: Node) -> ir.Node:
        test, then = node.child_by_field_name("condition"), node.child_by_field_name("consequence")
        branch = ir.If(
            self.lower(test),
            self.lower(then),
            self.field(node, "alternative"),
            condition_text(test),
            lines_of(then or node),
        )
        return ir.Block([self.field(node, "initializer"), branch], scoped=True)

    def on_expression_switch_statement(self, node: Node) -> ir.Node:
        subject = node.child_by_field_name("value")
        steps = [
            self.field(node, "initializer"),
            ir.Assign(_SUBJECT, self.lower(subject) if subject else ir.Const(True)),
        ]
        steps += [
            ir.Assign(self.lower(alias), _SUBJECT) for alias in parts_of(node.child_by_field_name("alias"))
        ]
        cases: list[Case] = []
        otherwise: ir.Node = ir.NOTHING
        for case in (child for child in parts_of(node) if child.type.endswith("_case")):
            kinds = [kind for kind in case.children_by_field_name("type") if kind.is_named]
            labels = parts_of(case.child_by_field_name("value"))
            body = ir.Block(self.each(_specs(case)[len(labels) + len(kinds) :]), scoped=True)
            tests: list[ir.Node] = [ir.Operation("==", [_SUBJECT, self.lower(label)]) for label in labels]
            if tests := tests + [ir.helper("is", _SUBJECT, self.lower(kind)) for kind in kinds]:
                words = " == ".join(condition_text(side) for side in (subject, (labels or kinds)[0]) if side)
                cases.append((any_holds(tests), body, words, lines_of(case)))
            else:
                otherwise = body
        return ir.Block([*steps, ir.Breakable(chain(cases, otherwise))], scoped=True)

    on_type_switch_statement = on_expression_switch_statement

    def on_for_statement(self, node: Node) -> ir.Node:
        head, body = parts_of(node)[0], self.field(node, "body")
        if head.type == "range_clause":
            targets = ir.ListOf([self._target(each) for each in parts_of(head.child_by_field_name("left"))])
            return ir.For(targets, ir.helper("range", self.field(head, "right")), body, scoped=True)
        test = head.child_by_field_name("condition") if head.type in ("for_clause", "block") else head
        loop = ir.While(
            self.lower(test) if test else ir.Const(True),
            body,
            self.field(head, "update"),
            condition_text(test),
            line_of(node),
        )
        return ir.Block([self.field(head, "initializer"), loop], scoped=True)
