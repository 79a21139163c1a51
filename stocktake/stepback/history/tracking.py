"""From a list of events to problems and the attempts at each."""

from collections import deque
from collections.abc import Iterable

from stocktake.stepback.history.comparing import (
    covers,
    files_named,
    same_failure,
    same_kind,
    scope,
    selected,
    share_a_test,
    share_an_error,
)
from stocktake.stepback.history.events import (
    COUNTINGS,
    PART,
    TOTAL,
    USER,
    Edit,
    Event,
    Note,
    Run,
    Summary,
    Told,
)

STUCK_AFTER = 2
PROGRESS = ("passed", "fewer_failures")
_MOST_OPEN = 12
_MOST_EDITS = 60
_LATELY = 5  # the edits that a user's "it still fails" is taken to be about
# A problem that this many verdicts on other things have followed was left behind.
_LEFT_BEHIND = 6


class Problem:
    def __init__(self, number: int, failure: Run) -> None:
        self.number, self.failure = number, failure
        self.pending: deque[Edit] = deque(maxlen=_MOST_EDITS)
        self.fewest: dict[object, dict[str, int]] = {}  # failures, by what was run and how they were counted
        self.set_up = set(failure.variables)  # what comes with each run is no new fix
        self.misses: list[Tried] = []  # in a row, without progress
        self.told = False
        self.last_verdict = 0
        self.observe(failure)

    def observe(self, failure: Run) -> bool:
        """Take in the latest failure, and say whether it is the smallest yet."""
        self.failure, count, counted = failure, failure.count, failure.counted
        if count is None:
            return False
        known = self.fewest.setdefault((scope(failure), failure.unbuilt), {})
        fewest = next((known[how] for how in (counted, *COUNTINGS) if how in known), count)
        # A part of the list says only that there were at least so many.
        known[counted] = count if counted == PART else min(count, known.get(counted, count))
        return count < fewest and counted != PART


class Tried:
    def __init__(
        self, problem: Problem, before: Run, edits: list[Edit], judge: Run | Note, outcome: str
    ) -> None:
        self.problem, self.before, self.edits = problem.number, before, edits
        self.judge, self.outcome = judge, outcome


