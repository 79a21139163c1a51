"""How CPU time and peak memory grow with ten times the input, and what happens past each stated limit.

    python benchmarks/growth.py [WORD…]

Runs the cases whose names hold any WORD, or else all. Exits 1 if something grows more than twelvefold,
or if a limit gives no diagnostic under the caps. Each run starts with an empty cache.
"""

import json
import re
import resource
import shutil
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import made_up
from harness import STOCKTAKE, Cost, Failed, commit, measure, scratch
from made_up import SERVER, write

LIMIT = 12
CAP_SECONDS, CAP_MEGABYTES = 30, 1500
MODULES = 50  # of source, where something else grows
INVENTORY = "inventory"


def everything(root: Path, modules: int) -> None:
    """Work for each pair, such as of a claim and a function, shows only when both grow."""
    made_up.source(root, modules)
    for part, each in (
        (made_up.tests, 10),
        (made_up.results, 10),
        (made_up.tools, 1),
        (made_up.claims, 1),
        (made_up.docs, 1),
        (made_up.coverage, 1),
    ):
        part(root, modules * each, modules)


def beside_source(*parts: Callable[[Path, int, int], None]) -> Callable[[Path, int], None]:
    def make(root: Path, size: int) -> None:
        made_up.source(root, MODULES)
        for part in parts:
            part(root, size, MODULES)

    return make


class Growth(NamedTuple):
    name: str
    size: int
    make: Callable[[Path, int], None]
    commands: tuple[str, ...] = (INVENTORY,)


GROWTH = (
    Growth("files", 600, made_up.source),
    Growth("docs", 2000, beside_source(made_up.docs)),
    Growth("claims", 1000, beside_source(made_up.claims)),
    Growth("tests with results", 5000, beside_source(made_up.tests, made_up.results)),
    Growth("tools", 500, beside_source(made_up.tools)),
    Growth("coverage sections", 4000, beside_source(made_up.coverage)),
    Growth("modules, with all those", 150, everything),
    Growth(
        "transcript rounds",
        500,
        lambda root, size: write(root / ".git/session.jsonl", made_up.session(size)),
        ("stepback --transcript .git/session.jsonl",),
    ),
    Growth(
        "failed attempts",
        1000,
        lambda root, size: made_up.attempts(root / "tried.json", size),
        ("stepback --attempts tried.json",),
    ),
    Growth("memory entries", 1200, beside_source(made_up.memory), ("start", "recall offline")),
)


class Limit(NamedTuple):
    name: str
    path: str
    text: Callable[[], str]
    expected: str  # a pattern, for a diagnostic's code, an unresolved place's kind or an error
    command: str = "inventory --json"


def nested(opening: str, closing: str, middle: str = "", depth: int = 20_000) -> str:
    return opening * depth + middle + closing * depth


_TOO_DEEP_JSON = 500_000  # the standard library reads as deep as the stack allows
UNREAD = "too-deep|not-fully-parsed"
REGISTER = "mcp.add_tool(lambda: 1, name=name)\n"
LIMITS = (
    Limit("size of source", "shop/big.py", lambda: "x = 1\n" * 2_000_000, "too-large"),
    Limit("size of a README", "README.md", lambda: "- Reads files.\n" * 1_000_000, "too-large"),
    Limit("size of the guides", "docs/guide.md", lambda: "It reads files.\n\n" * 30_000, "docs-over-budget"),
    Limit("length of lines", "shop/app.js", lambda: "function f(){return 1};" * 30_000, "minified"),
    Limit("nesting in Python", "shop/deep.py", lambda: "x = " + nested("f(", ")"), UNREAD),
    Limit("nesting in TypeScript", "shop/deep.ts", lambda: nested("f(() => {\n", "})\n"), UNREAD),
    Limit("nesting in Go", "deep.go", lambda: "package a\nvar x = " + nested("f(\n", ")"), UNREAD),
    Limit("nesting in a server", "shop/server.py", lambda: f"{SERVER}x = {nested('[', ']')}", "budget"),
    Limit("nesting in a README", "README.md", lambda: nested("> - ", "", "Reads files."), "doc-partly-read"),
    Limit(
        "nesting in a manifest", "package.json", lambda: nested('{"a":', "}", "1", _TOO_DEEP_JSON), "manifest"
    ),
    Limit("nesting in coverage", "coverage.json", lambda: nested('{"a":', "}", "1"), "coverage-unusable"),
    Limit(
        "nesting in attempts",
        "tried.json",
        lambda: nested("[", "]", "", _TOO_DEEP_JSON),
        "is not valid JSON",
        "stepback --attempts tried.json",
    ),
    Limit(
        "evaluator steps",
        "shop/server.py",
        lambda: (
            f"{SERVER}name = 0\nfor a in range(4000):\n for b in range(4000):\n  name += b\n"
            f"name = f'tool_{{name}}'\n{REGISTER}"
        ),
        "budget",
    ),
    Limit(
        "evaluator turns of a loop",
        "shop/server.py",
        lambda: f"{SERVER}for number in range(10**9):\n name = f'tool_{{number}}'\n {REGISTER}",
        "unresolved",
    ),
    Limit(
        "evaluator depth of calls",
        "shop/server.py",
        lambda: f"{SERVER}def f(n):\n return f(n - 1) + 'a' if n else 'a'\nname = f(500)\n{REGISTER}",
        "unresolved",
    ),
    Limit(
        "evaluator size of a value",
        "shop/server.py",
        lambda: f"{SERVER}name = 'a'\nfor _ in range(60):\n name += name\n{REGISTER}",
        "unresolved",
    ),
    Limit(
        "evaluator regular expression",
        "shop/server.py",
        lambda: f"{SERVER}import re\nname = re.sub('(a|aa)+$', '', 'a' * 80 + 'b')\n{REGISTER}",
        "unresolved",
    ),
)


