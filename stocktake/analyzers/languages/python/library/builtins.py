"""Builtin functions, and what Python's syntax needs beyond the intermediate form."""

from functools import partial

from stocktake.analyzers.evaluation import access, containers
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.control import MAX_TURNS
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import (
    CONSTANTS,
    MAX_LENGTH,
    as_boolean,
    bounded,
    operate,
    over_options,
    text_of,
    update,
    without_none,
)
from stocktake.analyzers.evaluation.plain import EXIT, pure, to_plain
from stocktake.analyzers.evaluation.values import (
    EXHAUSTED,
    MISSING,
    PROBABLY,
    PROBABLY_NOT,
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Either,
    Foreign,
    Function,
    Member,
    Native,
    Object,
    Scope,
    Sequence,
    Table,
    Unknown,
    Value,
    doubt_in,
    join,
    options,
    usual,
)
from stocktake.analyzers.languages.python.library.methods import has_wide_field

LIBRARY = Library()


def _builtin_class(name: str, make: Native) -> Class:
    cls = Class(
        name,
        fields={"%new": Native(lambda machine, _, *args, **keywords: make.run(machine, *args, **keywords))},
    )
    LIBRARY.add(cls, "builtins." + name)
    return cls


def _text(machine: Machine, value: Value = "") -> Value:
    def convert(option: Value) -> Value:
        return option if type(option) is Unknown else str.__str__(text_of(machine, option))

    return over_options(convert, without_none(value))


def _dict(machine: Machine, source: Value = MISSING, /, **keywords: Value) -> Value:
    table = containers.fill(machine, Table(site=machine.site), source)
    table.fields.update(keywords)
    machine.watcher.made(table)
    return table


def _type(machine: Machine, value: Value, bases: Value = None, members: Value = None) -> Value:
    if bases is not None:
        return Class(value, bases.items, dict(members.fields))
    return _class_of(value) or UNKNOWN


_BUILTIN_CLASSES = {
    "str": _builtin_class("str", Native(_text)),
    "int": _builtin_class("int", pure(int)),
    "float": _builtin_class("float", pure(float)),
    "bool": _builtin_class("bool", Native(as_boolean)),
    "dict": _builtin_class("dict", Native(_dict)),
    "type": _builtin_class("type", Native(_type)),
    **{
        kind: _builtin_class(kind, Native(partial(containers.copied, kind=kind)))
        for kind in ("list", "tuple", "set")
    },
}
_BUILTIN_CLASSES["dict"].fields["fromkeys"] = Descriptor(
    "static",
    Native(
        lambda m, keys, value=None: _dict(m, containers.mapped(m, keys, lambda key: Sequence([key, value])))
    ),
)
LIBRARY.add(_BUILTIN_CLASSES["set"], "builtins.frozenset", "builtins.%set")
LIBRARY.add(
    _BUILTIN_CLASSES["dict"],
    "builtins.%dict",
    "builtins.frozendict",
    "collections.OrderedDict",
    "types.MappingProxyType",
)
LIBRARY.add(Class("object"), "builtins.object", "abc.ABC", "typing.Protocol")
LIBRARY.add(Class("Generic"), "typing.Generic")
ELLIPSIS = Object()
LIBRARY.add(ELLIPSIS, "builtins.Ellipsis")
LIBRARY.add(
    Native(lambda machine, value: over_options(partial(containers.length, machine), value)), "builtins.len"
)
LIBRARY.add(EXIT, "builtins.exit", "builtins.quit", "sys.exit", "os._exit")
LIBRARY.add(Native(containers.zipped), "builtins.zip")
LIBRARY.add(Native(containers.numbered), "builtins.enumerate")
LIBRARY.add(Native(containers.copied), "builtins.iter")
LIBRARY.add(Native(lambda machine, source, **_: containers.ordered(machine, source)), "builtins.sorted")
LIBRARY.add(
    Native(lambda machine, source: access.part(access.elements(machine, source), None, None, -1)),
    "builtins.reversed",
)
for _function in (min, max, abs, repr):
    LIBRARY.add(pure(_function), "builtins." + _function.__name__)
LIBRARY.add(pure(lambda number, digits=None: round(number, digits and max(digits, -20))), "builtins.round")
for _kind in ("static", "class"):
    LIBRARY.add(
        Native(lambda machine, function, kind=_kind: Descriptor(kind, function)), f"builtins.{_kind}method"
    )
