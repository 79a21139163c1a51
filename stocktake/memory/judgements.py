"""Pins and proofs: one small TOML file each, so that two branches seldom touch the same one.

These files are the user's, and every later release must read them. Never rename a key or change what one
means. A key that is added needs a default and a higher FORMAT. A file's name carries no meaning.
"""

import hashlib
import re
import textwrap
import tomllib
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
lazy import tomlkit

from stocktake.workspace.diagnostics import BadInput, Diagnostic
from stocktake.workspace.layout import PINS_FOLDER, PROOFS_FOLDER
from stocktake.workspace.tree import Tree
from stocktake.workspace.writing import refuse_link, update_file

FORMAT = 1
_CURE = "Mend it, restore it from git, or delete it."


class Mark(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A function or a test, as it was when the judgement was made."""

    name: str  # PATH::NAME
    digest: str = ""  # of its lines; see `fingerprint`
    called: bool = False  # shipped code called it


class Judgement(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    format: int
    claim: str
    doc: str
    text: str
    note: str = ""  # the user's own; never written or dropped
    code: list[Mark] = []
    tests: list[Mark] = []


class Pin(Judgement, kw_only=True):
    by: Literal["person", "agent"]
    verdict: Literal["confirmed", "rejected"]
    overrules: str = ""  # the contradiction that its maker saw


class Proof(Judgement, kw_only=True):
    verdict: Literal["proven", "survived"]
    reason: str


_FOLDERS = {Pin: PINS_FOLDER, Proof: PROOFS_FOLDER}


class Damaged(BadInput):
    def __init__(self, path: str, line: int, cause: str, cure: str = _CURE) -> None:
        super().__init__(f"{path}:{line}: {cause.rstrip('.')}. {cure}")


def fingerprint(lines: Iterable[str]) -> str:
    """Part of the format. Line ends, blank lines, trailing space and the block's own indent don't count."""
    text = textwrap.dedent("\n".join(line.rstrip() for line in lines if line.strip()))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def load[J: (Pin, Proof)](tree: Tree, kind: type[J]) -> tuple[dict[str, J], list[Diagnostic]]:
    """All of one kind, by path, and a diagnostic for each file that cannot be used."""
    found, faults = {}, []
    for path in tree.judgements:
        if path.startswith(f"{_FOLDERS[kind]}/"):
            try:
                found[path] = parse(path, tree.text(path), kind)
            except Damaged as damage:
                faults.append(Diagnostic(f"damaged-{kind.__name__.lower()}", path, str(damage)))
    return found, faults


def parse[J: (Pin, Proof)](path: str, text: str | None, kind: type[J]) -> J:
    if text is None:
        raise Damaged(path, 1, "Not readable: binary, excluded by the settings, or a link that leaves")
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = int(at[1]) if at else text.rstrip().count("\n") + 1
        raise Damaged(path, line, f"Not valid TOML: {error}") from error
    version = data.get("format")
    if isinstance(version, int) and version > FORMAT:
        cause = f"Written in format {version}, and this release reads up to {FORMAT}"
        raise Damaged(path, _line_of("format", text), cause, "Upgrade Stocktake.")
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        key = re.search(r"unknown field `([^`]+)|`\$\.(\w+)", str(error))
        raise Damaged(path, _line_of(key[1] or key[2], text) if key else 1, str(error)) from error


def free_path[J: (Pin, Proof)](root: Path, kind: type[J], name: str) -> str:
    paths = (f"{_FOLDERS[kind]}/{name}{f'-{n}' if n > 1 else ''}.toml" for n in count(1))
    return next(path for path in paths if not (root / path).exists())


def save[J: (Pin, Proof)](root: Path, path: str, judgement: J) -> None:
    """Only the values that differ are rewritten, so the user's comments and note stay."""
    values = msgspec.to_builtins(judgement)

    def change(text: str) -> str:
        if text:
            parse(path, text, type(judgement))
        document = tomlkit.parse(text)
        for key in document.keys() - values.keys() - {"note"}:
            del document[key]
        for key in sorted(values, key=lambda key: isinstance(values[key], list)):
            if document.unwrap().get(key) == values[key]:
                continue
            if isinstance(values[key], list):
                rows = tomlkit.array().multiline(True)
                rows.extend(values[key])
                document[key] = rows
            else:
                document[key] = values[key]
        return tomlkit.dumps(document)

    refuse_link(root / path)
    update_file(root / path, change, within=root)


def _line_of(key: str, text: str) -> int:
    found = re.search(rf"(?m)(?:^|[{{,])[ \t\[\"']*{re.escape(key)}[ \t\"']*[=\]]", text)
    return text.count("\n", 0, found.end()) + 1 if found else 1
