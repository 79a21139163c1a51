"""The data that an uninstall leaves."""

import os
from pathlib import Path

from stocktake.memory import places, projects
from stocktake.workspace.cache import cache_folder
from stocktake.workspace.layout import CONTEXT_FOLDER


def data_left(root: Path) -> dict[str, str]:
    """What Stocktake has stored, by path: here, in each project that was started, and for the user."""
    found: dict[Path | None, str] = {}
    for project in [root, *projects.known()]:
        found[project / CONTEXT_FOLDER] = "the project's memory"
        found[Path(places.personal_folder(project))] = "snapshots and the attempt log"
        for guide in (project / "CLAUDE.md", project / "CLAUDE.local.md", project / "AGENTS.md"):
            if os.path.isfile(guide) and b"<!-- stocktake" in guide.read_bytes():
                found[guide] = "Stocktake's marked section"
    found[projects.list_file()] = "the list of started projects"
    found[cache_folder(root)] = "the cache"
    return {str(path): holds for path, holds in found.items() if path and os.path.exists(path)}
