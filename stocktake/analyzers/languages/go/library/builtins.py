"""Go's builtin functions, and what its syntax needs beyond the intermediate form."""

from stocktake.analyzers.evaluation import access, containers
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import over_options
from stocktake.analyzers.evaluation.plain import EXIT
from stocktake.analyzers.evaluation.values import (
    MISSING,
    Bound,
    Foreign,
    Function,
    Native,
    Object,
    Sequence,
    Table,
    Value,
    options,
    usual,
)

LIBRARY = Library()
ERROR = Object()


class Generic(Native):
    """A library's function whose first argument is its type argument."""


LIBRARY.add(EXIT, "builtin.panic", "os.Exit", "log.Fatal", "log.Fatalf")
LIBRARY.add(Native(lambda machine, error: error is not ERROR), "builtin.%succeeded")
LIBRARY.add(
    Native(lambda machine, table, key: access.set_index(machine, table, key, MISSING)), "builtin.delete"
)
LIBRARY.add(Native(containers.extend), "builtin.copy")


@LIBRARY.function("builtin.len")
def _length(machine: Machine, value: Value) -> Value:
    return over_options(lambda option: 0 if option is None else containers.length(machine, option), value)


@LIBRARY.function("builtin.append")
def _append(machine: Machine, source: Value, *items: Value) -> Value:
    result = containers.copied(machine, source)
    # It takes the old slice's place, so what is added depends on the same conditions as it would there.
    result.born = min(getattr(option, "born", machine.frames[-1].born) for option in options(source))
    containers.push(machine, result, *items)
    return result


@LIBRARY.function("builtin.%results")
def _results(machine: Machine, value: Value) -> Value:
    """In `f(g())`, each of g's results is an argument."""
    first = usual(value)
    if type(first) is not Sequence or first.kind != "tuple":
        return Sequence([value])
    return Sequence(access.index(machine, value, position) for position in range(len(first.items)))


@LIBRARY.function("builtin.%range")
def _range(machine: Machine, source: Value) -> Value:
    if any(type(option) in (Table, Object) for option in options(source)):
        return access.pairs(source)
    return containers.numbered(machine, source)


@LIBRARY.function("builtin.%index")
def _index(machine: Machine, owner: Value, key: Value) -> Value:
    if type(owner) is Generic:
        return Native(lambda m, *args: owner.run(m, key, *args))
    if type(usual(owner)) in (Function, Native, Bound) or (type(owner) is Foreign and "(" not in owner.path):
        return owner
    return access.index(machine, owner, key)
