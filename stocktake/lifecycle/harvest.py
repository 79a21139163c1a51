"""Filing what will last from the active context: its decisions, patterns and fixes."""

import re
from collections import defaultdict
from collections.abc import Iterable

from stocktake.memory import entries, markdown
from stocktake.memory.bank import DECISIONS, PATTERNS, TROUBLESHOOTING, Bank, storable
from stocktake.memory.entries import Decision
from stocktake.templates.text import clip

_HOMES = {
    DECISIONS: re.compile(r"(?:key )?decisions?(?: made)?|decided"),
    PATTERNS: re.compile(r"(?:new )?(?:patterns?|conventions?)"),
    TROUBLESHOOTING: re.compile(r"fix(?:es)?|troubleshooting|solutions?|gotchas?"),
}
_LABELS = {PATTERNS: "Pattern", TROUBLESHOOTING: "Solution"}


def harvest(bank: Bank, parts: Iterable[markdown.Section]) -> dict[str, int]:
    """Takes the items with such a label, or under such a heading. Returns how many each file gained."""
    found = defaultdict(list)
    for part in parts:
        for label, item in markdown.labelled(f"## {part.title}\n{part.body}"):
            own, colon, rest = item.partition(":")
            name = _home(own.strip("* ").lower()) if colon else None
            text = rest.removeprefix("**").strip() if name else item
            if (name := name or _home(label)) and entries.is_filled(text) and not entries.is_open_work(label):
                found[name].append(storable(text))
    return {name: count for name, texts in found.items() if (count := _file(bank, name, texts))}


def _home(label: str) -> str | None:
    return next((name for name, labels in _HOMES.items() if labels.fullmatch(label)), None)


def _file(bank: Bank, name: str, texts: list[str]) -> int:
    if name == DECISIONS:
        return bank.add_decisions([Decision(text) for text in texts])
    new: list[str] = []

    def add(old: str) -> str:
        known = {item for _, item in markdown.labelled(old, fields=True)}
        new[:] = [
            f"## {clip(text.splitlines()[0], 60)}\n\n{markdown.field(_LABELS[name], text)}"
            for text in dict.fromkeys(texts)
            if text not in known
        ]
        return markdown.appended(old, "\n\n".join(new)) if new else old

    bank.update(name, add)
    return len(new)
