"""What the project says about the places in a history. Its code is read only if the history names some."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stocktake.stepback.attempts import Attempt, Change
from stocktake.workspace.layout import MANIFESTS
lazy from stocktake.analyzers.facts import Kind
lazy from stocktake.analyzers.graph.calls import CallGraph
lazy from stocktake.analyzers.manifests import Manifest, read_manifests
lazy from stocktake.analyzers.project import Project
lazy from stocktake.analyzers.roles import Layout, is_code
lazy from stocktake.workspace.cache import Cache, cache_folder
lazy from stocktake.workspace.tree import Tree


class Function(NamedTuple):
    path: str
    line: int
    name: str


class Codebase:
    """With no tree, the history is not about the folder that we are in, and every answer is empty."""

    def __init__(self, root: Path, tree: Tree | None = None, edited: frozenset[str] = frozenset()) -> None:
        self.root = root
        self.tree = tree
        self._edited = edited

    def has(self, path: str) -> bool:
        return self.tree is not None and path in self.tree

    @cached_property
    def manifests(self) -> list[Manifest]:
        """Those above an edited file, nearest first."""
        if self.tree is None:
            return []
        folders = {folder.as_posix() for path in self._edited for folder in Path(path).parents} | {"."}
        found = read_manifests(self.tree, Layout(self.tree).roles())
        above = [manifest for manifest in found if (posixpath.dirname(manifest.path) or ".") in folders]
        return sorted(above, key=lambda manifest: -manifest.path.count("/"))

    def edited_functions(self, attempt: Attempt) -> list[Function]:
        return list(map(self._function, self._edited_ids(attempt.changes)))

    def untouched_callees(self, attempts: list[Attempt]) -> list[Function]:
        """What the edited functions call in files that no attempt edited."""
        if (graph := self._graph) is None:
            return []
        touched = {path for attempt in attempts for path in attempt.files}
        edited = self._edited_ids([change for attempt in attempts for change in attempt.changes])
        callees = dict.fromkeys(callee for function in edited for callee in graph.callees(function))
        return [self._function(callee) for callee in callees if graph.path(callee) not in touched]

    def namesakes(self, attempts: list[Attempt]) -> list[tuple[Function, Function]]:
        """Each edited top-level function that is defined again, later or in a file of the same name."""
        if (graph := self._graph) is None:
            return []
        found = []
        for function in self._edited_ids([change for attempt in attempts for change in attempt.changes]):
            edited = self._function(function)
            stem = Path(edited.path).stem
            for path, module in graph.module_ids.items():
                if (
                    stem in path
                    and Path(path).stem == stem
                    and stem not in ("__init__", "index", "main", "mod")
                ):
                    found += [
                        (edited, self._function(other))
                        for other in graph.children(module)
                        if graph.definition(other).name == edited.name
                        and not graph.definition(other).decorators
                        and (path != edited.path or other > function)
                    ]
        return found

    @cached_property
    def _graph(self) -> CallGraph | None:
        if self.tree is None:
            return None
        if not any(is_code(path) and path in self.tree for path in self._edited):
            return None
        graph = CallGraph(Project(self.tree))
        self.tree.save_stamps()
        return graph

    def _edited_ids(self, changes: list[Change]) -> list[int]:
        found: dict[int, None] = {}
        for change in changes:
            if self.has(change.path) and (line := self._line_now(change)) and (graph := self._graph):
                inner = graph.at(change.path, line)
                around = graph.enclosing(-1 if inner is None else inner)
                functions = [each for each in around if graph.definition(each).kind is Kind.FUNCTION]
                found.update(dict.fromkeys(functions[:1]))
        return list(found)

    def _line_now(self, change: Change) -> int:
        """Later edits move lines, so the text is a better guide than the number that was recorded."""
        text = (self.tree and self.tree.text(change.path)) or ""
        for ours, theirs in ((change.added, change.removed), (change.removed, change.added)):
            for line in ours.splitlines():
                if line.strip() and line not in theirs and text.count(line) == 1:
                    return text.count("\n", 0, text.index(line)) + 1
        return change.line

    def _function(self, function: int) -> Function:
        assert self._graph is not None
        place = self._graph.place(function)
        return Function(place.path, place.line, place.name)


@contextmanager
def open_codebase(root: Path, attempts: list[Attempt]) -> Iterator[Codebase]:
    named = frozenset(path for attempt in attempts for path in attempt.files)
    inside = [path for path in named if not os.path.isabs(path) and not path.startswith(("..", "~"))]
    if not attempts or not any(os.path.isfile(root / path) for path in (inside if named else MANIFESTS)):
        yield Codebase(root)
        return
    with closing(Cache(cache_folder(root))) as cache:
        yield Codebase(root, Tree(root, None, cache), named)
