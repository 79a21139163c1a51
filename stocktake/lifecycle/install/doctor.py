"""Checks that Claude Code can reach Stocktake. Writes nothing."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from stocktake.lifecycle.install.settings import our_hooks, parse_settings
from stocktake.lifecycle.install.shipped import (
    MANIFEST,
    PLUGIN_FOLDER,
    shipped_files,
    shipped_hooks,
    shipped_skills,
    shipped_version,
)
from stocktake.lifecycle.install.target import RECEIPT, SETTINGS, Receipt, Target, read_text
from stocktake.workspace.diagnostics import BadInput

_PROBE_SECONDS = 60
_FOLDER_PLUGIN = "stocktake@skills-dir"


class Finding(msgspec.Struct, frozen=True):
    level: Literal["ok", "note", "problem"]
    check: str
    message: str


class _Installed(NamedTuple):
    where: str
    plugin: str | None  # its id in Claude Code; None for plain skills


class _Registered(msgspec.Struct, rename="camel"):
    scope: str
    install_path: str
    project_path: str | None = None


class _Registry(msgspec.Struct):
    """Claude Code's list of the plugins that came from marketplaces."""

    plugins: dict[str, list[_Registered]]


def diagnose(root: Path) -> list[Finding]:
    targets = _targets(root)
    user, project = targets[0], targets[-1]
    findings, installed = [_command()], list[_Installed]()
    settings: dict[str, Any] = {"enabledPlugins": {}}
    for path in [*(target.folder / SETTINGS for target in targets), project.folder / "settings.local.json"]:
        findings += _guarded("settings", _read_settings(path, settings))
    for target in targets:
        findings += _guarded("install", _check_target(target, installed))
    findings += _guarded("install", _check_marketplace(user, root, installed))
    findings += _check_active(installed, settings)
    if any(each.plugin for each in installed):
        findings += _shadowing(targets)
    return list(dict.fromkeys(findings))


def other_uninstalls(removed: Target, root: Path) -> list[str]:
    """The commands that remove the other copies that Claude Code would load in this project."""
    targets = _targets(root)
    others = [target for target in targets if target.folder.resolve() != removed.folder.resolve()]
    commands = [target.command("uninstall") for target in others if (target.folder / RECEIPT).exists()]
    with suppress(BadInput):  # `doctor` reports it
        commands += [f"claude plugin uninstall {name}" for name, _ in _marketplace_plugins(targets[0], root)]
    return commands


def _targets(root: Path) -> list[Target]:
    """The user's, then the project's. In the home folder they are one."""
    user, project = Target.of("user", root), Target.of("project", root)
    return [user] if project.folder.resolve() == user.folder.resolve() else [user, project]


def _guarded(check: str, findings: Iterator[Finding]) -> Iterator[Finding]:
    """One unreadable file must not hide the other checks."""
    try:
        yield from findings
    except (BadInput, OSError) as error:
        yield Finding("problem", check, str(error))


