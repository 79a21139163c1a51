"""The folder that is installed into, and the receipt that is left there."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from stocktake.lifecycle.install.shipped import Way
from stocktake.workspace.diagnostics import BadInput

Scope = Literal["user", "project"]

SETTINGS = "settings.json"
RECEIPT = "stocktake-install.json"


class Receipt(msgspec.Struct, kw_only=True):
    """It holds no absolute path and nothing from the settings, since a project may commit it."""

    schema: Literal[1] = 1
    version: str
    way: Way
    files: dict[str, str]  # name: the digest of what was written
    kept_folders: list[str]  # these were there before, and stay even if empty
    kept_settings: list[str]  # likewise the settings file, and the containers in it


@dataclass(frozen=True)
class Target:
    scope: Scope
    folder: Path

    @classmethod
    def of(cls, scope: Scope, root: Path) -> Target:
        if scope == "project":
            return cls(scope, root / ".claude")
        return cls(scope, Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute())

    def command(self, name: str) -> str:
        return f"stocktake {name}" + (" --scope project" if self.scope == "project" else "")

    def boundary(self, name: str) -> Path:
        """The folder that writing `name` must stay in. A link in the user's own folder is theirs to make."""
        real = Path(os.path.realpath(self.folder / name))
        if self.scope == "user":
            return real.parent
        if not real.is_relative_to(self.folder.parent):
            raise BadInput(f"Will not change {self.folder / name}: a link leads it out of the project.")
        return self.folder.parent

    def read(self, name: str) -> str | None:
        return read_text(self.folder / name)

    def receipt(self) -> Receipt | None:
        text = self.read(RECEIPT)
        if text is None:
            return None
        try:
            receipt = msgspec.json.decode(text, type=Receipt)
        except msgspec.DecodeError as error:
            raise self._damaged(str(error)) from error
        for name in receipt.files:
            if not name.startswith("skills/") or ".." in name:
                raise self._damaged(f"it names {name}")
        return receipt

    def _damaged(self, cause: str) -> BadInput:
        return BadInput(f"Cannot use {self.folder / RECEIPT} ({cause}). Restore or delete it.")


def read_text(path: Path) -> str | None:
    """A file's text as `update_file` sees it, or None if there is no such file."""
    try:
        return path.read_bytes().decode("utf-8-sig").replace("\r\n", "\n")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8, so it was left as it is. Save it as UTF-8.") from error
