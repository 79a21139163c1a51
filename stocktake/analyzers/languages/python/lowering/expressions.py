"""Python's expressions and parameters, lowered to the intermediate form."""

import codecs
import re

from tree_sitter import Node

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.languages.grammars import parse, text
from stocktake.analyzers.languages.lowering import (
    Lowering,
    condition_text,
    line_of,
    lines_of,
    negated,
    number,
)
from stocktake.analyzers.languages.nodes import field_text, first_part, parts_of

_ESCAPE = re.compile(
    r"\\(?:[\n\\'\"abfnrtv]|[0-7]{1,3}|x[0-9a-fA-F]{2}|(?:u|U000[0-9a-fA-F]|U0010)[0-9a-fA-F]{4})"
)
_COMPARISONS = {"is": "==", "is not": "!=", "not in": "!in"}


class Expressions(Lowering):
    def __init__(self, receiver: str = "") -> None:
        self.receiver = receiver
        self.outer_names: set[str] = set()
        self.yields = False

    on_parenthesized_expression = on_await = on_type = Lowering.inner
    on_none = Lowering.nothing

    def on_ellipsis(self, node: Node) -> ir.Node:
        return ir.Name("Ellipsis")

    def on_integer(self, node: Node) -> ir.Node:
        return number(node)

    on_float = on_integer

    def on_string(self, node: Node) -> ir.Node:
        children = node.children
        prefix = text(children[0]).lower()
        pieces: list[ir.Node] = []
        for child in children[1:-1]:
            if child.type == "interpolation":
                value = self.field(child, "expression")
                plain = not any(
                    part.type in ("type_conversion", "format_specifier") for part in child.children
                )
                pieces.append(value if plain else ir.helper("format", value, ir.Const(text(child))))
                continue
            content = text(child)
            if "f" in prefix:
                content = content.replace("{{", "{").replace("}}", "}")
            if "r" not in prefix and "\\" in content:
                content = _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), content)
            pieces.append(ir.Const(content))
        return ir.Template(pieces) if "f" in prefix else _joined(pieces)

    def on_concatenated_string(self, node: Node) -> ir.Node:
        return _joined(self.each(parts_of(node)))

    def on_attribute(self, node: Node) -> ir.Node:
        return ir.Attr(self.field(node, "object"), field_text(node, "attribute"))

    def on_subscript(self, node: Node) -> ir.Node:
        owner, keys = self.field(node, "value"), node.children_by_field_name("subscript")
        if len(keys) == 1 and keys[0].type == "slice":
            bounds: list[ir.Node] = [ir.NOTHING]
            for child in keys[0].children:
                if child.type == ":":
                    bounds.append(ir.NOTHING)
                else:
                    bounds[-1] = self.lower(child)
            return ir.Operation("slice", [owner, *bounds])
        return self._indexed(owner, keys)

    def on_generic_type(self, node: Node) -> ir.Node:
        owner, arguments = parts_of(node)[:2]
        return self._indexed(self.lower(owner), parts_of(arguments))

    def _indexed(self, owner: ir.Node, keys: list[Node]) -> ir.Node:
        return ir.Index(owner, self.lower(keys[0]) if len(keys) == 1 else ir.ListOf(self.each(keys), "tuple"))

    def on_union_type(self, node: Node) -> ir.Node:
        return ir.Operation("|", self.each(parts_of(node)))

    def on_member_type(self, node: Node) -> ir.Node:
        owner, name = parts_of(node)[:2]
        return ir.Attr(self.lower(owner), text(name))

    def on_call(self, node: Node) -> ir.Node:
        callee = self.field(node, "function")
        args, keywords = self.arguments(node.child_by_field_name("arguments"))
        if isinstance(callee, ir.Name) and callee.id == "super":
            return ir.Super(ir.Name(self.receiver))
        return ir.Call(callee, args, line_of(node), keywords)

    def arguments(self, node: Node | None) -> tuple[list[ir.Node], list[tuple[str | None, ir.Node]]]:
        if node is not None and node.type == "generator_expression":
            return [self.lower(node)], []
        args: list[ir.Node] = []
        keywords: list[tuple[str | None, ir.Node]] = []
        for child in parts_of(node):
            if child.type == "keyword_argument":
                keywords.append((field_text(child, "name"), self.field(child, "value")))
            elif child.type == "dictionary_splat":
                keywords.append((None, self.inner(child)))
            else:
                args.append(self.lower(child))
        return args, keywords

    def on_list_splat(self, node: Node) -> ir.Node:
        return ir.Spread(self.inner(node))

    on_list_splat_pattern = on_list_splat

    def on_list(self, node: Node) -> ir.Node:
        return ir.ListOf(self.each(parts_of(node)), node.type if node.type in ("list", "set") else "tuple")

    on_set = on_tuple = on_expression_list = on_pattern_list = on_tuple_pattern = on_list_pattern = on_list

    def on_dictionary(self, node: Node) -> ir.Node:
        if any(part.has_error and part.type == "dictionary_splat" for part in node.named_children):
            return ir.OPAQUE  # the grammar misreads `{**each for each in tables}`
        entries = [
            (self.field(child, "key"), self.field(child, "value"))
            if child.type == "pair"
            else (None, self.inner(child))
            for child in parts_of(node)
        ]
        return ir.MapOf(list(entries), line_of(node))

    def on_pair(self, node: Node) -> ir.Node:
        return ir.ListOf([self.field(node, "key"), self.field(node, "value")], "tuple")

    def on_list_comprehension(self, node: Node) -> ir.Node:
        code: ir.Node = ir.Yield(self.field(node, "body"))
        for clause in reversed(parts_of(node)[1:]):
            if clause.type == "for_in_clause":
                code = ir.For(self.field(clause, "left"), self.field(clause, "right"), code)
            else:
                code = ir.If(self.inner(clause), code, ir.NOTHING, condition_text(first_part(clause)))
        body = ir.Body([], ir.Lazily(lambda: code), generator=True)
        result = ir.Call(ir.FunctionOf("", *lines_of(node), ir.Lazily(lambda: body), inline=True), [], 0)
        collector = {"set_comprehension": "set", "dictionary_comprehension": "dict"}.get(node.type)
        return ir.helper(collector, result) if collector else result

    on_set_comprehension = on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    def on_binary_operator(self, node: Node) -> ir.Node:
        operands = self.field(node, "left"), self.field(node, "right")
        symbol = field_text(node, "operator")
        return ir.helper("percent", *operands) if symbol == "%" else ir.Operation(symbol, list(operands))

    def on_unary_operator(self, node: Node) -> ir.Node:
        return ir.Operation(field_text(node, "operator"), [ir.Const(0), self.field(node, "argument")])

    def on_not_operator(self, node: Node) -> ir.Node:
        return negated(self.field(node, "argument"))

    def on_boolean_operator(self, node: Node) -> ir.Node:
        left = node.child_by_field_name("left")
        both = self.lower(left), self.field(node, "right"), condition_text(left)
        return ir.Logic("and" if field_text(node, "operator") == "and" else "or", *both)

    def on_comparison_operator(self, node: Node) -> ir.Node:
        parts = parts_of(node)
        operands = [
            self.twice(part) if 0 < at < len(parts) - 1 else self.lower(part) for at, part in enumerate(parts)
        ]
        result: ir.Node | None = None
        for position, sign in enumerate(node.children_by_field_name("operators")):
            symbol = _COMPARISONS.get(sign.type, sign.type)
            test: ir.Node = ir.Operation(
                {"!=": "==", "!in": "in"}.get(symbol, symbol), operands[position : position + 2]
            )
            test = negated(test) if symbol.startswith("!") else test
            result = test if result is None else ir.Logic("and", result, test, "")
        return result or ir.OPAQUE

    def on_conditional_expression(self, node: Node) -> ir.Node:
        if len(children := parts_of(node)) != 3:
            return ir.OPAQUE
        then, test, otherwise = children
        return ir.If(self.lower(test), self.lower(then), self.lower(otherwise), condition_text(test))

    def on_named_expression(self, node: Node) -> ir.Node:
        return ir.Assign(self.field(node, "name"), self.field(node, "value"))

    def on_yield(self, node: Node) -> ir.Node:
        self.yields = True
        value = self.inner(node)
        return ir.Yield(ir.Spread(value) if any(child.type == "from" for child in node.children) else value)

    def on_lambda(self, node: Node) -> ir.Node:
        def lower() -> ir.Body:
            return ir.Body(
                self.parameters(node), ir.Lazily(lambda: ir.Jump("return", self.field(node, "body")))
            )

        return ir.FunctionOf("<lambda>", *lines_of(node), ir.Lazily(lower))

    def parameters(self, function: Node) -> list[ir.Parameter]:
        result: list[ir.Parameter] = []
        keyword_only = False
        for node in parts_of(function.child_by_field_name("parameters")):
            name = node.child_by_field_name("name") or (
                first_part(node) if node.type == "typed_parameter" else node
            )
            if name is None or node.type in ("keyword_separator", "positional_separator"):
                keyword_only = keyword_only or node.type == "keyword_separator"
                continue
            parameter = ir.Parameter(text(name).lstrip("*"), kind="keyword" if keyword_only else "plain")
            if name.type == "list_splat_pattern":
                parameter.kind, keyword_only = "rest", True
            elif name.type == "dictionary_splat_pattern":
                parameter.kind = "keywords"
            if (annotation := node.child_by_field_name("type")) is not None:
                parameter.annotation = self.annotation(annotation)
            if (default := node.child_by_field_name("value")) is not None:
                parameter.default = self.lower(default)
                parameter.early = isinstance(parameter.default, (ir.Name, ir.Attr))
            result.append(parameter)
        return result

    def annotation(self, node: Node) -> ir.Node:
        lowered = self.lower(node)
        if isinstance(lowered, ir.Const) and isinstance(lowered.value, str):
            quoted = parse("python", lowered.value.strip().encode(errors="replace")).root_node
            return self.lower(first_part(first_part(quoted)))
        return lowered


def _joined(pieces: list[ir.Node]) -> ir.Node:
    constants = [piece.value for piece in pieces if isinstance(piece, ir.Const)]
    return ir.Const("".join(constants)) if len(constants) == len(pieces) else ir.Template(pieces)
