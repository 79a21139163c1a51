"""Calling a value: binding arguments, making instances, and keeping detours and recursion short."""

from collections.abc import Callable, Iterable
from functools import partial
from math import inf

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.evaluation.machine import STEP_BUDGET, Machine
from stocktake.analyzers.evaluation.values import (
    CUT_SHORT,
    EXHAUSTED,
    MISSING,
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Either,
    Foreign,
    Function,
    Native,
    Object,
    Scope,
    Sequence,
    Table,
    Unknown,
    Value,
    holds_by_default,
    join,
    tick,
)

MAX_DEPTH = 80
OPEN = "%open"  # among keywords: an unknown that stands for any others
_FAVOUR = 20
_STEPS_A_DETOUR = STEP_BUDGET // 10  # over all the calls of one function
# What a model raises when it is handed something that the real library would refuse, or that it can't follow.
MISUSE: tuple[type[Exception], ...] = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


def call(
    machine: Machine, callee: Value, args: list[Value], keywords: dict[str, Value] | None = None
) -> Value:
    keywords = keywords or {}
    kind = type(callee)
    if OPEN in keywords and kind is not Function and kind is not Class and kind is not Bound:
        keywords = {name: value for name, value in keywords.items() if name != OPEN}
    if isinstance(callee, Native):
        started = tick()
        try:
            result = callee.run(machine, *args, **keywords)
        except MISUSE:
            return next((arg for arg in args if type(arg) is Unknown), UNKNOWN)
        return machine.weighed(result) if getattr(result, "born", started) >= started else result
    if kind is Function:
        return _call_function(machine, callee, args, keywords, MISSING)
    if kind is Bound:
        function = callee.function
        if type(function) is Function and not function.scope.source.dialect.receiver_is_argument:
            return _call_function(machine, function, args, keywords, callee.receiver)
        return call(machine, function, [callee.receiver, *args], keywords)
    if kind is Class:
        return _instantiate(machine, callee, args, keywords)
    if kind is Either:
        return _call_each(machine, callee, args, keywords)
    if isinstance(callee, Unknown):
        machine.watcher.handed(machine, callee, args)
    if kind is Foreign:
        return _call_foreign(machine, callee, args, keywords)
    if kind is Descriptor:
        return call(machine, callee.function, args, keywords)
    if kind is Object and callee.cls and (method := callee.cls.find("__call__")) is not MISSING:
        return call(machine, Bound(method, callee), args, keywords)
    return callee if isinstance(callee, Unknown) else machine.dialect.absent


def _call_each(machine: Machine, callee: Either, args: list[Value], keywords: dict[str, Value]) -> Value:
    results = []
    for option, gate in zip(callee.options, callee.gates, strict=True):
        result = None if option is None else machine.gated(gate, call, machine, option, args, keywords)
        results.append((result, gate))
    return join(results, callee.each)


def _call_foreign(machine: Machine, callee: Foreign, args: list[Value], keywords: dict[str, Value]) -> Value:
    result = Foreign(callee.path + "()", args, dict(keywords), machine.site)
    # What a library makes of run-time input is run-time input.
    for given in (callee, *args, *keywords.values()):
        for option in given.options if type(given) is Either else (given,):
            if isinstance(option, Unknown) and option.kind != "lost":
                result.kind, result.why = option.kind, option.why
    if keywords:
        machine.watcher.made(result)
    return result


def _instantiate(machine: Machine, cls: Class, args: list[Value], keywords: dict[str, Value]) -> Value:
    maker = cls.find("%new")
    if maker is not MISSING:
        return call(machine, maker, [cls, *args], keywords)
    instance = Object(site=machine.site, cls=cls)
    dialect = cls.scope.source.dialect if cls.scope else machine.dialect
    constructor = cls.find(dialect.constructor)
    if constructor is MISSING:
        instance.fields.update(keywords)
    elif call(machine, Bound(constructor, instance), args, keywords) is CUT_SHORT:
        instance.rest = UNKNOWN
    if OPEN in keywords and type(constructor) is Native and cls.declared:
        for name in instance.fields.keys() - keywords.keys():
            instance.fields[name] = join([(instance.fields[name], ()), (keywords[OPEN], ())])
    machine.watcher.made(instance)
    return instance


def _call_function(
    machine: Machine, function: Function, args: list[Value], keywords: dict[str, Value], this: Value
) -> Value:
    node = function.node
    machine.spend(5)
    if node in machine.hopeless:
        machine.cut_short = True
        return CUT_SHORT
    for position, arg in enumerate(args):
        if type(arg) is Either and arg.each and not machine.is_spent():
            one = Native(partial(_call_with_option, function, args, keywords, this, position))
            return _call_each(machine, Either([Bound(one, o) for o in arg.options], arg.gates, True), [], {})
    if (refusal := _refuse_recursion(machine, function)) is not None:
        return refusal
    if node.inline:
        return _run(machine, function, args, keywords, this)
    given = [*args, *keywords.values()] if this is MISSING else [this, *args, *keywords.values()]
    result = machine.watcher.instead(function, given)
    if result is not MISSING:
        return result
    result = _within_allowance(
        machine, function, given, partial(_run, machine, function, args, keywords, this)
    )
    machine.watcher.returned(function, given, result)
    return result


