"""What the evaluator is told during a search: which calls lead to tools, and what may be a server."""

import re
from functools import lru_cache

from stocktake.analyzers.evaluation.dialect import Source
from stocktake.analyzers.evaluation.machine import Machine, Watcher
from stocktake.analyzers.evaluation.operators import CONSTANTS
from stocktake.analyzers.evaluation.values import (
    ARGUMENT,
    CUT_SHORT,
    MISSING,
    Class,
    Foreign,
    Function,
    Object,
    Scope,
    Store,
    Unknown,
    Value,
    options,
)
from stocktake.analyzers.evaluation.view import View
from stocktake.analyzers.mcp.evaluated.handlers import Results
from stocktake.analyzers.mcp.evaluated.harvest import Harvest
from stocktake.analyzers.mcp.evaluated.leads import Leads
from stocktake.analyzers.mcp.evaluated.registry import (
    Offer,
    Server,
    register,
)
from stocktake.analyzers.mcp.evaluated.sdks.sdk import Family, assumed_server

_ABOUT_SERVERS = re.compile(r"mcp|server", re.IGNORECASE).search
_ADDS_TOOLS = re.compile(
    r"register$|(register|add|attach|install|load|set_?up)_?(all$|\w*(tool|plugin))", re.IGNORECASE
).match


class Lookout(Watcher):
    def __init__(self, view: View, family: Family, leads: Leads, allowance: int) -> None:
        self.machine = Machine(view, Scope(None, Source("", family.dialect())), self, allowance)
        self.results: Results = {}
        self.instances: dict[Class, Object] = {}  # the first of each class
        self.harvest = Harvest()
        self.attempts = 0
        self.answering = False  # whether a list request is under way
        self._family = family
        self.leading = {lead.site for lead in leads.found}
        self._methods = set(leads.methods)
        self._assumed: dict[Class, Object] = {}
        self._built: dict[tuple[object, ...], tuple[int, Value]] = {}
        self._blind_method = ""  # the last that was called on an unknown

    def matters(self, function: Function, args: list[Value]) -> bool:
        for arg in args:
            if type(arg) is not str and (_server_in(arg) or self.harvest.is_in(arg)):
                return True
        return function.site in self.leading or (
            self.answering and (len(self.machine.frames) < 3 or self.favours(function))
        )

    def favours(self, function: Function) -> bool:
        return _is_about_tools(function.node.name)

    def stand_in(self, machine: Machine, receiver: Unknown, method: str) -> Value:
        self._blind_method = method
        # What another library made is no server, whatever its methods are called.
        if type(receiver) is Foreign and not _ABOUT_SERVERS(receiver.path):
            return receiver
        if (
            type(receiver) is Foreign
            and type(machine.dialect.library.get(f"{receiver.path}.{method}")) is not Foreign
        ):
            return receiver
        cls = self._family.stand_in(machine, method)
        return receiver if cls is None else self._assumed.setdefault(cls, assumed_server(cls))

    def handed(self, machine: Machine, callee: Unknown, args: list[Value]) -> None:
        """A lost tool's `register(server)`, or a library's `add_tools(server)`, adds what we can't name."""
        method, self._blind_method = self._blind_method, ""
        server = next(filter(None, map(_server_in, args)), None)
        if server is None or callee is ARGUMENT:
            return
        adds = _ADDS_TOOLS(callee.name if type(callee) is Foreign else method)
        if callee is CUT_SHORT or adds or method in self._methods:
            register(machine, server, Offer("tool", callee))

    def instead(self, function: Function, args: list[Value]) -> Value:
        """Several programs often build the same server in the same way."""
        if function.site not in self.leading:
            return MISSING
        attempt, result = self._built.get(_plain_call(function, args), (self.attempts, MISSING))
        return MISSING if attempt == self.attempts else result

    def returned(self, function: Function, args: list[Value], result: Value) -> None:
        if function.site in self.leading and (key := _plain_call(function, args)):
            self._built.setdefault(key, (self.attempts, result))
        if self.answering and len(args) < 2 and all(isinstance(arg, Store) for arg in args):
            self.results[(function, *map(id, args))] = result

    def made(self, value: Value) -> None:
        if type(value) is Object and value.cls is not None:
            self.instances.setdefault(value.cls, value)
        self.machine.finds += self.harvest.notice(value)


@lru_cache(maxsize=4096)
def _is_about_tools(name: str) -> bool:
    return bool(re.search("tool|schema|openapi", name, re.IGNORECASE))


def _server_in(value: Value) -> Server | None:
    return value.model if type(value) is Object and type(value.model) is Server else None


def _plain_call(function: Function, args: list[Value]) -> tuple[object, ...]:
    """What tells one call from another, if it is given only constants and unknowns."""
    given = [option for arg in args for option in options(arg)]
    if not all(isinstance(option, (*CONSTANTS, Unknown)) for option in given):
        return ()
    constants = [option for option in given if not isinstance(option, Unknown)]
    return (function, *constants)
