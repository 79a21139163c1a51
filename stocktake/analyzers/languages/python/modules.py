"""Which file a Python import names, judged from the layout alone."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from stocktake.workspace.tree import Tree

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
# These two are new to the standard library, and a project for an older Python may have its own.
_STANDARD = sys.stdlib_module_names - {"compression", "profiling"}
_SOURCE_FOLDERS = ("src", "lib", "python")
# Packages under these are copies or samples: only code beside them can import them.
_ASIDE = re.compile(
    r"tests?|testing|testdata|fixtures|examples?|samples?|docs?|build|dist|templates?"
    r"|_?vendor(ed)?|third_party|node_modules|site-packages"
).fullmatch


class _Layout:
    """The folders that a set of files would put on `sys.path` once installed."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.folders: set[str] = set()  # those with Python code somewhere below
        projects: set[str] = set()
        children: dict[str, set[str]] = defaultdict(set)
        for path in paths:
            folder, _, name = path.rpartition("/")
            if name in _MANIFESTS:
                projects.add(folder)
            if name.endswith(".py"):
                children[folder].add(name[:-3])
                while folder and folder not in self.folders:
                    self.folders.add(folder)
                    folder, name = posixpath.split(folder)
                    children[folder].add(name)
        self.roots: dict[str, list[str]] = defaultdict(list)  # by top-level name
        for project in sorted(projects):
            if not any(map(_ASIDE, project.split("/"))):
                for root in _with_source_folders(project):
                    for name in children.get(root, ()):
                        if not _ASIDE(name):
                            self.roots[name].append(root)


def _with_source_folders(folder: str) -> list[str]:
    return [folder, *(posixpath.join(folder, name) for name in _SOURCE_FOLDERS)]


def _ancestors(folder: str) -> Iterator[str]:
    """The folder and those above it, up to the analysed one or the top of the workspace."""
    yield folder
    while folder and posixpath.basename(folder) != "..":
        folder = posixpath.dirname(folder)
        yield folder


class Modules:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._inside = _Layout(tree.files)
        self._found: dict[tuple[str, str], str | None] = {}
        self._search_paths: dict[str, list[str]] = {}
        self._under = cache(self._look_under)
        self._is_package = cache(self._has_init_file)

    def resolve(self, importer: str, module: str) -> str | None:
        """A module's file, a package's `__init__.py`, or a namespace package's folder + "/"."""
        key = (importer.rpartition("/")[0], module)
        if key not in self._found:
            self._found[key] = self._relative(*key) if module[:1] == "." else self._absolute(*key)
        found = self._found[key]
        # `import redis` in redis.py means the library.
        return None if found == importer and "." not in module and self._is_plain(found) else found

    def layout(self) -> list[str]:
        """All that `resolve` goes by."""
        tree = self._tree
        paths = (*tree.files, *tree.links, *tree.outside)
        return [ascii(tree.root.name), *(path for path in paths if path.endswith((".py", *_MANIFESTS)))]

    def dotted_name(self, path: str) -> str:
        """The name that a file is imported by, which is its `__name__`."""
        folder = posixpath.dirname(path)
        packages = [above for above in _ancestors(folder) if self._is_package(above)]
        root = posixpath.dirname(packages[-1]) if packages else folder
        for above in _ancestors(root):
            top = path[len(above) :].lstrip("/").partition("/")[0].removesuffix(".py")
            if above in self._inside.roots.get(top, ()) or posixpath.basename(above) == "src":
                root = above
                break
        name = path[len(root) :].lstrip("/").removesuffix(".py").replace("/", ".")
        return name.removesuffix(".__init__")

    @cached_property
    def _outside(self) -> _Layout:
        return _Layout(self._tree.outside)

    @staticmethod
    def _is_plain(path: str) -> bool:
        return posixpath.basename(path) != "__init__.py"

    def _has_init_file(self, folder: str) -> bool:
        return self._tree.join(folder, "__init__.py") in self._tree

    def _relative(self, folder: str, module: str) -> str | None:
        name = module.lstrip(".")
        base = self._tree.join(folder, "../" * (len(module) - len(name) - 1) + ".")
        return self._under(base, name)

    def _absolute(self, folder: str, module: str) -> str | None:
        top = module.partition(".")[0]
        if top in _STANDARD:
            return None
        namespace = None
        for root in self._roots(folder, top):
            found = self._under(root, module)
            if found and not found.endswith("/"):
                return found
            if found and (top != module or self._may_be_namespace(root, top)):
                namespace = namespace or found
        return namespace

    def _may_be_namespace(self, root: str, top: str) -> bool:
        """A bare folder loses to an installed library of its name, so `mcp/` is not `mcp`."""
        below = self._tree.join(root, top) + "/"
        return any(folder.startswith(below) and self._is_package(folder) for folder in self._inside.folders)

    def _roots(self, folder: str, top: str) -> Iterator[str]:
        yield from self._search_path(folder)
        yield from self._inside.roots.get(top, ())
        yield from self._outside.roots.get(top, ())
        if self._is_package(""):  # the analysed folder is itself part of a package
            above = ".."
            while self._is_package(above):
                above += "/.."
            yield above

    def _search_path(self, folder: str) -> list[str]:
        """Where a script, or a test runner started above it, would look: never inside a package."""
        if folder not in self._search_paths:
            roots: list[str] = []
            for above in reversed(list(_ancestors(folder))):
                is_project = any(self._tree.join(above, name) in self._tree for name in _MANIFESTS)
                if is_project or not self._is_package(above):
                    roots[:0] = _with_source_folders(above) if is_project or not above else [above]
                elif posixpath.basename(above) != "src":
                    break
            self._search_paths[folder] = [
                root for root in roots if not root or root[:2] == ".." or root in self._inside.folders
            ]
        return self._search_paths[folder]

    def _look_under(self, root: str, module: str) -> str | None:
        base = self._tree.join(root, module.replace(".", "/") or ".")
        package = self._tree.join(base, "__init__.py")
        if package in self._tree:
            return package
        if module and base + ".py" in self._tree:
            return base + ".py"
        layout = self._outside if base.startswith("..") else self._inside
        return base + "/" if base in layout.folders else None
