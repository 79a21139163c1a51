"""Where the memory and the code have parted: commits it has not heard of, and code it names that is gone."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from stocktake.analyzers.roles import is_code
from stocktake.memory import entries
from stocktake.memory.bank import ACTIVE, DECISIONS, PATTERNS, TROUBLESHOOTING, Bank
from stocktake.memory.preferences import baseline
from stocktake.workspace import git
from stocktake.workspace.layout import CONTEXT_FOLDER
from stocktake.workspace.redaction import redact

_PATH = re.compile(r"(?<![\w/.:~@-])(?:\./)?((?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z]\w{0,5})(?![\w/])")
_NAME = re.compile(
    r"\b[A-Za-z_]\w{2,80}(?=\(\))|(?<=`)[A-Z]\w{2,80}(?=[`.])"
    r"|(?<![\w/])_*[A-Za-z][A-Za-z\d]*(?:_\w|[a-z][A-Z])\w*(?![\w/])",
    re.ASCII,
)
_DEFINED = re.compile(
    r"""\b(?:def|class|function|const|let|var|func(?:\ \([^)]*\))?|fn|fun|type|interface|struct|enum)\ +(\w+)
    | ^(\w+)\ *(?::[^=]*)?=
    | \b(\w+)\([^()]*\)[^(){};]*\{\s*$""",
    re.VERBOSE,
)
_NOT_WORK = (f":!{CONTEXT_FOLDER}", ":!CLAUDE.md", ":!AGENTS.md")
_CODE = (".", *_NOT_WORK, ":!*.md", ":!*.rst", ":!*.txt")
_INERT = ("--no-ext-diff", "--no-textconv", "--no-renames", "--no-color", "--relative")
_MOST_NAMES = 300


@dataclass
class Gone:
    name: str
    path: str  # of the memory file
    line: int


def unreflected_commits(bank: Bank) -> list[str]:
    """Those since the last entry, newest first. One that only saves the memory is no news."""
    repository = git.Repository.around(bank.root)
    if repository is None or not (bank.folder / ACTIVE).exists():
        return []
    latest, start = next(bank.progress(), None), baseline(bank)
    known = latest.commit if latest else start and start.commit
    if known and (commit := repository.commit(known)):
        since = [f"{commit}..HEAD"]
    else:
        since = [f"--since=@{int((bank.folder / ACTIVE).stat().st_mtime) + 1}", "HEAD"]
    options = ("-z", "--no-merges", "--no-show-signature", "--format=%h %s")
    return [
        redact(line)
        for line in git.records(git.run(bank.root, "log", *options, *since, "--", ".", *_NOT_WORK))
    ]


def gone_code(bank: Bank, files: list[str]) -> list[Gone]:
    """A library's file or a planned function is absent too, so we ask for a sign that it was once here."""
    paths: dict[str, Gone] = {}
    names: dict[str, Gone] = {}
    for memory, number, line in _lines(bank):
        for path in _PATH.findall(line):
            paths.setdefault(path, Gone(path, f"{CONTEXT_FOLDER}/{memory}", number))
        for name in _NAME.findall(_PATH.sub(lambda found: "" if is_code(found[1]) else found[1], line)):
            names.setdefault(name, Gone(name, f"{CONTEXT_FOLDER}/{memory}", number))
    present = _tails(files)
    absent = [gone for path, gone in paths.items() if path not in present and not (bank.root / path).exists()]
    repository = git.Repository.around(bank.root)
    deleted = (
        _tails(_past(repository, "--name-only", "--diff-filter=D", "-z").split("\0")) if absent else set()
    )
    folders = {posixpath.dirname(path) for path in files} - {""}

    def was_here(gone: Gone) -> bool:
        is_fact = gone.path.endswith((PATTERNS, TROUBLESHOOTING))  # the others may name what is yet to come
        return gone.name in deleted or (
            is_fact and is_code(gone.name) and posixpath.dirname(gone.name) in folders
        )

    removed = _removed_names(repository, list(names)[-_MOST_NAMES:])
    return [*filter(was_here, absent), *(names[name] for name in removed)]


def _lines(bank: Bank) -> Iterator[tuple[str, int, str]]:
    """Past progress is history, and rightly names what has been removed. Open tasks are not."""
    tasks = {task.split("\n")[0].strip() for task in bank.open_tasks()}
    for name in (DECISIONS, PATTERNS, TROUBLESHOOTING, ACTIVE):
        for number, line in enumerate(bank.text(name).split("\n"), 1):
            if name != ACTIVE or entries.item_text(line) in tasks:
                yield name, number, line


def _tails(paths: list[str]) -> set[str]:
    """Each path with any number of its leading folders left out."""
    return {path.strip().split("/", depth)[-1] for path in paths for depth in range(path.count("/") + 1)}


def _removed_names(repository: git.Repository | None, names: list[str]) -> list[str]:
    if repository is None or not names:
        return []
    search = ("grep", "--untracked", "--no-color", "--no-line-number", "--no-column", "-IFwoh")
    used = set(
        (git.run(repository.folder, *search, *(f"-e{name}" for name in names), "--", *_CODE) or "").split()
    )
    absent = [name for name in names if name not in used]
    patches = _past(repository, "-p", "-U0", f"-G{'|'.join(absent)}", paths=_CODE) if absent else ""
    lines = (line[1:] for line in patches.split("\n") if line.startswith("-"))
    removed = {name for line in lines for found in _DEFINED.findall(line[:300]) for name in found}
    return [name for name in absent if name in removed]


def _past(repository: git.Repository | None, *options: str, paths: tuple[str, ...] = (".",)) -> str:
    """What git says of the recent commits, and of the changes since."""
    if repository is None:
        return ""
    folder, rest = repository.folder, (*_INERT, *options)
    commits = (git.run(folder, "rev-list", f"-{git.RECENT_COMMITS}", "HEAD", "--") or "").split()
    log = git.run(
        folder, "log", "--no-walk", "--no-show-signature", "--format=", *rest, *commits, "--", *paths
    )
    now = git.run(
        folder,
        *repository.without_filters(),
        "diff-index",
        "--ignore-submodules",
        *rest,
        "HEAD",
        "--",
        *paths,
    )
    return f"{log or ''}{now or ''}"
