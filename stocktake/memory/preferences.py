"""What `start` records beside the five files: one person's loop preference, and the purpose's baseline."""

import os
from typing import Literal

import msgspec
from msgspec import Struct

from stocktake.memory import markdown
from stocktake.memory.bank import EMPTY, PERSONAL, PREFERENCES, Bank
from stocktake.memory.ignoring import ignore
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.json_text import as_json
from stocktake.workspace.layout import CONTEXT_FOLDER
from stocktake.workspace.writing import update_file, write_generated

BASELINE = "baseline.json"


class Preferences(Struct, kw_only=True):
    schema: Literal[1] = 1
    loop: Literal["automatic", "manual", "skip"] = "manual"
    intensity: Literal["small", "medium", "long"] = "medium"


class Baseline(Struct, kw_only=True):
    """What was already wrong when the purpose was set, and so is not held against it."""

    schema: Literal[1] = 1
    commit: str | None = None
    findings: list[str]


def preferences(bank: Bank) -> tuple[Preferences, str | None]:
    """Also what is wrong with their file. It may well say "skip", so that is what it then counts as."""
    text, fault = bank.read(PREFERENCES)
    try:
        if fault not in (None, EMPTY):
            raise _unusable(fault)
        return msgspec.convert(_stored(bank, text, {}), Preferences), None
    except BadInput as error:
        return Preferences(loop="skip"), f"{error} Until then the loop is skipped."


def prefer(bank: Bank, loop: str | None, intensity: str | None) -> None:
    chosen = {name: value for name, value in {"loop": loop, "intensity": intensity}.items() if value}
    ignore(bank.root, PERSONAL)
    update_file(
        bank.folder / PREFERENCES,
        lambda text: as_json(_stored(bank, text, chosen)).decode(),
        within=bank.root,
    )


def was_set_up_by_us(bank: Bank) -> bool:
    return any(os.path.lexists(bank.folder / name) for name in (PREFERENCES, BASELINE))


def baseline(bank: Bank) -> Baseline | None:
    try:
        return msgspec.json.decode(bank.text(BASELINE), type=Baseline)
    except msgspec.DecodeError:
        return None


def save_baseline(bank: Bank, found: Baseline) -> None:
    write_generated(bank.folder / BASELINE, as_json(found), within=bank.root)


def _stored(bank: Bank, text: str, chosen: dict[str, str]) -> dict[str, object]:
    """Keys that a later release added are kept."""
    try:
        found = (
            msgspec.json.decode(text, type=dict) if text.strip() else msgspec.to_builtins(_from_atlas(bank))
        )
        typed = {name: str(found[name]).strip().lower() for name in ("loop", "intensity") if name in found}
        msgspec.convert(stored := dict(found | typed | chosen), Preferences)
    except msgspec.DecodeError as error:
        raise _unusable(error) from error
    return stored


def _unusable(cause: object) -> BadInput:
    return BadInput(f"Cannot use {CONTEXT_FOLDER}/{PREFERENCES} ({cause}). Correct or remove it.")


def _from_atlas(bank: Bank) -> Preferences:
    """Atlas keeps it in CLAUDE.md. That file is shared, so it cannot make anyone's loop automatic."""
    outline = markdown.sections(bank.text("../CLAUDE.md"), 2)
    body = next((part.body for part in outline if "ralph loop" in part.title.lower()), "")
    fields = {label: text.lower() for label, text in markdown.labelled(body, fields=True)}
    found = Preferences(loop="skip" if fields.get("mode") == "skip" else "manual")
    for intensity in ("small", "long"):
        if fields.get("intensity") == intensity:
            return msgspec.structs.replace(found, intensity=intensity)
    return found
