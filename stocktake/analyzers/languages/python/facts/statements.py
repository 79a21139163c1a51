"""One walk over the statements of a Python file, which finds its definitions and imports."""

import re
from collections.abc import Callable

from msgspec.structs import replace
from tree_sitter import Node

from stocktake.analyzers.facts import Definition, FileFacts, Import, Kind
from stocktake.analyzers.languages.collecting import first_error, own_words
from stocktake.analyzers.languages.grammars import parse, text
from stocktake.analyzers.languages.python.facts.expressions import Code, type_chains
from stocktake.analyzers.languages.python.facts.runners import read_tests

_BRANCHES = frozenset(("if_statement", "elif_clause", "while_statement", "case_clause"))
_CLAUSES = frozenset(("block", "else_clause", "finally_clause", "try_statement", "match_statement", "ERROR"))
_INERT = frozenset(("pass_statement", "comment", "global_statement", "nonlocal_statement", "case_pattern"))
_DOCSTRINGS = ("string", "concatenated_string")
_TYPE_CHECKING = re.compile(rb"(\w+\.)?TYPE_CHECKING").fullmatch
_MAIN_GUARDS = (b'__name__=="__main__"', b'"__main__"==__name__')


def read_facts(grammar: str, source: bytes) -> FileFacts:
    root = parse(grammar, source).root_node
    reader = _Reader(source)
    module = Definition(Kind.MODULE, "", -1, 1, 1, 1, source.count(b"\n") + 1)
    reader.read_body(module, Code(source, 0), root, root)
    tests, exports = read_tests(reader.codes, reader.definitions)
    return FileFacts(reader.definitions, reader.imports, exports, tests, reader.unparsed or first_error(root))


def _running_statements(body: Node) -> list[Node]:
    """The statements of a body, without comments and the docstring."""
    statements = [node for node in body.named_children if not node.is_extra]
    first = statements[0].child(0) if statements else None
    return statements[1:] if first is not None and first.type in _DOCSTRINGS else statements


