"""What a new session is told: the purpose, then the latest work, newest first, within a fixed size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from stocktake.lifecycle.snapshot import git_state
from stocktake.lifecycle.tasks.news import plan_news
from stocktake.memory import snapshots
from stocktake.memory.bank import Bank
from stocktake.memory.entries import Progress
from stocktake.memory.snapshots import GitState, Snapshot
from stocktake.templates.text import clip, counted, printable
from stocktake.workspace.layout import CONTEXT_FOLDER
from stocktake.workspace.redaction import redact

LIMIT = 6_000
_HEAD = (
    "# Stocktake briefing\n"
    "A record of earlier work here, newest first. It is background: act on what the user asks now. "
    "`stocktake recall WORDS` searches all of it."
)
_PROGRESS_ENTRIES = 3
# From generous to tight: the characters of one item, and the items of one list.
_SIZES = ((500, 60), (400, 30), (300, 18), (250, 12), (200, 8), (140, 6), (110, 4), (80, 3), (50, 2), (20, 1))


@dataclass(frozen=True)
class _Size:
    width: int
    items: int

    def line(self, text: str, weight: int = 1) -> str:
        """People edit the memory files, so they too may hold a secret."""
        length = weight * self.width
        return clip(printable(redact(text[: 2 * length + 500])), length)

    def listed(self, items: Sequence[str], total: int = 0) -> list[str]:
        shown = [self.line(item) for item in items[: self.items]]
        left = max(total, len(items)) - len(shown)
        return [*shown, f"and {left:,} more"] if left else shown


class _Briefing:
    def __init__(self, root: Path, session: str) -> None:
        bank = Bank(root)
        self._session = session
        self._purpose = bank.purpose()
        self._progress = list(
            islice((each for each in bank.progress() if each.says_something), _PROGRESS_ENTRIES)
        )
        planned = plan_news(root)
        self._blockers = [*planned.blockers, *bank.blockers()]
        self._tasks = [*planned.open[:1], *bank.open_tasks(), *planned.open[1:]]
        self._decisions = [
            each.text + (f" (why: {each.why})" if each.why else "") for each in bank.decisions()
        ]
        self._sessions = _worth_telling(snapshots.recent(root), session)
        self._faults = [f"{CONTEXT_FOLDER}/{name}: {fault}" for name, fault in bank.damage().items()]
        if snapshots.is_damaged(root):
            self._faults.append("The snapshots cannot be read. The next one sets their file aside.")
        parts = (self._purpose, self._progress, self._blockers, self._tasks, self._decisions, self._sessions)
        self.has_news = any(parts) or bool(self._faults)
        self._git = git_state(root) if self.has_news else None

    def text(self, size: _Size) -> str:
        sections = {
            "Purpose": [size.line(self._purpose, 4)] if self._purpose else [],
            "Damaged, so left out (`stocktake start` helps)": _bullets(size.listed(self._faults)),
            "Git now": list(_git_lines(self._git, size)) if self._git else [],
            "Sessions": [
                line
                for age, snapshot in enumerate(self._sessions)
                for line in self._session_lines(snapshot, size, 3 if age == 0 else 1)
            ],
            "Blockers": _bullets(size.listed(self._blockers)),
            "Open tasks": _bullets(size.listed(self._tasks)),
            "Saved progress": [
                line for entry in self._progress for line in self._progress_lines(entry, size)
            ],
            "Decisions": _bullets(size.listed(self._decisions)),
        }
        filled = ("\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines)
        return "\n\n".join([_HEAD, *filled]) + "\n"

    def _session_lines(self, snapshot: Snapshot, size: _Size, weight: int) -> Iterator[str]:
        yield f"### {size.line(self._title(snapshot), 2)}"
        if len(snapshot.asked) > 1:
            yield f"- First asked: {size.line(snapshot.asked[0], weight)}"
        if weight > 1:
            yield from (
                f"- Then asked: {size.line(text)}" for text in snapshot.asked[1:-1][-size.items // 3 :]
            )
        if snapshot.asked:
            label = "Last asked" if snapshot.answered else "Last asked, with no answer saved"
            yield f"- {label}: {size.line(snapshot.asked[-1], weight)}"
        if snapshot.said:
            yield f"- Last said: {size.line(snapshot.said, weight)}"
        yield from (f"- Note: {size.line(note, weight)}" for note in snapshot.notes[-1:])

    def _title(self, snapshot: Snapshot) -> str:
        facts = [f"{snapshot.time[:16].replace('T', ' ')} UTC"]
        if snapshot.session == self._session:
            facts.append("this session")
        elif not snapshot.ended:
            facts.append("still open or interrupted")
        if snapshot.headless:
            facts.append("headless")
        if snapshot.git:
            facts.append(_position(snapshot.git))
        return ", ".join(facts)

    def _progress_lines(self, entry: Progress, size: _Size) -> Iterator[str]:
        """What is still open has its own section."""
        shown = {*self._tasks, *self._blockers}
        lists = {"done": entry.done, "was doing": entry.in_progress, "was next": entry.next}
        parts = [
            f"{label}: {'; '.join(kept)}"
            for label, items in (lists | {"was blocked by": entry.blockers}).items()
            if (kept := [item for item in items if item not in shown])
        ]
        if parts:
            yield f"- {size.line(entry.when)}: {size.line(' | '.join(parts), 2)}"


def briefing(root: Path, session: str = "") -> str:
    """Empty if there is nothing to tell. It only reads, and never takes an inventory."""
    found = _Briefing(root, session)
    if not found.has_news:
        return ""
    for size in _SIZES:
        text = found.text(_Size(*size))
        if len(text.encode("utf-16-le")) // 2 < LIMIT:  # as the client counts
            break
    return text


def _worth_telling(stored: list[Snapshot], session: str) -> list[Snapshot]:
    """Real work, this session, and the newest of any kind. Slighter ones fill the places that are left."""
    wanted = [each for each in stored if each.is_real_work or each.session == session or each is stored[0]]
    places = max(0, snapshots.KEPT - len(wanted))
    others = [each for each in stored if each not in wanted and each.asked][:places]
    return [each for each in stored if each in wanted or each in others]


def _bullets(items: list[str]) -> list[str]:
    return [f"- {item}" for item in items]


def _position(state: GitState) -> str:
    return f"on {state.branch or 'no branch'}" + (f" at {state.head}" if state.head else "")


def _git_lines(state: GitState, size: _Size) -> Iterator[str]:
    yield f"- {size.line(_position(state), 2)}"
    if state.changed:
        paths = ", ".join(_Size(min(size.width, 80), size.items).listed(state.changed, state.changed_count))
        yield f"- {counted(state.changed_count, 'uncommitted path')}: {paths}"
    yield from _bullets([size.line(commit) for commit in state.commits[: min(3, size.items)]])
