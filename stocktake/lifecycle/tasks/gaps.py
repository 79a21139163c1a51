"""Tasks from the inventory's most urgent test gaps and unbacked claims."""

from itertools import chain, zip_longest
from pathlib import Path

from stocktake.analyzers.findings import Claim, Gap
from stocktake.inventory.advice import by_risk
from stocktake.inventory.cached import open_inventory
from stocktake.memory.plan.edits import NewTask, one_line
from stocktake.memory.plan.reading import Plan
from stocktake.templates.text import clip, code


def from_gaps(root: Path, plan: Plan, limit: int) -> list[NewTask]:
    """Claims and gaps take turns. Those that the plan already has are left out."""
    with open_inventory(root) as finished:
        inventory = finished.inventory
    unbacked = by_risk(claim for claim in inventory.claims if claim.status in ("contradicted", "unsupported"))
    claims = sorted(unbacked, key=lambda claim: claim.status != "contradicted")
    turns = zip_longest(map(_back, claims), (_test(gap) for gap in inventory.gaps if gap.under is None))
    known = {task.text for task in plan.tasks.values()}
    found: list[NewTask] = []
    for task in filter(None, chain.from_iterable(turns)):
        if len(found) == limit:
            break
        if (text := one_line(task.text)) not in known:
            known.add(text)
            found.append(task)
    return found


def _test(gap: Gap) -> NewTask:
    why = f" ({'; '.join(gap.reasons)})" if gap.reasons else ""
    accept = f"A test calls it and checks the result. It is now {gap.status}{why}"
    return NewTask(f"Test {code(gap.name)} in {gap.path}", accept=[accept], files=[gap.path])


def _back(claim: Claim) -> NewTask:
    text = f"Back or correct the claim “{clip(claim.text, 160)}” in {claim.path}"
    accept = f"`stocktake explain {claim.id}` no longer says {claim.status}, or the sentence is corrected"
    return NewTask(text, accept=[accept], files=[claim.path, *(place.path for place in claim.code[:1])])
