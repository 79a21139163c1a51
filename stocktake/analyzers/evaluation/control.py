"""The rules for branches, loops and jumps."""

from collections.abc import Callable
from functools import partial

from stocktake.analyzers.evaluation import access, ir
from stocktake.analyzers.evaluation.interpreter import assign, rule
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import CONSTANTS, equal, likely, negate, operate, truth
from stocktake.analyzers.evaluation.values import (
    CUT_SHORT,
    EXHAUSTED,
    Either,
    Gate,
    Scope,
    Sequence,
    Site,
    Store,
    Unknown,
    Value,
    join,
)

MAX_TURNS = 5_000
_SURE_TURNS = 2


@rule(ir.Block)
def _block(machine: Machine, node: ir.Block) -> Value:
    if not node.scoped:
        return _statements(machine, node.body)
    outer = machine.scope
    machine.scope = Scope(outer, outer.source)
    try:
        return _statements(machine, node.body)
    finally:
        machine.scope = outer


def _statements(machine: Machine, body: list[ir.Node]) -> Value:
    value = None
    for position, statement in enumerate(body):
        value = machine.run(statement)
        if machine.flow:
            break
        if (
            type(value) is Either
            and type(statement) is ir.Assign
            and _is_choice(value)
            and machine.frames[-1].function
            and not machine.is_spent()
        ):
            return _for_each_option(machine, statement, value, body[position + 1 :])
    return value


def _is_choice(value: Either) -> bool:
    return value.each and any(isinstance(option, (Store, Sequence)) for option in value.options)


def _for_each_option(machine: Machine, statement: ir.Assign, choice: Either, rest: list[ir.Node]) -> Value:
    """After `tool = TABLE[name]`, go on once for each entry, so that its parts stay together."""

    def go_on(option: Value) -> None:
        assign(machine, statement.target, option, statement.declare)
        _statements(machine, rest)

    flows = set()
    for option, gate in zip(choice.options, choice.gates, strict=True):
        machine.spend()
        machine.gated(gate, go_on, option)
        flows.add(machine.flow)
        machine.flow = None
    assign(machine, statement.target, choice, statement.declare)
    flows.discard("raise")
    machine.flow = flows.pop() if len(flows) == 1 else None
    return None


@rule(ir.If)
def _if(machine: Machine, node: ir.If) -> Value:
    matches = machine.matches
    test = machine.run(node.test)
    verdict = truth(machine, test)
    if verdict is not False and machine.matches != matches and node.lines:
        machine.watcher.took(node, machine.frames[-1].path)
    if verdict is not None:
        return machine.run(node.then if verdict else node.otherwise)
    live = []

    def arm(holds: bool) -> Value:
        _narrow(machine, node.test, holds)
        value = machine.run(node.then if holds else node.otherwise)
        if not machine.flow:
            live.append(holds)
        return value

    value = machine.fork(node.text, likely(machine, test), partial(arm, True), partial(arm, False))
    if len(live) == 1:
        _narrow(machine, node.test, live[0])
    return value


def _narrow(machine: Machine, test: ir.Node, holds: bool) -> None:
    """Drop the options of a variable that the test rules out."""
    if isinstance(test, ir.Operation):
        subject, other = test.operands[0], test.operands[-1]
        if test.operator == "not":
            _narrow(machine, subject, not holds)
        elif test.operator == "==" and isinstance(other, ir.Const):
            constant = other.value
            _keep(machine, subject, lambda option: equal(machine, option, constant) is not (not holds))
    elif isinstance(test, ir.Logic):
        if test.operator == ("and" if holds else "or"):
            _narrow(machine, test.left, holds)
            _narrow(machine, test.right, holds)
    else:
        _keep(machine, test, lambda option: truth(machine, option) is not (not holds))


def _keep(machine: Machine, subject: ir.Node, possible: Callable[[Value], bool]) -> None:
    root = subject
    while isinstance(root, ir.Attr):
        root = root.owner
    if not isinstance(root, ir.Name):
        return
    if isinstance(subject, ir.Attr):
        store, name = machine.run(subject.owner), subject.name
    else:
        store, name = access.owner_of(machine.scope, root.id), root.id
    value = store.fields.get(name) if isinstance(store, Store) else None
    if type(value) is Either:
        narrowed = _only(value, possible)
        if narrowed is not value:
            machine.write(store, name, narrowed, store.gates.get(name, ()))


def _only(value: Value, possible: Callable[[Value], bool]) -> Value:
    if type(value) is not Either:
        return value
    kept = [arm for arm in zip(value.options, value.gates, strict=True) if possible(arm[0])]
    return join(kept, value.each) if 0 < len(kept) < len(value.options) else value