LIBRARY.add(
    Native(lambda machine, function: Descriptor("getter", function)),
    "builtins.property",
    "functools.cached_property",
)


def _class_of(value: Value) -> Class | None:
    if type(value) in (Object, Member):
        return value.cls  # type: ignore[no-any-return]
    if type(value) is Sequence:
        return _BUILTIN_CLASSES[value.kind]
    names = {Table: "dict", Class: "type", bool: "bool", int: "int", float: "float"}
    return _BUILTIN_CLASSES.get("str" if isinstance(value, str) else names.get(type(value), ""))


@LIBRARY.function("builtins.issubclass")
def _is_subclass(machine: Machine, cls: Value, wanted: Value) -> Value:
    if type(wanted) is Sequence or (type(wanted) is Foreign and wanted.path == "typing.Union[]"):
        choices = Sequence(wanted.args) if isinstance(wanted, Foreign) else wanted
        return containers.some(machine, choices, partial(_is_subclass, machine, cls))
    if type(cls) is not Class:
        return PROBABLY_NOT
    if type(wanted) is Class:
        return (
            wanted in cls.lineage
            or wanted.name == "object"
            or (cls.open and wanted.scope is None and PROBABLY_NOT)
        )
    abstract = {"Mapping": ("dict",), "MutableMapping": ("dict",), "Sequence": ("list", "tuple", "str")}
    if type(wanted) is Foreign and cls.scope is None and wanted.name in abstract:
        return cls.name in abstract[wanted.name]
    return PROBABLY_NOT if cls.open or type(wanted) is not Foreign else False


@LIBRARY.function("builtins.isinstance")
def _is_instance(machine: Machine, value: Value, wanted: Value) -> Value:
    def check(option: Value) -> Value:
        if isinstance(option, Unknown):
            made_by = (
                type(option) is Foreign and type(wanted) is Foreign and option.path == wanted.path + "()"
            )
            imported = (
                type(option) is Foreign and "(" not in option.path and type(wanted) is Class and wanted.scope
            )
            return made_by or (not imported and PROBABLY_NOT)
        if type(option) is Member and wanted is _BUILTIN_CLASSES["str"]:
            return True
        cls = _class_of(option)
        if cls is None:
            return False if option is None or type(usual(wanted)) in (Class, Sequence) else PROBABLY_NOT
        return _is_subclass(machine, cls, wanted)

    return over_options(check, value)


@LIBRARY.function("builtins.callable")
def _callable(machine: Machine, value: Value) -> Value:
    if isinstance(value, Unknown):
        return PROBABLY_NOT
    if type(value) is Object:
        return bool(value.cls) and value.cls.find("__call__") is not MISSING  # type: ignore[union-attr]
    return type(usual(value)) in (Function, Bound, Native, Class)


@LIBRARY.function("builtins.getattr")
def _getattr(machine: Machine, owner: Value, name: Value, default: Value = MISSING) -> Value:
    def get(option: Value) -> Value:
        if not isinstance(option, str) or doubt_in(option):
            machine.blind_imports += type(owner) is Scope
            return doubt_in(option) or UNKNOWN
        value = access.attribute(machine, owner, option, default)
        if default is MISSING or not isinstance(options(value)[-1], Unknown):
            return value
        if type(value) is not Either and not isinstance(owner, Unknown):
            return value
        if option not in getattr(owner, "fields", ()) and _is_marker(owner, option):
            return default
        return join([(default, ()), (value, ())]) if isinstance(owner, Unknown) else value

    return over_options(get, name)


def _is_marker(owner: Value, name: str) -> bool:
    """Whether only the project's own code would have set an attribute, so that we would have seen it."""
    is_imported = type(owner) is Foreign and "(" not in owner.path
    is_modelled = owner.scope is None if type(owner) is Class else getattr(owner, "model", None) is not None
    return name.startswith("_") or ((is_imported or is_modelled) and name.islower())


@LIBRARY.function("builtins.hasattr")
def _hasattr(machine: Machine, owner: Value, name: Value) -> Value:
    nothing = Object()
    value = _getattr(machine, owner, name, nothing)
    if isinstance(usual(owner), Unknown):
        return PROBABLY
    return over_options(lambda option: option is not nothing, value)


@LIBRARY.function("builtins.setattr")
def _setattr(machine: Machine, owner: Value, name: Value, value: Value) -> None:
    if isinstance(name, str) and not doubt_in(name):
        access.set_attribute(machine, owner, name, value)


