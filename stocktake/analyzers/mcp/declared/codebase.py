"""Finding declarations by name. A file is parsed only once a name leads to it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from stocktake.analyzers.languages.nodes import line_of
from stocktake.analyzers.mcp.declared.nodes import ancestors
from stocktake.analyzers.mcp.declared.outline import Outline, only_for_tests
from stocktake.analyzers.mcp.declared.syntax import Code, Declaration
from stocktake.workspace.tree import Tree

_MANIFEST = re.compile(r"(^|/)(Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|[^/]+\.csproj)$").search
_WORDS = re.compile(rb"[A-Za-z_]\w*").findall
_IMPORT_LINES = re.compile(rb"(?:use|import) [^;\n]*").findall
_NOT_CODE = ("comment", "string_content", "string_fragment", "string_literal_content")
_IMPORTS = ("use_declaration", "import", "import_declaration", "using_directive")


class Codebase:
    def __init__(self, tree: Tree, sources: dict[str, bytes]) -> None:
        self.tree = tree
        self.sources = sources
        self._outlines: dict[str, Outline] = {}
        self._named: dict[str, list[Declaration]] = {}
        self._nearest: dict[tuple[str, str], list[Declaration]] = {}
        self._members: dict[Declaration, list[Declaration]] = {}
        self._imports: dict[str, list[set[str]]] = {}
        self._said: dict[tuple[str, str], bool] = {}
        self._matching: dict[str, list[str]] = {}
        self._manifests: dict[str, list[str]] = defaultdict(list)
        for path in filter(_MANIFEST, tree.files):
            self._manifests[posixpath.dirname(path)].append(path)

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = Outline(path, self.sources[path])
        return self._outlines[path]

    def code(self, declared: Declaration) -> Code | None:
        return self.outline(declared.path).code(declared)

    def module(self, path: str) -> str:
        """The folder of the nearest build file."""
        while path and (path := posixpath.dirname(path)) not in self._manifests:
            pass
        return path

    def build_text(self, module: str) -> str:
        return "\n".join(self.tree.text(path) or "" for path in self._manifests.get(module, ()))

    def says(self, path: str, pattern: str) -> bool:
        if (path, pattern) not in self._said:
            self._said[path, pattern] = re.search(pattern.encode(), self.sources[path]) is not None
        return self._said[path, pattern]

    def matching(self, pattern: str) -> list[str]:
        if pattern not in self._matching:
            self._matching[pattern] = [path for path in self.sources if self.says(path, pattern)]
        return self._matching[pattern]

    def mentioning(self, word: str) -> list[str]:
        return self._files_by_word.get(word.encode(), [])

    def occurrences(self, pattern: str, paths: Iterable[str]) -> Iterator[tuple[str, Node]]:
        """Where a pattern starts in shipped code: not in a comment, a string, an import or a test module."""
        for path in paths:
            for found in re.finditer(pattern.encode(), self.sources[path]):
                node = self.outline(path).root.descendant_for_byte_range(found.start(), found.start() + 1)
                if node and not node.type.endswith(_NOT_CODE) and not any(map(_left_out, ancestors(node))):
                    yield path, node

    def uses(self, word: str) -> Iterator[tuple[str, Node]]:
        """Each mention of a name, other than its declaration."""
        declared = {(found.path, found.line) for found in self.named(word)}
        for path, node in self.occurrences(rf"\b{re.escape(word)}\b", self.mentioning(word)):
            if (path, line_of(node)) not in declared:
                yield path, node

    def named(self, name: str) -> list[Declaration]:
        if name not in self._named:
            self._named[name] = [
                d for path in self.mentioning(name) for d in self.outline(path).all if d.name == name
            ]
        return self._named[name]

    def nearest(self, name: str, path: str) -> list[Declaration]:
        """The declarations of a name, from the one most likely meant in a file."""
        if len(self.named(name)) < 2:
            return self.named(name)
        if (name, path) not in self._nearest:
            imported = {word for line in self._imports_of(path) if name in line for word in line}

            def closeness(found: Declaration) -> tuple[bool, bool, int, int]:
                steps = posixpath.splitext(found.path)[0].split("/")
                shared = len(posixpath.commonpath([found.path, path]))
                near = self.module(found.path) == self.module(path)
                return found.path == path, near, len(imported.intersection(steps)), shared

            self._nearest[name, path] = sorted(self.named(name), key=closeness, reverse=True)
        return self._nearest[name, path]

    def _imports_of(self, path: str) -> list[set[str]]:
        if path not in self._imports:
            lines = _IMPORT_LINES(self.sources[path])
            self._imports[path] = [{word.decode() for word in _WORDS(line)} for line in lines]
        return self._imports[path]

    def type(self, name: str, path: str) -> Declaration | None:
        found = [d for d in self.nearest(name, path) if d.kind == "type" and d.node.type != "impl_item"]
        return found[0] if found else None

    def pieces(self, type_: Declaration) -> list[Declaration]:
        """A type with its other `partial` parts or `impl` blocks."""
        if "partial" not in type_.modifiers and not type_.path.endswith(".rs"):
            return [type_]
        whole = self.type(type_.name, type_.path)
        others = [d for d in self.named(type_.name) if d.kind == "type" and d is not type_]
        return [type_, *(d for d in others if "partial" in d.modifiers or self.type(d.name, d.path) is whole)]

    def lineage(self, type_: Declaration) -> list[Declaration]:
        found = self.pieces(type_)
        for piece in found:
            bases = [self.type(base.name, piece.path) for base in piece.bases]
            found += [base for base in bases if base and base not in found]
        return found

    def members(self, type_: Declaration) -> list[Declaration]:
        if type_ not in self._members:
            self._members[type_] = [member for piece in self.lineage(type_) for member in piece.members]
        return self._members[type_]

    def concrete(self, type_: Declaration) -> list[Declaration]:
        """The type and its descendants, as far as they can have instances."""
        found = [self.type(type_.name, type_.path) or type_]
        for parent in found:
            for path in self.mentioning(parent.name):
                heirs = [d for d in self.outline(path).all if any(b.name == parent.name for b in d.bases)]
                wholes = dict.fromkeys(self.type(heir.name, path) or heir for heir in heirs)
                found += [whole for whole in wholes if whole not in found]
        return [d for d in found if not d.modifiers & {"abstract", "interface", "trait"}]

    @cached_property
    def _files_by_word(self) -> dict[bytes, list[str]]:
        index: dict[bytes, list[str]] = defaultdict(list)
        for path, source in self.sources.items():
            for word in set(_WORDS(source)):
                index[word].append(path)
        return index


def _left_out(node: Node) -> bool:
    return node.type in _IMPORTS or (node.type.endswith("_item") and only_for_tests(node))
