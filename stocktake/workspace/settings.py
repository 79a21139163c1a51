"""The optional settings: stocktake.toml, or [tool.stocktake] in pyproject.toml."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args
lazy import tomllib

import msgspec
from msgspec import Meta, Struct
lazy from pathspec import GitIgnoreSpec

from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.layout import SETTINGS_FILE

# Most pyproject files say nothing to us. They are neither parsed nor held against the user here.
_MENTION = re.compile(
    r"""^[ \t\[]*(?:tool\s*\.\s*)?["']?stocktake["']?\s*[\].=]""", re.MULTILINE | re.IGNORECASE
)


class RolePatterns(Struct, forbid_unknown_fields=True):
    """Where several match a file, the first in this order wins."""

    vendored: list[str] = []
    generated: list[str] = []
    test: list[str] = []
    example: list[str] = []
    script: list[str] = []
    doc: list[str] = []
    source: list[str] = []


GateRule = Literal[
    "contradicted-claim",
    "untested-dangerous-tool",
    "read-only-tool-writes",
    "unsupported-security-claim",
    "untested-tool",
    "undocumented-tool",
    "unknown-effects",
    "unnamed-tools",
]


class Waiver(Struct, forbid_unknown_fields=True):
    rule: GateRule
    subject: str
    reason: str

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("a waiver needs a reason")


class GateSettings(Struct, forbid_unknown_fields=True, rename="kebab"):
    fail_on: tuple[GateRule, ...] = ("contradicted-claim", "untested-dangerous-tool")
    waivers: list[Waiver] = []


class Settings(Struct, forbid_unknown_fields=True, rename="kebab"):
    exclude: list[str] = []
    max_file_size: Annotated[int, Meta(gt=0)] = 5_000_000
    roles: RolePatterns = msgspec.field(default_factory=RolePatterns)
    check: GateSettings = msgspec.field(default_factory=GateSettings)


def load_settings(text_of: Callable[[str], str | None]) -> Settings:
    own, pyproject = text_of(SETTINGS_FILE), text_of("pyproject.toml") or ""
    shared = _our_table(_parse("pyproject.toml", pyproject)) if _MENTION.search(pyproject) else None
    if own is None:
        return Settings() if shared is None else _checked("pyproject.toml [tool.stocktake]", shared)
    if shared is not None:
        raise BadInput(f"Both {SETTINGS_FILE} and pyproject.toml hold settings: keep them in one.")
    table = _parse(SETTINGS_FILE, own)
    return _checked(SETTINGS_FILE, table)


def refuse_misnamed(paths: list[str], text_of: Callable[[str], str | None]) -> None:
    """Settings under a name in another case would apply on macOS and Windows, and not on Linux."""
    for path in paths:
        name = path.lower()
        is_misnamed = name != path and name in (SETTINGS_FILE, "pyproject.toml")
        if is_misnamed and (name == SETTINGS_FILE or _MENTION.search(text_of(path) or "")):
            raise BadInput(f"{path} holds settings, which are read only from {name}: rename it.")


def matcher(patterns: list[str]) -> Callable[[str], bool]:
    """A test of paths against patterns in the syntax of .gitignore."""
    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise BadInput(f"Bad pattern in the settings ({error}): write it as in .gitignore.") from error


def _parse(name: str, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid TOML: {error}. Correct that line.") from error


def _our_table(pyproject: dict[str, Any]) -> object:
    tools = pyproject.get("tool")
    named = tools.items() if isinstance(tools, dict) else ()
    return next((table for name, table in named if name.lower() == "stocktake"), None)


def _checked(where: str, table: object) -> Settings:
    try:
        return msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        known = [name for name in Settings.__struct_encode_fields__ if name not in ("roles", "check")]
        known += [f"roles.{role}" for role in RolePatterns.__struct_fields__]
        known += [f"check.{name}" for name in GateSettings.__struct_encode_fields__]
        cause = str(error).replace("Object contains unknown field", "unknown setting").replace("$.", "")
        if "enum value" in cause and "`check." in cause:
            raise BadInput(f"{where}: {cause}. The rules are {', '.join(get_args(GateRule))}.") from error
        raise BadInput(f"{where}: {cause}. The settings are {', '.join(known)}.") from error
