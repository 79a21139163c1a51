"""A diff as Markdown, short enough for a comment on a pull request."""

from collections.abc import Iterator

from stocktake.analyzers.findings import Tool
from stocktake.inventory.diff.changes import Diff
from stocktake.inventory.gate.rules import DOES
from stocktake.inventory.record import Inventory
from stocktake.templates.forge import for_a_forge


def diff_markdown(diff: Diff, head: Inventory) -> str:
    added = set(diff.tools.added)
    tools = sorted(
        (tool for tool in head.tools if tool.name in added),
        key=lambda tool: (not tool.dangerous, tool.status != "untested", tool.name),
    )
    unknown, undocumented = set(head.unknown_effects), set(head.undocumented_tools)
    unbacked = [claim for claim in diff.claims.added if claim.status in ("contradicted", "unsupported")]
    return for_a_forge(
        "diff.md.j2",
        diff=diff,
        added=[(tool, ", ".join(_profile(tool, unknown, undocumented))) for tool in tools],
        changed=sorted(diff.tools.changed, key=lambda change: not change.breaking),
        unbacked=sorted(unbacked, key=lambda claim: (claim.status, claim.kind != "security")),
        dropped=[claim for claim in diff.claims.removed if claim.kind == "security"],
    )


def _profile(tool: Tool, unknown: set[str], undocumented: set[str]) -> Iterator[str]:
    if tool.name in unknown:
        yield "effects unknown"
    else:
        yield from (DOES[kind] for kind in tool.effects)
    yield "partly tested" if tool.status == "partial" else tool.status
    if tool.name in undocumented:
        yield "undocumented"
