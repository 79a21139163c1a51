"""Go's expressions and types, lowered to the intermediate form. Pointers are not modelled: `&x` is `x`."""

import re

from tree_sitter import Node

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.lowering import (
    Lowering,
    condition_text,
    line_of,
    negated,
    number,
    unescaped,
)
from stocktake.analyzers.languages.nodes import field_text, first_part, parts_of

_FLAG = re.compile(r"[A-Z]\w*VarP?").fullmatch
_FILLS = re.compile(r"Unmarshal\w*|Decode(File)?|Process|ReadEnv|ReadConfig").fullmatch
_ERROR_TEST = re.compile(r"\w*[eE]rr\w* ([!=])= nil").fullmatch


class Expressions(Lowering):
    on_parenthesized_expression = on_parenthesized_type = on_type_elem = on_literal_element = Lowering.inner
    on_nil = Lowering.nothing

    on_type_identifier = on_package_identifier = Lowering.on_identifier

    def on_int_literal(self, node: Node) -> ir.Node:
        return number(node)

    on_float_literal = on_int_literal

    def on_interpreted_string_literal(self, node: Node) -> ir.Node:
        return ir.Const(unescaped(text(node)[1:-1]))

    def on_raw_string_literal(self, node: Node) -> ir.Node:
        return ir.Const(text(node)[1:-1])

    def on_selector_expression(self, node: Node) -> ir.Node:
        return ir.Attr(self.field(node, "operand"), field_text(node, "field"))

    def on_qualified_type(self, node: Node) -> ir.Node:
        return ir.Attr(self.field(node, "package"), field_text(node, "name"))

    def on_generic_type(self, node: Node) -> ir.Node:
        return self.field(node, "type")

    on_type_instantiation_expression = on_generic_type

    def on_pointer_type(self, node: Node) -> ir.Node:
        return ir.helper("type", ir.Const("pointer"), self.inner(node))

    def on_slice_type(self, node: Node) -> ir.Node:
        return ir.helper("type", ir.Const("object" if node.type == "map_type" else "array"))

    on_array_type = on_map_type = on_implicit_length_array_type = on_slice_type

    def on_struct_type(self, node: Node, name: str = "") -> ir.Node:
        declared = []
        for member in parts_of(first_part(node)):
            names = [text(each) for each in member.children_by_field_name("name")]
            kind = (self.twice if len(names) > 1 else self.lower)(member.child_by_field_name("type"))
            tag = self.field(member, "tag")
            words = tag.value if isinstance(tag, ir.Const) and tag.value else ""
            own = re.sub(r"\[.*", "", field_text(member, "type")).rpartition(".")[2]
            declared += [ir.Field(each, kind, words, embedded=not names) for each in names or [own]]
        return ir.ClassOf(name, [], ir.NOTHING, line_of(node), declared)

    def on_index_expression(self, node: Node) -> ir.Node:
        return ir.helper("index", self.field(node, "operand"), self.field(node, "index"))

    def on_slice_expression(self, node: Node) -> ir.Node:
        return ir.Operation("slice", [self.field(node, part) for part in ("operand", "start", "end")])

    def on_type_assertion_expression(self, node: Node) -> ir.Node:
        return self.field(node, "operand")

    def on_type_conversion_expression(self, node: Node) -> ir.Node:
        kind = node.child_by_field_name("type")
        if kind is not None and kind.type == "generic_type":  # `f[T](x)` parses as this too
            return self._call(node, self.lower(kind), [self.field(node, "operand")], kind)
        return self.field(node, "operand")

    def on_call_expression(self, node: Node) -> ir.Node:
        callee, given = self.field(node, "function"), parts_of(node.child_by_field_name("arguments"))
        # These fill a variable through a pointer, with what the user gives.
        name = callee.name if isinstance(callee, ir.Attr) and given else ""
        if _FLAG(name) and len(given) > 3:
            return ir.Assign(self.lower(given[0]), ir.helper("filled", self.lower(given[-2])), declare=False)
        args = [self.twice(arg) if _FILLS(name) else self.lower(arg) for arg in given]
        forwards = len(args) == 1 and isinstance(args[0], ir.Call) and args[0].line
        call = self._call(
            node, callee, [ir.Spread(ir.helper("results", args[0]))] if forwards else args, node
        )
        if _FILLS(name):
            return ir.Block([ir.Assign(args[-1], ir.helper("filled", args[-1]), declare=False), call])
        return call

    def _call(self, node: Node, callee: ir.Node, args: list[ir.Node], generic: Node) -> ir.Node:
        if types := self.each(parts_of(generic.child_by_field_name("type_arguments"))):
            callee = ir.helper("index", callee, types[0])
        return ir.Call(callee, args, line_of(node))

    def on_variadic_argument(self, node: Node) -> ir.Node:
        return ir.Spread(self.inner(node))

    def on_unary_expression(self, node: Node) -> ir.Node:
        symbol, operand = field_text(node, "operator"), self.field(node, "operand")
        if symbol in ("&", "*"):
            return operand
        return negated(operand) if symbol == "!" else ir.Operation(symbol, [ir.Const(0), operand])

    def on_binary_expression(self, node: Node) -> ir.Node:
        symbol, left, right = (
            field_text(node, "operator"),
            self.field(node, "left"),
            self.field(node, "right"),
        )
        if symbol in ("&&", "||"):
            words = condition_text(node.child_by_field_name("left"))
            return ir.Logic("and" if symbol == "&&" else "or", left, right, words)
        if symbol not in ("==", "!="):
            return ir.Operation(symbol, [left, right])
        same = (
            ir.helper("succeeded", left)
            if right is ir.NOTHING and _ERROR_TEST(text(node))
            else ir.Operation("==", [left, right])
        )
        return same if symbol == "==" else negated(same)

    def on_composite_literal(self, node: Node) -> ir.Node:
        return self._literal(node.child_by_field_name("type"), node.child_by_field_name("body") or node)

    def _literal(self, kind: Node | None, body: Node) -> ir.Node:
        while kind is not None and kind.type == "pointer_type":
            kind = first_part(kind)
        inner = kind and (kind.child_by_field_name("element") or kind.child_by_field_name("value"))
        is_map = kind is not None and kind.type == "map_type"
        items: list[ir.Node] = []
        entries: list[tuple[ir.Node | None, ir.Node]] = []
        for child in parts_of(body):
            if child.type == "keyed_element":
                key, value = parts_of(child)[0], parts_of(child)[-1]
                named = not is_map and text(key).isidentifier()
                entries.append(
                    (ir.Const(text(key)) if named else self.lower(key), self._element(inner, value))
                )
            else:
                items.append(self._element(inner, child))
        if inner is not None:
            return (
                ir.MapOf(entries, line_of(body))
                if is_map
                else ir.ListOf(items + [value for _, value in entries])
            )
        given = ir.ListOf(items), ir.MapOf(entries, line_of(body), attributes=True)
        return ir.helper("literal", self.lower(kind), *given, line=line_of(body))

    def _element(self, kind: Node | None, element: Node) -> ir.Node:
        value = first_part(element)
        return (
            self._literal(kind, value)
            if value is not None and value.type == "literal_value"
            else self.lower(value)
        )
