"""The two sides of a comparison: a base, and the work tree."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stocktake.analyzers.facts import Definition, Kind
from stocktake.analyzers.findings import Place, Span
from stocktake.analyzers.project import Project
from stocktake.inventory.cached import Finished, open_inventory
from stocktake.inventory.publishing.reading import read_inventory
from stocktake.inventory.record import Inventory, ProjectInfo, Summary
from stocktake.templates.text import code
from stocktake.workspace import git
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.tree import Tree


class Side:
    """An inventory, and the code that it was made from unless that is lost."""

    def __init__(self, inventory: Inventory, tree: Tree | None) -> None:
        self.inventory = inventory
        self.tree = tree
        self._functions: dict[str, dict[int, Definition]] = {}

    @cached_property
    def _project(self) -> Project | None:
        return Project(self.tree) if self.tree else None

    def functions(self, path: str) -> dict[int, Definition]:
        """By the line of their names. Of several on one line, the outermost."""
        if path not in self._functions:
            self._functions[path] = {
                each.line: each
                for each in reversed(self._definitions(path))
                if each.kind in (Kind.FUNCTION, Kind.CALLBACK)
            }
        return self._functions[path]

    def lines_of(self, place: Place) -> list[int]:
        """Where a definition that another side cites is in this one. A cited name may be qualified."""
        return [
            each.line
            for each in self._definitions(place.path)
            if (name := "<module>" if each.kind is Kind.MODULE else each.name)
            and f".{place.name}".endswith((f".{name}", f" > {name}"))
        ]

    def _definitions(self, path: str) -> Sequence[Definition]:
        facts = self._project.facts.get(path) if self._project else None
        return facts.definitions if facts else ()

    def lines(self, path: str, first: int, last: int) -> list[str]:
        return self._project.lines(path)[first - 1 : last] if self._project else []

    def body(self, span: Span) -> list[str]:
        """A handler without its signature and docstring, which the tool's own record stands for."""
        function = self.functions(span.path).get(span.line)
        first = function.body_line if function and function.end_line == span.end_line else span.line
        return self.lines(span.path, first, span.end_line)


@dataclass
class Sides:
    base: Side
    head: Side
    comparable: Side  # the head without its test run, unless the base has one too
    base_name: str
    notes: list[str]


@contextmanager
def open_sides(finished: Finished, base: str) -> Iterator[Sides]:
    """`base` is a revision, or the path of a saved inventory."""
    root = finished.tree.root
    notes: list[str] = []
    with ExitStack() as stack:
        if base.lower().endswith(".json"):
            before, name = _saved(root, Path(base)), Path(base).name
        else:
            commit = _fork_point(root, base, notes)
            before, name = _at_commit(stack, finished.tree, commit, notes), commit[:12]
        head = comparable = Side(finished.inventory, finished.tree)
        if _has_test_run(head) and not _has_test_run(before):
            static = stack.enter_context(open_inventory(root, static=True))
            comparable = Side(static.inventory, static.tree)
            notes.append("The base has no test run, so test statuses were compared by reading both sides.")
        elif _has_test_run(before) and not _has_test_run(head):
            if not (before.tree and before.tree.head):
                raise BadInput(
                    f"{name} holds measured statuses and this tree has no test run: give --coverage,"
                    " or save the base without coverage."
                )
            before = _at_commit(stack, finished.tree, before.tree.head, notes)
        if before.tree and before.tree.settings != finished.tree.settings:
            notes.append("This change edits Stocktake's settings, which decide what is read and what fails.")
        yield Sides(before, head, comparable, name, notes)


def _has_test_run(side: Side) -> bool:
    return bool(side.inventory.measurement.coverage or side.inventory.measurement.junit)


def _at_commit(stack: ExitStack, head: Tree, commit: str, notes: list[str]) -> Side:
    root = head.root
    if git.run(root, "ls-tree", commit, "--", ".") == "":  # the change brings the whole folder
        return Side(Inventory(project=ProjectInfo(root.name, commit, False), summary=Summary()), None)
    try:
        finished = stack.enter_context(open_inventory(root, revision=commit))
    except BadInput as first:
        # The change that mends broken settings has to be able to pass.
        try:
            finished = stack.enter_context(open_inventory(root, revision=commit, settings=head.settings))
        except BadInput as error:  # else the user looks for the fault in the work tree
            raise BadInput(f"In the base, {commit[:12]}: {error}") from error
        notes.append(f"The base was read with this change's settings. Its own are broken: {code(str(first))}")
    return Side(finished.inventory, finished.tree)


def _saved(root: Path, file: Path) -> Side:
    inventory = read_inventory(file)
    commit = None if inventory.project.dirty else inventory.project.head
    is_here = commit and commit.isalnum() and git.run(root, "ls-tree", commit, "--", ".")
    return Side(inventory, Tree(root, commit) if is_here else None)


def _fork_point(root: Path, revision: str, notes: list[str]) -> str:
    """Where this work left the base. What the base has gained since is no part of the change."""
    repository = git.Repository.around(root)
    if repository is None:
        raise BadInput(f"A revision needs git and a repository around {root}: give a saved inventory.json.")
    commit = repository.commit(revision)
    if commit is None and repository.history_limit():
        raise BadInput(f"This shallow clone lacks {revision!r}. {_fetching(repository, revision)}")
    if commit is None:
        raise BadInput(f"No commit is called {revision!r}: check the name, or run `git fetch` first.")
    fork = (git.run(root, "merge-base", commit, "HEAD") or "").strip()
    if not fork and repository.history_limit():
        # A shallow clone hides HEAD's parents from merge-base, but the commit still names them.
        header = (git.run(root, "cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
        if f"parent {commit}" not in header.split("\n"):
            cure = _fetching(repository, revision)
            raise BadInput(f"This shallow clone lacks the commit where this work left {revision!r}. {cure}")
    elif not fork:
        notes.append(
            f"This clone shows no history shared with {code(revision)},"
            " so what the base has gained since counts as a change too."
        )
    elif fork != commit:
        notes.append(
            f"{code(revision)} has moved on. The comparison is with the commit where this work left it."
        )
    return fork or commit


def _fetching(repository: git.Repository, revision: str) -> str:
    remotes = (git.run(repository.folder, "remote") or "").split() or ["origin"]
    remote = "origin" if "origin" in remotes else remotes[0]
    name = re.split(r"[~^]", revision)[0]
    first, _, branch = name.partition("/")
    if first in remotes and branch:
        wanted = [first, f"+{branch}:refs/remotes/{name}"]
    elif repository.commit(name) or re.fullmatch(r"[0-9a-f]{7,39}|-.*|", name):
        wanted = [remote]
    elif re.fullmatch(r"[0-9a-f]{40,64}", name):
        wanted = [remote, name]
    else:
        wanted = [remote, "tag", name] if re.match(r"v?\d", name) else [remote, f"{name}:{name}"]
    return f"Fetch it with `git fetch --unshallow {shlex.join(wanted)}`."