def _does_nothing(statements: list[Node]) -> bool:
    if len(statements) != 1:
        return not statements
    code = statements[0].text or b""
    return code in (b"pass", b"...") or code.startswith(b"raise NotImplementedError")


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.definitions: list[Definition] = []
        self.codes: list[Code] = []
        self.imports: list[Import] = []
        self.unparsed = 0
        self._nested: list[tuple[int, int]] = []  # byte ranges of definitions in the one being read

    def read_body(self, definition: Definition, code: Code, whole: Node, body: Node) -> None:
        self.definitions.append(definition)
        self.codes.append(code)
        siblings, self._nested = self._nested, []
        code.is_function = definition.kind is Kind.FUNCTION
        for statement in body.named_children:
            try:
                self._statement(statement, code)
            except RecursionError:
                self.unparsed = self.unparsed or statement.start_point[0] + 1
        code.finish(definition)
        definition.words = own_words(self.source, whole.start_byte, whole.end_byte, self._nested)
        siblings.append((whole.start_byte, whole.end_byte))
        self._nested = siblings

    def _statement(self, node: Node, code: Code) -> None:
        kind = node.type
        if kind == "expression_statement":
            for child in node.named_children:
                if child.type not in _DOCSTRINGS:
                    code.read(child)
        elif handler := _STATEMENTS.get(kind):
            handler(self, node, code)
        elif kind in _CLAUSES:
            self._parts(node, code)
        elif kind in _BRANCHES:
            self._branch(node, code)
        elif kind not in _INERT:
            code.read(node)

    def _parts(self, node: Node, code: Code) -> None:
        for child in node.named_children:
            self._statement(child, code)

    def _branch(self, node: Node, code: Code) -> None:
        parts = node.named_children
        if code.index == 0 and (parts[0].text or b"").replace(b" ", b"").replace(b"'", b'"') in _MAIN_GUARDS:
            # Importing a script does not run this, so it is a definition of its own.
            line = node.start_point[0] + 1
            main = Definition(Kind.CALLBACK, "__main__", 0, line, line, line + 1, node.end_point[0] + 1)
            self.read_body(main, Code(self.source, len(self.codes)), node, node)
            return
        code.complexity += 1
        for child in parts:
            before = len(self.imports)
            self._statement(child, code)
            if len(self.imports) > before and child.type == "block" and _TYPE_CHECKING(parts[0].text or b""):
                self.imports[before:] = [replace(each, loads=False) for each in self.imports[before:]]

    def _for(self, node: Node, code: Code) -> None:
        code.loop(node)
        for child in node.named_children[2:]:
            self._statement(child, code)

    def _except(self, node: Node, code: Code) -> None:
        code.complexity += 1
        self._statement(node.named_children[-1], code)  # naming an exception runs none of its code

    def _import(self, node: Node, code: Code) -> None:
        line = node.start_point[0] + 1
        origin = node.child_by_field_name("module_name")
        module = text(origin).replace(" ", "") if origin else ""
        names = node.children_by_field_name("name")
        if not names:
            self.imports.append(Import(module, "*", "", line))
        for item in names:
            words = text(item).split()
            name, alias = words[0], words[-1]
            if origin:
                self.imports.append(Import(module, name, alias, line))
            elif "." in alias:  # `import a.b` loads a.b and binds a
                top = name.partition(".")[0]
                self.imports += (Import(name, "", "", line), Import(top, "", top, line))
            else:
                self.imports.append(Import(name, "", alias, line))

    def _definition(self, whole: Node, outer: Code) -> None:
        node = whole.child_by_field_name("definition") or whole
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None or body is None:
            return
        statements = _running_statements(body)
        definition = Definition(
            Kind.CLASS if node.type == "class_definition" else Kind.FUNCTION,
            text(name),
            outer.index,
            name.start_point[0] + 1,
            whole.start_point[0] + 1,
            (statements[0] if statements else body).start_point[0] + 1,
            whole.end_point[0] + 1,
        )
        code = Code(self.source, len(self.codes))
        code.first = statements[0] if statements else None
        if node is not whole:
            code.decorators = [child for child in whole.named_children if child.type == "decorator"]
            definition.decorators = tuple(outer.decorator(child, code) for child in code.decorators)
        if definition.kind is Kind.CLASS:
            definition.bases = _bases(node, outer)
        else:
            self._signature(node, definition, code)
            definition.stub = _does_nothing(statements) or any(
                chain.endswith("overload") for chain in definition.decorators
            )
        self.read_body(definition, code, whole, body)

    def _signature(self, node: Node, definition: Definition, code: Code) -> None:
        parameters = node.child_by_field_name("parameters")
        names = [code.parameter(child) for child in parameters.named_children] if parameters else []
        definition.params = tuple(filter(None, names))
        is_method = self.definitions[definition.parent].kind is Kind.CLASS
        if is_method and definition.params and "staticmethod" not in definition.decorators:
            definition.receiver = definition.params[0]
        if declared := node.child_by_field_name("return_type"):
            code.returns += type_chains(declared.text or b"")


def _bases(node: Node, outer: Code) -> tuple[str, ...]:
    arguments = node.child_by_field_name("superclasses")
    bases = []
    for child in arguments.named_children if arguments else ():
        if child.type == "keyword_argument":
            outer.read(child)
        elif not child.is_extra:
            bases.append(outer.chain(child).removesuffix("[]"))
    return tuple(bases)


_STATEMENTS: dict[str, Callable[[_Reader, Node, Code], None]] = {
    "function_definition": _Reader._definition,
    "class_definition": _Reader._definition,
    "decorated_definition": _Reader._definition,
    "import_statement": _Reader._import,
    "import_from_statement": _Reader._import,
    "for_statement": _Reader._for,
    "except_clause": _Reader._except,
    "with_statement": _Reader._parts,
}
