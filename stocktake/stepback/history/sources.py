"""Choosing the source, and turning what the tracker found into redacted records."""

import zlib
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import cast

from stocktake.memory.places import worktree_top
from stocktake.stepback.attempts import Attempt, Change, Failure, History, Outcome
from stocktake.stepback.history import log
from stocktake.stepback.history.commits import read_commits, uncommitted_edits
from stocktake.stepback.history.describing import fix_of, result_of
from stocktake.stepback.history.events import USER, Correction, Edit, Note, Run
from stocktake.stepback.history.notes import read_notes
from stocktake.stepback.history.tracking import STUCK_AFTER, Tracker, Tried
from stocktake.stepback.history.transcript import read_transcript
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.redaction import redact

_LOG_BYTES = 16_000_000


def read_history(
    root: Path, *, transcript: Path | None = None, attempts: Path | None = None, git: str | None = None
) -> History:
    """The history in the source named; with none, in this worktree's log, or else in git."""
    if sum(source is not None for source in (transcript, attempts, git)) > 1:
        raise BadInput("Give only one of --transcript, --attempts and --git.")
    passed_over: Counter[str] = Counter()
    logged = log.read(root, _LOG_BYTES, Counter() if transcript or attempts or git else passed_over)
    if transcript:
        source, tracker = "a transcript", Tracker(read_transcript(transcript, root, passed_over))
    elif attempts:
        source, tracker = "notes", Tracker(read_notes(attempts, root, passed_over))
    else:
        source, tracker = "the attempt log", Tracker(logged)
        if git or (worktree_top(root) and not (tracker.attempts or tracker.open)):
            source, tracker = "git", _from_git(root, git)
    corrected = {event.attempt: event.assumption for event in logged if isinstance(event, Correction)}
    problem = tracker.current
    last = tracker.attempts[-1].problem if tracker.attempts else None
    return History(
        source=source,
        attempts=[_attempt(tried, corrected) for tried in tracker.attempts],
        stuck=problem is not None and len(problem.misses) >= STUCK_AFTER,
        current=problem.number if problem else last,
        stale_servers=_stale_servers(tracker),
        passed_over={reason: count for reason, count in sorted(passed_over.items()) if count},
    )


def uncommitted_changes(root: Path) -> list[Change]:
    """One change for each hunk that differs from HEAD, and for each new file."""
    return [_change(edit) for edit in uncommitted_edits(root)]


def _from_git(root: Path, revisions: str | None) -> Tracker:
    failed, last = read_commits(root, revisions)
    # The last fix belongs in the table of a run of failed ones, but is never what makes it a run.
    return Tracker([*failed, last] if last and len(failed) >= STUCK_AFTER else failed)


def _stale_servers(tracker: Tracker) -> list[str]:
    problem = tracker.current
    if problem is None:
        return []
    check = problem.failure
    if check.tool.startswith("mcp__"):
        edited = any(edit.path for miss in problem.misses for edit in miss.edits)
        return [f"the MCP server {_safe(check.tool.split('__')[1])}"] if edited else []
    over_network = check.tool in ("curl", USER) or any(
        word in check.command for word in ("e2e", "localhost", "playwright")
    )
    return [_safe(server) for server, stale in tracker.servers.items() if stale and over_network]


@lru_cache(maxsize=4096)  # attempts repeat their paths, commands and errors
def _safe(text: str) -> str:
    return redact(text.encode(errors="replace").decode())


def _attempt(tried: Tried, corrected: dict[str, str]) -> Attempt:
    judge = tried.judge
    note = judge if isinstance(judge, Note) else Note()
    run = judge if isinstance(judge, Run) else Run(tool=USER)
    files = dict.fromkeys([*note.files, *(edit.path for edit in tried.edits if edit.path)])
    checked = run.tool != USER
    return Attempt(
        id=judge.id,
        fix=_safe(fix_of(tried)),
        symptom=_safe(note.symptom or tried.before.headline),
        outcome=cast(Outcome, tried.outcome),
        check_id=run.id if checked else None,
        check=_safe(run.command or tried.before.command),
        result=_safe(result_of(tried)),
        files=[_safe(path) for path in files],
        changes=[_change(edit) for edit in tried.edits],
        said=_safe(next((edit.said for edit in tried.edits if edit.said), "")),
        assumption=_safe(corrected.get(judge.id, note.assumption)),
        before=_failure(tried.before) if tried.before.tool != USER else None,
        after=_failure(run) if checked and not run.passed and tried.outcome != "passed" else None,
        problem=tried.problem,
    )


@lru_cache(maxsize=256)  # an edit belongs to an attempt at each problem that was open
def _change(edit: Edit) -> Change:
    path, removed, added, command = map(_safe, (edit.path, edit.removed, edit.added, edit.command))
    return Change(path=path, line=edit.line, removed=removed, added=added, command=command)


@lru_cache(maxsize=16)  # what one attempt left is what the next began with
def _failure(run: Run) -> Failure:
    return Failure(
        runner=_safe(run.runner),
        signature=f"{zlib.crc32(ascii(list(run.errors or run.tests) or run.count).encode()):08x}",
        headline=_safe(run.headline),
        count=run.count,
        tests=[_safe(test) for test in run.tests],
        frames=[(_safe(path), line, _safe(name)) for path, line, name in run.frames],
    )
