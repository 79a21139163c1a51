"""Reading a verdict, and the signature of a failure, from what a check printed."""

import re
import zlib
from functools import cache, lru_cache

from stocktake.stepback.history.events import LISTED, TOTAL, Run, clip, relative
from stocktake.stepback.history.runners import RUNNERS, Runner

_KEPT_OUTPUT = 24_000  # at each end
_BY_NAME = {runner.name: runner for runner in RUNNERS}
_MOST_ITEMS = 30
_MOST_FRAMES = 12
# Each begins with a fixed kind of character, which lets the engine skip the rest of the text.
_VARYING = (
    r"[0-9a-f][0-9a-f]{6}[0-9a-f-]*",
    r"/(?:tmp|var/folders)/[^\s'\"]+",
    r"id(?<![a-oq-z]id)\W{1,4}[\w-]+",
    r"""(?x) [0-9] (?: (?<=[a-z]:\d)\d*(?::\d+)? | (?<=line\ \d)\d* | x[\da-fA-F]*
        | \d{3}-\d\d-\d\d[T\ ][\d:.]+Z? | \d:\d\d:\d\d\S* | \d{4,} | [\d.]*\ ?(?:[mµn]?s|seconds?)\b )""",
)
_TELLING = r"(?i)error|fail|fatal|panic|cannot|denied"
_HEADING = r"(?i)\W*errors?\W*"
_STATED_COUNT = (
    r"(?i)(?<![\w.:])([1-9]\d{0,4}) (?:tests? )?(?:errors?|fail(?:ed|ing|ures?)|diagnostics?|issues?"
    r"|problems?|offenses?)\b|\b(?:failed|failures|errors): +([1-9]\d{0,4})\b"
)
_TASK = r"(?:test|build|lint|check|type-?check)[\w:-]*"
# What pnpm, Turborepo and mise put before each line of a package's output.
_PACKAGE_PREFIX = rf"\n(?:[A-Za-z0-9_@./-]++[ :]{_TASK}:|\[{_TASK}\]) "
_PYTHON_FRAME = r'File "([^"\n]+)", line (\d{1,9})(?:, in (\S+))?'
# Its groups are the function as two kinds of stack put it first, the path, the line, and the function after.
_FRAME = (
    r"(?:at (?:async )?(?:([^ \t\n(]++) ?\()?|\u276f (?:(\S++) )?|--> |thread .* at |\[ERROR\] |)"
    r"(?:file://)?((?:[A-Z]:)?[^ \t\n:()]++)(?<=[a-z])[:(]\[?(\d{1,9})(?:: in (\S+))?"
)
_HTTP_ERRORS = (
    r"(curl: \((?!23\))\d+\) .*)",
    r'.*?("errors?" ?: ?(?!null|false|""|\[\]|\{\}|0\b| ).{1,160})',
    r'(?=(?s:.*)"(?:success|ok)" ?: ?false|(?s:.*)"status(?:Code)?" ?: ?(?:[45]\d\d|"error"))(\{.*)',
    r'(\{ ?"detail" ?:.*)|(?:.*<(?:title|pre|h1)>)?'
    r"((?:Internal Server Error|Bad Gateway|Cannot [A-Z]+ /|Not Found|Unauthorized)[^<\n]*)",
    r"(?:< )?(HTTP/[\d.]+ [45]\d\d.*)|((?i:HTTP|status)[\w ]{0,8}[:= ] ?(?:[45]\d\d|000))\b|([45]\d\d|000)$",
    r"<p>(Error code: [45]\d\d)",
)


def cleaned(output: str) -> str:
    """Bounded, without colour, and with a line end before and after each line."""
    if len(output) > 2 * _KEPT_OUTPUT:
        output = f"{output[:_KEPT_OUTPUT]}\n{output[-_KEPT_OUTPUT:]}"
    if "\x1b" in output:
        output = re.sub(r"\x1b\[[0-9;?]*+[A-Za-z]", "", output)
    if "\r" in output:
        output = output.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_PACKAGE_PREFIX, "\n", f"\n{output}\n")


def verdicts(text: str, root: str, tools: list[str]) -> list[Run]:
    """The first failure in cleaned output, or for several tools each runner's; and the passes before it."""
    found: list[Run] = []
    every = len(tools) > 1
    own = _BY_NAME.get(tools[0])
    if own and not every and (verdict := _read(own, text, root)):
        return [verdict]
    for runner in RUNNERS:
        # A traceback beside a runner's own verdict is something that a test logged.
        if found and runner.name in ("python", "node", "tests"):
            break
        if any(map(text.__contains__, runner.marks)) and (verdict := _read(runner, text, root)):
            found.append(verdict)
            if not (verdict.passed or every):
                break
    return found


