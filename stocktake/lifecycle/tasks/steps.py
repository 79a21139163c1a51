"""The state machine's steps, but for `verify`. Each returns the board as it leaves it."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stocktake.lifecycle.tasks.board import PASSED, Board, has_plan, held, named_files
from stocktake.lifecycle.tasks.committing import Committed, Entangled, checkout
from stocktake.lifecycle.tasks.seal import void_stale_pass
from stocktake.memory.bank import Bank, now
from stocktake.memory.plan import edits, positions
from stocktake.memory.plan.edits import NewTask, one_line
from stocktake.memory.plan.positions import Claim, Position
from stocktake.memory.plan.reading import PLAN_PATH, Plan, Task, parse
from stocktake.templates.text import clip, counted
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.writing import update_file, write_generated


@dataclass
class Finishing:
    approved: bool  # the user's yes; without it, only an autonomous plan may finish a task
    commit: bool
    learned: Sequence[str] = ()
    message: str = ""
    leave: Sequence[str] = ()


@dataclass
class Summary:
    plan: str
    archive: str
    done: list[str]
    open: list[str]
    learned: list[str]


@dataclass
class Finished:
    board: Board
    commit: Committed | None = None
    summary: Summary | None = None


def create(root: Path, text: str) -> Board:
    with positions.locked(root):
        if has_plan(root):
            raise BadInput(f"{PLAN_PATH} holds a plan. Add to it, or run `stocktake tasks archive` first.")
        plan = edits.update(Bank(root), lambda same: same, first=text)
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
        board.plan = edits.update(board.bank, lambda same: same)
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


def finish(root: Path, how: Finishing) -> Finished:
    with held(root) as board:
        void_stale_pass(board)
        task = (
            board.require("approve", *PASSED) if how.approved else board.require("commit", "AWAITING_COMMIT")
        )
        board.claim.entry = _entry(task, how, board.claim.entry)
        board.save()
        committed = _commit(board, task, how.message, how.leave) if how.commit else None
        if board.state == "BLOCKED" or void_stale_pass(board):  # a commit hook may have edited files
            return Finished(board, committed)
        board.claim.state = "MARK_COMPLETE"
        board.position.area = [*named_files(task), *(committed.files if committed else changed_files(board))]
        board.save()
        return Finished(board, committed, _mark(board, task))


def _entry(task: Task, how: Finishing, earlier: list[str]) -> list[str]:
    """A second try keeps the time of the first, so that it finds the same commit already made."""
    event = f"{task.id} done ({'approved' if how.approved else 'autonomous'}): {one_line(task.text)}"
    head = earlier[0] if earlier and earlier[0].endswith(event) else f"{now()}: {event}"
    notes = [f"learned: {one_line(text)}" for text in how.learned if text.strip()]
    return list(dict.fromkeys([head, *earlier[1:], *notes]))


def changed_files(board: Board) -> list[str]:
    """What the task's commit would hold. Without git, that is not known."""
    with checkout(board.root) as git:
        found = git.uncommitted() if git else {}
        uncovered = git.uncovered(board.claim) if git else set()
    ours = {path for path, version in found.items() if version != board.claim.theirs.get(path)}
    return sorted(ours.difference(board.position.by_products, uncovered))


def _commit(board: Board, task: Task, message: str, leave: Sequence[str]) -> Committed | None:
    with checkout(board.root) as git:
        if git is None:
            board.notes.append("Nothing was committed: this is not a git repository.")
            return None
        subject = one_line(task.text)
        body = f"{subject}\n\n" if len(subject) > 72 else ""
        text = message.strip() or f"{clip(subject, 72)}\n\n{body}Task {task.id} of {board.plan.name}."
        outside = {
            *board.position.by_products,
            *git.uncovered(board.claim),
            *(path for path in git.changed for name in leave if f"{path}/".startswith(f"{name}/")),
        }
        try:
            return git.commit(board.claim, text, outside, _plan_files(board, task))
        except Entangled as error:
            set_blocked(
                board, f"{error} Nothing was committed. The user can commit by hand, and then approve."
            )
            return None


def _plan_files(board: Board, task: Task) -> dict[str, bytes]:
    """The plan as it will be once the task is ticked. The real file waits until the commit is made."""
    if (board.root / PLAN_PATH).is_symlink():
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "plan.md")
        copy.write_bytes((board.root / PLAN_PATH).read_bytes())
        update_file(
            copy,
            lambda text: edits.with_tick(edits.numbered(text), task.id, board.claim.entry),
            within=Path(scratch),
        )
        content = copy.read_bytes()
    if not _ends_itself(board, parse(content.decode("utf-8-sig").replace("\r\n", "\n"))):
        return {PLAN_PATH: content}
    return {
        PLAN_PATH: b"",
        edits.archive_path(board.plan.name, board.claim.entry[0][:10], content): content,
    }


def _ends_itself(board: Board, plan: Plan) -> bool:
    return board.position.autonomous and not plan.open


def _mark(board: Board, task: Task) -> Summary | None:
    """The only place where a task is ticked. The caller has just checked the pass."""
    entry = board.claim.entry
    board.plan = edits.update(board.bank, lambda text: edits.with_tick(text, task.id, entry))
    board.position.finished.append(task.title)
    board.position.claim = board.task = None
    board.notes.append(f"Ticked {task.title}")
    return _archive(board, entry[0][:10]) if _ends_itself(board, board.plan) else None


def archive(root: Path, *, unfinished: bool = False) -> Finished:
    with held(root) as board:
        if board.plan.open and not unfinished:
            left = counted(len(board.plan.open), "open task")
            raise board.refusal(f"the plan has {left}. To give it up, add --unfinished.")
        return Finished(board, summary=_archive(board, now()[:10]))


def _archive(board: Board, day: str) -> Summary:
    plan, file = board.plan, board.root / PLAN_PATH
    content = file.read_bytes()
    path = edits.archive_path(plan.name, day, content)
    write_generated(board.root / path, content, within=board.root)
    file.unlink()
    board.exists, board.plan, board.task = False, Plan(), None
    board.position = Position(finished=board.position.finished)
    done = [task.title for task in plan.tasks.values() if task.done]
    return Summary(plan.name, path, done, [task.title for task in plan.open], plan.learned)


def block(root: Path, reason: str) -> Board:
    with held(root) as board:
        board.require("block", "WORKING", "VERIFY", "BLOCKED", *PASSED)
        if not one_line(reason):
            raise BadInput("The reason is empty. Say what is in the way.")
        set_blocked(board, one_line(reason))
    return board


def set_blocked(board: Board, reason: str) -> None:
    board.claim.state, board.claim.blocker, board.claim.passed = "BLOCKED", reason, ""
    _hand_over(board)


def _hand_over(board: Board) -> None:
    """From now until `resume`, the tree is the user's."""
    board.position.loop = None
    if board.task and board.claim.at_pause is None:
        with checkout(board.root) as git:
            board.claim.at_pause = git.uncommitted() if git else None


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
        _hand_over(board)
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
        return Finished(board, summary=_mark(board, board.task) if claim.state == "MARK_COMPLETE" else None)


def set_mode(root: Path, *, autonomous: bool) -> Board:
    with held(root) as board:
        board.position.autonomous = autonomous
        if not autonomous:
            board.position.loop = None
        void_stale_pass(board)
    return board