def _command() -> Finding:
    found, version = shutil.which("stocktake"), shipped_version()
    if found is None:
        cure = "Run `uv tool install .` in the clone, then `uv tool update-shell`."
        return Finding("problem", "command", f"`stocktake` is not on PATH, so no skill or hook works. {cure}")
    try:
        ran = subprocess.run(
            [found, "--version"], capture_output=True, stdin=subprocess.DEVNULL, timeout=_PROBE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Finding("problem", "command", f"{found} does not run ({error}). Install it again.")
    said = (ran.stdout or ran.stderr).decode(errors="replace").strip().rpartition("\n")[2]
    if said.split()[-1:] != [version]:
        cure = "Install it again, or put this one first on PATH."
        return Finding("problem", "command", f"Hooks run {found}, which says “{said}”, not {version}. {cure}")
    return Finding("ok", "command", f"{found} is version {version}.")


def _read_settings(path: Path, merged: dict[str, Any]) -> Iterator[Finding]:
    """Later files win, as in Claude Code."""
    text = read_text(path)
    if text is None:
        return
    settings = parse_settings(text, path)
    if "disableAllHooks" in settings:
        merged["disableAllHooks"] = settings["disableAllHooks"] and path
    if isinstance(settings.get("enabledPlugins"), dict):
        merged["enabledPlugins"] |= settings["enabledPlugins"]
    yield Finding("ok", "settings", f"{path} is valid.")


def _check_target(target: Target, installed: list[_Installed]) -> Iterator[Finding]:
    receipt = target.receipt()
    if receipt:
        is_plugin = receipt.way == "plugin"
        where = target.folder / (PLUGIN_FOLDER if is_plugin else "skills")
        installed.append(_Installed(str(where), _FOLDER_PLUGIN if is_plugin else None))
        yield from _check_files(target, receipt, where)
    text = target.read(SETTINGS) or ""
    try:
        parse_settings(text, target.folder / SETTINGS)
    except BadInput:
        return  # the settings' own check has said so
    wanted = shipped_hooks() if receipt and receipt.way == "skills" else {}
    if our_hooks(text) != wanted:
        state = "are missing or changed" if wanted else "are left over"
        cure = target.command("install" if receipt else "uninstall")
        yield Finding("problem", "hooks", f"Our hooks in {target.folder / SETTINGS} {state}. Run `{cure}`.")


def _check_files(target: Target, receipt: Receipt, where: Path) -> Iterator[Finding]:
    cure = f"Run `{target.command('install')}`."
    differing = [name for name, text in shipped_files(receipt.way).items() if target.read(name) != text]
    if receipt.version != shipped_version():
        yield _mismatch(where, receipt.version, cure)
    elif differing:
        for path in (target.folder / name for name in differing):
            state = "is not as this command ships it" if path.exists() else "is missing"
            yield Finding("problem", "install", f"{path} {state}. {cure}")
    else:
        yield Finding("ok", "install", f"{where} holds the {receipt.way}, version {receipt.version}.")


def _check_marketplace(user: Target, root: Path, installed: list[_Installed]) -> Iterator[Finding]:
    for plugin, folder in _marketplace_plugins(user, root):
        installed.append(_Installed(f"the marketplace plugin {plugin}", plugin))
        try:
            version = str(json.loads((folder / MANIFEST).read_bytes())["version"])
        except OSError, ValueError, LookupError:
            yield Finding("problem", "install", f"{folder} is damaged. Run `claude plugin install {plugin}`.")
            continue
        if version == shipped_version():
            yield Finding("ok", "install", f"The marketplace plugin {plugin} is version {version}.")
        else:
            yield _mismatch(plugin, version, f"Run `claude plugin update {plugin}`, or update the command.")


def _marketplace_plugins(user: Target, root: Path) -> list[tuple[str, Path]]:
    """The id and folder of each copy that Claude Code itself installed, and would load in this project."""
    name = "plugins/installed_plugins.json"
    try:
        registry = msgspec.json.decode(user.read(name) or '{"plugins": {}}', type=_Registry)
    except msgspec.DecodeError as error:
        raise BadInput(f"Cannot read {user.folder / name} ({error}). See `claude plugin list`.") from error
    return [
        (plugin, Path(entry.install_path))
        for plugin, entries in sorted(registry.plugins.items())
        if plugin.startswith("stocktake@")
        for entry in entries
        if entry.project_path is None or Path(entry.project_path).resolve() == root
    ]


def _mismatch(what: object, version: str, cure: str) -> Finding:
    message = f"{what} is version {version}, but the command is {shipped_version()}. {cure}"
    return Finding("problem", "version", message)


def _check_active(installed: list[_Installed], settings: dict[str, Any]) -> Iterator[Finding]:
    active = [each for each in installed if settings["enabledPlugins"].get(each.plugin) is not False]
    if not installed:
        yield Finding("problem", "install", "Nothing is installed in Claude Code. Run `stocktake install`.")
    elif not active:
        cure = f"Run `claude plugin enable {installed[0].plugin}`."
        yield Finding("problem", "install", f"The plugin is disabled in the settings. {cure}")
    # Claude Code loads one plugin of a name, and runs a hook that is in two settings files once.
    if len({each.plugin is None for each in active}) > 1:
        places = " and ".join(each.where for each in active)
        yield Finding("problem", "hooks", f"Each hook runs twice, from {places}. Uninstall one.")
    if path := settings.get("disableAllHooks"):
        yield Finding("problem", "hooks", f"{path} sets disableAllHooks, so there is no briefing or nudge.")


def _shadowing(targets: list[Target]) -> Iterator[Finding]:
    ours = shipped_files("skills")
    for target in targets:
        for skill in shipped_skills():
            for name in (f"skills/{skill}/SKILL.md", f"commands/{skill}.md"):
                path = target.folder / name
                if os.path.isfile(path) and path.read_text("utf-8", errors="replace") != ours.get(name):
                    yield Finding("note", "skills", f"/{skill} runs {path}. Ours is /stocktake:{skill}.")
