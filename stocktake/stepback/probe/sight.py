"""Where edited code could have run without the probe's seeing it."""

import os
import re
from collections.abc import Iterator

from stocktake.stepback.probe.running import Run

_PYTHON = re.compile(r"(python|pypy)[\d.]*w?|py", re.IGNORECASE).fullmatch
# These carry an agent, or only pass the environment on to programs that do.
_FOLLOWED = re.compile(
    r"node(js)?|py\.?test|coverage|npm|npx|pnpm|yarn|jest|vitest|mocha|tsx|ts-node|tsc|c8|nyc"
    r"|uv|poetry|pdm|pipenv|hatch|env|timeout|nice|nohup|time|xargs|pyenv[\w-]*"
).fullmatch
_SHELL = re.compile(r"(ba|da|z)?sh|cmd").fullmatch
# These run none of a project's functions.
_HARMLESS = re.compile(
    r"git|uname|file|ldconfig|ldd|lscpu|getconf|sysctl|esbuild|watchman|rg|find|ls|cat|echo|printf|true|false"
    r"|cd|exit|export|set|test|sleep|rm|cp|mv|mkdir|touch|grep|sed|awk|cut|tr|sort|head|tail|tee|wc|which"
    r"|dirname|basename|readlink|realpath|ps|stty|tput|hostname|whoami|id|ver|uniq|date|pwd|nproc|chmod|ln|diff|locale"
).fullmatch
_ISOLATED = re.compile(
    r"(python|pypy)[\d.]*(\.exe)?[\"']?( -[A-Za-z]+| -[XW] ?\S+)* -[bBdOPqsuv]*[IES]"
    r"|\benv( -\S+)* (-i?|-u|--ignore-environment|--unset\S*) |\bunset |\b(PYTHONPATH|NODE_OPTIONS)=(?!\S*\$)"
)
_OPERATOR = re.compile(r"&&|\|\|?|;|\n|\$\(|`|&(?!\d)")


def blind_spot(run: Run) -> str | None:
    return next(_blind_spots(run), None)


def _blind_spots(run: Run) -> Iterator[str]:
    started = set(run.noted("started"))
    if run.timed_out:
        yield f"the check was stopped after {run.seconds:g} seconds"
    elif run.exit_code is None:
        yield "the check ended the process that was following it"
    if not started:
        yield "no Python (3.8 or newer) or Node process of the check loaded the probe"
    yield from run.noted("blind")
    for endpoint in sorted(set(run.noted("connects")) - set(run.noted("listens"))):
        yield (
            f"the check talks to a server ({endpoint}) that it did not start; "
            "if that server runs this code, restart it so that it has the edit"
        )
    if set(run.noted("worker")) - started:
        yield "a worker thread did not load the probe"
    # A shell may end by becoming its last command, so its having checked in says nothing of the others.
    if str(run.pid) not in started or _is_known(_name(run.command[0])):
        yield from _unfollowed(run.command, is_the_check=True)
    for command in run.noted("command"):
        yield from _unfollowed(command.split("\0"))
    for pid, words in sorted(run.processes.items()):
        if words and pid not in started:
            name = _name(words[0])
            if _PYTHON(name) or name == "node" or not _is_known(name):
                yield _unseen(name)


def _unfollowed(words: list[str], is_the_check: bool = False) -> Iterator[str]:
    if _ISOLATED.search(" ".join(words)):
        yield "the check starts an interpreter that ignores or replaces the probe's environment"
    name = _name(words[0])
    is_line = len(words) == 1 and not os.path.exists(words[0])
    if is_line or (_SHELL(name) and len(words) > 2 and words[-2].endswith("c")):
        for part in _OPERATOR.split(words[-1]):
            program = [word for word in part.split() if "=" not in word][:1]
            if program and not _is_known(_name(program[0])):
                yield _unseen(_name(program[0]))
    elif _SHELL(name) or (is_the_check and not _is_known(name)):
        # What a script starts may be over before the census sees it.
        yield from _unfollowed_in_script(words[-1] if _SHELL(name) else words[0], name)
    elif not _is_known(name):
        yield _unseen(name)


def _unfollowed_in_script(path: str, name: str) -> Iterator[str]:
    try:
        with open(path, encoding="utf-8") as script:
            lines = [line for line in script if not line.lstrip().startswith("#")]
    except OSError, ValueError:
        yield _unseen(name)
    else:
        yield from _unfollowed(["sh", "-c", "".join(lines)])


def _unseen(name: str) -> str:
    return f"the check started {name}, which the probe could not see into"


def _name(program: str) -> str:
    return re.sub(r"\.(exe|cmd|bat)$", "", os.path.basename(program.strip("\"'()")))


def _is_known(name: str) -> bool:
    return any(matches(name) for matches in (_PYTHON, _FOLLOWED, _SHELL, _HARMLESS))
