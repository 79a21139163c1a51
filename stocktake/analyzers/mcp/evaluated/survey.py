"""What the search for one language's tools may ask, beyond what any evaluation may: where to start."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from stocktake.analyzers.evaluation.values import Site
from stocktake.analyzers.evaluation.view import View, question, site_at
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.languages.grammars import language_of
from stocktake.analyzers.mcp.evaluated.leads import Leads, find_leads
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role

_LAUNCHER = re.compile(r"(start|run|serve|server|main|cli)(?![a-z])(?!.*test)").match
_DECLARES = re.compile(rb"input_?schema[\"']?\s*[:=]|mcp\.(NewTool|Tool\{)", re.IGNORECASE).search


class Survey(View):
    def __init__(self, project: Project, graph: CallGraph, language: str, paths: list[str]) -> None:
        super().__init__(project)
        self.language = language
        self._graph = graph
        self._paths = paths

    @question
    def programs(self) -> Sequence[tuple[str, str]]:
        """Each program with the manifest that names it, or else with its own path."""
        manifests = self._project.manifests
        named = {entry.target: each.path for each in reversed(manifests) for entry in each.entries}
        return [(program, named.get(program, program)) for program in self._programs()]

    @question
    def leads(self, constructors: tuple[str, ...], registrars: tuple[str, ...]) -> Leads:
        return find_leads(self._graph, self._paths, constructors, registrars)

    @question
    def is_imported(self, path: str) -> bool:
        return path in self._imported

    @question
    def declarations(self) -> Sequence[tuple[str, Sequence[Site]]]:
        """The files that may hold something with a tool's shape, each with the lines that suggest it."""
        sources = ((path, self._project.source(path) or b"") for path in self._paths)
        return [
            (path, [site_at(path, at) for at, line in enumerate(source.split(b"\n"), 1) if _DECLARES(line)])
            for path, source in sources
            if _DECLARES(source)
        ]

    @question
    def first_file(self) -> str:
        return next(iter(self._paths), "")

    def _programs(self) -> list[str]:
        """What the manifests say to run or, if that is a bundle that is not here, a launcher script."""
        project, language, paths = self._project, self.language, set(self._paths)
        if language == "go":
            return [
                path
                for path in sorted(paths)
                if any(each.name == "main" for each in project.facts[path].definitions)
            ]
        entries = [entry for manifest in project.manifests for entry in manifest.entries]
        targets = [
            entry.target
            for entry in sorted(entries, key=lambda entry: not entry.command)
            if entry.target in paths or (language == "python" and ":" in entry.target)
        ]
        return list(dict.fromkeys(targets)) or [
            path
            for path in project.facts
            if project.roles[path] is Role.SCRIPT
            and language_of(path) == language
            and _LAUNCHER(posixpath.basename(path))
        ]

    @cached_property
    def _imported(self) -> set[str | None]:
        resolve = self._project.resolve_module
        found = set()
        for path in self._paths:
            for item in self._project.facts[path].imports:
                found.add(resolve(path, item.module))
                if path.endswith(".py") and item.name not in ("", "*"):
                    found.add(
                        resolve(path, f"{item.module}{'' if item.module.endswith('.') else '.'}{item.name}")
                    )
        return found | {posixpath.join(posixpath.dirname(path or ""), "__init__.py") for path in found}
