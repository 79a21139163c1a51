"""Which lines answer a call of one tool, when the function that the SDK calls serves many."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.evaluation.calls import MISUSE, OPEN, call
from stocktake.analyzers.evaluation.machine import STEP_BUDGET, Machine, OutOfSteps, Watcher
from stocktake.analyzers.evaluation.values import (
    MISSING,
    UNKNOWN,
    Bound,
    Either,
    Foreign,
    Function,
    Object,
    Probe,
    Sequence,
    Store,
    Unknown,
    Value,
    tick,
    usual,
)
from stocktake.analyzers.findings import Span
from stocktake.analyzers.mcp.evaluated.branches import literal_branches
from stocktake.analyzers.mcp.evaluated.registry import Dispatcher, Offer

Results = dict[tuple[object, ...], Value]  # of calls made for a list request, by function and arguments
Overridden = dict[str, set[Span]]  # the methods that tools have gone through, by name
_VERSIONS_TO_SEE = 5
_SMALL_RECORD = 8
_STEPS_A_TOOL = 8_000
_ARGUMENTS = Unknown("dynamic", "a tool's arguments")


def function_of(handler: Value) -> Function | None:
    """The project's own function behind wrappers that say what they wrap."""
    seen = set()
    found = None
    while (handler := usual(handler)) is not None and id(handler) not in seen:
        seen.add(id(handler))
        if type(handler) is Bound:
            handler = handler.function
        elif type(handler) in (Function, Object):
            found = handler if type(handler) is Function else found
            handler = handler.fields.get("__wrapped__")
        elif isinstance(handler, Unknown):
            handler = next(
                (arg for arg in getattr(handler, "args", ()) if type(arg) in (Function, Bound)), None
            )
    return found


def span_of(function: Function) -> Span:
    cls = function.scope.fields.get("__class__")
    name = f"{cls.name}.{function.node.name}" if cls and cls.name else function.node.name
    return Span(function.scope.source.path, function.node.line, function.node.end_line, name)


class _Tracer(Watcher):
    """Follows a tool's name and arguments through a shared handler, and notes where they go."""

    def __init__(self, machine: Machine, results: Results, overridden: Overridden) -> None:
        self.machine = machine
        self.overridden = overridden
        self.results = results
        self.others: list[Span] = []  # called with nothing of the request, as a tool without parameters is
        self.spans: list[Span] = []
        self._handing = False
        self._started = tick()

    def instead(self, function: Function, args: list[Value]) -> Value:
        handed, self._handing = self._handing, False
        wanted = handed or _carries_request(args)
        known = self.results.get((function, *map(id, args)), MISSING)
        is_constructor = function.node.name == function.scope.source.dialect.constructor != ""
        if known is MISSING and not is_constructor and (wanted or len(args) < 2):
            span = span_of(function)
            (self.spans if wanted else self.others).append(span)
            if wanted and self._is_own_version(span):
                return UNKNOWN
        goes_in = (
            wanted
            or any(type(each) is Function and each.born > self._started for each in (function, *args))
            or len(self.machine.frames) < 4
        )
        return UNKNOWN if known is MISSING and not goes_in else known

    def _is_own_version(self, span: Span) -> bool:
        """Once several tools have shown a method of their own under one name, what is inside adds nothing."""
        versions = self.overridden[_method_name(span)]
        is_new = "." in span.name and span not in versions
        versions.update([span] * is_new)
        return is_new and len(versions) > _VERSIONS_TO_SEE

    def handed(self, machine: Machine, callee: Unknown, args: list[Value]) -> None:
        """A library that is given a function, to run it in a thread or in a span, does call it."""
        for arg in map(usual, args):
            if type(arg) in (Function, Bound):
                self._handing = True
                call(machine, arg, [])

    def took(self, branch: ir.If, path: str) -> None:
        function = next((frame.function for frame in reversed(self.machine.frames) if frame.function), None)
        if branch.lines and function:
            self.spans.insert(0, Span(path, *branch.lines, span_of(function).name))


def _carries_request(values: Iterable[Value], depth: int = 2) -> bool:
    """Whether any is the request's name or arguments, or holds them as a list or a small record might."""
    for value in values:
        for option in value.options if type(value) is Either else (value,):
            kind = type(option)
            if kind is str:
                continue
            if kind is Probe or (isinstance(option, Unknown) and option.why == _ARGUMENTS.why):
                return True
            if kind is Sequence:
                parts = option.items
            elif isinstance(option, Store):
                parts = option.fields.values() if len(option.fields) < _SMALL_RECORD else ()
            else:
                continue
            if option.rest is _ARGUMENTS or (depth and _carries_request(parts, depth - 1)):
                return True
    return False


