"""The attempt log: one file of JSON lines a day, only ever appended to.

Nothing is rewritten, so writers need no lock, and expiry is the removal of old files.
"""

import json
import os
import time

from stocktake.memory.places import make_personal_folder, personal_folder

KEPT_DAYS = 14
_FOLDER = "attempts"
_SUFFIX = ".v1.jsonl"  # another format gets another name


def append(root: str | os.PathLike[str], entries: list[dict[str, object]]) -> None:
    """Add entries, already redacted, in one write."""
    folder = make_personal_folder(root, _FOLDER)
    # The first line end closes a line that a killed writer left open.
    text = "\n" + "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)
    with open(os.open(os.path.join(folder, f"{_today()}{_SUFFIX}"), flags, 0o600), "ab") as file:
        file.write(text.encode())
    for day, path in _days(folder):
        if day < _today() - KEPT_DAYS:
            try:
                os.remove(path)
            except FileNotFoundError:
                continue  # another writer was first


def latest(root: str | os.PathLike[str], size: int) -> tuple[list[dict[str, object]], int]:
    """The entries in the last `size` bytes, oldest first, and the number of damaged lines among them."""
    lines: list[bytes] = []
    for day, path in reversed(_days(os.path.join(personal_folder(root), _FOLDER))):
        if size <= 0 or day < _today() - KEPT_DAYS:
            break
        with open(path, "rb") as file:
            start = file.seek(max(0, os.path.getsize(path) - size))
            content = file.read(size)
        size -= len(content)
        lines[:0] = content.split(b"\n")[1 if start else 0 :]
    parsed = [_parse(line) for line in lines if line.strip()]
    entries = [entry for entry in parsed if isinstance(entry, dict)]
    return entries, len(parsed) - len(entries)


def _parse(line: bytes) -> object:
    try:
        return json.loads(line.decode())
    except ValueError:
        return None


def _today() -> int:
    return int(time.time() // 86400)


def _days(folder: str) -> list[tuple[int, str]]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    ours = [name for name in names if name.endswith(_SUFFIX) and name.removesuffix(_SUFFIX).isdecimal()]
    return sorted((int(name.removesuffix(_SUFFIX)), os.path.join(folder, name)) for name in ours)
