"""Which file a JavaScript or TypeScript specifier means."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache

from stocktake.analyzers.documents import table
from stocktake.analyzers.languages.javascript.packages import (
    Packages,
    main_targets,
    match_pattern,
    split_specifier,
    subpaths,
)
from stocktake.analyzers.languages.javascript.tsconfig import Configs
from stocktake.workspace.tree import Tree

_CODE_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
_SUFFIXES = (*_CODE_SUFFIXES, ".json", ".d.ts")
_COMPILED_FROM = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_OUTPUT_SUFFIX = re.compile(r"(\.d\.[cm]?ts|\.[cm]?js)$")
_OUTPUT_FOLDERS = frozenset({"dist", "build", "out", "lib", "esm", "cjs"})
_FORMAT_FOLDERS = frozenset({"esm", "cjs", "es", "mjs", "commonjs", "module", "node", "types", "src"})
_SOURCE_FOLDERS = ("src", "source", "", "lib")
_CONFIGS = ("tsconfig.json", "jsconfig.json")
_BUILD_CONFIGS = ("tsconfig.build.json", "tsconfig.json")


class Modules:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.packages = Packages(tree)
        self._configs = Configs(tree, self._extended_config)
        # Many files import the same thing, from the same folder or by another way.
        self._module = cache(self._find_module)
        self._bare = cache(self._find_bare)
        self._config_of = cache(self._find_config)

    def resolve(self, importer: str, specifier: str) -> str | None:
        """The file that `importer` gets, or None for a library, a built-in module or a missing file."""
        folder = posixpath.dirname(importer)
        specifier = specifier.partition("?")[0]
        if not specifier or specifier.startswith(("/", "node:", "bun:")):
            return None
        return (
            self._relative(importer, specifier) if _is_relative(specifier) else self._bare(folder, specifier)
        )

    def entry(self, package: str, targets: list[str]) -> str | None:
        """The first file that some paths in a package.json lead to: its source, if that is there."""
        return next(filter(None, (self._target(package, target) for target in targets)), None)

    def _find_bare(self, folder: str, specifier: str) -> str | None:
        return (
            self._aliased(folder, specifier)
            or self._private_import(folder, specifier)
            or self._from_package(folder, specifier)
        )

    def _target(self, package: str, target: str) -> str | None:
        path = self._tree.join(package, target)
        built = self._file(path) or self._index(path)
        # A committed lib/ is as likely to be written by hand as to be built.
        if built and target.removeprefix("./").startswith("lib/"):
            return next((s for s in self._sources(package, path) if s.endswith((".ts", ".tsx"))), built)
        return next(self._sources(package, path), built)

    def _relative(self, importer: str, specifier: str) -> str | None:
        path = self._tree.join(posixpath.dirname(importer), specifier)
        if specifier.rpartition("/")[2] in ("", ".", ".."):
            return self._folder(path)
        # Node gives a JavaScript file the very file that it names, even beside a TypeScript one.
        if posixpath.splitext(importer)[1] in _COMPILED_FROM and path in self._tree:
            return path
        return self._module(path)

    def _find_module(self, path: str) -> str | None:
        if found := self._file(path) or self._folder(path):
            return found
        holders = self.packages.around(posixpath.dirname(path))
        return next(self._sources(holders[0], path), None) if holders else None

    def _first_present(self, paths: Iterable[str]) -> str | None:
        return next(filter(self._tree.__contains__, paths), None)

    def _file(self, path: str) -> str | None:
        stem, suffix = posixpath.splitext(path)
        candidates = [stem + source for source in _COMPILED_FROM.get(suffix, ())]
        candidates += [path, *(path + added for added in _SUFFIXES)]
        if suffix == ".js":
            candidates += [stem + ".jsx", stem + ".d.ts"]
        return self._first_present(candidates)

    def _index(self, folder: str) -> str | None:
        return self._first_present(posixpath.join(folder, "index" + suffix) for suffix in _SUFFIXES)

    def _folder(self, folder: str) -> str | None:
        if posixpath.join(folder, "package.json") not in self._tree:
            return self._index(folder)
        return self.entry(folder, main_targets(self.packages.document(folder))) or self._index(folder)

    def _sources(self, package: str, built: str) -> Iterator[str]:
        """The files that `built` may have been compiled from, likeliest first."""
        for stem in self._source_stems(package, _OUTPUT_SUFFIX.sub("", built)):
            paths = [
                file + suffix for file in (stem, posixpath.join(stem, "index")) for suffix in _CODE_SUFFIXES
            ]
            if found := self._first_present([stem] if built.endswith(".json") else paths):
                yield found

    def _source_stems(self, package: str, stem: str) -> Iterator[str]:
        usual = [self._tree.join(package, folder or ".") for folder in _SOURCE_FOLDERS]
        for name in _BUILD_CONFIGS:
            config = posixpath.join(package, name)
            output, root = self._configs.build_folders(config) if config in self._tree else (None, None)
            if output and stem.startswith(output + "/"):
                for folder in usual if root is None else [root]:
                    yield posixpath.join(folder, stem[len(output) + 1 :])
        first, *rest = stem.removeprefix(package + "/").split("/")
        if first not in _OUTPUT_FOLDERS:
            return
        folders = [folder for folder in usual if folder != posixpath.join(package, first)]
        yield from (posixpath.join(folder, *rest) for folder in folders)
        if len(rest) > 1 and rest[0] in _FORMAT_FOLDERS:
            yield from (posixpath.join(folder, *rest[1:]) for folder in folders)

    def _find_config(self, folder: str) -> str | None:
        above = self.packages.ancestors(folder)
        return self._first_present(posixpath.join(place, name) for place in above for name in _CONFIGS)

    def _aliased(self, folder: str, specifier: str) -> str | None:
        config = self._config_of(folder)
        paths = self._configs.aliases(config, specifier) if config else []
        # An alias into node_modules only tells the compiler where a library's types are.
        return next(filter(None, (self._module(path) for path in paths if "node_modules/" not in path)), None)

    def _private_import(self, folder: str, specifier: str) -> str | None:
        holders = self.packages.around(folder) if specifier.startswith("#") else []
        if not holders:
            return None
        package = holders[0]
        for target in match_pattern(table(self.packages.document(package).get("imports")), specifier):
            found = (
                self._target(package, target) if _is_relative(target) else self._from_package(package, target)
            )
            if found:
                return found
        return None

    def _from_package(self, folder: str, specifier: str) -> str | None:
        name, subpath = split_specifier(specifier)
        package = self.packages.find(folder, name)
        if package is None:
            return None
        if exports := subpaths(self.packages.document(package)):
            return self.entry(package, match_pattern(exports, subpath))
        return self._folder(package) if subpath == "." else self._target(package, subpath)

    def _extended_config(self, config: str, specifier: str) -> str | None:
        folder = posixpath.dirname(config)
        targets = [specifier]
        if not _is_relative(specifier):
            name, subpath = split_specifier(specifier)
            package = self.packages.find(folder, name)
            if package is None:
                return None
            folder, targets = (
                package,
                [*match_pattern(subpaths(self.packages.document(package)), subpath), subpath],
            )
        endings = ("", ".json", "/tsconfig.json")
        return self._first_present(
            self._tree.join(folder, target + end) for target in targets for end in endings
        )


def _is_relative(specifier: str) -> bool:
    return specifier.partition("/")[0] in (".", "..")
