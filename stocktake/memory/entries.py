"""The entries of the memory files: how each is written, and read back from ours, Atlas's or a person's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from stocktake.memory import markdown

BOOKKEEPING = ("who", "when", "date", "status", "branch", "commit")  # labels that say nothing of the topic

_ENTRY = re.compile(r"\[(?:sync|checkpoint)\]\s*(.*)", re.IGNORECASE)
_TIME = re.compile(r"(?:[\d\s:/.,+TZ-]|UTC){8,}")
_NUMBERED = re.compile(r"\d{1,9}[.)] +")
_BOX = re.compile(r"\[\s*+([xX]?)\s*+\]\s+(\S.*)", re.DOTALL)
# In an item that we write, a backslash goes before what would be read as a checkbox.
_BEFORE_A_BOX = rf"(?m)^([^\S\n]*+(?:{markdown.MARKER}[^\S\n]*+)?)%s(?=\\*\[\s*+[xX]?\s*+\])"
_UNESCAPED, _ESCAPED = re.compile(_BEFORE_A_BOX % ""), re.compile(_BEFORE_A_BOX % r"\\")
_PLACEHOLDER = re.compile(r"\[[^\[\]]*\]")
_SAMPLE_TASK = re.compile(r"\[Task \d\]")
_NOTHING = re.compile(
    r"\W*(?:none|nothing|n/?a|no blockers?)(?: yet| currently| so far| identified)?\W*", re.IGNORECASE
)
_FILLER = re.compile(r"\W*no (?:new )?[\w /]{0,50}this session\W*|\W*no new [\w /]{0,50}\W*", re.IGNORECASE)
# attribute: the label that we write, then how others begin theirs
_LISTS = {
    "done": ("Accomplished", "done", "completed"),
    "in_progress": ("In progress", "in-progress", "doing"),
    "next": ("Next steps", "next"),
    "blockers": ("Blockers", "blocke"),
}
_LONGEST_TITLE = 100


@dataclass
class Progress:
    when: str = ""
    branch: str = ""
    commit: str = ""
    done: list[str] = field(default_factory=list)
    in_progress: list[str] = field(default_factory=list)
    next: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)

    @property
    def says_something(self) -> bool:
        return bool(self.done or self.in_progress or self.next or self.blockers)

    def markdown(self) -> str:
        place = {"Branch": self.branch, "Commit": self.commit}
        parts = [
            f"## [SYNC] {self.when}",
            *(f"**{name}:** {value}" for name, value in place.items() if value),
        ]
        for name, (label, *_) in _LISTS.items():
            items = [_UNESCAPED.sub(r"\1\\", item) for item in getattr(self, name)]
            if items:
                parts.append("\n".join([f"**{label}:**", *map(markdown.bullet, items)]))
        return "\n\n".join(parts)


@dataclass(frozen=True)
class Decision:
    text: str
    why: str = ""
    who: str = ""
    when: str = ""

    def markdown(self) -> str:
        """The heading is the decision itself where it can be, and otherwise only its opening."""
        title = self.text.split("\n")[0]
        title = title if len(title) <= _LONGEST_TITLE else title[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
        is_whole = read_decisions(f"## {title}") == [Decision(self.text)]
        fields = {"What": "" if is_whole else self.text, "Why": self.why, "Who": self.who, "When": self.when}
        items = (markdown.field(label, text) for label, text in fields.items() if text)
        return "\n".join([f"## {title}\n", *items]).rstrip()


@dataclass(frozen=True)
class Note:
    """Any part of a memory file, for searching."""

    path: str
    line: int
    title: str
    text: str


def read_progress(section: markdown.Section) -> Progress | None:
    if not (heading := _ENTRY.match(section.title)):
        return None
    entry = Progress(when=heading[1])
    for label, item in _listed(section.body):
        if label in ("branch", "commit"):
            setattr(entry, label, getattr(entry, label) or item.strip("`"))
        elif name := _list_named(label):
            if box := _BOX.match(item):
                name, item = "done" if box[1] else name, box[2]
            getattr(entry, name).append(_ESCAPED.sub(r"\1", item))
    return entry


def standing(text: str) -> Progress:
    """What a person lists under a heading or a label of their own, outside the entries."""
    found = Progress()
    for section in markdown.sections(text, 2):
        items = [] if _ENTRY.match(section.title) else _listed(f"## {section.title}\n{section.body}")
        for label, item in items:
            box, name = _BOX.match(item), _list_named(label)
            if name and is_filled(item) and not (box and box[1]):
                getattr(found, name).append(box[2].partition("\n")[0].strip() if box else item)
    return found


def checkboxes(text: str, *, ticked: bool) -> list[str]:
    items = filter(None, map(markdown.ITEM.match, markdown.visible_lines(text)))
    boxes = filter(None, (_BOX.match(item[2]) for item in items))
    return [box[2].strip() for box in boxes if bool(box[1]) == ticked and not _SAMPLE_TASK.match(box[2])]


def item_text(line: str) -> str:
    """A line without its bullet, checkbox or label."""
    text = next((text for _, text in markdown.labelled(line)), "")
    return box[2] if (box := _BOX.match(text)) else text


def read_decisions(text: str) -> list[Decision]:
    found = (_decision(section) for section in _entries(text, 2) if section.level == 2)
    return [decision for decision in found if decision]


def read_notes(path: str, text: str, deepest: int) -> list[Note]:
    """What a template left unfilled is no note."""
    notes = []
    for section in _entries(text, deepest):
        lines = markdown.visible_lines(section.body)
        is_sample = _PLACEHOLDER.fullmatch(section.title) and "**What:**" not in section.body
        is_empty = not any(map(str.strip, lines)) and not section.body.startswith(("```", "~~~"))
        if not (is_sample or _FILLER.fullmatch(section.body) or (is_empty and section.level != deepest)):
            notes.append(Note(path, section.start + 1, section.title, section.body))
    return notes


def is_open_work(label: str) -> bool:
    return _list_named(label) not in (None, "done")


def is_time(title: str) -> bool:
    return bool(_TIME.fullmatch(title))


def is_filled(item: str) -> bool:
    return bool(item) and not (_NOTHING.fullmatch(item) or _PLACEHOLDER.fullmatch(item))


def _entries(text: str, deepest: int) -> Iterator[markdown.Section]:
    """Under a heading that is only a time, each numbered item is an entry of its own."""
    lines, visible = text.split("\n"), markdown.visible_lines(text)
    for section in markdown.sections(text, deepest):
        starts = [index for index in range(section.start, section.end) if _NUMBERED.match(visible[index])]
        if not (starts and is_time(section.title)) or "what" in _fields(section.body):
            yield section
            continue
        opening = markdown.without_rules(lines[section.start + 1 : starts[0]])
        if opening and not opening.rstrip("*").endswith(":"):
            yield replace(section, end=starts[0], body=opening)
        for start, end in pairwise([*starts, section.end]):
            body = _NUMBERED.sub("", markdown.without_rules(lines[start:end]), count=1)
            yield replace(section, start=start, end=end, body=body)


def _fields(body: str) -> dict[str, str]:
    return dict(reversed(markdown.labelled(body, fields=True)))


def _decision(section: markdown.Section) -> Decision | None:
    fields = _fields(section.body)
    is_dated = is_time(section.title)
    text = fields.get("what") or (section.body if is_dated else section.title)
    is_sample = "what" not in fields and (_PLACEHOLDER.fullmatch(text) or _FILLER.fullmatch(text))
    if not text or is_sample or fields.get("status", "").lower().startswith(("deprecated", "superseded")):
        return None
    if "what" not in fields and not is_dated and "decision" in fields:
        text = f"{text}: {fields['decision']}"
    when = fields.get("when") or fields.get("date") or (section.title if is_dated else "")
    return Decision(text, fields.get("why") or fields.get("rationale", ""), fields.get("who", ""), when)


def _listed(body: str) -> list[tuple[str, str]]:
    return [(label, item) for label, item in markdown.labelled(body) if item and not _NOTHING.fullmatch(item)]


def _list_named(label: str) -> str | None:
    return next(
        (name for name, (ours, *other) in _LISTS.items() if label.startswith((ours.lower(), *other))), None
    )
