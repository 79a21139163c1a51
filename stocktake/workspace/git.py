"""Asking git about a repository without letting the repository run anything or be written to."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.git_process import records as records
from stocktake.workspace.git_process import run as run
from stocktake.workspace.git_process import start as start

RECENT_COMMITS = 200


@dataclass(frozen=True)
class Repository:
    """A git repository, seen from one of its folders."""

    folder: Path
    top: Path
    shallow_file: Path

    @classmethod
    def around(cls, folder: Path) -> Repository | None:
        lines = (run(folder, "rev-parse", "--show-toplevel", "--git-path", "shallow") or "").splitlines()
        if len(lines) != 2:
            return None
        top = Path(lines[0]).resolve()
        return cls(folder, top, folder / lines[1]) if folder.is_relative_to(top) else None

    def commit(self, revision: str) -> str | None:
        found = run(self.folder, "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return found.strip() if found and found.strip().isalnum() else None

    def history_limit(self) -> str:
        """Where a shallow clone's history ends. Fetching more changes it while HEAD stays."""
        return self.shallow_file.read_text(errors="replace") if self.shallow_file.is_file() else ""

    def paths(self) -> dict[str, bool]:
        """Each path that is not ignored, and whether it is tracked. An inner repository is one path."""
        listed = run(self.folder, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
        if listed is None:
            raise BadInput(f"git cannot list the files in {self.folder}: run `git status` there to see why.")
        return {entry[2:].rstrip("/"): entry[0] != "?" for entry in records(listed) if entry[2:] != "./"}

    def changes(self) -> list[str] | None:
        """Tracked paths under the folder that differ from HEAD, or None if git cannot tell."""
        # Left to itself, `status` would enter each submodule and run the filters configured there.
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
        status = run(self.folder, *self.without_filters(), "status", *options, "--", ".")
        if status is None:
            return None
        depth = len(self.folder.relative_to(self.top).parts)
        return [record[3:].split("/", depth)[-1] for record in records(status)]

    def commit_counts(self, commit: str) -> dict[str, int]:
        # The first commit of a shallow clone seems to add every file, so root commits do not count.
        options = ("--format=", "--name-only", "-z", "--relative", "--no-renames", "--min-parents=1")
        inert = ("--no-merges", "--no-show-signature", "--no-ext-diff", "--no-textconv")
        log = run(self.folder, "log", f"-{RECENT_COMMITS}", *options, *inert, commit, "--")
        return dict(Counter(records(log)))

    def without_filters(self) -> list[str]:
        """Options that blank each content filter. git has no one switch for them all."""
        keys = records(run(self.folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\."))
        return [f"--config-env={key}=STOCKTAKE_EMPTY" for key in keys]
