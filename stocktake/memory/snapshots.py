"""Snapshots of the latest sessions: one JSON file in the worktree's personal folder.

Every later release must read it. A key that is added needs a default; another format gets another name.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from stocktake.memory.places import make_personal_folder, personal_folder
from stocktake.workspace.redaction import redacted
from stocktake.workspace.writing import update_file

KEPT = 3
_FOLDER = "snapshots"
_FILE = "sessions.v1.json"
_BARE_COMMAND = re.compile(r"/[\w:-]+")


class GitState(Struct, kw_only=True):
    branch: str = ""  # empty if HEAD is detached
    head: str = ""
    commits: list[str] = []
    changed: list[str] = []  # the first few
    changed_count: int = 0


class Snapshot(Struct, kw_only=True):
    session: str
    time: str = ""  # of the last save, in UTC
    headless: bool = False
    ended: bool = False
    worked: bool = False  # its git state changed
    git: GitState | None = None
    asked: list[str] = []  # oldest first: the first request, and the latest few
    said: str = ""
    answered: bool = False  # `said` came after the last request
    notes: list[str] = []  # imported from another tool
    open_tasks: list[str] = []

    @property
    def is_real_work(self) -> bool:
        requests = any(self.worked or not _BARE_COMMAND.fullmatch(request) for request in self.asked)
        return not self.headless and (requests or bool(self.notes))

    def texts(self) -> list[str]:
        """What a search should look through."""
        return [text for text in (*self.asked, self.said, *self.notes, *self.open_tasks) if text]


def recent(root: Path) -> list[Snapshot]:
    """Newest first. A damaged file gives none: see `is_damaged`."""
    return _load(_path(root)) or []


def is_damaged(root: Path) -> bool:
    return _load(_path(root)) is None


def update(root: Path, change: Callable[[list[Snapshot]], Snapshot]) -> Snapshot:
    """Store the snapshot that `change` makes, given those stored. It may be called twice."""
    path = Path(make_personal_folder(root, _FOLDER), _FILE)
    if is_damaged(root):
        with suppress(FileNotFoundError):  # another writer was first
            path.rename(path.with_name(f"damaged-{os.urandom(4).hex()}.{_FILE}"))
    made: list[Snapshot] = []

    def rewrite(text: str) -> str:
        stored = _parse(text)
        made.append(redacted(change(stored)))
        others = [snapshot for snapshot in stored if snapshot.session != made[-1].session]
        return json.dumps(msgspec.to_builtins(_latest([made[-1], *others])), indent=1) + "\n"

    update_file(path, rewrite, within=path.parent)
    return made[-1]


def add_imported(root: Path, *, time: str, text: str, branch: str = "") -> None:
    """Another tool's snapshot, taken at an ISO `time`. Importing it again changes nothing."""
    git = GitState(branch=branch) if branch else None
    try:
        moment = datetime.fromisoformat(time)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        moment = datetime.fromtimestamp(0, UTC)
    # A time that is unreadable, or in the future, would hold the first place for ever.
    stamp = min(_stamp(moment), now())
    snapshot = Snapshot(session=f"imported-{time}", time=stamp, ended=True, git=git, notes=[text])
    update(root, lambda _: snapshot)


def are_stored(root: Path) -> bool:
    return any(_path(root).parent.glob(f"*{_FILE}"))


def remove_all(root: Path) -> None:
    """Damaged copies go too. The lock stays, since a writer may hold it."""
    for path in Path(make_personal_folder(root, _FOLDER)).glob(f"*{_FILE}"):
        path.unlink(missing_ok=True)


def now() -> str:
    return _stamp(datetime.now(UTC))


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _latest(snapshots: list[Snapshot]) -> list[Snapshot]:
    """Empty and headless sessions have places of their own, so they never push out real work."""
    ordered = sorted(snapshots, key=lambda snapshot: snapshot.time, reverse=True)
    real = [snapshot for snapshot in ordered if snapshot.is_real_work][:KEPT]
    slight = [snapshot for snapshot in ordered if not snapshot.is_real_work][:KEPT]
    return [snapshot for snapshot in ordered if snapshot in real or snapshot in slight]


def _path(root: Path) -> Path:
    return Path(personal_folder(root), _FOLDER, _FILE)


def _load(path: Path) -> list[Snapshot] | None:
    try:
        return _parse(path.read_text(encoding="utf-8-sig")) if path.is_file() else []
    except FileNotFoundError:
        return []
    except UnicodeDecodeError, msgspec.DecodeError:
        return None


def _parse(text: str) -> list[Snapshot]:
    return msgspec.json.decode(text, type=list[Snapshot]) if text else []
