"""A quick search for one language's tools, and a thorough one if that left holes."""

import importlib
import sys

from stocktake.analyzers.evaluation.machine import STEP_BUDGET
from stocktake.analyzers.mcp.evaluated.listing import read_surface
from stocktake.analyzers.mcp.evaluated.search import Search
from stocktake.analyzers.mcp.evaluated.survey import Survey
from stocktake.analyzers.mcp.surface import Surface

# Each call in the analysed code takes some dozens of our own frames.
_RECURSION_LIMIT = 6_000
# Most code on the way to a server is beside the point: detours get more effort only if something is missing.
_QUICK, _THOROUGH = 100, 1_500


def evaluate(survey: Survey, uses_sdk: bool) -> Surface:
    """A server that speaks the protocol without an SDK has no registrations, so it is only harvested."""
    family = importlib.import_module(f"stocktake.analyzers.mcp.evaluated.sdks.{survey.language}").FAMILY
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        quick, could_go_on = _search(Search(survey, family, _QUICK), uses_sdk)
        if not (could_go_on and uses_sdk and _has_holes(quick)):
            return quick
        thorough, _ = _search(Search(survey, family, _THOROUGH), uses_sdk)
        return quick if any(item.kind == "budget" for item in thorough.unresolved) else thorough
    finally:
        sys.setrecursionlimit(limit)


# CPython keeps frames in blocks of 16 KB, and asks the system for one each time a call crosses a block's end.
# An interpreter's recursion does so all the time. One large frame gets a block with room for all the rest.
evaluate.__code__ = evaluate.__code__.replace(co_stacksize=2**17)


def _search(search: Search, uses_sdk: bool) -> tuple[Surface, bool]:
    """What it finds, and whether a larger allowance could take it further."""
    machine = search.machine
    try:
        (search.run if uses_sdk else search.harvest)()
        # A second pass takes more steps, and is thrown away if one start runs out of them.
        has_room = not machine.overruns and search.longest < STEP_BUDGET * 2 // 3
        could_go_on = machine.cut_short and has_room
        return read_surface(machine, search.lookout.results), could_go_on
    finally:
        machine.restore_libraries()


def _has_holes(surface: Surface) -> bool:
    """Whether more effort might tell more."""
    tools = surface.tools
    return (
        not any(tool.description for tool in tools)
        or any(item.kind == "lost" for item in surface.unresolved)
        or any(
            not (tool.params or tool.params_complete) or (tool.description or "").startswith("…")
            for tool in tools
        )
    )
