"""The methods of JavaScript's strings, arrays, maps, sets and functions."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from stocktake.analyzers.evaluation import access, containers
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.control import loop
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import (
    concatenate,
    negate,
    operate,
    over_options,
    text_of,
    truth,
)
from stocktake.analyzers.evaluation.patterns import replace, with_pattern
from stocktake.analyzers.evaluation.plain import IDENTITY, from_plain, method, pure
from stocktake.analyzers.evaluation.values import (
    MISSING,
    UNKNOWN,
    Bound,
    Class,
    Function,
    Model,
    Native,
    Object,
    Sequence,
    Table,
    Value,
    doubt_in,
    usual,
)

Methods = dict[str, Native | Callable[..., Value]]


class Pattern(Model):
    def __init__(self, source: Value, flags: str) -> None:
        self.source = source
        self.flags = "".join(flag for flag in flags if flag in "ims")
        self.everywhere = "g" in flags

    def attribute(self, machine: Machine, name: str) -> Value:
        if name == "test":
            return Native(lambda m, text: negate(m, operate(m, "==", _match(m, text, self), None)))
        return Native(lambda m, text: _match(m, text, self)) if name == "exec" else UNKNOWN


def _as_pattern(pattern: Value, flags: str = "") -> Pattern:
    return pattern if type(pattern) is Pattern else Pattern(doubt_in(pattern) or re.escape(pattern), flags)


def _match(machine: Machine, text: Value, pattern: Pattern) -> Value:
    def search(compiled: Any, string: str, timeout: float) -> Value:
        if pattern.everywhere:
            return from_plain(
                machine, [found[0] for found in compiled.finditer(string, timeout=timeout)] or None
            )
        found = compiled.search(string, timeout=timeout)
        return from_plain(machine, found and [found[0], *found.groups()])

    return with_pattern(machine, pattern.source, pattern.flags, text, search)


def _replace(flags: str, machine: Machine, text: str, old: Value, new: Value) -> Value:
    def expand(found: Any) -> str:
        if not isinstance(usual(new), str):
            return text_of(machine, usual(call(machine, new, [found[0], *found.groups()])))
        return re.sub(
            r"\$(\d|&)",
            lambda group: machine.weighed(found[int(group[1].replace("&", "0"))] or ""),
            usual(new),
        )

    pattern = _as_pattern(old, flags)
    return replace(machine, pattern.source, pattern.flags, text, expand, 0 if pattern.everywhere else 1)


def _split(machine: Machine, text: str, separator: Value, limit: Value = None) -> Value:
    if separator == "":
        return access.elements(machine, text)
    pattern = _as_pattern(separator)
    return with_pattern(
        machine,
        pattern.source,
        pattern.flags,
        text,
        lambda found, s, timeout: Sequence(found.split(s, timeout=timeout)[:limit]),
    )


def _slice(machine: Machine, owner: Value, start: Value = None, stop: Value = None) -> Value:
    return access.part(owner, usual(start), usual(stop))


def _same(machine: Machine, owner: Value, *args: Value) -> Value:
    return owner


_STRING: Methods = {
    "toLowerCase": pure(str.lower),
    "toUpperCase": pure(str.upper),
    "trim": pure(str.strip),
    "trimStart": pure(str.lstrip),
    "trimEnd": pure(str.rstrip),
    "startsWith": pure(str.startswith),
    "endsWith": pure(str.endswith),
    "indexOf": pure(str.find),
    "lastIndexOf": pure(str.rfind),
    "charAt": pure(lambda text, at=0: text[at : at + 1]),
    "padStart": pure(lambda text, width, fill=" ": text.rjust(min(width, 1000), fill)),
    "includes": lambda machine, text, part: operate(machine, "in", part, text),
    "concat": lambda machine, *pieces: concatenate(machine, list(pieces)),
    "replace": partial(_replace, ""),
    "replaceAll": partial(_replace, "g"),
    "split": _split,
    "match": _match,
    "at": access.index,
    "slice": _slice,
    "substring": _slice,
    "toString": _same,
    "normalize": _same,
}


def _on_each(machine: Machine, owner: Sequence, function: Value) -> Callable[[Value], Value]:
    positions = {id(item): at for at, item in reversed(list(enumerate(owner.items)))}
    return lambda item: call(machine, function, [item, positions.get(id(item), UNKNOWN), owner])


def _with_callback(action: Callable[..., Value]) -> Callable[..., Value]:
    return lambda machine, owner, function, *_: action(machine, owner, _on_each(machine, owner, function))


def _filter(machine: Machine, owner: Sequence, function: Value) -> Value:
    text = function.node.name if type(function) is Function else ""
    return containers.filtered(machine, owner, _on_each(machine, owner, function), text)


def _reduce(machine: Machine, owner: Sequence, function: Value, total: Value = MISSING) -> Value:
    def step(item: Value) -> None:
        nonlocal total
        total = item if total is MISSING else call(machine, function, [total, item])

    loop(machine, owner, step)
    return total


def _position(machine: Machine, owner: Sequence, test: containers.Action) -> Value:
    for at, item in enumerate(owner.items):
        verdict = truth(machine, test(item))
        if verdict is not False:
            return at if verdict else UNKNOWN
    return owner.rest or -1


def _add(machine: Machine, owner: Sequence, *items: Value) -> Value:
    containers.push(machine, owner, *items)
    return owner


def _includes(machine: Machine, owner: Value, item: Value) -> Value:
    return operate(machine, "in", item, owner)


_ARRAY: Methods = {
    **dict.fromkeys(("push", "unshift", "add"), _add),
    **dict.fromkeys(("includes", "has"), _includes),
    **dict.fromkeys(
        ("values", "keys", "reverse", "toSorted", "toArray"), lambda m, owner, *_: containers.copied(m, owner)
    ),
    **dict.fromkeys(("map", "forEach"), _with_callback(containers.mapped)),
    "flatMap": _with_callback(
        lambda m, owner, action: containers.flattened(m, containers.mapped(m, owner, action))
    ),
    "filter": _filter,
    "find": _with_callback(containers.first),
    "findIndex": _with_callback(_position),
    "indexOf": lambda m, owner, item: _position(m, owner, partial(operate, m, "==", item)),
    "some": _with_callback(containers.some),
    "every": _with_callback(containers.every),
    "reduce": _reduce,
    "flat": lambda machine, owner, depth=1: containers.flattened(machine, owner),
    "concat": containers.chained,
    "join": lambda machine, owner, separator=",": containers.joined(machine, separator, owner),
    "entries": containers.numbered,
    "splice": lambda machine, owner, start, count=0, *items: _add(machine, owner, *items),
    "slice": _slice,
    "sort": _same,
    "at": access.index,
    "pop": lambda machine, owner: containers.take(machine, owner, -1),
    "shift": lambda machine, owner: containers.take(machine, owner, 0),
    "delete": containers.remove,
    "clear": containers.clear,
}


def _set(machine: Machine, owner: Table, key: Value, value: Value = MISSING) -> Value:
    access.set_index(machine, owner, key, value)
    return owner


_MAP: Methods = {
    "get": lambda machine, owner, key: access.index(machine, owner, key, None),
    "set": _set,
    "delete": _set,
    "has": _includes,
    "keys": lambda machine, owner: access.keys(owner),
    "values": lambda machine, owner: access.values(owner),
    "entries": lambda machine, owner: access.pairs(owner),
    "forEach": lambda m, owner, f: containers.mapped(
        m, owner, lambda pair: call(m, f, access.elements(m, pair).items[::-1])
    ),
    "clear": containers.clear,
}


def _bound(function: Value, this: Value) -> Value:
    inner = function.function if type(function) is Bound else function
    if type(inner) is Function:
        return Bound(inner, this) if inner.node.uses_this else inner
    return function


def _bind(machine: Machine, function: Value, this: Value = None, *first: Value) -> Value:
    function = _bound(function, this)
    return Native(lambda m, *args: call(m, function, [*first, *args])) if first else function


_FUNCTION: Methods = {
    "bind": _bind,
    "call": lambda machine, function, this=None, *args: call(machine, _bound(function, this), list(args)),
    "apply": lambda m, function, this=None, args=None: call(
        m, _bound(function, this), access.elements(m, args).items
    ),
}
# `await` is not modelled: a promise is its own result.
_ANY: Methods = {
    "then": lambda machine, value, function, *_: call(machine, function, [value]),
    "catch": IDENTITY,
    "finally": IDENTITY,
    "hasOwnProperty": _includes,
}
_METHODS = {Sequence: _ARRAY, Table: _MAP, Function: _FUNCTION, Bound: _FUNCTION, Native: _FUNCTION}


def member(machine: Machine, owner: Value, name: str) -> Value:
    kind = type(owner)
    if name in ("length", "size") and (kind in (Sequence, Table) or isinstance(owner, str)):
        return over_options(partial(containers.length, machine), owner)
    if name == "name" and kind in (Class, Function):
        return owner.name if kind is Class else owner.node.name
    if name == "prototype" and kind is Function:
        return owner.fields.setdefault(name, Object())
    if name == "prototype" and kind is Class and owner.scope is not None:
        return Object(owner.fields, cls=owner)
    run = (_STRING if isinstance(owner, str) else _METHODS.get(kind, {})).get(name) or _ANY.get(name)
    return MISSING if run is None else method(run, owner)
