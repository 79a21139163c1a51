"""The five files of session-context/. Reading them never writes, and never fails on a damaged one."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from stocktake.memory import entries, markdown
from stocktake.memory.entries import Decision, Note, Progress
from stocktake.memory.ignoring import ignore
from stocktake.memory.purpose import read_purpose
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.layout import CONTEXT_FOLDER
from stocktake.workspace.writing import update_file
lazy from stocktake.workspace.redaction import redact

PURPOSE = "CLAUDE-soul-purpose.md"
ACTIVE = "CLAUDE-activeContext.md"
DECISIONS = "CLAUDE-decisions.md"
PATTERNS = "CLAUDE-patterns.md"
TROUBLESHOOTING = "CLAUDE-troubleshooting.md"
FILES = (PURPOSE, ACTIVE, DECISIONS, PATTERNS, TROUBLESHOOTING)
ARCHIVE = "archive"
PREFERENCES = "preferences.json"
# The last two are what a killed writer may leave behind.
PERSONAL = (f"/{ACTIVE}", f"/{ARCHIVE}/*-CLAUDE-*", f"/{PREFERENCES}", ".*.lock", ".????????????.*")
EMPTY = "it is empty"  # a fault

_TEMPLATES = Path(__file__).parent.parent / "templates" / "memory"
_CONFLICT = re.compile(r"<{7}(?: |$)")


class Bank:
    def __init__(self, root: Path) -> None:
        self.root = Path(root)
        self.folder = self.root / CONTEXT_FOLDER

    @property
    def exists(self) -> bool:
        return any(os.path.lexists(self.folder / name) for name in FILES)

    @property
    def started(self) -> bool:
        """`decide` and `sync` work before `start`, and create only the file that they need."""
        return any(os.path.lexists(self.folder / name) for name in (PURPOSE, PATTERNS))

    def text(self, name: str) -> str:
        """Empty for a file that is absent or damaged."""
        return self.read(name)[0]

    def damage(self) -> dict[str, str]:
        """What is wrong with each damaged file."""
        return {name: fault for name in FILES if (fault := self.read(name)[1])}

    def purpose(self) -> str | None:
        return read_purpose(self.text(PURPOSE))

    def progress(self) -> Iterator[Progress]:
        """Newest first."""
        found = map(entries.read_progress, reversed(markdown.sections(self.text(ACTIVE), 2)))
        return filter(None, found)

    def current(self) -> Progress:
        """Where the work stands: the newest entry that holds more than a time."""
        return next((entry for entry in self.progress() if entry.says_something), Progress())

    def open_tasks(self) -> list[str]:
        current, text = self.current(), self.text(ACTIVE)
        listed = [task for part in (current, entries.standing(text)) for task in part.in_progress + part.next]
        return list(dict.fromkeys([*listed, *entries.checkboxes(text, ticked=False)]))

    def blockers(self) -> list[str]:
        return list(dict.fromkeys([*self.current().blockers, *entries.standing(self.text(ACTIVE)).blockers]))

    def decisions(self) -> list[Decision]:
        """Those in force, newest first."""
        return entries.read_decisions(self.text(DECISIONS))[::-1]

    def notes(self, name: str) -> list[Note]:
        deepest = 3 if name in (PATTERNS, TROUBLESHOOTING) else 2
        return entries.read_notes(f"{CONTEXT_FOLDER}/{name}", self.text(name), deepest)

    def add_decisions(self, decisions: Sequence[Decision]) -> int:
        """Their text must be `storable`. Returns how many were new: none is added twice."""
        new: list[str] = []

        def add(old: str) -> str:
            new.clear()
            known = {(each.text, why) for each in entries.read_decisions(old) for why in ("", each.why)}
            for decision in decisions:
                if (decision.text, decision.why) not in known:
                    known |= {(decision.text, ""), (decision.text, decision.why)}
                    new.append(replace(decision, when=decision.when or now()).markdown())
            return markdown.appended(old, "\n\n".join(new)) if new else old

        if decisions:
            self.update(DECISIONS, add)
        return len(new)

    def add_progress(self, entry: Progress) -> None:
        self.update(ACTIVE, lambda old: markdown.appended(old, entry.markdown()))

    def update(self, name: str, change: Callable[[str], str], *, first: str = "") -> None:
        """An absent file starts as `first`, or else as its template. A damaged one is refused."""

        def checked(old: str) -> str:
            self.require_sound(name)
            return change(old or first or template(name))

        self.require_sound(name)
        ignore(self.root, PERSONAL)
        update_file(self.folder / name, checked, within=self.root)

    def require_sound(self, *names: str) -> None:
        for name in names:
            if fault := self.read(name)[1]:
                raise BadInput(
                    f"{CONTEXT_FOLDER}/{name} is damaged: {fault}. It was left as it is. "
                    "`stocktake start` says how to restore it."
                )

    def read(self, name: str) -> tuple[str, str | None]:
        """A file's text, or else what is wrong with it. `name` is a path from session-context/."""
        path = Path(os.path.normpath(self.folder / name))
        if not os.path.lexists(path):
            return "", None
        if not Path(os.path.realpath(path)).is_relative_to(self.root.resolve()) or not path.is_file():
            return "", "it is not a plain file inside the project"
        try:
            return inspect(path.read_bytes())
        except OSError as error:
            return "", f"it cannot be read ({error.strerror})"


def inspect(content: bytes) -> tuple[str, str | None]:
    """A memory file's text, or else what is wrong with it."""
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return "", "it is not UTF-8 text"
    if "\0" in text:
        return "", "it is binary, not UTF-8 text"
    if not text.strip():
        return "", EMPTY
    if "\r" in text and "\n" not in text:
        return "", "its lines end in CR alone, not in LF or CRLF"
    for number, line in enumerate(markdown.visible_lines(text) if "<<<<<<<" in text else (), 1):
        if _CONFLICT.match(line):
            return "", f"it has conflict markers from line {number}"
    return text, None


def template(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def storable(text: str) -> str:
    """Typed text as a memory file holds it: whole, but for secrets and what UTF-8 text cannot carry."""
    text = re.sub(r"\r\n?", "\n", text.encode(errors="replace").decode()).replace("\0", "")
    return redact(text).strip()


def now() -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
