"""The records with a tool's shape that the evaluator has made, whether or not they reach a server."""

from collections.abc import Iterator

from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import (
    Bound,
    Either,
    Function,
    Object,
    Sequence,
    Store,
    Table,
    Value,
    usual,
)
from stocktake.analyzers.mcp.evaluated.declarations import SCHEMA_KEYS, read_offer
from stocktake.analyzers.mcp.evaluated.registry import Offer


class Harvest:
    def __init__(self) -> None:
        self._shapes: dict[Value, Value] = {}  # each with its handler, if a record pairs it with one
        self._holders: set[Value] = set()

    def notice(self, record: Value) -> bool:
        """Whether it has a tool's shape."""
        is_shape = not record.fields.keys().isdisjoint(SCHEMA_KEYS)
        if is_shape:
            self._shapes[record] = None
        if self._shapes and type(record) in (Object, Table):
            parts = [record, *record.fields.values()]
            if shapes := [part for part in parts if isinstance(part, Store) and part in self._shapes]:
                self._holders.add(record)
                if functions := [part for part in parts if type(part) in (Function, Bound)]:
                    self._shapes[shapes[0]] = functions[-1]
        return is_shape

    def is_in(self, value: Value) -> bool:
        """Whether a value is a list of such records, or an object that holds one."""
        value = usual(value)
        for part in value.fields.values() if type(value) is Object else (value,):
            part = usual(part) if type(part) is Either else part
            if type(part) is Sequence and part.items:
                first = usual(part.items[0])
                if hasattr(first, "fields") and (first in self._shapes or first in self._holders):
                    return True
        return False

    def offers(self, machine: Machine) -> Iterator[Offer]:
        for shape, handler in list(self._shapes.items()):
            offer = read_offer(machine, "tool", shape)
            offer.handler = handler
            yield offer
