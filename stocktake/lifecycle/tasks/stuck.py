"""Failed verifications, as stepback sees them."""

from contextlib import suppress
from pathlib import Path

from stocktake.lifecycle.tasks.board import Board
from stocktake.lifecycle.tasks.ownership import changed_files
from stocktake.memory.plan.positions import Miss
from stocktake.memory.recording import is_recording
from stocktake.templates.text import clip
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.redaction import redact
lazy from stocktake.stepback.attempts import Attempt, History
lazy from stocktake.stepback.history import read_history
lazy from stocktake.stepback.history.calls import Call, events_of
lazy from stocktake.stepback.history.events import Run
lazy from stocktake.stepback.history.recording import record
lazy from stocktake.stepback.report import step_back


def log_check(root: Path, id: str, command: str, exit_code: int | None, output: str) -> None:
    """The hooks see only `stocktake tasks verify`, so the attempt log is told of the checks within it."""
    payload: dict[str, object] = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id}
    if exit_code == 0:
        payload |= {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}}
    else:
        payload |= {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {exit_code or 1}\n{output}"}
    if is_recording(root):
        with suppress(OSError):
            record(root, payload)


def miss(root: Path, command: str, output: str, sealed: str) -> Miss:
    call = Call("", "Bash", {"command": command}, str(root), str(root))
    call.failed, call.output = True, output
    headlines = [event.headline for event in events_of(call) if isinstance(event, Run) and event.headline]
    symptom = headlines[0] if headlines else output.strip().rpartition("\n")[2] or f"`{command}` fails"
    return Miss(redact(command), clip(redact(symptom[:2000]), 300), sealed)


def report(board: Board) -> str:
    """To the log, the first failure only opens a problem. Here it has already judged the implementation."""
    claim, (one, two) = board.claim, board.claim.misses[-2:]
    try:
        history = read_history(board.root)
    except BadInput:
        history = History(source="", attempts=[], stuck=False)
    logged = next((each for each in history.attempts if (each.check_id or "").startswith(claim.run)), None)
    if logged and (history.stuck or logged.outcome == "fewer_failures"):
        return step_back(board.root, history).markdown()
    if logged is None and one.seal == two.seal:
        return "Nothing was changed between the two, so there is no second fix to compare with the first."
    files = changed_files(board)
    second = (logged if logged and logged.outcome != "passed" else None) or Attempt(
        fix="What was changed after the first failure",
        symptom=two.symptom,
        outcome="same_failure" if one.symptom == two.symptom else "new_failure",
        check=two.command,
        files=files,
    )
    first = Attempt(
        fix=redact(f"Implement {claim.task}: {claim.text}"),
        symptom=one.symptom,
        outcome=second.outcome,
        check=one.command,
        files=files,
        after=second.before,
        problem=second.problem,
    )
    source = "this task's verifications"
    both = History(source=source, attempts=[first, second], stuck=True, current=second.problem)
    return step_back(board.root, both).markdown()