class Tracker:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.attempts: list[Tried] = []
        self.open: list[Problem] = []  # the one that failed last comes last
        self.servers: dict[str, bool] = {}  # whether a file was edited since each was started
        self._problems = self._verdicts = 0
        self._unchecked: deque[Edit] = deque(maxlen=_MOST_EDITS)  # since the last verdict of the user's
        self._explained: set[Edit] = set()
        for event in events:
            self.add(event)

    @property
    def current(self) -> Problem | None:
        recent = [one for one in self.open if self._verdicts - one.last_verdict < _LEFT_BEHIND]
        stuck = [one for one in recent if len(one.misses) >= STUCK_AFTER]
        worked_on = [one for one in recent if one.misses]
        return next(reversed(stuck or worked_on or recent), None)

    def add(self, event: Event) -> None:
        if isinstance(event, Edit):
            self._edit(event)
        elif isinstance(event, Note):
            self._note(event)
        elif isinstance(event, Run):
            self._run(event)
        elif isinstance(event, Summary):
            for edit in self._unchecked:
                edit.said = edit.said or event.said
        elif isinstance(event, Told):
            for problem in self.open:
                problem.told |= any(miss.judge.id == event.run for miss in problem.misses)

    def _edit(self, edit: Edit) -> None:
        self._unchecked.append(edit)
        for problem in self.open:
            problem.pending.append(edit)
        if edit.restarts:
            self.servers = {edit.server: False} if edit.server and not edit.reloads else {}
        elif edit.path and not edit.incidental:
            self.servers = dict.fromkeys(self.servers, True)

    def _note(self, note: Note) -> None:
        problem = self.current or self._begin(Run(tool=USER, runner="notes", headline=note.symptom))
        self._conclude(problem, problem.failure, list(note.edits or problem.pending), note, note.outcome)

    def _run(self, run: Run) -> None:
        if run.tool == USER:
            self._user_says(run)
        elif run.passed:
            self._verdicts += run.runner != "mcp"
            for problem in self.open[::-1]:
                self._passes(problem, run)
        else:
            self._verdicts += 1
            self._fails(run)

    def _user_says(self, run: Run) -> None:
        problem = self.current
        if problem is None and not run.passed and self._unchecked:
            problem = self._begin(run)
            problem.pending.extend(list(self._unchecked)[-_LATELY:])
        if problem and any(not edit.incidental for edit in problem.pending):
            outcome = "passed" if run.passed else "same_failure"
            self._conclude(problem, problem.failure, list(problem.pending), run, outcome)
        elif problem and run.passed:
            self.open.remove(problem)
        self._unchecked.clear()

    def _passes(self, problem: Problem, run: Run) -> None:
        before = problem.failure
        if not same_kind(before, run):
            return
        taken_in = [True] if covers(run, before) or before.command == run.command else selected(run, before)
        if taken_in and all(taken_in):
            self._judge(problem, before, run, "passed")
        elif any(taken_in) and problem.pending:
            self._judge(problem, before, run, "fewer_failures")

    def _fails(self, run: Run) -> None:
        problem = self._problem_of(run)
        if problem is None:
            self._begin(run)
            return
        before = problem.failure
        if _moved_on(problem, run):
            self._judge(problem, before, run, "passed")
            self._begin(run)
            return
        fewer = problem.observe(run)
        outcome = (
            "fewer_failures" if fewer else "same_failure" if same_failure(before, run) else "new_failure"
        )
        self._judge(problem, before, run, outcome)

    def _problem_of(self, run: Run) -> Problem | None:
        latest_first, ran = self.open[::-1], scope(run)
        for one in latest_first:  # nearly always, it is the last check again
            if same_kind(one.failure, run) and scope(one.failure) == ran:
                return one
        alike = [one for one in latest_first if same_kind(one.failure, run)]
        candidates = (
            (one for one in alike if share_a_test(one.failure, run)),
            (one for one in alike if covers(run, one.failure)),
            (one for one in alike if not run.tests and run.tool != "curl" and covers(one.failure, run)),
            (
                one
                for one in latest_first
                if one.failure.runner == run.runner
                and run.runner not in ("curl", "mcp")
                and not (run.tests and one.failure.tests)
                and share_an_error(one.failure, run)
            ),
        )
        return next((one for group in candidates for one in group), None)

    def _begin(self, failure: Run) -> Problem:
        problem = Problem(self._problems, failure)
        problem.last_verdict = self._verdicts
        problem.set_up.update(edit.command for edit in self._unchecked if edit.id == failure.id)
        self._problems += 1
        self.open = [*self.open[1 - _MOST_OPEN :], problem]
        return problem

    def _judge(self, problem: Problem, before: Run, run: Run, outcome: str) -> None:
        named = files_named(before, {edit.path for edit in problem.pending})
        edits = [
            edit
            for edit in problem.pending
            if outcome != "same_failure" or edit not in self._explained or edit.path in named
        ]
        edits += [Edit(id=run.id, command=one) for one in run.variables]
        inline = {edit.command for edit in edits if edit.id == run.id}
        edits = [edit for edit in edits if edit.id != run.id or not _repeats(edit, problem)]
        problem.set_up |= inline
        fixes = [edit for edit in edits if not edit.incidental]
        only_new_tests = outcome not in PROGRESS and all(
            _adds_failing_test(edit, before, run) for edit in fixes
        )
        # A `print` can be the cure, when what is printed is what was checked.
        counted = [] if only_new_tests else fixes or edits
        self._explained.update(edit for edit in counted if outcome in PROGRESS or edit.path in named)
        self._conclude(problem, before, counted, run, outcome)

    def _conclude(
        self, problem: Problem, before: Run, edits: list[Edit], judge: Run | Note, outcome: str
    ) -> None:
        if edits or isinstance(judge, Note):
            self.attempts.append(Tried(problem, before, edits, judge, outcome))
            problem.misses.append(self.attempts[-1])
        # A closer look at the same code can show progress that a cut output hid.
        if outcome in PROGRESS and (edits or isinstance(judge, Note) or _hid_progress(before, judge)):
            problem.misses, problem.told = [], False
        problem.pending.clear()
        problem.last_verdict = self._verdicts
        self.open.remove(problem)
        if outcome == "passed":
            self._unchecked = deque(list(self._unchecked)[-_LATELY:], _MOST_EDITS)
        else:
            self.open.append(problem)


def _hid_progress(before: Run, closer: Run) -> bool:
    return closer.passed or ((before.count is None or before.counted == PART) and closer.counted == TOTAL)


def _moved_on(problem: Problem, run: Run) -> bool:
    """The tests that failed now pass, and those that fail are new, or were not being run."""
    before = problem.failure
    if not (before.tests and run.tests) or before.unbuilt or run.unbuilt or share_a_test(before, run):
        return False
    if (run.count or 0) > len(run.tests):
        return False  # the list was cut
    return not covers(before, run) or any(_adds_failing_test(edit, before, run) for edit in problem.pending)


def _adds_failing_test(edit: Edit, before: Run, run: Run) -> bool:
    fresh = [] if before.unbuilt else [test for test in run.tests if test not in before.tests]
    return any(name in test for name in edit.new_tests for test in fresh)


def _repeats(edit: Edit, problem: Problem) -> bool:
    """A script or a redirection is shown without its text, so two that look alike may differ."""
    return edit.command in problem.set_up and not any(word in edit.command for word in (">", "with a"))
