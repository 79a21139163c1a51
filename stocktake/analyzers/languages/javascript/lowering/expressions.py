"""JavaScript's and TypeScript's expressions, functions and patterns, lowered to the intermediate form."""

import re
from abc import ABC, abstractmethod
from typing import TypeGuard

from tree_sitter import Node

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.lowering import (
    Lowering,
    condition_text,
    line_of,
    lines_of,
    negated,
    number,
    unescaped,
)
from stocktake.analyzers.languages.nodes import field_text, first_part, parts_of

THIS = ir.Name("this")
_LOGIC = {"&&": "and", "||": "or", "??": "??"}
_USES_THIS = re.compile(rb"\b(this|super)\b").search


def string_value(node: Node | None) -> str:
    return unescaped(text(node)[1:-1]) if node else ""


class Expressions(Lowering, ABC):
    yields = False
    _patterns = 0

    on_parenthesized_expression = on_await_expression = on_as_expression = Lowering.inner
    on_satisfies_expression = on_non_null_expression = on_instantiation_expression = Lowering.inner
    on_computed_property_name = Lowering.inner
    on_null = on_undefined = Lowering.nothing

    @abstractmethod
    def fresh(self) -> Expressions:
        """A lowering for the body of another function."""

    on_this = on_shorthand_property_identifier = on_shorthand_property_identifier_pattern = (
        Lowering.on_identifier
    )

    def on_meta_property(self, node: Node) -> ir.Node:
        return ir.Name("%" + text(node))

    def on_super(self, node: Node) -> ir.Node:
        return ir.Super(THIS)

    def on_number(self, node: Node) -> ir.Node:
        return number(node)

    def on_string(self, node: Node) -> ir.Node:
        return ir.Const(string_value(node))

    def on_template_string(self, node: Node) -> ir.Node:
        source, start, pieces = node.text or b"", 1, []
        for child in node.children:
            if child.type == "template_substitution":
                literal = source[start : child.start_byte - node.start_byte].decode(errors="replace")
                pieces += [ir.Const(unescaped(literal)), self.inner(child)]
                start = child.end_byte - node.start_byte
        last = ir.Const(unescaped(source[start:-1].decode(errors="replace")))
        return ir.Template([*pieces, last]) if pieces else last

    def on_regex(self, node: Node) -> ir.Node:
        return ir.Call(
            ir.Name("RegExp"), [ir.Const(field_text(node, part)) for part in ("pattern", "flags")], 0
        )

    def on_type_assertion(self, node: Node) -> ir.Node:
        return self.lower(parts_of(node)[-1])

    def on_sequence_expression(self, node: Node) -> ir.Node:
        return ir.Block(self.each(parts_of(node)))

    def on_member_expression(self, node: Node) -> ir.Node:
        return ir.Attr(self.field(node, "object"), field_text(node, "property"))

    def on_subscript_expression(self, node: Node) -> ir.Node:
        return ir.Index(self.field(node, "object"), self.field(node, "index"))

    def on_call_expression(self, node: Node) -> ir.Node:
        function, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if arguments is not None and arguments.type == "template_string":
            return self.lower(arguments)  # tags on descriptions only tidy their white space
        callee = (
            ir.Name("require") if function is not None and function.type == "import" else self.lower(function)
        )
        if isinstance(callee, ir.Super):
            callee = ir.Attr(callee, "constructor")
        # In a chain of calls, each is on the line of its own method's name.
        named = function.child_by_field_name("property") if function is not None else None
        return ir.Call(callee, self.each(parts_of(arguments)), line_of(named or node))

    def on_new_expression(self, node: Node) -> ir.Node:
        arguments = self.each(parts_of(node.child_by_field_name("arguments")))
        return ir.helper("new", self.field(node, "constructor"), *arguments, line=line_of(node))

    def on_spread_element(self, node: Node) -> ir.Node:
        return ir.Spread(self.inner(node))

    def on_array(self, node: Node) -> ir.Node:
        return ir.ListOf(self.each(parts_of(node)))

    def key(self, node: Node | None) -> ir.Node:
        if node is not None and (
            node.type.endswith("identifier")
            or node.type in ("number", "shorthand_property_identifier_pattern")
        ):
            return ir.Const(text(node))
        return self.lower(node)

    def on_object(self, node: Node) -> ir.Node:
        entries: list[tuple[ir.Node | None, ir.Node]] = []
        for child in parts_of(node):
            if child.type == "pair":
                key, value = self.key(child.child_by_field_name("key")), self.field(child, "value")
                if isinstance(value, ir.FunctionOf) and isinstance(key, ir.Const) and not value.name:
                    value.name = str(key.value)
                entries.append((key, value))
            elif child.type == "spread_element":
                entries.append((None, self.inner(child)))
            elif child.type != "method_definition":
                entries.append((self.key(child), self.lower(child)))
            elif (method := self.method(child)) is not None:
                entries.append((self.key(child.child_by_field_name("name")), method))
        return ir.MapOf(entries, line_of(node), attributes=True)

    def method(self, node: Node) -> ir.Node | None:
        modifiers = {child.type for child in node.children if not child.is_named}
        if "set" in modifiers:
            return None
        function = self.on_function_expression(node)
        if modifiers & {"get", "static get"}:
            return ir.helper("static_getter" if modifiers & {"static", "static get"} else "getter", function)
        return function

    def on_binary_expression(self, node: Node) -> ir.Node:
        left = node.child_by_field_name("left")
        return self._binary(field_text(node, "operator"), self.lower(left), self.field(node, "right"), left)

    def _binary(self, symbol: str, left: ir.Node, right: ir.Node, source: Node | None) -> ir.Node:
        if symbol in _LOGIC:
            return ir.Logic(_LOGIC[symbol], left, right, condition_text(source))  # type: ignore[arg-type]
        if symbol in ("==", "===", "!=", "!=="):
            same = ir.Operation("==", [left, right])
            return negated(same) if symbol[0] == "!" else same
        if symbol == "+" and _is_text(left) and _is_text(right):
            return ir.Const(left.value + right.value)
        return (
            ir.helper(symbol, left, right)
            if symbol in ("instanceof", "in")
            else ir.Operation(symbol, [left, right])
        )

    def on_unary_expression(self, node: Node) -> ir.Node:
        symbol, operand = field_text(node, "operator"), self.field(node, "argument")
        if symbol == "!":
            return negated(operand)
        if symbol == "void":
            return ir.Block([operand, ir.NOTHING])
        if symbol == "delete":
            return ir.Delete(operand)
        return (
            ir.helper(symbol, operand) if symbol == "typeof" else ir.Operation(symbol, [ir.Const(0), operand])
        )

    def on_update_expression(self, node: Node) -> ir.Node:
        target, symbol = self.twice(node.child_by_field_name("argument")), field_text(node, "operator")[0]
        changed = ir.Assign(target, ir.Operation(symbol, [target, ir.Const(1)]), declare=False)
        if node.children[0].is_named:  # `i++` has the value from before
            return ir.Operation("-" if symbol == "+" else "+", [changed, ir.Const(1)])
        return changed

    def on_ternary_expression(self, node: Node) -> ir.Node:
        test = node.child_by_field_name("condition")
        return ir.If(
            self.lower(test),
            self.field(node, "consequence"),
            self.field(node, "alternative"),
            condition_text(test),
        )

    def on_assignment_expression(self, node: Node) -> ir.Node:
        return self.destructure(
            node.child_by_field_name("left") or node, self.field(node, "right"), declare=False
        )

    def on_augmented_assignment_expression(self, node: Node) -> ir.Node:
        left = node.child_by_field_name("left")
        target = self.twice(left)
        value = self._binary(field_text(node, "operator")[:-1], target, self.field(node, "right"), left)
        return ir.Assign(target, value, declare=False)

    def on_yield_expression(self, node: Node) -> ir.Node:
        value = self.inner(node)
        if any(child.type == "*" for child in node.children):
            return ir.Yield(ir.Spread(value))
        return ir.Yield(value) if self.yields else value

    def destructure(self, pattern: Node, value: ir.Node, declare: bool) -> ir.Node:
        if pattern.type in ("assignment_pattern", "object_assignment_pattern"):
            left = pattern.child_by_field_name("left") or pattern
            return self.destructure(left, ir.Logic("??", value, self.field(pattern, "right"), ""), declare)
        if pattern.type not in ("object_pattern", "array_pattern"):
            return ir.Assign(self.lower(pattern), value, declare)
        self._patterns += 1
        whole = ir.Name(f"%{self._patterns}")
        pieces = (
            self._members(pattern, whole) if pattern.type == "object_pattern" else _elements(pattern, whole)
        )
        return ir.Block([ir.Assign(whole, value), *(self.destructure(*piece, declare) for piece in pieces)])

    def _members(self, pattern: Node, whole: ir.Node) -> list[tuple[Node, ir.Node]]:
        pieces: list[tuple[Node, ir.Node]] = []
        taken: list[ir.Node] = []
        for child in parts_of(pattern):
            if child.type == "rest_pattern":
                pieces.append((parts_of(child)[0], ir.helper("without", whole, *taken)))
                continue
            taken.append(
                self.key(child.child_by_field_name("key") or child.child_by_field_name("left") or child)
            )
            pieces.append((child.child_by_field_name("value") or child, ir.Index(whole, taken[-1])))
        return pieces

    def on_function_expression(self, node: Node) -> ir.Node:
        body, name = node.child_by_field_name("body"), node.child_by_field_name("name")

        def lower() -> ir.Body:
            inner = self.fresh()
            # Compilers turn an async function into a generator, and hand that to a helper.
            inner.yields = any(child.type == "*" for child in node.children) and not _is_compiled_async(node)
            parameters, prologue = inner.parameters(node)
            return ir.Body(parameters, ir.Lazily(lambda: inner.code(prologue, body)), generator=inner.yields)

        uses_this = node.type != "arrow_function" and body is not None and bool(_USES_THIS(body.text or b""))
        return ir.FunctionOf(
            text(name) if name else "", line_of(name or node), lines_of(node)[1], ir.Lazily(lower), uses_this
        )

    on_arrow_function = on_generator_function = on_function_expression

    def code(self, prologue: list[ir.Node], body: Node | None) -> ir.Node:
        code = self.lower(body)
        if isinstance(code, ir.Block) and body is not None and body.type == "statement_block":
            code.scoped = False
        else:
            code = ir.Jump("return", code)
        return ir.Block([*prologue, code]) if prologue else code

    def parameters(self, function: Node) -> tuple[list[ir.Parameter], list[ir.Node]]:
        """The parameters, and the statements that take apart those which are patterns."""
        single = function.child_by_field_name("parameter")
        result: list[ir.Parameter] = []
        prologue = []
        for node in [single] if single else parts_of(function.child_by_field_name("parameters")):
            pattern = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
            default = node.child_by_field_name("value") or node.child_by_field_name("right")
            if pattern.type == "this":
                continue
            parameter = ir.Parameter(text(pattern), self.lower(default) if default else None)
            if pattern.type == "rest_pattern":
                parameter.kind, pattern = "rest", first_part(pattern) or pattern
                parameter.name = text(pattern)
            if pattern.type != "identifier":
                parameter.name = f"%parameter{len(result)}"
                prologue.append(self.destructure(pattern, ir.Name(parameter.name), declare=True))
            result.append(parameter)
        return result, prologue


def _is_text(node: ir.Node) -> TypeGuard[ir.Const]:
    return isinstance(node, ir.Const) and isinstance(node.value, str)


def _elements(pattern: Node, whole: ir.Node) -> list[tuple[Node, ir.Node]]:
    pieces: list[tuple[Node, ir.Node]] = []
    position = 0
    for child in pattern.children:
        if child.type == ",":
            position += 1
        elif child.type == "rest_pattern":
            pieces.append(
                (parts_of(child)[0], ir.Operation("slice", [whole, ir.Const(position), ir.NOTHING]))
            )
        elif child.is_named and not child.is_extra:
            pieces.append((child, ir.Index(whole, ir.Const(position))))
    return pieces


def _is_compiled_async(function: Node) -> bool:
    call = function.parent.parent if function.parent else None
    return (
        call is not None
        and call.type == "call_expression"
        and field_text(call, "function").endswith(("__awaiter", "__async"))
    )
