"""Reading a task plan: Markdown that people edit. Lines that mean nothing to us are their notes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from stocktake.memory import markdown
from stocktake.memory.bank import Bank
from stocktake.memory.markdown import ITEM
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.layout import CONTEXT_FOLDER

PLAN = "CLAUDE-tasks.md"
PLAN_PATH = f"{CONTEXT_FOLDER}/{PLAN}"
FORMAT = 1
BOX = re.compile(r"\[\s*+([^\w\s]|[xX]?)\s*+\](?!\()\s*")
_ID = re.compile(r"[*_`]*T0*(\d{1,9})[*_`]*(?:\s*[:.)][*_`]*(?!\S)|:|\s+[-\u2013\u2014]\s|\s)\s*", re.I)
_FIELD = re.compile(
    r"[*_]*(after|depends\son|accept|acceptance(?:\scriteria)?|files?|learned)[*_]*\s*:[*_]*\s*(.*)", re.I
)
_SPAN = re.compile(r"(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_ANOTHER = re.compile(r"(?:[\s,;&|+]|and|then)*`", re.I)
_BLOCKS = ("```", "~~~", ">", "|", "#", "<")  # each begins something that is no wrapped text
_PARTS = {"verification": "verification", "verify": "verification", "log": "log", "progress log": "log"}


@dataclass(eq=False)
class Task:
    id: str
    text: str
    line: int
    done: bool
    indent: int
    is_numbered: bool  # if not, the next write puts its id into the file
    parent: Task | None = None
    children: list[Task] = field(default_factory=list)
    last_line: int = 0  # of its fields and subtasks
    is_finished: bool = False  # it is done, and so are its subtasks
    after: dict[str, int] = field(default_factory=dict)  # each id, with the line that names it
    accept: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.id}: {self.text}"

    @property
    def lineage(self) -> list[Task]:
        """Itself, then those that it is a part of."""
        return [self, *(self.parent.lineage if self.parent else ())]


@dataclass
class Plan:
    name: str = "Tasks"
    commands: list[str] = field(default_factory=list)
    tasks: dict[str, Task] = field(default_factory=dict)
    learned: list[str] = field(default_factory=list)
    highest: int = 0  # among all the ids that it has given out

    @property
    def open(self) -> list[Task]:
        return [task for task in self.tasks.values() if not task.done]

    def task(self, name: str) -> Task:
        if found := self.tasks.get(task_id(name)):
            return found
        raise BadInput(f"{PLAN_PATH} has no task {name}. `stocktake tasks list` shows the ids.")

    def waits_for(self, task: Task) -> list[str]:
        """Its unfinished subtasks and dependencies. A subtask shares those of the tasks above it."""
        needed = [*(child.id for child in task.children), *(id for t in task.lineage for id in t.after)]
        return [id for id in dict.fromkeys(needed) if not self.tasks[id].is_finished]


def task_id(name: str) -> str:
    number = re.fullmatch(r"[Tt#]?0*(\d{1,9})", name.strip("`*_. "))
    return f"T{number[1]}" if number else name


def load(bank: Bank) -> Plan | None:
    text, fault = bank.read(PLAN)
    if fault:
        raise BadInput(f"{PLAN_PATH} is damaged: {fault}. It was left as it is. Correct or remove it.")
    return parse(text) if text else None


def parse(text: str) -> Plan:
    stated = re.search(r"^<!-- stocktake plan, format (\d{1,9})", text, re.MULTILINE)
    if stated and int(stated[1]) > FORMAT:
        raise BadInput(f"{PLAN_PATH} is in format {stated[1]}, from a later release. Upgrade Stocktake.")
    plan, written, lines = Plan(), text.split("\n"), markdown.visible_lines(text)
    titles = [section.title for section in markdown.sections(text, 1) if section.level]
    plan.name = re.sub(r"(?i)^plan\s*:\s*", "", titles[0]) if titles else plan.name
    _refuse_hidden_tasks(written, lines)
    tasks: list[Task] = []
    for kind, section in parts(text):
        numbered = [(at + 1, lines[at]) for at in range(section.start, section.end)]
        if kind == "verification":
            plan.commands += _commands(numbered, written)
        elif kind == "log":
            _read_log(
                plan, {n: item[2].strip() for n, line in _unwrapped(numbered) if (item := ITEM.match(line))}
            )
        else:
            tasks += _tasks(_unwrapped(numbered))
    _index(plan, tasks)
    _check_dependencies(plan)
    return plan


def parts(text: str) -> Iterator[tuple[str, markdown.Section]]:
    """Each section, and whether it holds the verification, the log or tasks."""
    kind, level = "tasks", 0
    for section in markdown.sections(text):
        named = _PARTS.get(markdown.plain_label(section.title).removesuffix(" commands"))
        if named or section.level <= level:
            kind, level = named or "tasks", section.level
        yield kind, section


def indent_of(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip())


def _fault(line: int, problem: str) -> BadInput:
    return BadInput(f"{PLAN_PATH}:{line}: {problem}")


def _refuse_hidden_tasks(written: list[str], visible: list[str]) -> None:
    """Else the plan would seem to be done."""
    if not markdown.hidden_lines(written)[1]:
        return
    below = max((at + 1 for at, line in enumerate(visible) if line.strip()), default=0)
    opening = next(at for at in range(below, len(written)) if written[at].strip())
    items = filter(None, map(ITEM.match, written[opening:]))
    if any((box := BOX.match(item[2])) and not box[1] for item in items):
        raise _fault(opening + 1, "a fence or a comment is never closed, and hides an open task. Close it.")


def _unwrapped(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """An indented line right below an item goes on with it, as where an editor has wrapped the text."""
    joined: list[tuple[int, list[str]]] = []
    is_open = is_list = False
    for number, line in lines:
        item, text = ITEM.match(line), line.strip()
        named = _FIELD.match(item[2] if item else text)
        if is_open and indent_of(line) and text and not (item or named or text.startswith(_BLOCKS)):
            joined[-1][1].append(text)
        else:
            joined.append((number, [line]))
            is_open = bool(item[2].strip() if item else named and indent_of(line))
            is_list = bool(named and not named[1].lower().startswith(("accept", "learned")))
        is_open = is_open and (not is_list or text.endswith((",", ":")))
    return [(number, " ".join(pieces)) for number, pieces in joined]


def _commands(lines: list[tuple[int, str]], written: list[str]) -> Iterator[str]:
    """Prose must never be run, and a command must never be passed over in silence."""
    for number, line in lines:
        item = ITEM.match(line)
        if span := _SPAN.match(item[2]) if item else _SPAN.fullmatch(line.strip()):
            if _ANOTHER.match(span.string, span.end()):
                raise _fault(number, "give each verification command a list item of its own.")
            yield span[2].strip()
        elif (item and indent_of(line) < 2) or written[number - 1].lstrip().startswith(("```", "~~~")):
            raise _fault(number, "write each verification command as a list item that starts in backticks.")


def _read_log(plan: Plan, items: dict[int, str]) -> None:
    for number, item in items.items():
        if (box := BOX.match(item)) and not box[1]:
            raise _fault(number, "an open task in the log would never be done. Move it up among the tasks.")
        if (named := _FIELD.match(item)) and named[1].lower() == "learned":
            plan.learned.append(named[2])
        elif logged := re.search(r"UTC: T(\d{1,9}) ", item):
            plan.highest = max(plan.highest, int(logged[1]))


def _tasks(lines: list[tuple[int, str]]) -> Iterator[Task]:
    above: list[Task] = []
    listing: tuple[str, int] | None = None  # a field whose values follow as a list, and its indent
    for number, line in lines:
        item, indent = ITEM.match(line), indent_of(line)
        body = (item[2] if item else line).strip()
        box = BOX.match(body) if item else None
        named = _FIELD.match(body) if item or indent else None  # a paragraph is a note, however it begins
        if listing and item and indent > listing[1]:
            _set_field(above[-1], listing[0], body[box.end() :] if box else body, number)
            continue
        if box or (item and not named):
            # One space more is a slip of the hand, and Markdown does not nest it either.
            above = [task for task in above if task.indent + 1 < indent]
        if box:
            task = _task(box, body, number, indent, above[-1] if above else None)
            above.append(task)
            _extend(task, number)
            yield task
        elif named and above:
            above = [task for task in above if task.indent + 1 < indent] or above
            _set_field(above[-1], named[1].lower(), named[2], number)
        if body:
            listing = (named[1].lower(), indent) if named and above and not named[2] else None


def _task(box: re.Match[str], body: str, number: int, indent: int, parent: Task | None) -> Task:
    if box[1].lower() not in ("", "x"):
        raise _fault(number, f"[{box[1]}] is neither open nor done. Write [ ] or [x].")
    if parent and len(parent.lineage) >= 20:
        raise _fault(number, "subtasks nest 20 deep at most. Move this one up.")
    id = _ID.match(body, box.end())
    text = body[(id or box).end() :]
    task = Task(f"T{id[1]}" if id else "", text, number, bool(box[1]), indent, bool(id), parent)
    if parent:
        parent.children.append(task)
    return task


def _extend(task: Task, line: int) -> None:
    for each in task.lineage:
        each.last_line = line


def _set_field(task: Task, label: str, value: str, line: int) -> None:
    _extend(task, line)
    if label.startswith("accept"):
        task.accept += [value] if value else []
    elif label.startswith("file"):
        task.files += [name.strip("` ") for name in value.split(",") if name.strip("` ")]
    elif label != "learned":
        names = [name for name in re.split(r"[\s,;]+", value) if name.lower() not in ("", "and", "none")]
        task.after |= {task_id(name): line for name in names}


def _index(plan: Plan, tasks: list[Task]) -> None:
    plan.highest = max([plan.highest, *(int(task.id[1:]) for task in tasks if task.id)])
    for task in tasks:
        if not task.id:
            plan.highest += 1
            task.id = f"T{plan.highest}"
        if first := plan.tasks.get(task.id):
            raise _fault(task.line, f"{task.id} is also on line {first.line}. Remove one of the two ids.")
        plan.tasks[task.id] = task
    for task in reversed(tasks):
        task.is_finished = task.done and all(child.is_finished for child in task.children)


def _check_dependencies(plan: Plan) -> None:
    for task in plan.tasks.values():
        for id, line in task.after.items():
            if id not in plan.tasks or not plan.tasks[id].is_numbered:
                raise _fault(line, f"{task.id} comes after {id}, an unknown id. Correct or remove it.")
    needs = {
        task.id: {child.id: child.line for child in task.children}
        | {id: line for each in task.lineage for id, line in each.after.items()}
        for task in plan.tasks.values()
    }
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        ring = error.args[1][::-1]
        steps = [f"{a} waits for {b} (line {needs[a][b]})" for a, b in pairwise(ring)]
        problem = f"a dependency cycle: {', '.join(steps)}. Remove one of these."
        raise _fault(needs[ring[0]][ring[1]], problem) from error
