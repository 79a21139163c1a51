"""What tsconfig.json and jsconfig.json say about where modules are."""

import posixpath
from collections.abc import Callable
from typing import Any

from msgspec import Struct, structs
lazy import pyjson5

from stocktake.analyzers.documents import strings_in, table
from stocktake.analyzers.languages.javascript.packages import match_pattern, report_unparsed
from stocktake.workspace.tree import Tree

_OWN_FOLDER = "${configDir}"  # the folder of the config that extends, not of the one that says it


class Option(Struct, frozen=True):
    """A path in a config, with the folder of the file that gave it."""

    folder: str
    value: str


class Config(Struct, frozen=True):
    base_url: Option | None = None
    out_dir: Option | None = None
    root_dir: Option | None = None
    paths: dict[str, list[str]] = {}
    paths_folder: str = ""
    references: tuple[str, ...] = ()  # not inherited


class Configs:
    """Reads configs with everything that they extend. `locate(config, specifier)` finds an extended file."""

    def __init__(self, tree: Tree, locate: Callable[[str, str], str | None]) -> None:
        self._tree = tree
        self._locate = locate
        self._read: dict[str, Config] = {}

    def aliases(self, path: str, specifier: str) -> list[str]:
        """Where the config at `path`, or a project that it refers to, sends a bare specifier."""
        found = []
        for member in (path, *self._config(path).references):
            config = self._config(member)
            base = self._place(member, config.base_url) if config.base_url else None
            for target in match_pattern(config.paths, specifier):
                found.append(
                    self._place(member, Option(config.paths_folder if base is None else base, target))
                )
            if base is not None:
                found.append(self._tree.join(base, specifier))
        return found

    def build_folders(self, path: str) -> tuple[str | None, str | None]:
        """The folder that the compiler writes to, and the one that it reads from."""
        config = self._config(path)
        return (
            self._place(path, config.out_dir) if config.out_dir else None,
            self._place(path, config.root_dir) if config.root_dir else None,
        )

    def _place(self, path: str, option: Option) -> str:
        if option.value.startswith(_OWN_FOLDER):
            return self._tree.join(posixpath.dirname(path), "." + option.value.removeprefix(_OWN_FOLDER))
        return self._tree.join(option.folder, option.value)

    def _config(self, path: str) -> Config:
        if path not in self._read:
            self._read[path] = Config()  # ends a cycle of `extends`
            self._read[path] = self._load(path)
        return self._read[path]

    def _load(self, path: str) -> Config:
        document = self._document(path)
        folder = posixpath.dirname(path)
        fields: dict[str, Any] = {}
        for specifier in strings_in(document.get("extends")):
            if parent := self._locate(path, specifier):
                fields |= {
                    name: value for name, value in structs.asdict(self._config(parent)).items() if value
                }
                if self._config(parent).paths:
                    fields["paths_folder"] = self._config(parent).paths_folder
        options = table(document.get("compilerOptions"))
        for field, key in (("base_url", "baseUrl"), ("out_dir", "outDir"), ("root_dir", "rootDir")):
            if isinstance(options.get(key), str):
                fields[field] = Option(folder, options[key])
        if "paths" in options:
            fields["paths"] = {key: strings_in(value) for key, value in table(options["paths"]).items()}
            fields["paths_folder"] = folder
        fields["references"] = tuple(self._references(folder, document.get("references")))
        return Config(**fields)

    def _references(self, folder: str, references: object) -> list[str]:
        written = [table(item).get("path") for item in references] if isinstance(references, list) else []
        paths = [self._tree.join(folder, path) for path in strings_in(written)]
        # Only a config beside this one can cover the same files.
        return [path for path in paths if path.endswith(".json") and posixpath.dirname(path) == folder]

    def _document(self, path: str) -> dict[str, Any]:
        text = self._tree.text(path) or ""
        try:
            return table(pyjson5.decode(text.strip() or "{}"))
        except pyjson5.Json5DecoderException:
            report_unparsed(self._tree, path)
            return {}
