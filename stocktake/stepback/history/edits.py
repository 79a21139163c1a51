"""The lines that an edit changed, and whether it could have been meant as a fix."""

import re
from collections.abc import Iterator
from itertools import compress, count, zip_longest
from operator import ne

from stocktake.stepback.history.events import TEXT_LIMIT, Edit, clip

_NO_CODE = re.compile(
    r"(?P<logging>(?:print|pprint|console\.\w+|(?:self\.|this\.)?_?(?:log|logger|logging|slog|LOG|LOGGER)\.\w+"
    r"|t\.Logf?|fmt\.(?:Print\w*|Fprint\w*(?=\(os\.Std))|e?println!|dbg!|System\.(?:out|err)\.print\w*|debug"
    r"|(?:sys|process)\.stderr\.write|traceback\.print_exc|breakpoint)\()"
    r"""|#(?![\[!]|include|define)|//|import (?:logging|sys|traceback)$|"(?:fmt|os|log)"$|logger = |$"""
).match
_TEST_NAME = r"""\n[ \t]*+(?:(?:\w+ )?(?:def|func|fn|void) (\w+)\(|(?:it|test)\(\s*['"`]([^'"`\n]+))"""
_PROSE = (".md", ".rst")


def edit_between(path: str, old: str, new: str, line: int = 0) -> Edit:
    """`line` is where `old` begins, if that is known."""
    before, after = old.split("\n"), new.split("\n")
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    removed, added = before[start : len(before) - end], after[start : len(after) - end]
    edit = Edit(
        path=path,
        line=line and line + start,
        removed=clip("\n".join(removed), TEXT_LIMIT),
        added=clip("\n".join(added), TEXT_LIMIT),
        incidental=path.endswith(_PROSE) or _only_logging(removed, added),
    )
    if ("test" in path.lower() or "spec" in path) and (tests := _test_names(added)):
        edit.new_tests = tuple(sorted(tests - _test_names(removed))[:20])
    return edit


def _shared(first: list[str], second: list[str]) -> int:
    return next(compress(count(), map(ne, first, second, strict=False)), min(len(first), len(second)))


def _only_logging(removed: list[str], added: list[str]) -> bool:
    return all(one == other for one, other in zip_longest(_code(removed), _code(added)))


def _code(lines: list[str]) -> Iterator[str]:
    depth = 0  # of brackets, inside a call that logs
    for line in lines:
        text = line.strip()
        no_code = _NO_CODE(text)
        if depth > 0 or (no_code and no_code["logging"]):
            depth = max(0, depth + text.count("(") - text.count(")"))
        elif not no_code:
            yield line


def _test_names(lines: list[str]) -> set[str]:
    text = "\n".join(["", *lines])
    return {clip(match[1] or match[2], 160) for match in re.finditer(_TEST_NAME, text)}
