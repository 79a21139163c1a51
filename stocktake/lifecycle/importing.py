"""Copying what other tools remember. Their files are only read, and a second import adds nothing."""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from stocktake.memory import markdown, snapshots
from stocktake.memory.bank import ARCHIVE, FILES, PERSONAL, Bank, inspect, storable
from stocktake.memory.entries import Decision
from stocktake.memory.ignoring import ignore
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.writing import write_generated

_SESSION_FILE = ".claude/session.md"
_HANDOFFS = (".claude/handoff", ".crackerjack/session/handoff", ".")
_PIN = re.compile(
    r"^[-*] +(.*?)(?: _\(([\dT:.-]+Z)\)_ *$|(?=\n[ \t]*[-*] |\n---|\Z))", re.MULTILINE | re.DOTALL
)
_SESSION = re.compile(r"^## Session \S+ (\S+) \| branch: *(.*)$", re.MULTILINE)
_PINNED = re.compile(r"^## Pinned decisions *$", re.MULTILINE | re.IGNORECASE)


class _Pin(Struct):
    text: str
    timestamp: str = ""


class _Session(Struct):
    timestamp: str
    branch: str | None = None
    status: str = ""
    decisions: list[str] = []
    next_steps: list[str] = []
    blockers: str | list[str] | None = None


class _Store(Struct):
    pinned: list[_Pin] = []
    sessions: list[_Session] = []


def older_files(bank: Bank) -> list[str]:
    """Memory files in the project's root, where Atlas used to keep them."""
    wanted = [name for name in FILES if not (bank.started and (bank.folder / name).exists())]
    return [name for name in wanted if (bank.root / name).is_file() and (bank.root / name).stat().st_size]


def adopt_older_files(bank: Bank) -> list[str]:
    adopted = older_files(bank)
    for name in adopted:
        if fault := bank.read(f"../{name}")[1]:
            raise BadInput(f"{name} in the project's root is damaged: {fault}. Repair it or move it away.")
    for name in adopted:
        text = bank.text(f"../{name}")
        bank.update(name, partial(_after, text), first=text)
    return adopted


def _after(older: str, newer: str) -> str:
    return newer if older in newer else markdown.appended(older, newer.rstrip("\n"))


def importable(bank: Bank) -> list[str]:
    """The other tools' files that have not been imported as they now stand."""
    return [shown for shown, (path, _) in _sources(bank).items() if not _copy_of(bank, path).exists()]


def import_all(bank: Bank) -> tuple[list[str], list[str]]:
    """What was imported, and what could not be. A whole copy of each goes to the archive, for `recall`."""
    imported, problems = [], []
    sources = _sources(bank)
    for shown in importable(bank):
        path, take = sources[shown]
        text, fault = inspect(path.read_bytes())
        try:
            if not fault:
                take(text)
        except msgspec.DecodeError as error:
            fault = str(error)
        if fault:
            problems.append(f"{shown} was not imported: {fault}.")
            continue
        ignore(bank.root, PERSONAL)
        write_generated(_copy_of(bank, path), f"{storable(text)}\n".encode(), within=bank.root)
        imported.append(shown)
    return imported, problems


def _sources(bank: Bank) -> dict[str, tuple[Path, Callable[[str], None]]]:
    found: dict[str, tuple[Path, Callable[[str], None]]] = {}
    text, fault = bank.read(f"../{_SESSION_FILE}")
    log = bank.root / _SESSION_FILE
    if _PINNED.search(text) or _SESSION.search(text) or (fault and _is_inside(log, bank.root)):
        found[_SESSION_FILE] = (log, partial(_take_log, bank))
    key = hashlib.sha1(str(bank.root).encode(errors="replace"), usedforsecurity=False).hexdigest()[:12]
    if (store := Path.home() / ".sc" / "sessions" / f"{key}.json").is_file():
        found[f"~/.sc/sessions/{key}.json"] = (store, partial(_take_store, bank))
    for folder in _HANDOFFS:
        for path in sorted((bank.root / folder).glob("session_handoff_*.md")):
            if _is_inside(path, bank.root):
                found[path.relative_to(bank.root).as_posix()] = (
                    path,
                    partial(_take_handoff, bank, path.name),
                )
    return found


def _is_inside(path: Path, root: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and path.resolve().is_relative_to(root.resolve())


def _copy_of(bank: Bank, path: Path) -> Path:
    return bank.folder / ARCHIVE / f"0-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}-CLAUDE-imported.md"


def _take_pins(bank: Bank, pins: list[_Pin]) -> None:
    decisions = (Decision(storable(pin.text), when=storable(pin.timestamp)) for pin in pins)
    bank.add_decisions([decision for decision in decisions if decision.text])


def _take_log(bank: Bank, text: str) -> None:
    """session-continuity's rolling log: pins, then snapshots."""
    head, *sessions = _SESSION.split(text)
    pinned = re.split(r"^---\s*^\*\*Current:", "".join(_PINNED.split(head)[1:]), flags=re.MULTILINE)[0]
    _take_pins(bank, [_Pin(*found) for found in _PIN.findall(pinned)])
    for time, branch, body in zip(sessions[::3], sessions[1::3], sessions[2::3], strict=True):
        narrative = markdown.without_rules(body.split("**Narrative:**")[-1].split("\n")).strip()
        snapshots.add_imported(bank.root, time=time, branch=branch.strip(), text=narrative)


def _take_store(bank: Bank, text: str) -> None:
    """session-continuity's MCP server keeps a store of its own."""
    store = msgspec.json.decode(text, type=_Store)
    _take_pins(bank, store.pinned)
    for session in store.sessions:
        blockers = [session.blockers] if isinstance(session.blockers, str) else session.blockers or []
        lists = {"Decisions": session.decisions, "Next steps": session.next_steps, "Blockers": blockers}
        said = [session.status, *(f"{label}: {'; '.join(items)}" for label, items in lists.items() if items)]
        snapshots.add_imported(
            bank.root, time=session.timestamp, branch=session.branch or "", text="\n".join(said)
        )


def _take_handoff(bank: Bank, name: str, text: str) -> None:
    """session-buddy's report, whose name holds its time."""
    if stamp := re.search(r"(\d{4})(\d\d)(\d\d)_(\d\d)(\d\d)(\d\d)", name):
        advice = [part.body for part in markdown.sections(text, 2) if "next session" in part.title.lower()]
        time = "{}-{}-{}T{}:{}:{}.000Z".format(*stamp.groups())
        snapshots.add_imported(bank.root, time=time, text="\n".join(advice) or text)
