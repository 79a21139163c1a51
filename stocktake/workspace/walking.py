"""Listing a folder by its .gitignore rules, where git is not there to do it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

# Never a project's own files, even if no rule says so.
NEVER = frozenset(
    {".git", ".hg", ".svn", "node_modules", "__pycache__", ".tox", ".nox"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache"}
)

# Innermost first: (the rules, the path from their folder to the one being listed)
_Rules = list[tuple[GitIgnoreSpec, str]]


def walk(folder: Path, top: Path) -> Iterator[str]:
    """Each path under the folder that is not ignored, and each folder that cannot be listed."""
    pending = [("", _inherited_rules(folder, top))]
    while pending:
        prefix, rules = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder / prefix)}
        except OSError:
            yield prefix.rstrip("/")
            continue
        if prefix and "pyvenv.cfg" in entries:
            continue
        if ".gitignore" in entries:
            rules = _rules_of(folder / prefix) + rules
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if name in NEVER or _ignored(rules, f"{name}/" if is_folder else name):
                continue
            if is_folder:
                pending.append((f"{prefix}{name}/", _descend(rules, name)))
            else:
                yield prefix + name


def _inherited_rules(folder: Path, top: Path) -> _Rules:
    """The rules from above, unless they ignore the very folder that we were asked about."""
    rules: _Rules = []
    for name in folder.relative_to(top).parts:
        rules = _rules_of(top) + rules
        rules = [] if _ignored(rules, f"{name}/") else _descend(rules, name)
        top /= name
    return rules


def _rules_of(folder: Path) -> _Rules:
    file = folder / ".gitignore"
    if file.is_symlink() or not file.is_file():
        return []
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [(GitIgnoreSpec.from_lines(filter(_is_well_formed, lines)), "")]


def _is_well_formed(pattern: str) -> bool:
    """git passes over a malformed pattern, where pathspec would refuse the whole file."""
    try:
        GitIgnoreSpec.from_lines([pattern])
    except ValueError, re.error:
        return False
    return True


def _descend(rules: _Rules, name: str) -> _Rules:
    return [(spec, f"{prefix}{name}/") for spec, prefix in rules]


def _ignored(rules: _Rules, name: str) -> bool:
    verdicts = (spec.check_file(prefix + name).include for spec, prefix in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
