"""The evaluator's state: where it is, what it has spent, and which undecided branches it is in."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.evaluation.values import (
    MISSING,
    UNKNOWN,
    Condition,
    Function,
    Gate,
    Lazy,
    Object,
    Scope,
    Sequence,
    Site,
    Store,
    Table,
    Unknown,
    Value,
    holds_by_default,
    join,
    tick,
)
lazy from stocktake.analyzers.evaluation.dialect import Dialect
lazy from stocktake.analyzers.evaluation.view import View

STEP_BUDGET = 3_000_000
# Effort is counted in undecided branches, which are what makes work double. So many plain steps count as one.
_STEPS_IN_A_BRANCH = 1_000
_STEPS_TO_MERGE = 20
BYTE_BUDGET = 400_000_000  # for large values, which one step can copy
_LARGE = 2_000

Slot = tuple[int, Any]
Writes = dict[Slot, tuple[Store, Value, Gate | None]]
RULES: dict[type[ir.Node], Callable[[Machine, Any], Value]] = {}


class OutOfSteps(Exception):
    pass


class OutOfRoom(OutOfSteps):
    pass


class Frame:
    __slots__ = ("born", "conditions", "function", "line", "outer", "path", "returns", "yielded")

    def __init__(self, path: str, function: Function | None, outer: Scope, conditions: int) -> None:
        self.path = path
        self.outer = outer  # the scope to go back to
        self.conditions = conditions  # how many held before it
        self.function = function
        self.line = function.node.line if function else 1
        self.born = tick()
        self.returns: list[tuple[Value, Gate]] = []
        self.yielded: Sequence | None = None


class Watcher:
    """Told of what the evaluator does. The default takes no notice."""

    def matters(self, function: Function, args: list[Value]) -> bool:
        """Whether a function may lead to what we look for, and so is no detour."""
        return True

    def favours(self, function: Function) -> bool:
        """Whether a detour deserves an allowance of its own, and a larger one."""
        return False

    def stand_in(self, machine: Machine, receiver: Unknown, method: str) -> Value:
        """What to take an unknown receiver for, given the method called on it."""
        return receiver

    def made(self, value: Value) -> None:
        """A literal, an instance or a library's object has come into being."""

    def instead(self, function: Function, args: list[Value]) -> Value:
        """What to take as a call's result without going into it, or MISSING."""
        return MISSING

    def returned(self, function: Function, args: list[Value], result: Value) -> None:
        pass

    def handed(self, machine: Machine, callee: Unknown, args: list[Value]) -> None:
        """Code that we can't see has been called with these."""

    def took(self, branch: ir.If, path: str) -> None:
        """A test that matched a `Probe` has held."""


class _Arm(Struct):
    condition: Condition
    value: Value
    flow: str | None
    writes: Writes
    exits: list[Condition]  # what must hold for the arm not to have left early


