"""JavaScript's and TypeScript's statements and modules, lowered to the intermediate form."""

from tree_sitter import Node

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.languages.grammars import parse, text
from stocktake.analyzers.languages.javascript.lowering.expressions import THIS, Expressions, string_value
from stocktake.analyzers.languages.lowering import (
    EXPORTS,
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
_HOISTED = ("function_declaration", "generator_function_declaration")
_DECLARING = ("lexical_declaration", "class_declaration", *_HOISTED)


def lower_module(grammar: str, source: bytes) -> ir.Node:
    return top_level(_Statements().statements(parts_of(parse(grammar, source).root_node)).body)


class _Statements(Expressions):
    on_expression_statement = on_else_clause = Lowering.inner

    def fresh(self) -> _Statements:
        return _Statements()

    def statements(self, nodes: list[Node], scoped: bool = False) -> ir.Block:
        def turn(node: Node) -> tuple[bool, bool]:
            """Functions are declared first, then come the imports."""
            declared = node.child_by_field_name("declaration") if node.type == "export_statement" else node
            return declared is None or declared.type not in _HOISTED, node.type != "import_statement"

        return ir.Block(self.each(sorted(nodes, key=turn)), scoped)

    def on_statement_block(self, node: Node) -> ir.Node:
        nodes = parts_of(node)
        return self.statements(nodes, any(child.type in _DECLARING for child in nodes))

    def on_ERROR(self, node: Node) -> ir.Node:
        return self.statements(parts_of(node))

    def on_lexical_declaration(self, node: Node) -> ir.Node:
        steps = []
        for declarator in parts_of(node):
            name, value = declarator.child_by_field_name("name"), declarator.child_by_field_name("value")
            if name is not None:
                lowered = self.lower(value)
                if isinstance(lowered, (ir.FunctionOf, ir.ClassOf)) and not lowered.name:
                    lowered.name = text(name)
                steps.append(self.destructure(name, lowered, declare=True))
        return steps[0] if len(steps) == 1 else ir.Block(steps)

    on_variable_declaration = on_lexical_declaration

    def on_function_declaration(self, node: Node) -> ir.Node:
        return ir.Assign(ir.Name(field_text(node, "name")), self.on_function_expression(node))

    on_generator_function_declaration = on_function_declaration

    def on_class_declaration(self, node: Node) -> ir.Node:
        return ir.Assign(ir.Name(field_text(node, "name")), self.on_class(node))

    on_abstract_class_declaration = on_class_declaration

    def on_enum_declaration(self, node: Node) -> ir.Node:
        entries: list[tuple[ir.Node | None, ir.Node]] = []
        for position, member in enumerate(parts_of(node.child_by_field_name("body"))):
            explicit = member.type == "enum_assignment"
            name = member.child_by_field_name("name") if explicit else member
            entries.append((self.key(name), self.field(member, "value") if explicit else ir.Const(position)))
        return ir.Assign(ir.Name(field_text(node, "name")), ir.MapOf(entries, line_of(node), attributes=True))

    def on_internal_module(self, node: Node) -> ir.Node:
        members = ir.Assign(EXPORTS, ir.MapOf([], line_of(node), attributes=True))
        body = self.statements(parts_of(node.child_by_field_name("body")))
        return ir.Assign(ir.Name(field_text(node, "name")), ir.Block([members, body, EXPORTS], scoped=True))

    def on_throw_statement(self, node: Node) -> ir.Node:
        return ir.Jump("raise", ir.NOTHING)

    def on_labeled_statement(self, node: Node) -> ir.Node:
        return ir.Breakable(self.field(node, "body"))

    def on_if_statement(self, node: Node) -> ir.Node:
        test, then = node.child_by_field_name("condition"), node.child_by_field_name("consequence")
        lines = line_of(node), lines_of(then or node)[1]
        return ir.If(
            self.lower(test), self.lower(then), self.field(node, "alternative"), condition_text(test), lines
        )

    def on_switch_statement(self, node: Node) -> ir.Node:
        subject = node.child_by_field_name("value")
        cases: list[Case] = []
        otherwise: ir.Node = ir.NOTHING
        waiting: list[Node] = []  # labels that fall through to the next body
        for case in parts_of(node.child_by_field_name("body")):
            waiting.append(case)
            statements = [child for child in case.children_by_field_name("body") if not child.is_extra]
            if not statements:
                continue
            body, labels = (
                self.statements(statements),
                [label.child_by_field_name("value") for label in waiting],
            )
            if None in labels:
                otherwise = body
            else:
                test = any_holds([ir.Operation("==", [_SUBJECT, self.lower(label)]) for label in labels])
                words = f"{condition_text(subject)} === {condition_text(labels[0])}"
                cases.append((test, body, words, (line_of(waiting[0]), lines_of(statements[-1])[1])))
            waiting = []
        return ir.Block(
            [ir.Assign(_SUBJECT, self.lower(subject)), ir.Breakable(chain(cases, otherwise))], scoped=True
        )

    def on_for_in_statement(self, node: Node) -> ir.Node:
        source, item = self.field(node, "right"), ir.Name("%item")
        if field_text(node, "operator") == "in":
            source = ir.helper("keys", source)
        target = node.child_by_field_name("left") or node
        bind = self.destructure(target, item, declare=node.child_by_field_name("kind") is not None)
        return ir.For(item, source, ir.Block([bind, self.field(node, "body")]), scoped=True)

    def on_for_statement(self, node: Node) -> ir.Node:
        return ir.Block([self.field(node, "initializer"), self.on_while_statement(node)], scoped=True)

    def on_while_statement(self, node: Node) -> ir.Node:
        return self._while(node, self.field(node, "body"))

    def _while(self, node: Node, body: ir.Node) -> ir.Node:
        condition = node.child_by_field_name("condition")
        test = (
            ir.Const(True)
            if condition is None or condition.type == "empty_statement"
            else self.lower(condition)
        )
        while isinstance(test, ir.Block) and len(test.body) == 1:
            test = test.body[0]
        return ir.While(
            test,
            body,
            self.field(node, "increment"),
            condition_text(condition),
            line_of(node),
        )

    def on_do_statement(self, node: Node) -> ir.Node:
        body = self.twice(node.child_by_field_name("body"))
        return ir.Block([ir.Breakable(body), self._while(node, body)])

    def on_try_statement(self, node: Node) -> ir.Node:
        handler, final = node.child_by_field_name("handler"), node.child_by_field_name("finalizer")
        caught = self.field(handler, "body") if handler else ir.Jump("raise", ir.NOTHING)
        return ir.Try(self.field(node, "body"), caught, self.field(final, "body") if final else ir.NOTHING)

    def on_import_statement(self, node: Node) -> ir.Node:
        clause = first_part(node)
        if clause is None or _types_only(node):
            return ir.NOTHING
        module = ir.Import(
            string_value(node.child_by_field_name("source") or clause.child_by_field_name("source"))
        )
        if clause.type == "import_require_clause":
            return ir.Assign(self.inner(clause), module)
        steps: list[ir.Node] = [module]
        for part in parts_of(clause) if clause.type == "import_clause" else ():
            if part.type == "identifier":
                steps.append(ir.Assign(ir.Name(text(part)), ir.Deferred(ir.helper("default", module))))
            elif part.type == "namespace_import":
                steps.append(ir.Assign(self.inner(part), module))
            else:
                steps += [
                    ir.Assign(ir.Name(alias), _taken(module, name)) for name, alias in _specifiers(part)
                ]
        return ir.Block(steps)

    def on_export_statement(self, node: Node) -> ir.Node:
        if _types_only(node):
            return ir.NOTHING
        declaration, source = node.child_by_field_name("declaration"), node.child_by_field_name("source")
        if any(child.type == "default" for child in node.children):
            return _export("default", self.lower(declaration or node.child_by_field_name("value")))
        if declaration is not None:
            lowered = self.lower(declaration)
            return ir.Block([lowered, *(_export(name, ir.Name(name)) for name in _declared_names(lowered))])
        clause = first_part(node)
        if source is None:
            if clause is not None and clause.type != "export_clause":  # `export = value`
                return ir.Assign(ir.Attr(ir.Name("module"), "exports"), self.lower(clause))
            return ir.Block(
                [_export(alias, ir.Deferred(ir.Name(name))) for name, alias in _specifiers(clause)]
            )
        module = ir.Import(string_value(source))
        if clause is not None and clause.type == "namespace_export":
            return _export(text(parts_of(clause)[0]), module)
        if clause is not None and clause.type == "export_clause":
            return ir.Block(
                [module, *(_export(alias, _taken(module, name)) for name, alias in _specifiers(clause))]
            )
        return ir.helper("export_all", module, EXPORTS)

    def on_class(self, node: Node) -> ir.Node:
        heritage = next((child for child in node.children if child.type == "class_heritage"), None)
        extends = first_part(heritage)
        if extends is not None and extends.type in ("extends_clause", "implements_clause"):
            extends = extends.child_by_field_name("value")
        members: list[ir.Node] = []
        statics: list[ir.Node] = []
        fields: list[ir.Node] = []
        constructor, decorators = None, []
        for member in parts_of(node.child_by_field_name("body")):
            key = self.key(member.child_by_field_name("name") or member.child_by_field_name("property"))
            static = any(child.type in ("static", "static get") for child in member.children)
            if member.type == "decorator":
                decorators.append(member)
            elif member.type == "class_static_block":
                statics.append(self.field(member, "body"))
            elif not isinstance(key, ir.Const):
                continue
            elif member.type == "method_definition" and key.value == "constructor":
                constructor = member
            elif member.type == "method_definition" and (method := self.method(member)) is not None:
                members.append(ir.Assign(ir.Name(key.value), self._decorated(method, decorators)))
                decorators = []
            elif member.type.endswith("field_definition") and member.child_by_field_name("value"):
                (statics if static else fields).append(
                    ir.Assign(ir.Attr(THIS, key.value), self.field(member, "value"))
                )
        if constructor is not None or fields:
            members.append(ir.Assign(ir.Name("constructor"), self._constructor(constructor or node, fields)))
        if statics:
            body = ir.Lazily(lambda: _body([], statics))
            setup = ir.FunctionOf("", *lines_of(node), body, uses_this=True)
            members.append(ir.Assign(ir.Name("%statics"), setup))
        bases = [self.lower(extends)] if extends is not None else []
        cls = ir.ClassOf(field_text(node, "name"), bases, ir.Block(members), line_of(node))
        return self._decorated(cls, node.children_by_field_name("decorator"))

    def _decorated(self, value: ir.Node, decorators: list[Node]) -> ir.Node:
        for decorator in reversed(decorators):
            value = ir.helper("decorate", self.inner(decorator), value, line=line_of(decorator))
        return value

    def _constructor(self, node: Node, fields: list[ir.Node]) -> ir.Node:
        """Fields are set once the base class's constructor has returned."""

        def lower() -> ir.Body:
            if node.type != "method_definition":
                forward = ir.Call(ir.Attr(ir.Super(THIS), "constructor"), [ir.Spread(ir.Name("args"))], 0)
                return _body([ir.Parameter("args", kind="rest")], [forward, *fields])
            inner = self.fresh()
            parameters, prologue = inner.parameters(node)
            statements = parts_of(node.child_by_field_name("body"))
            after = next((at + 1 for at, step in enumerate(statements) if text(step).startswith("super(")), 0)
            kept = [
                ir.Assign(ir.Attr(THIS, field_text(parameter, "pattern")), self.field(parameter, "pattern"))
                for parameter in parts_of(node.child_by_field_name("parameters"))
                if any(child.type in ("accessibility_modifier", "readonly") for child in parameter.children)
            ]
            code = [
                *prologue,
                inner.statements(statements[:after]),
                *kept,
                *fields,
                inner.statements(statements[after:]),
            ]
            return _body(parameters, code)

        return ir.FunctionOf("constructor", *lines_of(node), ir.Lazily(lower), uses_this=True)


def _body(parameters: list[ir.Parameter], steps: list[ir.Node]) -> ir.Body:
    return ir.Body(parameters, ir.Lazily(lambda: ir.Block(steps)))


def _types_only(node: Node) -> bool:
    return any(child.type == "type" for child in node.children)


def _specifiers(clause: Node | None) -> list[tuple[str, str]]:
    named = (item for item in parts_of(clause) if not _types_only(item))
    return [(name, field_text(item, "alias") or name) for item in named if (name := field_text(item, "name"))]


def _taken(module: ir.Node, name: str) -> ir.Node:
    return ir.Deferred(ir.helper("default" if name == "default" else "named", module, ir.Const(name)))


def _export(name: str, value: ir.Node) -> ir.Node:
    return ir.Assign(ir.Attr(EXPORTS, name), value)


def _declared_names(node: ir.Node) -> list[str]:
    if isinstance(node, ir.Block):
        return [name for step in node.body for name in _declared_names(step)]
    if isinstance(node, ir.Assign) and isinstance(node.target, ir.Name) and node.target.id[0] != "%":
        return [node.target.id]
    return []
