"""The loop: a Stop hook that keeps one session at its plan, within a budget. It runs no command."""

from pathlib import Path

from stocktake.lifecycle.tasks.board import Board, has_plan, held
from stocktake.memory.plan import positions
from stocktake.memory.plan.positions import Loop

BUDGETS = {"small": 5, "medium": 20, "long": 100}  # times that the session is sent back to work


def arm(root: Path, session: str, intensity: str) -> str:
    """Says what came of it. Arming it again in the same session does not refill the budget."""
    if not session:
        return "The loop is not armed: it belongs to one Claude Code session, and this is none."
    with positions.locked(root):
        position = positions.load(root)
        used = position.loop.used if position.loop and position.loop.session == session else 0
        position.loop = Loop(session, BUDGETS[intensity], used)
        positions.save(root, position)
    left = max(0, BUDGETS[intensity] - used)
    return f"The loop is armed for this session: up to {left} more turns ({intensity}) at the task plan."


def disarm(root: Path) -> None:
    with held(root) as board:
        board.position.loop = None


def order_to_go_on(root: Path, session: str) -> str | None:
    """None lets the session stop. It quotes nothing from the plan, which may be a stranger's."""
    if not has_plan(root) or not _owned(positions.load(root).loop, session):
        return None
    with held(root) as board:
        loop = _owned(board.position.loop, session)
        if not loop or not _can_go_on(board):
            return None
        loop.used += 1
        return (
            f"Stocktake loop, turn {loop.used} of {loop.budget}. State: {board.state}. "
            f"Next: {board.next_step} `stocktake tasks status` shows the task. "
            "If you need the user, run `stocktake tasks block REASON`; "
            "if they asked you to stop, `stocktake tasks pause`."
        )


def _owned(loop: Loop | None, session: str) -> Loop | None:
    return loop if loop and loop.session == session and loop.used < loop.budget else None


def _can_go_on(board: Board) -> bool:
    """A supervised plan is never taken past the task in hand."""
    if board.position.paused or board.state in ("BLOCKED", "COMPLETE"):
        return False
    return bool(board.task or (board.position.autonomous and board.plan.open))
