"""What the task commands print: the state first, and the one thing to do next."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from stocktake.interfaces.memory_text import listed, say, shown
from stocktake.interfaces.printing import emit_json
from stocktake.lifecycle.tasks.board import Board
from stocktake.lifecycle.tasks.bundle import BROWSER_CHECK, advise, has_ui_file
from stocktake.lifecycle.tasks.finishing import Finished
from stocktake.lifecycle.tasks.steps import status
from stocktake.lifecycle.tasks.verifying import Verified
from stocktake.memory.plan.reading import PLAN_PATH, Task
from stocktake.templates.text import counted
from stocktake.workspace.diagnostics import BadInput

_WHOLE = 4000


def report(board: Board, as_json: bool, lines: Sequence[str] = (), step: str = "", **facts: object) -> None:
    """`lines` are for the text, and `facts` say the same in JSON."""
    step = step or board.next_step
    if as_json:
        answer = {"schema": 1, "state": board.state, "next": step, **_facts(board), **facts}
        # A file's name need not be UTF-8.
        text = json.dumps(msgspec.to_builtins(answer), ensure_ascii=False)
        emit_json(msgspec.Raw(text.encode(errors="replace")))
    else:
        say(f"State: {board.state}", f"Next: {step}", *_lines(board), *lines)


def report_refusal(root: Path, error: Exception) -> None:
    """A plan or a position that cannot be read blocks every step."""
    try:
        board = status(root)
        state, step = board.state, board.next_step
    except BadInput, OSError:
        state, step = "BLOCKED", "stop, and tell the user the error."
    emit_json({"schema": 1, "state": state, "next": step, "error": shown(str(error), _WHOLE)})


def report_finished(finished: Finished, as_json: bool) -> None:
    commit, summary, lines = finished.commit, finished.summary, []
    if commit:
        lines += listed(f"Committed as {commit.id}", commit.files, 20) or ["There was nothing to commit."]
        lines += listed("Left uncommitted, as not this task's", commit.left)
    if summary:
        lines.append(f"The plan “{shown(summary.plan)}” is archived in {summary.archive}.")
        lines += [*listed("Done", summary.done, 50), *listed("Left open", summary.open, 50)]
        lines += listed("Learned", summary.learned, 20, 500)
    step = (
        "give the user the summary below, and save it with `stocktake sync --done TEXT`." if summary else ""
    )
    report(finished.board, as_json, lines, step, commit=commit, summary=summary)


def report_verified(verified: Verified, as_json: bool) -> None:
    lines, step = [], ""
    for result in verified.results:
        ending = "stopped at the time limit" if result.timed_out else f"exit status {result.exit_code}"
        verdict = "passed" if result.exit_code == 0 else f"FAILED, {ending}"
        lines += [f"$ {shown(result.command, _WHOLE)}", result.output.removesuffix("\n"), f"[{verdict}]"]
    if verified.stepback:
        lines += ["Two verifications in a row have failed. The stepback report:", verified.stepback]
        step = "read the stepback report below before another fix. A third failure blocks."
    elif verified.passed and has_ui_file(verified.changed):
        verified.board.notes.append(BROWSER_CHECK)
    if verified.passed:
        lines += listed("Changed since the task was taken", verified.changed, 20)
    facts = {"results": verified.results, "changed": verified.changed, "stepback": verified.stepback or None}
    report(verified.board, as_json, lines, step, passed=verified.passed, **facts)


def outline(board: Board) -> list[str]:
    obstacles = board.obstacles()
    return [
        f"{'  ' * (len(task.lineage) - 1)}[{'x' if task.done else ' '}] {shown(task.title)}"
        + (f" ({shown(obstacles[task.id])})" if task.id in obstacles else "")
        for task in board.plan.tasks.values()
    ]


def _lines(board: Board) -> Iterator[str]:
    plan, position, task = board.plan, board.position, board.task
    if board.exists:
        done = f"{len(plan.tasks) - len(plan.open)} of {counted(len(plan.tasks), 'task')} done"
        loop = f"; loop turn {position.loop.used} of {position.loop.budget}" if position.loop else ""
        yield f"Plan: {shown(plan.name)} ({PLAN_PATH}); {done}; {_mode(board)}{loop}."
    if task:
        yield f"Task: {shown(task.title, _WHOLE)}"
        yield f"Blocked: {shown(board.claim.blocker, _WHOLE)}" if board.claim.blocker else ""
        yield from listed("Done when", [text for each in task.lineage for text in each.accept], 30, _WHOLE)
    if task and board.state in ("WORKING", "VERIFY"):
        yield from listed("Part of", [each.title for each in task.lineage[1:]])
        yield from listed("Files", task.files, 20)
        yield from listed("Verified with", plan.commands, len(plan.commands), _WHOLE)
        yield from listed("Learned so far", plan.learned[::-1], 5, 500)
        advice = advise(task)
        if position.autonomous:
            how = (
                "Give it to a subagent, with `stocktake tasks bundle`"
                if advice.way == "subagent"
                else "Do it inline"
            )
            yield f"{how}: {advice.why}."
        yield BROWSER_CHECK if advice.ui else ""
    if not task and board.state == "BLOCKED":
        yield from listed("In the way", [f"{id} {why}" for id, why in board.obstacles().items()], 20)
    yield from (shown(note, _WHOLE) for note in board.notes)


def _mode(board: Board) -> str:
    return "autonomous" if board.position.autonomous else "supervised"


def _facts(board: Board) -> dict[str, object]:
    task, loop = board.task, board.position.loop
    return {
        "plan": board.plan.name if board.exists else None,
        "path": PLAN_PATH,
        "mode": _mode(board),
        "paused": board.position.paused,
        "loop": {"used": loop.used, "budget": loop.budget} if loop else None,
        "task": _task(task) if task else None,
        "advice": advise(task) if task else None,
        "failures": len(board.claim.misses) if task else 0,
        "blocker": (board.claim.blocker or None) if task else None,
        "commands": board.plan.commands,
        "tasks": [_task(each) for each in board.plan.tasks.values()],
        "waiting": board.obstacles(),
        "notes": board.notes,
    }


def _task(task: Task) -> dict[str, object]:
    return {
        **{name: getattr(task, name) for name in ("id", "text", "line", "done", "accept", "files")},
        "parent": task.parent.id if task.parent else None,
        "after": list(task.after),
    }
