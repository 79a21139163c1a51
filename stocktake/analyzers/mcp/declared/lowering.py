"""Expressions and statements of the four grammars, lowered by one table of node types."""

import re
from collections.abc import Callable
from itertools import groupby

from tree_sitter import Node

from stocktake.analyzers.languages.grammars import language_of, parse, text
from stocktake.analyzers.languages.nodes import first_part, line_of, parts_of
from stocktake.analyzers.mcp.declared import nodes
from stocktake.analyzers.mcp.declared.nodes import after, child, slot, wording
from stocktake.analyzers.mcp.declared.syntax import (
    Assign,
    Block,
    Branch,
    Call,
    Code,
    Constant,
    Declaration,
    Loop,
    Name,
    Return,
    bare,
)

_WORDS = {"true": True, "false": False, "null": None, "None": None}
_ARGUMENTS = ("value_arguments", "argument_list", "arguments", "attribute_argument_list")
_ARGUMENTS_OR_PAIRS = (*_ARGUMENTS, "annotation_argument_list", "field_initializer_list")
_MAX_DEPTH = 120


class Lowering:
    def __init__(self, path: str, declare: Callable[[Node], list[Declaration]]) -> None:
        self._language = language_of(path) or ""
        self._declare = declare
        self._depth = 0
        self._rows = 0  # above the macro whose tokens are being read

    def code(self, node: Node | None) -> Code:
        if node is None:
            return Constant(None)
        if self._depth > _MAX_DEPTH:
            return Call("?")
        self._depth += 1
        try:
            return _LOWER.get(node.type, Lowering._opaque)(self, node)
        finally:
            self._depth -= 1

    def mark(self, node: Node) -> Call:
        """An attribute or annotation, or a base class with its arguments."""
        node = child(node, "constructor_invocation") or node
        head = next((item for item in parts_of(node) if item.type != "use_site_target"), node)
        call = self._call(node, bare(text(head)))
        if tokens := child(node, "token_tree"):
            return self._with_tokens(call, tokens)
        call.args += [self.code(value) for value in [slot(node, "value")] if value]
        return self.with_arguments(call, child(node, *_ARGUMENTS_OR_PAIRS))

    def with_arguments(self, call: Call, arguments: Node | None) -> Call:
        for argument in parts_of(arguments):
            items = parts_of(argument)
            if argument.type == "shorthand_field_initializer":
                call.named[text(argument)] = Name(text(argument))
            elif argument.type in _MAY_BE_NAMED and len(items) > 1:
                call.named[_key(items[0])] = self.code(items[-1])
            elif argument.type not in ("base_field_initializer", "attribute_item"):
                call.args.append(self.code(argument))
        return call

    def _call(self, node: Node, name: str, *args: Node | None) -> Call:
        return Call(name, [self.code(arg) for arg in args], line=self._rows + line_of(node))

    def _opaque(self, node: Node) -> Code:
        return self._call(node, "?", *parts_of(node))

    def _last(self, node: Node) -> Code:
        return self.code(next(reversed(parts_of(node)), None))

    def _first(self, node: Node) -> Code:
        return self.code(first_part(node))

    def _cast(self, node: Node) -> Code:
        return self.code(slot(node, "value", "left"))

    def _block(self, node: Node) -> Code:
        return Block([self.code(item) for item in parts_of(node)])

    def _items(self, node: Node) -> Code:
        return self._call(node, "[]", *parts_of(node))

    def _array(self, node: Node) -> Code:
        return self._call(node, "[]", *parts_of(child(node, "array_initializer", "initializer_expression")))

    def _spread(self, node: Node) -> Code:
        return self._call(node, "...", *parts_of(node))

    def _word(self, node: Node) -> Code:
        word = text(node)
        return Constant(_WORDS[word]) if word in _WORDS else Name("this" if word == "self" else word)

    def _number(self, node: Node) -> Code:
        digits = text(node).replace("_", "").rstrip("lLfFdDmM")
        if not re.fullmatch(r"\d{1,30}(\.\d+)?", digits):
            return Call("?")
        return Constant(float(digits) if "." in digits else int(digits))

    def _character(self, node: Node) -> Code:
        return Constant(text(node)[1:-1])

    def _string(self, node: Node) -> Code:
        written, holes = nodes.string_of(node, self._language)
        first, *rest = written.split(nodes.HOLE)
        joined: list[Code] = [Constant(first)]
        for hole, piece in zip(holes, rest, strict=False):
            joined += [Name(hole) if isinstance(hole, str) else self.code(hole), Constant(piece)]
        return Call("+", joined) if holes else joined[0]

    def _member(self, node: Node) -> Code:
        items = parts_of(node)
        if text(node).endswith("::class") and items:
            return Call("::class", [Name(bare(text(items[0])))])
        if len(items) < 2:
            return Name(bare(text(node)))
        owner = items[0]
        is_type = owner.type in ("user_type", "generic_type", "generic_name")
        return Name(bare(text(items[-1])), Name(bare(text(owner))) if is_type else self.code(owner))

    def _class_literal(self, node: Node) -> Code:
        return Call("::class", [Name(bare(text(item))) for item in parts_of(node)[:1]])

    def _invocation(self, node: Node) -> Code:
        items = parts_of(node)
        callee, trailing = items[0], child(child(node, "annotated_lambda"), "lambda_literal")
        holder = callee if callee.type in ("generic_function", "generic_name") else node
        if callee.type == "member_access_expression":
            holder = parts_of(callee)[-1]
        target = self.code(parts_of(callee)[0] if callee.type == "generic_function" else callee)
        if isinstance(target, Call) and trailing and not child(node, *_ARGUMENTS):
            call = target
        else:
            call = self._call(node, "?")
            if isinstance(target, Name):
                call.name, call.of = target.name, target.of
                call.line = self._rows + callee.end_point.row + 1
            else:
                call.args.append(target)
            call.types = _types(holder)
            self.with_arguments(call, child(node, *_ARGUMENTS))
        if trailing:
            call.args.append(self.code(trailing))
        if call.name == "nameof" and call.args and isinstance(call.args[0], Name):
            return Constant(call.args[0].name)
        return call

    def _method(self, node: Node) -> Code:
        name, owner = slot(node, "name", "constructor"), slot(node, "object")
        call = self._call(name or node, wording(name))
        call.of = self.code(owner) if owner else None
        return self.with_arguments(call, slot(node, "arguments"))

    def _creation(self, node: Node) -> Code:
        written = wording(slot(node, "type", "name")).partition("<")[0]
        *outer, name = re.split(r"\.|::", written)
        call = self._call(node, name or "new")
        call.of = Name(outer[-1]) if outer else None
        self.with_arguments(call, child(node, *_ARGUMENTS_OR_PAIRS))
        self.with_arguments(call, child(node, "initializer_expression"))
        if call.name == "new" and "InputSchema" in call.named:
            call.name = "Tool"  # C# leaves the type out in a list of tools
        if child(node, "class_body"):
            return self._function(node)
        return call

    def _anonymous(self, node: Node) -> Code:
        call = self._call(node, "{}")
        for _, group in groupby(node.children, lambda item: item.type == ","):
            if items := [item for item in group if item.is_named and "comment" not in item.type]:
                call.named[bare(text(items[0]))] = self.code(items[-1])
        return call

    def _macro(self, node: Node) -> Code:
        tokens, name = child(node, "token_tree"), bare(wording(slot(node, "macro")))
        if tokens and name in ("json", "object"):
            return self._json(tokens.children[1:-1] if name == "json" else [tokens])
        call = self._call(node, f"{name}!")
        return self._with_tokens(call, tokens) if tokens else call

    def _with_tokens(self, call: Call, tokens: Node) -> Call:
        """A macro's tokens are not parsed, but most are written as the arguments of a call."""
        reread = self._reread(tokens, (tokens.text or b"")[1:-1])
        call.args, call.named = reread.args, reread.named
        return call

    def _reread(self, at: Node, source: bytes) -> Call:
        found = parse("rust", b"const _:()=f(" + source + b"\n);").root_node.descendant_for_byte_range(12, 13)
        self._rows += at.start_point.row
        call = self.with_arguments(Call("?"), found.parent if found else None)
        self._rows -= at.start_point.row
        return call

    def _json(self, tokens: list[Node]) -> Code:
        if not tokens:
            return Constant(None)
        opening = text(tokens[0])[:1]
        if len(tokens) > 1 or opening not in "{[":
            read = self._reread(tokens[0], b" ".join(token.text or b"" for token in tokens))
            return read.args[0] if read.args else read
        inside = [token for token in tokens[0].children[1:-1] if "comment" not in token.type]
        entries = [list(group) for comma, group in groupby(inside, lambda t: t.type == ",") if not comma]
        call = self._call(tokens[0], "[]" if opening == "[" else "{}")
        for entry in entries:
            colon = next((index for index, token in enumerate(entry) if token.type == ":"), 0)
            pair = [entry] if opening == "[" else [entry[:colon], entry[colon + 1 :]]
            call.args += map(self._json, pair)
        return call

    def _binary(self, node: Node) -> Code:
        operands, operator = [node], _operator(node)
        while operands[-1].type == node.type and _operator(operands[-1]) == operator:
            left, *_, right = parts_of(operands.pop())
            operands += [right, left]
        return self._call(node, operator, *reversed(operands))

    def _unary(self, node: Node) -> Code:
        operator = node.children[0].type
        return self._call(node, operator, *parts_of(node)) if operator in ("!", "-") else self._first(node)

    def _conditional_access(self, node: Node) -> Code:
        rest = self._last(node)
        if isinstance(rest, Call | Name) and rest.of is None:
            rest.of = self._first(node)
        return rest

    def _index(self, node: Node) -> Code:
        owner, *keys = parts_of(node)
        return Call("get", [self.code(key) for key in keys], of=self.code(owner))

    def _variable(self, node: Node) -> Code:
        holder = slot(node, "pattern", "name") or child(node, "variable_declaration") or node
        is_wrapped = holder.type == "tuple_struct_pattern"  # `Some(x)`: wrappers fold to what they hold
        name = text(parts_of(holder)[-1] if is_wrapped else child(holder, "identifier") or holder)
        value = self.code(after(node, "="))
        if isinstance(value, Call) and value.name == "new" and value.of is None and node.parent:
            value.name = bare(wording(slot(node.parent, "type"))) or "new"
        return Assign(Name(name), value, declares=True)

    def _let_condition(self, node: Node) -> Code:
        return Call("?", [self._variable(node)])

    def _match(self, node: Node) -> Code:
        """`match x { Value::Object(map) => map, … }` only unwraps. Other matches are not decided."""
        first = wording(child(slot(node, "body"), "match_arm"))
        unwraps = re.match(r"[\w:]*\b(Some|Ok|Object)\((\w+)\) => ([\w:]+\()?\2\b", first)
        return self._first(node) if unwraps else self._opaque(node)

    def _assignment(self, node: Node) -> Code:
        target, value = self._first(node), self._last(node)
        if _operator(node) == "+=":
            value = Call("+", [target, value])
        if isinstance(target, Call) and target.name == "get":
            return Call("put", [*target.args, value], of=target.of)
        return Assign(target, value) if isinstance(target, Name) else value

    def _if(self, node: Node) -> Code:
        condition, then, otherwise = nodes.arms(node)
        return Branch(self._first(node), condition, self.code(then), self.code(otherwise))

    def _for(self, node: Node) -> Code:
        *_, pattern, over, body = [node, node, *parts_of(node)]
        names = re.findall(r"\w+", re.sub(r":[^,]*", "", text(pattern)))
        return Loop(names, self.code(over), self.code(body))

    def _return(self, node: Node) -> Code:
        label = slot(node, "label")
        return Return(self.code(next((item for item in parts_of(node) if item != label), None)))

    def _function(self, node: Node) -> Code:
        return next(iter(self._declare(node)), Call("?"))

    def _local_function(self, node: Node) -> Code:
        return Assign(Name(wording(slot(node, "name"))), self._function(node), declares=True)