class Machine:
    def __init__(self, view: View, scope: Scope, watcher: Watcher, allowance: int) -> None:
        self.view = view
        self.watcher = watcher
        self.dialect: Dialect = scope.source.dialect
        self.scope = scope
        self.frames = [Frame(scope.source.path, None, scope, 0)]
        self.flow: str | None = None  # the kind of jump under way
        self.conditions: list[Condition] = []
        self.argument_gates: dict[int, Gate] = {}  # of the elements that were spread into the last call
        self.steps = 0
        self.step_limit = STEP_BUDGET
        self._bytes = 0
        self.allowance = allowance  # the effort for a call that does not lead to what we look for
        self.cut_short = False  # whether some detour used its allowance up
        self.excused: float = 0  # effort that is not held against the detours under way
        self.forks = 0
        self.effort_limit = float("inf")
        self.matches = 0
        self.events: list[Any] = []  # what the models of SDKs record
        self.finds = 0  # other things that the watcher was glad to see
        self.overruns: list[tuple[Site, str]] = []
        self.functions: dict[str, dict[int, Function]] = defaultdict(dict)  # by file and line: the first made
        self.postponed: list[Callable[[], Value]] = []  # what a library would call later
        self.running: dict[ir.FunctionOf, int] = {}  # how many frames each has
        self.called: set[ir.FunctionOf] = set()
        self.spent_on = Counter[ir.FunctionOf]()
        self.hopeless: set[ir.FunctionOf] = set()
        self.blind_imports = 0  # imports of a module whose name is not known
        self._imported_under: dict[str, tuple[set[str], list[Any]]] = {}
        self._born = tick()
        self._patched: Writes = {}
        self._undo: Writes = {}
        self._branch_opened = -1

    @property
    def site(self) -> Site:
        frame = self.frames[-1]
        return Site(frame.path, frame.line)

    @property
    def effort(self) -> float:
        return self.forks + self.steps / _STEPS_IN_A_BRANCH - self.excused

    def is_spent(self) -> bool:
        """Whether the detour under way should wind up."""
        spent = self.effort >= self.effort_limit
        self.cut_short = self.cut_short or spent
        return spent

    def run(self, node: ir.Node) -> Value:
        self.steps += 1
        if type(node) is not ir.Name:
            return RULES[type(node)](self, node)
        # A third of all nodes are names, so their rule is here.
        name, scope = node.id, self.scope
        while name not in scope.fields:
            if scope.parent is None:
                return self.dialect.builtin(name)
            scope = scope.parent
        value = scope.fields[name]
        return value.force() if type(value) is Lazy else value

    def spend(self, steps: int = 0) -> None:
        """Checked at each call and each turn of a loop, since nothing else can go on for long."""
        self.steps += steps
        if self.steps > self.step_limit:
            raise OutOfSteps

    def weighed(self, value: Value) -> Value:
        """Count a value that has just been made against the budget for memory."""
        kind = type(value)
        if kind is str:
            size = len(value)
        elif kind is Sequence:
            size = 16 * len(value.items)
        else:
            size = 64 * len(value.fields) if kind is Table or kind is Object else 0
        if size > _LARGE:
            self._bytes += size
            if self._bytes > BYTE_BUDGET:
                raise OutOfRoom
        return value

    def enter(self, scope: Scope, function: Function | None = None) -> Frame:
        """To be paired with `leave`. A context manager would take a tenth of the evaluator's time."""
        frame = Frame(scope.source.path, function, self.scope, len(self.conditions))
        self.frames.append(frame)
        self.scope = scope
        if function:
            self.running[function.node] = self.running.get(function.node, 0) + 1
        return frame

    def leave(self, frame: Frame) -> None:
        self.frames.pop()
        if frame.function:
            self.running[frame.function.node] -= 1
        self.scope, self.flow = frame.outer, None
        del self.conditions[frame.conditions :]

    def overrun(self, function: Function | None, site: Site, why: str) -> None:
        """Worth telling only on the way to what we look for. Elsewhere an unknown result is enough."""
        running = [frame.function for frame in self.frames]
        first = next(
            (at for at, each in enumerate(running) if function and each and each.node is function.node), 0
        )
        if any(each is None or self.watcher.matters(each, []) for each in (function, running[first - 1])):
            self.overruns.append((site, why))

    def run_in(self, scope: Scope, node: ir.Node) -> Value:
        frame = self.enter(scope)
        try:
            return self.run(node)
        finally:
            self.leave(frame)

    def run_module(self, scope: Scope, code: ir.Node) -> None:
        """A module runs once and to its end, so no detour's budget or branch may cut or undo it."""
        effort, outer = self.effort, (self.effort_limit, self._branch_opened)
        self.effort_limit, self._branch_opened = float("inf"), -1
        first = len(self.events)
        try:
            self.run_in(scope, code)
        finally:
            self.effort_limit, self._branch_opened = outer
            self.excused += self.effort - effort
        if self.conditions and len(self.events) > first:
            self._imported_under[scope.source.path] = {c.text for c in self.conditions}, self.events[first:]

    def import_again(self, path: str) -> None:
        """What a module did depends only on the conditions that all its imports share."""
        texts, events = self._imported_under.get(path, (set(), []))
        if dropped := texts and texts.difference(condition.text for condition in self.conditions):
            texts -= dropped
            for event in events:
                event.gate = tuple(condition for condition in event.gate if condition.text not in dropped)

    def gate_since(self, born: int) -> Gate:
        conditions = self.conditions
        if not conditions or conditions[-1].serial < born:
            return ()
        return tuple([condition for condition in conditions if condition.serial > born])

    def gated(self, gate: Gate, action: Callable[..., Value], *args: Value) -> Value:
        """Under the conditions that an element carries. They are renewed, as they apply from here."""
        conditions = self.conditions
        depth = len(conditions)
        for words in {(each.text, each.likely): None for each in gate}:
            conditions.append(Condition(tick(), *words))
        try:
            return action(*args)
        finally:
            del conditions[depth:]

    def write(self, store: Store, key: Any, value: Value, gate: Gate | None = None) -> None:
        if store.born < self._born:
            self._patched.setdefault((id(store), key), (store, store.fields.get(key, MISSING), None))
        if store.born < self._branch_opened and (id(store), key) not in self._undo:
            self._undo[id(store), key] = store, store.fields.get(key, MISSING), store.gates.get(key)
        if gate is None and self.conditions and key not in store.fields and type(store) in (Table, Object):
            gate = self.gate_since(store.born)
        if gate or store.gates or value is MISSING:
            _put(store, key, value, gate)
        else:
            store.fields[key] = value

    def restore_libraries(self) -> None:
        """The analysed code may patch a library's model, which outlives this evaluation."""
        for (_, key), (store, value, gate) in self._patched.items():
            _put(store, key, value, gate)

    def append(self, sequence: Sequence, item: Value, gate: Gate = ()) -> None:
        sequence.add(item, self.gate_since(sequence.born) + gate)

    def fork(
        self, text: str, likely: bool, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """Take both arms of an undecided branch, each from the same state, and merge what they did."""
        self.forks += 1
        self.steps += _STEPS_TO_MERGE
        arms = [self._try(text, likely, then), self._try(negation(text), not likely, otherwise)]
        if not likely:
            arms.reverse()
        possible = [arm for arm in arms if arm.flow != "raise"]
        if arms[0].writes or arms[1].writes:
            self._merge(possible)
        live = [arm for arm in possible if arm.flow is None]
        if not live:
            self.flow = min((arm.flow or "" for arm in arms), key=_JUMP_REACH.index)
            return UNKNOWN
        self._keep_exits(possible, live)
        return join([(arm.value, (arm.condition,)) for arm in live])

    def maybe(self, gate: Gate, action: Callable[[], object]) -> None:
        """Do something for an element that is there only under a condition."""
        self.steps += _STEPS_TO_MERGE
        text = gate[0].text if len(gate) == 1 else ""
        taken = self._try(text, holds_by_default(gate), partial(self.gated, gate, action))
        if taken.writes and taken.flow != "raise":
            skipped = _Arm(Condition(tick(), negation(text), not taken.condition.likely), None, None, {}, [])
            self._merge([taken, skipped] if taken.condition.likely else [skipped, taken])

    def rehearse(self, action: Callable[[], Value]) -> None:
        """Run something only to watch it: its writes and events are undone."""
        events = len(self.events)
        try:
            self._try("", True, action)
        finally:
            del self.events[events:]

    def _try(self, text: str, likely: bool, action: Callable[[], Value]) -> _Arm:
        condition = Condition(tick(), text, likely)
        depth, outer = len(self.conditions), (self._undo, self._branch_opened)
        self.conditions.append(condition)
        self._undo, self._branch_opened = {}, condition.serial
        writes: Writes = {}
        try:
            value = action()
        finally:
            for slot, (store, old, gate) in self._undo.items():
                writes[slot] = store, store.fields.get(slot[1], MISSING), store.gates.get(slot[1])
                _put(store, slot[1], old, gate)
            self._undo, self._branch_opened = outer
            exits = self.conditions[depth + 1 :]
            del self.conditions[depth:]
        flow, self.flow = self.flow, None
        return _Arm(condition, value, flow, writes, exits)

    def _merge(self, arms: list[_Arm]) -> None:
        frame = self.frames[-1]
        slots = {slot: entry[0] for arm in arms for slot, entry in arm.writes.items()}
        for slot, store in slots.items():
            key = slot[1]
            old = store, store.fields.get(key, MISSING), store.gates.get(key)
            local = type(store) is Scope and store.born >= frame.born - 1
            kept = [arm for arm in arms if not (local and arm.flow == "return")]
            if old[1] is None and type(store) is Scope and store.parent is None and frame.function:
                # A global that is set up on first use: a second copy would split its contents.
                kept = [arm for arm in kept if slot in arm.writes]
            found = [(arm.condition, *arm.writes.get(slot, old)[1:]) for arm in kept]
            present = [entry for entry in found if entry[1] is not MISSING]
            if not present:
                self.write(store, key, MISSING)
                continue
            joined = join([(value, (condition,)) for condition, value, _ in present])
            self.write(store, key, joined, _gate_after(found))

    def _keep_exits(self, possible: list[_Arm], live: list[_Arm]) -> None:
        """What follows `if off: return` runs only if not off."""
        if len(live) == 1:
            self.conditions += [live[0].condition] * (len(possible) > 1) + live[0].exits
            return
        for arm in live:
            if arm.exits:
                text = " and ".join(condition.text for condition in arm.exits)
                likely = not arm.condition.likely or holds_by_default(arm.exits)
                self.conditions.append(
                    Condition(tick(), f"{negation(arm.condition.text)} or {text}"[:200], likely)
                )


_JUMP_REACH = ["continue", "break", "return", "raise"]


def _gate_after(found: list[tuple[Condition, Value, Gate | None]]) -> Gate:
    """When a slot is filled, given how each arm left it. The likely arm comes first."""
    for _, value, gate in found:
        if gate or value is MISSING:
            break
    else:
        return ()
    arms = {condition for condition, _, _ in found}
    gates = [
        None if value is MISSING else tuple(each for each in gate or () if each not in arms)
        for _, value, gate in found
    ]
    if None in gates:
        return next(
            (condition, *gate)
            for (condition, _, _), gate in zip(found, gates, strict=True)
            if gate is not None
        )
    unsure = next(filter(None, gates), ())
    return gates[0] or tuple(replace(condition, likely=True) for condition in unsure)


def _put(store: Store, key: Any, value: Value, gate: Gate | None) -> None:
    if value is MISSING:
        store.fields.pop(key, None)
    else:
        store.fields[key] = value
    if gate:
        store.gates[key] = gate
    elif store.gates:
        store.gates.pop(key, None)


_OPPOSITES = {" is not ": " is ", " not in ": " in ", " !== ": " === ", " != ": " == "}
_OPPOSITES |= {positive: negative for negative, positive in _OPPOSITES.items()}


@lru_cache(maxsize=4096)
def negation(text: str) -> str:
    outline = text
    while (shorter := re.sub(r"\([^()]*\)|\[[^][]*\]", "_", outline)) != outline:
        outline = shorter
    if re.search(r" (and|or|if) |&&|\|\||\?", outline.replace("?.", ".")):
        return f"not ({text})"
    if text.startswith(("not ", "!")):
        inner = text.removeprefix("not ").removeprefix("!")
        return inner[1:-1] if outline in ("not _", "!_") else inner
    for sign, opposite in _OPPOSITES.items():
        if sign in outline and text.count(sign) == 1:
            return text.replace(sign, opposite)
    return text and (f"not ({text})" if " " in outline else f"not {text}")
