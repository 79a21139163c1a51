"""The inventory as Markdown, small enough for an agent to read inside its context."""

import re
from collections import Counter
from collections.abc import Iterable

from stocktake.analyzers.findings import Claim, Tool
from stocktake.analyzers.manifests import Dependency
from stocktake.inventory import overview
from stocktake.inventory.advice import by_call, by_risk, by_urgency, folded, in_turn
from stocktake.inventory.record import Inventory
from stocktake.templates.markdown import render_within
from stocktake.templates.text import clip, code

SIZE_LIMIT = 24_000  # bytes; under 25 kB even if each line gains a carriage return
# The template gives each list a number of rows in proportion to `room`. At 0 only counts are left.
_ROOMS = (24, 20, 16, 13, 10, 8, 6, 4, 3, 2, 1, 0)


def markdown(inventory: Inventory) -> str:
    values = {"inventory": inventory, "gist": _gist, "parameters": _parameters, **_sections(inventory)}
    return render_within(SIZE_LIMIT, _ROOMS, "inventory.md.j2", **values)


def _sections(inventory: Inventory) -> dict[str, object]:
    """Each list in the order in which to cut it: what needs action comes first."""
    claims = inventory.claims
    tools = by_urgency(inventory.tools, inventory.gaps)
    shipped = _distinct(dependency for dependency in inventory.dependencies if not dependency.dev)
    return {
        "blind_spots": overview.blind_spots(inventory),
        "unread": overview.unread_files(inventory),
        "mostly_unread": overview.is_mostly_unread(inventory),
        "headlines": overview.headlines(inventory),
        "tools": sorted(tools, key=lambda tool: overview.TOOL_STATUSES.index(tool.status)),
        "read_only_writes": by_call(inventory.read_only_writes),
        "usual_condition": _usual_condition(tools),
        "many_servers": len({tool.server for tool in inventory.tools}) > 1,
        "contradicted": by_risk([claim for claim in claims if claim.status == "contradicted"]),
        "security_claims": _by_status(claims, "security"),
        "feature_claims": _by_status(claims, "feature"),
        "gaps": folded(inventory.gaps),
        "gap_priorities": overview.tally((gap.priority for gap in inventory.gaps), ("high", "medium", "low")),
        "imported": [(name, importers) for name, importers in shipped if importers],
        "not_imported": [name for name, importers in shipped if not importers],
        "dev_dependencies": sorted({d.name for d in inventory.dependencies if d.dev}),
        "diagnostics": in_turn(inventory.diagnostics, lambda diagnostic: diagnostic.code),
    }


def _usual_condition(tools: list[Tool]) -> tuple[str, int] | None:
    """A condition that most tools share, and how many do: it is spelled out once."""
    counts = Counter(tool.condition for tool in tools if tool.condition)
    return next((pair for pair in counts.items() if pair[1] > max(2, len(tools) / 2)), None)


def _gist(description: str) -> str:
    return clip(re.split(r"(?<=[^.]{4}\.)\s|\n\s*\n", description.strip(), maxsplit=1)[0], 100)


def _parameters(tool: Tool) -> str:
    listed = code(", ".join(param.name + ("" if param.required else "?") for param in tool.params))
    if tool.params_complete:
        return listed
    return f"{listed}, and perhaps more" if tool.params else "parameters that could not be read"


def _by_status(claims: list[Claim], kind: str) -> list[list[Claim]]:
    ranked = by_risk(claim for claim in claims if claim.kind == kind and claim.status != "contradicted")
    ranked.sort(key=lambda claim: not claim.survived)
    groups = ([claim for claim in ranked if claim.status == status] for status in overview.CLAIM_STATUSES)
    return list(filter(None, groups))


def _distinct(dependencies: Iterable[Dependency]) -> list[tuple[str, list[str]]]:
    """Each library once, with the versions asked for, and its importers. The most imported come first."""
    repeats: dict[tuple[str, str], list[Dependency]] = {}
    for dependency in dependencies:
        repeats.setdefault((dependency.ecosystem, dependency.name), []).append(dependency)
    rows = []
    for (_, name), same in repeats.items():
        versions = " or ".join(dict.fromkeys(each.version for each in same if each.version))
        importers = dict.fromkeys(path for each in same for path in each.used_in)
        rows.append((f"{name} {versions}".strip(), list(importers)))
    return sorted(rows, key=lambda row: -len(row[1]))
