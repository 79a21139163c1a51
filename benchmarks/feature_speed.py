"""Times each command and each MCP tool on a small and a large project, and prints the slowest first.

    python benchmarks/feature_speed.py SMALL LARGE [--cpu]

Each project is copied and made into a git repository. None of its code is run: one function, with a claim
and a test, is added for `prove` and the probe, so this needs pytest. hook_speed.py times the hooks.
Exits 1 if `explain`, `research`, `start` or `diff`, on a warm cache, takes half of the large one's cold run.
"""

import argparse
import asyncio
import json
import os
import shlex
import statistics
import sys
import time
from collections.abc import Awaitable, Iterator
from pathlib import Path
from typing import Any

import click
import made_up
import psutil
from harness import BARE_PYTHON, STOCKTAKE, Failed, commit, measure, repository, scratch
from mcp import Client, StdioServerParameters

from stocktake.interfaces.cli import cli

COLD = "inventory, cold"
WARM = ("explain", "research", "start", "diff")
WARM_LIMIT = 0.5
FILE, FUNCTION, TEST = "timed_cart.py", "total_timed_cart", "test_timed_cart.py"
CLAIM = f"Totals a timed cart with `{FUNCTION}`."
CHECK = shlex.join([sys.executable, "-m", "pytest", "-q", "--noconftest", "-c", os.devnull, "--rootdir=."])
_CLOCK_TICK = 2  # seconds for which the cache does not trust a file's times

# In an order that each allows. A label's first words name the command.
MEMORY = {
    "start, first": "start --purpose 'Sell things'",
    "decide": "decide Keep SQLite --why 'One file'",
    "sync": "sync --done 'Totals work' --next 'Add tax'",
    "sync --full": "sync --full",
    "recall": "recall sqlite",
    **{name: name for name in ("start", "purpose", "save", "snapshot", "status", "organize", "end")},
    "clear": "clear --yes",
    "install": "install",
    "doctor": "doctor",
    "uninstall": "uninstall",
}
TASKS = (
    *(
        f"plan Tax --verify '{shlex.quote(sys.executable)} -V'",
        "add Add tax",
        "add Round it",
        "add --from-gaps",
    ),
    *("list", "status", "next T1", "bundle", "note Cents", "block Unclear", "pause", "resume", "verify"),
    *("approve", "auto", "loop", "next T2", "verify", "commit", "supervise", "next", "release"),
    *("archive --unfinished", "import --verify true"),
)
TOOLS: dict[str, dict[str, object]] = {
    "session_capability_inventory": {},
    "session_capability_inventory, forced": {"force_refresh": True},
    "explain": {"name": FUNCTION},
    "research": {"query": FILE},
    "stepback": {},
    "load_session": {},
    "list_projects": {},
    "save_session": {"status": "Tax works"},
    "pin_decision": {"decision": "Round half up"},
}


