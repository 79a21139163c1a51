"""What a pass is tied to: the project's files by content, the commands, and the task with its criteria."""

import hashlib
import json
import os
import stat
from pathlib import Path

from stocktake.lifecycle.tasks.board import PASSED, Board
from stocktake.workspace.git import Repository
from stocktake.workspace.layout import without_own
from stocktake.workspace.walking import NEVER, walk


def project_files(root: Path) -> dict[str, bool]:
    """Each file that counts, and whether git tracks it. Inner repositories are entered."""
    repository = Repository.around(root)
    listed = (
        repository.paths()
        if repository and repository.top == root
        else dict.fromkeys(walk(root, root), False)
    )
    found: dict[str, bool] = {}
    for path in without_own(list(listed), root):
        if not listed[path] and is_cache(path):
            continue
        if os.path.exists(root / path / ".git") and not os.path.islink(root / path):
            found |= {f"{path}/{inner}": tracked for inner, tracked in project_files(root / path).items()}
        else:
            found[path] = listed[path]
    return found


def is_cache(path: str) -> bool:
    return not NEVER.isdisjoint(path.split("/"))


def digests(root: Path) -> dict[str, str]:
    """By content, so that neither a commit nor a restored time changes or hides anything."""
    return {path: digest for path in project_files(root) if (digest := _digest(root / path))}


def seal(board: Board, tree: dict[str, str]) -> str:
    assert board.task
    asked = [(task.title, task.accept) for task in board.task.lineage]
    sealed = [asked, board.plan.commands, sorted(tree.items())]
    return hashlib.sha256(json.dumps(sealed).encode()).hexdigest()


def void_stale_pass(board: Board) -> bool:
    if not board.task or board.state not in PASSED or board.claim.passed == seal(board, digests(board.root)):
        return False
    board.claim.state, board.claim.passed = "VERIFY", ""
    board.notes.append("The pass is void: the files, the commands or the task changed after it.")
    return True


def _digest(path: Path) -> str:
    try:
        found = path.lstat()
        if stat.S_ISLNK(found.st_mode):
            return f"link {os.readlink(path)}"
        if not stat.S_ISREG(found.st_mode):
            return ""
        with path.open("rb") as file:
            return f"{found.st_mode & stat.S_IXUSR} {hashlib.file_digest(file, 'sha256').hexdigest()}"
    except PermissionError:
        return "unreadable"
    except FileNotFoundError, NotADirectoryError:
        return ""
