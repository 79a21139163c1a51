"""Reading and writing names, attributes and elements, and going through containers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import (
    chosen_at_run_time,
    key_of,
    over_options,
    without_none,
)
from stocktake.analyzers.evaluation.values import (
    MISSING,
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Either,
    Foreign,
    Function,
    Inherited,
    Lazy,
    Model,
    Native,
    Object,
    Scope,
    Sequence,
    Store,
    Symbol,
    Table,
    Unknown,
    Value,
    doubt_in,
    holds_by_default,
    join,
    options,
    union,
)

_BINDING = frozenset((Descriptor, Function))
_READ_AS_STORED = frozenset((str, int, bool, type(None), Object, Table, Sequence, Unknown, Foreign))


def owner_of(scope: Scope, name: str) -> Scope:
    """The scope that has a name, or else the outermost."""
    while name not in scope.fields and scope.parent is not None:
        scope = scope.parent
    return scope


def forced(value: Value) -> Value:
    if type(value) is Either and Lazy in map(type, value.options):
        return over_options(forced, value)
    return value.force() if type(value) is Lazy else value


def attribute(machine: Machine, owner: Value, name: str, default: Value = MISSING) -> Value:
    """`default` is what to give if the attribute is known not to be there."""
    if type(owner) is Either:
        if machine.dialect.absent is not None:
            owner = without_none(owner)
        machine.steps += 2 * len(options(owner))
        return over_options(partial(attribute, machine, name=name, default=default), owner)
    if type(owner) is Object and owner.model is None and not owner.gates:
        value = owner.fields.get(name, MISSING)
        if type(value) in _READ_AS_STORED:
            return value
    value = _own_attribute(machine, owner, name)
    if value is MISSING:
        value = machine.dialect.member(machine, owner, name)
    absent = machine.dialect.absent if default is MISSING else default
    if value is not MISSING:
        return _or_else(owner, name, value, absent) if type(owner) is Object and owner.gates else value
    cls = owner.cls if type(owner) is Object else owner
    if isinstance(owner, Store) and (owner.rest or (type(cls) is Class and cls.open)):
        return join([(absent, ()), (owner.rest or UNKNOWN, ())])
    return absent


def _or_else(store: Store, key: Any, value: Value, absent: Value) -> Value:
    gate = store.gates.get(key)
    if not gate or absent is UNKNOWN:
        return value
    arms = [(value, gate), (absent, ())]
    return join(arms if holds_by_default(gate) else reversed(arms))


def _own_attribute(machine: Machine, owner: Value, name: str) -> Value:
    kind = type(owner)
    if kind is Object and isinstance(owner.model, Model):
        return owner.model.attribute(machine, name)
    if kind is Object:
        value = owner.fields.get(name, MISSING)
        if value is not MISSING and machine.dialect.receiver_is_argument:
            return forced(value)
        if value is MISSING and owner.cls:
            if name == "constructor" and machine.dialect.keys_are_attributes:
                return owner.cls
            value = owner.cls.find(name)
        return _bind(machine, forced(value), owner, owner.cls)
    if kind is Class:
        return _bind(machine, forced(owner.find(name)), MISSING, owner)
    if kind is Scope or kind is Function:
        return forced(owner.fields.get(name, MISSING))
    if kind is Foreign:
        return owner.fields[name] if name in owner.fields else _foreign_attribute(machine, owner, name)
    if kind is Unknown:
        return owner
    if kind is Bound:
        return _own_attribute(machine, owner.function, name)
    if kind is Inherited:
        receiver = owner.receiver
        cls = receiver.cls if type(receiver) is Object else receiver
        found = (cls if type(cls) is Class else owner.after).find(name, owner.after)
        return UNKNOWN if found is MISSING else _bind(machine, found, receiver, cls)
    return owner.attribute(machine, name) if isinstance(owner, Model) else MISSING


def _foreign_attribute(machine: Machine, owner: Foreign, name: str) -> Value:
    value = machine.dialect.library.get(f"{owner.path}.{name}")
    if type(value) is Foreign:
        value.kind, value.why, value.args = owner.kind, owner.why, [owner] if owner.site or owner.args else []
    return value


def _bind(machine: Machine, value: Value, instance: Value, cls: Value) -> Value:
    kind = type(value)
    if kind is Either and not _BINDING.isdisjoint(map(type, value.options)):
        return over_options(lambda option: _bind(machine, option, instance, cls), value)
    if kind is Descriptor:
        if value.kind == "static":
            return value.function
        if value.kind == "class":
            return Bound(value.function, cls)
        if value.kind == "class getter":
            instance = cls
        return value if instance is MISSING else call(machine, Bound(value.function, instance), [])
    if kind is Function and not value.scope.source.dialect.receiver_is_argument:
        return Bound(value, cls if instance is MISSING else instance) if value.node.uses_this else value
    if instance is not MISSING and (kind is Function or (kind is Native and _in_class(cls, value))):
        return Bound(value, instance)
    return value


def _in_class(cls: Value, native: Native) -> bool:
    return type(cls) is Class and any(native in ancestor.fields.values() for ancestor in cls.lineage)


def set_attribute(machine: Machine, owner: Value, name: str, value: Value) -> None:
    for option in options(owner):
        if type(option) is Bound:
            option = option.function
        if type(option) is Foreign:
            option.fields[name] = value
        elif isinstance(option, Store) and type(option) is not Table:
            machine.write(option, name, value)


def index(machine: Machine, owner: Value, key: Value, default: Value = MISSING) -> Value:
    if type(owner) is Either or type(key) is Either:
        return over_options(partial(index, machine, default=default), without_none(owner), key)
    kind = type(owner)
    if kind is Sequence or isinstance(owner, str):
        return _element(machine, owner, key)
    if kind is Foreign and isinstance(key, str) and machine.dialect.keys_are_attributes:
        return attribute(machine, owner, key)
    if kind is Table or (isinstance(owner, Store) and machine.dialect.keys_are_attributes):
        return _entry(machine, owner, key, default)
    if kind is Foreign:
        generic = Foreign(
            owner.path + "[]", key.items if type(key) is Sequence and key.kind == "tuple" else [key]
        )
        generic.kind, generic.why = owner.kind, owner.why
        return generic
    if kind is Object and owner.cls and (method := owner.cls.find("__getitem__")) is not MISSING:
        return call(machine, Bound(method, owner), [key])
    if isinstance(owner, Model):
        return owner.index(machine, key)
    if kind is Class:
        members = owner.fields.get("__members__")
        return owner if members is None else index(machine, members, key)
    return owner if kind is Unknown else machine.dialect.absent


def _element(machine: Machine, owner: Value, position: Value) -> Value:
    items = owner if isinstance(owner, str) else owner.items
    rest = doubt_in(owner) if isinstance(owner, str) else owner.rest
    if not isinstance(position, int):
        if isinstance(position, str) and machine.dialect.keys_are_attributes:
            return attribute(machine, owner, position)
        return UNKNOWN if isinstance(owner, str) else any_of(owner.entries(), rest)
    if -len(items) <= position < len(items) and not (rest and (position < 0 or isinstance(owner, str))):
        return items[position]
    return rest or machine.dialect.absent


def any_of(entries: list[tuple[Value, Any]], rest: Unknown | None) -> Value:
    """A choice that is made at run time may fall on any entry."""
    chosen = chosen_at_run_time()
    arms = [(forced(value), (*gate, chosen)) for value, gate in entries]
    each = any(isinstance(value, (Store, Sequence, Bound, Foreign)) for value, _ in arms)
    return join([*arms, *([(rest, ())] if rest else [])], each) if each else rest or UNKNOWN


def _entry(machine: Machine, owner: Store, key: Value, default: Value) -> Value:
    by_name = type(owner) is not Table
    slot = key_of(str(key) if by_name and type(key) is int else key)
    if slot is MISSING:
        found = any_of(
            [(value, owner.gates.get(name, ())) for name, value in owner.fields.items()], owner.rest
        )
        absent = machine.dialect.absent if default is MISSING else default
        return found if absent is UNKNOWN else join([(absent, ()), (found, ())])
    if by_name:
        return attribute(machine, owner, slot, default)
    if slot in owner.fields:
        return _or_else(
            owner, slot, owner.fields[slot], machine.dialect.absent if default is MISSING else default
        )
    if isinstance(owner, Table) and owner.factory and default is MISSING:
        machine.write(owner, slot, owner.factory())
        return owner.fields[slot]
    absent = machine.dialect.missing_key(owner) if default is MISSING else default
    return join([(absent, ()), (owner.rest, ())]) if owner.rest else absent


def set_index(machine: Machine, owner: Value, key: Value, value: Value) -> None:
    """Writing MISSING deletes."""
    for option in options(owner):
        if type(option) is Sequence:
            if type(key) is int and -len(option.items) <= key < len(option.items) and value is not MISSING:
                option.items[key] = value
            elif value is not MISSING:
                machine.append(option, value)
        elif isinstance(option, Store):
            for choice in options(key):
                slot = key_of(str(choice) if type(option) is not Table and type(choice) is int else choice)
                if slot is not MISSING:
                    if value is MISSING:
                        _delete(machine, option, slot, sure=type(key) is not Either)
                    else:
                        machine.write(option, slot, value)
                elif value is not MISSING:
                    option.rest = option.rest or doubt_in(choice) or UNKNOWN


def _delete(machine: Machine, store: Store, key: Any, sure: bool) -> None:
    """An entry that is deleted only under a condition stays, as conditional."""
    gate = machine.gate_since(store.born)
    if sure and not gate:
        machine.write(store, key, MISSING)
    elif key in store.fields:
        kept = chosen_at_run_time(not (sure and holds_by_default(gate)))
        machine.write(store, key, store.fields[key], (*store.gates.get(key, ())[:3], kept))


def from_key(key: Any) -> Value:
    if type(key) is Symbol:
        return Foreign(key.path)
    return Sequence(map(from_key, key), "tuple") if type(key) is tuple else key


def view(owner: Value, pick: Callable[[Value, Value], Value]) -> Sequence:
    """A mapping's keys, values or pairs."""
    if type(owner) is Either:
        owner = without_none(owner)
    if type(owner) is Either:
        stores = [option for option in owner.options if isinstance(option, Store)]
        merged = Sequence(
            rest=next(filter(None, (doubt_in(o) or getattr(o, "rest", None) for o in owner.options)), None)
        )
        seen: set[Any] = set()
        for option, gate in zip(owner.options, owner.gates, strict=True):
            for key, value in option.fields.items() if option in stores else ():
                if key not in seen:
                    seen.add(key)
                    shared = all(key in store.fields for store in stores)
                    merged.add(
                        pick(from_key(key), forced(value)),
                        option.gates.get(key, ()) + (() if shared else gate),
                    )
        return merged
    if not isinstance(owner, Store):
        return Sequence(rest=None if owner is None else doubt_in(owner) or UNKNOWN)
    result = Sequence(rest=owner.rest)
    for key, value in list(owner.fields.items()):
        if not (isinstance(key, str) and key.startswith("%")):
            result.add(pick(from_key(key), forced(value)), owner.gates.get(key, ()))
    return result


