"""What there is to install: the plugin in the package's data."""

import json
from pathlib import Path
from typing import Literal

from stocktake.lifecycle.install.settings import Hooks

Way = Literal["plugin", "skills"]

PLUGIN = Path(__file__).parents[2] / "plugin"
MANIFEST = ".claude-plugin/plugin.json"
# Claude Code loads a plugin that it finds among the skills, so this way needs no change to any settings.
PLUGIN_FOLDER = "skills/stocktake"


def shipped_version() -> str:
    return str(json.loads((PLUGIN / MANIFEST).read_bytes())["version"])


def shipped_hooks() -> Hooks:
    return dict(json.loads((PLUGIN / "hooks/hooks.json").read_bytes())["hooks"])


def shipped_skills() -> list[str]:
    return sorted(path.parent.name for path in PLUGIN.glob("skills/*/SKILL.md"))


def shipped_files(way: Way) -> dict[str, str]:
    """The text of each file, by its name in the target folder."""
    names = [f"skills/{skill}/SKILL.md" for skill in shipped_skills()]
    prefix = ""
    if way == "plugin":
        names += [MANIFEST, ".mcp.json", "hooks/hooks.json"]
        prefix = f"{PLUGIN_FOLDER}/"
    return {prefix + name: (PLUGIN / name).read_text(encoding="utf-8") for name in sorted(names)}
