"""Truth, equality, arithmetic and text, over values that may be unknown or one of several."""

import itertools
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import (
    ARGUMENT,
    EXHAUSTED,
    MAX_OPTIONS,
    MISSING,
    OUTSIDE,
    PROBABLY,
    PROBABLY_NOT,
    UNKNOWN,
    Bound,
    Class,
    Condition,
    Descriptor,
    Either,
    Foreign,
    Model,
    Probe,
    Sequence,
    Store,
    Symbol,
    Table,
    Unknown,
    Value,
    doubt_in,
    holds_by_default,
    hole,
    join,
    options,
    tick,
    union,
)

MAX_LENGTH = 200_000
_MAX_COMBINATIONS = 1_000
_LONGEST_KEY = 200  # in elements, of a tuple with all that is nested in it
CONSTANTS = (str, int, float, type(None))
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "|": operator.or_,
    "&": operator.and_,
}
_ORDER: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def truth(machine: Machine, value: Value) -> bool | None:
    kind = type(value)
    if kind is bool:
        return value  # type: ignore[no-any-return]
    if kind is Either:
        verdict = truth(machine, value.options[0])
        for option in value.options[1:]:
            if truth(machine, option) is not verdict:
                return None
        return verdict
    if isinstance(value, CONSTANTS):
        return None if kind is str and len(value) == 1 and doubt_in(value) else bool(value)  # type: ignore[arg-type]
    if isinstance(value, Unknown):
        return _is_certain(machine, value) or None
    if machine.dialect.empty_is_false and kind in (Sequence, Table):
        size = len(value.items if kind is Sequence else value.fields)
        if size > len(value.gates):
            return True
        return None if size or value.rest else False
    return True


def likely(machine: Machine, value: Value) -> bool:
    """Whether a value is true with default settings. An unknown flag is taken to be off."""
    first = options(value)[0]
    if type(first) in (Sequence, Table) and first.gates:
        return truth(machine, first) or any(map(holds_by_default, first.gates.values()))
    return bool(truth(machine, first))


def as_boolean(machine: Machine, value: Value) -> Value:
    verdict = truth(machine, value)
    return undecided(likely(machine, value)) if verdict is None else verdict


def undecided(probably: bool) -> Value:
    return PROBABLY if probably else PROBABLY_NOT


def negate(machine: Machine, value: Value) -> Value:
    verdict = truth(machine, value)
    return undecided(not likely(machine, value)) if verdict is None else not verdict


def over_options(action: Callable[..., Value], *operands: Value) -> Value:
    """Apply an action to each combination of its operands' options."""
    if Either not in map(type, operands):
        return action(*operands)
    each = False
    choices, gates = [], []
    for operand in operands:
        is_either = type(operand) is Either
        each = each or (is_either and operand.each)
        choices.append(operand.options if is_either else [operand])
        if is_either:
            gates.append(operand.gates)
    results = itertools.starmap(action, itertools.product(*choices))
    combined = gates[0] if len(gates) == 1 else (sum(chosen, ()) for chosen in itertools.product(*gates))
    most = _MAX_COMBINATIONS if each else MAX_OPTIONS * 4
    return join(zip(itertools.islice(results, most), combined, strict=False), each)


