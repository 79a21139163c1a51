"""The decisions, patterns and past fixes that bear on a brief."""

import posixpath
import re
from pathlib import Path

from msgspec import Struct

from stocktake.analyzers.claims.terms import stems_of, terms_of
from stocktake.memory import entries, markdown
from stocktake.memory.bank import DECISIONS, PATTERNS, TROUBLESHOOTING, Bank
from stocktake.memory.entries import Note

_PLAIN_LABELS = ("", "what", "why", "context", "decision", "rationale", "pattern", "symptoms", "solution")


class Remembered(Struct):
    path: str
    line: int
    text: str


class Memory(Struct):
    decisions: list[Remembered] = []
    patterns: list[Remembered] = []
    fixes: list[Remembered] = []
    damaged: list[str] = []  # memory files that could not be searched


def related_memory(root: Path, query: str, files: list[str], names: list[str]) -> Memory:
    """Notes that name one of the files or symbols come first, then those that share the query's words."""
    bank = Bank(root)
    spelled = {*files, *map(posixpath.basename, files)}
    for name in {*names, *(name.rpartition(".")[2] for name in names)}:
        spelled |= {f"`{name}`", f"{name}()"} if name.isalpha() and name[1:].islower() else {name}
    prose = " ".join(word for word in query.split() if word not in spelled)
    # A common word tells nothing, unless it is the code's name or all that was asked.
    telling = [term.word for term in terms_of(prose) if term.carries or term.word in (query, *names)]
    topic = stems_of(" ".join(telling))

    def weight(note: Note) -> int:
        text = _in_full(note)
        named = sum(
            bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)) for name in spelled if name in text
        )
        shared = len(topic & stems_of(text))
        return 10 * named + shared if named or shared >= min(2, (len(topic) + 1) // 2) else 0

    def best(notes: list[Note]) -> list[Remembered]:
        weighed = sorted(
            ((weight(note), note.line, note) for note in notes), key=lambda each: each[:2], reverse=True
        )
        return [Remembered(note.path, note.line, _in_full(note)) for found, _, note in weighed if found]

    in_force = [note for note in bank.notes(DECISIONS) if _decision_in(note)]
    damaged = [name for name in bank.damage() if name in (DECISIONS, PATTERNS, TROUBLESHOOTING)]
    return Memory(best(in_force), best(bank.notes(PATTERNS)), best(bank.notes(TROUBLESHOOTING)), damaged)


def _decision_in(note: Note) -> entries.Decision | None:
    return next(iter(entries.read_decisions(f"## {note.title}\n{note.text}")), None)


def _in_full(note: Note) -> str:
    """Its own words, without the labels, authors and dates that every entry has."""
    fields = markdown.labelled(note.text, fields=True)
    said = [
        text if label in _PLAIN_LABELS else f"{label}: {text}"
        for label, text in fields
        if label not in entries.BOOKKEEPING
    ]
    is_idle = entries.is_time(note.title) or any(
        text.startswith(note.title.removesuffix("…")) for text in said
    )
    return " — ".join(said if is_idle else [note.title, *said]).replace("**", "")
