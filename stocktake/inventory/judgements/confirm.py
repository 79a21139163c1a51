"""Making a pin."""

import difflib
import os
import re
from collections.abc import Sequence
from typing import Literal

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Claim
from stocktake.analyzers.roles import Role
from stocktake.inventory.cached import Finished
from stocktake.inventory.judgements.applying import ADDED, BACKED
from stocktake.inventory.judgements.ledger import Ledger, path_in_project
from stocktake.inventory.judgements.marks import Marks, name_of
from stocktake.memory.judgements import FORMAT, Pin
from stocktake.templates.text import code, some
from stocktake.workspace.diagnostics import BadInput

_AGENT_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID")


def pin_claim(
    finished: Finished,
    claim_id: str,
    functions: Sequence[str],
    tests: Sequence[str],
    *,
    reject: bool,
    agent: bool,
) -> tuple[str, Pin]:
    """Store a pin, and give its path. A person's and the agent's never replace each other."""
    ledger = Ledger(finished, Pin)
    claim, marks = ledger.claim(claim_id), ledger.marks
    is_agent = agent or any(os.environ.get(name) for name in _AGENT_VARIABLES)
    by: Literal["person", "agent"] = "agent" if is_agent else "person"
    earlier = ledger.about(claim)
    shown = next((each.judgement for each in earlier if claim.pin and each.path == claim.pin.path), None)
    if reject:
        functions = [name for name in map(name_of, claim.code) if marks.definitions(name)]
    else:
        if not functions:
            functions, usual_tests = _as_shown(claim, shown)
            tests = tests or usual_tests
        functions = [_resolve(marks, name, is_test=False) for name in functions]
        tests = [_resolve(marks, name, is_test=True) for name in tests]
    pin = Pin(
        format=FORMAT,
        claim=claim.id,
        doc=claim.path,
        text=claim.text,
        by=by,
        verdict="rejected" if reject else "confirmed",
        overrules=_contradiction(claim, shown),
        code=[marks.mark(name) for name in dict.fromkeys(functions)],
        tests=[marks.mark(name) for name in dict.fromkeys(tests)],
    )
    return ledger.store(pin, f"{claim.id}.{by}", [each for each in earlier if each.judgement.by == by]), pin


def _as_shown(claim: Claim, pin: Pin | None) -> tuple[list[str], list[str]]:
    """With no --code, an earlier pin is renewed or adopted, or else the match is confirmed."""
    if pin and pin.verdict == "confirmed" and pin.code:
        return [mark.name for mark in pin.code], [mark.name for mark in pin.tests]
    if claim.status not in BACKED or not claim.code:
        raise BadInput(f"Claim {claim.id} is {claim.status}: name its code with --code PATH::NAME.")
    return [name_of(claim.code[0])], list(map(name_of, claim.tests))


def _contradiction(claim: Claim, pin: Pin | None) -> str:
    """The contradiction in the tracer's own words, without what applying a pin or a proof added."""
    if claim.status == "contradicted":
        return claim.reason.partition(ADDED)[0]
    return pin.overrules if pin and claim.link != "lapsed" else ""


def _resolve(marks: Marks, given: str, *, is_test: bool) -> str:
    """PATH::NAME as it is stored. A pytest id will do, and so will the end of a name that only one has."""
    what, graph = "test" if is_test else "function", marks.graph
    path, _, name = given.strip().partition("::")
    if not name:
        path, name = "", path
    path = path_in_project(marks.project.tree, path) if path else ""
    if path.endswith(".py"):
        name = re.sub(r"\[.*\]$", "", name).replace("::", ".")
    known = {
        f"{file}::{inner}": inner
        for file in ([path] if path else graph.facts)
        for inner, functions in marks.in_file(file).items()
        if (_is_test(marks, functions[-1]) if is_test else marks.project.roles.get(file) is not Role.TEST)
    }
    found = [full for full, inner in known.items() if inner == name] or [
        full for full, inner in known.items() if inner.endswith((f".{name}", f" > {name}"))
    ]
    if len(found) == 1:
        return found[0]
    if found:
        raise BadInput(f"More than one {what} is called {code(given)}. Give one of {some(found)}.")
    near = difflib.get_close_matches(name, list(dict.fromkeys(known.values())))
    cure = f"Nearest: {some(near)}." if near else "Give it as PATH::NAME."
    raise BadInput(f"No {what}{'' if is_test else ' outside the tests'} is called {code(given)}. {cure}")


def _is_test(marks: Marks, function: int) -> bool:
    graph = marks.graph
    path = graph.path(function)
    own = function - graph.module_ids[path]
    return graph.definition(function).kind is not Kind.CLASS and any(
        test.definition == own and test.role == "test" for test in graph.facts[path].tests
    )
