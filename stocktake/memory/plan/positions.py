"""Where one worktree stands in the plan. It is kept where a cloned repository cannot bring one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
lazy from filelock import FileLock, Timeout

from stocktake.memory import places
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.writing import write_generated

State = Literal[
    "CHECK_STATUS", "WORKING", "VERIFY", "COMPLETE", "AWAITING_COMMIT", "MARK_COMPLETE", "BLOCKED"
]
_FILE = "tasks/position.json"
_LOCK_SECONDS = 20


class Loop(Struct):
    session: str
    budget: int
    used: int = 0


class Miss(Struct):
    """A failed verification."""

    command: str
    symptom: str
    seal: str


class Claim(Struct, kw_only=True):
    """The task in hand."""

    task: str
    text: str
    state: State = "WORKING"
    misses: list[Miss] = []  # in a row
    blocker: str = ""
    run: str = ""  # names the verification under way
    passed: str = ""  # the seal of the tree and the commands
    entry: list[str] = []  # for the log; fixed early, so that an interrupted commit is not made twice
    # What lay uncommitted before it: git's mode and id, by path. What was ignored ends in a slash.
    theirs: dict[str, str] = {}
    staged: list[str] = []
    samples: dict[str, list[str]] = {}  # checksums of some lines of the user's new and ignored files
    at_pause: dict[str, str] | None = None


class Position(Struct, kw_only=True):
    schema: Literal[1] = 1
    root: str = ""
    plan: str = ""
    autonomous: bool = False
    paused: bool = False
    claim: Claim | None = None
    loop: Loop | None = None
    finished: list[str] = []  # titles of the tasks done here, which other worktrees may not have merged
    area: list[str] = []  # the files of the last of them
    by_products: list[str] = []  # untracked files that the verification writes
    rewritten: dict[str, str] = {}  # files that changed under the last verification, as it left them


def load(root: Path) -> Position:
    path = Path(places.personal_folder(root), _FILE)
    try:
        return _read(path) if path.exists() else Position()
    except (ValueError, msgspec.ValidationError) as error:
        raise BadInput(f"Cannot read {path} ({error}). Remove it; the plan itself is unharmed.") from error


def save(root: Path, position: Position) -> None:
    folder = Path(places.make_personal_folder(root, "tasks"))
    position.root = str(root)
    # msgspec's own JSON cannot carry a file's name that is not UTF-8.
    write_generated(folder.parent / _FILE, json.dumps(msgspec.to_builtins(position)).encode(), within=folder)


def elsewhere(root: Path) -> list[Position]:
    """The positions of the repository's other worktrees."""
    shared, own, found = Path(places.shared_folder(root)), Path(places.personal_folder(root), _FILE), []
    for path in sorted({*shared.glob(f"main/{_FILE}"), *shared.glob(f"worktrees/*/{_FILE}")} - {own}):
        with suppress(ValueError, msgspec.ValidationError):
            found.append(_read(path))
    return [position for position in found if Path(position.root).is_dir()]


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """One lock for all worktrees, so that no two of them claim the same task."""
    places.make_personal_folder(root, "tasks")
    try:
        with FileLock(Path(places.shared_folder(root), "tasks.lock"), timeout=_LOCK_SECONDS):
            yield
    except Timeout as error:
        raise BadInput("Another `stocktake tasks` command is still at work. Try again.") from error


def _read(path: Path) -> Position:
    return msgspec.convert(json.loads(path.read_bytes()), Position)
