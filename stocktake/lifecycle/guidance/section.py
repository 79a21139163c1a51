"""Our marked section of CLAUDE.md and AGENTS.md."""

import hashlib
import re
from dataclasses import asdict
from pathlib import Path

from stocktake.lifecycle.guidance.survey import Survey
from stocktake.memory import markdown
from stocktake.memory.bank import Bank, inspect
from stocktake.memory.ignoring import with_rules
from stocktake.workspace import git
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.writing import update_file
lazy from stocktake.templates.markdown import render

PERSONAL_FILE = "CLAUDE.local.md"
_BEGIN = re.compile(r"\s*<!--\s*stocktake:begin\b\s*(\w*).*-->\s*")
_END = re.compile(r"\s*<!--\s*stocktake:end\s*-->\s*")


def guidance_files(root: Path, *, just_me: bool) -> list[str]:
    if just_me:
        return [] if is_tracked(root, PERSONAL_FILE) else [PERSONAL_FILE]
    return ["CLAUDE.md", *(["AGENTS.md"] if (root / "AGENTS.md").is_file() else [])]


def is_tracked(root: Path, path: str) -> bool:
    return bool(git.run(root, "ls-files", "--", path))


def section_for(survey: Survey) -> str:
    return render("guidance.md.j2", **asdict(survey)).strip()


def is_current(bank: Bank, name: str, section: str) -> bool:
    text = bank.text(f"../{name}")
    return with_section(text, section) == text


def write_section(bank: Bank, name: str, section: str) -> None:
    def change(text: str) -> str:
        if text.strip() and (fault := inspect(text.encode())[1]):
            raise BadInput(f"{name} was left as it is: {fault}. Repair it, then run `stocktake start` again.")
        return with_section(text, section)

    if name == PERSONAL_FILE and (exclude := git.run(bank.root, "rev-parse", "--git-path", "info/exclude")):
        path = (bank.root / exclude.strip()).resolve()
        update_file(path, lambda text: with_rules(text, [PERSONAL_FILE]), within=path.parent)
    update_file(bank.root / name, change, within=bank.root, lock_in=bank.folder)


def with_section(text: str, section: str) -> str:
    """Lines that somebody wrote inside the section move below it."""
    begin = f"<!-- stocktake:begin {_digest(section)} `stocktake start` renews this section. -->"
    block = f"{begin}\n\n{section}\n\n<!-- stocktake:end -->"
    lines, ours = text.split("\n"), {"", *map(_plain, section.split("\n"))}
    found = _opening(lines)
    if found is None:
        return markdown.appended(text, block)
    start, digest = found
    end = next((index for index in range(start, len(lines)) if _END.fullmatch(lines[index])), None)
    if end is None:  # with its end mark gone, the section stops at the first line that is not ours
        end = next((i for i in range(start + 1, len(lines)) if _plain(lines[i]) not in ours), len(lines))
        return "\n".join([*lines[:start], block, "", *lines[end:]])
    inside = lines[start + 1 : end]
    if _digest("\n".join(inside)) == digest:
        return text if digest == _digest(section) else "\n".join([*lines[:start], block, *lines[end + 1 :]])
    theirs = "\n".join(line for line in inside if not line.strip() or _plain(line) not in ours).strip("\n")
    return "\n".join([*lines[:start], block, *(("", theirs) if theirs.strip() else ()), *lines[end + 1 :]])


def _opening(lines: list[str]) -> tuple[int, str] | None:
    """A mark in a closed fence is an example. Below a fence that was left open, it is still ours."""
    for index, line in enumerate(lines):
        if begin := _BEGIN.fullmatch(line):
            closer = markdown.hidden_lines(lines[:index])[1]
            if not closer or not any(later.strip().startswith(closer) for later in lines[index:]):
                return index, begin[1]
    return None


def _plain(text: str) -> str:
    return " ".join(text.split())


def _digest(section: str) -> str:
    """Tells a section that is out of date from one that somebody has edited."""
    return hashlib.sha256(_plain(section).encode()).hexdigest()[:8]
