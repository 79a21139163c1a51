"""Functions, classes and interfaces, and object literals, which count as classes."""

from tree_sitter import Node

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.javascript.facts.nodes import FUNCTIONS, key_name, unwrapped
from stocktake.analyzers.languages.javascript.facts.patterns import bind
from stocktake.analyzers.languages.javascript.facts.types import type_chains
from stocktake.analyzers.languages.javascript.facts.walk import Handler, Scope, Walk
from stocktake.analyzers.languages.nodes import field_text, line_of, parts_of

_METHODS = FUNCTIONS | {"method_definition"}
_MEMBERS = ("pair", "method_definition", "shorthand_property_identifier")
_FIELDS = ("public_field_definition", "field_definition")
_PROPERTY_MODIFIERS = ("accessibility_modifier", "override_modifier", "readonly")


def read_function(walk: Walk, scope: Scope, node: Node, first_argument: str = "") -> None:
    """Read a function into its definition. `first_argument` is the chain of what it will be given."""
    definition, body = scope.definition, node.child_by_field_name("body")
    if name := node.child_by_field_name("name"):
        definition.line = line_of(name)
    if scope.outer and scope.outer.definition.kind is Kind.CLASS and definition.kind is Kind.FUNCTION:
        definition.receiver = "this"
    with walk.inside(scope, node):
        parameters = parts_of(node.child_by_field_name("parameters"))
        parameters = parameters or node.children_by_field_name("parameter")
        values = iter([first_argument])
        definition.params = tuple(
            name for each in parameters for name in _parameter(walk, each, next(values, ""))
        )
        scope.returns += type_chains(node.child_by_field_name("return_type"))
        if body is None or body.type == "statement_block":
            statements = parts_of(body)
            definition.stub = _does_nothing(statements)
            definition.body_line = line_of(statements[0] if statements else node)
            walk.read(body)
        else:
            definition.body_line = line_of(body)
            read_result(walk, body)


def read_result(walk: Walk, node: Node) -> None:
    value = unwrapped(node)
    # The methods of an object that is returned run only if someone calls them.
    chain = read_object(walk, value) if value.type == "object" else walk.read(node)
    if chain:
        walk.scope.returns.append(chain)


def read_named(walk: Walk, name: str, value: Node, whole: Node, owner: Scope | None = None) -> bool:
    """Read a value as a definition with this name, if it is a function or a class."""
    value = unwrapped(value)
    if value.type in _METHODS:
        scope = walk.add(Kind.FUNCTION, name, whole, owner)
        if value.type == "method_definition" and any(part.type == "get" for part in value.children[:4]):
            scope.definition.decorators = ("property",)
        read_function(walk, scope, value)
    elif value.type == "class":
        _read_class(walk, walk.add(Kind.CLASS, name, whole, owner), value)
    else:
        return False
    return True


def read_object(walk: Walk, node: Node, name: str = "", handed_over: bool = False) -> str:
    """Gives the name of the class that stands for the object, or "" if nothing is known of its members."""
    owner, target = None, walk.target
    name = name or _made_up_name(walk)
    for member in node.named_children:
        if member.type not in _MEMBERS:
            walk.read(member)
            continue
        value = member.child_by_field_name("value") or member
        written = member.child_by_field_name("key") or member.child_by_field_name("name") or member
        kind = written.type
        if kind == "computed_property_name":
            walk.read(written)
        key = walk.target = walk.text(written) if kind == "property_identifier" else key_name(written)
        if unwrapped(value).type in _METHODS:
            owner = owner or walk.add_object(name, node)
            read_named(walk, key, value, member, owner)
            if handed_over:
                walk.refer(f"{name}.{key}" if key.isidentifier() else name, member)
        elif (chain := walk.read(value)) and not handed_over:
            owner = owner or walk.add_object(name, node)
            owner.add_field(key, [chain])
    walk.target = target
    return name if owner else ""


def _made_up_name(walk: Walk) -> str:
    """In braces, so that it hides no variable."""
    stem = walk.target if walk.target.isidentifier() else "object"
    name = f"{{{stem}}}"
    return f"{{{stem} {len(walk.scope.owners) + 1}}}" if name in walk.scope.owners else name


def _does_nothing(statements: list[Node]) -> bool:
    if len(statements) != 1:
        return not statements
    return statements[0].type == "throw_statement" and "notimplemented" in text(
        statements[0]
    ).lower().replace(" ", "")


def _parameter(walk: Walk, node: Node, value: str) -> list[str]:
    pattern = node.child_by_field_name("pattern")
    if pattern is None:
        return bind(walk, node, value)
    value = walk.read(node.child_by_field_name("value")) or value
    names = bind(walk, pattern, value, node.child_by_field_name("type"))
    if walk.scope.definition.name == "constructor" and any(
        p.type in _PROPERTY_MODIFIERS for p in node.children
    ):
        walk.scope.bindings += ((f"this.{name}", name) for name in names)
    return names


def decorate(walk: Walk, scope: Scope, decorators: list[Node]) -> None:
    for decorator in decorators:
        chain = walk.read(decorator.named_child(0))
        if chain and not chain.endswith("()"):
            walk.refer(chain + "()", decorator)
        scope.definition.decorators += (chain or "?",)
        scope.definition.start_line = min(scope.definition.start_line, line_of(decorator))


