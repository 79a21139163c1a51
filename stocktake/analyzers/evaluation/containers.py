"""What every language does with lists and mappings, under whatever name."""

from collections.abc import Callable
from functools import partial

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.control import loop
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import (
    CONSTANTS,
    chosen_at_run_time,
    concatenate,
    likely,
    negate,
    operate,
    truth,
    undecided,
    update,
)
from stocktake.analyzers.evaluation.values import (
    MISSING,
    PROBABLY_NOT,
    UNKNOWN,
    Condition,
    Either,
    Gate,
    Sequence,
    Store,
    Unknown,
    Value,
    doubt_in,
    holds_by_default,
    join,
    options,
    tick,
    usual,
)

Action = Callable[[Value], Value]


def length(machine: Machine, value: Value) -> Value:
    if isinstance(value, str):
        return doubt_in(value) or len(value)
    if type(value) is Sequence:
        return len(value.items) if value.exact else UNKNOWN
    if isinstance(value, Store):
        return UNKNOWN if value.rest or value.gates else len(value.fields)
    return UNKNOWN


def copied(machine: Machine, value: Value = MISSING, kind: str = "list") -> Sequence:
    result = Sequence(kind=kind)
    if value is not MISSING:
        source = access.elements(machine, value)
        machine.spend(len(source.items))
        result.extend(source)
    return result


def push(machine: Machine, target: Sequence, *items: Value) -> None:
    machine.spend(len(items) // 4)
    for item in items:
        if type(item) is Unknown:
            target.rest = target.rest or item
        elif type(item) is Either and item.each:
            for option, gate in zip(item.options, item.gates, strict=True):
                machine.append(target, option, gate)
        else:
            machine.append(target, item, machine.argument_gates.get(id(item), ()))


def extend(machine: Machine, target: Sequence, *sources: Value) -> Sequence:
    for source in sources:
        added = access.elements(machine, source)
        machine.spend(len(added.items))
        target.extend(added, machine.gate_since(target.born))
    return target


def remove(machine: Machine, target: Sequence, item: Value) -> None:
    """An element that is removed only under a condition stays, as conditional."""
    unsure = machine.gate_since(target.born)
    for element in target.items:
        if operate(machine, "==", element, item) is True:
            if unsure:
                target.gates[id(element)] = (chosen_at_run_time(not holds_by_default(unsure)),)
            else:
                target.items.remove(element)
            return


def take(machine: Machine, target: Sequence, position: int) -> Value:
    return target.items.pop(position) if target.items else target.rest or machine.dialect.absent


def clear(machine: Machine, target: Sequence | Store) -> None:
    if isinstance(target, Store):
        for key in list(target.fields):
            machine.write(target, key, MISSING)
    elif not machine.gate_since(target.born):
        target.items, target.gates, target.rest = [], {}, None


def mapped(machine: Machine, source: Value, action: Action) -> Sequence:
    result = Sequence()
    loop(machine, access.elements(machine, source), lambda item: push(machine, result, action(item)))
    return result


def filtered(machine: Machine, source: Value, test: Action, text: str = "") -> Sequence:
    """An element that the test can't decide is kept, as conditional."""
    result = Sequence()

    def consider(item: Value) -> None:
        verdict = test(item)
        keep = truth(machine, verdict)
        if keep is None:
            condition = Condition(tick(), text or chosen_at_run_time().text, likely(machine, verdict))
            machine.gated((condition,), push, machine, result, item)
        elif keep:
            push(machine, result, item)

    loop(machine, access.elements(machine, source), consider)
    return result


def first(machine: Machine, source: Sequence, test: Action, default: Value = None) -> Value:
    candidates: list[tuple[Value, Gate]] = []
    for item, gate in source.entries():
        verdict = truth(machine, test(item))
        if verdict is not False:
            candidates.append((item, gate))
            if verdict:
                return join(candidates, len(candidates) > 2)
    if len(candidates) > 2:
        return access.any_of(candidates, source.rest)
    return join([*candidates, (source.rest or default, ())])


def some(machine: Machine, source: Value, test: Action) -> Value:
    sequence = access.elements(machine, source)
    verdict: Value = PROBABLY_NOT if sequence.rest else False
    for item, gate in sequence.entries():
        outcome = test(item)
        holds = truth(machine, outcome)
        if holds and not gate:
            return True
        if holds is not False and not likely(machine, verdict):
            verdict = undecided(likely(machine, outcome) and holds_by_default(gate))
    return verdict


def every(machine: Machine, source: Value, test: Action) -> Value:
    return negate(machine, some(machine, source, lambda item: negate(machine, test(item))))


def ordered(machine: Machine, source: Value) -> Sequence:
    """Sorted if it holds only names. The order of anything else has no bearing on what is listed."""
    result = copied(machine, source)
    if all(isinstance(item, str) for item in result.items):
        result.items.sort()
    return result


def flattened(machine: Machine, source: Value) -> Sequence:
    outer = access.elements(machine, source)
    result = Sequence(rest=outer.rest)
    for item, gate in outer.entries():
        if isinstance(usual(item), (Sequence, Unknown)):
            result.extend(access.elements(machine, item), gate)
        else:
            result.add(item, gate)
    return result


def chained(machine: Machine, *sources: Value) -> Sequence:
    return flattened(machine, Sequence(sources))


def joined(machine: Machine, separator: Value, source: Value) -> Value:
    parts = [part for item in access.elements(machine, source).with_rest() for part in (separator, item)]
    return concatenate(machine, parts[1:])


def zipped(machine: Machine, *sources: Value) -> Sequence:
    lists = [access.elements(machine, source) for source in sources]
    rows = zip(*(sequence.items for sequence in lists), strict=False)
    rest = next(filter(None, (sequence.rest for sequence in lists)), None)
    return Sequence((Sequence(row, "tuple") for row in rows), rest=rest)


def numbered(machine: Machine, source: Value, start: int = 0) -> Sequence:
    sequence = access.elements(machine, source)
    result = Sequence(rest=sequence.rest)
    for number, (item, gate) in enumerate(sequence.entries(), start):
        result.add(Sequence([number, item], "tuple"), gate)
    return result


def fill(machine: Machine, target: Store, source: Value) -> Store:
    """From a mapping, or from pairs."""
    if any(isinstance(option, Store) for option in options(source)):
        update(machine, target, source)
    elif source is not MISSING and not isinstance(source, CONSTANTS):
        loop(machine, access.elements(machine, source), partial(_put_pair, machine, target))
    return target


def _put_pair(machine: Machine, target: Store, pair: Value) -> None:
    access.set_index(machine, target, access.index(machine, pair, 0), access.index(machine, pair, 1))
