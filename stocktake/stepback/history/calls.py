"""From a tool call to events. Transcripts and hooks share this."""

import re
from collections.abc import Iterator
from functools import lru_cache

from stocktake.stepback.history.events import Edit, Event, Run, clip, relative, sentences
lazy from stocktake.stepback.history.command_lines import command_events
lazy from stocktake.stepback.history.edits import edit_between
lazy from stocktake.stepback.history.verdicts import cleaned, plain_failure
lazy from stocktake.workspace.redaction import redact

EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")

_AROUND = 600  # characters of an edited line, on each side
_NEVER_RAN = (
    "<tool_use_error>",
    "The user doesn't want",
    "[Request interrupted",
    "Permission to use",
    "Permission for this",
    "Claude requested permissions",
    "This command requires approval",
    "PreToolUse:",
    "Command running in background",
    "Exit code 130",
    "Exit code 137",
)
# A click that misses its element says nothing of the code.
_NO_CHECK = r"stocktake|__(?:browser_(?!navigate$)|click$|fill$|hover$|computer$)"


class Call:
    """A finished tool call."""

    def __init__(self, id: str, tool: str, given: dict[str, object], folder: str, root: str) -> None:
        self.id, self.tool, self.given, self.folder, self.root = id, tool, given, folder, root
        self.output = ""
        self.failed: bool | None = False  # None where the exit status was not kept
        self.original = ""  # the file before an edit
        self.said = ""

    def text(self, name: str) -> str:
        value = self.given.get(name)
        return value if isinstance(value, str) else ""


def text_of(content: object) -> str:
    """The text of a result, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(str(block.get("text", "")) for block in content if isinstance(block, dict))
    return content if isinstance(content, str) else ""


def events_of(call: Call) -> list[Event]:
    if call.output.startswith(_NEVER_RAN):
        return []
    found: list[Event] = []
    if call.tool in EDIT_TOOLS and not call.failed:
        found += _edits(call)
    elif call.tool == "Bash":
        found += command_events(call)
    elif call.tool.startswith("mcp__") and not re.search(_NO_CHECK, call.tool):
        found.append(_mcp_run(call))
    for event in found:
        event.id = call.id
        if isinstance(event, Edit):
            event.said = _last_words(call.said)
    return found


@lru_cache(maxsize=1)  # one remark often comes before several edits
def _last_words(said: str) -> str:
    ending = said if len(said) < 500 else said[-500:].partition(" ")[2]
    return clip(" ".join(sentences(ending)[-2:]), 400)


def _edits(call: Call) -> Iterator[Edit]:
    path = relative(call.text("file_path") or call.text("notebook_path"), call.root)
    if not path or "/.claude/" in path or path.startswith("session-context/"):
        return
    original = call.original
    parts = call.given.get("edits")
    if call.tool in ("Write", "NotebookEdit"):
        edits = [edit_between(path, original, call.text("content") or call.text("new_source"), 1)]
    else:
        edits = []
        for part in parts if isinstance(parts, list) else [call.given]:
            if isinstance(part, dict):
                old, new = str(part.get("old_string", "")), str(part.get("new_string", ""))
                at = original.find(old) if original else -1
                line = 0 if at < 0 else original.count("\n", 0, at) + 1
                edits.append(edit_between(path, *_showing_secrets(original, at, old, new), line))
    for edit in edits:
        # A script in a temporary folder is a way to look, not a fix.
        edit.incidental |= path.startswith(("/tmp/", "/private/tmp/"))
        yield edit


def _showing_secrets(original: str, at: int, old: str, new: str) -> tuple[str, str]:
    """An edit of a value alone gets the rest of its line, if only that tells that the value is a secret."""
    lead = original[max(0, at - _AROUND) : max(0, at)].rpartition("\n")[2]
    if not lead.strip():
        return old, new
    trail = original[at + len(old) : at + len(old) + _AROUND].partition("\n")[0]
    if all(redact(text) in redact(lead + text + trail) for text in (old, new)):
        return old, new
    return lead + old + trail, lead + new + trail


def _mcp_run(call: Call) -> Run:
    run = plain_failure("mcp", cleaned(call.output)) if call.failed else Run(runner="mcp", passed=True)
    run.tool = run.command = clip(call.tool)
    return run
