"""Changing a plan. Each edit adds lines or ticks a box, and leaves all other text as it is."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stocktake.memory import markdown
from stocktake.memory.bank import ARCHIVE, Bank, storable
from stocktake.memory.markdown import ITEM
from stocktake.memory.plan.reading import (
    BOX,
    FORMAT,
    PLAN,
    PLAN_PATH,
    Plan,
    Task,
    indent_of,
    load,
    parse,
    parts,
)
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.layout import CONTEXT_FOLDER


@dataclass(frozen=True)
class NewTask:
    text: str
    under: str | None = None
    after: Sequence[str] = ()
    accept: Sequence[str] = ()
    files: Sequence[str] = ()


def one_line(text: str) -> str:
    return " ".join(storable(text).split())


def new_plan(name: str, commands: Sequence[str]) -> str:
    if not one_line(name):
        raise BadInput("The plan's name is empty. Say what the plan is for.")
    listed = "".join(f"- {_as_code(command.strip())}\n" for command in commands)
    head = f"# Plan: {one_line(name)}\n\n<!-- stocktake plan, format {FORMAT} -->\n"
    return f"{head}\n## Verification\n\n{listed}\n## Tasks\n\n## Log\n"


def update(bank: Bank, change: Callable[[str], str] = lambda same: same, *, first: str = "") -> Plan:
    """An edit that would leave the plan unreadable is refused."""
    bank.update(PLAN, lambda text: numbered(change(numbered(text))), first=first)
    plan = load(bank)
    assert plan
    return plan


def numbered(text: str) -> str:
    """Gives an id to each task that was written without one."""
    lines = text.split("\n")
    for task in parse(text).tasks.values():
        if not task.is_numbered:
            start, box, rest = _split(lines[task.line - 1])
            lines[task.line - 1] = f"{start}{box.rstrip()} {task.id}: {rest}"
    return "\n".join(lines)


def with_task(text: str, new: NewTask) -> str:
    plan, lines = parse(text), text.split("\n")
    if not one_line(new.text):
        raise BadInput("The task is empty. Say what is to be done.")
    parent = plan.task(new.under) if new.under else None
    if parent and parent.done:
        raise BadInput(f"{parent.id} is done. Add the task without --under.")
    after = [plan.task(name).id for names in new.after for name in names.split(",")]
    fields = [
        *([f"after: {', '.join(after)}"] if after else []),
        *(f"accept: {one_line(criterion)}" for criterion in new.accept if criterion.strip()),
        *(f"files: {one_line(file)}" for file in new.files),
    ]
    siblings = [task for task in plan.tasks.values() if task.parent is parent]
    indent = siblings[-1].indent if siblings else 0
    if parent and not siblings:
        indent = max(parent.indent + 2, len(_split(lines[parent.line - 1])[0].expandtabs(4)))
    block = _with_details(f"[ ] T{plan.highest + 1}: {one_line(new.text)}", *fields)
    block = [" " * indent + line for line in block]
    if last := parent or (siblings[-1] if siblings else None):
        changed = _inserted(lines, _end_of(last, lines), block)
    else:
        changed = _in_section(text, "Tasks", block)
    added = parse(changed).tasks.get(f"T{plan.highest + 1}")
    if not added or (added.parent and added.parent.id) != (parent and parent.id):
        where = f"{PLAN_PATH}:{last.last_line}" if last else PLAN_PATH
        raise BadInput(f"{where}: the list is indented so that no task can follow. Indent it evenly.")
    return changed


def with_tick(text: str, id: str, entry: Sequence[str]) -> str:
    """Ticks the task, and each above it whose last open subtask it was, and logs `entry`."""
    plan, lines = parse(text), text.split("\n")
    for task in plan.task(id).lineage:
        if plan.waits_for(task):
            break
        if not task.done:
            start, box, rest = _split(lines[task.line - 1])
            lines[task.line - 1] = f"{start}[x]{box.partition(']')[2]}{rest}"
        task.is_finished = True
    return with_log("\n".join(lines), entry)


def with_log(text: str, *entries: Sequence[str]) -> str:
    """Each entry is a line, then its details."""
    return _in_section(text, "Log", [line for entry in entries for line in _with_details(*entry)])


def archive_path(name: str, day: str, content: bytes) -> str:
    """It depends on the content, so no plan replaces another."""
    slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:50].strip("-") or "tasks"
    return f"{CONTEXT_FOLDER}/{ARCHIVE}/{day}-plan-{slug}-{hashlib.sha256(content).hexdigest()[:8]}.md"


def _with_details(line: str, *details: str) -> list[str]:
    return [f"- {line}", *(f"  - {detail}" for detail in details)]


def _as_code(command: str) -> str:
    if not command or "\n" in command or "\r" in command:
        raise BadInput("A verification command must be one line. Give --verify once for each.")
    if storable(command) != command:
        raise BadInput("A verification command seems to hold a secret. Pass that in the environment.")
    fence = "`" * (1 + max(map(len, re.findall("`+", command)), default=0))
    return f"{fence} {command} {fence}" if "`" in command else f"`{command}`"


def _split(line: str) -> tuple[str, str, str]:
    """A task's line as its bullet, its box and the rest."""
    item = ITEM.match(line)
    box = BOX.match(item[2]) if item else None
    assert item and box
    return item[1], box[0], item[2][box.end() :]


def _end_of(task: Task, lines: list[str]) -> int:
    """The number of the last line that belongs to a task, with the notes below it."""
    hidden, _ = markdown.hidden_lines(lines)
    end = task.last_line
    for at in range(end, len(lines)):
        line = lines[at]
        if {at, end - 1} <= hidden:
            end = at + 1
        elif line.strip():
            runs_on = at == end and not (at in hidden or ITEM.match(line))
            is_heading = at not in hidden and line.lstrip().startswith("#")
            if is_heading or not (runs_on or indent_of(line) > task.indent + 1):
                break
            end = at + 1
    return end


def _inserted(lines: list[str], at: int, block: list[str]) -> str:
    """A fence or a comment that was left open is closed first, or it would swallow the block."""
    closer = markdown.hidden_lines(lines[:at])[1]
    return "\n".join([*lines[:at], *([closer] if closer else []), *block, *(lines[at:] or [""])])


def _in_section(text: str, title: str, block: list[str]) -> str:
    found = [
        part
        for kind, part in parts(text)
        if kind == title.lower() and (kind == "log" or markdown.plain_label(part.title) == kind)
    ]
    lines = text.split("\n")
    if not found:
        return markdown.appended(text, "\n".join([f"## {title}", "", *block]))
    end = max(at for at in range(found[-1].start, found[-1].end) if lines[at].strip()) + 1
    gap = [] if ITEM.match(lines[end - 1]) else [""]
    return _inserted(lines, end, [*gap, *block])
