"""From changes to the functions that they are in today."""

import importlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from stocktake.analyzers.facts import Definition, Kind
from stocktake.analyzers.languages.grammars import grammar_of, language_of
from stocktake.analyzers.reading import suffix_of
from stocktake.analyzers.roles import is_code
from stocktake.analyzers.sources import prepare
from stocktake.stepback.attempts import Change
from stocktake.workspace.storage import Refused

MODULE = "<module>"
_COMMENT = ("#", "//", "/*", "* ", "*/")


class EditedFile:
    def __init__(self, root: Path, path: str) -> None:
        self.path = path
        self.file = (root / path).resolve()
        self.language = language_of(path) or ""
        self.source = prepare(suffix_of(path), self.file.read_bytes())[0]
        self.text = self.source.decode()
        self.lines = self.text.split("\n")
        reader = importlib.import_module(f"stocktake.analyzers.languages.{self.language}.facts")
        self.definitions: list[Definition] = reader.read_facts(grammar_of(path), self.source).definitions

    @cached_property
    def _owners(self) -> dict[int, int]:
        """By line: the innermost named function, else the innermost callback."""
        owners: dict[int, int] = {}
        for index, each in sorted(enumerate(self.definitions), key=lambda pair: pair[1].start_line):
            in_function = (
                each.start_line in owners and self.definitions[owners[each.start_line]].kind is Kind.FUNCTION
            )
            is_callback = each.kind is Kind.CALLBACK and self.language != "python"
            if each.kind is Kind.FUNCTION or (is_callback and not in_function):
                # Decorators, and the call that a callback is passed to, run with the code around them.
                lines = range(each.line + is_callback, each.end_line + 1 - is_callback)
                owners.update(dict.fromkeys(lines, index))
        return owners

    def owner_of(self, line: int) -> int:
        return self._owners.get(line, 0)

    def name_of(self, index: int) -> str:
        if index == 0:
            return MODULE
        definition = self.definitions[index]
        name = definition.name or "<callback>"
        return name if definition.parent <= 0 else f"{self.name_of(definition.parent)}.{name}"


@dataclass
class Edit:
    file: EditedFile
    index: int  # among the file's definitions
    placed: bool = True  # if not, all we know is that the file was changed
    added: list[str] = field(default_factory=list)  # lines, stripped
    removed: list[str] = field(default_factory=list)

    @property
    def definition(self) -> Definition:
        return self.file.definitions[self.index]

    @property
    def name(self) -> str:
        return self.file.name_of(self.index)


def find_edits(root: Path, changes: list[Change]) -> list[Edit]:
    by_path = defaultdict(list)
    for change in changes:
        if is_code(change.path) and not change.path.endswith(".d.ts"):
            by_path[change.path].append(change)
    edits = []
    for path, its_changes in sorted(by_path.items()):
        try:
            edits += _edits_in(EditedFile(root, path), its_changes)
        except OSError, Refused:
            continue  # deleted since, or minified: there is no function to watch
    return edits


def _edits_in(file: EditedFile, changes: list[Change]) -> list[Edit]:
    edits: dict[int, Edit] = {}
    places = defaultdict(list)
    for number, line in enumerate(file.lines, 1):
        places[line.strip()].append(number)
    lost = False
    for change in changes:
        hunks = _hunks(change, places)
        lost |= hunks is None
        for number, added, removed in hunks or ():
            index = file.owner_of(number)
            if not (index and file.definitions[index].stub and file.language != "python"):
                edit = edits.setdefault(index, Edit(file, index))
                edit.added += added
                edit.removed += removed
    if not edits and lost:
        return [Edit(file, 0, placed=False)]
    # An import added for a function's sake runs on loading, which says nothing about the fix.
    return [edit for index, edit in sorted(edits.items()) if index or len(edits) == 1]


def _hunks(change: Change, places: dict[str, list[int]]) -> list[tuple[int, list[str], list[str]]] | None:
    """(line, added, removed) for each changed line that is still there. None if it cannot be found."""
    old, new = change.removed.splitlines(), change.added.splitlines()
    first = _first_line([line.strip() for line in new], places, change.line)
    if first is None:
        return None
    if not old and not new:
        return [(first, [], [])]
    hunks = []
    for action, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        removed = [line.strip() for line in old[old_from:old_to] if _is_code(line)]
        if action == "equal":
            continue
        added = [(first + at, new[at].strip()) for at in range(new_from, new_to) if _is_code(new[at])]
        for number, line in added:
            found = places.get(line, [])  # a later edit may have moved it
            if len(found) == 1 or number in found:
                hunks.append((found[0] if len(found) == 1 else number, [line], removed))
        if removed and not added:
            hunks.append((_beside_removal(first + new_from, old[old_from]), [], removed))
    return hunks or (None if any(map(_is_code, new)) and old != new else [])


def _beside_removal(line: int, removed: str) -> int:
    """An indented line went from the block above it, which may now end sooner."""
    return max(1, line - 1) if removed[:1].isspace() else line


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(_COMMENT)


def _first_line(new: list[str], places: dict[str, list[int]], hint: int) -> int | None:
    """Where most of the added lines fit. An edit tool's text may start or end in the middle of a line."""
    if not any(new):
        return hint or None
    for at in {0, len(new) - 1}:
        if new[at] and new[at] not in places:
            places[new[at]] = sorted(n for line, found in places.items() if new[at] in line for n in found)
    votes = Counter(n - at for at, line in enumerate(new) if line for n in places.get(line, ())[:200])
    most = max(votes.values(), default=0)
    best = [first for first, count in votes.items() if count == most]
    if not best or (len(best) > 1 and not hint):
        return None
    return min(best, key=lambda first: abs(first - hint))
