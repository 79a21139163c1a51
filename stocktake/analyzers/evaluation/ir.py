"""The intermediate form. Every evaluated language is lowered to these nodes."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

_SHORT_LINES = 3


class Line(int):
    """A line's number. It has a type of its own so that code can be compared without its lines."""

    path = ""  # given only where the file is not the one that is being lowered


class Lazily[T]:
    """Most code is never run, so it is lowered on first need. Until then, no result depends on it."""

    __slots__ = ("_lower", "_lowered", "needed")

    def __init__(self, lower: Callable[[], T]) -> None:
        self._lower = lower
        self._lowered: T | None = None
        self.needed = False

    def get(self) -> T:
        if self._lowered is None:
            self.needed = True
            self._lowered = self._lower()
        return self._lowered


class Node(Struct, eq=False, tag=True, array_like=True):
    pass


class Const(Node):
    value: Any


class Name(Node):
    id: str


class Attr(Node):
    owner: Node
    name: str


class Index(Node):
    owner: Node
    key: Node


class Spread(Node):
    value: Node


class Call(Node):
    callee: Node
    args: list[Node]
    line: int
    keywords: list[tuple[str | None, Node]] = []  # a None name spreads a mapping


class Decorate(Node):
    """A call whose result stands in for its argument. If the result is unknown, the argument stays."""

    decorator: Node
    value: Node
    line: int


class ListOf(Node):
    items: list[Node]
    kind: str = "list"


class MapOf(Node):
    entries: list[tuple[Node | None, Node]]  # a None key spreads a mapping
    line: int
    attributes: bool = False  # an object with attributes, not a keyed container


class Template(Node):
    parts: list[Node]


class Operation(Node):
    operator: str
    operands: list[Node]


class Logic(Node):
    operator: Literal["and", "or", "??"]
    left: Node
    right: Node
    text: str  # of the left side


class If(Node):
    """A statement, or an expression with the value of the arm taken."""

    test: Node
    then: Node
    otherwise: Node
    text: str  # of the test
    lines: tuple[int, int] | None = None  # of `then`, where it could be a dispatcher's branch


class Assign(Node):
    target: Node  # Name, Attr, Index, or a ListOf those to unpack into
    value: Node
    declare: bool = True  # false: a name belongs to the scope that already has it


class Delete(Node):
    target: Node


class Block(Node):
    """Has the value of its last statement."""

    body: list[Node]
    scoped: bool = False


class For(Node):
    target: Node
    iterable: Node
    body: Node
    scoped: bool = False  # each turn has its own variables


class While(Node):
    test: Node
    body: Node
    step: Node
    text: str
    line: int


class Jump(Node):
    kind: Literal["return", "break", "continue", "raise"]
    value: Node


class Breakable(Node):
    """What a `break` leaves, other than a loop."""

    body: Node


class Yield(Node):
    value: Node  # a Spread yields each element


class Try(Node):
    body: Node
    handler: Node
    final: Node


class Parameter(Struct, array_like=True):
    name: str
    default: Node | None = None
    annotation: Node | None = None
    kind: Literal["plain", "keyword", "rest", "keywords"] = "plain"
    early: bool = False  # the default is taken where the function is defined


class Body(Struct):
    parameters: list[Parameter]
    code: Lazily[Node]
    doc: str | None = None
    generator: bool = False


class FunctionOf(Node):
    name: str
    line: int
    end_line: int
    body: Lazily[Body]
    uses_this: bool = False
    asynchronous: bool = False
    inline: bool = False  # part of the code around it, such as a comprehension
    is_short: bool = False  # the evaluator must not measure lines itself, since they may move

    def __post_init__(self) -> None:
        self.is_short = self.end_line - self.line <= _SHORT_LINES


class Declare(Node):
    """A function at the top of a module. It costs no step, so unless it is named, it changes no result."""

    name: str
    lines: tuple[int, int]
    statement: Node


class Field(Struct):
    """A declared member of a class or a struct."""

    name: str
    annotation: Node
    tag: str = ""
    embedded: bool = False


class ClassOf(Node):
    name: str
    bases: list[Node]
    body: Node
    line: int
    declared: list[Field] = []
    doc: str | None = None
    keywords: list[tuple[str | None, Node]] = []


class Super(Node):
    receiver: Node


class Import(Node):
    module: str


class Deferred(Node):
    """A value that is worked out when its name is first read."""

    value: Node


NOTHING = Const(None)
OPAQUE = Node()  # an expression that we do not model


def helper(name: str, *args: Node, line: int = 0) -> Call:
    """A call of what a language's library provides for its own syntax. No program can spell the name."""
    return Call(Name("%" + name), list(args), line)