def _call_with_option(
    function: Function,
    args: list[Value],
    keywords: dict[str, Value],
    this: Value,
    at: int,
    machine: Machine,
    option: Value,
) -> Value:
    return _call_function(machine, function, [*args[:at], option, *args[at + 1 :]], keywords, this)


def _within_allowance(
    machine: Machine, function: Function, args: list[Value], run: Callable[[], Value]
) -> Value:
    node, outer, effort, steps = function.node, machine.effort_limit, machine.effort, machine.steps
    finds = len(machine.events) + machine.finds
    if machine.watcher.matters(function, args):
        allowance = inf
    elif machine.watcher.favours(function) and outer == inf:
        allowance = _FAVOUR * machine.allowance
    elif not node.is_short and machine.is_spent():
        return CUT_SHORT
    else:
        # A detour within a detour gets half of what is left, so that it can't starve its caller.
        allowance = (
            (outer - effort) * 0.9
            if machine.watcher.favours(function)
            else min(machine.allowance, (outer - effort) / 2)
        )
    machine.called.add(node)
    machine.effort_limit = effort + allowance
    try:
        return run()
    finally:
        used, machine.effort_limit = machine.effort - effort, outer
        machine.excused += used if allowance == inf else max(0, used - max(0, allowance))
        if allowance != inf and outer == inf and finds == len(machine.events) + machine.finds:
            machine.spent_on[node] += machine.steps - steps
            if machine.spent_on[node] > _STEPS_A_DETOUR:
                machine.hopeless.add(node)


def _refuse_recursion(machine: Machine, function: Function) -> Unknown | None:
    if len(machine.frames) > MAX_DEPTH:
        machine.overrun(function, machine.site, f"calls nest more than {MAX_DEPTH} deep")
        machine.hopeless.add(function.node)
        return EXHAUSTED
    if machine.running.get(function.node, 0) < 2:
        return None
    last = next(
        each for each in reversed(machine.frames) if each.function and each.function.node is function.node
    )
    # Recursion that an undecided branch lets go on would never find its base case.
    return UNKNOWN if last.function is function and machine.gate_since(last.born) else None


def _run(
    machine: Machine, function: Function, args: list[Value], keywords: dict[str, Value], this: Value
) -> Value:
    body = function.node.body.get()
    scope = Scope(function.scope, function.scope.source)
    if function.node.uses_this:
        scope.fields["this"] = UNKNOWN if this is MISSING else this
    frame = machine.enter(scope, function)
    try:
        _bind(machine, function, body.parameters, args, dict(keywords))
        if body.generator:
            frame.yielded = Sequence()
        machine.run(body.code.get())
        if frame.yielded is not None:
            return frame.yielded
        if machine.flow is None:
            frame.returns.append((None, machine.gate_since(frame.born)))
    finally:
        machine.leave(frame)
    if len(frame.returns) == 1:
        return frame.returns[0][0]
    return join(sorted(frame.returns, key=lambda arm: not holds_by_default(arm[1])))


def _bind(
    machine: Machine,
    function: Function,
    parameters: list[ir.Parameter],
    args: list[Value],
    keywords: dict[str, Value],
) -> None:
    variables, absent = machine.scope.fields, machine.dialect.absent
    others = keywords.pop(OPEN, None)
    for position, parameter in enumerate(parameters):
        name = parameter.name
        if parameter.kind == "rest":
            value: Value = arguments(machine, args[position:])
        elif parameter.kind == "keywords":
            value = Table(keywords)
            value.rest = others
        elif parameter.kind == "plain" and position < len(args):
            value = args[position]
        else:
            value = keywords.pop(name, MISSING)
            if value is MISSING and others:
                value = join([(default_of(machine, function, parameter), ()), (others, ())])
        if parameter.default is not None:
            if value is MISSING or (value is None and absent is None):
                value = default_of(machine, function, parameter)
            elif absent is None and type(value) is Either and None in value.options:
                default = default_of(machine, function, parameter)
                value = join((default if option is None else option, ()) for option in value.options)
        variables[name] = absent if value is MISSING else value


def arguments(machine: Machine, args: Iterable[Value]) -> Sequence:
    """Those of the call under way, each with the condition that it had in the list it was spread from."""
    result = Sequence()
    for arg in args:
        result.add(arg, machine.argument_gates.get(id(arg), ()))
    return result


def default_of(machine: Machine, function: Function, parameter: ir.Parameter) -> Value:
    if parameter.name in function.defaults:
        return function.defaults[parameter.name]
    if parameter.default is None:
        return MISSING
    if machine.frames[-1].function is function:
        return machine.run(parameter.default)
    return machine.run_in(function.scope, parameter.default)
