"""Judging how far the purpose has got."""

from dataclasses import dataclass
from typing import Literal

from stocktake.inventory.cached import open_inventory
from stocktake.inventory.record import Inventory
from stocktake.lifecycle.reconcile.history import versions
from stocktake.lifecycle.stock import alarms
from stocktake.lifecycle.tasks.news import plan_news
from stocktake.memory import entries
from stocktake.memory.bank import ACTIVE, PURPOSE, Bank
from stocktake.memory.preferences import baseline
from stocktake.memory.purpose import read_purpose
from stocktake.templates.text import clip, counted


@dataclass
class Assessment:
    verdict: Literal["clearly_incomplete", "probably_complete", "uncertain"]
    reasons: list[str]


def assess(bank: Bank, inventory: Inventory, unreflected: list[str]) -> Assessment:
    """Memory can only show that nothing is known to be left, so the best verdict is "probably"."""
    planned = plan_news(bank.root)
    open_work = _summed("blocker", [*planned.blockers, *bank.blockers()])
    open_work += _summed("open task", [*planned.open, *bank.open_tasks()])
    doubts = [f"{name} is damaged, so it was not read." for name in bank.damage()]
    found = alarms(inventory)
    new = _new_alarms(bank, found)
    if bank.purpose() is None:
        return Assessment(
            "uncertain", [*([] if PURPOSE in bank.damage() else ["No purpose is set."]), *doubts, *open_work]
        )
    done = {
        *planned.done,
        *entries.checkboxes(bank.text(ACTIVE), ticked=True),
        *(item for entry in bank.progress() for item in entry.done),
    }
    if not done and not open_work:
        doubts.append("No finished work is recorded.")
    remarks = [f"The memory does not reflect {counted(len(unreflected), 'commit')}."] if unreflected else []
    if old := len(found) - len(new):
        remarks.append(
            f"Not counted, as older than the purpose: {counted(old, 'serious finding')} in the inventory."
        )
    if open_work or new or doubts:
        return Assessment(
            "clearly_incomplete" if open_work else "uncertain", [*open_work, *new, *doubts, *remarks]
        )
    finished = f"{counted(len(done), 'item')} recorded as done, with no open task or blocker."
    return Assessment("probably_complete", [finished, *remarks])


def _summed(noun: str, items: list[str]) -> list[str]:
    shown = "; ".join(clip(item, 120) for item in items[:5]) + ("; …" if items[5:] else "")
    return [f"{counted(len(items), noun)}: {shown}"] if items else []


def _new_alarms(bank: Bank, found: dict[str, str]) -> list[str]:
    before = _alarms_when_set(bank) if found else []
    if before is None:
        return [f"{alarm}, and it is not known since when." for alarm in found.values()]
    return [
        f"{alarm}, which is new since the purpose was set."
        for key, alarm in found.items()
        if key not in before
    ]


def _alarms_when_set(bank: Bank) -> list[str] | None:
    """For a purpose that we did not set, the commit that brought it stands in for the baseline."""
    if recorded := baseline(bank):
        return recorded.findings
    commit = None
    for earlier, text in versions(bank, PURPOSE):
        if read_purpose(text) != bank.purpose():
            break
        commit = earlier
    if commit is None or bank.purpose() is None:
        return None
    with open_inventory(bank.root, revision=commit) as finished:
        return list(alarms(finished.inventory))
