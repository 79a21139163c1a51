"""Between abstract values and plain Python data, so that pure functions can simply be run."""

from collections.abc import Callable
from typing import Any

from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import (
    CONSTANTS,
    MAX_LENGTH,
    bounded,
    over_options,
    without_none,
)
from stocktake.analyzers.evaluation.values import (
    UNKNOWN,
    Bound,
    Either,
    Native,
    Object,
    Sequence,
    Store,
    Table,
    Unknown,
    Value,
    doubt_in,
    hole,
    usual,
)


def from_plain(machine: Machine, data: Any) -> Value:
    machine.spend(1)
    if isinstance(data, CONSTANTS):
        return bounded(machine, data) if isinstance(data, str) else data
    if isinstance(data, (list, tuple)):
        return Sequence([from_plain(machine, item) for item in data], type(data).__name__)
    if isinstance(data, dict):
        if machine.dialect.keys_are_attributes:
            return Object({str(key): from_plain(machine, value) for key, value in data.items()})
        return Table({key: from_plain(machine, value) for key, value in data.items()})
    return UNKNOWN


def to_plain(machine: Machine, value: Value) -> Any:
    """Anything unknown inside becomes a string with a hole."""
    machine.spend(1)
    value = usual(value)
    if isinstance(value, CONSTANTS):
        return machine.weighed(value)  # a list that holds it many times may be written out
    if type(value) is Sequence:
        items = [to_plain(machine, item) for item in value.with_rest()]
        return tuple(items) if value.kind == "tuple" else items
    if type(value) in (Table, Object) and not getattr(value, "cls", None):
        return {key: to_plain(machine, item) for key, item in value.fields.items()}
    return hole(doubt_in(value) or UNKNOWN)


def deep_copy(machine: Machine, value: Value) -> Value:
    machine.spend(1)
    if type(value) is Sequence:
        copy = Sequence(kind=value.kind, rest=value.rest)
        for item, gate in value.entries():
            copy.add(deep_copy(machine, item), gate)
        return copy
    if type(value) is Either:
        return over_options(lambda option: deep_copy(machine, option), value)
    if type(value) is Table or (type(value) is Object and value.cls is None):
        store = shallow_copy(machine, value)
        store.fields = {key: deep_copy(machine, item) for key, item in value.fields.items()}
        return store
    return shallow_copy(machine, value)


def shallow_copy(machine: Machine, value: Value) -> Value:
    if type(value) is Sequence:
        return value.holding(value.items, value.kind)
    if type(value) is Either:
        return over_options(lambda option: shallow_copy(machine, option), value)
    if type(value) not in (Table, Object):
        return value
    copy: Store = Table(dict(value.fields), value.site)
    if type(value) is Object:
        copy = Object(copy.fields, value.site, value.cls)
        copy.model = value.model
    copy.gates, copy.rest = dict(value.gates), value.rest
    return copy


def pure(function: Callable[..., Any]) -> Native:
    """One of our own functions over plain data. Its result is no better known than its arguments."""

    def run(machine: Machine, *args: Value, **keywords: Value) -> Value:
        named = {key: to_plain(machine, value) for key, value in keywords.items()}

        def apply(*chosen: Value) -> Value:
            if unknown := next((arg for arg in chosen if isinstance(arg, Unknown)), None):
                return Unknown(unknown.kind, unknown.why)
            result = function(*(to_plain(machine, arg) for arg in chosen), **named)
            doubt = next(filter(None, map(doubt_in, chosen)), None)
            if doubt and not (isinstance(result, str) and doubt_in(result)):
                return doubt
            return from_plain(machine, result)

        return over_options(apply, *map(without_none, args))

    return Native(run)


def replaced(text: str, old: str, new: str, count: int = -1) -> str:
    if text.count(old) * len(new) > MAX_LENGTH:
        raise ValueError
    return text.replace(old, new, count)


def method(run: Callable[..., Value] | Native, owner: Value) -> Bound:
    return Bound(run if isinstance(run, Native) else Native(run), owner)


def constant(value: Value) -> Native:
    return Native(lambda machine, *args, **keywords: value)


def _exit(machine: Machine, *args: Value) -> None:
    machine.flow = "raise"


EXIT = Native(_exit)
IDENTITY = Native(lambda machine, value=None, *args, **keywords: value)
