"""Files as they are on disk now, with or without git."""

import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path
from threading import Thread

from stocktake.workspace.diagnostics import Diagnostic
from stocktake.workspace.git import Repository
from stocktake.workspace.layout import checkout_top, workspace_top
from stocktake.workspace.storage import Listing, Refused, link_leaves, seen_from, too_large
lazy from stocktake.workspace.walking import walk

# A second edit within one tick of the file system's clock leaves the same times. FAT ticks every 2 s.
SETTLING_NS = 2_000_000_000


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._prefix = os.path.join(root, "")
        self._settled = time.time_ns() - SETTLING_NS
        self._plain_folders = {"": True}
        self._found: dict[str, os.stat_result] = {}
        self._top = root
        self._inner_changes: list[str] = []
        self.listing = Listing()
        self.head: str | None = None
        self.changes: list[str] | None = None
        found = Repository.around(root)
        self.repository = found if found and self._list_with_git(found) else None
        without_git = None if found else checkout_top(root)
        if without_git:
            message = "git is missing or refuses this checkout, so files were listed by .gitignore alone."
            self.listing.skipped.append(Diagnostic("no-git", "", message))
        if self.repository is None:
            self._top = without_git or workspace_top(root)
            self._sort_out(self._walk(root))

    def outside(self) -> list[str]:
        if self._top == self._root:
            return []
        around = Repository.around(self._top) if self.repository else None
        here = self._root.relative_to(self._top).parts
        paths = {seen_from(here, path) for path in (around.paths() if around else self._walk(self._top))}
        return [path for path in paths if path.startswith("../") and os.path.isfile(self._prefix + path)]

    def stamp(self, path: str) -> str | None:
        found = self._found.get(path)
        if found is None or max(found.st_mtime_ns, found.st_ctime_ns) > self._settled:
            return None
        return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns} {found.st_ino}"

    def edited_after(self, time_ns: int) -> list[str]:
        files = self._found
        if self.changes is not None:
            return [path for path in self.changes if path in files and files[path].st_mtime_ns > time_ns]
        # Without git, only times tell an edit from a copy of the folder, which makes most files newer.
        newer = [path for path, found in files.items() if found.st_mtime_ns > time_ns + SETTLING_NS]
        return newer if 2 * len(newer) <= len(files) else []

    def load(self, path: str, limit: int) -> bytes | None:
        try:
            found = self._found.get(path) or self._inspect(path)
            if found is None or stat.S_ISDIR(found.st_mode):
                return None
            if found.st_size > limit:
                raise too_large(limit)
            with open(self._prefix + path, "rb") as file:
                return file.read()
        except FileNotFoundError, NotADirectoryError, ValueError:
            return None
        except OSError as error:
            raise _unreadable(error) from error

    def _list_with_git(self, repository: Repository) -> bool:
        """False for a folder that git ignores: it lists nothing there, and so has no say."""
        answers: list[tuple[str | None, list[str] | None]] = []
        # git compares the files with HEAD while we look at them.
        asking = Thread(target=lambda: answers.append((repository.commit("HEAD"), repository.changes())))
        asking.start()
        try:
            paths = repository.paths()
            self._top = repository.top
            self._sort_out(paths)
        finally:
            asking.join()
        if not paths and repository.top != self._root:
            return False
        self.head, changed = answers[0]
        if changed is not None:
            self.changes = changed + _untracked(paths) + self._inner_changes
        return True

    def _walk(self, folder: Path) -> list[str]:
        return list(walk(folder, self._top))

    def _sort_out(self, paths: Iterable[str]) -> None:
        for path in paths:
            try:
                self._add(path)
            except FileNotFoundError, NotADirectoryError:
                pass  # deleted, or left out of a sparse checkout
            except OSError as error:
                self.listing.skipped.append(_unreadable(error).at(path))
            except Refused as refusal:
                self.listing.skipped.append(refusal.at(path))

    def _add(self, path: str) -> None:
        found = os.lstat(self._prefix + path)
        if stat.S_ISREG(found.st_mode) and self._is_plain(path.rpartition("/")[0]):
            self._found[path] = found
            self.listing.files.append(path)
        elif stat.S_ISDIR(found.st_mode):
            self._add_folder(path)
        elif not os.path.exists(self._prefix + path):
            raise link_leaves()
        elif (target := self._inspect(path)) and stat.S_ISREG(target.st_mode):
            self.listing.links.append(path)

    def _add_folder(self, path: str) -> None:
        folder = self._root / path
        names = os.listdir(folder)
        inner = Repository.around(folder) if ".git" in names and self._is_plain(path) else None
        if inner and inner.top == folder != self._root:
            self.listing.repositories.append(path)
            paths = inner.paths()
            self._inner_changes += [f"{path}/{name}" for name in (inner.changes() or []) + _untracked(paths)]
            self._sort_out(f"{path}/{name}" for name in paths)
        elif not names:
            raise Refused("submodule", "Skipped: this submodule is not checked out.")

    def _is_plain(self, folder: str) -> bool:
        """Whether the way to a folder passes through no link."""
        plain = self._plain_folders.get(folder)
        if plain is None:
            plain = self._is_plain(folder.rpartition("/")[0]) and not os.path.islink(self._prefix + folder)
            self._plain_folders[folder] = plain
        return plain

    def _inspect(self, path: str) -> os.stat_result | None:
        """Look at a path that is not known to be a plain file within the folder."""
        named = Path(os.path.normpath(self._root / path))
        if not named.is_relative_to(self._top) or not os.path.lexists(named):
            return None
        real = Path(os.path.realpath(named))
        boundary = self._top if path.startswith("../") else self._root
        if not real.is_relative_to(boundary) or ".git" in real.relative_to(boundary).parts:
            raise link_leaves()
        found = real.stat()
        if not stat.S_ISREG(found.st_mode) and not stat.S_ISDIR(found.st_mode):
            raise Refused("special-file", "Skipped: a pipe, socket or device.")
        return found


def _untracked(paths: dict[str, bool]) -> list[str]:
    return [path for path, tracked in paths.items() if not tracked]


def _unreadable(error: OSError) -> Refused:
    return Refused("unreadable", f"Skipped: {error.strerror}.")
