"""Whether a name is written anywhere in a project, in any of the ways that code spells names."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, groupby
lazy import difflib

from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.memo import Files, remembered
from stocktake.analyzers.claims.terms import stems_of
from stocktake.analyzers.project import Project
from stocktake.analyzers.reading import suffix_of
from stocktake.analyzers.roles import Role
from stocktake.workspace.tree import unix_lines

_OTHER_CODE = (".go", ".rs", ".java", ".kt", ".cs", ".rb", ".php", ".swift", ".c", ".cc", ".cpp")
_SEARCHED = {
    *_OTHER_CODE,
    *(".py", ".pyi", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte", ".h"),
    *(".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".xml", ".properties", ".tf", ".sql", ".lua"),
    *(".sh", ".bash", ".ps1", ".bat", ".cmd", ".j2", ".tpl", ""),
}
_DECLARES_FLAG = r"\.(add_argument|option)\(\s*[\"']-"
_DERIVES_FLAGS = (
    r"typer|fire\b|cyclopts|tyro|absl|cli_parse_args|CliApp|parse_known_args|ignore_unknown|yargs|minimist"
    r"|parseArgs|meow|oclif|allowUnknownOption|--(\$?\{|%s|[\"'`])"
)
_GROUP_DEPTH = 3  # folders
_MAX_OUTSIDE = 3000  # files of the workspace around the project


def squeeze(name: str) -> str:
    """What `max-rows`, `MAX_ROWS` and `maxRows` have in common."""
    return name.lower().replace("_", "").replace("-", "")


def _spelled(name: str) -> str:
    """Matches a name in any case and with any separators, but not as the start of a longer one."""
    letters = "[-_]*".join(map(re.escape, squeeze(name)))
    return rf"(?i:{letters})(?:(?<=[A-Z])(?![A-Z])|(?<![A-Z]))(?![a-z0-9]|_[A-Za-z])"


class _Texts(Files):
    def having(self, name: str) -> Iterator[str]:
        """Those that have a name's letters, which is far quicker to test than any pattern."""
        wanted = squeeze(name).encode() if name.isascii() else b""
        for content, squeezed in zip(self.contents, self._squeezed, strict=True):
            if wanted in squeezed:
                yield unix_lines(content.decode("utf-8-sig", errors="replace"))

    @cached_property
    def _squeezed(self) -> list[bytes]:
        return [content.lower().translate(None, b"_-") for content in self.contents]


@remembered
def _holds(files: _Texts, name: str, pattern: str) -> bool:
    return any(re.search(pattern, text) for text in files.having(name))


@remembered
def _all_found(files: _Texts, pattern: str) -> frozenset[str]:
    return frozenset(found for text in files.having("") for found in re.findall(pattern, text))


@remembered
def _lines_reading(files: _Texts, variable: str) -> list[str]:
    lines = (line for text in files.having(variable) for line in text.split("\n") if variable in line)
    return [line for line in lines if re.search(rf"[\"'.]{variable}\b(?! )|env\.{variable} ", line)]


@remembered
def _is_in_paths(name: str, paths: str) -> bool:
    return squeeze(name) in squeeze(paths) and bool(re.search(_spelled(name), paths))


