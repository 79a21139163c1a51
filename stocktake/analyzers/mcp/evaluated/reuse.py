"""Reusing an earlier evaluation, if each question that it asked still gets the same answer.

The questions are asked again in their order, up to the first that differs. So the tree records the same
inputs and diagnostics as a fresh evaluation would leave. Of code, only what was lowered is compared.
Lines are compared apart: they may move, as long as they keep their order. A new function is left out
if its module's names were never listed, and its own was never asked for.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from stocktake.analyzers.evaluation import ir
from stocktake.analyzers.evaluation.namespace import Namespace
from stocktake.analyzers.evaluation.values import PROBABLY
from stocktake.analyzers.evaluation.view import Question
from stocktake.analyzers.mcp.evaluated.moves import Moves
from stocktake.analyzers.mcp.evaluated.survey import Survey
from stocktake.analyzers.mcp.surface import Surface
from stocktake.analyzers.project import Project
from stocktake.workspace.cache import digest
from stocktake.workspace.diagnostics import Diagnostic
from stocktake.workspace.tree import Tree
lazy from stocktake.analyzers.mcp.evaluated.passes import evaluate

# From lowering code that nests too deeply, or from encoding half of a character.
_NO_OUTLINE = (RecursionError, TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


class _Outline(Struct, array_like=True):
    """An answer, in brief."""

    shape: str = ""  # a digest of all but its lines; "" if there is none
    lines: dict[str, list[int]] = {}
    lowered: list[bool] = []  # for each part that is lowered on first need


class _File(Struct, array_like=True):
    """One that was lowered."""

    content: str | None  # the digest of what was read then, which a file edited this instant no longer has
    names: set[str] | None  # that its module held or was asked for; None if they were listed


class _Record(Struct, array_like=True):
    answers: list[tuple[Question, _Outline]]
    files: dict[str, _File]
    surface: Surface
    diagnostics: list[Diagnostic]


def surface_of(project: Project, survey: Survey, uses_sdk: bool) -> Surface:
    tree = project.tree
    key = f"evaluation {digest(os.fsencode(tree.root))} {survey.language} {uses_sdk}"
    if stored := tree.cache.get(key):
        record = msgspec.msgpack.decode(stored, type=_Record)
        if (surface := _reused(tree, survey, record)) is not None:
            project.diagnostics += record.diagnostics
            return surface
        survey.answers.clear()
    surface = msgspec.convert(msgspec.to_builtins(evaluate(survey, uses_sdk), enc_hook=int), Surface)
    project.diagnostics += survey.diagnostics
    if encoded := _recorded(tree, survey, surface):
        tree.cache.put({key: encoded})
    return surface


def _recorded(tree: Tree, survey: Survey, surface: Surface) -> bytes | None:
    answers = [(asked, _outline(asked, answer)) for asked, answer in survey.answers.items()]
    lowered = (str(asked[1]) for asked, answer in survey.answers.items() if isinstance(answer, ir.Lazily))
    files = {path: _File(tree.inputs.get(path), _names_in(survey.namespaces[path])) for path in lowered}
    try:
        return msgspec.msgpack.encode(_Record(answers, files, surface, sorted(survey.diagnostics)))
    except _NO_OUTLINE:
        return None


def _names_in(namespaces: list[Namespace]) -> set[str] | None:
    if any(each.was_listed for each in namespaces):
        return None
    return set().union(*(each.names() for each in namespaces))


def _reused(tree: Tree, survey: Survey, record: _Record) -> Surface | None:
    moves = Moves()
    for asked, old in record.answers:
        name, *args = asked
        path = str(args[0]) if name == "code" else ""
        file = record.files.get(path)
        if file and tree.content_id(path) == file.content:
            if moves.add_unchanged(path):
                continue
            return None
        answer = getattr(survey, str(name))(*args)
        if file and file.names is not None and answer:
            answer = _without_new_functions(answer, file.names, partial(moves.add_gap, path))
        new = _outline(asked, answer, iter(old.lowered))
        if not old.shape or new.shape != old.shape:
            return None
        if not all(
            moves.add(each, old.lines.get(each, []), new.lines.get(each, [])) for each in {path, *old.lines}
        ):
            return None
    return moves.applied_to(record.surface)


def _without_new_functions(
    code: ir.Lazily[Any], names: set[str], note: Callable[[tuple[int, int]], None]
) -> ir.Lazily[Any]:
    def pruned(part: Any) -> Any:
        if isinstance(part, tuple):  # a Go file has several top levels
            return tuple(map(pruned, part))
        if type(part) is not ir.Block:
            return part
        kept = []
        for statement in part.body:
            if type(statement) is ir.Declare and statement.name not in names:
                note(statement.lines)
            else:
                kept.append(statement)
        return ir.Block(kept)

    return ir.Lazily(lambda: pruned(code.get()))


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
