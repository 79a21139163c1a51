"""The projects in which the user has run `start`: one path a line, as a JSON string."""

import json
import os
from pathlib import Path

lazy import platformdirs

from stocktake.workspace.writing import update_file


def list_file() -> Path:
    chosen = os.environ.get("STOCKTAKE_DATA_DIR")
    usual = platformdirs.user_data_path("stocktake", appauthor=False)
    return (Path(chosen).expanduser().absolute() if chosen else usual) / "projects.v1.jsonl"


def remember(root: Path) -> None:
    path, project = list_file(), root.resolve()

    def add(text: str) -> str:
        if project in _paths(text):
            return text
        return text + ("\n" if text and not text.endswith("\n") else "") + json.dumps(str(project)) + "\n"

    update_file(path, add, within=path.parent)


def known() -> list[Path]:
    """Those that are still there. The others stay on the list, since a disk may come back."""
    path = list_file()
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    return sorted(project for project in _paths(text) if os.path.isdir(project))


def _paths(text: str) -> set[Path]:
    found = set()
    for line in text.split("\n"):
        try:
            found.add(Path(json.loads(line)))
        except ValueError, TypeError:
            continue
    return {path for path in found if path.is_absolute()}