def http_failure(text: str) -> Run | None:
    head = text if len(text) < 4000 else f"{text[:2000]}\n{text[-2000:]}"
    errors = _first_matches(_HTTP_ERRORS, head)
    return failure("curl", errors[:1]) if errors else None


def plain_failure(runner: str, text: str) -> Run:
    """For a program that we know only to have failed."""
    lines = [line.strip() for line in text.split("\n") if line.strip() and not line.startswith("Exit code")]
    telling = [line for line in lines if re.search(_TELLING, line) and not re.fullmatch(_HEADING, line)]
    run = failure(runner, telling[:3] or lines[-1:])
    if stated := re.findall(_STATED_COUNT, "\n".join(lines[-8:])):
        run.count = int("".join(stated[-1]))
    return run


def failure(runner: str, errors: list[str]) -> Run:
    distinct = list(dict.fromkeys(errors))[:_MOST_ITEMS]
    headline = clip(distinct[0]) if distinct else ""
    return Run(runner=runner, headline=headline, errors=sorted(set(map(_checksum, distinct))))


@lru_cache(maxsize=16)  # a check that keeps failing repeats its errors
def _checksum(error: str) -> int:
    stable = error[:400]
    for pattern in _VARYING:
        stable = re.sub(pattern, "", stable)
    return zlib.crc32(stable.encode(errors="replace"))


def _read(runner: Runner, text: str, root: str) -> Run | None:
    stated = sum([int(number[:9]) for numbers in _matches(runner.counts, text) for number in numbers.split()])
    tests = list(dict.fromkeys(_matches(runner.tests, text)))
    if not (stated or tests or _has(runner.failed, text)):
        return Run(runner=runner.name, passed=True) if _has(runner.passed, text) else None
    errors = _first_matches(runner.errors, text)
    run = failure(runner.name, errors)
    run.unbuilt = any(map(text.__contains__, runner.unbuilt)) and not (runner.name == "jest" and tests)
    of_tests = runner.tests and not (run.unbuilt and errors)
    total = stated if of_tests or not runner.tests else 0
    run.count = total or len(tests if of_tests else errors) or None
    run.counted = TOTAL if total else LISTED
    if run.unbuilt and "error TS" in text:  # one slip often draws several complaints about its line
        run.count = len(set(_matches(r"(\S+:\d+):\d+ - error TS", text))) or run.count
    run.tests = tuple(clip(test, 160) for test in tests[:_MOST_ITEMS])
    run.headline = run.headline or (f"{run.tests[0]} fails" if tests else f"{run.count or 'Some'} failed")
    run.frames = _frames(text, root)
    return run


@cache
def _lines(pattern: str) -> re.Pattern[str]:
    # A literal line end lets the engine skip from line to line, where `^` is tried at each character.
    return re.compile(rf"\n[ \t]*+(?:{pattern})", re.MULTILINE)


def _has(pattern: str, text: str) -> bool:
    return bool(pattern and _lines(pattern).search(text))


def _matches(pattern: str, text: str) -> list[str]:
    """The groups of each match, as one line."""
    found = _lines(pattern).findall(text) if pattern else None
    if not found:
        return []
    joined = found if isinstance(found[0], str) else map(" ".join, found)
    return [" ".join(words) for words in map(str.split, joined) if words]


def _first_matches(patterns: tuple[str, ...], text: str) -> list[str]:
    for pattern in patterns:
        if found := _matches(pattern, text):
            return found
    return []


def _frames(text: str, root: str) -> tuple[tuple[str, int, str], ...]:
    if 'File "' in text:
        frames = _lines(_PYTHON_FRAME).findall(text)[-_MOST_FRAMES:]
    else:
        frames = [
            (path, line, name or called or within)
            for name, called, path, line, within in _lines(_FRAME).findall(text)
            if "." in path and "node_modules" not in path and not path.startswith("/rustc/")
        ][:_MOST_FRAMES]
        if "  at " in text or "\tat " in text or "\u276f" in text:
            frames.reverse()  # these stacks begin with the innermost call
    distinct = dict.fromkeys(frames)
    return tuple([(clip(relative(path, root)), int(line), clip(name)) for path, line, name in distinct])
