"""Putting an inventory on disk."""

import os
from collections.abc import Mapping
from pathlib import Path

from stocktake.inventory.cached import Finished
from stocktake.memory.ignoring import ignore
from stocktake.workspace.cache import digest
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.layout import CONTEXT_FOLDER, INVENTORY_MARKDOWN, OUTPUT_MARK
from stocktake.workspace.writing import refuse_link, write_generated
lazy from stocktake.memory.archive import keep
lazy from stocktake.memory.bank import Bank

_IGNORED = (f"/{INVENTORY_MARKDOWN}", ".*.lock")
_TITLE = b"# Capability inventory: "
_MARK_TEXT = "Stocktake wrote these files. It may replace them, and leaves them out of its analysis."


def prepare_context_folder(root: Path) -> None:
    ignore(root, _IGNORED)


def save_in_project(finished: Finished, root: Path) -> Path:
    folder = root / CONTEXT_FOLDER
    markdown = finished.markdown()
    try:
        prepare_context_folder(root)
        _keep_foreign_page(root, folder / INVENTORY_MARKDOWN)
        write_generated(folder / INVENTORY_MARKDOWN, markdown, within=root)
    except BadInput as refusal:
        if not isinstance(refusal.__cause__, OSError):
            raise
        raise BadInput(f"{refusal} `inventory --json` or `--out DIR` writes nothing there.") from refusal
    return folder / INVENTORY_MARKDOWN


def save_in_folder(contents: Mapping[str, bytes], folder: Path) -> Path:
    """Write the files and return the first. Only what we wrote, and nobody changed, is replaced."""
    mark = folder / OUTPUT_MARK
    refuse_link(mark)
    before = set(mark.read_text("utf-8", errors="replace").splitlines()[1:]) if mark.is_file() else set()
    now = {_receipt(name, content) for name, content in contents.items()}
    for name in contents:
        _refuse_unless_ours(folder / name, before | now)
    # Both versions are ours until the last file is written, so an interrupted run blocks no later one.
    _write_mark(mark, before | now)
    for name, content in contents.items():
        write_generated(folder / name, content, within=folder)
    _write_mark(mark, now | {receipt for receipt in before if receipt.partition(" ")[0] not in contents})
    return folder / next(iter(contents))


def _refuse_unless_ours(file: Path, receipts: set[str]) -> None:
    refuse_link(file)
    if os.path.exists(file) and not (file.is_file() and _receipt(file.name, file.read_bytes()) in receipts):
        cause = "was not written by Stocktake, or was changed since"
        raise BadInput(f"{file} {cause}: move it, or choose another --out.")


def _receipt(name: str, content: bytes) -> str:
    """git may change the line ends of a committed report, which is no edit."""
    return name + " " + digest(content.replace(b"\r\n", b"\n"))


def _write_mark(mark: Path, receipts: set[str]) -> None:
    write_generated(mark, "\n".join([_MARK_TEXT, *sorted(receipts), ""]).encode(), within=mark.parent)


def _keep_foreign_page(root: Path, page: Path) -> None:
    """Atlas has a model write a page of the same name, which cannot be generated again."""
    if page.is_file() and not page.is_symlink() and _TITLE not in (content := page.read_bytes())[:40]:
        keep(Bank(root), page.name, content)
