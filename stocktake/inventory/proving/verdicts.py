"""Trying each claim: its tests must pass as the code is, and fail with the code disabled."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import libcst
from msgspec import Struct

from stocktake.analyzers.findings import Claim, Place
from stocktake.inventory.cached import Finished
from stocktake.inventory.judgements.applying import linked
from stocktake.inventory.judgements.ledger import Ledger, path_in_project
from stocktake.inventory.judgements.marks import name_of
from stocktake.inventory.proving.mutants import Function, Mutant
from stocktake.inventory.proving.scratch import Run, Scratch
from stocktake.memory.judgements import FORMAT, Proof
from stocktake.templates.text import clip, code, some
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.redaction import redact

Verdict = Literal["proven", "survived", "inconclusive"]
_WORST_FIRST: tuple[Verdict, ...] = ("survived", "inconclusive", "proven")
_CRASHES = {"TypeError", "AttributeError", "NameError", "UnboundLocalError"}
_DID_NOT_RAISE = "Failed"  # pytest's own exception


class Result(Struct):
    claim: str
    verdict: Verdict
    reason: str


def claims_to_try(finished: Finished, only_security: bool, docs: Sequence[str]) -> list[str]:
    """Those with both code and tests, security claims first."""
    claims = finished.inventory.claims
    paths = {path_in_project(finished.tree, doc) for doc in docs}
    if unknown := paths - {claim.path for claim in claims}:
        raise BadInput(f"No claim was found in {some(sorted(unknown))}. Give --doc a doc that has some.")
    return [
        claim.id
        for kind in ["security", *([] if only_security else ["feature"])]
        for claim in claims
        if claim.kind == kind and all(linked(claim)) and (claim.path in paths or not paths)
    ]


def prove_claims(
    finished: Finished, wanted: Sequence[str], scratch: Scratch, progress: Callable[[str], None]
) -> Iterator[Result]:
    """Each result is stored as it comes. An inconclusive one is not: it says nothing about the claim."""
    ledger = Ledger(finished, Proof)
    claims = list({claim.id: claim for claim in map(ledger.claim, wanted)}.values())
    trials = _Trials(finished, scratch)
    for number, claim in enumerate(claims, 1):
        progress(f"[{number}/{len(claims)}] {claim.id} {clip(claim.text, 80)}")
        functions, tests = linked(claim)
        verdict, reason = trials.of_claim(claim, functions, list(dict.fromkeys(map(name_of, tests))))
        reason = redact(reason)
        if verdict != "inconclusive":
            proof = Proof(
                format=FORMAT,
                claim=claim.id,
                doc=claim.path,
                text=claim.text,
                verdict=verdict,
                reason=reason,
                code=[ledger.marks.mark(name_of(place)) for place in functions],
                tests=[ledger.marks.mark(name_of(place)) for place in tests],
            )
            if _has_moved(finished, [*functions, *tests]):
                verdict, reason = "inconclusive", "its code or tests were edited during the run"
            else:
                ledger.store(proof, claim.id, ledger.about(claim))
        yield Result(claim.id, verdict, reason)


def _has_moved(finished: Finished, places: list[Place]) -> bool:
    """Reading a file again shows whether it is what it first was."""
    paths = {place.path for place in places}
    return any(finished.tree.read(path) is None or not finished.tree.inputs[path].isalnum() for path in paths)


class _Trials:
    def __init__(self, finished: Finished, scratch: Scratch) -> None:
        self._tree = finished.tree
        self._scratch = scratch
        self._baselines: dict[tuple[Place, tuple[str, ...]], Run] = {}

    def of_claim(self, claim: Claim, functions: list[Place], tests: list[str]) -> tuple[Verdict, str]:
        if not functions or not tests:
            missing = "test" if functions else "code"
            return "inconclusive", f"no {missing} is linked to it: pin some with `stocktake confirm`"
        paths = [*(place.path for place in functions), *(test.partition("::")[0] for test in tests)]
        if not all(path.endswith(".py") for path in paths):
            return "inconclusive", "only Python code and tests can be tried"
        results = [self._of_function(claim, place, tests) for place in functions]
        worst = min((verdict for verdict, _ in results), key=_WORST_FIRST.index)
        return worst, "; ".join(reason for verdict, reason in results if verdict == worst)

    def _of_function(self, claim: Claim, place: Place, tests: list[str]) -> tuple[Verdict, str]:
        name = code(place.name)
        try:
            function = Function(self._tree.read(place.path) or b"", place.line)
        except LookupError:
            return "inconclusive", f"{name} is not a function: pin one with `stocktake confirm`"
        except libcst.ParserSyntaxError, SyntaxError, UnicodeError, RecursionError:
            return "inconclusive", f"{code(place.path)} could not be parsed"
        key = (place, tuple(tests))
        if key not in self._baselines:
            self._baselines[key] = self._scratch.run(place.path, function.marked, tests)
        baseline = self._baselines[key]
        if fault := self._fault(baseline) or _doubt_about_copy(baseline, name):
            return "inconclusive", fault
        if not baseline.reached:
            return "survived", f"the linked tests never run {name}"
        results = [self._of_mutant(claim, place, tests, each, baseline) for each in function.mutants(claim)]
        if len({verdict for verdict, _ in results}) > 1:
            return "inconclusive", f"the tests notice only one answer of {name}, perhaps not the refusal"
        # A flaky test, or one that cannot run twice, also fails after the baseline.
        if results[0][0] == "proven" and self._fault(self._scratch.run(place.path, function.marked, tests)):
            return "inconclusive", "the linked tests also failed when run again on unchanged code"
        return results[0]

    def _fault(self, run: Run) -> str | None:
        """Why a run on unchanged code is no baseline."""
        if run.timed_out:
            return f"the linked tests took more than {self._scratch.seconds:g} s: raise --timeout"
        if not run.events["started"]:
            said = clip(redact(run.last_line), 200)
            return f"the command did not start pytest with Stocktake's plugin: {said}"
        if failed := run.subjects("failed") + run.subjects("error"):
            return f"the linked tests fail on unchanged code, in a copy: {some(failed, 2)}"
        if not run.events["passed"]:
            return "none of the linked tests ran: they were skipped, deselected or not collected"
        return None

    def _of_mutant(
        self, claim: Claim, place: Place, tests: list[str], mutant: Mutant, baseline: Run
    ) -> tuple[Verdict, str]:
        run = self._scratch.run(place.path, lambda _: mutant.source, tests, baseline)
        change = f"in {code(place.name)}, with {mutant.change}"
        if run.events["import-error"] - baseline.events["import-error"]:
            return "inconclusive", f"{change}, an import breaks, which proves nothing"
        failed = [test for test in run.subjects("failed") if test in baseline.subjects("passed")]
        if telling := [test for test in failed if _is_telling(claim, mutant, run, test)]:
            return "proven", f"{change}, {code(telling[0].partition('::')[2])} fails"
        if run.timed_out:
            return "inconclusive", f"{change}, the tests did not end in time"
        if failed:
            return "inconclusive", f"{change}, the tests fail, but perhaps only for want of its result"
        if run.events["error"] or not baseline.events["passed"] <= run.events["passed"]:
            return "inconclusive", f"{change}, collection or set-up breaks, which proves nothing"
        if baseline.events["isolated"]:
            return "inconclusive", "a test starts Python with -I, -E or -S, which may run the original code"
        return "survived", f"{change}, the linked tests still pass"


def _doubt_about_copy(baseline: Run, name: str) -> str | None:
    if baseline.events["foreign"]:
        return "the tests import an installed or editable original, and not only the copy"
    if not baseline.reached and (baseline.events["child"] or not baseline.events["loaded"]):
        return f"the copy of {name} never ran: the tests do not reach it, or run an installed original"
    return None


def _is_telling(claim: Claim, mutant: Mutant, run: Run, test: str) -> bool:
    """A feature is gone if its function is. A safeguard is tested only if its absence is what fails."""
    raised = {kind for subject, kind in run.events["raised"] if subject == test}
    if claim.kind == "feature" or mutant.kind == "guard":
        return True
    return _DID_NOT_RAISE in raised if mutant.kind == "hollow" else raised.isdisjoint(_CRASHES)
