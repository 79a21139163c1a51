"""Whether a task suits a subagent, and all that one needs to be told."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stocktake.lifecycle.tasks.board import Board, named_files
from stocktake.memory.plan.reading import Task
from stocktake.templates.text import clip, counted, printable
from stocktake.workspace.redaction import redact
lazy from stocktake.inventory.cached import open_inventory
lazy from stocktake.inventory.research import Brief, research

_WIDE = re.compile(r"(?i)\b(?:refactor|migrat\w+|rewrite|redesign|across|everywhere|throughout)\b")
_UI_FILE = re.compile(r"(?i)\.(?:html?|css|s[ac]ss|less|[jt]sx|vue|svelte|astro)$")
_UI_WORD = re.compile(r"(?i)\b(?:UI|CSS|front-?end|button|modal|navbar|stylesheet|web ?page|dark mode)s?\b")
_RULES = ("CLAUDE.md", "AGENTS.md")
_LONGEST_RULES = 4000
_SHOWN = 8
BROWSER_CHECK = (
    "This touches a UI. If you have a browser tool, check the result in it. If not, record that with "
    "`stocktake tasks note 'Not checked in a browser'`."
)


@dataclass
class Advice:
    way: Literal["inline", "subagent"]
    why: str
    ui: bool


def advise(task: Task) -> Advice:
    files = named_files(task)
    wide = _WIDE.search(task.text)
    signs = [
        *([f"it names {len(files)} files"] if len(files) >= 3 else []),
        *([f"it has {len(task.accept)} acceptance criteria"] if len(task.accept) >= 4 else []),
        *([f"it says “{wide[0]}”"] if wide else []),
        *(["its description is long"] if len(task.text.split()) > 40 else []),
    ]
    ui = bool(_UI_WORD.search(task.text)) or has_ui_file(files)
    if signs:
        return Advice("subagent", " and ".join(signs), ui)
    return Advice("inline", f"it names {counted(len(files), 'file')}, and nothing in it sounds wide", ui)


def has_ui_file(files: list[str]) -> bool:
    return any(map(_UI_FILE.search, files))


def bundle(board: Board) -> str:
    task = board.require("bundle", "WORKING", "VERIFY")
    named = [name for name in named_files(task) if name in task.files or (board.root / name).exists()]
    with open_inventory(board.root) as finished:
        words = " ".join([*(name for name in named if (board.root / name).exists()), task.text])
        brief = research(finished, clip(words, 1500) or task.id)
    files = list(dict.fromkeys([*named, *brief.files, *(each.path for each in brief.code)]))[:_SHOWN]
    done = sum(each.done for each in board.plan.tasks.values())
    sections = {
        "Task": [task.title, *(f"Part of {each.title}" for each in task.lineage[1:])],
        "Done when": [criterion for each in task.lineage for criterion in each.accept],
        "Position": [f"{board.plan.name}: {done} of {counted(len(board.plan.tasks), 'task')} done"],
        "Learned so far": board.plan.learned[-_SHOWN:],
        "Read first": [*files, *(each.path for each in brief.tests[:3] if each.path not in files)],
        "Pattern to follow": _patterns(brief),
        "It will be verified with": board.plan.commands,
        "Limits": [
            "Do this task only. Do not commit, edit the plan or run `stocktake tasks`.",
            "Report the files that you changed, what you learned, and any other work that you found.",
            *(
                ["Say whether you checked the UI in a browser."]
                if advise(task).ui or has_ui_file(files)
                else []
            ),
        ],
    }
    parts = [
        "\n".join([f"## {title}", *(f"- {printable(item)}" for item in items)])
        for title, items in sections.items()
        if items
    ]
    return redact("\n\n".join([*parts, *_rules(board, files)]))


def _patterns(brief: Brief) -> list[str]:
    """The memory's own, and else the nearest code and test."""
    remembered = [f"{each.text} ({each.path}:{each.line})" for each in brief.memory.patterns[:2]]
    tests = [test for file in brief.tests for test in file.tests]
    return remembered or [
        f"{each.name} ({each.path}:{each.line})" for found in (brief.code, tests) for each in found[:1]
    ]


def _rules(board: Board, files: list[str]) -> list[str]:
    """The project's, then those of each folder down to the files."""
    folders = {"."} | {folder.as_posix() for file in files for folder in Path(file, "_").parents}
    paths = [posixpath.normpath(f"{folder}/{name}") for folder in sorted(folders) for name in _RULES]
    texts = {board.bank.text(f"../{path}").strip(): path for path in paths}
    return [
        f"## Rules from {path}\n\n{clip(text, _LONGEST_RULES)}"
        + (f"\n(Cut here: read the rest in {path}.)" if len(text) > _LONGEST_RULES else "")
        for text, path in texts.items()
        if text
    ]
