"""Abstract values. Constants are Python's own None, bool, int, float and str."""

import itertools
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from stocktake.analyzers.evaluation import ir
lazy from stocktake.analyzers.evaluation.dialect import Source
lazy from stocktake.analyzers.evaluation.machine import Machine

Value = Any
MISSING: Value = type("Missing", (), {})()
MAX_OPTIONS = 8

# Orders the making of values against the opening of branches: a branch undoes only writes to older values.
tick = itertools.count().__next__


class Site(NamedTuple):
    path: str
    line: int


class Condition(Struct, frozen=True, gc=False):
    serial: int
    text: str
    likely: bool  # whether it holds with default settings, as far as we can tell


Gate = tuple[Condition, ...]
_LIKELY = attrgetter("likely")


def holds_by_default(gate: Iterable[Condition]) -> bool:
    return all(map(_LIKELY, gate))


class Unknown:
    __slots__ = ("kind", "why")

    def __init__(self, kind: Literal["lost", "dynamic", "budget"], why: str) -> None:
        self.kind = kind
        self.why = why


UNKNOWN = Unknown("lost", "a value that could not be followed")
ARGUMENT = Unknown("lost", "an argument whose caller could not be found")
CUT_SHORT = Unknown("lost", "code that depends too much on run-time state to follow")
OUTSIDE = Unknown("dynamic", "input that exists only at run time")
EXHAUSTED = Unknown("budget", "code that was not finished within the step budget")

# A string that is known in part has one of these in place of each unknown piece.
HOLES = {"\ufffc": UNKNOWN, "\ufffb": OUTSIDE, "\ufffa": EXHAUSTED}
_HOLE_OF = {unknown.kind: hole for hole, unknown in HOLES.items()}


def hole(unknown: Unknown) -> str:
    return _HOLE_OF[unknown.kind]


def doubt_in(value: Value) -> Unknown | None:
    """The unknown that a value is, or that a string holds."""
    if isinstance(value, str):
        if not value.isascii():
            return next((unknown for mark, unknown in HOLES.items() if mark in value), None)
        return None
    return value if isinstance(value, Unknown) else None


class Foreign(Unknown):
    """Something from a library that has no model. It remembers its dotted path and what it was given."""

    __slots__ = ("args", "fields", "path", "site")

    def __init__(
        self,
        path: str,
        args: Iterable[Value] = (),
        fields: dict[str, Value] | None = None,
        site: Site | None = None,
    ) -> None:
        self.kind, self.why = "lost", "what a library returns"
        self.path = path[:200]
        self.args = list(args)
        self.fields = {} if fields is None else fields
        self.site = site

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def certain(self) -> bool:
        """A class or an instance of one, going by its capital: never None, never false."""
        name = self.path.rpartition(".")[2]
        return name[:1].isupper() and not name.isupper()


class Symbol(NamedTuple):
    """A library's name, as the key of a table."""

    path: str


class Either:
    """One of several values. The first is what default settings give."""

    __slots__ = ("each", "gates", "options")

    def __init__(self, options: list[Value], gates: list[Gate] | None = None, each: bool = False) -> None:
        self.options = options
        self.gates = gates or [()] * len(options)
        self.each = each  # any entry of a table: what follows is run once for each


PROBABLY = Either([True, False])
PROBABLY_NOT = Either([False, True])


def options(value: Value) -> list[Value]:
    return value.options if type(value) is Either else [value]


def usual(value: Value) -> Value:
    """The known value that comes closest to default settings."""
    if type(value) is not Either:
        return value
    for option in value.options:
        if option is not None and not isinstance(option, Unknown):
            return option
    return value.options[0]


def settable(default: Value) -> Value:
    """A setting: its default, or whatever the user gives."""
    return join([(default, ()), (OUTSIDE, ())])


def _identity(value: Value) -> object:
    kind = type(value)
    if kind is str or value is None:
        return value
    if kind is bool or isinstance(value, (str, int, float)):
        return kind, value
    if kind is Unknown or (kind is Foreign and not value.certain):
        return Unknown, value.kind
    return id(value)