def run(
    root: Path, environment: dict[str, str], command: str, statuses: Collection[int], **options: Any
) -> Cost:
    cache = root.parent / "cache"
    shutil.rmtree(cache, ignore_errors=True)
    environment = environment | {"STOCKTAKE_CACHE_DIR": str(cache)}
    return measure([*STOCKTAKE, *command.split()], root, environment, statuses, **options)


def costs(case: Growth, size: int) -> list[Cost]:
    with scratch() as (folder, environment):
        root = folder / "shop"
        write(root / "cart.py", "")
        case.make(root, size)
        commit(root)
        return [run(root, environment, command, [0]) for command in case.commands]


def grows_steadily(case: Growth) -> bool:
    """Start-up is the cost at a hundredth of the size. Taking it off shows growth that it would hide."""
    steady = True
    sizes = (case.size // 100, case.size, case.size * 10)
    for command, idle, small, large in zip(
        case.commands, *(costs(case, size) for size in sizes), strict=True
    ):
        time, memory = large.cpu / small.cpu, large.megabytes / small.megabytes
        net = f"{(large.cpu - idle.cpu) / (small.cpu - idle.cpu):.1f}" if small.cpu > 1.5 * idle.cpu else "-"
        within = max(time, memory) <= LIMIT
        label = f"{case.size:,} {case.name}"
        print(
            f"{label:32}{command.split()[0]:11}{time:8.1f}{net:>15}{memory:8.1f}{'' if within else '  OVER'}"
        )
        steady &= within
    return steady


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    if sys.platform == "linux":  # macOS does not enforce it
        resource.setrlimit(resource.RLIMIT_AS, (CAP_MEGABYTES << 20, CAP_MEGABYTES << 20))


def complaints(cost: Cost) -> list[str]:
    if not cost.output:
        return [cost.errors.strip()]
    found = json.loads(cost.output)
    return [
        *(f"{each['code']}: {each['message']}" for each in found["diagnostics"]),
        *(f"unresolved, {each['kind']}: {each['reason']}" for each in found["unresolved"]),
    ]


def is_told(case: Limit) -> bool:
    with scratch() as (folder, environment):
        root = folder / "shop"
        made_up.source(root, 1)
        write(root / "docs/more/later.md", "# A guide that is read last\n")
        usual = run(commit(root), environment, INVENTORY, [0])
        write(root / case.path, case.text())
        try:
            cost = run(root, environment, case.command, [0, 2], preexec_fn=cap)
        except Failed as error:
            print(f"{case.name:32}FAILED. {error}")
            return False
    told = [each for each in complaints(cost) if re.search(case.expected, each)]
    said = told[0] if told else f"NOT TOLD of {case.expected}: {complaints(cost)}"
    print(f"{case.name:32}{cost.cpu / usual.cpu:8.1f}{cost.megabytes / usual.megabytes:8.1f}  {said}")
    return bool(told)


def main(words: list[str]) -> int:
    def wanted(case: Growth | Limit) -> bool:
        return not words or any(word in case.name for word in words)

    print(f"{'At ten times':32}{'Command':11}{'CPU':>8}{'Less start-up':>15}{'Memory':>8}   (limit {LIMIT})")
    passed = [grows_steadily(case) for case in GROWTH if wanted(case)]
    print(f"\nAs multiples of a tiny project's inventory, capped at {CAP_SECONDS} s and {CAP_MEGABYTES} MB:")
    print(f"{'Past the limit on':32}{'CPU':>8}{'Memory':>8}  Says")
    passed += [is_told(case) for case in LIMITS if wanted(case)]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
