"""Plans an install or an uninstall as changes to files. A dry run shows the same plan."""

import difflib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from stocktake.lifecycle.install.settings import (
    MARK,
    containers,
    our_hooks,
    parse_settings,
    with_hooks,
    without_hooks,
)
from stocktake.lifecycle.install.shipped import Way, shipped_files, shipped_hooks, shipped_version
from stocktake.lifecycle.install.target import RECEIPT, SETTINGS, Receipt, Target
from stocktake.workspace.cache import digest
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.json_text import as_json
from stocktake.workspace.redaction import redact
from stocktake.workspace.writing import lock_file, update_file


@dataclass(frozen=True)
class Change:
    name: str
    before: str | None  # None: no such file
    after: str | None

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "change"

    def diff(self, folder: Path) -> str:
        """Lines of the user's settings show as context, so secrets are redacted."""
        path = folder / self.name
        sides = [(text or "").splitlines() for text in (self.before, self.after)]
        labels = ["/dev/null" if text is None else str(path) for text in (self.before, self.after)]
        lines = difflib.unified_diff(sides[0], sides[1], labels[0], labels[1], n=1, lineterm="")
        return redact("\n".join(lines))


@dataclass
class Plan:
    target: Target
    way: Way | None  # what is installed afterwards
    kept_folders: list[str]
    changes: list[Change] = field(default_factory=list)
    edited: list[Path] = field(default_factory=list)  # ours once, but changed by the user, and so left

    def set(self, name: str, before: str | None, after: str | None) -> None:
        if before != after:
            self.target.boundary(name)  # refuses now, before anything is written
            self.changes.append(Change(name, before, after))

    def apply(self) -> None:
        # The settings go first, as the likeliest to be refused.
        for change in sorted(self.changes, key=lambda change: change.name != SETTINGS):
            _apply(self.target, change)
        for folder in _folders_of([change.name for change in self.changes if change.after is None]):
            if folder not in self.kept_folders:
                with suppress(OSError):  # it holds something else
                    os.rmdir(self.target.folder / folder)


def plan_install(target: Target, way: Way | None) -> Plan:
    """Install, update or go back. With no `way`, the one that is installed stays."""
    old = target.receipt()
    way = way or (old.way if old else "plugin")
    wanted = shipped_files(way)
    present = [name for name in (".", "skills") if (target.folder / name).is_dir()]
    plan = Plan(target, way, old.kept_folders if old else present)
    for name, text in wanted.items():
        current = target.read(name)
        if current is not None and not _is_ours(name, current, old):
            raise BadInput(_in_the_way(target, name, way, old))
        plan.set(name, current, text)
    _plan_removals(plan, old, keep=wanted)
    receipt = Receipt(
        version=shipped_version(),
        way=way,
        files={name: digest(text.encode()) for name, text in wanted.items()},
        kept_folders=plan.kept_folders,
        kept_settings=_plan_settings(plan, old),
    )
    plan.set(RECEIPT, target.read(RECEIPT), as_json(receipt).decode())
    return plan


def plan_uninstall(target: Target) -> Plan:
    """With no receipt, as after an interrupted install, this still removes whatever is plainly ours."""
    old = target.receipt()
    plan = Plan(target, None, old.kept_folders if old else ["."])
    _plan_removals(plan, old, keep={})
    if MARK in (target.read(SETTINGS) or ""):
        _plan_settings(plan, old)
    plan.set(RECEIPT, target.read(RECEIPT), None)
    return plan


def _plan_removals(plan: Plan, old: Receipt | None, keep: dict[str, str]) -> None:
    for name in sorted((old.files if old else _all_shipped()).keys() - keep.keys()):
        current = plan.target.read(name)
        if current is None or _is_ours(name, current, old):
            plan.set(name, current, None)
        elif old:
            plan.edited.append(plan.target.folder / name)


def _plan_settings(plan: Plan, old: Receipt | None) -> list[str]:
    """Plan the settings' change, and return what a later uninstall must keep in them."""
    path, before = plan.target.folder / SETTINGS, plan.target.read(SETTINGS)
    text = before or ""
    parse_settings(text, path)
    wanted = shipped_hooks() if plan.way == "skills" else {}
    ours = our_hooks(text)
    kept = old.kept_settings if old else [SETTINGS, *containers("{}")]
    if ours == wanted:
        return kept if wanted else []
    theirs = without_hooks(text, kept)
    has_file = path.is_symlink() or (bool(theirs) or SETTINGS in kept if ours else before is not None)
    if not wanted:
        plan.set(SETTINGS, before, theirs if has_file else None)
        return []
    plan.set(SETTINGS, before, with_hooks(theirs, wanted))
    return [SETTINGS, *containers(theirs)] if has_file else []


def _all_shipped() -> dict[str, str]:
    return shipped_files("plugin") | shipped_files("skills")


def _is_ours(name: str, text: str, receipt: Receipt | None) -> bool:
    written = receipt.files.get(name) if receipt else None
    return written == digest(text.encode()) or text == _all_shipped().get(name)


def _in_the_way(target: Target, name: str, way: Way, old: Receipt | None) -> str:
    path = target.folder / name
    if old and name in old.files:
        return f"{path} was edited after it was installed, so nothing was changed. Move it away first."
    other = ", or install with `--as plugin`" if way == "skills" else ""
    return f"{path} is not Stocktake's, so nothing was changed. Move it away{other}."


def _apply(target: Target, change: Change) -> None:
    path = target.folder / change.name

    def replace(text: str) -> str:
        if text not in (change.before or "", change.after):
            raise BadInput(f"{path} changed meanwhile, and was left as it is. Run the command again.")
        return change.after or ""

    if change.after is not None:
        try:
            update_file(path, replace, within=target.boundary(change.name))
        finally:
            # The lock file would outlast an uninstall, and be committed with a project's install.
            with suppress(OSError):
                lock_file(path.resolve()).unlink()
    elif (text := target.read(change.name)) is not None:
        replace(text)
        path.unlink()


def _folders_of(names: list[str]) -> list[str]:
    """The folders that hold these files, innermost first, down to "."."""
    folders = {folder for name in names for folder in PurePosixPath(name).parents}
    return [str(folder) for folder in sorted(folders, key=lambda folder: folder.parts, reverse=True)]