def join(arms: Iterable[tuple[Value, Gate]], each: bool = False) -> Value:
    merged: dict[object, tuple[Value, Gate]] = {}
    for arm in arms:
        value, gate = arm
        if type(value) is Either:
            each = each or value.each
            for option, inner in zip(value.options, value.gates, strict=True):
                if (identity := _identity(option)) not in merged:
                    merged[identity] = option, (gate + inner)[:6]
        elif value is not MISSING:
            merged.setdefault(_identity(value), arm)
    kept = list(merged.values())
    if len(kept) > MAX_OPTIONS and not each:
        lists = [arm for arm in kept if type(arm[0]) is Sequence]
        if len(lists) > 1:
            kept = [(union(lists), ()), *(arm for arm in kept if type(arm[0]) is not Sequence)]
        if len(kept) > MAX_OPTIONS:
            kept[MAX_OPTIONS - 1 :] = [(UNKNOWN, ())]
    if len(kept) < 2:
        return kept[0][0] if kept else UNKNOWN
    choices, gates = zip(*kept, strict=True)
    return Either(list(choices), list(gates), each)


class Sequence:
    """A list, tuple or set. `rest` stands for further elements that are not known."""

    __slots__ = ("born", "gates", "items", "kind", "rest")

    def __init__(self, items: Iterable[Value] = (), kind: str = "list", rest: Unknown | None = None) -> None:
        self.items = list(items)
        self.kind = kind
        self.rest = rest
        self.gates: dict[int, Gate] = {}  # by id(), for elements that are there only under a condition
        self.born = tick()

    def add(self, item: Value, gate: Gate = ()) -> None:
        if self.kind != "set" or item not in self.items:
            self._append(item, gate)
        elif self.gates and not gate:
            self.gates.pop(id(self.items[self.items.index(item)]), None)

    def _append(self, item: Value, gate: Gate) -> None:
        self.items.append(item)
        if gate:
            self.gates[id(item)] = gate

    def extend(self, other: Sequence, gate: Gate = ()) -> Sequence:
        if self.kind == "set":
            present = {item: item for item in self.items}
            for item, inner in other.entries():
                if item not in present:
                    present[item] = item
                    self._append(item, gate + inner)
                elif not (gate or inner):
                    self.gates.pop(id(present[item]), None)
        elif gate or other.gates:
            for item, inner in other.entries():
                self._append(item, gate + inner)
        else:
            self.items += other.items
        self.rest = self.rest or other.rest
        return self

    def entries(self) -> list[tuple[Value, Gate]]:
        gates = self.gates
        if not gates:
            return list(zip(self.items, itertools.repeat(())))
        return [(item, gates.get(id(item), ())) for item in self.items]

    def with_rest(self) -> list[Value]:
        """The elements, then one unknown for any others."""
        return [*self.items, self.rest] if self.rest else list(self.items)

    def holding(self, items: Iterable[Value], kind: str = "list") -> Sequence:
        """The same elements, or some of them, rearranged."""
        copy = Sequence(items, kind, self.rest)
        copy.gates = dict(self.gates)
        return copy

    @property
    def exact(self) -> bool:
        return self.rest is None and not self.gates


def union(lists: list[tuple[Sequence, Gate]]) -> Sequence:
    """Every element of any of the lists. One that some list lacks keeps the gate of a list that has it."""
    seen: dict[object, list[tuple[Value, Gate, Gate]]] = {}
    merged = Sequence(kind=lists[0][0].kind)
    for sequence, gate in lists:
        merged.rest = merged.rest or sequence.rest
        for item, inner in sequence.entries():
            seen.setdefault(_identity(item), []).append((item, gate, inner))
    for found in seen.values():
        item, gate, inner = min(found, key=lambda entry: len(entry[2]))
        merged.add(
            item,
            inner or (() if len(found) >= len(lists) else next((own for _, _, own in found if own), gate)),
        )
    return merged


class Store:
    """Anything with named or keyed slots. Write to it through `Machine.write`."""

    __slots__ = ("born", "fields", "gates", "rest", "site")

    def __init__(self, fields: dict[Any, Value] | None = None, site: Site | None = None) -> None:
        self.fields = {} if fields is None else fields
        self.gates: dict[Any, Gate] = {}
        self.rest: Unknown | None = None
        self.site = site
        self.born = tick()