def _read_class(walk: Walk, scope: Scope, node: Node) -> None:
    definition = scope.definition
    if name := node.child_by_field_name("name"):
        definition.line = definition.body_line = line_of(name)
    decorate(walk, scope, node.children_by_field_name("decorator"))
    definition.bases = _bases(walk, node)
    with walk.inside(scope, node):
        decorators = []
        for member in getattr(node.child_by_field_name("body"), "named_children", ()):
            if member.type == "decorator":  # TypeScript's grammar puts those of a method beside it
                decorators.append(member)
                if walk.comment[1] == line_of(member) - 1:  # the method's comment is above its decorators
                    walk.comment = (walk.comment[0], member.end_point[0] + 1)
            elif member.type == "comment":
                walk.read(member)
            else:
                _member(walk, member, decorators + member.children_by_field_name("decorator"))
                decorators = []


def _member(walk: Walk, member: Node, decorators: list[Node]) -> None:
    kind, index = member.type, len(walk.scopes)
    name = key_name(member.child_by_field_name("name") or member.child_by_field_name("property"))
    value = member if kind == "method_definition" else member.child_by_field_name("value")
    if kind != "method_definition" and any(part.type == "static" for part in member.children):
        walk.scope.definition.modifiers = ("static",)
    if value and read_named(walk, name, value, member):
        decorate(walk, walk.scopes[index], decorators)
        if any(part.type == "accessibility_modifier" and text(part) != "public" for part in member.children):
            walk.scopes[index].definition.modifiers += ("private",)
    elif kind in _FIELDS:
        walk.target, before = name, len(walk.scope.references)
        chain = walk.read(value)
        declared = type_chains(member.child_by_field_name("type"))
        walk.scope.add_field(name, [*declared, chain] if chain else declared)
        hold(walk, f".{name}", before, chain)
        for decorator in decorators:
            walk.read(decorator)
    elif kind == "abstract_method_signature":
        read_function(walk, walk.add(Kind.FUNCTION, name, member), member)
    elif kind == "class_static_block":
        walk.read(member)


def hold(walk: Walk, name: str, first_reference: int, value: str) -> None:
    """A table of handlers: what it holds is used by whoever reads it, not by importing it."""
    held = [chain for chain, _ in walk.scope.references[first_reference:] if chain != value]
    # With a part of another table, such as `...Base.shape`, comes what that one holds.
    held += [chain.partition(".")[0] for chain in held if "(" not in chain and "[" not in chain]
    walk.scope.bindings += ((name, f"[{chain}]") for chain in held)


def _bases(walk: Walk, node: Node) -> tuple[str, ...]:
    heritage = next((part for part in node.named_children if part.type == "class_heritage"), None)
    bases = []
    for clause in parts_of(heritage):
        if clause.type == "implements_clause":
            bases += _type_names(clause)
            continue
        base = clause.child_by_field_name("value") or clause
        if base.type in ("identifier", "member_expression"):
            bases.append(text(base))
        elif chain := walk.read(base):  # a mixin
            bases.append(chain)
    return tuple(bases)


def _type_names(clause: Node) -> list[str]:
    chains = (chain for part in parts_of(clause) for chain in type_chains(part))
    return [chain.removesuffix("()") for chain in chains if chain.endswith("()")]


def _interface(walk: Walk, node: Node) -> str:
    """An interface or an object type has no code, but it says what its members are."""
    body = node.child_by_field_name("body") or node.child_by_field_name("value")
    if body is None or body.type not in ("interface_body", "object_type"):
        return ""
    scope = walk.add(Kind.CLASS, field_text(node, "name"), node)
    scope.definition.stub = True
    clauses = (part for part in node.named_children if part.type == "extends_type_clause")
    scope.definition.bases = tuple(name for clause in clauses for name in _type_names(clause))
    for member in body.named_children:
        if member.type == "property_signature":
            scope.add_field(field_text(member, "name"), type_chains(member.child_by_field_name("type")))
    return ""


def _class(walk: Walk, node: Node) -> str:
    name = field_text(node, "name") or _made_up_name(walk)
    _read_class(walk, walk.add(Kind.CLASS, name, node), node)
    return name


def _function_declaration(walk: Walk, node: Node) -> str:
    name = field_text(node, "name")
    # A function that is given a prototype is a class, and its own constructor.
    if name[:1].isupper() and name in walk.prototypes:
        owner = walk.add(Kind.CLASS, name, node)
        read_function(walk, walk.add(Kind.FUNCTION, "constructor", node, owner), node)
    else:
        read_function(walk, walk.add(Kind.FUNCTION, name, node), node)
    return ""


def read_callback(walk: Walk, node: Node, first_argument: str = "") -> str:
    read_function(walk, walk.add(Kind.CALLBACK, "", node), node, first_argument)
    return ""


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(FUNCTIONS, read_callback),
    **dict.fromkeys(("function_declaration", "generator_function_declaration"), _function_declaration),
    **dict.fromkeys(("class", "class_declaration", "abstract_class_declaration"), _class),
    **dict.fromkeys(("interface_declaration", "type_alias_declaration"), _interface),
    "object": lambda walk, node: read_object(walk, node, handed_over=True),
}
