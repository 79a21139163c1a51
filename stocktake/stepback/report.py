"""The stepback report: from a history to the groups, the common thread and what to do next."""

import posixpath
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from stocktake.stepback.assumptions import Belief, beliefs_of, is_telling, main_assumption, quotes_its_edits
from stocktake.stepback.attempts import Attempt, History, Outcome
from stocktake.stepback.choice import Choice, choice_for
from stocktake.stepback.codebase import open_codebase
from stocktake.stepback.differences import differences
from stocktake.stepback.grouping import Group, group_attempts
from stocktake.stepback.problem import Problem, current_problem, numbered
from stocktake.stepback.queries import research_queries
from stocktake.stepback.thread import Shared, by_evidence, common_thread, first_hypothesis
from stocktake.stepback.troubleshooting import GUIDE, NewEntry, PastEntry, new_entry, past_entries
from stocktake.templates.text import clip, printable, some
from stocktake.workspace.json_text import as_json
from stocktake.workspace.redaction import redacted
lazy from stocktake.stepback.history import uncommitted_changes
lazy from stocktake.stepback.probe import probe
lazy from stocktake.stepback.probe.result import ProbeResult
lazy from stocktake.templates.markdown import render

_FAINT = 0.2  # the weight of a belief that has only a hint behind it
_USUAL = {"records of other types", "repeated records"}  # that these were passed over loses no attempt
_ROWS = 15  # of the table, which keeps the latest


class Row(Struct, kw_only=True):
    check_id: str | None
    fix: str
    said: str  # the sentence before it, where `fix` only quotes the edits
    symptom: str
    result: str
    assumption: str
    files: list[str]
    outcome: Outcome
    rests_on: list[str]  # from narrow to broad


class Report(Struct, kw_only=True):
    schema: int = 1
    stuck: bool
    source: str
    error: str
    attempts: list[Row]
    current: list[int]  # the failed attempts at the failure that the rest is about
    solved: bool
    groups: list[Group]
    shared: list[Shared]
    probe: dict[str, Any] | None
    past: list[PastEntry]
    differences: list[str]
    queries: list[str]
    choice: Choice | None
    entry: NewEntry | None
    passed_over: dict[str, int]

    def json(self) -> bytes:
        return as_json(self)

    def markdown(self) -> str:
        first = first_hypothesis(self.shared)
        ranked = by_evidence(self.shared)
        return render(
            "stepback.md.j2",
            report=self,
            rows=self.current[-_ROWS:],
            groups=_about(self.groups, self.current[-_ROWS:]),
            ranked=ranked,
            first=first,
            command=printable(first.command) if first else "",
            unusual=[text for text in self.differences if not any(text in each.evidence for each in ranked)],
            doubtful_input=not _USUAL.issuperset(self.passed_over),
            guide=GUIDE,
            numbered=numbered,
            in_short=_in_short,
        )


def step_back(root: Path, history: History, probe_command: list[str] | None = None) -> Report:
    """Runs nothing but `probe_command`, and writes nothing into the project."""
    problem = current_problem(history)
    is_open = bool(problem.failed) and problem.cure is None
    probed = _probe(root, problem, probe_command) if probe_command else None
    with open_codebase(root, history.attempts) as codebase:
        beliefs = [
            beliefs_of(attempt, [(each.path, each.name) for each in codebase.edited_functions(attempt)])
            for attempt in history.attempts
        ]
        groups = group_attempts(history.attempts, beliefs)
        ours = _about(groups, list(problem.failed))
        unsolved = problem if is_open else Problem({}, None, history.stale_servers)
        unusual = differences(problem, codebase) if is_open else []
        past = past_entries(root, problem) if is_open else []
        thread = common_thread(unsolved, ours, codebase, unusual, past, probed) if is_open or probed else []
        advise = history.stuck and is_open
        queries = research_queries(problem, ours, codebase) if advise else []
    cured_by = beliefs[history.attempts.index(problem.cure)] if problem.cure else []
    report = Report(
        stuck=history.stuck,
        source=history.source,
        error=problem.error,
        attempts=[_row(attempt, held) for attempt, held in zip(history.attempts, beliefs, strict=True)],
        current=list(problem.failed),
        solved=problem.cure is not None,
        groups=groups,
        shared=thread,
        probe=msgspec.to_builtins(probed),
        past=past,
        differences=[difference.text for difference in unusual],
        queries=queries,
        choice=choice_for(problem, ours, thread) if advise else None,
        entry=new_entry(problem, ours, {belief[:2] for belief in cured_by if belief.weight > _FAINT}),
        passed_over=dict(sorted(history.passed_over.items())),
    )
    return redacted(report)


def _in_short(row: Row) -> str:
    """A reason says more than the start of a diff, and a file's name is enough in a table."""
    names = {path: posixpath.basename(path) for path in row.files}
    if names and len(row.said.split()) > 7:
        return f'{some(list(dict.fromkeys(names.values())), 2)}: "{clip(row.said.rstrip(":"), 130)}"'
    fix = row.fix
    for path, name in names.items():
        fix = fix.replace(f"{path}: ", f"{name}: ")
    return clip(fix, 160)


def _about(groups: list[Group], numbers: list[int]) -> list[Group]:
    wanted = set(numbers)
    return [group for group in groups if not wanted.isdisjoint(group.attempts)]


def _row(attempt: Attempt, beliefs: list[Belief]) -> Row:
    return Row(
        check_id=attempt.check_id,
        fix=attempt.fix,
        said=attempt.said if quotes_its_edits(attempt) else "",
        symptom=attempt.symptom,
        result=attempt.result,
        assumption=main_assumption(beliefs),
        files=attempt.files,
        outcome=attempt.outcome,
        rests_on=[belief.assumption for belief in beliefs if is_telling(belief)],
    )


def _probe(root: Path, problem: Problem, command: list[str]) -> ProbeResult:
    """Notes name files but no lines, and a solved problem's edits are not the ones in question."""
    attempts = [] if problem.cure else problem.attempts
    changes = [change for attempt in attempts for change in attempt.changes if change.path]
    located = [change for change in changes if change.line or change.added or change.removed]
    return probe(root, located or uncommitted_changes(root) or changes, command)