LIBRARY.models["builtins.object"].fields["__setattr__"] = Native(_setattr)


@LIBRARY.function("builtins.vars")
def _vars(machine: Machine, owner: Value) -> Value:
    return access.attribute(machine, owner, "__dict__")


@LIBRARY.function("builtins.globals")
def _globals(machine: Machine) -> Value:
    return Table(access.owner_of(machine.scope, "").fields)


@LIBRARY.function("builtins.dir")
def names_of(machine: Machine, owner: Value) -> Sequence:
    owner = usual(owner)
    if type(owner) not in (Object, Class, Scope, Function):
        return Sequence(rest=doubt_in(owner) or UNKNOWN)
    cls = owner.cls if type(owner) is Object else owner
    stores = [owner, *(cls.lineage if type(cls) is Class else ())]
    return Sequence(sorted({name for store in stores for name in store.fields if not name.startswith("%")}))


@LIBRARY.function("builtins.range")
def _range(machine: Machine, *bounds: Value) -> Value:
    bounds = tuple(map(usual, bounds))
    if not all(type(bound) is int for bound in bounds):
        return Sequence(rest=next(filter(None, map(doubt_in, bounds)), UNKNOWN))
    numbers = range(*bounds)
    return Sequence(rest=EXHAUSTED) if numbers[MAX_TURNS:] else Sequence(numbers)


@LIBRARY.function("builtins.map")
def _map(machine: Machine, function: Value, source: Value) -> Value:
    return containers.mapped(machine, source, lambda item: call(machine, function, [item]))


@LIBRARY.function("builtins.filter")
def _filter(machine: Machine, function: Value, source: Value) -> Value:
    return containers.filtered(
        machine, source, lambda item: item if function is None else call(machine, function, [item])
    )


@LIBRARY.function("builtins.any")
def _any(machine: Machine, source: Value) -> Value:
    return containers.some(machine, source, lambda item: item)


@LIBRARY.function("builtins.all")
def _all(machine: Machine, source: Value) -> Value:
    return containers.every(machine, source, lambda item: item)


@LIBRARY.function("builtins.next")
def _next(machine: Machine, source: Value, default: Value = UNKNOWN) -> Value:
    sequence = access.elements(machine, source)
    return containers.first(
        machine, sequence, lambda item: PROBABLY if id(item) in sequence.gates else True, default
    )


@LIBRARY.function("builtins.sum")
def _sum(machine: Machine, source: Value, start: Value = 0) -> Value:
    return containers.flattened(machine, source) if type(start) is Sequence else UNKNOWN


@LIBRARY.function("builtins.%in_place")
def _in_place(machine: Machine, symbol: str, target: Value, value: Value) -> Value:
    if type(target) is Sequence and target.kind != "tuple" and symbol in ("+", "|"):
        return containers.extend(machine, target, value)
    if type(target) is Table and symbol == "|":
        update(machine, target, value)
        return target
    return operate(machine, symbol, target, value)


@LIBRARY.function("builtins.%enter")
def _enter(machine: Machine, manager: Value) -> Value:
    if type(manager) is Sequence:  # a generator under `contextmanager`
        return access.index(machine, manager, 0)
    if type(manager) is Object and manager.cls:
        for name in ("__enter__", "__aenter__"):
            if manager.cls.find(name) is not MISSING:
                return call(machine, access.attribute(machine, manager, name), [])
    return manager


@LIBRARY.function("builtins.%format")
def _format(machine: Machine, value: Value, field: str) -> Value:
    value = usual(value)
    if not isinstance(value, CONSTANTS) or doubt_in(value) or has_wide_field(field):
        return doubt_in(value) or UNKNOWN
    marker = "!" if "!" in field.replace("!=", "") else ":"
    return ("{0" + marker + field.rpartition(marker)[2]).format(value)


@LIBRARY.function("builtins.%percent")
def _percent(machine: Machine, left: Value, right: Value) -> Value:
    if not isinstance(left, str):
        return operate(machine, "%", left, right)
    if has_wide_field(left):
        return UNKNOWN
    given = to_plain(machine, right)
    # A mapping's entry can be used any number of times.
    if isinstance(given, dict) and left.count("%") * len(repr(given)) > 50 * MAX_LENGTH:
        return EXHAUSTED
    return bounded(machine, left % given)
