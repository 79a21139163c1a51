"""One run of the check, with the agents in it."""

import ast
import json
import os
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from stocktake.inventory.proving.kept import kept_folder
from stocktake.stepback.probe.edits import Edit
from stocktake.stepback.probe.plans import install_agents
from stocktake.workspace.diagnostics import BadInput

ANY = -1  # in place of an edit's number: a note about the whole run
_AGENTS = "node_modules"  # a folder that JavaScript's coverage tools and compilers leave alone


@dataclass
class Run:
    command: list[str]
    seconds: float  # the limit
    timed_out: bool
    exit_code: int | None = None
    pid: int = 0
    processes: dict[str, list[str]] = field(default_factory=dict)  # command lines, by process id
    notes: dict[tuple[str, int], set[str]] = field(default_factory=lambda: defaultdict(set))

    def noted(self, kind: str, edit: int = ANY) -> list[str]:
        return sorted(self.notes.get((kind, edit), ()))


def run_check(root: Path, edits: list[Edit], command: list[str], seconds: float) -> Run:
    here = Path.cwd().resolve()
    folder = here if here.is_relative_to(root) else root
    program = _program(command, folder)
    with kept_folder("stocktake-probe-") as (scratch, to_keeper, from_keeper):
        census = [sys.executable, "-P", str(Path(__file__).with_name("census.py")), str(scratch)]
        order = [[program, *command[1:]], str(folder), install_agents(scratch / _AGENTS, edits)]
        (scratch / "order.json").write_text(json.dumps(order), encoding="utf-8")
        print(json.dumps([census, str(scratch), None, seconds]), file=to_keeper, flush=True)
        run = Run(command, seconds, timed_out=from_keeper.readline().strip() == "timeout")
        _read_back(scratch, run)
    return run


def _program(command: list[str], folder: Path) -> str:
    name = command[0] if command else ""
    program = shutil.which(str(folder / name) if os.path.dirname(name) else name)
    if not program:
        raise BadInput(f"Cannot find the program {name!r}. After `--`, give the check as separate words.")
    return os.path.abspath(program)


def _read_back(scratch: Path, run: Run) -> None:
    if (scratch / "refusal").exists():
        reason = (scratch / "refusal").read_text(encoding="utf-8")
        raise BadInput(f"Cannot run {run.command[0]!r}: {reason}. Put its interpreter before it.")
    if (scratch / "census.json").exists():
        run.exit_code, run.pid, run.processes = json.loads((scratch / "census.json").read_bytes())
    for log in (scratch / _AGENTS).glob("*.notes"):
        for line in log.read_bytes().split(b"\n")[:-1]:  # a kill may have cut off the last
            kind, edit, detail = ast.literal_eval(line.decode())
            run.notes[kind, edit].add(detail)
