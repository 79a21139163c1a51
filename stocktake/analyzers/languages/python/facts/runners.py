"""Which definitions of a Python file pytest or unittest would run."""

import re

from stocktake.analyzers.facts import Definition, Kind, TestCase
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.python.facts.expressions import Code

_HOOK = re.compile(
    r"(async)?(set_?up|tear_?down)(_?(class|module|method|function|testdata))?|pytest_\w+", re.IGNORECASE
).fullmatch
_SKIP_MARK = re.compile(
    r"(^|@|^\[.*?)((\w+\.)?mark\.|unittest\.)?\bskip(\b|[iI]f\(\s*True\b)", re.DOTALL
).search
_SKIP_STATEMENT = re.compile(rb"(pytest\.skip|self\.skipTest|raise (unittest\.)?SkipTest)\b").match
_CHECK = re.compile(r"raises|warns|expect|\bfail|deprecated_call|verify|check").search
_AUTOUSE = re.compile(r"autouse\s*=\s*True").search
_FIXTURE_NAME = re.compile(r"\bname\s*=\s*['\"](\w+)").search
_USED_FIXTURES = re.compile(r"usefixtures\(([^)]*)")


def read_tests(
    codes: list[Code], definitions: list[Definition]
) -> tuple[list[TestCase], list[tuple[str, str]]]:
    """The tests and hooks, and the fixtures that go by another name. `usefixtures` adds to `params`."""
    tests, renamed = [], []
    skipped: list[bool] = []
    for code, definition in zip(codes, definitions, strict=True):
        marks = " ".join(map(text, [*code.decorators, code.marks] if code.marks else code.decorators))
        skipped.append((code.index > 0 and skipped[definition.parent]) or _is_skipped(code, marks))
        if "usefixtures" in marks:
            definition.params += tuple(re.findall(r"\w+", " ".join(_USED_FIXTURES.findall(marks))))
        if definition.kind is not Kind.FUNCTION or definitions[definition.parent].kind > Kind.CLASS:
            continue
        if any(chain.endswith(("fixture", "fixture()")) for chain in definition.decorators):
            if name := _FIXTURE_NAME(marks):
                renamed.append((name[1], definition.name))
            if _AUTOUSE(marks):
                tests.append(TestCase(code.index, "setup", skipped[-1]))
        elif definition.name.startswith("test") or definition.name == "runTest":
            asserts = code.asserts or _checks(definition.packed_chains.lower())
            tests.append(TestCase(code.index, "test", skipped[-1], asserts))
        elif _HOOK(definition.name):
            tests.append(TestCase(code.index, "setup", skipped[-1]))
    return tests, renamed


def _is_skipped(code: Code, marks: str) -> bool:
    if "skip" in marks and _SKIP_MARK(marks):
        return True
    return code.first is not None and _SKIP_STATEMENT(code.source, code.first.start_byte) is not None


def _checks(chains: str) -> bool:
    return "assert" in chains or _CHECK(chains) is not None  # the first is most tests, and far quicker
