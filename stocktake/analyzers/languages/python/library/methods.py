"""The methods of Python's strings, lists, sets and dicts."""

import itertools
import re
import string
from collections.abc import Callable
from functools import partial

from stocktake.analyzers.evaluation import access, containers
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import (
    concatenate,
    contains_any,
    negate,
    operate,
    truth,
)
from stocktake.analyzers.evaluation.plain import constant, method, pure, replaced, shallow_copy
from stocktake.analyzers.evaluation.values import (
    MISSING,
    UNKNOWN,
    Member,
    Native,
    Sequence,
    Table,
    Value,
    join,
)

_PURE_STRING_METHODS = (
    "capitalize casefold count endswith find index isalnum isalpha isdigit isidentifier islower isupper "
    "lower lstrip partition removeprefix removesuffix rfind rpartition rsplit rstrip split splitlines "
    "startswith strip swapcase title upper"
)
has_wide_field = re.compile(r"[%:][^{}%]{0,4}(?:\d{4}|\*)").search


def _format(machine: Machine, template: str, /, *args: Value, **keywords: Value) -> Value:
    pieces: list[Value] = []
    given, unnamed = {str(at): arg for at, arg in enumerate(args)} | keywords, itertools.count()
    for literal, field, _, _ in string.Formatter().parse(template):
        pieces.append(literal)
        if field is not None:
            head, *names = field.split(".")
            value = given.get(head or str(next(unnamed)), UNKNOWN)
            for name in names:
                value = access.attribute(machine, value, name)
            pieces.append(value)
    return concatenate(machine, pieces)


_STRING: dict[str, Native | Callable[..., Value]] = {
    **{name: pure(getattr(str, name)) for name in _PURE_STRING_METHODS.split()},
    "replace": pure(replaced),
    "format": _format,
    "format_map": lambda machine, template, table: _format(machine, template, **table.fields),
    "join": containers.joined,
    "encode": lambda machine, text, *args, **keywords: text,
    "decode": lambda machine, text, *args, **keywords: text,
}


def _combine(symbol: str, machine: Machine, target: Sequence, *others: Value) -> Value:
    for other in others:
        target = operate(machine, symbol, target, access.elements(machine, other))
    return target


def _overlaps(machine: Machine, target: Sequence, other: Value) -> Value:
    return containers.some(machine, other, lambda item: contains_any(machine, item, target))


def _is_subset(machine: Machine, target: Value, other: Value) -> Value:
    return containers.every(machine, target, lambda item: contains_any(machine, item, other))


_SEQUENCE: dict[str, Native | Callable[..., Value]] = {
    "append": containers.push,
    "add": containers.push,
    "insert": lambda machine, target, _, item: containers.push(machine, target, item),
    "extend": containers.extend,
    "update": containers.extend,
    "remove": containers.remove,
    "discard": containers.remove,
    "pop": lambda machine, target, position=-1: containers.take(machine, target, position),
    "popleft": lambda machine, target: containers.take(machine, target, 0),
    "clear": containers.clear,
    "copy": shallow_copy,
    "sort": constant(None),
    "reverse": constant(None),
    "union": partial(_combine, "|"),
    "difference": partial(_combine, "-"),
    "intersection": partial(_combine, "&"),
    "isdisjoint": lambda machine, target, other: negate(machine, _overlaps(machine, target, other)),
    "issubset": _is_subset,
    "issuperset": lambda machine, target, other: _is_subset(machine, other, target),
}


def _update(machine: Machine, table: Table, source: Value = MISSING, /, **keywords: Value) -> None:
    containers.fill(machine, table, source)
    containers.fill(machine, table, Table(keywords))


def _set_default(machine: Machine, table: Table, key: Value, default: Value = None) -> Value:
    if truth(machine, contains_any(machine, key, table)) or (isinstance(key, str) and key in table.fields):
        return access.index(machine, table, key)
    access.set_index(machine, table, key, default)
    return default


def _pop(machine: Machine, table: Table, key: Value, default: Value = MISSING) -> Value:
    value = access.index(machine, table, key, default)
    access.set_index(machine, table, key, MISSING)
    return join([(value, ())])


_TABLE: dict[str, Native | Callable[..., Value]] = {
    "get": lambda machine, table, key, default=None: access.index(machine, table, key, default),
    "keys": lambda machine, table: access.keys(table),
    "values": lambda machine, table: access.values(table),
    "items": lambda machine, table: access.pairs(table),
    "update": _update,
    "setdefault": _set_default,
    "pop": _pop,
    "copy": shallow_copy,
    "clear": containers.clear,
}


def member(owner: Value, name: str) -> Value:
    if type(owner) is Member and name in ("name", "value"):
        return owner.member_name if name == "name" else str.__str__(owner)
    methods = _STRING if isinstance(owner, str) else {Sequence: _SEQUENCE, Table: _TABLE}.get(type(owner), {})
    return method(methods[name], owner) if name in methods else MISSING
