"""The common thread: what every group still took for granted, and the evidence against each of those."""

import re
import shlex
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from stocktake.analyzers.languages.grammars import language_of
from stocktake.stepback.catalogue import is_test, kind_of_error
from stocktake.stepback.codebase import Codebase
from stocktake.stepback.differences import Difference
from stocktake.stepback.grouping import Group
from stocktake.stepback.problem import (
    CODE_RUNS,
    ENVIRONMENT_AS_ASSUMED,
    FAULT_IN_TOUCHED,
    TEST_IS_RIGHT,
    WATCHED,
    Problem,
    numbered,
)
from stocktake.stepback.troubleshooting import PastEntry
from stocktake.templates.text import clip, code, counted, some
lazy from stocktake.stepback.probe.result import ProbeResult

_OUTPUT_FILTER = re.compile(r"(?: +2>&1)?(?: *\| *(?:tail|head|grep)\b[^|;&]*)* *$")
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`\n]|^\w+=")
_ENVIRONMENT = {"configuration", "versions", "platform", "network", "permissions", "credentials"}
_VERDICT_ORDER = {"false": 0, "unknown": 1, "holds": 2}

_Sign = tuple[int, str]  # how strongly it speaks against an assumption, and what it is


class Shared(Struct, kw_only=True):
    kind: str
    assumption: str
    verdict: Literal["holds", "false", "unknown"] = "unknown"
    evidence: str
    test: str  # the command if there is one, or else the steps
    doubt: int  # the weight of the evidence against it
    steps: str  # how to test it, in words
    command: str = ""


def common_thread(
    problem: Problem,
    groups: list[Group],
    codebase: Codebase,
    unusual: list[Difference],
    past: list[PastEntry],
    probed: ProbeResult | None,
) -> list[Shared]:
    """Broadest first. An assumption that some attempt called into question is not shared."""
    candidates = [
        _edited_code_runs(problem),
        _environment(problem, groups),
        _test_is_right(problem),
        _fault_in_touched_files(problem, codebase),
        _errors_are_separate(problem),
    ]
    thread = [shared for shared in candidates if shared]
    for shared in thread:
        _add(shared, [(3, each.text) for each in unusual if each.doubts == shared.kind])
        wording = shared.assumption.partition(":")[0].lower()
        false_before = [entry for entry in past if wording in entry.false_assumption.lower()]
        _add(shared, [(2, f'It proved false before, in "{entry.title}".') for entry in false_before])
        shared.evidence = shared.evidence or "Nothing in this history speaks for or against it."
    if probed:
        thread[0].verdict, thread[0].evidence = probed.verdict, _with_probe(thread[0], probed)
        thread[0].doubt *= probed.verdict != "holds"
    return thread


def by_evidence(thread: list[Shared]) -> list[Shared]:
    """Those with evidence against them or with a verdict, most doubtful first."""
    telling = [shared for shared in thread if shared.doubt or shared.verdict != "unknown"]
    return sorted(telling, key=lambda shared: (_VERDICT_ORDER[shared.verdict], -shared.doubt))


def first_hypothesis(thread: list[Shared]) -> Shared | None:
    """The broadest one in doubt: if it is false, nothing narrower could have helped."""
    return next((shared for shared in thread if shared.verdict == "false" or shared.doubt >= 2), None)


def _with_probe(shared: Shared, probed: ProbeResult) -> str:
    is_open = probed.verdict == "unknown" and shared.doubt
    return f"{probed.evidence} {shared.evidence}" if is_open else probed.evidence


def _shared(kind: str, assumption: str, signs: list[_Sign], steps: str, command: str = "") -> Shared:
    shared = Shared(
        kind=kind,
        assumption=assumption,
        evidence="",
        test=command or steps,
        doubt=0,
        steps=steps,
        command=command,
    )
    _add(shared, signs)
    return shared


def _add(shared: Shared, signs: list[_Sign]) -> None:
    shared.doubt += sum(weight for weight, _ in signs)
    shared.evidence = " ".join([shared.evidence, *(text for _, text in signs)]).strip()


def _edited_code_runs(problem: Problem) -> Shared:
    sources = [path for path in problem.files if not is_test(path)] or problem.files
    command = ""
    if problem.stale_servers:
        steps = (
            f"Restart or reconnect {some(problem.stale_servers)}, and run the check again with no new edit."
        )
    elif problem.is_static and sources:
        steps = f"Put a syntax error into {code(sources[-1])} and run the check: it must report that error."
    elif not sources or any(language_of(path) in WATCHED for path in sources):
        steps = "The probe runs the check once, and says whether the edited functions ran."
        command = f"stocktake stepback --probe -- {_as_arguments(problem.check) or 'CHECK_COMMAND'}"
    else:
        steps = f"Break an edited line of {code(sources[-1])} and run the check: the failure must change."
    return _shared("edited-code-runs", CODE_RUNS, list(_no_effect(problem)), steps, command)


def _no_effect(problem: Problem) -> Iterator[_Sign]:
    if problem.stale_servers:
        started = f"{some(problem.stale_servers)}, which was started before the last edit"
        yield 6, f"The check talks to {started}: restart or reconnect it."
    edits = [number for number in problem.unmoved if problem.failed[number].files]
    if problem.is_static and any(problem.touched(path) for path, _, _ in problem.frames):
        yield 0, "The checker reports on an edited file, so it reads it."
    elif len(edits) > 1:  # a compiler seldom reads other files than those edited
        yield (
            1 if problem.is_static else min(len(edits), 4),
            f"The failure stayed the same through the edits of {numbered(edits)}.",
        )
    elif edits:
        yield 1, f"The failure stayed the same through the edit of {numbered(edits)}."
    elif problem.files and problem.failure:
        yield 0, "The failure changed with the last edit, which suggests that it does."


def _as_arguments(check: str) -> str:
    check = _OUTPUT_FILTER.sub("", check.strip())
    if "\n" in check or check.startswith("mcp__"):
        return ""
    return f"sh -c {shlex.quote(check)}" if _SHELL_SYNTAX.search(check) else check


def _environment(problem: Problem, groups: list[Group]) -> Shared | None:
    tried = {group.name for group in groups if group.scope in ("kind", "family")}
    if not problem.failed or tried & {"environment", "versions", "configuration", "platform"}:
        return None
    signs = []
    kind = kind_of_error(problem.error)
    if kind and kind.name in _ENVIRONMENT - tried:
        signs.append((4, f"The error is one of {kind.name}, which no group is about."))
    steps = (
        "Run the check in a fresh clone with freshly installed dependencies: the failure must be the same."
    )
    return _shared("environment-as-assumed", ENVIRONMENT_AS_ASSUMED, signs, steps)


def _test_is_right(problem: Problem) -> Shared | None:
    if not problem.is_test or problem.edited_tests:
        return None
    tests = problem.failure.tests if problem.failure else []
    subject = some(tests, 2) or "the failing test"
    signs = []
    if problem.frames and all(is_test(path) for path, _, _ in problem.frames) and len(problem.unmoved) > 1:
        path, line, _ = problem.frames[0]
        signs.append((2, f"It is the test that raises, at {code(path, line)}, and no attempt edited it."))
    steps = f"Run {subject} where the feature last worked: if it fails there too, the test is wrong."
    return _shared("test-is-right", TEST_IS_RIGHT, signs, steps)


def _fault_in_touched_files(problem: Problem, codebase: Codebase) -> Shared | None:
    if not problem.files:
        return None
    signs: list[_Sign] = []
    frames = [frame for frame in problem.frames if not problem.touched(frame[0]) and not is_test(frame[0])]
    callees = [callee for callee in codebase.untouched_callees(problem.attempts) if not is_test(callee.path)]
    if frames:
        places = some(list(dict.fromkeys(f"{path}:{line}" if line else path for path, line, _ in frames)))
        signs.append((4, f"The failure points to {places}, which no attempt edited."))
    if callees:
        names = some([f"{callee.path}::{callee.name}" for callee in callees])
        signs.append((2, f"The edited functions call {names}, which no attempt edited."))
    kind = kind_of_error(problem.error)
    trial = kind.trial if kind and problem.is_static else ""
    if problem.edited_tests == problem.files and len(problem.failed) > 1:
        signs.append((2, "Only tests were edited, never the code that they test."))
    elif len(problem.unmoved) > 1:
        signs.append(
            (2 if trial else 1, f"The last {len(problem.unmoved)} fixes left the failure as it was.")
        )
    elif len(moved := problem.moved_the_value) > 1:
        signs.append((2, f"The edits of {numbered(moved)} changed the value, but never to the one expected."))
    suspect = next((code(path, line) for path, line, _ in [*frames, *callees]), "")
    assumption = f"{FAULT_IN_TOUCHED}: {some(problem.files)}"
    return _shared("fault-in-touched-files", assumption, signs, _where_to_look(problem, suspect, trial))


def _where_to_look(problem: Problem, suspect: str, trial: str) -> str:
    if trial:
        return (
            trial + "".join(f", starting at {code(path, line)}" for path, line, _ in problem.frames[:1]) + "."
        )
    if suspect:
        verb = "Read the declaration at" if problem.is_static else "Print what goes in and comes out at"
        return f"{verb} {suspect}: if that is already wrong, the edits only covered for it."
    if problem.edited_tests == problem.files:
        return "Do by hand what the test does, and compare the real result with all that the test expects."
    return f"Print what {code(problem.files[-1])} is given: if that is already wrong, look at its caller."


def _errors_are_separate(problem: Problem) -> Shared | None:
    signs: list[_Sign] = []
    if (returned := problem.returned) is not None:
        signs.append(
            (4, f"An earlier failure came back after {numbered([returned])}: the fixes undo each other.")
        )
    if len(traded := problem.traded) > 1:
        signs.append((2, f"{counted(len(traded), 'fix', 'fixes')} only traded one failure for another."))
    if not signs:
        return None
    seen = [each.headline for attempt in problem.attempts for each in (attempt.before, attempt.after) if each]
    errors = [clip(error, 100) for error in dict.fromkeys(seen)][-3:]
    steps = f"Set the errors side by side, and find the one definition that they all describe. {some(errors)}"
    return _shared("errors-are-separate", "Each error can be fixed by itself", signs, steps.strip())
