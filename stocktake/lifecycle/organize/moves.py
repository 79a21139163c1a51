"""Homes for stray files in the project's root. In doubt a file stays: only known kinds move."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from stocktake.lifecycle.organize.mentions import mentions
from stocktake.workspace import git
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.tree import Tree

_HOMES = {
    "docs/screenshots": (".png", ".jpg", ".jpeg", ".gif", ".webp"),
    "docs/archive": (".md", ".txt", ".pdf", ".docx", ".bak", ".orig", ".old"),
    "scripts": (".sh",),
    "scripts/db": (".sql",),
    "logs": (".log",),
}
# Names that a tool, a host or a reader looks for in the root.
_CONVENTIONAL = re.compile(
    r"""[._].*
    | .*(?:readme|licen[cs]e|notice|change|release|requirements|entrypoint|icon|logo|session_handoff).*
    | (?:copying|copyright|authors|contribut|maintainer|code.?of.?conduct|code.?owners|security|support
      |governance|history|news|roadmap|architecture|design|hacking|develop|install|uninstall|upgrad|migrat
      |citation|patents|privacy|terms|funding|credits|thanks|adopters|trademark|dco|cla\b|faq|todo
      |third.?party|pull.?request|issue.?template|claude|agent|gemini|qwen|warp|crush|copilot|conventions
      |skill|power|llms|index|summary\.|404|build|setup|bootstrap|configure|autogen|run|start|deploy|test\.
      |ci\b|dev\b|env|schema|seed|init|structure|screenshot\.|preview|thumbnail|banner|social|og\b|action
      |docker|vercel|netlify|replit).*""",
    re.VERBOSE | re.IGNORECASE,
)
# Tools read too many .txt files by name to list them.
_LOOSE_TEXT = re.compile(r"notes?|scratch|output|debug|temp|tmp|draft|ideas|untitled|results?", re.IGNORECASE)
_SITES = (
    "_config.yml",
    "CNAME",
    ".nojekyll",
    "index.html",
    "index.md",
    "book.toml",
    "SUMMARY.md",
    ".obsidian",
)
_KNOWS_ITS_PLACE = {
    ".sh": re.compile(rb"\$\{?0|BASH_SOURCE"),
    ".md": re.compile(rb"(?:\]\(|\]:[ \t]+|(?:src|href)=[\"'])(?!\w+:|#)\S"),
    ".sql": re.compile(rb"\\ir |\\include_relative"),
}


@dataclass
class Move:
    file: str
    target: str


@dataclass
class Tidying:
    moves: list[Move] = field(default_factory=list)
    pinned: dict[str, str] = field(default_factory=dict)  # files that look stray, and why each stays
    applied: bool = False


def organize(root: Path, *, apply: bool = False) -> Tidying:
    repository = git.Repository.around(root)
    tracked = repository.paths() if repository else dict.fromkeys(Tree(root).files, False)
    homes = {name: home for name in sorted(tracked) if "/" not in name and (home := _home(root, name))}
    pinned = mentions(root, list(homes), sorted(tracked)) if homes else {}
    ignored = _ignored(root, [f"{home}/{name}" for name, home in homes.items()]) if repository else set()
    for name, home in homes.items():
        if reason := _obstacle(root, name, home):
            pinned.setdefault(name, reason)
        elif f"{home}/{name}" in ignored:
            pinned.setdefault(name, f"git ignores {home}/{name}")
    moves = [Move(name, f"{home}/{name}") for name, home in homes.items() if name not in pinned]
    for move in moves if apply else ():
        _move(root, move, is_tracked=tracked[move.file])
    return Tidying(moves, dict(sorted(pinned.items())), apply)


def _home(root: Path, name: str) -> str | None:
    path = root / name
    if _CONVENTIONAL.fullmatch(name) or path.is_symlink() or not path.is_file() or not name.isprintable():
        return None
    if path.suffix.lower() == ".txt" and not _LOOSE_TEXT.search(name):
        return None
    return next((home for home, suffixes in _HOMES.items() if path.suffix.lower() in suffixes), None)


def _obstacle(root: Path, name: str, home: str) -> str | None:
    target, place = root / home / name, _KNOWS_ITS_PLACE.get(Path(name).suffix.lower())
    if home.startswith("docs") and any((root / mark).exists() for mark in _SITES):
        return "the root is published as a site"
    if place and place.search((root / name).read_bytes()):
        return "it refers to files from where it lies"
    if os.path.lexists(target) or any(above.is_file() for above in target.parents):
        return f"{home}/{name} is taken"
    if Path(os.path.realpath(target)) != root.resolve() / home / name:
        return f"{home} is a link"
    return None


def _ignored(root: Path, paths: list[str]) -> set[str]:
    """git would refuse them all if one lay behind a link."""
    plain = [path for path in paths if not any((root / above).is_symlink() for above in Path(path).parents)]
    with git.start(root, "check-ignore", "-z", "--stdin") as process:
        output, _ = process.communicate(b"".join(os.fsencode(path) + b"\0" for path in plain))
    return set(git.records(os.fsdecode(output)))


def _move(root: Path, move: Move, *, is_tracked: bool) -> None:
    (root / move.target).parent.mkdir(parents=True, exist_ok=True)
    if not is_tracked:
        (root / move.file).rename(root / move.target)
    elif git.run(root, "--literal-pathspecs", "mv", "--", move.file, move.target) is None:
        raise BadInput(
            f"`git mv` could not move {move.file}, so it and the files after it stay. See `git status`."
        )
