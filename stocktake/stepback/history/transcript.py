"""Streaming a Claude Code transcript, and those of its subagents, into events."""

import heapq
import html
import re
from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from stocktake.stepback.history.calls import EDIT_TOOLS, Call, events_of, text_of
from stocktake.stepback.history.events import Event
from stocktake.stepback.history.prompts import prompt_events
from stocktake.stepback.history.transcript_records import Block, Details, Message, Record, batches, value_of
from stocktake.workspace.diagnostics import BadInput

_MOST_WAITING = 500  # calls whose result never came must not pile up
_NO_DETAILS = Details()


def read_transcript(file: Path, root: Path, passed_over: Counter[str]) -> Iterator[Event]:
    seen: set[str] = set()
    main = _Reader(str(root), seen, passed_over)
    subagents = sorted((file.parent / file.stem / "subagents").glob("**/agent-*.jsonl"))
    # Subagents' events are few, and listing them keeps hundreds of files from being open at once.
    others = [list(_Reader(str(root), seen, passed_over).read(one)) for one in subagents]
    for _, event in heapq.merge(main.read(file), *others, key=itemgetter(0)):
        yield event
    if not main.conversed:
        raise BadInput(f"{file} is not a Claude Code transcript: give a session's .jsonl file.")


class _Reader:
    def __init__(self, root: str, seen: set[str], passed_over: Counter[str]) -> None:
        self.conversed = False
        self._root, self._seen, self._passed_over = root, seen, passed_over
        self._waiting: dict[str, Call] = {}
        self._found: list[tuple[str, Call | Event]] = []  # in this batch, each with its time
        self._folder = self._time = self._said = self._typed = self._top = ""

    def read(self, file: Path) -> Iterator[tuple[str, Event]]:
        """Each stage takes a whole batch, which is quicker than taking turns at each record."""
        for records in batches(file, self._passed_over):
            for record in records:
                if record.type not in ("user", "assistant"):
                    self._passed_over["records of other types"] += 1
                elif isinstance(record.message, Message) and self._is_new(record.uuid):
                    self._take(record, record.message.content)
            yield from [
                (time, event)
                for time, found in self._found
                for event in (events_of(found) if isinstance(found, Call) else [found])
            ]
            self._found.clear()

    def _is_new(self, id: str | None) -> bool:
        if id in self._seen:
            self._passed_over["repeated records"] += 1
            return False
        if id:
            self._seen.add(id)
        return True

    def _take(self, record: Record, content: str | list[Block]) -> None:
        self.conversed, self._time = True, record.timestamp or self._time
        self._folder = record.cwd or self._folder
        if record.cwd and not self._top:
            # Paths are shown from this project if the session ran in it, or else from where it began.
            self._top = self._root if Path(record.cwd).is_relative_to(self._root) else record.cwd
        for block in [Block(type="text", text=content)] if isinstance(content, str) else content:
            if block.type == "tool_use":
                if block.name == "Bash" or block.name in EDIT_TOOLS or block.name.startswith("mcp__"):
                    self._begun(block)
            elif block.type == "tool_result":
                if (call := self._waiting.pop(block.tool_use_id, None)) and self._is_new(call.id):
                    self._finished(call, record, block)
            elif block.type == "text" and record.type == "assistant":
                self._said = block.text
            elif block.type == "text" and not (
                record.is_meta or record.is_compact_summary or record.is_sidechain
            ):
                self._prompt(record.uuid or "", block.text)

    def _begun(self, use: Block) -> None:
        if isinstance(use.input, dict):
            call = Call(use.id, use.name, use.input, self._folder, self._top or self._root)
            call.said, self._waiting[use.id] = self._said, call
        if len(self._waiting) > _MOST_WAITING:
            del self._waiting[next(iter(self._waiting))]

    def _finished(self, call: Call, record: Record, result: Block) -> None:
        details = record.tool_use_result if isinstance(record.tool_use_result, Details) else _NO_DETAILS
        if record.tool_denial_kind or details.interrupted:
            return
        call.output, call.failed = text_of(value_of(result.content)), bool(result.is_error)
        call.original = text_of(details.original_file)
        if details.background_task_id:
            call.given["run_in_background"] = True
        if details.background_task_id or call.output.startswith("<persisted-output>"):
            call.output = text_of(value_of(details.stdout))
        self._found.append((self._time, call))

    def _prompt(self, id: str, text: str) -> None:
        self._said = ""
        if typed := re.match(r"(?s)<bash-input>(.*?)</bash-input>", text):
            self._typed, text = typed[1], text[typed.end() :].lstrip()
        if text.startswith(("<bash-stdout>", "<bash-stderr>")):
            call = Call(id, "Bash", {"command": self._typed}, self._folder, self._top or self._root)
            call.output, call.failed = html.unescape(re.sub(r"</?bash-std(?:out|err)>", "\n", text)), None
            self._found.append((self._time, call))
        elif not text.startswith(("<", "[Request interrupted")):
            self._found += ((self._time, event) for event in prompt_events(id, text))
