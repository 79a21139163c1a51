"""Attempts as git shows them. git holds no verdicts: a fix failed if it was reverted or made again."""

import re
from collections.abc import Iterable
from pathlib import Path

from stocktake.stepback.attempts import UNJUDGED
from stocktake.stepback.history.edits import edit_between
from stocktake.stepback.history.events import Edit, Note
from stocktake.workspace import git
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.layout import without_own

_RECENT, _MOST_COMMITS = 20, 200
_MOST_FILES = 100  # the lines of a larger commit, such as an import, are not read
_LARGEST_NEW_FILE = 200_000
_PATHS = ("--relative", "--no-renames", "--no-color")
_PATCH = ("-p", "-U0", *_PATHS, "--no-ext-diff", "--no-textconv", "--no-prefix")
_FIX = r"(?i)\b(?:(?:hot|bug)?fix\w*|try|trying|attempt\w*|retry|workaround|revert\w*|again|still|wip)\b"
_AGAIN = r"(?i)\b(?:again|really|actually|another|still|for real|properly|attempt|try|trying|take \d|fixup)\b"
_CHORE = r"(?i)\b(?:typos?|spelling|formatting|whitespace|docs?|readme|changelog)\b"
_FILLER = {"fix", "fixe", "the", "for", "and", "with", "when", "from", "bug", "issue", "error", "test", "use"}


def read_commits(root: Path, revisions: str | None) -> tuple[list[Note], Note | None]:
    """The failed fixes that lead up to now, and the last fix, which nothing has judged yet."""
    commits = _commits(root, revisions)
    chain: list[Note] = []  # newest first
    for commit in commits:
        if re.search(_CHORE, commit.fix) or not commit.files:
            continue
        is_fix = bool(re.search(_FIX, commit.fix)) or any(_reverts(later, commit) for later in chain)
        if (is_fix or revisions) and (not chain or any(_related(commit, one, revisions) for one in chain)):
            chain.append(commit)
        elif not revisions and (not chain or not is_fix):
            break
    fixes = [commit for commit in reversed(chain) if not commit.fix.startswith("Revert ")]
    for fix in fixes:
        fix.result = "reverted" if any(_reverts(one, fix) for one in chain) else "another fix followed"
    pending = (
        uncommitted_edits(root) if fixes and (not revisions or revisions.endswith(("..", "HEAD"))) else []
    )
    if edits := [edit for edit in pending if any(edit.path in fix.files for fix in fixes)]:
        fixes.append(Note(id="uncommitted", fix="Uncommitted changes", edits=edits, files=_files(edits)))
    if not fixes or fixes[-1].result == "reverted":
        return fixes, None
    fixes[-1].result = UNJUDGED
    return fixes[:-1], fixes[-1]


def uncommitted_edits(root: Path) -> list[Edit]:
    repository = git.Repository.around(root)
    if repository is None:
        return []
    options = (*repository.without_filters(), "-c", "core.quotePath=false")
    edits = _edits(git.run(root, *options, "diff-index", *_PATCH, "--ignore-submodules", "HEAD", "--") or "")
    unborn = repository.commit("HEAD") is None
    for path, tracked in repository.paths().items():
        file = root / path
        if (unborn or not tracked) and file.is_file() and not file.is_symlink():
            content = file.read_bytes() if file.stat().st_size < _LARGEST_NEW_FILE else b"\0"
            if b"\0" not in content:
                edits.append(edit_between(path, "", content.decode(errors="replace"), 1))
    kept = set(without_own([edit.path for edit in edits], root))
    return [edit for edit in edits if edit.path in kept]


def _commits(root: Path, revisions: str | None) -> list[Note]:
    if revisions and "\0" in revisions:
        raise BadInput("The range holds a NUL character: give one such as main..HEAD.")
    limit = f"-{_MOST_COMMITS if revisions else _RECENT}"
    listed = _log(root, limit, "--name-only", *_PATHS, "--end-of-options", revisions or "HEAD")
    if listed is None and revisions:
        raise BadInput(f"git knows no range {revisions} in {root}: give one such as main..HEAD.")
    commits = {
        id: Note(id=id, fix=subject, files=sorted(filter(None, names.split("\n"))))
        for id, subject, names in listed or ()
    }
    if small := [id for id, commit in commits.items() if len(commit.files) <= _MOST_FILES]:
        for id, _, patch in _log(root, "--no-walk", *_PATCH, *small) or ():
            commits[id].edits = edits = tuple(_edits(patch))
            commits[id].files = _files(edits)
    return list(commits.values())


def _log(root: Path, *options: str) -> list[list[str]] | None:
    """Each commit's id, its subject, and what the options show of it."""
    form = ("--no-merges", "--no-show-signature", "--format=%x00%H%n%s")
    log = git.run(root, "-c", "core.quotePath=false", "log", *form, *options, "--")
    return None if log is None else [f"{one}\n\n".split("\n", 2) for one in f"\n{log}".split("\n\0")[1:]]


def _edits(patch: str) -> list[Edit]:
    edits = []
    for section in re.split(r"(?m)^diff --git ", patch):
        header, *hunks = re.split(r"(?m)^@@ -\S+ \+(?=\d)", section)
        paths = [one for one in re.findall(r"(?m)^(?:---|\+\+\+) ([^\t\n]+)", header) if one != "/dev/null"]
        for hunk in hunks if paths else []:
            first, *lines = hunk.replace("\r\n", "\n").split("\n")
            old, new = ("\n".join(line[1:] for line in lines if line[:1] == sign) for sign in "-+")
            edits.append(edit_between(paths[-1], old, new, max(1, int(re.split("[, ]", first)[0]))))
    return edits


def _files(edits: Iterable[Edit]) -> tuple[str, ...]:
    return tuple(sorted({edit.path for edit in edits}))


def _reverts(later: Note, earlier: Note) -> bool:
    return later.fix.startswith(f'Revert "{earlier.fix}"')


def _related(earlier: Note, later: Note, named: str | None) -> bool:
    """Two fixes in one file are often for two bugs, so it takes more than that."""
    shared_words = len(_topic(earlier) & _topic(later))
    again = bool(re.search(_AGAIN, later.fix))
    if _reverts(later, earlier) or shared_words >= 2 or (shared_words and again):
        return True
    written = {
        (edit.path, line) for edit in earlier.edits for line in edit.added.split("\n") if len(line) > 6
    }
    rewrites = any((edit.path, line) in written for edit in later.edits for line in edit.removed.split("\n"))
    both_fixes = all(re.search(_FIX, one.fix) for one in (earlier, later))
    if not both_fixes:
        return bool(named) and rewrites
    return rewrites or (bool(set(earlier.files) & set(later.files)) and bool(shared_words or again or named))


def _topic(commit: Note) -> set[str]:
    subject = re.sub(r"^\w+\([^)]*\)", "", commit.fix.lower())  # a scope names a part, not a fault
    return {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", subject)} - _FILLER
