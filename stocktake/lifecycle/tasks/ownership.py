"""Which changes in the tree are the task's, and the handing of the tree to the user."""

from stocktake.lifecycle.tasks.board import Board
from stocktake.lifecycle.tasks.committing import checkout


def changed_files(board: Board) -> list[str]:
    """What the task's commit would hold. Without git, that is not known."""
    with checkout(board.root) as git:
        found = git.uncommitted() if git else {}
        uncovered = git.uncovered(board.claim) if git else set()
    ours = {path for path, version in found.items() if version != board.claim.theirs.get(path)}
    return sorted(ours.difference(board.position.by_products, uncovered))


def set_blocked(board: Board, reason: str) -> None:
    board.claim.state, board.claim.blocker, board.claim.passed = "BLOCKED", reason, ""
    hand_over(board)


def hand_over(board: Board) -> None:
    """From now until `resume`, the tree is the user's."""
    board.position.loop = None
    if board.task and board.claim.at_pause is None:
        with checkout(board.root) as git:
            board.claim.at_pause = git.uncommitted() if git else None
