"""How a grammar is described to the reader.

Tables are keyed by node type, and point at a node's children with *selectors*. A selector is any number of
paths with spaces between them, and a path is steps with `/` between them. A step is a field's name, `@type`
for the children of a type, `*` for all named children, a position among those, `>` for the next named
sibling, `..` for the parent, or `.`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from stocktake.analyzers.facts import Import
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.nodes import parts_of


class Type(NamedTuple):
    name: str = "name"  # an anonymous class has none
    bases: str = ""
    inside: str = "body"
    modifiers: tuple[str, ...] = ()


class Function(NamedTuple):
    name: str = "name"  # a lambda has none
    params: str = "parameters/*"
    returns: str = ""
    body: str = "body"
    called: str = ""  # a name to use in place of the written one
    decorator: str = ""


class Variable(NamedTuple):
    names: str = "name"
    type: str = "type"
    values: str = "value"
    each: bool = False  # the last name takes each element of the value
    many: bool = False  # it holds any number of its type
    made: bool = False  # declaring it makes a value of its type


class Member(NamedTuple):
    owner: str
    name: str


class Declared(NamedTuple):
    """What a language's own rules are told of a definition."""

    node: Node
    name: str
    annotations: Mapping[str, str]  # by last name, each as written


class Traits(NamedTuple):
    """What they answer."""

    modifiers: Sequence[str] = ()
    role: str = ""  # "test" or "setup"
    skipped: bool = False  # on a class, this holds for all its tests
    receiver: str = ""
    owner: Node | None = None  # the type of a method that is declared outside it
    extends: Node | None = None  # the type that `this` has in an extension function


@dataclass(frozen=True, kw_only=True)
class Syntax:
    types: Mapping[str, Type]
    functions: Mapping[str, Function]
    variables: Mapping[str, Variable]
    traits: Callable[[Declared], Traits]
    imports: Mapping[str, Callable[[Node], Iterable[Import]]]
    namespaces: Mapping[str, str] = field(default_factory=dict)  # to the name
    constants: Mapping[str, str] = field(default_factory=dict)  # of an enum, to the name
    annotations: Callable[[Node], list[Node]] = lambda _: []
    annotation_arguments: str = ""
    # Expressions, and types, which are read as the expressions that name them.
    names: Set[str]
    keywords: Mapping[str, str] = field(default_factory=dict)  # to the chain that they stand for
    members: Mapping[str, Member]
    calls: Mapping[str, str]  # to what is called or constructed
    arguments: str = "."  # of a call, where it can do without them
    elements: Mapping[str, str]  # to what is indexed
    casts: Mapping[str, str]  # to the type
    wrappers: Mapping[str, str]  # to the one child that says what it is
    arrays: Mapping[str, str]  # types, to the type of their elements
    generics: Mapping[str, str] = field(default_factory=dict)  # types, to their arguments
    # What no table can say: the chains in a node, each with its place. With no chain, the place is read.
    special: Mapping[str, Callable[[Node], Iterable[tuple[str, Node]]]] = field(default_factory=dict)
    only: Mapping[str, str] = field(default_factory=dict)  # to the children that are code
    strings: Set[str]
    branches: Set[str]
    # The standard library, by name.
    boxes: tuple[str, ...] = ()  # how the names end of generic types that stand for their first argument
    collections: Set[str] = frozenset()  # generic types that hold their last argument
    same_value: Set[str] = frozenset()  # methods that give back what they are called on, or unbox it


def select(node: Node, selector: str) -> list[Node]:
    found: list[Node] = []
    for path in _paths(selector):
        nodes = [node]
        for step in path:
            nodes = step(nodes[0]) if len(nodes) == 1 else [each for held in nodes for each in step(held)]
        found += nodes
    return found


def first(node: Node, selector: str) -> Node | None:
    found = select(node, selector)
    return found[0] if found else None


def written(node: Node, selector: str) -> str:
    found = first(node, selector)
    return text(found) if found else ""


_Step = Callable[[Node], list[Node]]


@cache
def _paths(selector: str) -> list[list[_Step]]:
    return [[_step(step) for step in path.split("/") if step != "."] for path in selector.split()]


def _step(step: str) -> _Step:
    if step == "..":
        return lambda node: [node.parent] if node.parent else []
    if step == ">":
        return _following
    if step == "*":
        return parts_of
    if step.startswith("@"):
        kind = step[1:]
        return lambda node: [child for child in node.children if child.type == kind]
    if step.lstrip("-").isdigit():
        position = slice(int(step), int(step) + 1 or None)
        return lambda node: parts_of(node)[position]
    return lambda node: [child for child in node.children_by_field_name(step) if child.is_named]


def _following(node: Node) -> list[Node]:
    after = node.next_named_sibling
    while after and after.is_extra:
        after = after.next_named_sibling
    return [after] if after else []
