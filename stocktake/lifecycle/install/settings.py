"""Merges the plugin's hooks into the text of a Claude Code settings file, and takes them out again."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from stocktake.lifecycle.install import json_edits
from stocktake.workspace.diagnostics import BadInput

# How each of our hook commands begins. A teammate without Stocktake gets silence from it.
MARK = "command -v stocktake >/dev/null && stocktake hook "
_TOP = "{}"

Hooks = dict[str, list[Any]]  # event: its matcher groups


def parse_settings(text: str, path: Path) -> dict[str, Any]:
    """The settings, if they are sound enough to merge hooks into."""

    def refusal(line: int, cause: str) -> BadInput:
        return BadInput(f"{path}, line {line}: {cause}. The file was left as it is: mend that line.")

    try:
        settings = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise refusal(error.lineno, f"not valid JSON ({error.msg})") from error
    if not isinstance(settings, dict):
        raise refusal(json_edits.line_of(text, []), "settings must be a JSON object")
    if not isinstance(settings.get("hooks", {}), dict):
        raise refusal(json_edits.line_of(text, ["hooks"]), '"hooks" must be an object')
    for event, groups in settings.get("hooks", {}).items():
        if not isinstance(groups, list):
            raise refusal(json_edits.line_of(text, ["hooks", event]), f'"{event}" must be a list')
    return settings


def our_hooks(text: str) -> Hooks:
    """Our hooks in the settings, without any that the user has put beside them."""
    found: Hooks = {}
    for event, groups in _hooks(text).items():
        for group in groups:
            if places := _ours_in(group):
                found.setdefault(event, []).append({**group, "hooks": [group["hooks"][n] for n in places]})
    return found


def containers(text: str) -> list[str]:
    """The objects and lists that hooks go into. Those that were there before us stay, even if empty."""
    if not text.strip():
        return []
    present = [_TOP, "hooks"] if "hooks" in json.loads(text) else [_TOP]
    return present + [f"hooks.{event}" for event in _hooks(text)]


def with_hooks(text: str, hooks: Hooks) -> str:
    if not text.strip():
        text += _TOP + "\n"
    if "hooks" not in containers(text):
        text = json_edits.append(text, [], {}, "hooks")
    for event, groups in hooks.items():
        if event not in _hooks(text):
            text = json_edits.append(text, ["hooks"], [], event)
        for group in groups:
            text = json_edits.append(text, ["hooks", event], group)
    return text


def without_hooks(text: str, kept: Collection[str]) -> str:
    """Take out our hooks, and the containers that this empties unless they are `kept`."""
    events = our_hooks(text)
    if not events:
        return text
    for event in reversed(events):
        text = _without_event(text, event)
        if not _hooks(text)[event] and f"hooks.{event}" not in kept:
            text = json_edits.remove(text, ["hooks", event])
    if not _hooks(text) and "hooks" not in kept:
        text = json_edits.remove(text, ["hooks"])
    return text if _TOP in kept or json.loads(text) else text[: text.index("{")]


def _without_event(text: str, event: str) -> str:
    for number, group in reversed(list(enumerate(_hooks(text)[event]))):
        places = _ours_in(group)
        if places and len(places) == len(group["hooks"]):
            text = json_edits.remove(text, ["hooks", event, number])
        else:
            for place in reversed(places):
                text = json_edits.remove(text, ["hooks", event, number, "hooks", place])
    return text


def _hooks(text: str) -> Hooks:
    return json.loads(text).get("hooks", {}) if text.strip() else {}


def _ours_in(group: Any) -> list[int]:
    match group:
        case {"hooks": [*hooks]}:
            commands = [hook.get("command") if isinstance(hook, dict) else None for hook in hooks]
            return [place for place, command in enumerate(commands) if str(command).startswith(MARK)]
    return []
