"""Where each dependency is imported."""

import posixpath
import sys
from collections.abc import Iterator

from msgspec import Struct

from stocktake.analyzers.facts import Import
from stocktake.analyzers.languages.grammars import language_of
from stocktake.analyzers.manifests.import_names import canonical, other_names, owners
from stocktake.analyzers.manifests.records import Ecosystem, Manifest
from stocktake.analyzers.roles import Role
from stocktake.workspace.diagnostics import Diagnostic
lazy from stocktake.analyzers.project import Project

_ECOSYSTEMS: dict[str | None, Ecosystem] = {
    "python": "python",
    "javascript": "npm",
    "go": "go",
    "rust": "cargo",
}


class Dependency(Struct, kw_only=True):
    name: str
    version: str
    ecosystem: Ecosystem
    dev: bool
    path: str
    line: int
    # The files that import it, shipped code first. None found does not mean unused:
    # commands, plugins and drivers are never imported, and not every language is read.
    used_in: list[str] = []


# Import name to the dependencies that provide it, for one ecosystem in one folder.
_Scopes = dict[tuple[Ecosystem, str], dict[str, list[Dependency]]]


def find_dependencies(project: Project) -> list[Dependency]:
    dependencies = []
    for manifest in project.manifests:
        project.diagnostics += [Diagnostic("bad-manifest", manifest.path, why) for why in manifest.problems]
        dependencies += _declared(manifest)
    scopes = _scopes(dependencies)
    for path in sorted(project.facts, key=lambda path: project.roles.get(path) is not Role.SOURCE):
        for dependency in _imported(project, scopes, path):
            if dependency.used_in[-1:] != [path]:
                dependency.used_in.append(path)
    return sorted(dependencies, key=lambda found: (found.path, found.dev, found.name.lower()))


def _declared(manifest: Manifest) -> list[Dependency]:
    """Each dependency once: for running, if any of the manifest's lists needs it for that."""
    found: dict[str, Dependency] = {}
    for needed in sorted(manifest.dependencies, key=lambda needed: needed.dev):
        dependency = Dependency(
            name=needed.name,
            version=needed.version,
            ecosystem=manifest.ecosystem,
            dev=needed.dev,
            path=manifest.path,
            line=needed.line,
        )
        found.setdefault(canonical(manifest.ecosystem, needed.name), dependency)
    # An extra such as `all = ["this-project[a,b]"]` is no dependency.
    found.pop(canonical(manifest.ecosystem, manifest.name or ""), None)
    return list(found.values())


def _scopes(dependencies: list[Dependency]) -> _Scopes:
    exact: _Scopes = {}
    other: _Scopes = {}
    for dependency in dependencies:
        ecosystem, folder = dependency.ecosystem, posixpath.dirname(dependency.path)
        if posixpath.basename(folder) == "requirements":
            folder = posixpath.dirname(folder)
        names = exact.setdefault((ecosystem, folder), {})
        names.setdefault(canonical(ecosystem, dependency.name), []).append(dependency)
        # Types are used beside the package that they describe.
        derived = names if ecosystem == "npm" else other.setdefault((ecosystem, folder), {})
        for name in other_names(ecosystem, dependency.name):
            derived.setdefault(name, []).append(dependency)
    return {scope: other.get(scope, {}) | names for scope, names in exact.items()}


def _imported(project: Project, scopes: _Scopes, path: str) -> Iterator[Dependency]:
    ecosystem = _ECOSYSTEMS.get(language_of(path))
    if ecosystem is None:
        return
    parts = path.split("/")
    folders = ("/".join(parts[:length]) for length in range(len(parts) - 1, -1, -1))
    visible = [scopes[ecosystem, folder] for folder in folders if (ecosystem, folder) in scopes]
    for imported in project.facts[path].imports if visible else ():
        if imported.module.startswith("."):
            continue
        for owner in owners(ecosystem, imported.module, imported.name):
            if providers := next((names[owner] for names in visible if owner in names), None):
                yield from (found for found in providers if _provides(project, path, imported, found, owner))
                break


def _provides(project: Project, path: str, imported: Import, dependency: Dependency, owner: str) -> bool:
    """A name that we derived does not count where the import means something else."""
    if dependency.ecosystem != "python" or owner == canonical("python", dependency.name):
        return True
    is_standard = owner == "test" or owner in sys.stdlib_module_names
    return not is_standard and project.resolve_module(path, imported.module) is None
