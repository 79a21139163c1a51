"""The names that runners give to tests, and which of those tests failed or were skipped."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest

from stocktake.analyzers.coverage.junit import Outcome, read_junit
from stocktake.analyzers.coverage.records import reporting_faults
from stocktake.analyzers.graph.index import Index
from stocktake.analyzers.project import Project
from stocktake.workspace.diagnostics import Diagnostic

_WORDS = re.compile(r"[\w-]+").findall
# An identifier with what it is in, then its case: `a.py::B::test_c[1]`, `TestC/one`, `A.B.C(x: 1)`.
_QUALIFIED = re.compile(
    r"(?P<within>[^\[(]*(?:::|\.))?(?P<name>\w+)(?P<case>\s*[\[(/].*)?", re.DOTALL
).fullmatch
_PHASE = re.compile(r"\|(setup|run|teardown)$")


class Results:
    """A test is no evidence if it is in the results and none of its cases passed."""

    def __init__(self, project: Project, index: Index, tests: Iterable[int]) -> None:
        self._index = index
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._by_file: dict[str, list[int]] = defaultdict(list)
        self._surroundings: dict[int, set[str]] = {}  # the words of a test's file and classes
        self._by_word: dict[str, dict[str, list[int]]] = {}  # for each name that was looked up
        self._found: dict[tuple[str, str], int | None] = {}
        self._cases: dict[int, dict[str, Outcome]] = defaultdict(dict)
        self.used: list[str] = []
        for test in tests if project.tree.run_files else ():
            self._add_test(test)
        for file in project.tree.run_files:
            if file.kind == "junit":
                with reporting_faults(file, project.diagnostics):
                    if lost := self._add_results(list(read_junit(file.location))):
                        message = (
                            f"Failed or skipped, but not found among the tests: {len(lost)}, as {lost[0]}"
                        )
                        project.diagnostics.append(Diagnostic("junit-unmatched", file.name, message[:200]))
                    self.used.append(file.name)
        self.void = {test for test, cases in self._cases.items() if "passed" not in cases.values()}
        self.failed = {test for test in self.void if "failed" in self._cases[test].values()}

    def is_void_for(self, test: int, tool: str) -> bool:
        """Whether the cases of a test that are named after a tool all failed or were skipped."""
        outcomes = {outcome for case, outcome in self._cases.get(test, {}).items() if _names(case, tool)}
        return bool(outcomes) and "passed" not in outcomes

    def of_context(self, context: str) -> tuple[int | None, bool]:
        """The test that a coverage context names, and whether what it ran is evidence."""
        name = _PHASE.sub("", context)
        label, bar, rest = name.partition("|")  # a label for the whole run comes first
        test, case = self._find("", rest if bar and "[" not in label else name)
        if test is None:
            return None, True
        return test, test not in self.void and self._cases.get(test, {}).get(case, "passed") == "passed"

    def _add_test(self, test: int) -> None:
        place = self._index.place(test)
        for name in {self._index.definition(test).name, place.name, place.name.replace(" > ", " ")}:
            self._by_name[name].append(test)
        for name in (place.path, posixpath.splitext(place.path)[0].replace("/", ".")):
            self._by_file[name].append(test)

    def _add_results(self, results: list[tuple[str, str, Outcome]]) -> list[str]:
        """Returns the names of those that did not pass and are not known."""
        lost = []
        for within, name, outcome in results:
            if name in self._by_file:  # the file could not be loaded, or was skipped whole
                tests, case = self._by_file[name] if outcome != "passed" else [], ""
            else:
                test, case = self._find(within, name)
                tests = [] if test is None else [test]
            for test in tests:
                if self._cases[test].get(case) != "passed":  # on another platform, or when tried again
                    self._cases[test][case] = outcome
            lost += [name] if outcome != "passed" and not tests else []
        return lost

    def _find(self, within: str, name: str) -> tuple[int | None, str]:
        case = ""
        if name not in self._by_name and (parts := _QUALIFIED(name)):
            within, name, case = f"{within} {parts['within'] or ''}", parts["name"], parts["case"] or ""
        if (within, name) not in self._found:
            self._found[within, name] = self._best(set(_WORDS(within)), name)
        return self._found[within, name], case

    def _best(self, words: set[str], name: str) -> int | None:
        """Of tests with one name, the one whose file and classes are named best."""
        tests = self._by_name.get(name, [])
        if len(tests) < 2:
            return next(iter(tests), None)
        by_word, around = self._namesakes(name), self._surroundings
        rarest_last = sorted(words & by_word.keys(), key=lambda word: -len(by_word[word]))
        fits: list[tuple[int, int, int]] = []
        candidates: set[int] = set()
        # A name may be in thousands of files. Stop once those not yet seen cannot share as many words.
        while not fits or (rarest_last and fits[0][0] <= len(rarest_last)):
            candidates.update(by_word[rarest_last.pop()] if rarest_last else tests)
            fits = nlargest(2, ((len(words & around[t]), -len(around[t] - words), t) for t in candidates))
        return None if fits[1:] and fits[1][:2] == fits[0][:2] else fits[0][2]

    def _namesakes(self, name: str) -> dict[str, list[int]]:
        """The tests of one name, by each word of their surroundings."""
        if name not in self._by_word:
            self._by_word[name] = defaultdict(list)
            for test in self._by_name[name]:
                place = self._index.place(test)
                self._surroundings[test] = set(_WORDS(f"{place.path} {place.name.rpartition('.')[0]}"))
                for word in self._surroundings[test]:
                    self._by_word[name][word].append(test)
        return self._by_word[name]


def _names(case: str, tool: str) -> bool:
    return tool in case and bool(re.search(rf"(?<!\w){re.escape(tool)}(?!\w)", case))