class Table(Store):
    """A dict or a map."""

    __slots__ = ("factory",)

    def __init__(self, fields: dict[Any, Value] | None = None, site: Site | None = None) -> None:
        Store.__init__(self, fields, site)
        self.factory: Callable[[], Value] | None = None  # makes the value of a missing key


class Object(Store):
    __slots__ = ("cls", "model")

    def __init__(
        self, fields: dict[Any, Value] | None = None, site: Site | None = None, cls: Class | None = None
    ) -> None:
        Store.__init__(self, fields, site)
        self.cls = cls
        self.model: Any = None  # what a library's model keeps about this object


class Scope(Store):
    __slots__ = ("of_class", "parent", "source")

    def __init__(self, parent: Scope | None, source: Source, of_class: bool = False) -> None:
        Store.__init__(self)
        self.parent = parent
        self.source = source
        self.of_class = of_class


class Function(Store):
    __slots__ = ("defaults", "node", "scope")

    def __init__(self, node: ir.FunctionOf, scope: Scope) -> None:
        Store.__init__(self, None, Site(scope.source.path, node.line))
        self.node = node
        self.scope = scope
        self.defaults: dict[str, Value] = {}


class Class(Store):
    __slots__ = ("bases", "declared", "lineage", "name", "open", "scope", "subclasses")

    def __init__(
        self, name: str, bases: Iterable[Value] = (), fields: dict[Any, Value] | None = None
    ) -> None:
        super().__init__(fields)
        self.name = name
        self.bases = list(bases)
        self.declared: list[ir.Field] = []
        self.scope: Scope | None = None  # where its annotations are read; None for a library's class
        self.subclasses: list[Class] = []
        known = [base for base in self.bases if type(base) is Class]
        self.open: bool = len(known) < len(self.bases) or any(base.open for base in known)
        # Keeping each ancestor's last occurrence gives C3's order for all but contrived hierarchies.
        ancestors = [ancestor for base in known for ancestor in base.lineage]
        self.lineage: list[Class] = [self, *reversed(dict.fromkeys(reversed(ancestors)))]

    def find(self, name: str, after: Class | None = None) -> Value:
        lineage = self.lineage
        for cls in lineage[lineage.index(after) + 1 :] if after and after in lineage else lineage:
            if name in cls.fields:
                return cls.fields[name]
        return MISSING


class Native:
    """A library's function, modelled in Python: `run(machine, *args, **keywords)`."""

    __slots__ = ("run",)

    def __init__(self, run: Callable[..., Value]) -> None:
        self.run = run


class Bound(Struct, frozen=True):
    function: Value
    receiver: Value


class Descriptor(NamedTuple):
    kind: Literal["static", "class", "getter", "class getter"]
    function: Value


class Inherited(NamedTuple):
    """What `super` stands for."""

    receiver: Value
    after: Class


class Lazy:
    __slots__ = ("compute", "value")

    def __init__(self, compute: Callable[[], Value]) -> None:
        self.compute = compute
        self.value: Value = MISSING

    def force(self) -> Value:
        if self.value is not MISSING:
            return self.value
        self.value = UNKNOWN  # what a circular definition sees
        result = MISSING
        try:
            result = self.compute()
        finally:
            # Such a result may only mean that an import cycle has not come round yet.
            self.value = MISSING if result is None or type(result) is Unknown else result
        return result


class Model:
    """A library's value with behaviour of its own, such as a path or a schema."""

    def attribute(self, machine: Machine, name: str) -> Value:
        return UNKNOWN

    def index(self, machine: Machine, key: Value) -> Value:
        return UNKNOWN

    def operate(self, operator: str, other: Value) -> Value:
        return UNKNOWN

    def text(self) -> str:
        return hole(UNKNOWN)


class Member(str):
    """A member of an enum of strings. It compares and joins as its value does."""

    member_name: str
    cls: Class


class Probe(str):
    """A tool's name, sent through a dispatcher to see where it is matched."""
