"""The types, functions and fields of one file, with their attributes. Bodies are lowered on demand."""

import html
import re
from collections.abc import Iterator
from typing import Literal

from tree_sitter import Node

from stocktake.analyzers.languages.grammars import language_of, parse, text
from stocktake.analyzers.languages.nodes import line_of, parts_of
from stocktake.analyzers.mcp.declared.lowering import Lowering
from stocktake.analyzers.mcp.declared.nodes import above, after, child, slot, wording
from stocktake.analyzers.mcp.declared.syntax import Block, Call, Code, Declaration, bare, words

INITIALIZER = "<init>"
LAMBDA = "<lambda>"
_TYPES = words(
    """class_declaration interface_declaration enum_declaration record_declaration struct_declaration
    object_declaration object_literal object_creation_expression struct_item enum_item impl_item
    trait_item annotation_type_declaration type_item"""
)
_FUNCTIONS = words(
    """function_declaration method_declaration function_item function_signature_item
    local_function_statement constructor_declaration secondary_constructor anonymous_initializer
    static_initializer lambda_literal lambda_expression closure_expression"""
)
_FIELDS = words(
    """field_declaration property_declaration constant_declaration const_item static_item enum_entry
    enum_constant enum_variant enum_member_declaration"""
)
_GROUPS = words(
    """namespace_declaration file_scoped_namespace_declaration declaration_list mod_item companion_object
    class_body enum_body_declarations preproc_if preproc_else preproc_elif ERROR"""
)
_BODIES = (
    *("class_body", "enum_class_body", "enum_body", "interface_body", "declaration_list"),
    *("field_declaration_list", "enum_variant_list", "enum_member_declaration_list"),
)
_PARAMETER_LISTS = (
    *("parameters", "formal_parameters", "parameter_list", "function_value_parameters", "class_parameters"),
    *("lambda_parameters", "closure_parameters", "inferred_parameters"),
)
_KOTLIN_TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type")
_BASE_LISTS = ("superclass", "super_interfaces", "extends_interfaces", "base_list", "delegation_specifiers")
_TEST_ONLY = re.compile(r"#\[\s*(cfg\s*\(\s*(all\s*\(\s*)?test\b|(\w+::)?test\b)").match


def only_for_tests(node: Node) -> bool:
    return any(item.type == "attribute_item" and _TEST_ONLY(text(item)) for item in above(node))


