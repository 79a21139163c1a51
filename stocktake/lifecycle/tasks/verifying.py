"""`tasks verify`, the only place where a plan's commands are run."""

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from stocktake.inventory.proving.kept import kept_folder
from stocktake.lifecycle.tasks import stuck
from stocktake.lifecycle.tasks.board import PASSED, Board, held
from stocktake.lifecycle.tasks.ownership import changed_files, set_blocked
from stocktake.lifecycle.tasks.seal import digests, project_files, seal
from stocktake.memory.plan.reading import PLAN_PATH
from stocktake.templates.text import some
from stocktake.workspace.diagnostics import BadInput

STEP_BACK_AT = 2
BLOCK_AT = 3
# The keeper takes no shell line and reports no exit status, so this stands between the two.
_SHELL = "import subprocess as s, sys; print(s.call(sys.argv[1], shell=True), file=open(sys.argv[2], 'w'))"


@dataclass
class Result:
    command: str
    exit_code: int | None  # None if it did not end by itself
    timed_out: bool
    output: str


@dataclass
class Verified:
    board: Board
    results: list[Result]
    passed: bool
    stepback: str = ""
    changed: list[str] = field(default_factory=list)


def verify(root: Path, seconds: float) -> Verified:
    """The lock is not held while the commands run. A kill leaves the state at VERIFY, with no pass."""
    with held(root) as board:
        board.require("verify", "WORKING", "VERIFY", *PASSED)
        commands, run = board.plan.commands, os.urandom(8).hex()
        if not commands:
            raise BadInput(f"{PLAN_PATH} has no command under `## Verification`. Add one, in backticks.")
        board.claim.state, board.claim.passed, board.claim.run = "VERIFY", "", run
    before = digests(root)
    results = [_run(root, command, seconds) for command in commands]
    with held(root) as board:
        if not board.task or (board.state, board.claim.run, board.plan.commands) != ("VERIFY", run, commands):
            board.notes.append("This run does not count: the plan or the position changed meanwhile.")
            return Verified(board, results, passed=False)
        _judge(board, results, before)
    for number, result in enumerate(results):
        stuck.log_check(root, f"{run}-{number}", result.command, result.exit_code, result.output)
    if board.state in PASSED:
        return Verified(board, results, passed=True, changed=changed_files(board))
    if board.state == "WORKING" and len(board.claim.misses) == STEP_BACK_AT:
        return Verified(board, results, passed=False, stepback=stuck.report(board))
    return Verified(board, results, passed=False)


def _judge(board: Board, results: list[Result], before: dict[str, str]) -> None:
    claim, after = board.claim, digests(board.root)
    changed = _changed_under_it(board, before, after)
    if failed := next((result for result in results if result.exit_code != 0), None):
        miss = stuck.miss(board.root, failed.command, failed.output, seal(board, after))
        claim.state, claim.misses = "WORKING", [*claim.misses, miss]
        if len(claim.misses) >= BLOCK_AT:
            set_blocked(board, f"{len(claim.misses)} verifications in a row failed. The last: {miss.symptom}")
    elif changed:
        board.notes.append(f"This run does not count: {some(changed)} changed while it ran.")
    else:
        claim.state, claim.misses, claim.passed = "COMPLETE", [], seal(board, after)


def _changed_under_it(board: Board, before: dict[str, str], after: dict[str, str]) -> list[str]:
    """An untracked file is the commands' own if a run creates it, or rewrites what a run wrote."""
    position, tracked = board.position, project_files(board.root)
    changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
    made = {path for path in changed if path not in before or before[path] == position.rewritten.get(path)}
    position.by_products = sorted(path for path in {*position.by_products, *made} if not tracked.get(path))
    position.rewritten = {
        path: after.get(path, "") for path in sorted(changed.difference(position.by_products))
    }
    return list(position.rewritten)


def _run(root: Path, command: str, seconds: float) -> Result:
    with kept_folder("stocktake-verify-") as (scratch, orders, endings):
        status = scratch / "status"
        shell = [sys.executable, "-I", "-S", "-c", _SHELL, command, str(status)]
        print(json.dumps([shell, str(root), None, seconds]), file=orders, flush=True)
        timed_out = endings.readline().strip() == "timeout"
        code = status.read_text("ascii").strip() if status.exists() and not timed_out else ""
        output = (scratch / "output").read_bytes().decode(errors="replace")
        return Result(command, int(code) if code else None, timed_out, output)
