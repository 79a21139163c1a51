"""A project as the analyzers see it: its files, their roles and their facts."""

import importlib
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from tree_sitter import Node

from stocktake.analyzers import reading
from stocktake.analyzers.facts import FileFacts
from stocktake.analyzers.languages.grammars import grammar_of, language_of, parse
from stocktake.analyzers.roles import Layout, Role, chosen_roles
from stocktake.analyzers.shipping import also_shipped
from stocktake.analyzers.sources import prepare, says_generated
from stocktake.workspace.cache import digest
from stocktake.workspace.diagnostics import Diagnostic
from stocktake.workspace.storage import Refused
from stocktake.workspace.tree import Tree
lazy from stocktake.analyzers.manifests import Manifest, read_manifests

_READ_AT_ONCE = {Role.SOURCE, Role.TEST, Role.SCRIPT, Role.EXAMPLE, Role.GENERATED}
_NO_MODULES = {
    "java",
    "kotlin",
    "csharp",
}  # imports name packages, which files declare: see graph/packages.py


class _Roles(dict[str, Role]):
    def __missing__(self, path: str) -> Role:
        """Code in the workspace around the analysed folder is followed, but yields no findings."""
        if not path.startswith("../"):
            raise KeyError(path)
        return Role.VENDORED


class Project:
    def __init__(self, tree: Tree, progress: reading.Progress | None = None) -> None:
        self.tree = tree
        self.settings = tree.settings
        self.diagnostics: list[Diagnostic] = []
        layout = Layout(tree)
        self._chosen = chosen_roles(tree)
        self.roles = _Roles(layout.roles() | self._chosen)
        self._progress = progress
        self._lines: dict[str, list[str]] = {}
        self._parsed: dict[str, tuple[bytes, Node]] = {}
        self._modules: dict[str, Any] = {}
        self._resolved: dict[tuple[str, str], str | None] = {}
        self.facts = self._read_facts(path for path, role in self.roles.items() if role in _READ_AT_ONCE)
        shipped = also_shipped(layout, self.roles, self.facts, self.resolve_module, self._commands)
        for path in shipped - self._chosen.keys():
            self.roles[path] = Role.SOURCE
        self._note_repositories()

    @cached_property
    def workspace_facts(self) -> dict[str, FileFacts]:
        """The facts of the files in other JavaScript packages of the workspace that the source loads."""
        found: dict[str, FileFacts] = {}
        fresh = {
            path: facts
            for path, facts in self.facts.items()
            if self.roles[path] is Role.SOURCE and language_of(path) == "javascript"
        }
        while fresh:
            loaded = {
                self.resolve_module(path, item.module) or ""
                for path, facts in fresh.items()
                for item in facts.imports
                if item.loads
            }
            fresh = self._read_facts(sorted(path for path in loaded - found.keys() if path.startswith("../")))
            found |= fresh
        return found

    def source(self, path: str) -> bytes | None:
        content = self.tree.read(path)
        try:
            return None if content is None else prepare(reading.suffix_of(path), content)[0]
        except Refused as refusal:
            self.diagnostics.append(refusal.at(path))
            return None

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = (self.source(path) or b"").decode().split("\n")
        return self._lines[path]

    def parsed(self, path: str) -> tuple[bytes, Node]:
        """A file's source and its syntax tree."""
        if path not in self._parsed:
            source = self.source(path) or b""
            self._parsed[path] = source, parse(grammar_of(path) or "", source).root_node
        return self._parsed[path]

    def derive[T](
        self, kind: str, function: Callable[[str, bytes], T], paths: Iterable[str], type: Any
    ) -> dict[str, T]:
        """`function(suffix, source)` for each path, cached by content. It must be pure and top-level."""
        return reading.derive(self.tree, kind, function, paths, type, self._progress)

    def resolve_module(self, importer: str, module: str) -> str | None:
        key = (importer, module)
        if key not in self._resolved:
            language = language_of(importer)
            self._resolved[key] = (
                self.modules(language).resolve(importer, module)
                if language and language not in _NO_MODULES
                else None
            )
        return self._resolved[key]

    def modules(self, language: str) -> Any:
        if language not in self._modules:
            self._modules[language] = _part_of(language, "modules").Modules(self.tree)
        return self._modules[language]

    @cached_property
    def manifests(self) -> list[Manifest]:
        return read_manifests(self.tree, self.roles)

    def _commands(self) -> set[str]:
        """The files that the manifests install as commands."""
        files = (
            entry.target
            if manifest.ecosystem == "npm"
            else self.modules("python").resolve(manifest.path, entry.target.partition(":")[0])
            for manifest in self.manifests
            if manifest.ecosystem in ("npm", "python")
            for entry in manifest.entries
            if entry.command
        )
        return set(filter(None, files))

    def _read_facts(self, paths: Iterable[str]) -> dict[str, FileFacts]:
        found = self.derive("facts", _facts_of_source, filter(grammar_of, paths), tuple[FileFacts, bool])
        self._mark_generated({path: generated for path, (_, generated) in found.items()})
        for path, (facts, _) in found.items():
            if facts.unparsed_line:
                message = f"Not fully parsed, from line {facts.unparsed_line}. What could be read was used."
                self.diagnostics.append(Diagnostic("not-fully-parsed", path, message))
        return {path: facts for path, (facts, _) in found.items()}

    def _mark_generated(self, says_so: dict[str, bool]) -> None:
        source = [path for path in says_so if self.roles.get(path) is Role.SOURCE]
        generated = [path for path in source if says_so[path] and path not in self._chosen]
        if 2 * len(generated) <= len(source):  # else the generated code is the product
            self.roles.update(dict.fromkeys(generated, Role.GENERATED))

    def _note_repositories(self) -> None:
        for path in self.tree.repositories:
            if not any(file.startswith(f"{path}/") for file in self._chosen):
                message = "Another repository, so taken as vendored. List it in roles.source to analyse it."
                self.diagnostics.append(Diagnostic("submodule", path, message))


def _part_of(language: str, part: str) -> Any:
    return importlib.import_module(f"stocktake.analyzers.languages.{language}.{part}")


def _facts_of_source(suffix: str, source: bytes) -> tuple[FileFacts, bool]:
    name = f"file{suffix}"
    facts: FileFacts = _part_of(language_of(name) or "", "facts").read_facts(grammar_of(name), source)
    facts.content_id = digest(source)
    return facts, says_generated(source)