class Outline:
    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self._language = language_of(path) or ""
        self.root = parse(self._language, source).root_node
        self._lowering = Lowering(path, lambda node: list(self._declared(node, None)))
        self.top = list(self._inside(self.root, None))
        if statements := [node for node in parts_of(self.root) if node.type == "global_statement"]:
            code = Block([self.lower(node) for node in statements])
            self.top.insert(0, Declaration("function", "Main", path, self.root, 1, code=code))
        self.all = list(_flattened(self.top))

    def lower(self, node: Node | None) -> Code:
        return self._lowering.code(node)

    def code(self, declared: Declaration) -> Code | None:
        if declared.code is None and (body := declared.body):
            if body.type == "lambda_literal":
                declared.code = Block(
                    [self.lower(n) for n in parts_of(body) if n.type != "lambda_parameters"]
                )
            else:
                declared.code = self.lower(body)
            if isinstance(declared.code, Call) and declared.code.name == "new" and declared.code.of is None:
                declared.code.name = bare(declared.type) or "new"
        return declared.code

    def around(self, node: Node) -> Declaration | None:
        """The innermost declaration that holds a node."""
        found, level = None, self.top
        while holders := [d for d in level if d.node.start_byte <= node.start_byte < d.node.end_byte]:
            found, level = holders[-1], holders[-1].members
        return found

    def _inside(self, node: Node | None, owner: Declaration | None) -> Iterator[Declaration]:
        for item in node.named_children if node else ():  # `parts_of` would leave out what did not parse
            if self._language == "rust" and item.type != "attribute_item" and only_for_tests(item):
                continue
            yield from self._inside(item, owner) if item.type in _GROUPS else self._declared(item, owner)

    def _declared(self, node: Node, owner: Declaration | None) -> Iterator[Declaration]:
        if node.type in _TYPES:
            yield self._type(node, owner)
        elif node.type in _FUNCTIONS:
            yield self._function(node, owner)
        elif node.type in _FIELDS:
            holder = child(node, "variable_declaration") or node
            declarators = [item for item in parts_of(holder) if item.type == "variable_declarator"]
            yield from (self._field(node, item, owner) for item in declarators or [node])

    def _new(
        self,
        kind: Literal["type", "function", "field"],
        node: Node,
        name: Node | None,
        owner: Declaration | None,
    ) -> Declaration:
        line = line_of(name or node)
        declared = Declaration(
            kind, wording(name).removeprefix("r#").strip("`@"), self.path, node, line, owner
        )
        before = above(node)
        holders = [node, *before, *(n for n in parts_of(node) if n.type in ("modifiers", "attribute_list"))]
        for holder in holders:
            if child(holder, "attribute_target_specifier") is None:
                marks = [
                    n for n in parts_of(holder) if n.type in ("attribute", "annotation", "marker_annotation")
                ]
                declared.marks += map(self._lowering.mark, marks)
        for mark in declared.marks:
            mark.name = mark.name.removesuffix("Attribute")
        tokens = [n for holder in (node, child(node, "modifiers")) if holder for n in holder.children]
        declared.modifiers = frozenset(
            text(n) for n in tokens if not n.is_named or n.type.endswith("modifier")
        )
        declared.doc = _documentation(before, self._language)
        variables = parts_of(child(node, "type_parameters", "type_parameter_list"))
        declared.type_params = [wording(child(n, "identifier", "type_identifier")) for n in variables]
        return declared

    def _type(self, node: Node, owner: Declaration | None) -> Declaration:
        declared = self._new("type", node, slot(node, "name", "type"), owner)
        declared.name = bare(declared.name)
        declared.type = wording(slot(node, "type")) if node.type == "type_item" else ""
        declared.params = self._parameters(child(node, "primary_constructor") or node, declared)
        declared.members = list(self._inside(child(node, *_BODIES), declared))
        if trait := slot(node, "trait"):
            declared.bases.append(Call(bare(text(trait))))
        if node.type == "object_creation_expression":
            base = self._lowering.with_arguments(Call(declared.name), slot(node, "arguments"))
            declared.name, declared.bases = "", [base]
        for group in (item for item in parts_of(node) if item.type in _BASE_LISTS):
            for base_node in parts_of(child(group, "type_list") or group):
                if base_node.type == "argument_list" and declared.bases:
                    self._lowering.with_arguments(declared.bases[-1], base_node)
                else:
                    invoked = child(base_node, "constructor_invocation", "argument_list")
                    declared.bases.append(
                        self._lowering.mark(base_node) if invoked else Call(bare(text(base_node)))
                    )
        return declared

    def _function(self, node: Node, owner: Declaration | None) -> Declaration:
        declared = self._new("function", node, slot(node, "name"), owner)
        if node.type.endswith(("initializer", "constructor", "constructor_declaration")):
            declared.name = INITIALIZER
        declared.name = declared.name or LAMBDA
        declared.type = wording(slot(node, "returns", "type", "return_type"))
        declared.params = self._parameters(node, declared)
        declared.body = slot(node, "body") or child(node, "function_body", "block")
        if node.type == "lambda_literal":
            declared.body = node
        if base := child(node, "constructor_initializer"):
            declared.bases = [self._lowering.with_arguments(Call("super"), child(base, "argument_list"))]
        return declared

    def _field(self, node: Node, declarator: Node, owner: Declaration | None) -> Declaration:
        holder = child(node, "variable_declaration") or node
        name = slot(declarator, "name") or child(holder, "identifier")
        declared = self._new("field", node, name, owner)
        declared.type = wording(slot(holder, "type") or child(holder, *_KOTLIN_TYPES))
        getter = child(slot(node, "accessors"), "accessor_declaration")
        declared.body = (
            slot(declarator, "value")
            or after(declarator, "=")
            or child(node, "getter", "property_delegate")
            or (getter and slot(getter, "body"))
        )
        if owner and node.type.startswith("enum_"):
            declared.modifiers |= {"case"}
            call = Call(owner.name, line=declared.line)
            declared.code = self._lowering.with_arguments(
                call, child(node, "argument_list", "value_arguments")
            )
        return declared

    def _parameters(self, node: Node, owner: Declaration) -> list[Declaration]:
        listed = slot(node, "parameters") or child(node, *_PARAMETER_LISTS)
        if listed and listed.type not in _PARAMETER_LISTS:
            return [self._new("field", listed, listed, owner)]
        found: list[Declaration] = []
        modifiers = None
        for item in parts_of(listed):
            before = item.prev_sibling
            if item.type == "parameter_modifiers":
                modifiers = item
            elif before and before.type == "=" and found:
                found[-1].body = item
            elif before and before.type == "params":
                continue
            elif item.type not in ("self_parameter", "attribute_item"):
                found.append(self._parameter(item, modifiers, owner))
                modifiers = None
        return found

    def _parameter(self, node: Node, modifiers: Node | None, owner: Declaration) -> Declaration:
        name = slot(node, "name", "pattern") or child(node, "identifier", "variable_declarator") or node
        declared = self._new("field", node, name, owner)
        declared.type = wording(slot(node, "type") or child(node, *_KOTLIN_TYPES))
        declared.body = after(node, "=")
        declared.marks += [self._lowering.mark(n) for n in parts_of(modifiers) if n.type == "annotation"]
        is_bare = node.type == "identifier" and self._language == "csharp"  # the grammar unwraps `params`
        if is_bare or node.type == "spread_parameter" or "vararg" in wording(modifiers).split():
            declared.modifiers |= {"vararg"}
            declared.type = f"{declared.type}[]"
        return declared


def _flattened(declarations: list[Declaration]) -> Iterator[Declaration]:
    for declared in declarations:
        yield declared
        yield from _flattened(declared.members)


def _documentation(comments: list[Node], language: str) -> str:
    written = [line.strip() for node in comments for line in text(node).splitlines()]
    lines = [line[3:].strip() for line in written if line.startswith("///")]
    if language != "csharp":
        return "\n".join(filter(None, lines))
    sections = re.findall(r"<(summary|remarks)>(.*?)</\1>", " ".join(lines), re.DOTALL)
    return "\n".join(html.unescape(" ".join(re.sub(r"<[^>]*>", "", body).split())) for _, body in sections)
