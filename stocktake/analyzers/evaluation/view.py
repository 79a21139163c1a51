"""All that an evaluation may ask about the project. Its result rests on these answers alone."""

import importlib
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, cast

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.evaluation.namespace import Namespace
from stocktake.analyzers.evaluation.values import Site
from stocktake.analyzers.languages.grammars import grammar_of, language_of
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role
from stocktake.workspace.diagnostics import Diagnostic
lazy from stocktake.analyzers.manifests import Manifest

Question = tuple[str | int | tuple[str, ...], ...]  # a method's name, then its arguments
_UNANSWERED = object()


def question[Method: Callable[..., Any]](method: Method) -> Method:
    """Asked once and kept, in order. The asker must not change the answer."""

    @wraps(method)
    def ask(view: View, *args: Any) -> Any:
        key = (method.__name__, *args)
        answer = view.answers.setdefault(key, _UNANSWERED)
        if answer is _UNANSWERED:
            answer = view.answers[key] = method(view, *args)
        return answer

    return cast("Method", ask)


def site_at(path: str, number: int) -> Site:
    """A place in an answer. Its line is allowed to move, as one in lowered code is."""
    line = ir.Line(number)
    line.path = path
    return Site(path, line)


class View:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.join = project.tree.join
        self.answers: dict[Question, Any] = {}
        self.namespaces: dict[str, list[Namespace]] = {}
        self.diagnostics: set[Diagnostic] = set()  # the evaluation's own

    def namespace(self, *paths: str) -> Namespace:
        """For the names that these files declare or export."""
        made = Namespace()
        for path in paths:
            self.namespaces.setdefault(path, []).append(made)
        return made

    @question
    def code(self, path: str) -> ir.Lazily[Any] | None:
        """A file in the intermediate form, or None if it can't be read."""
        source, grammar = self._project.source(path), grammar_of(path)
        if source is None or grammar is None:
            return None
        lowering = importlib.import_module(f"stocktake.analyzers.languages.{language_of(path)}.lowering")
        return ir.Lazily(lambda: lowering.lower_module(grammar, source))

    @question
    def text(self, path: str) -> str | None:
        return self._project.tree.text(path)

    @question
    def is_listed(self, path: str) -> bool:
        return path in self._project.tree

    @question
    def is_readable(self, path: str) -> bool:
        return self._project.tree.content_id(path) is not None

    @question
    def role(self, path: str) -> Role | None:
        return self._project.roles.get(path)

    @question
    def files_below(self, folder: str) -> Sequence[str]:
        """Relative to the folder."""
        return self._below(folder)

    @question
    def files_in(self, folder: str, suffix: str) -> Sequence[str]:
        """Relative to the folder."""
        return [name for name in self._below(folder) if name.endswith(suffix) and "/" not in name]

    @question
    def sources_below(self, folder: str) -> Sequence[str]:
        return [path for path in self._sources() if path.startswith(folder + "/")]

    @question
    def resolve_module(self, importer: str, module: str) -> str | None:
        return self._project.resolve_module(importer, module)

    @question
    def python_name(self, path: str) -> str:
        return str(self._project.modules("python").dotted_name(path))

    @question
    def manifests(self) -> Sequence[Manifest]:
        return self._project.manifests

    @question
    def importers(self, module: str) -> Sequence[str]:
        """The source files that import a module by this name."""
        facts = self._project.facts
        return [
            path for path in self._sources() if any(item.module == module for item in facts[path].imports)
        ]

    @question
    def is_used_with(self, library: str, name: str) -> bool:
        """Whether some file that imports from a library has a name in it."""
        project = self._project
        return any(
            name.encode() in (project.source(path) or b"")
            for path, facts in project.facts.items()
            if any(library in item.module for item in facts.imports)
        )

    @question
    def definitions_spelling(self, texts: tuple[str, ...], fewest: int) -> Sequence[Site]:
        """The definitions with at least so many of these strings in their own code."""
        wanted = set(texts)
        return [
            site_at(path, definition.line)
            for path, facts in self._project.facts.items()
            for definition in facts.definitions
            if len(definition.text_lines) >= fewest and len(wanted.intersection(definition.texts)) >= fewest
        ]

    def _sources(self) -> list[str]:
        return [path for path in self._project.facts if self._project.roles[path] is Role.SOURCE]

    def _below(self, folder: str) -> list[str]:
        tree = self._project.tree
        paths = tree.outside if folder.startswith("..") else tree.files
        if not folder:
            return paths
        # Both lists are sorted, and "0" is the character after "/".
        within = paths[bisect_left(paths, folder + "/") : bisect_left(paths, folder + "0")]
        return [path[len(folder) + 1 :] for path in within]
