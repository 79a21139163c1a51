"""The analysed folder. All reading goes through here, so that we know what a result depends on."""

import os
import posixpath
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from stocktake.workspace.cache import Cache, digest
from stocktake.workspace.commit import Commit
from stocktake.workspace.diagnostics import BadInput, Diagnostic
from stocktake.workspace.folder import Folder
from stocktake.workspace.layout import SETTINGS_FILE, judgement_files, without_own
from stocktake.workspace.run_files import RunFile, RunFileKind, found_files, given_files, package_folders
from stocktake.workspace.settings import Settings, load_settings, matcher, refuse_misnamed
from stocktake.workspace.storage import Refused, Storage

_ABSENT = ""
_REFUSED = "refused: "
_UNSTEADY = "changed during the run"
_OUTSIDE_LISTING = "../"
_BINARY_SAMPLE = 8000  # as git does


class Tree:
    """A work tree, a folder without git, or one commit."""

    def __init__(
        self,
        root: Path,
        revision: str | None = None,
        cache: Cache | None = None,
        *,
        coverage: Sequence[Path] = (),
        junit: Sequence[Path] = (),
        settings: Settings | None = None,
    ) -> None:
        self.root = root.resolve()
        self._given: dict[RunFileKind, Sequence[Path]] = {"coverage": coverage, "junit": junit}
        self._is_work_tree = revision is None
        self.cache = cache or Cache(None)
        self._storage: Storage = Folder(self.root) if revision is None else Commit(self.root, revision)
        self.head = self._storage.head
        self.inputs: dict[str, str] = {}  # each path that was read or looked for: what was found
        self.diagnostics: set[Diagnostic] = set()
        self._stamps_key = f"stamps {digest(os.fsencode(self.root))} {revision is None}"
        self._stamps_changed = False
        self._excluded: Callable[[str], bool] | None = None
        self.settings = Settings()
        self.settings = settings or load_settings(self.text)
        for unread in sorted(self.diagnostics):
            if unread.path == SETTINGS_FILE and unread.code != "encoding":
                raise BadInput(f"Cannot use the settings in {SETTINGS_FILE}. {unread.message}")
        self._excluded = matcher(self.settings.exclude) if self.settings.exclude else None
        listing = self._storage.listing
        self.files = self._kept(listing.files)
        if settings is None:
            refuse_misnamed(self.files, self.text)
        stored = judgement_files(self.root, None if revision is None else listing.files)
        self.judgements = list(filter(_is_text, stored))
        self.repositories = self._kept(listing.repositories)
        self.links = self._kept(listing.links)
        skipped = set(self._kept([found.path for found in listing.skipped]))
        self.diagnostics.update(found for found in listing.skipped if found.path in skipped)
        self._listed = {*self.files, *self.links}

    def __contains__(self, path: str) -> bool:
        return path in (self._outside if path.startswith("../") else self._listed)

    @cached_property
    def outside(self) -> list[str]:
        paths = sorted(filter(_is_text, without_own(self._storage.outside(), self.root)))
        self.inputs[_OUTSIDE_LISTING] = digest("\0".join(paths).encode())
        return paths

    @cached_property
    def run_files(self) -> list[RunFile]:
        """Those given, or else those in the usual places. What lies there says nothing of a commit."""
        files: list[RunFile] = []
        packages = package_folders(self.files) if self._is_work_tree else []
        for kind, given in self._given.items():
            if given:
                files += given_files(self.root, kind, given)
            else:
                found = found_files(self.root, kind, packages)
                files += (file for file in found if not (self._excluded and self._excluded(file.name)))
        return files

    def edited_after(self, run_file: RunFile) -> list[str]:
        """The files with uncommitted edits made after a test run."""
        edited = self._storage.edited_after(run_file.written_ns)
        return sorted(self._listed.intersection(edited).difference(file.name for file in self.run_files))

    @property
    def dirty(self) -> bool | None:
        """Whether anything differs from HEAD. None without git."""
        changes = self._storage.changes
        return None if changes is None else bool(without_own(changes, self.root))

    def read(self, path: str) -> bytes | None:
        """A text file's bytes, even if git ignores it. None if it is absent or refused."""
        if not _is_text(path) or (self._excluded and not path.startswith("../") and self._excluded(path)):
            return None
        try:
            content = self._load(path)
        except Refused as refusal:
            self.diagnostics.add(refusal.at(path))
            self._note(path, _REFUSED + refusal.message)
            return None
        found = _ABSENT if content is None else digest(content)
        self._note(path, found)
        stamp = self._stamp(path)
        if found and stamp and self._stamps.get(path) != (stamp, found):
            self._stamps[path] = (stamp, found)
            self._stamps_changed = True
        return content

    def text(self, path: str) -> str | None:
        content = self.read(path)
        if content is None:
            return None
        text = content.decode("utf-8-sig", errors="replace")
        if "\ufffd" in text and "\ufffd".encode() not in content:
            self.diagnostics.add(not_utf8(path))
        return unix_lines(text)

    def content_id(self, path: str) -> str | None:
        """The digest of what `read` gives. A file known to be unchanged is not opened."""
        if path not in self.inputs:
            stamp, found = self._stamps.get(path, ("", ""))
            if found and path in self._listed and stamp == self._stamp(path):
                self.inputs[path] = found
            else:
                self.read(path)
        found = self.inputs.get(path, _ABSENT)
        if found == _UNSTEADY and (content := self.read(path)) is not None:
            return digest(content)
        return found if found.isalnum() else None

    def join(self, folder: str, relative: str) -> str:
        path = posixpath.normpath(posixpath.join(folder, relative))
        if path.startswith("../"):
            here = self.root.as_posix()
            path = posixpath.relpath(posixpath.join(here, path), here)
        return "" if path == "." else path

    def commit_counts(self) -> dict[str, int]:
        """How many of the recent commits touched each path."""
        repository = self._storage.repository
        return repository.commit_counts(self.head) if repository and self.head else {}

    def identity(self) -> str:
        """A digest of the run files, and of all that can be known about the tree without reading it."""
        repository = self._storage.repository
        history = repository.history_limit() if repository else None
        place = os.fsencode(self.root.relative_to(repository.top) if repository else "")
        git = (self.head, self.dirty, history, place)
        listing = (self.files, self.links, self.repositories, self.judgements, sorted(self.diagnostics))
        runs = [(run.kind, run.name, run.given, run.digest, self.edited_after(run)) for run in self.run_files]
        name = os.fsencode(self.root.name)
        return digest(msgspec.msgpack.encode((name, git, listing, runs, self.settings)))

    def still_holds(self, inputs: dict[str, str]) -> bool:
        """Whether each of an earlier run's inputs is as it was. Asking leaves no trace on this run's."""
        if _OUTSIDE_LISTING in inputs:
            _ = self.outside
        before = dict(self.inputs), set(self.diagnostics)
        try:
            for path, found in inputs.items():
                self.content_id(path)
                if self.inputs.get(path) != found:
                    return False
            return True
        finally:
            self.inputs, self.diagnostics = before

    def save_stamps(self) -> None:
        if self._stamps_changed:
            current = {path: entry for path, entry in self._stamps.items() if path in self}
            self.cache.put({self._stamps_key: msgspec.msgpack.encode(current)})

    @cached_property
    def _stamps(self) -> dict[str, tuple[str, str]]:
        """For each file that an earlier run read: its stamp then, and its digest."""
        stored = self.cache.get(self._stamps_key)
        return msgspec.msgpack.decode(stored, type=dict[str, tuple[str, str]]) if stored else {}

    @cached_property
    def _outside(self) -> frozenset[str]:
        return frozenset(self.outside)

    def _stamp(self, path: str) -> str | None:
        stamp = None if path.startswith("../") else self._storage.stamp(path)
        return stamp and f"{stamp} {self.settings.max_file_size}"

    def _load(self, path: str) -> bytes | None:
        content = self._storage.load(path, self.settings.max_file_size)
        if content and b"\0" in content[:_BINARY_SAMPLE]:
            raise Refused("binary", "Skipped: binary, or text saved as UTF-16. Save text as UTF-8.")
        return content

    def _note(self, path: str, found: str) -> None:
        if self.inputs.setdefault(path, found) != found:
            self.inputs[path] = _UNSTEADY  # matches nothing, so this run's result is never reused

    def _kept(self, paths: list[str]) -> list[str]:
        kept = []
        for path in without_own(paths, self.root):
            if self._excluded and self._excluded(path):
                continue
            if _is_text(path):
                kept.append(path)
            else:
                self.diagnostics.add(
                    Diagnostic("bad-name", _printable(path), "Skipped: its name is not UTF-8.")
                )
        return sorted(kept)


def not_utf8(path: str) -> Diagnostic:
    return Diagnostic("encoding", path, "Not UTF-8, so some characters were lost. Save it as UTF-8.")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _is_text(path: str) -> bool:
    return path.isascii() or _printable(path) == path


def _printable(path: str) -> str:
    return path.encode(errors="replace").decode()
