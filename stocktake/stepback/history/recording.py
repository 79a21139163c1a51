"""What a hook does with a payload: keep it in the attempt log, and nudge once when fixes keep failing.

This runs at every tool call. It, and all that it imports, must do without msgspec, pathlib, typing and
dataclasses, each of which costs more than the work itself.
"""

import os
from collections import Counter

from stocktake.memory.places import may_record, worktree_top
from stocktake.stepback.history import log
from stocktake.stepback.history.calls import Call, events_of, text_of
from stocktake.stepback.history.events import Edit, Event, Run, Summary, Told, clip, sentences
from stocktake.stepback.history.prompts import prompt_events
lazy from stocktake.stepback.history.describing import nudge_for
lazy from stocktake.stepback.history.tracking import STUCK_AFTER, Tracker
lazy from stocktake.workspace.git_process import records, run

_RECENT_BYTES = 100_000  # a hundred events or so
_MOST_EVENTS = 20  # from one call


def record(root: str | os.PathLike[str], payload: dict[str, object]) -> str | None:
    """Returns the nudge at the second failed fix in a row. Raises OSError if the log cannot be written."""
    if not may_record(root):
        return None
    top = worktree_top(root) or os.path.realpath(root)
    events = _events(top, payload)[-_MOST_EVENTS:]
    if not events:
        return None
    mark = log.write(top, events)
    failed = any(isinstance(event, Run) and not event.passed for event in events)
    return _nudge(top, mark) if failed else None


def _events(top: str, payload: dict[str, object]) -> list[Event]:
    hook = payload.get("hook_event_name")
    if hook == "UserPromptSubmit":
        return prompt_events(os.urandom(6).hex(), text_of(payload.get("prompt")))
    if hook == "Stop":
        return _summary(top, text_of(payload.get("last_assistant_message")))
    given, response = payload.get("tool_input"), payload.get("tool_response")
    details = response if isinstance(response, dict) else {}
    if hook not in ("PostToolUse", "PostToolUseFailure") or not isinstance(given, dict):
        return []
    if payload.get("is_interrupt") or details.get("interrupted"):
        return []
    if details.get("backgroundTaskId"):
        given = {**given, "run_in_background": True}
    id, tool, folder = (text_of(payload.get(name)) for name in ("tool_use_id", "tool_name", "cwd"))
    call = Call(id, tool, given, os.path.realpath(folder or top), top)
    if path := call.text("file_path"):
        call.given = {**given, "file_path": os.path.realpath(os.path.join(call.folder, path))}
    call.failed = hook == "PostToolUseFailure"
    parts = (payload.get("error"), response, details.get("stdout"), details.get("stderr"))
    call.output = "\n".join(filter(None, map(text_of, parts)))
    call.original = text_of(details.get("originalFile"))
    call.said = clip(call.text("description"))
    events = events_of(call)
    _withhold(top, call, [event for event in events if isinstance(event, Edit) and event.path])
    return events


def _withhold(top: str, call: Call, edits: list[Edit]) -> None:
    """Of a file that git does not vouch for, keep only the name. Never keep all of any file."""
    if not edits:
        return
    inside = {edit.path for edit in edits if not os.path.isabs(edit.path) and edit.path[:3] != "../"}
    listing = ("--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--")
    shared = records(run(top, *listing, *inside)) if inside else []
    # One command can carry text to several files, of which only the last is known here.
    several = call.tool == "Bash" and _names_ignored(top, call.text("command"))
    lines = {line.strip() for line in call.original.split("\n")} - {""}
    replaced = {line.strip() for edit in edits for line in edit.removed.split("\n")}
    whole = call.tool != "Bash" and lines <= replaced
    for edit in edits:
        if edit.path not in shared or several:
            edit.said, edit.new_tests = "", ()
            edit.command = edit.command and f"edited {edit.path} with a command"
        if edit.path not in shared or whole:
            edit.removed = edit.added = ""
        elif ">" in edit.command and ">>" not in call.text("command"):
            edit.command = f"wrote {edit.path} with a command"


def _names_ignored(top: str, command: str) -> bool:
    words = {word.strip("'\"") for word in command[:2000].split()}
    files = [word for word in words if not os.path.isabs(word) and os.path.isfile(os.path.join(top, word))]
    return len(files) > 1 and bool(run(top, "check-ignore", "--", *files))


def _summary(top: str, message: str) -> list[Event]:
    """The agent's first sentence, if its turn ended on an edit whose text may be kept."""
    last = log.read(top, 4000, Counter())[-1:]
    if not (last and isinstance(last[0], Edit) and (last[0].added or last[0].removed)):
        return []
    return [Summary(said=clip(sentence)) for sentence in sentences(message[:1000])[:1]]


def _nudge(top: str, mark: str) -> str | None:
    # The log is read after our own write, so that of several writers only one finds itself second.
    tracker = Tracker()
    ours = False
    for event in log.read(top, _RECENT_BYTES, Counter()):
        if ours and event.mark != mark:
            break
        ours = event.mark == mark
        tracker.add(event)
    for problem in reversed(tracker.open):
        misses = problem.misses
        if len(misses) < STUCK_AFTER or misses[-1].judge.mark != mark:
            continue
        # Written at each later miss too, so that it never drops out of the part that is read.
        log.write(top, [Told(run=misses[-1].judge.id)])
        if len(misses) == STUCK_AFTER and not problem.told:
            return nudge_for(misses)
    return None
