"""The project's own files, as the analysed code sees them. Nothing outside its tree is ever read."""

import json
import posixpath
import re
import tomllib
from typing import Any

lazy import yaml

from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import over_options
from stocktake.analyzers.evaluation.plain import from_plain
from stocktake.analyzers.evaluation.values import PROBABLY_NOT, Model, Unknown, Value, doubt_in
from stocktake.workspace.layout import MANIFESTS

# Deep enough that a path into the workspace around the analysed folder still has a place.
ROOT = "/_/_/_/_/_/_/_/_/project"
USERS_FILE = Unknown("dynamic", "a file that the user supplies")
REMOTE = Unknown("dynamic", "a remote server")
# libyaml composes by recursion in C.
_TOO_DEEP = re.compile(r"(?:[\[{]\s*|- ){200}")


def absolute(path: str) -> str:
    return posixpath.normpath(posixpath.join(ROOT, path))


def in_tree(machine: Machine, location: Value) -> str | None:
    """The path in the tree of a place that the code names."""
    if isinstance(location, Model):
        location = location.text()
    if not isinstance(location, str) or doubt_in(location):
        return None
    relative = posixpath.relpath(absolute(location.removeprefix("file://")), ROOT)
    return machine.view.join("", relative)


def file_at(machine: Machine, location: Value) -> str | None:
    """A file that the code may read: one that git sees, or a data file beside them that it ignores."""
    path = in_tree(machine, location)
    if path is None or machine.view.is_listed(path):
        return path
    is_data = path.endswith((".json", ".yaml", ".yml")) and not any(
        part.startswith(".") for part in path.split("/")
    )
    return path if is_data and machine.view.is_readable(path) else None


def exists(machine: Machine, location: Value) -> Value:
    """A file that is not here may be one that the user adds, unless it is the mark of a project's root."""
    if file_at(machine, location) or below(machine, location):
        return True
    return posixpath.basename(in_tree(machine, location) or "") not in MANIFESTS and PROBABLY_NOT


def read_text(machine: Machine, location: Value) -> Value:
    def read(option: Value) -> Value:
        text = machine.view.text(path) if (path := file_at(machine, option)) else None
        return USERS_FILE if text is None else text

    return over_options(read, location)


def below(machine: Machine, location: Value) -> list[str] | None:
    """The files under a folder, relative to it."""
    folder = in_tree(machine, location)
    if folder is None:
        return None
    paths = machine.view.files_below(folder)
    machine.spend(len(paths) // 20)
    return list(paths)


def children(machine: Machine, location: Value) -> list[str] | None:
    paths = below(machine, location)
    return sorted({path.partition("/")[0] for path in paths}) if paths else None


def parse_data(machine: Machine, text: Value, syntax: str) -> Value:
    def parse(option: Value) -> Value:
        if not isinstance(option, str) or doubt_in(option):
            return doubt_in(option) or USERS_FILE
        try:
            return from_plain(machine, _PARSERS[syntax](option))
        except ValueError, RecursionError:
            return Unknown("lost", f"{syntax} data that could not be parsed")

    return over_options(parse, text)


def _parse_yaml(text: str) -> Any:
    if _TOO_DEEP.search(text):
        raise RecursionError
    try:
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise ValueError from error


_PARSERS: dict[str, Any] = {"JSON": json.loads, "YAML": _parse_yaml, "TOML": tomllib.loads}