def text_of(machine: Machine, value: Value) -> str:
    """No name is meant to hold "null": where one would, it is we who missed a value."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return machine.dialect.spelling[value]
    if isinstance(value, (int, float)):
        return str(value)
    if isinstance(value, Model):
        return value.text()
    return hole(value if isinstance(value, Unknown) else UNKNOWN)


def without_none(value: Value) -> Value:
    """Code that goes on to use a value has, one way or another, made sure that it is set."""
    if type(value) is Either and None in value.options:
        arms = zip(value.options, value.gates, strict=True)
        return join((arm for arm in arms if arm[0] is not None), value.each)
    return value


def concatenate(machine: Machine, parts: list[Value]) -> Value:
    result: Value = ""
    for part in parts:
        if type(result) is str and type(part) is str:
            machine.spend(1)
            result = bounded(machine, result + part)
            continue
        machine.spend(min(len(options(result)) * len(options(part)), _MAX_COMBINATIONS))
        result = over_options(
            lambda head, tail: bounded(machine, text_of(machine, head) + text_of(machine, tail)),
            result,
            without_none(part),
        )
    return result


def bounded(machine: Machine, text: str) -> Value:
    return machine.weighed(text) if len(text) <= MAX_LENGTH else EXHAUSTED


def equal(machine: Machine, left: Value, right: Value) -> Value:
    if type(left) is str and type(right) is str and left.isascii() and right.isascii():
        return left == right
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return _equal_unknown(machine, left, right)
    if doubt_in(left) or doubt_in(right):
        return PROBABLY_NOT if isinstance(left, str) and isinstance(right, str) else False
    if type(left) is Sequence and type(right) is Sequence and left is not right:
        if not (left.exact and right.exact):
            return PROBABLY_NOT
        if len(left.items) != len(right.items):
            return False
        machine.spend(len(left.items))
        pairs = [
            truth(machine, operate(machine, "==", *pair))
            for pair in zip(left.items, right.items, strict=True)
        ]
        return False not in pairs and (None not in pairs or PROBABLY_NOT)
    same = left is right or (isinstance(left, (*CONSTANTS, Bound)) and left == right)
    if same and Probe in (type(left), type(right)):
        machine.matches += 1
    return same


def _is_certain(machine: Machine, value: Value) -> bool:
    return type(value) is Foreign and value.certain and machine.dialect.capitals_mark_classes


def _equal_unknown(machine: Machine, left: Value, right: Value) -> Value:
    if type(left) is Foreign and type(right) is Foreign and "(" not in left.path + right.path:
        return left.path == right.path
    for foreign, other in ((left, right), (right, left)):
        if _is_certain(machine, foreign) and not isinstance(other, Unknown):
            return False
    # A setting is taken to be unset by default.
    setting = right if left is None else left if right is None else None
    return undecided(setting is ARGUMENT or setting is OUTSIDE)


def key_of(value: Value, room: int = _LONGEST_KEY) -> Any:
    """What a value is filed under in a table, or MISSING if it is not known."""
    if type(value) is Sequence:
        if len(value.items) > room:
            return MISSING
        keys = tuple(key_of(item, room // (len(value.items) + 1)) for item in value.items)
        return MISSING if MISSING in keys or not value.exact else keys
    if type(value) is Foreign and "(" not in value.path:
        return Symbol(value.path)
    return MISSING if type(value) is Either or doubt_in(value) else value


def _holds_name(item: Value, names: Sequence) -> Value:
    """The common case of a plain name in a list of plain names, or None."""
    if set(map(type, names.items)) - {str} or not "".join(names.items).isascii():
        return None
    if type(item) is Unknown:
        return PROBABLY_NOT if names.items or names.rest else False
    if type(item) is not str or not item.isascii():
        return None
    gates = [names.gates.get(id(name), ()) for name in names.items if name == item]
    if not gates:
        return PROBABLY_NOT if names.rest else False
    return not all(gates) or undecided(any(map(holds_by_default, gates)))


def contains(machine: Machine, item: Value, container: Value) -> Value:
    if isinstance(container, str):
        if not isinstance(item, str) or doubt_in(item):
            return PROBABLY_NOT
        return item in container or (PROBABLY_NOT if doubt_in(container) else False)
    if type(container) is Sequence:
        if (quick := _holds_name(item, container)) is not None:
            machine.steps += len(container.items) // 30
            return quick
        machine.steps += len(container.items)
        verdict: Value = PROBABLY_NOT if container.rest else False
        for element, gate in container.entries():
            same = operate(machine, "==", item, element)
            if same is True and not gate:
                return True
            if same is not False and verdict is not PROBABLY:
                verdict = undecided(likely(machine, same) and holds_by_default(gate))
        return verdict
    if isinstance(container, Store) and type(container) is not Class:
        key = key_of(item)
        if key is not MISSING and key in container.fields:
            return undecided(holds_by_default(container.gates[key])) if key in container.gates else True
        return PROBABLY_NOT if container.rest or (key is MISSING and container.fields) else False
    return PROBABLY_NOT


def contains_any(machine: Machine, item: Value, container: Value) -> Value:
    return over_options(partial(contains, machine), item, container)


def operate(machine: Machine, symbol: str, left: Value, right: Value) -> Value:
    if type(left) is Either or type(right) is Either:
        if symbol == "+":
            left, right = _collapsed(without_none(left)), _collapsed(without_none(right))
        machine.steps += 2 * min(len(options(left)) * len(options(right)), _MAX_COMBINATIONS)
        return over_options(partial(operate, machine, symbol), left, right)
    if symbol == "==":
        return equal(machine, left, right)
    if symbol == "in":
        return contains(machine, left, right)
    if symbol in _ORDER:
        comparable = isinstance(left, (int, float)) and isinstance(right, (int, float))
        texts = isinstance(left, str) and isinstance(right, str) and not doubt_in(left + right)
        return _ORDER[symbol](left, right) if comparable or texts else PROBABLY_NOT
    if isinstance(left, Model):
        return left.operate(symbol, right)
    if Sequence in (type(left), type(right)):
        return _combine_lists(machine, symbol, left, right)
    if symbol == "+" and (isinstance(left, str) or isinstance(right, str)):
        return bounded(machine, text_of(machine, left) + text_of(machine, right))
    if isinstance(left, (int, float)) and isinstance(right, (int, float)) and symbol in _ARITHMETIC:
        try:
            result = _ARITHMETIC[symbol](left, right)
        except ArithmeticError, TypeError:
            return UNKNOWN
        return result if abs(result) < 2**64 else UNKNOWN
    if symbol == "|":
        return _merge_or_union(machine, left, right)
    return next((value for value in (left, right) if type(value) is Unknown), UNKNOWN)


def _collapsed(value: Value) -> Value:
    """Lists that are added to under one condition after another would double their options each time."""
    if type(value) is Either and all(type(option) is Sequence for option in value.options):
        return union(list(zip(value.options, value.gates, strict=True)))
    return value


def _merge_or_union(machine: Machine, left: Value, right: Value) -> Value:
    if Table not in (type(left), type(right)):
        return Foreign("typing.Union[]", [left, right])
    merged = Table(site=machine.site)
    update(machine, merged, left)
    update(machine, merged, right)
    return merged


def update(machine: Machine, target: Store, source: Value) -> None:
    """Copy a mapping's entries. Those that only some of its options have become conditional."""
    choices = options(source)
    gates = source.gates if type(source) is Either else [()]
    found: dict[Any, list[tuple[Value, Any]]] = {}
    for choice, gate in zip(choices, gates, strict=True):
        if isinstance(choice, Store):
            machine.steps += len(choice.fields) // 4
            target.rest = target.rest or choice.rest
            for key, value in list(choice.fields.items()):
                if type(value) is Descriptor:
                    value = call(machine, Bound(value.function, choice), [])
                everywhere = not gate or all(
                    isinstance(each, Store) and key in each.fields for each in choices
                )
                found.setdefault(key, []).append(
                    (value, choice.gates.get(key, ()) + (() if everywhere else gate))
                )
        elif isinstance(choice, Unknown):
            target.rest = target.rest or choice
    for key, arms in found.items():
        value, gate = arms[0] if len(arms) == 1 else min(arms, key=lambda arm: len(arm[1]))
        if gate and key in target.fields:
            old = [(target.fields[key], ())]
            arms, gate = (arms + old if holds_by_default(gate) else old + arms), target.gates.get(key, ())
        is_plain = len(arms) == 1 and type(value) is not Either
        machine.write(target, key, value if is_plain else join(arms), gate or None)


def _combine_lists(machine: Machine, symbol: str, left: Value, right: Value) -> Value:
    kind = (left if type(left) is Sequence else right).kind
    first, second = (
        side if type(side) is Sequence else Sequence(rest=doubt_in(side) or UNKNOWN) for side in (left, right)
    )
    machine.spend(len(first.items) + len(second.items))
    if symbol in ("+", "|"):
        return Sequence(kind=kind).extend(first).extend(second)
    if symbol not in ("-", "&"):
        return UNKNOWN
    if symbol == "&" and type(left) is not Sequence:
        first, second = second, first
    kept = Sequence(kind=kind, rest=first.rest)
    for item, gate in first.entries():
        inside = contains(machine, item, second)
        keep = inside if symbol == "&" else negate(machine, inside)
        if keep is not False:
            kept.add(item, gate if keep is True else (*gate, chosen_at_run_time(likely(machine, keep))))
    return kept


def chosen_at_run_time(probably: bool = True) -> Condition:
    return Condition(tick(), "selected by a setting", probably)
