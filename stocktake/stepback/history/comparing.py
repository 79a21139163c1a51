"""Whether two runs are the same check, and how their failures compare."""

import re

from stocktake.stepback.history.events import Run

# Many unrelated programs print these, so they do not tell that two commands are one check.
_COMMON_OUTPUT = ("python", "node", "tests", "mcp", "linter", "compiler")


def same_kind(earlier: Run, later: Run) -> bool:
    """`npm test` and `npx jest` are; so are `go build` and `go test` while the code does not compile."""
    if earlier.tool == later.tool or (earlier.runner == later.runner and later.runner not in _COMMON_OUTPUT):
        return True
    if not earlier.unbuilt:
        return False
    program = later.tool.partition(" ")[0]
    compiled = program in ("go", "cargo", "mvn", "gradle") and earlier.tool.startswith(f"{program} ")
    return compiled and not (earlier.tool.endswith("test") and later.passed and "build" in later.tool)


def scope(run: Run) -> tuple[tuple[str, ...], ...]:
    return tuple(sorted(run.targets)), tuple(sorted(run.filters))


def covers(wide: Run, narrow: Run) -> bool:
    """Whether one check runs all that the other does."""
    if wide.tool == "curl":
        return scope(wide) == scope(narrow)
    places = all(
        any(f"{t}/".startswith(f"{w.rstrip('/')}/") or w == "." for w in wide.targets) for t in narrow.targets
    )
    names = not wide.filters or (
        bool(narrow.filters)
        and all(any(w in name or name in w.split("|") for w in wide.filters) for name in narrow.filters)
    )
    return places and names


def selected(run: Run, failing: Run) -> list[bool]:
    """For each test or file of a failure, whether a narrower run took it in."""
    files = [target.rpartition("/")[2] for target in run.targets if target not in failing.targets]
    names = [part for name in run.filters for part in re.split(r"\|| or ", name) if part.strip("^$")]
    items = failing.tests or [path for path, _, _ in failing.frames]
    where = " ".join(path for path, _, _ in failing.frames)
    if names:
        return [any(name.strip("^$").lower() in item.lower() for name in names) for item in items]
    return [
        any(file in (item if "/" in item or "::" in item else f"{item} {where}") for file in files)
        for item in items
    ]


def share_a_test(first: Run, second: Run) -> bool:
    return not _test_names(first).isdisjoint(_test_names(second))


def share_an_error(first: Run, second: Run) -> bool:
    return not set(first.errors).isdisjoint(second.errors)


def same_failure(first: Run, second: Run) -> bool:
    """By the most telling part that both have: `| tail` may have cut the others."""
    if first.errors and second.errors:
        cut = first.command == second.command and len(first.errors) != len(second.errors)
        return share_an_error(first, second) or (
            cut and bool(first.tests) and list(first.tests) == list(second.tests)
        )
    if first.tests and second.tests:
        return share_a_test(first, second)
    return first.count == second.count or None in (first.count, second.count)


def files_named(run: Run, paths: set[str]) -> set[str]:
    """Those of the paths that a failure's error or stack names."""
    stack = "".join([f"{frame[0]}\n" for frame in run.frames])
    names = ((path, path.rpartition("/")[2]) for path in paths)
    return {path for path, name in names if name and (name in run.headline or f"{name}\n" in stack)}


def _test_names(run: Run) -> set[str]:
    return {test.rpartition("/")[2] if "::" in test else test for test in run.tests}
