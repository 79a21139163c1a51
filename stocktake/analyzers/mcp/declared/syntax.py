"""The one form that Rust, Java, Kotlin and C# are read into."""

import re
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

from stocktake.analyzers.findings import Place, Span
from stocktake.analyzers.languages.nodes import lines_of


@dataclass(slots=True)
class Constant:
    value: str | bool | float | None


@dataclass(slots=True)
class Name:
    name: str
    of: Code | None = None


@dataclass(slots=True)
class Call:
    """A call, a construction, an operator or an attribute. Syntax has a name that no function can have."""

    name: str
    args: list[Code] = field(default_factory=list)
    named: dict[str, Code] = field(default_factory=dict)
    of: Code | None = None
    types: list[str] = field(default_factory=list)
    line: int = 0


@dataclass(slots=True)
class Assign:
    target: Name
    value: Code
    declares: bool = False


@dataclass(slots=True)
class Branch:
    test: Code
    wording: str
    then: Code
    otherwise: Code


@dataclass(slots=True)
class Loop:
    names: list[str]
    over: Code
    body: Code


@dataclass(slots=True)
class Block:
    steps: list[Code]


@dataclass(slots=True)
class Return:
    value: Code


@dataclass(slots=True, eq=False)
class Declaration:
    kind: Literal["type", "function", "field"]
    name: str
    path: str
    node: Node
    line: int
    owner: Declaration | None = None
    type: str = ""  # of a field, or what a function returns
    marks: list[Call] = field(default_factory=list)  # attributes and annotations
    doc: str = ""
    modifiers: frozenset[str] = frozenset()
    params: list[Declaration] = field(default_factory=list)
    type_params: list[str] = field(default_factory=list)
    members: list[Declaration] = field(default_factory=list)
    bases: list[Call] = field(default_factory=list)
    body: Node | None = None  # a function's body, a field's value or a parameter's default
    code: Code | None = None  # the body, once lowered

    def mark(self, *names: str) -> Call | None:
        return next((mark for mark in self.marks if mark.name in names), None)

    @property
    def place(self) -> Place:
        return Place(self.path, self.line, self.name)

    @property
    def span(self) -> Span:
        return Span(self.path, self.line, lines_of(self.node)[1], self.name)


Code = Constant | Name | Call | Assign | Branch | Loop | Block | Return | Declaration


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def bare(type_: str) -> str:
    """`a.b.List<T>?` gives `List`."""
    words = re.findall(r"\w+", re.split(r"[<(]", type_, maxsplit=1)[0])
    return str(words[-1]) if words else ""


def inner(type_: str) -> str:
    """`Option<Vec<T>>` gives `Vec<T>`."""
    return type_.partition("<")[2].rpartition(">")[0].strip()


def negated(condition: str) -> str:
    if re.fullmatch(r"!?[\w.()]+", condition):
        return condition[1:] if condition.startswith("!") else f"!{condition}"
    return f"!({condition})"
