"""What git remembers of a memory file."""

import os
from collections.abc import Iterator

from stocktake.memory.bank import Bank, inspect
from stocktake.workspace import git
from stocktake.workspace.layout import CONTEXT_FOLDER


def versions(bank: Bank, name: str, most: int = 20) -> Iterator[tuple[str, str]]:
    """Newest first: each commit that changed it, and its text there, or "" if that is gone or damaged."""
    path = f"{CONTEXT_FOLDER}/{name}"
    commits = git.run(bank.root, "rev-list", f"-{most}", "--abbrev-commit", "HEAD", "--", path)
    for commit in (commits or "").split():
        content = git.run(bank.root, "cat-file", "blob", f"{commit}:./{path}")
        yield commit, inspect(os.fsencode(content or ""))[0]
