"""From a shell command and its output to changes and verdicts."""

import re

from stocktake.stepback.history.calls import Call
from stocktake.stepback.history.events import LISTED, PART, Edit, Event, Run, relative
from stocktake.stepback.history.programs import change_of, check_of, located
from stocktake.stepback.history.shell import Step, steps
lazy from stocktake.stepback.history.runners import NO_VERDICT
lazy from stocktake.stepback.history.verdicts import cleaned, http_failure, plain_failure, verdicts

# For these, silence is a pass, even when a pipe hides the exit status.
_QUIET = r"tsc|eslint|flake8|lint|type-?check|go (?:build|vet)|cargo (?:build|check|clippy)|build|compile"
_TROUBLE = r"(?i)\berrors?\b(?<!\b0 error)(?<!\b0 errors)|\bfail|\bERR\b|panic|fatal"
_ANY_FAILURE = r"(?i)error|fail|\bTS|[\u00d7✗✕●]|^-v"
_WRONG_FOLDER = r"(?i)\bcd:.*(?:no such file|can't cd)"
_RUNNER_OF = {"ruff": "linter", "flake8": "linter", "biome": "linter", "mvn": "maven", "cargo": "rustc"}


def command_events(call: Call) -> list[Event]:
    found: list[Event] = []
    checks: list[tuple[Step, Run]] = []
    folder = call.folder.replace("\\", "/")
    every = steps(call.text("command"))
    for step in every:
        if step.program == "cd" and len(step.words) > 1:
            # A hook is told the folder that the command ended in.
            if not folder.endswith("/" + step.words[1].strip("./")):
                folder = located(folder, step.words[1])
        elif edit := change_of(step, bool(call.given.get("run_in_background"))):
            edit.path = edit.path and relative(located(folder, edit.path), call.root)
            found.append(edit)
        elif run := check_of(step, folder):
            checks.append((step, run))
            found.append(run)
    if call.failed and "cd" in call.output and re.search(_WRONG_FOLDER, call.output[:300]):
        return []
    if not checks:
        return [] if call.failed and len(every) == 1 and not any(_restarts(one) for one in found) else found
    if not call.given.get("run_in_background"):
        _judge(call, checks, every)
    return [event for event in found if not isinstance(event, Run) or event.runner]


def _restarts(event: Event) -> bool:
    return isinstance(event, Edit) and event.restarts


def _judge(call: Call, checks: list[tuple[Step, Run]], every: tuple[Step, ...]) -> None:
    """Fill in the verdict of each check that has one."""
    text = cleaned(call.output)
    runs = [run for _, run in checks]
    printed = (
        verdicts(text, call.root, [run.tool for run in runs]) if any(r.tool != "curl" for r in runs) else []
    )
    for verdict in sorted(printed, key=lambda verdict: verdict.passed):
        waiting = [run for run in runs if not run.runner and run.tool != "curl"]
        if owner := _owner(verdict, waiting, {other.runner for other in printed}):
            vars(owner).update(vars(verdict))
    failure_seen = any(not verdict.passed for verdict in printed)
    for position, (step, run) in enumerate(checks):
        if run.runner:
            if run.counted == LISTED and _shows_a_part(step, text, run.count or 0):
                run.counted = PART
            continue
        # `a && b`: if b gave a verdict, a had passed.
        if step.then == "&&" and not step.filters and any(later.runner for later in runs[position + 1 :][:1]):
            run.runner, run.passed = run.tool, True
        elif not failure_seen and (unprinted := _without_summary(call, step, run, text, every)):
            vars(run).update(vars(unprinted))


def _shows_a_part(step: Step, text: str, listed: int) -> bool:
    """Whether the pipeline after a check may have left some of its failures out."""
    searched = False
    for program, *words in filter(None, step.filters):
        if program in ("grep", "egrep", "rg"):
            searched = True
            if not re.search(_ANY_FAILURE, " ".join(words)):
                return True
        elif program in ("head", "tail"):
            limit = re.search(r"\d{1,9}", " ".join(words))
            # The end of a search for failures holds them all, unless it holds nothing else.
            shown = listed if searched and program == "tail" else text.count("\n")
            if shown >= (int(limit[0]) if limit else 10):
                return True
    return False


def _owner(verdict: Run, waiting: list[Run], printed: set[str]) -> Run | None:
    def runner_of(run: Run) -> str:
        return run.tool if run.tool in printed else _RUNNER_OF.get(run.tool.partition(" ")[0], run.tool)

    named = [run for run in waiting if runner_of(run) == verdict.runner]
    others = [run for run in waiting if runner_of(run) not in printed]
    is_test = bool(verdict.tests) or "est" in verdict.runner
    alike = [run for run in others if ("test" in run.tool) == is_test]
    return next(iter(named or alike or others), None)


def _without_summary(call: Call, step: Step, run: Run, text: str, every: tuple[Step, ...]) -> Run | None:
    rest = every[every.index(step) :]
    status_shows = call.failed is not None and not step.filters and all(s.then == "&&" for s in rest[:-1])
    passed = Run(runner=run.tool, passed=True)
    if run.tool == "curl":
        if failure := http_failure(text):
            return failure
        if call.failed:
            return plain_failure("curl", text + call.output[:20].lower()) if status_shows else None
        return passed if text.strip() and "no output)" not in text else None
    if any(mark in text for mark in NO_VERDICT):
        return None
    if call.failed:
        blamed = status_shows and len(rest) == 1 and text.strip().partition("Exit code")[2][4:].strip()
        unmarked = status_shows and len(rest) == 1 and "Exit code" not in text and text.strip()
        return plain_failure(run.tool, text) if blamed or unmarked else None
    if re.search(r"\n(?:Error|ERROR|error|FAIL(?:ED)?|panic|Failed to compile)\b", text):
        return plain_failure(run.tool, text)
    if status_shows:
        return passed
    only_cut = all(stage[:1] in (["tail"], ["head"], ["tee"], ["cat"]) for stage in step.filters)
    quiet = only_cut and not step.writes and re.search(_QUIET, run.tool) and not re.search(_TROUBLE, text)
    return passed if quiet else None
