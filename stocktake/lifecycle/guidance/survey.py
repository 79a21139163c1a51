"""A project's stack, folders and commands. It holds no counts, so that CLAUDE.md seldom changes."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from stocktake.analyzers.documents import table_at
from stocktake.analyzers.roles import Layout, Role, chosen_roles
from stocktake.workspace.tree import Tree

_STACKS = {
    "Python": (".py",),
    "TypeScript": (".ts", ".tsx", ".mts"),
    "JavaScript": (".js", ".jsx", ".mjs", ".cjs"),
    "Go": (".go",),
    "Rust": (".rs",),
    "Java": (".java",),
    "Kotlin": (".kt",),
    "C#": (".cs",),
}
_HOLDS = {
    Role.SOURCE: "source",
    Role.TEST: "tests",
    Role.DOC: "docs",
    Role.SCRIPT: "scripts",
    Role.EXAMPLE: "examples",
    Role.VENDORED: "vendored code",
    Role.GENERATED: "generated code",
}
_TASKS = ("test", "check", "lint", "typecheck", "build", "dev")
_BY_FILE = {
    "scripts/test": "scripts/test",
    "manage.py": "python manage.py test",
    "tox.ini": "tox",
    "go.mod": "go test ./...",
    "Cargo.toml": "cargo test",
    "pom.xml": "mvn test",
    "gradlew": "./gradlew test",
}
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTHON_RUNNERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run "}
_MOST_FOLDERS = 12


@dataclass
class Survey:
    stack: list[str]
    folders: list[tuple[str, str]]
    commands: list[str]


def survey(tree: Tree) -> Survey:
    roles = Layout(tree).roles() | chosen_roles(tree)
    source = [path for path, role in roles.items() if role is Role.SOURCE]
    counts = {name: sum(path.endswith(suffixes) for path in source) for name, suffixes in _STACKS.items()}
    stack = [name for name, count in counts.items() if count and 10 * count >= max(counts.values())]
    return Survey(stack, _folders(roles), _commands(tree))


def _folders(roles: dict[str, Role]) -> list[tuple[str, str]]:
    held: dict[str, Counter[Role]] = defaultdict(Counter)
    for path, role in sorted(roles.items()):
        if "/" in path and path[0] != "." and role in _HOLDS:
            held[path.split("/")[0]][role] += 1
    largest = sorted(held, key=lambda folder: -held[folder].total())[:_MOST_FOLDERS]
    return [(f"{folder}/", _HOLDS[_main_role(held[folder])]) for folder in sorted(largest)]


def _main_role(held: Counter[Role]) -> Role:
    """A package's own tests and docs may well outnumber its source files."""
    return Role.SOURCE if 5 * held[Role.SOURCE] >= held.total() else held.most_common(1)[0][0]


def _commands(tree: Tree) -> list[str]:
    commands = [command for path, command in _BY_FILE.items() if path in tree]
    for runner, name in (("make", "Makefile"), ("just", "justfile")):
        targets = re.findall(r"^([\w-]+) *:(?!=)", tree.text(name) or "", re.MULTILINE)
        commands += [f"{runner} {task}" for task in _TASKS if task in targets]
    node = next((runner for lock, runner in _NODE_RUNNERS.items() if lock in tree), "npm")
    scripts = _scripts(tree)
    commands += [f"{node} run {task}" for task in _TASKS if task in scripts]
    python = next((runner for lock, runner in _PYTHON_RUNNERS.items() if lock in tree), "")
    declared = " ".join(tree.text(name) or "" for name in ("pyproject.toml", "setup.cfg", "requirements.txt"))
    if "pytest" in declared or "pytest.ini" in tree:
        commands.append(f"{python}pytest")
    return commands + ([f"{python}ruff check"] if "[tool.ruff" in declared else [])


def _scripts(tree: Tree) -> dict[str, object]:
    try:
        return table_at(json.loads(tree.text("package.json") or "{}"), "scripts")
    except ValueError:
        return {}  # the inventory reports it
