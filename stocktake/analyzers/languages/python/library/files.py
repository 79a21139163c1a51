"""Paths and data files: `pathlib`, `os.path`, `open`, package resources, JSON, YAML and TOML."""

import json
import posixpath
from functools import partial
from pathlib import PurePosixPath

from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.files import (
    USERS_FILE,
    absolute,
    below,
    children,
    exists,
    file_at,
    parse_data,
    read_text,
)
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import over_options, text_of, without_none
from stocktake.analyzers.evaluation.plain import constant, method, pure
from stocktake.analyzers.evaluation.values import (
    UNKNOWN,
    Class,
    Model,
    Native,
    Object,
    Scope,
    Sequence,
    Unknown,
    Value,
    doubt_in,
    usual,
)
from stocktake.analyzers.languages.python.library.reflection import import_by_name

LIBRARY = Library()
_LONGEST_PATH = 4096


class _Path(Model):
    def __init__(self, *pieces: str | PurePosixPath) -> None:
        self.path = PurePosixPath(*(str(piece)[:_LONGEST_PATH] for piece in pieces))

    def text(self) -> str:
        return str(self.path)

    def operate(self, operator: str, other: Value) -> Value:
        piece = other.text() if isinstance(other, Model) else other
        return _Path(self.path, piece) if isinstance(piece, str) else doubt_in(other) or UNKNOWN

    def attribute(self, machine: Machine, name: str) -> Value:
        if name in ("name", "stem", "suffix"):
            return getattr(self.path, name)
        if name == "parent":
            return _Path(self.path.parent)
        if name == "parents":
            return Sequence(map(_Path, self.path.parents))
        if name == "parts":
            return Sequence(self.path.parts, "tuple")
        return method(_PATH_METHODS[name], self) if name in _PATH_METHODS else UNKNOWN


def _new_path(machine: Machine, *pieces: Value) -> Value:
    def make(*chosen: Value) -> Value:
        unknown = next((piece for piece in chosen if isinstance(piece, Unknown)), None)
        return unknown or _Path(*(text_of(machine, piece) for piece in chosen))

    return over_options(make, *map(without_none, pieces))


def _is_file(machine: Machine, location: Value) -> Value:
    return not below(machine, location) and exists(machine, location)


def _is_folder(machine: Machine, location: Value) -> Value:
    return not file_at(machine, location) and exists(machine, location)


def _list_folder(machine: Machine, location: Value) -> Sequence:
    names = children(machine, location)
    return Sequence(names) if names else Sequence(rest=USERS_FILE)


def _glob(machine: Machine, folder: _Path, pattern: str, deep: bool = False) -> Sequence:
    paths = below(machine, folder)
    if not paths:
        return Sequence(rest=USERS_FILE)
    deep, pattern = deep or pattern.startswith("**/"), pattern.removeprefix("**/")
    matching = (
        path
        for path in paths
        if PurePosixPath(path).match(pattern) and (deep or path.count("/") == pattern.count("/"))
    )
    return Sequence(_Path(folder.path, path) for path in matching)


def _iterate(machine: Machine, folder: _Path) -> Sequence:
    names = _list_folder(machine, folder)
    return names.holding(_Path(folder.path, name) for name in names.items)


@LIBRARY.function("builtins.open", "io.open")
def _open(machine: Machine, file: Value, *args: Value, **keywords: Value) -> Value:
    return Object({"%file": file}, cls=_FILE)


def _read(machine: Machine, source: Value, *args: Value, **keywords: Value) -> Value:
    source = usual(source)
    return read_text(machine, source.fields["%file"] if type(source) is Object else source)


_FILE = Class("file", fields={"read": Native(_read)})
_PATH_METHODS: dict[str, Native] = {
    **dict.fromkeys(
        ("resolve", "absolute", "expanduser"), Native(lambda m, p, **_: _Path(absolute(p.text())))
    ),
    **dict.fromkeys(("read_text", "read_bytes"), Native(_read)),
    "open": Native(_open),
    "joinpath": Native(_new_path),
    "as_posix": Native(text_of),
    "with_name": Native(lambda machine, path, name: _Path(path.path.with_name(name))),
    "with_suffix": Native(lambda machine, path, suffix: _Path(path.path.with_suffix(suffix))),
    "relative_to": Native(lambda machine, path, other: _Path(path.path.relative_to(text_of(machine, other)))),
    "exists": Native(exists),
    "is_file": Native(_is_file),
    "is_dir": Native(_is_folder),
    "iterdir": Native(_iterate),
    "glob": Native(_glob),
    "rglob": Native(partial(_glob, deep=True)),
}
LIBRARY.add(
    Class(
        "Path",
        fields={
            "%new": Native(lambda m, _, *pieces: _new_path(m, *pieces)),
            "home": constant(USERS_FILE),
            "cwd": constant(USERS_FILE),
        },
    ),
    "pathlib.Path",
    "pathlib.PurePath",
)
for _name in ("join", "dirname", "basename", "splitext", "normpath"):
    LIBRARY.add(pure(getattr(posixpath, _name)), "os.path." + _name)
LIBRARY.add(pure(absolute), "os.path.abspath", "os.path.realpath")
LIBRARY.add(Native(exists), "os.path.exists")
LIBRARY.add(Native(_is_file), "os.path.isfile")
LIBRARY.add(Native(_is_folder), "os.path.isdir")
LIBRARY.add(Native(_list_folder), "os.listdir")
LIBRARY.add(
    pure(lambda data, indent=None, **_: json.dumps(data, indent=indent and 2, ensure_ascii=False)),
    "json.dumps",
)


@LIBRARY.function("importlib.resources.files", "importlib_resources.files")
def _package_folder(machine: Machine, package: Value) -> Value:
    module = package if type(package) is Scope else import_by_name(machine, package)
    return _Path(posixpath.dirname(absolute(module.source.path + "_" * module.source.path.endswith("/"))))


@LIBRARY.function("importlib.resources.read_text", "pkgutil.get_data")
def _read_resource(machine: Machine, package: Value, name: Value, *args: Value, **keywords: Value) -> Value:
    return read_text(machine, _new_path(machine, _package_folder(machine, package), name))


def _load(syntax: str, machine: Machine, source: Value, *args: Value, **keywords: Value) -> Value:
    is_file = type(usual(source)) is Object
    return parse_data(machine, _read(machine, source) if is_file else source, syntax)


LIBRARY.add(Native(partial(_load, "JSON")), "json.load", "json.loads", "orjson.loads")
LIBRARY.add(Native(partial(_load, "YAML")), "yaml.safe_load", "yaml.load", "yaml.full_load")
LIBRARY.add(Native(partial(_load, "TOML")), "tomllib.load", "tomllib.loads", "tomli.load", "tomli.loads")
