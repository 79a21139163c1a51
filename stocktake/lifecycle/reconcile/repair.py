"""Restoring memory files that are missing or damaged."""

import os
from dataclasses import dataclass

from stocktake.lifecycle.reconcile.history import versions
from stocktake.memory.archive import keep
from stocktake.memory.bank import FILES, Bank, template
from stocktake.workspace.layout import CONTEXT_FOLDER
from stocktake.workspace.writing import write_generated


@dataclass
class Damaged:
    path: str
    fault: str
    cure: str


def create_missing(bank: Bank) -> list[str]:
    """From git's copy where it has one. Returns what was done."""
    done = []
    for name in FILES:
        if not os.path.lexists(bank.folder / name):
            copy = _git_copy(bank, name, depth=1)
            bank.update(name, lambda text: text, first=copy[1] if copy else "")
            done.append(f"{CONTEXT_FOLDER}/{name}" + (" (git's copy)" if copy else ""))
    return done


def damaged_files(bank: Bank) -> list[Damaged]:
    return [
        Damaged(f"{CONTEXT_FOLDER}/{name}", fault, _cure(bank, name, fault))
        for name, fault in bank.damage().items()
    ]


def repair(bank: Bank) -> list[str]:
    """Archive each damaged file's bytes, then put git's copy in its place, or else the template."""
    done = []
    for name, fault in bank.damage().items():
        if _can_replace(bank, name, fault):
            copy, path = _git_copy(bank, name), bank.folder / name
            kept = keep(bank, name, path.read_bytes())
            write_generated(path, (copy[1] if copy else template(name)).encode(), within=bank.root)
            source = f"git's copy from {copy[0]}" if copy else "the template"
            done.append(f"{CONTEXT_FOLDER}/{name} ({source}; its old bytes are in {kept})")
    return done


def _cure(bank: Bank, name: str, fault: str) -> str:
    copy = _git_copy(bank, name)
    offer = f"git has a sound copy: `git show {copy[0]}:./{CONTEXT_FOLDER}/{name}`. " if copy else ""
    if not _can_replace(bank, name, fault):
        return offer + (
            "Resolve it by hand, keeping both sides." if "conflict" in fault else "Correct it by hand."
        )
    source = "restores that copy" if copy else "starts it afresh, as git has no copy"
    is_text = "UTF-8" in fault or "CRLF" in fault
    saving = "If an editor shows its text, save it as UTF-8 with LF instead." if is_text else ""
    return f"{offer}`stocktake start --repair` archives its bytes and {source}. {saving}".strip()


def _can_replace(bank: Bank, name: str, fault: str) -> bool:
    """Either side of a conflict may hold words that git's copy lacks."""
    path = bank.folder / name
    return "conflict" not in fault and path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)


def _git_copy(bank: Bank, name: str, depth: int = 20) -> tuple[str, str] | None:
    """The newest sound one: its commit and its text."""
    return next(((commit, text) for commit, text in versions(bank, name, depth) if text), None)
