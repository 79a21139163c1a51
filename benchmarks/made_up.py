"""Made-up inputs of any size for the timing scripts. The same size gives the same bytes."""

import json
import random
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path

FUNCTIONS = 10  # in each module
_LINES = 8  # from one function to the next
SOURCE = "".join(f"def step_{number}(value):\n    return value + {number}\n\n\n" for number in range(300))
FAILURE = (
    "Exit code 1\n"
    + "tests/test_cart.py:12: in test_total\n    assert total([1, 2]) == 4\n" * 60
    + "E   assert 3 == 4\nFAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed, 20 passed in 0.31s"
)
SERVER = 'from mcp.server.fastmcp import FastMCP\n\nmcp = FastMCP("shop")\n'
_VERBS = ("load", "save", "validate", "render", "merge", "export", "delete", "parse", "sort", "send")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


def write(file: Path, parts: str | Iterable[str]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8") as stream:
        stream.writelines([parts] if isinstance(parts, str) else parts)


@cache
def noun(module: int) -> str:
    """What a module is about. As in a real project, the vocabulary grows with the code."""
    return "".join(random.Random(module).choices(_SYLLABLES, k=4))


def module_path(module: int) -> str:
    return f"shop/area_{module // 20}/{noun(module)}.py"


def function(module: int, number: int) -> str:
    return f"{_VERBS[number % FUNCTIONS]}_{noun(module)}"


def _import(module: int, number: int) -> str:
    return f"from {module_path(module)[:-3].replace('/', '.')} import {function(module, number)}\n"


def source(root: Path, modules: int) -> None:
    """Each function calls one in an earlier module, so a test reaches further in a larger project."""
    write(root / "pyproject.toml", '[project]\nname = "shop"\nversion = "1"\ndependencies = ["mcp"]\n')
    write(root / "shop/__init__.py", "")
    for module in range(modules):
        used = random.Random(module).randrange(module or 1)
        parts = [_import(used, 0) if module else "import os\n"]
        parts += (
            f'\n\ndef {function(module, number)}(record, limit=10):\n    """{verb} a {noun(module)}."""\n'
            f"    if len(record) > limit:\n        raise ValueError('The {noun(module)} is too long')\n"
            f"    found = {function(used, 0) if module else 'os.listdir'}(record)\n    return sorted(found)\n"
            for number, verb in enumerate(_VERBS)
        )
        write(root / module_path(module), parts)


def _test(file: int, number: int, modules: int) -> str:
    """One name is in every file, as `test_basic` or "renders" is."""
    return f"test_{function(file % modules, number // 2)}_{number}" if number else "test_basic"


def tests(root: Path, count: int, modules: int) -> None:
    for file in range(count // FUNCTIONS):
        module = file % modules
        parts = [_import(module, number) for number in range(FUNCTIONS // 2)]
        parts += (
            f"\n\ndef {_test(file, number, modules)}():\n"
            f"    assert {function(module, number // 2)}('{file}') == []\n"
            for number in range(FUNCTIONS)
        )
        write(root / f"tests/area_{file // 20}/test_{noun(file)}.py", parts)


def tools(root: Path, count: int, modules: int) -> None:
    parts = [*(_import(module, 1) for module in range(min(count, modules))), SERVER]
    parts += (
        f'\n\n@mcp.tool()\ndef keep_{noun(number)}(record: str) -> list:\n    """Keep a record."""\n'
        f"    return {function(number % modules, 1)}(record)\n"
        for number in range(count)
    )
    write(root / "shop/server.py", parts)


def _claim(number: int, modules: int) -> str:
    module, verb = number % modules, number // modules
    if number % 5 == 0:
        return f"- Rejects a {noun(module)} that exceeds the size limit of the {noun(number)} store.\n"
    named = f" with `{function(module, verb)}`" if number % 2 else ""
    return f"- Can {_VERBS[verb % FUNCTIONS]} a {noun(module)} from the {noun(number)} store{named}.\n"


def claims(root: Path, count: int, modules: int) -> None:
    write(
        root / "README.md", ["# Shop\n\n## Features\n\n", *(_claim(each, modules) for each in range(count))]
    )


def docs(root: Path, count: int, modules: int) -> None:
    for page in range(count):
        prose = f"A {noun(page)} is kept in a store, as the *next* page tells at [length](next.md).\n\n" * 12
        write(root / f"docs/{noun(page)}.md", f"# Guide\n\n{prose}## Features\n\n{_claim(page, modules)}")


def _covered_lines() -> Iterator[tuple[int, int]]:
    """Lines of a module, and whether they ran. Every other function was called."""
    yield 1, 1
    for number in range(FUNCTIONS):
        first, called = 4 + number * _LINES, number % 2
        yield from ((first, 1), (first + 2, called), (first + 3, 0), (first + 4, called), (first + 5, called))


def coverage(root: Path, sections: int, modules: int) -> None:
    """Cobertura and LCOV, each with so many sections. Past one a module they repeat, as for several runs."""
    paths = [module_path(section % modules) for section in range(sections)]
    xml = "".join(f'<line number="{line}" hits="{ran}"/>\n' for line, ran in _covered_lines())
    classes = (f'<class filename="{path}"><lines>\n{xml}</lines></class>\n' for path in paths)
    write(root / "coverage.xml", chain(["<coverage><classes>\n"], classes, ["</classes></coverage>\n"]))
    lcov = "".join(f"DA:{line},{ran}\n" for line, ran in _covered_lines())
    write(root / "lcov.info", (f"SF:/build/{path}\n{lcov}end_of_record\n" for path in paths))


def results(root: Path, count: int, modules: int) -> None:
    """JUnit XML for what `tests` writes. One in ten failed."""
    cases = (
        f'<testcase classname="tests.area_{file // 20}.test_{noun(file)}" '
        f'name="{_test(file, number, modules)}">' + ("</testcase>\n" if number else "<failure/></testcase>\n")
        for file in range(count // FUNCTIONS)
        for number in range(FUNCTIONS)
    )
    write(root / "junit.xml", chain(["<testsuite>\n"], cases, ["</testsuite>\n"]))


def memory(root: Path, count: int, modules: int) -> None:
    """So many decisions, patterns, solved problems and progress entries, each."""
    forms = {
        "decisions": "## Keep each {noun} in a file\n\n**Why:** `{path}` has to read it offline.\n\n",
        "patterns": "## Check a {noun} first\n\nSee `{function}` in `{path}`.\n\n",
        "troubleshooting": "## A {noun} is lost\n\n**Symptoms:** No {noun}\n\n**Solution:** Sort it.\n\n",
        "activeContext": "## [SYNC] 2026-01-01 10:00 UTC\n\n### Done\n\n- Read a {noun} in `{path}`\n\n",
    }
    write(root / "session-context/CLAUDE-soul-purpose.md", "# Soul Purpose\n\nSell things\n")
    for name, form in forms.items():
        entries = (
            form.format(
                noun=noun(each), path=module_path(each % modules), function=function(each % modules, 0)
            )
            for each in range(count)
        )
        write(root / f"session-context/CLAUDE-{name}.md", chain([f"# {name}\n\n"], entries))


def attempts(file: Path, count: int) -> None:
    fixes = ("Raise the timeout for", "Clear the cache of", "Pin the version of", "Add a null check to")
    tried = [
        {
            "fix": f"{fixes[each % 4]} {noun(each)}",
            "symptom": "upload hangs",
            "files": [module_path(each % 7)],
        }
        for each in range(count)
    ]
    write(file, json.dumps({"attempts": tried}))


def edit(number: int) -> dict[str, object]:
    """The input of an Edit call on SOURCE."""
    return {"file_path": "cart.py", "old_string": "value + 1", "new_string": f"value + {number}"}


def session(rounds: int) -> Iterator[str]:
    """The lines of a transcript. Each round reads, edits and runs the tests; all but every fifth fail."""
    for turn in range(rounds):
        verdict = FAILURE if turn % 5 < 4 or turn == rounds - 1 else "21 passed in 0.31s"
        calls = [("Read", {}, SOURCE)] * 3 + [("Bash", {"command": "git diff | head"}, SOURCE[:900])]
        calls += [("Edit", edit(turn), "Updated."), ("Bash", {"command": "pytest -q"}, verdict)]
        for number, (name, given, output) in enumerate(calls):
            use = {"type": "tool_use", "id": f"toolu_{turn}_{number}", "name": name, "input": given}
            result = {"type": "tool_result", "tool_use_id": use["id"], "content": output}
            message = {"content": [result | {"is_error": output == FAILURE}]}
            details = {"originalFile": SOURCE} if name == "Edit" else {"stdout": output}
            yield json.dumps({"type": "assistant", "message": {"content": [use]}}) + "\n"
            yield json.dumps({"type": "user", "message": message, "toolUseResult": details}) + "\n"
