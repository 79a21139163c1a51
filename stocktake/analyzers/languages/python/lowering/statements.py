"""Python's statements, lowered to the intermediate form."""

import re

from tree_sitter import Node

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.evaluation.values import PROBABLY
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
from stocktake.analyzers.languages.python.lowering.expressions import Expressions

_IMPORT_ERROR = re.compile(r"ImportError|ModuleNotFoundError").search
_SUBJECT = ir.Name("%subject")


def lower_module(grammar: str, source: bytes) -> ir.Node:
    return top_level(_Statements().each(parts_of(parse(grammar, source).root_node)))


class _Statements(Expressions):
    type_checking = False

    on_pass_statement = on_assert_statement = on_future_import_statement = Lowering.nothing
    on_expression_statement = Lowering.inner

    def on_block(self, node: Node) -> ir.Node:
        return ir.Block(self.each(parts_of(node)))

    on_ERROR = on_block

    def on_global_statement(self, node: Node) -> ir.Node:
        self.outer_names.update(map(text, parts_of(node)))
        return ir.NOTHING

    on_nonlocal_statement = on_global_statement

    def bind(self, target: ir.Node, value: ir.Node) -> ir.Node:
        return ir.Assign(target, value, not (isinstance(target, ir.Name) and target.id in self.outer_names))

    def on_assignment(self, node: Node) -> ir.Node:
        if node.child_by_field_name("right") is None:
            return ir.NOTHING
        return self.bind(self.field(node, "left"), self.field(node, "right"))

    def on_type_alias_statement(self, node: Node) -> ir.Node:
        return self.bind(self.field(node, "left"), ir.Deferred(self.field(node, "right")))

    def on_augmented_assignment(self, node: Node) -> ir.Node:
        target, symbol = self.field(node, "left"), field_text(node, "operator")[:-1]
        return self.bind(target, ir.helper("in_place", ir.Const(symbol), target, self.field(node, "right")))

    def on_delete_statement(self, node: Node) -> ir.Node:
        return ir.Delete(self.inner(node))

    def on_raise_statement(self, node: Node) -> ir.Node:
        return ir.Jump("raise", ir.NOTHING)

    def on_if_statement(self, node: Node) -> ir.Node:
        test = condition_text(node.child_by_field_name("condition"))
        if test.rpartition(".")[2] == "TYPE_CHECKING":
            self.type_checking = True
            hints = self.field(node, "consequence")
            self.type_checking = False
            return ir.Block(
                [hints, *(self.field(arm, "body") for arm in node.children_by_field_name("alternative"))]
            )
        if re.fullmatch(r"__name__ ?== ?.__main__.", test):
            script = ir.Assign(ir.Name("%main"), ir.Deferred(self.field(node, "consequence")))
            return ir.Block(
                [script, *(self.field(arm, "body") for arm in node.children_by_field_name("alternative"))]
            )
        cases: list[Case] = []
        for arm in (node, *node.children_by_field_name("alternative")):
            condition, body = arm.child_by_field_name("condition"), arm.child_by_field_name("consequence")
            if body is None:
                return chain(cases, self.field(arm, "body"))
            cases.append(
                (
                    self.lower(condition),
                    self.lower(body),
                    condition_text(condition),
                    (line_of(arm), lines_of(body)[1]),
                )
            )
        return chain(cases, ir.NOTHING)

    def on_match_statement(self, node: Node) -> ir.Node:
        subject = node.child_by_field_name("subject")
        cases: list[Case] = []
        for case in parts_of(node.child_by_field_name("body")):
            pattern = first_part(case)
            test = self._matches(pattern) if pattern else ir.OPAQUE
            if guard := case.child_by_field_name("guard"):
                test = ir.Logic("and", test, self.inner(guard), "")
            words = f"{condition_text(subject)} is {condition_text(pattern)}"
            cases.append((test, self.field(case, "consequence"), words, lines_of(case)))
        return ir.Block([ir.Assign(_SUBJECT, self.lower(subject)), chain(cases, ir.NOTHING)])

    def _matches(self, pattern: Node) -> ir.Node:
        if pattern.type == "case_pattern":
            inner = first_part(pattern)
            return self._matches(inner) if inner else ir.Const(True)
        if pattern.type == "union_pattern" and parts_of(pattern):
            return any_holds([self._matches(option) for option in parts_of(pattern)])
        if pattern.type == "dotted_name":
            head, *names = text(pattern).split(".")
            if not names:
                return ir.Block([ir.Assign(ir.Name(head), _SUBJECT), ir.Const(True)])
            value: ir.Node = ir.Name(head)
            for name in names:
                value = ir.Attr(value, name)
            return ir.Operation("==", [_SUBJECT, value])
        if pattern.type == "class_pattern":
            return ir.OPAQUE
        return ir.Operation("==", [_SUBJECT, self.lower(pattern)])

    def on_for_statement(self, node: Node) -> ir.Node:
        return ir.For(self.field(node, "left"), self.field(node, "right"), self.field(node, "body"))

    def on_while_statement(self, node: Node) -> ir.Node:
        test = node.child_by_field_name("condition")
        return ir.While(
            self.lower(test), self.field(node, "body"), ir.NOTHING, condition_text(test), line_of(node)
        )

    def on_try_statement(self, node: Node) -> ir.Node:
        clauses = {
            clause.type: parts_of(clause) for clause in reversed(parts_of(node)[1:]) if parts_of(clause)
        }
        otherwise, final = (
            self.lower(clauses[kind][-1]) if kind in clauses else ir.NOTHING
            for kind in ("else_clause", "finally_clause")
        )
        body: ir.Node = ir.Block([self.field(node, "body"), otherwise])
        caught = clauses.get("except_clause")
        if caught is None:
            return ir.Try(body, ir.Jump("raise", ir.NOTHING), final)
        first = first_part(node.child_by_field_name("body"))
        imported = text(first).split()[1:2] if first and "import" in first.type else []
        if not (imported and imported[0][0] != "." and _IMPORT_ERROR(text(caught[0]))):
            return ir.Try(body, self.lower(caught[-1]), final)
        # An optional dependency: the handler is what happens without it.
        handler = self.twice(caught[-1])
        return ir.Try(ir.If(ir.Const(PROBABLY), body, handler, f"{imported[0]} is installed"), handler, final)

    def on_with_statement(self, node: Node) -> ir.Node:
        steps = []
        for item in parts_of(first_part(node)):
            value = item.child_by_field_name("value")
            if value is not None and value.type == "as_pattern":
                target = self.lower(first_part(value.child_by_field_name("alias")))
                steps.append(self.bind(target, ir.helper("enter", self.inner(value))))
            else:
                steps.append(self.lower(value))
        return ir.Block([*steps, self.field(node, "body")])

    def on_import_statement(self, node: Node) -> ir.Node:
        steps = []
        for item in node.children_by_field_name("name"):
            module, alias = _imported(item)
            if not alias:
                steps.append(self._when_needed(ir.Import(module)))
                alias = module = module.partition(".")[0]
            steps.append(self.bind(ir.Name(alias), self._when_needed(ir.Import(module))))
        return ir.Block(steps)

    def on_import_from_statement(self, node: Node) -> ir.Node:
        module = ir.Import("".join(field_text(node, "module_name").split()))
        names = [_imported(item) for item in node.children_by_field_name("name")]
        if not names:
            return ir.helper("import_all", module)
        return ir.Block(
            [
                self.bind(
                    ir.Name(alias or name),
                    self._when_needed(ir.helper("import_name", module, ir.Const(name))),
                )
                for name, alias in names
            ]
        )

    def _when_needed(self, value: ir.Node) -> ir.Node:
        return ir.Deferred(value) if self.type_checking else value

    def on_decorated_definition(self, node: Node) -> ir.Node:
        binding = self.field(node, "definition")
        if isinstance(binding, ir.Assign):
            for decorator in reversed([child for child in parts_of(node) if child.type == "decorator"]):
                binding.value = ir.Decorate(self.inner(decorator), binding.value, line_of(decorator))
        return binding

    def on_function_definition(self, node: Node) -> ir.Node:
        def lower() -> ir.Body:
            parameters = self.parameters(node)
            inner = _Statements(parameters[0].name if parameters and _is_method(node) else self.receiver)
            body = node.child_by_field_name("body")
            code = ir.Lazily(lambda: inner.lower(body))
            if body is not None and b"yield" in (body.text or b""):
                code.get()  # to learn whether it is a generator
            return ir.Body(parameters, code, self._docstring(body), inner.yields)

        name = node.child_by_field_name("name") or node
        function = ir.FunctionOf(text(name), line_of(name), lines_of(node)[1], ir.Lazily(lower))
        function.asynchronous = node.children[0].type == "async"
        return self.bind(ir.Name(function.name), function)

    def on_class_definition(self, node: Node) -> ir.Node:
        name, body = field_text(node, "name"), node.child_by_field_name("body")
        bases, keywords = self.arguments(node.child_by_field_name("superclasses"))
        declared = [
            ir.Field(field_text(member, "left"), self.annotation(annotation))
            for statement in parts_of(body)
            if (member := first_part(statement)) and member.type == "assignment"
            if (annotation := member.child_by_field_name("type"))
        ]
        members = _Statements().lower(body)
        return self.bind(
            ir.Name(name),
            ir.ClassOf(name, bases, members, line_of(node), declared, self._docstring(body), keywords),
        )

    def _docstring(self, body: Node | None) -> str | None:
        statement = first_part(body)
        string = first_part(statement) if statement and statement.type == "expression_statement" else None
        if string is None or string.type not in ("string", "concatenated_string"):
            return None
        doc = self.lower(string)
        return doc.value if isinstance(doc, ir.Const) else None


def _imported(item: Node) -> tuple[str, str]:
    if item.type == "aliased_import":
        return field_text(item, "name"), field_text(item, "alias")
    return text(item), ""


def _is_method(node: Node) -> bool:
    around = node.parent
    while around is not None and around.type not in ("class_definition", "function_definition"):
        around = around.parent
    return around is not None and around.type == "class_definition"
