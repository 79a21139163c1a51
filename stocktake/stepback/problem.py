"""The failed attempts at one failure, and what their results show when read together."""

import re
from dataclasses import dataclass
from functools import cached_property

from stocktake.stepback.attempts import Attempt, Failure, History
from stocktake.stepback.catalogue import is_test

CODE_RUNS = "The edited code is what runs"
ENVIRONMENT_AS_ASSUMED = "The environment is what we think it is"
TEST_IS_RIGHT = "The test is right"
FAULT_IN_TOUCHED = "The fault is in the files touched"

WATCHED = ("python", "javascript")  # the languages in which the probe can test the first of those

# These read the code without running it.
_STATIC = re.compile(r"(?i)tsc|mypy|pyright|lint|ruff|flake8|biome|clippy|vet|build|compile")
_COMPILER_ERROR = re.compile(r"\bTS\d{4,5}\b|error\[E\d+\]|import cycle|\.go:\d+:\d+: |cannot find symbol")
_TESTS = re.compile(r"(?i)pytest|unittest|jest|vitest|\b(tests?|specs?|assert\w*)\b")
_NUMBER = re.compile(r"-?\b\d[\d.]*")
_LIBRARY = re.compile(
    r"node_modules|site-packages|dist-packages|^node:|^<|/lib/python|/go/pkg/|/src/runtime/"
)


@dataclass
class Problem:
    failed: dict[int, Attempt]  # by place in the history
    cure: Attempt | None
    stale_servers: list[str]

    @property
    def attempts(self) -> list[Attempt]:
        return list(self.failed.values())

    @property
    def failure(self) -> Failure | None:
        """The latest one seen."""
        return next((seen for a in reversed(self.attempts) for seen in (a.after, a.before) if seen), None)

    @property
    def error(self) -> str:
        if self.failure and self.failure.headline:
            last = self.attempts[-1]
            # The same failure may have been seen through a filter that left only a summary line.
            is_summary = last.outcome == "same_failure" and len(self.failure.headline.split()) < 3
            return (is_summary and last.symptom) or self.failure.headline
        return next((attempt.symptom for attempt in reversed(self.attempts) if attempt.symptom), "")

    @property
    def check(self) -> str:
        return next((attempt.check for attempt in reversed(self.attempts) if attempt.check), "")

    @cached_property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for attempt in self.attempts for path in attempt.files))

    @property
    def edited_tests(self) -> list[str]:
        return list(filter(is_test, self.files))

    @property
    def is_static(self) -> bool:
        runner = self.failure.runner if self.failure else ""
        return bool(_STATIC.search(runner) or _COMPILER_ERROR.search(self.error))

    @property
    def is_test(self) -> bool:
        runner, tests = (self.failure.runner, self.failure.tests) if self.failure else ("", [])
        return not self.is_static and bool(tests or _TESTS.search(f"{runner} {self.check} {self.error}"))

    @property
    def unmoved(self) -> list[int]:
        """The latest run of attempts that left the failure as it was, message and all."""
        run: list[int] = []
        for number, attempt in self.failed.items():
            messages = {seen.headline for seen in (attempt.before, attempt.after) if seen}
            # Commits show that a fix was followed by another, but not how the check failed.
            was_seen = attempt.after or attempt.symptom or (attempt.result and not attempt.changes)
            is_same = was_seen and attempt.outcome == "same_failure" and len(messages) < 2
            run = [*run, number] if is_same else []
        return run

    @property
    def traded(self) -> list[int]:
        changed = {number for number, attempt in self.failed.items() if attempt.outcome == "new_failure"}
        return sorted(changed.difference(self.moved_the_value))

    @property
    def moved_the_value(self) -> list[int]:
        return [number for number, attempt in self.failed.items() if _only_the_value_moved(attempt)]

    @property
    def returned(self) -> int | None:
        """The latest attempt that brought back a failure which had gone."""
        seen: set[str] = set()
        found = None
        for number, attempt in self.failed.items():
            if attempt.before and attempt.after:
                if attempt.after.signature in seen and attempt.after.headline != attempt.before.headline:
                    found = number
                seen.add(attempt.before.signature)
        return found

    @property
    def frames(self) -> list[tuple[str, int, str]]:
        """The latest failure's frames in the project's own code, innermost first."""
        frames = reversed(self.failure.frames if self.failure else [])
        return [frame for frame in dict.fromkeys(frames) if not _LIBRARY.search(frame[0])]

    def touched(self, path: str) -> bool:
        """A runner may print a path from another folder than the project's root."""
        path = "/" + path.removeprefix("./")
        return any(path.endswith(f"/{file}") or f"/{file}".endswith(path) for file in self.files)


def current_problem(history: History) -> Problem:
    """The one that is open, or else was last worked on. An earlier pass closed the attempts before it."""
    current = (
        history.attempts[-1].problem if history.current is None and history.attempts else history.current
    )
    failed: dict[int, Attempt] = {}
    cure = None
    for number, attempt in enumerate(history.attempts):
        if attempt.problem == current:
            if cure:
                failed, cure = {}, None
            if attempt.outcome == "passed":
                cure = attempt
            else:
                failed[number] = attempt
    return Problem(failed, cure, history.stale_servers)


def numbered(numbers: list[int]) -> str:
    """Attempts as the report's table counts them, from 1."""
    *rest, last = (str(number + 1) for number in numbers)
    if len(rest) > 5:
        return f"{len(numbers)} attempts from {rest[0]} to {last}"
    return f"attempts {', '.join(rest)} and {last}" if rest else f"attempt {last}"


def _only_the_value_moved(attempt: Attempt) -> bool:
    """`assert 2 == 9` and then `assert 3 == 9`, in one test, are one error that the edit reached."""
    before, after = attempt.before, attempt.after
    if not (before and after and before.tests and before.tests == after.tests):
        return False
    is_alike = _NUMBER.sub("", before.headline) == _NUMBER.sub("", after.headline)
    return is_alike and attempt.outcome == "new_failure"
