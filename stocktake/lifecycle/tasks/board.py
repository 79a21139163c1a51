"""A plan and this worktree's position in it: the state, and the one thing to do next."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stocktake.memory.bank import Bank
from stocktake.memory.plan import positions, reading
from stocktake.memory.plan.positions import Claim, Position, State
from stocktake.memory.plan.reading import PLAN, PLAN_PATH, Plan, Task
from stocktake.workspace.diagnostics import BadInput

PASSED: tuple[State, ...] = ("COMPLETE", "AWAITING_COMMIT", "MARK_COMPLETE")
NO_PLAN = "make a plan with `stocktake tasks plan NAME --verify COMMAND`."
_NEXT = {
    "WORKING": "implement {id}, then run `stocktake tasks verify`.",
    "VERIFY": "run `stocktake tasks verify`.",
    "COMPLETE": "show the user the result and ask whether {id} is done. "
    "Only on their yes, run `stocktake tasks approve`.",
    "AWAITING_COMMIT": "run `stocktake tasks commit`.",
    "MARK_COMPLETE": "run `stocktake tasks resume`, which ticks {id}.",
    "BLOCKED": "stop, and tell the user what is in the way. When they have answered, "
    "run `stocktake tasks resume` before any edit.",
}


class Board:
    """Making one only reads the plan and the position. It does not look at the tree."""

    def __init__(self, root: Path) -> None:
        self.root, self.bank = root, Bank(root)
        found = reading.load(self.bank)
        self.exists, self.plan = found is not None, found or Plan()
        self.position = positions.load(root)
        self.notes: list[str] = []
        self.task = self._task_in_hand()
        # What the user granted for one plan does not hold for another, such as a branch may bring.
        if self.position.plan != self.plan.name and not self.task:
            self.position = Position(plan=self.plan.name, loop=self.position.loop)

    @property
    def claim(self) -> Claim:
        assert self.position.claim
        return self.position.claim

    @property
    def state(self) -> State:
        if self.task is None:
            return "BLOCKED" if self._is_stuck() else "CHECK_STATUS"
        if self.claim.state in ("COMPLETE", "AWAITING_COMMIT"):
            return "AWAITING_COMMIT" if self.position.autonomous else "COMPLETE"
        return self.claim.state

    @property
    def next_step(self) -> str:
        if not self.exists:
            return NO_PLAN
        if self.position.paused:
            return "the plan is paused. When the user wants to go on, run `stocktake tasks resume`."
        if self.task:
            return _NEXT[self.state].format(id=self.task.id)
        if not self.plan.tasks:
            return "add a task with `stocktake tasks add TEXT`."
        if not self.plan.open:
            return "every task is done. Run `stocktake tasks archive`."
        if self._is_stuck():
            return "no task is ready. Tell the user what waits for what."
        return ("" if self.position.autonomous else "when the user says to go on, ") + (
            "run `stocktake tasks next`."
        )

    def require(self, step: str, *states: State) -> Task:
        """The task in hand, if the step is in order."""
        if self.task is None or self.position.paused or self.state not in states:
            raise self.refusal(f"`{step}` is out of order.")
        return self.task

    def refusal(self, cause: str) -> BadInput:
        where = f"{self.state} ({self.task.id})" if self.task else self.state
        return BadInput(" ".join([f"{where}: {cause}", *self.notes, f"Next: {self.next_step}"]))

    def save(self) -> None:
        if self.exists:
            self.position.plan = self.plan.name
        positions.save(self.root, self.position)

    def obstacles(self) -> dict[str, str]:
        """Why each open task that cannot be taken cannot."""
        found = {
            task.id: f"waits for {', '.join(ids)}"
            for task in self.plan.open
            if (ids := self.plan.waits_for(task))
        }
        titles = {task.title: task.id for task in self.plan.open}
        for other in positions.elsewhere(self.root):
            for title in titles.keys() & other.finished:
                found[titles[title]] = f"is done in {other.root}, and not merged here"
            held = self.plan.tasks.get(other.claim.task) if other.claim else None
            if held and not held.done and (other.plan == self.plan.name):
                found[held.id] = f"is claimed in {other.root}"
        return {task.id: found[task.id] for task in self.plan.open if task.id in found}

    def ready(self) -> list[Task]:
        """Best first: near the last task's files, then beside it in the plan, then in the plan's order."""
        obstacles, area = self.obstacles(), set(self.position.area)
        folders = {posixpath.dirname(path) for path in area} - {""}
        last = self.plan.tasks.get("".join(self.position.finished[-1:]).partition(":")[0])

        def distance(task: Task) -> tuple[bool, bool, bool]:
            files = named_files(task)
            near = {*files, *map(posixpath.dirname, files)}
            is_beside = bool(last and task.parent and task.parent in last.lineage)
            return area.isdisjoint(files), folders.isdisjoint(near), not is_beside

        return sorted((task for task in self.plan.open if task.id not in obstacles), key=distance)

    def _is_stuck(self) -> bool:
        return 0 < len(self.plan.open) == len(self.obstacles())

    def _task_in_hand(self) -> Task | None:
        """People edit the plan meanwhile. They may rename the plan or reword the task, but not both."""
        claim = self.position.claim
        task = self.plan.tasks.get(claim.task) if claim else None
        if not claim or not task or task.done:
            return None
        if task.text != claim.text and self.position.plan != self.plan.name:
            return None
        if waiting := self.plan.waits_for(task):
            self.notes.append(f"{task.id} now waits for {', '.join(waiting)}.")
            return None
        return task


def named_files(task: Task) -> list[str]:
    """Those that it lists, and what looks like a path in its text."""
    mentioned = re.findall(
        r"(?<![\w./-])[\w.-]*\w(?:/[\w.-]*\w)+|(?<![\w./-])[\w-]+\.[a-z]{2,6}\b", task.text
    )
    listed = [name for each in task.lineage for name in each.files]
    return list(dict.fromkeys(posixpath.normpath(name) for name in (*listed, *mentioned)))


def has_plan(root: Path) -> bool:
    return os.path.lexists(Bank(root).folder / PLAN)


@contextmanager
def held(root: Path) -> Iterator[Board]:
    """The board under the lock, saved unless the step is refused."""
    if not has_plan(root):
        raise BadInput(f"CHECK_STATUS: there is no {PLAN_PATH}. Next: {NO_PLAN}")
    with positions.locked(root):
        board = Board(root)
        yield board
        board.save()