def keys(owner: Value) -> Sequence:
    return view(owner, lambda key, _: key)


def values(owner: Value) -> Sequence:
    return view(owner, lambda _, value: value)


def pairs(owner: Value) -> Sequence:
    return view(owner, lambda key, value: Sequence([key, value], "tuple"))


def elements(machine: Machine, value: Value) -> Sequence:
    """What a loop over a value goes through. The result may be the value itself: don't change it."""
    kind = type(value)
    if kind is Sequence:
        return value  # type: ignore[no-any-return]
    if kind is Either:
        arms = zip(value.options, value.gates, strict=True)
        lists = [(elements(machine, option), gate) for option, gate in arms if option is not None]
        return union(lists) if lists else Sequence()
    if kind is Table:
        return pairs(value) if machine.dialect.keys_are_attributes else keys(value)
    if kind is Class and "__members__" in value.fields:
        return values(value.fields["__members__"])
    if kind is Object and value.cls and (method := value.cls.find("__iter__")) is not MISSING:
        return elements(machine, call(machine, Bound(method, value), []))
    if isinstance(value, str) and not doubt_in(value):
        return Sequence(value)
    return Sequence(rest=None if value is None else doubt_in(value) or UNKNOWN)


def part(value: Value, start: Value, stop: Value, step: Value = None) -> Value:
    """A slice. With unknown bounds a list keeps all its elements, as a page of it would in time."""
    known = all(bound is None or type(bound) is int for bound in (start, stop, step)) and step != 0
    if type(value) is Sequence:
        return value.holding(value.items[start:stop:step] if known else value.items, value.kind)
    if isinstance(value, str) and known:
        cut = value[start:stop:step]
        return doubt_in(value) or cut if doubt_in(cut) is None else cut
    return doubt_in(value) or UNKNOWN