class Names:
    def __init__(self, project: Project, index: CodeIndex) -> None:
        self._project = project
        self._index = index
        self._groups: dict[tuple[str, ...], _Texts] = {}
        self._exists: dict[str, bool] = {}

    def exists(self, name: str) -> bool:
        """True, too, where too little of the code can be searched to say no."""
        if name not in self._exists:
            self._exists[name] = (
                self._is_written(name, [(path,) for path in self._likely(name)])
                or not self._searchable
                or (not name.startswith("--") and _is_in_paths(name, self._paths))
                or self._is_written(name, self._folders)
            )
        return self._exists[name]

    def _is_written(self, name: str, groups: list[tuple[str, ...]]) -> bool:
        whole = _spelled(name)
        for paths in groups:
            # A test has plain words for everything, and declares no flag with them.
            needs_dashes = name.startswith("--") and (self._is_test(paths[0]) or self._spells_out_flags)
            if _holds(self._files(paths), name, f"--(no-)?{whole}" if needs_dashes else whole):
                return True
        return False

    def may_be_composed(self, name: str) -> bool:
        """Whether code could join it from a prefix and the rest, as in `env_prefix="APP_"`."""
        for cut in re.finditer(r"[_.-]+", name):
            prefix, rest = re.escape(name[: cut.start()]), name[cut.end() :]
            joins = rf"[\"'`]{prefix}[_.-]+([\"'`{{%]|\$\{{)|(?i:prefix)\w*\W{{1,6}}[\"']{prefix}[\"']"
            if self._is_shipped(joins, name[: cut.start()]) and self._is_shipped(
                rf"(?i)(?<![\w-])[-_]*{'[-_]*'.join(map(re.escape, squeeze(rest)))}(?![-_]*[^\W_])", rest
            ):
                return True
            ends = rf"[}}\"'`][_.-]{re.escape(rest)}[\"'`]"
            if self._is_shipped(ends, rest) and self.exists(name[: cut.start()]):
                return True
        parts = name.split("__")
        return len(parts) > 1 and self.exists(parts[-1])

    def uses_of(self, variable: str) -> list[str]:
        """The lines of shipped code that read an environment variable."""
        return [
            line for path in self._likely(variable) for line in _lines_reading(self._files((path,)), variable)
        ]

    @cached_property
    def variables(self) -> set[str]:
        return self._all_shipped(r"(?:[\"']|\benv\.)([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b")

    @cached_property
    def flags(self) -> set[str]:
        return self._all_shipped(r"[\"' ](--[a-z][\w-]+)")

    @cached_property
    def _spells_out_flags(self) -> bool:
        """Whether every flag is declared with its dashes, so that a word alone cannot be one."""
        return self._is_shipped(_DECLARES_FLAG) and not self._is_shipped(_DERIVES_FLAGS)

    def _likely(self, name: str) -> list[str]:
        return sorted(set(map(self._index.path, self._index.with_stems(stems_of(name)))))

    def _is_shipped(self, pattern: str, name: str = "") -> bool:
        return any(_holds(files, name, pattern) for files in self._shipped)

    def _all_shipped(self, pattern: str) -> set[str]:
        return {found for files in self._shipped for found in _all_found(files, pattern)}

    @cached_property
    def _shipped(self) -> list[_Texts]:
        return list(map(self._files, self._grouped(self._index.files)))

    @cached_property
    def _folders(self) -> list[tuple[str, ...]]:
        """All that is searched: code and configuration, here and in the workspace around."""
        project = self._project
        inside = [
            path for path, role in project.roles.items() if role is not Role.DOC or path in project.facts
        ]
        return self._grouped(
            path for path in (*inside, *project.tree.outside) if suffix_of(path) in _SEARCHED
        )

    @cached_property
    def _paths(self) -> str:
        return "\n".join(chain.from_iterable(self._folders))

    @cached_property
    def _searchable(self) -> bool:
        """Names in other languages are made by frameworks whose ways we don't know."""
        read = sum(map(bool, self._index.files.values()))
        unread = sum(path.endswith(_OTHER_CODE) for path in self._project.roles)
        return read > unread and len(self._project.tree.outside) <= _MAX_OUTSIDE

    def _grouped(self, paths: Iterable[str]) -> list[tuple[str, ...]]:
        """Neighbours are searched together, so that few answers are kept and an edit voids few."""
        by_folder = groupby(paths, lambda path: (path.split("/")[:-1][:_GROUP_DEPTH], self._is_test(path)))
        return [tuple(group) for _, group in by_folder]

    def _is_test(self, path: str) -> bool:
        return self._project.roles.get(path) is Role.TEST

    def _files(self, paths: tuple[str, ...]) -> _Texts:
        if paths not in self._groups:
            self._groups[paths] = _Texts(self._project.tree, paths)
        return self._groups[paths]


@remembered
def _closest(name: str, known: tuple[str, ...]) -> list[str]:
    return difflib.get_close_matches(name, known, n=1, cutoff=0.6)


def nearest(name: str, known: set[str] | list[str]) -> str:
    """The end of a sentence that offers the closest real name, if any is close."""
    close = _closest(name, tuple(sorted(known)))
    return f"; the nearest is `{close[0]}`" if close else ""
