"""Splitting a shell command line far enough to tell what it ran."""

import re
from functools import lru_cache

_TOKEN = r"""(?sx)
    [ \t\r]*+ (?: \\\n | \#[^\n]*
  | (?P<operator> \d?>&[\d-] | &?\d?>>? | && | \|\| | \|&? | [;\n&()] )
  | (?P<word> (?: '[^']*' | "(?:[^"\\]++|\\.)*+" | \$\([^()]*\) | \\. | [^\s;&|()>'"\\$]++ | \$ )++ ) )
"""
_HEREDOC = r"""(?s)(?<!<)<<-?[ ]?['"]?(\w++)['"]?([^\n]{0,2000}+)\n(.*?)(?:^[ \t]*+\1\r?$|\Z)"""
_LONGEST = 20_000

# Words that only say how to start the real program.
_WRAPPERS = {"time", "env", "sudo", "nohup", "exec", "timeout", "gtimeout", "npx", "bunx", "uvx", "xvfb-run"}
_WRAPPERS |= {"do", "then", "else", "if", "!", "{", "cross-env", "stdbuf", "nice", "setsid", "xargs", "rtk"}
_PAIRS = {(name, "run") for name in ("uv", "poetry", "pipenv", "pdm", "hatch", "conda", "pixi", "coverage")}
_PAIRS |= {(name, "exec") for name in ("pnpm", "npm", "yarn", "bundle", "mise")} | {
    ("pnpm", "dlx"),
    ("bun", "x"),
}
_WRAPPER_VALUES = {"--with", "--python", "--extra", "--group", "--project", "--directory", "--package", "-n"}


class Step:
    """The first program of a pipeline."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.variables: list[str] = []
        self.writes: list[str] = []  # where its output is sent
        self.filters: list[list[str]] = []  # the rest of the pipeline
        self.then = ""  # the operator after it
        self.script = ""  # its here-document
        self.program = ""  # the first word's name, with no folder or version

    @property
    def text(self) -> str:
        words = [f"'{word}'" if " " in word else word for word in self.words]
        return " ".join([*self.variables, *words])


@lru_cache(maxsize=8)  # a check is run again and again
def steps(command: str) -> tuple[Step, ...]:
    scripts: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        scripts.append(match[3])
        return f" <<{len(scripts) - 1} {match[2]}"

    if "<<" in command:
        command = re.sub(_HEREDOC, set_aside, command, flags=re.MULTILINE)
    found = [Step()]
    redirected = False
    for operator, word in re.findall(_TOKEN, command[:_LONGEST]):
        step = found[-1]
        if word and redirected:
            step.writes.append(_unquoted(word))
            redirected = False
        elif word and word[:2] == "<<" and word[2:].isdecimal():
            step.script = "".join(scripts[int(word[2:]) :][:1])
        elif word:
            (step.filters[-1] if step.filters else step.words).append(_unquoted(word))
        elif operator in ("|", "|&"):
            step.filters.append([])
        elif operator and ">" in operator:
            redirected = operator.endswith(">")
        elif operator:
            step.then = operator
            found.append(Step())
    for step in found:
        _unwrap(step)
    return tuple([step for step in found if step.words or step.variables])


def _unquoted(word: str) -> str:
    return word[1:-1] if word[0] in "'\"" and word[0] == word[-1] else word


@lru_cache(maxsize=256)
def _program(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
    return "python" if name.rstrip("0123456789.") in ("python", "py", "pypy") else name


def _unwrap(step: Step) -> None:
    words, wrapped = step.words, False
    while words:
        name, following = _program(words[0]), words[1] if len(words) > 1 else ""
        if "=" in words[0] and words[0].partition("=")[0].isidentifier():
            step.variables.append(words.pop(0))
        elif (name, following) in _PAIRS or (wrapped and name in _WRAPPER_VALUES):
            words, wrapped = words[2:], True
        elif (
            name == "python"
            and "-m" in words[1:4]
            and all(w[:1] == "-" for w in words[1 : words.index("-m")])
        ):
            words = words[words.index("-m") + 1 :]
        elif name in ("docker", "docker-compose") and "exec" in words[1:3]:
            inside = words[words.index("exec") + 1 :]
            words = inside[next((at for at, word in enumerate(inside) if word[:1] != "-"), 0) + 1 :]
        elif name in _WRAPPERS or (wrapped and (name[:1] == "-" or name.rstrip("sm").isdecimal())):
            words, wrapped = words[1:], True
        else:
            break
    step.words, step.program = words, _program(words[0]) if words else ""
