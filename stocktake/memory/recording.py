"""Where hooks record: in which folders, and the setting that turns it off."""

import os
lazy import shutil

from stocktake.memory import places
lazy from stocktake.workspace.git_process import run

SETTING = "stocktake.record"  # in git's config, which is personal and outside the work tree
_PURPOSE_FILE = os.path.join("session-context", "CLAUDE-soul-purpose.md")  # memory.bank is slow to import


def project_around(folder: str) -> str | None:
    """Any git checkout, or else a folder in which the user has run `start`."""
    if not os.path.isdir(folder):
        return None
    if top := places.worktree_top(folder):
        return top if places.may_record(top) else None
    folder = os.path.realpath(folder)
    while not os.path.isfile(os.path.join(folder, _PURPOSE_FILE)):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def is_recording(root: str | os.PathLike[str]) -> bool:
    """A value that git cannot read as true or false counts as off: its writer did not want the default."""
    value = run(root, "config", "--type=bool", "--default=true", "--get", SETTING)
    if value is None:
        return shutil.which("git") is None
    return value.strip() == "true"
