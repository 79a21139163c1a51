"""Which folder a Go import path means."""

import posixpath
import re

from stocktake.workspace.tree import Tree

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)


class Modules:
    """Every go.mod in the tree counts, which covers the members of a go.work and local replacements."""

    def __init__(self, tree: Tree) -> None:
        self._packages = {posixpath.dirname(path) for path in tree.files if path.endswith(".go")}
        self._roots: dict[str, list[str]] = {}
        for path in tree.files:
            if posixpath.basename(path) == "go.mod" and (match := _MODULE.search(tree.text(path) or "")):
                self._roots.setdefault(match[1], []).append(posixpath.dirname(path))
        for name in [] if "go.mod" in tree else _names_from_above(tree):
            self._roots.setdefault(name, []).append("")

    def resolve(self, importer: str, import_path: str) -> str | None:
        """The package's folder with a `/` after it, `./` for the top one, or None for a library."""
        parts = import_path.split("/")
        for length in range(len(parts), 0, -1):
            roots = self._roots.get("/".join(parts[:length]), [])
            for root in sorted(roots, key=lambda each: -len(posixpath.commonpath([each, importer]))):
                folder = "/".join(filter(None, (root, *parts[length:])))
                if folder in self._packages:
                    return (folder or ".") + "/"
        return None


def _names_from_above(tree: Tree) -> list[str]:
    """The import path of the analysed folder, by a go.mod above it."""
    names = []
    for path in tree.outside:
        if re.fullmatch(r"(\.\./)+go\.mod", path) and (match := _MODULE.search(tree.text(path) or "")):
            names.append("/".join((match[1], *tree.root.parts[-path.count("/") :])))
    return names
