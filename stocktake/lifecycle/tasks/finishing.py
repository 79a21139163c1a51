"""The last steps: committing and ticking a verified task, and archiving the plan."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stocktake.lifecycle.tasks.board import PASSED, Board, held, named_files
from stocktake.lifecycle.tasks.committing import Committed, Entangled, checkout
from stocktake.lifecycle.tasks.ownership import changed_files, set_blocked
from stocktake.lifecycle.tasks.seal import void_stale_pass
from stocktake.memory.bank import now
from stocktake.memory.plan import edits
from stocktake.memory.plan.edits import one_line
from stocktake.memory.plan.positions import Position
from stocktake.memory.plan.reading import PLAN_PATH, Plan, Task, parse
from stocktake.templates.text import clip, counted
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
        return Finished(board, committed, tick(board, task))


def _entry(task: Task, how: Finishing, earlier: list[str]) -> list[str]:
    """A second try keeps the time of the first, so that it finds the same commit already made."""
    event = f"{task.id} done ({'approved' if how.approved else 'autonomous'}): {one_line(task.text)}"
    head = earlier[0] if earlier and earlier[0].endswith(event) else f"{now()}: {event}"
    notes = [f"learned: {one_line(text)}" for text in how.learned if text.strip()]
    return list(dict.fromkeys([head, *earlier[1:], *notes]))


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


def tick(board: Board, task: Task) -> Summary | None:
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
