"""Setting and closing a purpose, and the checkpoint. Each archives the active context before it cuts it."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

from stocktake.lifecycle.harvest import harvest
from stocktake.memory import entries, markdown
from stocktake.memory.archive import cut_active_context
from stocktake.memory.bank import (
    ACTIVE,
    FILES,
    PURPOSE,
    Bank,
    now,
    storable,
    template,
)
from stocktake.memory.purpose import read_purpose, with_purpose
from stocktake.workspace.diagnostics import BadInput
lazy from stocktake.lifecycle.stock import record_baseline, take_stock

ENTRIES_KEPT = 5
_GROWN_AT = 12_000  # characters
_MOST_ENTRIES = 15


@dataclass
class Tidied:
    archive: str | None = None
    harvested: Counter[str] = field(default_factory=Counter)  # new entries, by file


@dataclass
class Changed(Tidied):
    purpose: str | None = None
    closed: str | None = None
    left_open: list[str] = field(default_factory=list)  # now only in the archive


def set_purpose(bank: Bank, text: str) -> Changed:
    """A purpose that was active is closed."""
    purpose = checked_purpose(text)
    bank.require_sound(PURPOSE)
    if purpose == bank.purpose():
        return Changed(purpose=purpose)
    inventory, _ = take_stock(bank)
    changed = _settle(bank) if bank.purpose() else Changed()
    write_purpose(bank, purpose, instead_of=changed.closed)
    if bank.purpose() != purpose:
        raise BadInput(
            "Somebody changed the purpose just now, so yours was not set. See `stocktake purpose`."
        )
    record_baseline(bank, inventory)
    changed.purpose = purpose
    return changed


def close_purpose(bank: Bank) -> Changed:
    bank.require_sound(PURPOSE)
    if bank.purpose() is None:
        raise BadInput(
            "No purpose is active, so there is none to close. Set one with `stocktake purpose set`."
        )
    changed = _settle(bank)
    write_purpose(bank, None, instead_of=changed.closed)
    return changed


def checked_purpose(text: str) -> str:
    if purpose := storable(text):
        return purpose
    raise BadInput("The purpose is empty. Give the one objective that the project exists for.")


def write_purpose(bank: Bank, purpose: str | None, *, instead_of: str | None) -> None:
    """If another process has changed the purpose meanwhile, its change stands."""

    def change(old: str) -> str:
        is_due = read_purpose(old) == instead_of != purpose
        return with_purpose(old, purpose, now().split()[0]) if is_due else old

    bank.update(PURPOSE, change)


def has_grown(bank: Bank) -> bool:
    count = len(list(islice(bank.progress(), _MOST_ENTRIES + 1)))
    return count > _MOST_ENTRIES or (count > ENTRIES_KEPT and len(bank.text(ACTIVE)) > _GROWN_AT)


def checkpoint(bank: Bank) -> Tidied:
    """Move old entries to the archive. Notes, open checkboxes and the current state stay."""
    bank.require_sound(ACTIVE)
    tidied = Tidied()

    def compact(text: str) -> str:
        lines, old = text.split("\n"), _old_entries(text)
        tidied.harvested.update(harvest(bank, old))
        gone = {index for section in old for index in range(section.start, section.end)}
        return "\n".join(line for index, line in enumerate(lines) if index not in gone)

    if has_grown(bank):
        tidied.archive = cut_active_context(bank, compact)
    return tidied


def _old_entries(text: str) -> list[markdown.Section]:
    found = [(part, entry) for part in markdown.sections(text, 2) if (entry := entries.read_progress(part))]
    current = next((part for part, entry in reversed(found) if entry.says_something), None)
    older = (part for part, _ in found[:-ENTRIES_KEPT] if part is not current)
    return [part for part in older if not entries.checkboxes(part.body, ticked=False)]


def _settle(bank: Bank) -> Changed:
    bank.require_sound(*FILES)
    changed = Changed(closed=bank.purpose(), left_open=[*bank.blockers(), *bank.open_tasks()])

    def empty(text: str) -> str:
        changed.harvested.update(harvest(bank, markdown.sections(text, 2)))
        return template(ACTIVE)

    changed.archive = cut_active_context(bank, empty)
    return changed
