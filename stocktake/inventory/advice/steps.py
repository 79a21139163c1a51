"""The checklist: what to do about the findings, most urgent first."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from stocktake.analyzers.effects.tools import ReadOnlyWrite
from stocktake.analyzers.findings import Claim, Gap, Level, Place, Tool
from stocktake.analyzers.mcp import Surface
from stocktake.inventory.advice.order import (
    PER_KIND,
    RISK_ORDER,
    by_call,
    by_risk,
    by_urgency,
    folded,
    marks,
    promises,
    quoted,
)
from stocktake.templates.text import code, counted, some


class Step(Struct, frozen=True):
    """One thing to do, and the place to start."""

    priority: Level
    action: str
    path: str
    line: int


def checklist(
    surface: Surface,
    claims: Sequence[Claim],
    gaps: Sequence[Gap],
    undocumented_tools: Sequence[str],
    tests_without_assertions: Sequence[Place],
    read_only_writes: Sequence[ReadOnlyWrite] = (),
) -> list[Step]:
    tools = by_urgency(surface.tools, gaps)
    kinds = (
        _contradictions(claims),
        _survivors(claims),
        _read_only_writes(read_only_writes),
        _dangerous_tools(tools),
        _untested_tools(tools),
        _security_claims(claims),
        _unsure_tools(surface),
        _untested_functions(gaps, tools),
        _undocumented(tools, undocumented_tools),
        _silent_tests(tests_without_assertions),
    )
    # The kinds take turns, so that the first three steps are not one finding three times.
    turns = [(turn, step) for kind in kinds for turn, step in enumerate(islice(kind, PER_KIND))]
    return [step for _, step in sorted(turns, key=lambda pair: (RISK_ORDER[pair[1].priority], pair[0]))]


def _contradictions(claims: Sequence[Claim]) -> Iterator[Step]:
    for claim in by_risk([claim for claim in claims if claim.status == "contradicted"]):
        yield Step("high", f"Correct the docs or the code: {claim.reason}", claim.path, claim.line)


def _survivors(claims: Sequence[Claim]) -> Iterator[Step]:
    for claim in by_risk(claims):
        if claim.survived and claim.proof:
            action = f"Write a test that protects {quoted(claim)}, which survived: {claim.proof.reason}"
            yield Step(claim.risk or "medium", action, claim.path, claim.line)


def _read_only_writes(writes: Sequence[ReadOnlyWrite]) -> Iterator[Step]:
    for call, kind, names in by_call(writes):
        action = f"Check the read-only mark of {some(names)}: {code(call.name)} may write ({kind})"
        yield Step("high", action, call.path, call.line)


def _dangerous_tools(tools: Sequence[Tool]) -> Iterator[Step]:
    for tool in tools:
        if tool.dangerous and tool.status != "tested":
            effects = ", ".join(sorted({effect.kind for effect in tool.effect_chains if effect.dangerous}))
            action = f"Test the tool {code(tool.name)} with hostile arguments: it has effects ({effects})"
            yield Step("high", action, tool.path, tool.line)


def _security_claims(claims: Sequence[Claim]) -> Iterator[Step]:
    for claim in promises(claims, "unsupported", "implemented"):
        if claim.status == "implemented" and claim.code:
            action = f"Test that {code(claim.code[0].name)} keeps the promise {quoted(claim)}"
        else:
            action = f"Check the promise {quoted(claim)}: {claim.reason}"
        yield Step(claim.risk or "medium", action, claim.path, claim.line)


def _unsure_tools(surface: Surface) -> Iterator[Step]:
    if surface.unresolved:
        first = surface.unresolved[0]
        places = counted(len(surface.unresolved), "place")
        action = f"Ask the running server for `tools/list`: tools registered in {places} could not be named"
        yield Step("high", action, first.path, first.line)
    if inferred := [tool for tool in surface.tools if tool.basis == "inferred"]:
        yield _about(inferred, "medium", "Check that the server lists {}: no registration was traced")


def _untested_tools(tools: Sequence[Tool]) -> Iterator[Step]:
    if untested := [tool for tool in tools if tool.status == "untested"]:
        is_measured = all(tool.status_basis == "measured" for tool in untested)
        why = "no test was measured to run the code" if is_measured else "no call from a test was found"
        yield _about(untested, "high", "Test {}: " + why)
    if partial := [tool for tool in tools if tool.status == "partial"]:
        called = all(test.via != "delegate" for tool in partial for test in tool.tests[:1])
        action = "Test more cases of {}" if called else "Test {} through a client"
        yield _about(partial, "medium", action + ": the tests reach only part of the code")


def _about(tools: Sequence[Tool], priority: Level, action: str) -> Step:
    names = list(dict.fromkeys(tool.name for tool in tools))
    subject = f"the {'tool' if len(names) == 1 else 'tools'} {some(names)}"
    return Step(priority, action.format(subject), tools[0].path, tools[0].line)


def _untested_functions(gaps: Sequence[Gap], tools: Sequence[Tool]) -> Iterator[Step]:
    """Handlers are left to the steps about their tools."""
    handlers = {mark for tool in tools if tool.handler for mark in marks(tool.handler)}
    for group in folded(gaps):
        if all(handlers.isdisjoint(marks(gap)) for gap in group):
            gap = group[0]
            through = f" through {code(gap.under.name)}" if gap.under else ""
            why = f": {'; '.join(gap.reasons[:2])}" if gap.reasons else ""
            yield Step(gap.priority, f"Test {code(gap.name)}{through}{why}", gap.path, gap.line)


def _undocumented(tools: Sequence[Tool], names: Sequence[str]) -> Iterator[Step]:
    missing = set(names)
    if undocumented := [tool for tool in tools if tool.name in missing]:
        yield _about(undocumented, "medium", "Document {}")


def _silent_tests(tests: Sequence[Place]) -> Iterator[Step]:
    if tests:
        action = f"Check what {some([test.name for test in tests], 2)} would catch: no assertion was found"
        yield Step("low", action, tests[0].path, tests[0].line)
