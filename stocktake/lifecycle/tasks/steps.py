"""The state machine's steps, but for verifying and finishing. Each returns the board as it leaves it."""

from collections.abc import Sequence
from pathlib import Path

from stocktake.lifecycle.tasks.board import PASSED, Board, has_plan, held
from stocktake.lifecycle.tasks.committing import checkout
from stocktake.lifecycle.tasks.finishing import Finished, tick
from stocktake.lifecycle.tasks.ownership import hand_over, set_blocked
from stocktake.lifecycle.tasks.seal import void_stale_pass
from stocktake.memory.bank import Bank, now
from stocktake.memory.plan import edits, positions
from stocktake.memory.plan.edits import NewTask, one_line
from stocktake.memory.plan.positions import Claim, Position
from stocktake.memory.plan.reading import PLAN_PATH, Task
from stocktake.workspace.diagnostics import BadInput


def create(root: Path, text: str) -> Board:
    with positions.locked(root):
        if has_plan(root):
            raise BadInput(f"{PLAN_PATH} holds a plan. Add to it, or run `stocktake tasks archive` first.")
        plan = edits.update(Bank(root), first=text)
        positions.save(root, Position(plan=plan.name, loop=positions.load(root).loop))
        return Board(root)


def add(root: Path, tasks: Sequence[NewTask]) -> tuple[Board, list[str]]:
    """Also returns the new ids."""

    def change(text: str) -> str:
        for task in tasks:
            text = edits.with_task(text, task)
        return text

    with held(root) as board:
        plan = edits.update(board.bank, change)
    return status(root), [id for id in plan.tasks if id not in board.plan.tasks]


def status(root: Path) -> Board:
    board = Board(root)
    void_stale_pass(board)
    return board


def take(root: Path, name: str | None = None) -> Board:
    """With no task ready it takes none, and the board says what blocks which."""
    with held(root) as board:
        if board.task or board.position.paused:
            raise board.refusal("`next` is out of order.")
        board.plan = edits.update(board.bank)  # gives each task its id
        task = board.plan.task(name) if name else next(iter(board.ready()), None)
        if task and (obstacle := "is done" if task.done else board.obstacles().get(task.id)):
            raise board.refusal(f"{task.id} {obstacle}.")
        if task:
            _claim(board, task)
    return board


def _claim(board: Board, task: Task) -> None:
    claim, earlier = Claim(task=task.id, text=task.text), board.position.claim
    if earlier and earlier.task in [each.id for each in task.lineage[1:]]:
        # It was split: the work so far goes on.
        claim.theirs, claim.staged, claim.samples = earlier.theirs, earlier.staged, earlier.samples
    else:
        with checkout(board.root) as git:
            if git:
                git.credit_all(claim)
    board.position.claim, board.task = claim, task


def block(root: Path, reason: str) -> Board:
    with held(root) as board:
        board.require("block", "WORKING", "VERIFY", "BLOCKED", *PASSED)
        if not one_line(reason):
            raise BadInput("The reason is empty. Say what is in the way.")
        set_blocked(board, one_line(reason))
    return board


def release(root: Path) -> Board:
    with held(root) as board:
        task = board.require("release", "WORKING", "VERIFY", "BLOCKED", *PASSED)
        board.position.claim = board.task = None
        board.notes.append(f"{task.id} is open again. Its changes stay, and go into no task's commit.")
    return board


def note(root: Path, text: str) -> Board:
    with held(root) as board:
        if not one_line(text):
            raise BadInput("The note is empty. Say what was learned.")
        entry = [f"{now()}: {board.task.id + ' ' if board.task else ''}note", f"learned: {one_line(text)}"]
        edits.update(board.bank, lambda old: edits.with_log(old, entry))
    return status(root)


def pause(root: Path) -> Board:
    with held(root) as board:
        hand_over(board)
        board.position.paused = True
        void_stale_pass(board)
    return board


def resume(root: Path) -> Finished:
    """Ends a pause or a block, and completes a tick that was interrupted."""
    with held(root) as board:
        board.position.paused = False
        if board.task is None:
            return Finished(board)
        claim = board.claim
        if claim.at_pause is not None:
            with checkout(root) as git:
                if git:
                    git.credit_pause(claim)
            claim.at_pause = None
        if claim.state == "BLOCKED":
            board.notes.append(f"It was blocked: {claim.blocker}")
            claim.state, claim.blocker, claim.misses = "WORKING", "", []
        void_stale_pass(board)
        return Finished(board, summary=tick(board, board.task) if claim.state == "MARK_COMPLETE" else None)


def set_mode(root: Path, *, autonomous: bool) -> Board:
    with held(root) as board:
        board.position.autonomous = autonomous
        if not autonomous:
            board.position.loop = None
        void_stale_pass(board)
    return board
