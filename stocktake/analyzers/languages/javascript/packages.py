"""What package.json says about where modules are: `exports`, `imports`, `main` and workspaces."""

import json
import posixpath
from collections.abc import Mapping
from functools import cached_property
from typing import Any

lazy import yaml
lazy from pathspec import GitIgnoreSpec

from stocktake.analyzers.documents import string, strings_in, table, table_at
from stocktake.workspace.diagnostics import Diagnostic
from stocktake.workspace.tree import Tree

DEPENDENCY_FIELDS = ("dependencies", "peerDependencies", "optionalDependencies", "devDependencies")
# What runs under Node comes first; these conditions serve only where nothing else is there.
_LAST_CONDITIONS = frozenset({"types", "typings", "browser", "react-native", "worker", "workerd", "deno"})


def split_specifier(specifier: str) -> tuple[str, str]:
    """`@scope/name/sub` is the subpath `./sub` of the package `@scope/name`."""
    parts = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:length]), "/".join([".", *parts[length:]])


def targets_of(value: object) -> list[str]:
    """The paths in a tree of conditions and fallbacks, best first."""
    found, pending = [], [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, dict):
            pending += [value[key] for key in sorted(value, key=_LAST_CONDITIONS.__contains__)][::-1]
        elif isinstance(value, list):
            pending += value[::-1]
    return found


def match_pattern(patterns: Mapping[str, object], key: str) -> list[str]:
    """The targets of the exact key, or else of the `*` pattern with the longest prefix that fits."""
    if key in patterns:
        return targets_of(patterns[key])
    for pattern in sorted(patterns, key=lambda pattern: (-pattern.find("*"), -len(pattern))):
        prefix, star, suffix = pattern.partition("*")
        if star and key.startswith(prefix) and key[len(prefix) :].endswith(suffix):
            matched = key[len(prefix) : len(key) - len(suffix)]
            return [target.replace("*", matched) for target in targets_of(patterns[pattern])]
    return []


def subpaths(package: Mapping[str, Any]) -> dict[str, object]:
    """`exports` in its long form, keyed by subpath."""
    exports = package.get("exports")
    if any(key.startswith(".") for key in table(exports)):
        return table(exports)
    return {".": exports} if exports else {}


def main_targets(package: Mapping[str, Any]) -> list[str]:
    return strings_in([package.get(field) for field in ("source", "main", "module", "types")])


def report_unparsed(tree: Tree, path: str) -> None:
    message = "It does not parse, so imports that depend on it were not followed."
    tree.diagnostics.add(Diagnostic("bad-manifest", path, message))


class Packages:
    """The packages in and around the analysed folder. A package is named by its folder."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._documents: dict[str, dict[str, Any]] = {}
        self._members: dict[str, dict[str, str]] = {}
        self._holders: dict[str, list[str]] = {}
        self._ancestors: dict[str, list[str]] = {}

    def document(self, folder: str) -> dict[str, Any]:
        if folder not in self._documents:
            try:
                document = json.loads(self._tree.text(posixpath.join(folder, "package.json")) or "{}")
            except ValueError, RecursionError:
                document = {}  # the manifest reader reports it
            self._documents[folder] = table(document)
        return self._documents[folder]

    def ancestors(self, folder: str) -> list[str]:
        """The folder and those above it, nearest first, up to the root of the workspace."""
        if folder not in self._ancestors:
            chain = [folder]
            while chain[-1] and posixpath.basename(chain[-1]) != "..":
                chain.append(posixpath.dirname(chain[-1]))
            levels = range(chain[-1].count("..") + 1, self._height + 1)
            self._ancestors[folder] = chain + ["/".join([".."] * level) for level in levels]
        return self._ancestors[folder]

    def around(self, folder: str) -> list[str]:
        """The packages that hold a folder, nearest first."""
        if folder not in self._holders:
            above = self.ancestors(folder)
            self._holders[folder] = [
                each for each in above if posixpath.join(each, "package.json") in self._tree
            ]
        return self._holders[folder]

    def find(self, folder: str, name: str) -> str | None:
        """The package that `name` means to a file in `folder`, unless it comes from a registry."""
        for holder in self.around(folder):
            package = self.document(holder)
            versions = strings_in([table(package.get(field)).get(name) for field in DEPENDENCY_FIELDS])
            protocol, _, place = versions[0].partition(":") if versions else ("", "", "")
            if protocol in ("file", "link", "portal") or (protocol == "workspace" and place.startswith(".")):
                return self._tree.join(holder, place)
            if protocol == "npm":
                return None
            if package.get("name") == name and (package.get("exports") or not versions):
                return holder
        for root in self.ancestors(folder):
            if name in self._members_of(root):
                return self._members_of(root)[name]
        return None

    def version(self, folder: str, name: str, written: str) -> str:
        """A dependency's version, looked up if it is in one of pnpm's catalogs."""
        protocol, _, catalog = written.partition(":")
        for root in self.ancestors(folder) if protocol == "catalog" else ():
            settings = self._pnpm_workspace(root)
            versions = table_at(settings, "catalogs", catalog or "default") or table_at(settings, "catalog")
            if version := string(versions.get(name)):
                return version
        return written

    @cached_property
    def _height(self) -> int:
        return max((path.count("../") for path in self._tree.outside), default=0)

    @cached_property
    def _manifests(self) -> list[str]:
        paths = (*self._tree.files, *self._tree.outside)
        return [p for p in paths if posixpath.basename(p) == "package.json" and "node_modules/" not in p]

    def _members_of(self, root: str) -> dict[str, str]:
        if root not in self._members:
            folders = map(posixpath.dirname, self._member_manifests(root))
            named = [(string(self.document(folder).get("name")), folder) for folder in folders]
            self._members[root] = {name: folder for name, folder in reversed(named) if name}
        return self._members[root]

    def _member_manifests(self, root: str) -> list[str]:
        globs = self._workspace_globs(root)
        if not globs:
            return []
        lines = []
        for glob in globs:
            pattern = self._tree.join(root, posixpath.join(glob.removeprefix("!"), "package.json"))
            lines.append(("!/" if glob.startswith("!") else "/") + pattern)
        try:
            return list(map(str, GitIgnoreSpec.from_lines(lines).match_files(self._manifests)))
        except ValueError:  # not a glob, so the package manager finds no members either
            return []

    def _workspace_globs(self, root: str) -> list[str]:
        declared = self.document(root).get("workspaces")
        globs = strings_in(table(declared).get("packages", declared))
        return globs + strings_in(self._pnpm_workspace(root).get("packages"))

    def _pnpm_workspace(self, root: str) -> dict[str, Any]:
        path = posixpath.join(root, "pnpm-workspace.yaml")
        if path not in self._documents:
            self._documents[path] = {}
            if text := self._tree.text(path):
                try:
                    self._documents[path] = table(yaml.safe_load(text))
                except yaml.YAMLError, ValueError, RecursionError:
                    report_unparsed(self._tree, path)
        return self._documents[path]
