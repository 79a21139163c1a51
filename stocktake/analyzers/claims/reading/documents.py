"""Which docs are read for claims, in what order, and how much of them."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum

from msgspec import Struct

from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.reading.statements import Statement, read_statements
from stocktake.analyzers.project import Project
from stocktake.analyzers.reading import deriving
from stocktake.analyzers.roles import Role
from stocktake.workspace.diagnostics import Diagnostic
from stocktake.workspace.layout import CONTEXT_FOLDER

BUDGET = 200_000  # bytes of guides; the other genres are always read
RELEASES = 3  # the newest of a changelog: older features may since have gone


class Genre(IntEnum):
    """In the order of reading."""

    README = 0
    SECURITY = 1
    MEMORY = 2
    CHANGELOG = 3
    GUIDE = 4


class Document(Struct):
    path: str
    genre: Genre
    statements: list[Statement]


_MEMORY = (f"{CONTEXT_FOLDER}/CLAUDE-decisions.md", f"{CONTEXT_FOLDER}/CLAUDE-features.md")
_CHANGELOG = re.compile(r"change.?log|changes|history|news|release.?notes")
_GUIDE_FOLDERS = ("docs", "doc", "documentation")
_NOT_TODAY = re.compile(
    r"(^|[/_. -])(contribut\w*|conduct|licen[cs]e|releases?|releasing|change.?log|changes|history"
    r"|migrat(ion|ing)|upgrad\w+"
    r"|roadmap|todo|plans?|planning|proposals?|rfcs?|adrs?|specs?|designs?|research|archived?|blog"
    r"|internals|dev|develop\w*"
    r"|tutorials?\d*|intro|examples?|templates?|troubleshooting|testing|requirements|claude|gemini|agents"
    r"|fixes|summary|skills?|_\w+)($|[/_. -])"
)
_TRANSLATION = re.compile(r"(^|[/_.-])(zh|cn|ja|jp|ko|kr|ru|es|fr|de|pt|tr|vi)([_-]\w{2,4})?[/.]")


@remembered
def _genres(paths: tuple[str, ...]) -> dict[str, Genre]:
    return {path: genre for path in paths if (genre := _genre_of(path)) is not None}


def _genre_of(path: str) -> Genre | None:
    lowered = path.lower()
    folder, name = posixpath.split(lowered)
    stem, suffix = posixpath.splitext(name)
    if suffix not in (".md", ".markdown", ".mdx", ".rst", ".txt", ""):
        return None
    if folder in ("", ".github") and stem in ("readme", "security"):
        return Genre[stem.upper()]
    if not folder and _CHANGELOG.fullmatch(stem):
        return Genre.CHANGELOG
    if not suffix or lowered.startswith(".") or _NOT_TODAY.search(lowered) or _TRANSLATION.search(lowered):
        return None
    in_docs = any(part in _GUIDE_FOLDERS for part in folder.split("/"))
    return (
        Genre.GUIDE
        if in_docs or (suffix != ".txt" and (not folder or stem in ("readme", "security")))
        else None
    )


@contextmanager
def reading_documents(project: Project) -> Iterator[Callable[[], list[Document]]]:
    """Starts to read them, and gives a function that waits for them."""
    possible = tuple(path for path, role in project.roles.items() if role in (Role.DOC, Role.OTHER))
    genres = _genres(possible) | {path: Genre.MEMORY for path in _MEMORY if project.tree.read(path)}
    paths = list(_within_budget(project, genres))
    with deriving(project.tree, "statements", read_statements, paths, list[Statement]) as statements:
        yield lambda: _documents(project, genres, statements())


def _documents(
    project: Project, genres: dict[str, Genre], found: dict[str, list[Statement]]
) -> list[Document]:
    for path, statements in found.items():
        if lines := [statement.line for statement in statements if statement.form == "unread"]:
            message = f"The text at line {lines[0]} is too long or too deeply nested to be read for claims."
            project.diagnostics.append(Diagnostic("doc-partly-read", path, message))
    return [Document(path, genres[path], _worth_reading(genres[path], found[path])) for path in found]


def _within_budget(project: Project, genres: dict[str, Genre]) -> Iterator[str]:
    def urgency(path: str) -> tuple[Genre, bool, bool, int, str]:
        lowered = path.lower()
        return (
            genres[path],
            "secur" not in lowered,
            not re.search("readme|feature|tools", lowered),
            path.count("/"),
            path,
        )

    ordered = sorted(genres, key=urgency)
    spent = 0
    for index, path in enumerate(ordered):
        if spent >= BUDGET:
            more = len(ordered) - index - 1
            which = f"this doc and {more} more were" if more else "this doc was"
            message = f"{which} not read for claims: guides are read up to {BUDGET // 1000} kB"
            project.diagnostics.append(Diagnostic("docs-over-budget", path, message))
            return
        if genres[path] is Genre.GUIDE:
            spent += len(project.tree.read(path) or b"")
        yield path


def _worth_reading(genre: Genre, statements: list[Statement]) -> list[Statement]:
    if genre is not Genre.CHANGELOG:
        return statements
    releases: list[str] = []
    added = []
    for statement in statements:
        release = next(
            (title for title in statement.headings if re.search(r"\d\.\d|(?i:unreleased)", title)), ""
        )
        if release not in releases:
            releases.append(release)
        if len(releases) > RELEASES:
            break
        if statement.form == "feature":
            added.append(statement)
    return added


def all_docs(project: Project) -> Iterator[str]:
    """Every doc that could tell a reader of a tool, which a changelog does not."""
    for path, role in project.roles.items():
        if role is Role.DOC and not _CHANGELOG.match(posixpath.basename(path).lower()):
            yield path
