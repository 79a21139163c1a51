"""Past entries of the troubleshooting guide that are about this failure, and a new entry once it is cured."""

import re
from pathlib import Path

from msgspec import Struct

from stocktake.memory.bank import TROUBLESHOOTING, Bank
from stocktake.stepback.catalogue import is_test, listed, phrases
from stocktake.stepback.grouping import Group
from stocktake.stepback.problem import (
    CODE_RUNS,
    ENVIRONMENT_AS_ASSUMED,
    FAULT_IN_TOUCHED,
    TEST_IS_RIGHT,
    Problem,
)
from stocktake.templates.text import clip
from stocktake.workspace.layout import CONTEXT_FOLDER

GUIDE = f"{CONTEXT_FOLDER}/{TROUBLESHOOTING}"

_FIELD = re.compile(r"^[-* ]*\*\*([\w ]+?):?\*\*:?", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\[[^\]]*\]")
_COMMON = """the and for with that this not but was were are has have had from when then after still error
fail failure test assert expect got line file"""


class PastEntry(Struct):
    title: str
    line: int
    solution: str
    false_assumption: str


class NewEntry(Struct):
    symptom: str
    failed_fixes: list[str]
    false_assumptions: list[str]
    cure: str


def past_entries(root: Path, problem: Problem) -> list[PastEntry]:
    """The two whose symptoms are most like the error."""
    error = _words(problem.error)
    found = []
    for note in Bank(root).notes(TROUBLESHOOTING):
        title, line, body = note.title, note.line, note.text
        parts = _FIELD.split(body)
        fields = {
            name.lower().removesuffix("s"): " ".join(text.split())
            for name, text in zip(parts[1::2], parts[2::2], strict=True)
        }
        solution = fields.get("solution") or fields.get("fix") or " ".join(body.split())
        symptom = _words(f"{title} {fields.get('symptom', body)}")
        shared = len(error & symptom)
        if shared >= max(2, 0.6 * min(len(error), len(symptom))) and not _PLACEHOLDER.fullmatch(solution):
            entry = PastEntry(title, line, clip(solution, 300), clip(fields.get("false assumption", ""), 200))
            found.append((shared, line, entry))
    found.sort(key=lambda each: each[:2], reverse=True)
    return [entry for *_, entry in found if entry.solution][:2]


def new_entry(problem: Problem, groups: list[Group], cure_rests_on: set[tuple[str, str]]) -> NewEntry | None:
    """Only for a failure that resisted. What the cure rested on too was not false."""
    resisted = [attempt for attempt in problem.attempts if attempt.outcome != "fewer_failures"]
    if problem.cure is None or len(resisted) < 2:
        return None
    false = [g.assumption for g in groups if g.scope and (g.scope, g.name) not in cure_rests_on]
    false = [*_refuted_by(problem.cure.files, cure_rests_on, problem), *false]
    symptom = resisted[0].symptom or problem.error
    return NewEntry(symptom, [attempt.fix for attempt in resisted], false, problem.cure.fix)


def _refuted_by(cured_in: list[str], cure_rests_on: set[tuple[str, str]], problem: Problem) -> list[str]:
    """The broad assumption that the cure broke with."""
    if not cured_in and problem.files and ("kind", "stale") in cure_rests_on:
        return [CODE_RUNS]
    if not cured_in:
        return [ENVIRONMENT_AS_ASSUMED] if ("family", "environment") in cure_rests_on else []
    if not problem.files or any(map(problem.touched, cured_in)):
        return []
    return [TEST_IS_RIGHT if all(map(is_test, cured_in)) and not problem.edited_tests else FAULT_IN_TOUCHED]


def _words(text: str) -> set[str]:
    return {word for word in phrases(text) if " " not in word and len(word) > 2} - listed(_COMMON)
