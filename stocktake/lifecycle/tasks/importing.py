"""A plan from the files of two older workflows. They are only read."""

import re
from collections.abc import Sequence
from pathlib import Path

from stocktake.lifecycle.tasks import steps
from stocktake.lifecycle.tasks.board import Board, held
from stocktake.memory import markdown
from stocktake.memory.bank import EMPTY, Bank, storable
from stocktake.memory.markdown import ITEM
from stocktake.memory.plan import edits
from stocktake.memory.plan.reading import BOX
from stocktake.workspace.diagnostics import BadInput

_CURSOR = ("tasks.md", "requirements.md", "session.md")  # the session-continuity skill
_ATLAS = ("atlas/current-feature.txt", "atlas/STATE.md", "atlas/progress.txt")
_NUMBERED = re.compile(r"(?i)\**task\s+(\d{1,9})\**\s*:\**\s*(.*)")


def import_plan(root: Path, commands: Sequence[str]) -> Board:
    texts = {name: _read(root, name) for name in (*_CURSOR, *_ATLAS)}
    feature = texts["atlas/current-feature.txt"].strip()
    if not texts["tasks.md"] and not feature:
        raise BadInput("There is nothing to import: no .claude/tasks.md, and no feature in .claude/atlas/.")
    used = [*(_CURSOR if texts["tasks.md"] else ()), *(_ATLAS if feature else ())]
    sources = {f".claude/{name}": texts[name] for name in used if texts[name]}
    requirements = markdown.sections(sources.get(".claude/requirements.md", ""), 2)
    text = edits.new_plan(feature or "Imported tasks", [*_commands(requirements), *commands])
    lines = [
        *_task_lines(texts["tasks.md"], requirements),
        *_deferred(sources.get(".claude/atlas/STATE.md", "")),
    ]
    listed = "".join(f"{line}\n" for line in lines)
    text = edits.numbered(
        text.replace("## Tasks\n\n", f"## Tasks\n\n{listed}\n" if listed else "## Tasks\n\n")
    )
    if log := _log_entries(sources.get(".claude/atlas/progress.txt", "")):
        text = edits.with_log(text, *log)
    for path, original in sources.items():
        quoted = "\n".join(f"> {line}".rstrip() for line in storable(original).split("\n"))
        text = markdown.appended(text, f"## Imported from {path}\n\n{quoted}")
    steps.create(root, text)
    board = _take_cursor(root, sources.get(".claude/session.md", ""))
    board.notes.append(f"Imported {', '.join(sources)}, and left them as they are.")
    if feature:
        board.notes.append("Atlas kept its open tasks in the conversation, not on disk. Add them again.")
    return board


def _read(root: Path, name: str) -> str:
    text, fault = Bank(root).read(f"../.claude/{name}")
    if fault and fault != EMPTY:
        raise BadInput(f"Cannot import .claude/{name}: {fault}. Repair it or move it away.")
    return text


def _items(text: str) -> list[str]:
    return [item[2] for line in markdown.visible_lines(text) if (item := ITEM.match(line))]


def _commands(requirements: list[markdown.Section]) -> list[str]:
    items = [
        item for part in requirements if "verification" in part.title.lower() for item in _items(part.body)
    ]
    return [span[1] for item in items if (span := re.match(r"(?:\[.\]\s*)?`([^`]+)`", item))]


def _task_lines(tasks: str, requirements: list[markdown.Section]) -> list[str]:
    criteria = {
        found[1]: _items(part.body) for part in requirements if (found := _NUMBERED.match(part.title))
    }
    lines = []
    for item in _items(tasks):
        if box := BOX.match(item):
            found = _NUMBERED.match(item, box.end())
            text = f"T{found[1]}: {found[2]}" if found else item[box.end() :]
            lines.append(f"- [{'x' if box[1].lower() == 'x' else ' '}] {edits.one_line(text)}")
            wanted = criteria.get(found[1], []) if found else []
            lines += [f"  - accept: {edits.one_line(criterion)}" for criterion in wanted]
    return lines


def _deferred(state: str) -> list[str]:
    parts = (part for part in markdown.sections(state, 2) if part.title.lower() == "deferred")
    items = (item for part in parts for item in _items(part.body) if item.strip() and item[0] != "(")
    return [f"- [ ] Deferred: {edits.one_line(item)}" for item in items]


def _log_entries(progress: str) -> list[list[str]]:
    entries = []
    for part in markdown.sections(progress, 2):
        if part.level == 2:
            _, *learnings = re.split(r"(?i)\*\*learnings:?\*\*:?", part.body, maxsplit=1)
            first, _, rest = "".join(learnings).partition("\n")
            learned = [f"learned: {item}" for item in (first, *_items(rest)) if item.strip()]
            entries.append([edits.one_line(line) for line in (part.title, *learned)])
    return entries


def _take_cursor(root: Path, session: str) -> Board:
    """`sc` writes a **Status:** into the same file, so only the one after **Current:** counts."""
    cursor = re.search(r"(?im)^\*\*Current:\*\*\s*Task\s+(\d{1,9}).*(?:\s*^\*\*Status:\*\*(.*))?", session)
    board = Board(root)
    if not cursor or f"T{cursor[1]}" not in [task.id for task in board.ready()]:
        return board
    steps.take(root, cursor[1])
    status = (cursor[2] or "").strip().lower()
    if status.startswith("blocked"):
        return steps.block(root, f"Imported as {cursor[2].strip()}")
    with held(root) as board:
        if status.startswith(("complete", "ready to commit")):
            board.claim.state = "VERIFY"  # its pass is tied to no tree
    return board