def _trace(tracer: _Tracer, handler: Value, args: list[Value]) -> list[Span]:
    machine = tracer.machine
    outer = machine.watcher, machine.hopeless, machine.overruns
    machine.watcher, machine.hopeless, machine.overruns = tracer, set(), []
    machine.step_limit = machine.steps + _STEPS_A_TOOL
    with suppress(OutOfSteps, RecursionError, *MISUSE):
        machine.rehearse(lambda: call(machine, handler, args, {OPEN: _ARGUMENTS}))
    machine.watcher, machine.hopeless, machine.overruns = outer
    return tracer.spans + tracer.others


def functions_in(handler: Value, depth: int = 2) -> Iterator[Function]:
    """A handler, then the functions that it closes over, as a wrapper does."""
    handler = usual(handler)
    if type(handler) is Bound:
        yield from functions_in(handler.function, depth)
    elif type(handler) is Function:
        yield handler
        scope = handler.scope
        while depth and scope.parent is not None:
            for value in list(scope.fields.values()):
                yield from functions_in(value, depth - 1) if value is not handler else ()
            scope = scope.parent
    elif type(handler) is Foreign:
        for arg in handler.args:
            yield from functions_in(arg, depth)


class Served(NamedTuple):
    name: str
    offer: Offer
    dispatcher: Dispatcher | None

    @property
    def called(self) -> Span | None:
        """The function that the SDK calls."""
        function = function_of(self.offer.handler or (self.dispatcher and self.dispatcher.handler))
        return span_of(function) if function else None


def find_handlers(machine: Machine, results: Results, tools: list[Served]) -> list[Span | None]:
    """For each tool, the place on its way that the fewest other tools go through."""
    sharers = Counter(span for span, _ in {(tool.called, tool.name) for tool in tools})
    spelled = literal_branches(machine, {tool.name for tool in tools if tool.offer.handler is None})
    last_step = machine.steps + STEP_BUDGET // 2
    overridden: Overridden = defaultdict(set)
    candidates: list[list[Span]] = []
    for tool in tools:
        spans = []
        if tool.offer.handler is None and tool.name in spelled:
            holder, lines = spelled[tool.name]
            spans = [Span(holder.scope.source.path, *lines, span_of(holder).name)]
        elif machine.steps < last_step and (tool.offer.handler is None or sharers[tool.called] > 1):
            spans = _on_the_way(_Tracer(machine, results, overridden), tool)
        candidates.append(list(dict.fromkeys(filter(None, [*spans, tool.called]))))
    return [
        chosen or tool.called for tool, chosen in zip(tools, _most_particular(tools, candidates), strict=True)
    ]


def _on_the_way(tracer: _Tracer, tool: Served) -> list[Span]:
    handler, dispatcher = tool.offer.handler, tool.dispatcher
    if handler is not None:
        traced = _trace(tracer, handler, [_ARGUMENTS, _ARGUMENTS])
        return [*traced, *map(span_of, functions_in(handler)), *_methods_of_captured(handler)]
    if dispatcher is not None:
        return _trace(tracer, dispatcher.handler, dispatcher.request(Probe(tool.name), _ARGUMENTS))
    return []


def _methods_of_captured(handler: Value) -> Iterator[Span]:
    """With a class for each tool, the shared handler closes over an instance of that tool's class."""
    function = function_of(handler)
    for value in function.scope.fields.values() if function and function.scope.parent else ():
        if type(value) is Object and value.cls is not None:
            constructor = value.cls.scope and value.cls.scope.source.dialect.constructor
            methods = (each for name, each in value.cls.fields.items() if name != constructor)
            yield from (span_of(each) for each in methods if type(each) is Function)


def _most_particular(tools: list[Served], candidates: list[list[Span]]) -> list[Span | None]:
    users: dict[Span, set[str]] = defaultdict(set)
    for tool, spans in zip(tools, candidates, strict=True):
        for span in spans:
            users[span].add(tool.name)
    # Each tool has its own `execute`, while only some override a hook that is called before it.
    overriders = Counter(
        _method_name(span) for span, names in users.items() if len(names) == 1 and "." in span.name
    )
    # A helper that half of the tools call is no better a handler than the function they share.
    few = max(1, len(tools) // 2)
    return [
        min(
            (span for span in spans if len(users[span]) <= few),
            key=lambda span: (len(users[span]), 2 * overriders[_method_name(span)] <= len(tools)),
            default=None,
        )
        for spans in candidates
    ]


def _method_name(span: Span) -> str:
    return span.name.rpartition(".")[2]
