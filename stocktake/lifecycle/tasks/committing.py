"""Committing one task's changes, and nothing that the user had lying uncommitted or staged.

A file's version is git's "mode id", or "" where there is no such file.
"""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from stocktake.lifecycle.tasks import copies
from stocktake.lifecycle.tasks.seal import is_cache
from stocktake.memory.plan.positions import Claim
from stocktake.templates.text import code, some
from stocktake.workspace import git
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.git_process import git_environment
from stocktake.workspace.layout import without_own

_MIXED = "mixed"  # in place of a version: the user's changes and the task's cannot be told apart
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class Entangled(BadInput):
    """Only the user can say which lines are whose."""


@dataclass
class Committed:
    id: str | None = None  # None if there was nothing to commit
    files: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # still uncommitted


class Checkout:
    """Unlike workspace.git, this writes, and lets the user's hooks and filters run as in any commit."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self._root, self._scratch = root, scratch
        self._base = "HEAD" if git.run(root, "rev-parse", "-q", "--verify", "HEAD") else "--empty"
        self._git("read-tree", self._base)
        self._head = self._listed()
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
        status = git.records(
            self._git("--no-optional-locks", "status", "--ignored=matching", *options, real_index=True)
        )
        self._ignored = without_own([line[3:].rstrip("/") for line in status if line[0] == "!"], root)
        status = [line for line in status if line[0] != "!"]
        self._untracked = {line[3:] for line in status if line[0] == "?"}
        self.staged = sorted(line[3:] for line in status if line[0] not in " ?")
        paths = {line[3:] for line in status if line[0] != "?" or not (line[-1] == "/" or is_cache(line[3:]))}
        self.changed = without_own(sorted(paths), root)

    def uncommitted(self) -> dict[str, str]:
        """Untracked files are only hashed: they may be large or secret, and git is to hold no copy."""
        return self._versions(
            [path for path in self.changed if path not in self._untracked]
        ) | self._versions([path for path in self.changed if path in self._untracked], "--info-only")

    def credit_all(self, claim: Claim) -> None:
        """What lies about as a task is taken is the user's."""
        claim.theirs, claim.staged = self.uncommitted(), self.staged
        self._credit_new(claim, self.changed)

    def uncovered(self, claim: Claim) -> set[str]:
        """Files such as .env, which git ignored until the task changed the rules or forced them in."""
        hidden = tuple(path for path in claim.theirs if path.endswith("/"))
        return {path for path in self.changed if f"{path}/".startswith(hidden)}

    def credit_pause(self, claim: Claim) -> None:
        """What changed during a pause is the user's."""
        then, now, staged = claim.at_pause or {}, self.uncommitted(), set(self.staged)
        for path in then.keys() | now.keys():
            head = self._head.get(path, "")
            if then.get(path, head) != now.get(path, head) != head:
                claim.theirs[path] = self._merged(
                    then.get(path, head), claim.theirs.get(path, head), now[path]
                )
                claim.staged += [path] if path in staged else []
        claim.staged = sorted({*claim.staged, *staged.intersection(claim.theirs).difference(self._head)})
        self._credit_new(claim, [path for path in now if now[path] != then.get(path)])

    def _credit_new(self, claim: Claim, paths: list[str]) -> None:
        """Notes what is ignored, and how to know the text of that and of the new files among `paths`."""
        claim.theirs |= {f"{path}/": "" for path in self._ignored}
        new = [path for path in paths if path not in self._head]
        claim.samples |= copies.sampled(self._root, new, self._ignored)

    def commit(self, claim: Claim, message: str, leave: Collection[str], plan: dict[str, bytes]) -> Committed:
        """`plan` holds our own files as they are to be committed; an empty one is removed."""
        self._refuse_mid_merge()
        now = self.uncommitted()
        touched = [path for path in self.changed if now[path] != claim.theirs.get(path) and path not in leave]
        versions, index = self._versions(touched), self._listed(real_index=True)

        def carried(path: str, onto: dict[str, str]) -> str:
            """The task's change alone, made to another version. Making it twice does no harm."""
            before = claim.theirs.get(path, self._head.get(path, ""))
            return self._merged(before, onto.get(path, ""), versions[path])

        ours = {path: carried(path, self._head) for path in touched}
        ours |= dict.fromkeys(self._moved(claim, ours), _MIXED)
        restaged = {path: carried(path, index) for path in ours.keys() & claim.staged if ours[path] != _MIXED}
        if mixed := [path for path, version in (ours | restaged).items() if version == _MIXED]:
            raise Entangled(f"The task's changes to {some(mixed)} overlap the user's uncommitted work.")
        candidates = [path for path in touched if path not in claim.theirs]
        for path, source in copies.copied(self._root, candidates, claim.samples, self._committed).items():
            raise Entangled(f"{code(path)} holds most of the user's {code(source)}, which is in no commit.")
        ours |= self._plan_versions(plan)
        files = sorted(path for path, version in ours.items() if version != self._head.get(path, ""))
        if files:
            self._git("read-tree", self._base)
            self._stage(ours)
            self._git("commit", "--quiet", "--cleanup=whitespace", "--file=-", given=os.fsencode(message))
            ours |= {path: version for path, version in self._listed().items() if path in ours}
        # The user's new files that a `git add -A` staged would go into the user's next commit.
        swept_in = (self.uncovered(claim) | claim.theirs.keys()).intersection(self.staged)
        unstaged = dict.fromkeys(swept_in.difference(claim.staged, self._head), "")
        self._stage(unstaged | ours | restaged, real_index=True)
        id = self._git("rev-parse", "--short", "HEAD").strip() if files else None
        return Committed(id, files, [path for path in self.changed if now[path] != ours.get(path)])

    def _moved(self, claim: Claim, ours: dict[str, str]) -> list[str]:
        """The user's files under new names. An empty file is nobody's work."""
        gone = {version for path, version in claim.theirs.items() if not os.path.lexists(self._root / path)}
        same = [path for path, version in ours.items() if version and version in gone]
        return [path for path in same if path not in self._head and (self._root / path).lstat().st_size]

    def _committed(self, lines: list[bytes]) -> set[bytes]:
        patterns = self._scratch / "lines"
        patterns.write_bytes(b"".join(line + b"\n" for line in lines if b"\0" not in line))
        search = ("grep", "--no-color", "--no-recurse-submodules", "-IFh", "-f", str(patterns), "HEAD", "--")
        found = os.fsencode(git.run(self._root, *search) or "") if patterns.stat().st_size else b""
        return {line for line in lines if line in found}

    def _refuse_mid_merge(self) -> None:
        folder = Path(self._git("rev-parse", "--absolute-git-dir").strip("\n"))
        if any((folder / name).exists() for name in _UNDER_WAY):
            raise BadInput("A merge, rebase or the like is under way. Finish it, then commit the task.")
        if (folder / "index.lock").exists():
            raise BadInput(f"git is busy: {folder / 'index.lock'} exists. Try again when it has gone.")

    def _plan_versions(self, plan: dict[str, bytes]) -> dict[str, str]:
        shared = [path for path in plan if git.run(self._root, "check-ignore", "--", path) is None]
        if len(shared) < len(plan):
            return {}
        return {
            path: f"100644 {self._store(content, f'--path={path}')}" if content else ""
            for path, content in plan.items()
        }

    def _versions(self, paths: list[str], *options: str) -> dict[str, str]:
        if not paths:
            return {}
        self._git("read-tree", self._base)  # git would not store a file that it had already hashed
        given = b"".join(os.fsencode(path) + b"\0" for path in paths)
        self._git("update-index", "--add", "--remove", "--replace", *options, "-z", "--stdin", given=given)
        listed = self._listed()
        return {path: listed.get(path, "") for path in paths}

    def _merged(self, base: str, onto: str, changed: str) -> str:
        """`onto`, with the change from `base` to `changed`."""
        if onto in (base, changed):
            return changed
        if changed == base:
            return onto
        if not all(version.startswith("100") for version in (base, onto, changed)):
            return _MIXED
        files = {
            self._scratch / "onto": onto,
            self._scratch / "base": base,
            self._scratch / "changed": changed,
        }
        try:
            for file, version in files.items():
                file.write_bytes(os.fsencode(self._git("cat-file", "blob", version[7:])))
            content = os.fsencode(self._git("merge-file", "--stdout", *map(str, files)))
        except BadInput:
            return _MIXED
        return f"{(onto if changed[:6] == base[:6] else changed)[:6]} {self._store(content, '--no-filters')}"

    def _store(self, content: bytes, option: str) -> str:
        return self._git("hash-object", "-w", "--stdin", option, given=content).strip()

    def _listed(self, *, real_index: bool = False) -> dict[str, str]:
        rows = git.records(self._git("ls-files", "--stage", "-z", real_index=real_index))
        return {path: facts[:-2] for facts, _, path in (row.partition("\t") for row in rows)}

    def _stage(self, versions: dict[str, str], *, real_index: bool = False) -> None:
        absent = "0 " + "0" * len(self._git("hash-object", "--stdin").strip())
        rows = "".join(f"{version or absent}\t{path}\0" for path, version in versions.items())
        self._git("update-index", "-z", "--index-info", given=os.fsencode(rows), real_index=real_index)

    def _git(self, *arguments: str, given: bytes = b"", real_index: bool = False) -> str:
        index = {} if real_index else {"GIT_INDEX_FILE": str(self._scratch / "index")}
        command = ["git", "-C", str(self._root), *arguments]
        ran = subprocess.run(command, input=given, capture_output=True, env=git_environment() | index)
        if ran.returncode:
            said = (ran.stdout + ran.stderr).decode(errors="replace").strip()[-1500:]
            raise BadInput(f"`git {arguments[0]}` failed. Put that right, and try again. It said: {said}")
        return os.fsdecode(ran.stdout)


@contextmanager
def checkout(root: Path) -> Iterator[Checkout | None]:
    """None without git."""
    repository = git.Repository.around(root)
    with tempfile.TemporaryDirectory(prefix="stocktake-commit-") as scratch:
        yield Checkout(root, Path(scratch)) if repository and repository.top == root else None