def _key(node: Node) -> str:
    """A name, or the string in C#'s `["name"] = value`. Other keys keep their brackets."""
    return re.sub(r'^\["(.*)"\]$', r"\1", text(node))


def _operator(node: Node) -> str:
    return next((text(item) for item in node.children[1:] if "comment" not in item.type), "?")


def _types(node: Node) -> list[str]:
    return [text(item) for item in parts_of(child(node, "type_arguments", "type_argument_list"))]


_MAY_BE_NAMED = (
    *("value_argument", "argument", "attribute_argument", "element_value_pair"),
    *("field_initializer", "assignment_expression"),
)
_BY_METHOD: dict[Callable[[Lowering, Node], Code], str] = {
    Lowering._last: """parenthesized_expression expression_statement argument value_argument
        attribute_argument reference_expression await_expression else_clause arrow_expression_clause
        function_body global_statement collection_element expression_element bracketed_argument_list
        annotated_expression labeled_expression async_block property_delegate getter accessor_declaration""",
    Lowering._first: "postfix_unary_expression",
    Lowering._cast: "cast_expression as_expression type_cast_expression",
    Lowering._block: """block constructor_body local_declaration_statement local_variable_declaration
        variable_declaration compilation_unit""",
    Lowering._items: """array_expression tuple_expression array_initializer
        element_value_array_initializer collection_expression collection_literal initializer_expression""",
    Lowering._array: "array_creation_expression implicit_array_creation_expression",
    Lowering._spread: "spread_element spread_expression",
    Lowering._word: "identifier self this this_expression true false boolean_literal null_literal",
    Lowering._number: """integer_literal decimal_integer_literal number_literal real_literal
        float_literal decimal_floating_point_literal""",
    Lowering._character: "character_literal char_literal",
    Lowering._string: """string_literal raw_string_literal multiline_string_literal
        verbatim_string_literal interpolated_string_expression""",
    Lowering._member: """navigation_expression field_access member_access_expression field_expression
        generic_name scoped_identifier callable_reference method_reference member_binding_expression""",
    Lowering._class_literal: "class_literal typeof_expression",
    Lowering._invocation: "call_expression invocation_expression",
    Lowering._method: "method_invocation explicit_constructor_invocation",
    Lowering._creation: "object_creation_expression implicit_object_creation_expression struct_expression",
    Lowering._anonymous: "anonymous_object_creation_expression",
    Lowering._macro: "macro_invocation",
    Lowering._binary: "binary_expression infix_expression",
    Lowering._unary: "unary_expression prefix_unary_expression",
    Lowering._conditional_access: "conditional_access_expression",
    Lowering._index: "index_expression element_access_expression array_access",
    Lowering._variable: "let_declaration variable_declarator property_declaration",
    Lowering._let_condition: "let_condition",
    Lowering._match: "match_expression",
    Lowering._assignment: "assignment assignment_expression compound_assignment_expr",
    Lowering._if: " ".join(nodes.IFS[:-1]),
    Lowering._for: "for_statement for_expression enhanced_for_statement foreach_statement",
    Lowering._return: "return_statement return_expression",
    Lowering._function: "lambda_literal lambda_expression closure_expression object_literal",
    Lowering._local_function: "local_function_statement function_declaration function_item",
    Lowering.mark: "annotation",
}
_LOWER = {type_: method for method, types in _BY_METHOD.items() for type_ in types.split()}
# Rust's `x?` and Kotlin's `try { x }` share a name, and both have the value of their first part.
_LOWER["try_expression"] = Lowering._first
