"""Reusing an earlier evaluation, if each question that it asked still gets the same answer.

The questions are asked again in their order, up to the first that differs. So the tree records the same
inputs and diagnostics as a fresh evaluation would leave. Of code, only what was lowered is compared.
Lines are compared apart: they may move, as long as they keep their order.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec
from msgspec import Struct

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.evaluation.values import PROBABLY
from stocktake.analyzers.evaluation.view import Question
from stocktake.analyzers.mcp.evaluated.survey import Survey
from stocktake.analyzers.mcp.surface import Surface
from stocktake.analyzers.project import Project
from stocktake.workspace.cache import digest
from stocktake.workspace.diagnostics import Diagnostic
from stocktake.workspace.tree import Tree

# From lowering code that nests too deeply, or from encoding a huge number or half of a character.
_NO_OUTLINE = (RecursionError, TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


class _Outline(Struct, array_like=True):
    """An answer, in brief."""

    shape: str = ""  # a digest of all but its lines; "" if there is none
    lines: dict[str, list[int]] = {}
    lowered: list[bool] = []  # for each part that is lowered on first need


class _Record(Struct, array_like=True):
    answers: list[tuple[Question, _Outline]]
    contents: dict[str, str | None]  # of the files that were lowered
    surface: Surface
    diagnostics: list[Diagnostic]


class _Moves:
    """Where the lines that an evaluation saw are now."""

    def __init__(self) -> None:
        # The evaluator itself puts a module's own code at these two.
        self._pairs: dict[str, set[tuple[int, int]]] = defaultdict(lambda: {(0, 0), (1, 1)})
        self._moved: dict[str, dict[int, int]] = {}
        self._unchanged: set[str] = set()

    def add_unchanged(self, path: str) -> bool:
        self._unchanged.add(path)
        return path not in self._moved

    def add(self, path: str, old: list[int], new: list[int]) -> bool:
        """Whether the file's lines are still in their order, with none joined or parted."""
        pairs = self._pairs[path]
        pairs.update(zip(old, new, strict=True))
        if old == new and path not in self._moved:
            return True
        self._moved[path] = dict(pairs)
        in_order = all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(sorted(pairs)))
        return in_order and path not in self._unchanged

    def apply(self, finding: object) -> None:
        """To findings in their plain form. Raises KeyError for a line that no answer held."""
        if isinstance(finding, dict):
            if moved := self._moved.get(finding.get("path", "")):
                finding.update({key: moved[finding[key]] for key in ("line", "end_line") if key in finding})
            finding = list(finding.values())
        for part in finding if isinstance(finding, list) else ():
            self.apply(part)


def surface_of(project: Project, survey: Survey, uses_sdk: bool) -> Surface:
    tree = project.tree
    key = f"evaluation {digest(os.fsencode(tree.root))} {survey.language} {uses_sdk}"
    if stored := tree.cache.get(key):
        record = msgspec.msgpack.decode(stored, type=_Record)
        if (surface := _reused(tree, survey, record)) is not None:
            project.diagnostics += record.diagnostics
            return surface
        survey.answers.clear()
    from stocktake.analyzers.mcp.evaluated.passes import evaluate

    surface = msgspec.convert(msgspec.to_builtins(evaluate(survey, uses_sdk), enc_hook=int), Surface)
    project.diagnostics += survey.diagnostics
    if encoded := _recorded(tree, survey, surface):
        tree.cache.put({key: encoded})
    return surface


def _recorded(tree: Tree, survey: Survey, surface: Surface) -> bytes | None:
    answers = [(asked, _outline(asked, answer)) for asked, answer in survey.answers.items()]
    lowered = (str(asked[1]) for asked, answer in survey.answers.items() if isinstance(answer, ir.Lazily))
    # The digest of what was read then, which a file that is edited this instant no longer has.
    contents = {path: tree.inputs.get(path) for path in lowered}
    try:
        return msgspec.msgpack.encode(_Record(answers, contents, surface, sorted(survey.diagnostics)))
    except _NO_OUTLINE:
        return None


def _reused(tree: Tree, survey: Survey, record: _Record) -> Surface | None:
    moves = _Moves()
    for asked, old in record.answers:
        name, *args = asked
        if name == "code" and tree.content_id(path := str(args[0])) == record.contents.get(path, ""):
            holds = moves.add_unchanged(path)
        else:
            new = _outline(asked, getattr(survey, str(name))(*args), iter(old.lowered))
            holds = new.shape == old.shape != "" and all(
                moves.add(path, lines, new.lines[path]) for path, lines in old.lines.items()
            )
        if not holds:
            return None
    findings = msgspec.to_builtins(record.surface)
    try:
        moves.apply(findings)
    except KeyError:
        return None
    return msgspec.convert(findings, Surface)


def _outline(asked: Question, answer: object, to_lower: Iterator[bool] | None = None) -> _Outline:
    """With the parts that `to_lower` says, or else with those that the evaluation needed."""
    outline = _Outline()

    def encode_part(part: Any) -> object:
        if type(part) is ir.Line:
            outline.lines.setdefault(part.path or str(asked[1]), []).append(int(part))
            return part.path
        if type(part) is ir.Lazily:
            outline.lowered.append(part.needed if to_lower is None else next(to_lower, False))
            return [part.get()] if outline.lowered[-1] else []
        if part is PROBABLY:
            return ["probably"]
        raise TypeError

    try:
        outline.shape = digest(msgspec.msgpack.encode(answer, enc_hook=encode_part))
    except _NO_OUTLINE:
        return _Outline()
    return outline
