"""JavaScript's globals, and what its syntax needs beyond the intermediate form."""

import json
from functools import partial

from stocktake.analyzers.evaluation import access, containers
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.files import REMOTE, parse_data
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import (
    as_boolean,
    concatenate,
    contains,
    contains_any,
    over_options,
    update,
)
from stocktake.analyzers.evaluation.plain import IDENTITY, constant, deep_copy, pure, shallow_copy
from stocktake.analyzers.evaluation.values import (
    MISSING,
    PROBABLY_NOT,
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Foreign,
    Function,
    Lazy,
    Model,
    Native,
    Object,
    Sequence,
    Store,
    Table,
    Unknown,
    Value,
    doubt_in,
    options,
    usual,
)
from stocktake.analyzers.languages.javascript.library.methods import Pattern
from stocktake.analyzers.languages.javascript.library.zod import recognise_copy

LIBRARY = Library()
_CALLABLE = (Function, Bound, Native, Class)

for _name, _view in (("keys", access.keys), ("values", access.values), ("entries", access.pairs)):
    LIBRARY.add(Native(lambda machine, owner, view=_view: view(_by_index(owner))), f"global.Object.{_name}")
LIBRARY.add(LIBRARY.models["global.Object.keys"], "global.%keys", "global.Object.getOwnPropertyNames")
LIBRARY.add(IDENTITY, "global.Promise.resolve", "global.Promise.all")
LIBRARY.add(
    Native(lambda machine, pairs: containers.fill(machine, Object(), pairs)), "global.Object.fromEntries"
)
LIBRARY.add(Native(lambda machine, *_: Object()), "global.Object.create")
LIBRARY.add(
    Native(lambda machine, pairs=MISSING: containers.fill(machine, Table(), pairs)),
    "global.Map",
    "global.WeakMap",
)
LIBRARY.add(Native(partial(containers.copied, kind="set")), "global.Set", "global.WeakSet")
LIBRARY.add(Native(lambda machine, value="": concatenate(machine, [value])), "global.String")
LIBRARY.add(Native(lambda machine, value, *_: as_boolean(machine, value)), "global.Boolean")
LIBRARY.add(pure(lambda text, base=10: int(text)), "global.Number", "global.parseInt")
LIBRARY.add(pure(min), "global.Math.min")
LIBRARY.add(pure(max), "global.Math.max")
LIBRARY.add(Native(lambda machine, pattern, flags="": Pattern(pattern, flags)), "global.RegExp")
LIBRARY.add(Native(deep_copy), "global.structuredClone")
LIBRARY.add(Native(lambda machine, text, *_: parse_data(machine, text, "JSON")), "global.JSON.parse")
LIBRARY.add(
    pure(lambda data, *_: json.dumps(data, ensure_ascii=False, separators=(",", ":"))),
    "global.JSON.stringify",
)
LIBRARY.add(constant(REMOTE), "global.fetch")
LIBRARY.add(Native(lambda machine, function: Descriptor("getter", function)), "global.%getter")
LIBRARY.add(Native(lambda machine, function: Descriptor("class getter", function)), "global.%static_getter")
LIBRARY.add(Native(lambda machine, target, handler: target), "global.Proxy")


def _by_index(owner: Value) -> Value:
    return (
        Object({str(at): item for at, item in enumerate(owner.items)}) if type(owner) is Sequence else owner
    )


@LIBRARY.function("global.Object.assign")
def _assign(machine: Machine, target: Value, *sources: Value) -> Value:
    for option in options(target):
        for source in sources if isinstance(option, Store) else ():
            update(machine, option, source)
    return target


@LIBRARY.function("global.Object.defineProperty")
def _define_property(machine: Machine, target: Value, name: Value, descriptor: Object) -> Value:
    getter = descriptor.fields.get("get")
    if name != "__esModule":
        access.set_index(
            machine,
            target,
            name,
            Lazy(lambda: call(machine, Bound(getter, target), [])) if getter else descriptor.fields["value"],
        )
    recognise_copy(target)
    return target


@LIBRARY.function("global.Object.freeze", "global.Object.seal")
def _freeze(machine: Machine, target: Value) -> Value:
    recognise_copy(target)
    return target


@LIBRARY.function("global.Object.hasOwn", "global.Object.prototype.hasOwnProperty.call", "global.Reflect.has")
def _has_own(machine: Machine, owner: Value, key: Value) -> Value:
    return contains_any(machine, key, owner)


@LIBRARY.function("global.%in")
def _has(machine: Machine, key: Value, owner: Value) -> Value:
    def check(name: Value, option: Value) -> Value:
        cls = option.cls if type(option) is Object else option
        if type(cls) is Class and isinstance(name, str) and cls.find(name) is not MISSING:
            return True
        return False if type(option) is Sequence else contains(machine, name, option)

    return over_options(check, key, owner)


@LIBRARY.function("global.%without")
def _without(machine: Machine, owner: Value, *keys: Value) -> Value:
    copy = shallow_copy(machine, owner)
    for key in keys:
        access.set_index(machine, copy, key, MISSING)
    return copy


@LIBRARY.function("global.Array.isArray")
def _is_array(machine: Machine, value: Value) -> Value:
    return over_options(
        lambda option: PROBABLY_NOT if isinstance(option, Unknown) else type(option) is Sequence, value
    )


@LIBRARY.function("global.Array.from")
def _array_from(machine: Machine, source: Value, function: Value = None) -> Value:
    result = containers.copied(machine, source)
    return result if function is None else call(machine, access.attribute(machine, result, "map"), [function])


@LIBRARY.function("global.%typeof")
def _type_of(machine: Machine, value: Value) -> Value:
    def name(option: Value) -> Value:
        if isinstance(option, Unknown):
            return UNKNOWN
        if isinstance(option, str):
            return "string"
        if type(option) in _CALLABLE:
            return "function"
        return {type(None): "undefined", bool: "boolean", int: "number", float: "number"}.get(
            type(option), "object"
        )

    return over_options(name, value)


@LIBRARY.function("global.%instanceof")
def _instance_of(machine: Machine, value: Value, wanted: Value) -> Value:
    def check(option: Value) -> Value:
        if isinstance(option, Model):
            return option.operate("instanceof", wanted)
        if type(option) is Object and option.cls and type(wanted) is Class:
            return wanted in option.cls.lineage
        if type(wanted) is Foreign and wanted.name in ("Array", "Function"):
            return type(option) in ((Sequence,) if wanted.name == "Array" else _CALLABLE)
        return PROBABLY_NOT if doubt_in(option) or (type(option) is Object and option.cls) else False

    return over_options(check, value)


@LIBRARY.function("global.%new")
def _new(machine: Machine, maker: Value, *args: Value) -> Value:
    if type(maker) is not Function:
        return call(machine, maker, list(args))
    prototype = maker.fields.get("prototype")
    instance = Object(
        site=machine.site, cls=Class(maker.node.name, fields=prototype.fields if prototype else {})
    )
    result = call(machine, Bound(maker, instance), list(args))
    return result if isinstance(usual(result), Store) else instance


@LIBRARY.function("global.%decorate")
def _decorate(machine: Machine, decorator: Value, value: Value) -> Value:
    result = call(machine, decorator, [value])
    return result if type(result) is type(value) else value
