"""The one way to write a file that the user owns."""

import codecs
import glob
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from filelock import FileLock

from stocktake.workspace.diagnostics import BadInput

_LOCK_SECONDS = 30
_RENAME_SECONDS = 2
_BOM = codecs.BOM_UTF8.decode()


def update_file(
    path: Path, change: Callable[[str], str], *, within: Path, lock_in: Path | None = None
) -> None:
    """Lock, re-read, change, write a temporary file, replace.

    `change` maps the file's text ("" if it is absent; line ends "\\n") to the new text. It may be called
    twice, and raises BadInput to refuse. Line ends, a byte-order mark and the file's mode are kept.
    The lock file stays behind, beside the file or in the folder `lock_in`.
    """
    with _writable(path, within) as target:
        current = _read(target)
        if (changed := _changed(path, current, change)) == current:
            return  # spares the lock, and works in a read-only checkout
        with _locked((lock_in or target.parent) / target.name):
            latest = _read(target)
            _remove_leftovers(target)
            _replace(target, changed if latest == current else _changed(path, latest, change))


def write_generated(path: Path, content: bytes, *, within: Path) -> None:
    """Replace a file that holds nothing of the user's. It is left alone if it would not change."""
    refuse_link(path)
    with _writable(path, within) as target:
        if not target.exists() or _read(target) != content:
            _replace(target, content)


def lock_file(target: Path) -> Path:
    return target.with_name(f".{target.name}.lock")


def refuse_link(path: Path) -> None:
    if os.path.islink(path):
        raise BadInput(f"Will not write {path}: it is a link to another file. Remove the link.")


@contextmanager
def _writable(path: Path, within: Path) -> Iterator[Path]:
    target, boundary = Path(os.path.realpath(path)), within.resolve()
    if not target.is_relative_to(boundary) or ".git" in target.relative_to(boundary).parts:
        raise BadInput(f"Will not write {path}: a link leads it out of the project. Remove the link.")
    try:
        if target.exists() and not target.is_file():
            raise BadInput(f"Cannot write {path}: it is not a plain file. Move it away.")
        yield target
    except OSError as error:
        raise BadInput(
            f"Cannot write {path}: {error.strerror or error}. Nothing in it was changed."
        ) from error


def _read(target: Path) -> bytes:
    return target.read_bytes() if target.exists() else b""


def _changed(path: Path, content: bytes, change: Callable[[str], str]) -> bytes:
    try:
        stored = content.decode()
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8, so it was left as it is. Save it as UTF-8.") from error
    mark = _BOM if stored.startswith(_BOM) else ""
    stored = stored.removeprefix(_BOM)
    text = stored.replace("\r\n", "\n")
    changed = change(text)
    return content if changed == text else (mark + _with_line_ends(changed, stored)).encode()


def _with_line_ends(text: str, stored: str) -> str:
    """A line that was there keeps its own end. A new one gets the file's usual end."""
    old_lines = stored.split("\n")[:-1]
    ends: dict[str, list[str]] = {}
    for line in reversed(old_lines):
        ends.setdefault(line.removesuffix("\r"), []).append("\r\n" if line.endswith("\r") else "\n")
    usual = "\r\n" if 2 * stored.count("\r\n") > len(old_lines) else "\n"
    *lines, last = text.split("\n")
    return "".join(line + (ends[line].pop() if ends.get(line) else usual) for line in lines) + last


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock_file(target), timeout=_LOCK_SECONDS):
        yield


def _replace(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{os.urandom(6).hex()}.{target.name}")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _rename(temporary, target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _rename(temporary: Path, target: Path) -> None:
    """Windows refuses while a reader has the target open, and readers take no lock."""
    deadline = time.monotonic() + _RENAME_SECONDS
    while sys.platform == "win32" and time.monotonic() < deadline:
        with suppress(PermissionError):
            temporary.replace(target)
            return
        time.sleep(0.02)
    temporary.replace(target)


def _remove_leftovers(target: Path) -> None:
    """The temporary files of writers that were killed. The caller holds the lock, so none is in use."""
    for leftover in target.parent.glob(f".{'[0-9a-f]' * 12}.{glob.escape(target.name)}"):
        leftover.unlink(missing_ok=True)