class Trial:
    def __init__(self, root: Path, environment: dict[str, str], by_cpu: bool) -> None:
        self.root, self.environment, self.by_cpu = root, environment, by_cpu
        self.times: dict[str, float] = {}

    def run(self, label: str, command: str) -> str:
        statuses = (0, 1) if label.startswith(("check", "doctor")) else (0,)  # they judge the project
        cost = measure([*STOCKTAKE, *shlex.split(command)], self.root, self.environment, statuses)
        self.times[label] = cost.cpu if self.by_cpu else cost.seconds
        return cost.output

    def edit(self, number: int) -> None:
        made_up.write(self.root / FILE, f"def {FUNCTION}(prices):\n    return sum(prices) + 0 * {number}\n")

    def inventory(self) -> None:
        time.sleep(_CLOCK_TICK)
        self.run(COLD, "inventory")
        self.run("inventory, nothing changed", "inventory")
        self.run("inventory --json", "inventory --json")
        self.run("inventory --out", "inventory --out ../site")
        self.run("merge", "merge ../site --out ../catalogue")
        self.run("check", "check")
        self.run("inventory --rev", "inventory --rev HEAD --json")
        self.edit(1)
        self.run("inventory, one file changed", "inventory")
        self.run("explain", f"explain {FUNCTION}")
        self.run("research", f"research {FILE}")
        self.run("research, a topic", "research request timeout")
        self.run("diff", "diff HEAD")
        self.run("check --base", "check --base HEAD")

    def claims(self) -> None:
        listing = f"{shlex.join(STOCKTAKE)} inventory --json > ../inventory.json"
        measure(["sh", "-c", listing], self.root, self.environment)
        claims = json.loads((self.root.parent / "inventory.json").read_bytes())["claims"]
        id = next(claim["id"] for claim in claims if FUNCTION in claim["text"])
        self.run("explain, a claim", f"explain {id}")
        self.run("confirm", f"confirm {id} --code {FILE}::{FUNCTION} --test {TEST}::test_total")
        if "proven" not in (said := self.run("prove", f"prove --claim {id} -- {CHECK}")):
            raise Failed(said)

    def stepback(self) -> None:
        made_up.write(self.root.parent / "session.jsonl", made_up.session(50))
        made_up.attempts(self.root.parent / "tried.json", 6)
        self.run("stepback --git", "stepback --git HEAD")
        self.run("stepback --transcript", "stepback --transcript ../session.jsonl")
        self.run("stepback --attempts", "stepback --attempts ../tried.json")
        for fix in ("Raise the timeout", "Retry"):
            self.run("attempt", f"attempt '{fix}' --symptom 'KeyError: total' --file {FILE}")
        self.run("stepback", "stepback")
        self.run("stepback --probe", f"stepback --probe -- {CHECK} {TEST}")

    def memory(self) -> None:
        for label, command in MEMORY.items():
            self.run(label, command)
        made_up.write(self.root / ".claude/tasks.md", "# Tasks\n\n- [ ] Add a discount\n")
        commit(self.root)
        self.environment["CLAUDE_CODE_SESSION_ID"] = "one"  # the loop belongs to a session
        for command in TASKS:
            self.run(f"tasks {command.split()[0]}{' --from-gaps' * ('gaps' in command)}", f"tasks {command}")

    async def server(self) -> None:
        command, *arguments = *STOCKTAKE, "mcp"
        parameters = StdioServerParameters(
            command=command, args=arguments, cwd=self.root, env=self.environment
        )
        self.run("inventory, after a commit", "inventory")
        started = self._now()
        async with Client(parameters) as client:
            self.times["mcp, starting"] = self._now() - started
            if missing := {tool.name for tool in (await client.list_tools()).tools} - set(TOOLS):
                raise Failed(f"No case times these tools: {sorted(missing)}")
            for label, given in TOOLS.items():
                await self._call(f"mcp {label}", client.call_tool(label.partition(",")[0], given))
            await self._call("mcp explain, again", client.call_tool("explain", TOOLS["explain"]))

    async def _call(self, label: str, call: Awaitable[Any]) -> None:
        started = self._now()
        if (result := await call).is_error:
            raise Failed(f"{label}: {result.content}")
        self.times[label] = self._now() - started

    def _now(self) -> float:
        if not self.by_cpu:
            return time.perf_counter()
        return sum(sum(process.cpu_times()[:4]) for process in psutil.Process().children(recursive=True))


def timed(project: Path, by_cpu: bool) -> dict[str, float]:
    with scratch() as (folder, environment):
        trial = Trial(repository(project, folder / "project"), environment, by_cpu)
        trial.edit(0)
        test = (
            f"from {FILE[:-3]} import {FUNCTION}\n\n\ndef test_total():\n    assert {FUNCTION}([1, 2]) == 3\n"
        )
        made_up.write(trial.root / TEST, test)
        with (trial.root / "README.md").open("a", encoding="utf-8") as readme:
            readme.write(f"\n# Features\n\n- {CLAIM}\n")
        commit(trial.root)
        trial.inventory()
        trial.claims()
        trial.stepback()
        trial.memory()
        asyncio.run(trial.server())
        bare = [measure(BARE_PYTHON, folder, environment) for _ in range(9)]
    return trial.times | {"python": statistics.median(each.cpu if by_cpu else each.seconds for each in bare)}


def commands(group: click.Group, within: str = "") -> Iterator[str]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from commands(command, f"{name} ") if isinstance(command, click.Group) else [within + name]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("small", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--cpu", action="store_true", help="use CPU time, for a machine that is not idle")
    options = parser.parse_args()
    small, large = (timed(project, options.cpu) for project in (options.small, options.large))
    if missing := set(commands(cli)) - {label.partition(",")[0] for label in large} - {"hook"}:
        raise Failed(f"No case times these commands: {sorted(missing)}")
    print(f"{'':44}{'Share of a cold run':>20}{'Times `import json`':>24}")
    print(f"{'':44}{'large':>12}{'small':>8}{'large':>16}{'small':>8}")
    over = [label for label in WARM if large[label] >= WARM_LIMIT * large[COLD]]
    for label in sorted(large.keys() - {"python"}, key=lambda label: -large[label]):
        shares = f"{large[label] / large[COLD]:12.2f}{small[label] / small[COLD]:8.2f}"
        starts = f"{large[label] / large['python']:16.0f}{small[label] / small['python']:8.0f}"
        print(f"{label:44}{shares}{starts}{'  OVER' * (label in over)}")
    return int(bool(over))


if __name__ == "__main__":
    sys.exit(main())