@rule(ir.Logic)
def _logic(machine: Machine, node: ir.Logic) -> Value:
    left = machine.run(node.left)
    goes_on = node.operator == "and"

    def test(value: Value) -> Value:
        return _is_set(machine, value) if node.operator == "??" else value

    verdict = truth(machine, test(left))
    if verdict is not None:
        return machine.run(node.right) if verdict == goes_on else left

    def stop() -> Value:
        if goes_on and not isinstance(left, (Either, *CONSTANTS)):
            return False
        return _only(left, lambda option: truth(machine, test(option)) is not goes_on)

    def go_on() -> Value:
        if node.operator != "??":
            _narrow(machine, node.left, goes_on)
        return machine.run(node.right)

    arms = (go_on, stop) if goes_on else (stop, go_on)
    probably = likely(machine, test(left)) and not (node.operator == "??" and isinstance(left, Unknown))
    return machine.fork(node.text, probably, *arms)


def _is_set(machine: Machine, value: Value) -> Value:
    return negate(machine, operate(machine, "==", value, None))


@rule(ir.For)
def _for(machine: Machine, node: ir.For) -> Value:
    outer = machine.scope

    def turn(item: Value) -> None:
        if node.scoped:
            machine.scope = Scope(outer, outer.source)
        try:
            assign(machine, node.target, item)
            machine.run(node.body)
        finally:
            machine.scope = outer

    loop(machine, access.elements(machine, machine.run(node.iterable)), turn)
    return None


def loop(machine: Machine, sequence: Sequence, turn: Callable[[Value], object]) -> None:
    """One turn for each known element, and one that may or may not happen for the rest."""
    rest = sequence.rest
    for position, (item, gate) in enumerate(sequence.entries()):
        machine.spend(1)
        if position > _SURE_TURNS and machine.is_spent():
            rest = CUT_SHORT
            break
        if _turn(machine, gate, partial(turn, item)):
            return
    if rest is not None:
        _turn(machine, (), lambda: machine.fork("", False, partial(turn, rest), lambda: None))


def _turn(machine: Machine, gate: Gate, action: Callable[[], object]) -> bool:
    """Whether the loop ends here."""
    depth = len(machine.conditions)
    if gate:
        machine.maybe(gate, action)
        return False
    action()
    unsure = len(machine.conditions) > depth
    del machine.conditions[depth:]
    flow = machine.flow
    if flow in ("break", "continue") or unsure:
        machine.flow = None
    return flow not in (None, "continue") and not unsure


@rule(ir.While)
def _while(machine: Machine, node: ir.While) -> Value:
    events = len(machine.events)
    for turn in range(MAX_TURNS):
        machine.spend(1)
        if turn > _SURE_TURNS and machine.is_spent():
            machine.frames[-1].returns.append((CUT_SHORT, ()))
            return None
        if turn and isinstance(node.test, ir.Const) and len(machine.events) == events and _waits(node.body):
            return None
        test = machine.run(node.test)
        verdict = truth(machine, test)
        if verdict is None:
            _turn(
                machine,
                (),
                partial(machine.fork, node.text, False, partial(machine.run, node.body), lambda: None),
            )
        if not verdict:
            return None
        forks = machine.forks
        if _turn(machine, (), partial(machine.run, node.body)):
            return None
        machine.run(node.step)
        # Its only way out is an undecided branch, which has now been taken both ways.
        if machine.forks != forks and isinstance(node.test, ir.Const):
            return None
    frame = machine.frames[-1]
    machine.overrun(frame.function, Site(frame.path, node.line), f"a loop did not end in {MAX_TURNS:,} turns")
    del machine.events[events:]
    machine.frames[-1].returns.append((EXHAUSTED, ()))
    return None


def _waits(body: ir.Node) -> bool:
    """Only calls, as in `while True: sleep(1)`: the way a server stays up."""
    statements = body.body if isinstance(body, ir.Block) else [body]
    return bool(statements) and all(type(statement) in (ir.Call, ir.Try, ir.Node) for statement in statements)


@rule(ir.Jump)
def _jump(machine: Machine, node: ir.Jump) -> Value:
    if node.kind == "return":
        value = machine.run(node.value)
        frame = machine.frames[-1]
        if not machine.flow:
            frame.returns.append((value, machine.gate_since(frame.born)))
    machine.flow = machine.flow or node.kind
    return None


@rule(ir.Breakable)
def _breakable(machine: Machine, node: ir.Breakable) -> Value:
    machine.run(node.body)
    if machine.flow == "break":
        machine.flow = None
    return None


@rule(ir.Yield)
def _yield(machine: Machine, node: ir.Yield) -> Value:
    value, yielded = machine.run(node.value), machine.frames[-1].yielded
    if yielded is not None:
        if type(node.value) is ir.Spread:
            yielded.extend(value, machine.gate_since(yielded.born))
        else:
            machine.append(yielded, value)
    return None


@rule(ir.Try)
def _try(machine: Machine, node: ir.Try) -> Value:
    """Calls are taken to succeed, so a handler runs only after a `raise` in the block itself."""
    machine.run(node.body)
    if machine.flow == "raise":
        machine.flow = None
        machine.run(node.handler)
    flow, machine.flow = machine.flow, None
    machine.run(node.final)
    machine.flow = machine.flow or flow
    return None
