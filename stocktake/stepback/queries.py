"""Research queries that can be pasted into a public search: they hold only words known to be public."""

import builtins
import errno
import re
from functools import cache
from importlib.resources import files

import msgspec

from stocktake.analyzers.languages.grammars import grammar_of
from stocktake.stepback.catalogue import catalogue, listed, stem
from stocktake.stepback.codebase import Codebase
from stocktake.stepback.grouping import Group
from stocktake.stepback.installed import version_of
from stocktake.stepback.problem import Problem

_SEARCHED_AS = {"tsx": "typescript", "go": "golang", "csharp": "c#"}  # else, by the name of the grammar
_QUOTED = re.compile(r"""(?<!\w)[bfru]?(["'`])(.*?)(?:\1(?!\w)|$)|[{\[].*[}\]]|“.*?”""")
_QUOTABLE = re.compile("NoneType|str|int|dict|list|bytes|string|number|undefined|null|never").fullmatch
_ERROR_CODE = re.compile(r"TS\d{4,5}|CS\d{4}|E0\d{3}|ENOTFOUND|ERESOLVE|SIG(SEGV|KILL|ABRT|TERM)")
_STATUS = re.compile(r"(?i)\b(?:HTTP(?:/[\d.]+)?|status(?: code)?|returns?|error):? ([45]\d\d)\b")
_FINDS_NOTHING = re.compile("an?|the|of|to|in|on|at|for|with|or|and|is|but|some|assert").fullmatch
_LONGEST = 16  # words


class _Public(msgspec.Struct, frozen=True):
    frameworks: str
    words: str


def research_queries(problem: Problem, groups: list[Group], codebase: Codebase) -> list[str]:
    """The error itself, known bugs, and the way past what was tried. None if nothing public is left of it."""
    # Notes word one symptom in many ways: take the wording that says most in public.
    wordings = [problem.error] if problem.failure else [a.symptom for a in reversed(problem.attempts)]
    error = max(map(public_part, wordings), key=lambda text: len(text.split()), default="")
    if len({word for word in error.lower().split() if not _FINDS_NOTHING(word)}) < 2:
        return []
    names = _frameworks(problem, codebase)
    stack = " ".join(names)
    versioned = " ".join(f"{name} {version_of(name, codebase)}".strip() for name in names)
    repeated = [group for group in groups if group.scope == "kind" and group.attempts[1:]]
    tried = max(repeated, key=lambda group: len(group.attempts)).name.replace("-", " ") if repeated else ""
    queries = [
        f"{versioned} {error}",
        f"{versioned} {error} github issue regression",
        f"{stack} {error} " + (f"persists after {tried} fix" if tried else "root cause explained"),
    ]
    return [query.strip() for query in queries]


def public_part(error: str) -> str:
    """Quotations, paths, hosts, numbers and names go. The wording of the message stays."""
    statuses = set(_STATUS.findall(error))
    text = _QUOTED.sub(lambda found: f" {found[2]} " if _QUOTABLE(found[2] or "") else " ", error[:600])
    words = (word.strip(".,:;!?()") for word in text.split())
    kept = [word for word in words if word in statuses or _is_public(word)]
    return " ".join(kept[:_LONGEST])


def _is_public(word: str) -> bool:
    if _QUOTABLE(word) or _ERROR_CODE.fullmatch(word) or word in errno.errorcode.values():
        return True
    if word.endswith(("Error", "Exception", "Warning")) or word.startswith("ERR_"):
        parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z][a-z]+", word)
        is_plain = "".join(parts) == word.replace("_", "") and all(stem(p) in _vocabulary() for p in parts)
        return is_plain or hasattr(builtins, word)
    return bool(re.fullmatch(r"[A-Za-z]?[a-z']*|[A-Z]+", word)) and stem(word) in _vocabulary()


def _frameworks(problem: Problem, codebase: Codebase) -> list[str]:
    """The language, the library that the failure passes through, and the runner."""
    known = _public().frameworks.split()
    paths = [path for path, _, _ in reversed(problem.failure.frames)] if problem.failure else []
    language = [_SEARCHED_AS.get(name, name) for name in filter(None, map(grammar_of, problem.files + paths))]
    libraries = re.findall(r"(?:site-packages|node_modules)/([\w-]+)", " ".join(paths))
    declared = [r.name.lower() for manifest in codebase.manifests for r in manifest.dependencies if not r.dev]
    # Some are everyday words too, so a mention counts only for what the project depends on.
    mentioned = [word for word in re.findall(r"[\w-]+", problem.error.lower()) if word in declared]
    library = [name for name in [*libraries, *mentioned] if name in known]
    if not library and not problem.is_static:
        library = [name for name in known if name in declared]
    run_by = re.findall(r"[\w-]+", f"{problem.failure.runner if problem.failure else ''} {problem.check}")
    runner = [name for name in run_by[:4] if name in known and name not in ("curl", "npm", "pnpm", "yarn")]
    return list(dict.fromkeys([*language[:1], *library[:1], *runner[:1]]))


@cache
def _public() -> _Public:
    return msgspec.toml.decode(files(__package__).joinpath("public_words.toml").read_bytes(), type=_Public)


@cache
def _vocabulary() -> frozenset[str]:
    lists = [_public().words, _public().frameworks, *(f"{k.words} {k.hints}" for k in catalogue().kind)]
    return listed(" ".join(lists).replace("-", " "))
