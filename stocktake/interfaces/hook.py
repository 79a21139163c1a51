"""`stocktake hook EVENT`: what Claude Code runs. Tool hooks run at every call, so imports wait for need."""

import json
import os
import sys
lazy from pathlib import Path

from stocktake.memory import places
from stocktake.memory.recording import is_recording, project_around
lazy from stocktake.interfaces.hook_guard import question
lazy from stocktake.lifecycle import snapshot
lazy from stocktake.lifecycle.briefing import briefing
lazy from stocktake.lifecycle.tasks.loop import order_to_go_on
lazy from stocktake.stepback.history.recording import record
lazy from stocktake.workspace.redaction import redact

Payload = dict[str, object]


def main(arguments: list[str]) -> None:
    """Never fails: to the client, exit 2 blocks the call or forces another turn."""
    try:
        event = arguments[0] if arguments else ""
        if event not in HANDLERS or sys.stdin.isatty():
            return
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"))
        # The client rejects an answer that names another event than the one that fired.
        if not isinstance(payload, dict) or payload.get("hook_event_name", event) != event:
            return
        if answer := HANDLERS[event](_project(payload), {**payload, "hook_event_name": event}):
            specific = {"hookSpecificOutput": {"hookEventName": event, **answer}}
            print(json.dumps(answer if event == "Stop" else specific), flush=True)
    except (Exception, KeyboardInterrupt) as error:
        print(redact(f"stocktake hook: {type(error).__name__}: {error}")[:300], file=sys.stderr)


def _session_start(root: str | None, payload: Payload) -> Payload:
    if root is None:
        return {}
    return _context(briefing(Path(root), _text(payload, "session_id")))


def _save_snapshot(root: str | None, payload: Payload) -> Payload:
    """Says nothing: whatever a Stop hook tells the model is taken as an order to go on."""
    session = _text(payload, "session_id")
    if root and session and is_recording(root):
        if payload["hook_event_name"] == "SessionEnd":
            snapshot.close(Path(root), session)
        else:
            asked, said = _text(payload, "prompt"), _text(payload, "last_assistant_message")
            snapshot.take(Path(root), session, asked=asked, said=said)
            record(root, payload)
    return {}


def _stop(root: str | None, payload: Payload) -> Payload:
    """Silent, unless this session's loop is armed."""
    _save_snapshot(root, payload)
    if root is None or not os.path.isdir(os.path.join(places.personal_folder(root), "tasks")):
        return {}
    order = order_to_go_on(Path(root), _text(payload, "session_id"))
    return {"decision": "block", "reason": order} if order else {}


def _before_tool(root: str | None, payload: Payload) -> Payload:
    given = payload.get("tool_input")
    reason = question(root, _text(payload, "tool_name"), given) if isinstance(given, dict) else None
    return {"permissionDecision": "ask", "permissionDecisionReason": reason} if reason else {}


def _after_tool(root: str | None, payload: Payload) -> Payload:
    if root is None or not is_recording(root):
        return {}
    return _context(record(root, payload))


HANDLERS = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _save_snapshot,
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_tool,
    "PreCompact": _save_snapshot,
    "Stop": _stop,
    "SessionEnd": _save_snapshot,
}


def _context(text: str | None) -> Payload:
    return {"additionalContext": text} if text else {}


def _text(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def _project(payload: Payload) -> str | None:
    """`cwd` follows the model's `cd`. The session follows it only into a worktree of the same repository."""
    here = project_around(_text(payload, "cwd") or os.getcwd())
    launched = project_around(os.environ.get("CLAUDE_PROJECT_DIR", ""))
    if here and launched and places.shared_folder(here) != places.shared_folder(launched):
        return launched
    return here or launched
