"""The code that answers a call to a tool which was built, not marked."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from stocktake.analyzers.findings import Span
from stocktake.analyzers.languages.nodes import lines_of
from stocktake.analyzers.mcp.declared.calls import Caller, Made
from stocktake.analyzers.mcp.declared.codebase import Codebase
from stocktake.analyzers.mcp.declared.syntax import Declaration, words

_ARMS = words(
    "match_arm switch_rule switch_block_statement_group switch_section switch_expression_arm when_entry"
)
_DISPATCHES = r"(?i)call_?tool|tool_?call|tool_?name|tools/call"
_RUNS_IT = re.compile(r"(execute|call|handle|run|invoke|apply)(_?tool|async)?", re.IGNORECASE).fullmatch


def tool_class(made: Made, name: str) -> Declaration | None:
    """The class of the object that a registering loop or function took the name from."""
    for instance in made.at_hand:
        if instance.declared and any(isinstance(v, str) and v == name for v in instance.fields.values()):
            return instance.declared if instance.declared.bases else None
    return None


class Handlers:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase

    def of(
        self, name: str, given: Declaration | None, own: Declaration | None, maker: Declaration | None
    ) -> Span | None:
        """`given` came with the tool, `own` is its class, and `maker` is the class that built it."""
        if span := self._method(own):
            return span
        if given:
            span = given.span
            return span if given.name.isidentifier() else Span(span.path, span.line, span.end_line, name)
        return self._dispatched.get(name) or self._method(maker)

    def _method(self, type_: Declaration | None) -> Span | None:
        members = self._codebase.members(type_) if type_ else []
        return next((m.span for m in members if m.kind == "function" and m.body and _RUNS_IT(m.name)), None)

    @cached_property
    def _dispatched(self) -> dict[str, Span]:
        """The arms of `match`, `switch` and `when`, by the string that selects each. The longest wins."""
        codebase, found = self._codebase, list[Span]()
        folder = Caller(codebase)
        for path, token in codebase.occurrences(r"=>|->|\bcase\b", codebase.matching(_DISPATCHES)):
            arm = (
                token.parent.parent if token.parent and token.parent.type == "switch_label" else token.parent
            )
            outline = codebase.outline(path)
            if arm and arm.type in _ARMS and (around := outline.around(arm)):
                names = [
                    folder.constant(outline.lower(label), around) for label in _labels(arm.named_children[0])
                ]
                found += [Span(path, *lines_of(arm), str(name)) for name in names if isinstance(name, str)]
        return {span.name: span for span in sorted(found, key=lambda span: span.end_line - span.line)}


def _labels(node: Node) -> Iterator[Node]:
    if node.type in ("match_pattern", "or_pattern", "constant_pattern", "switch_label"):
        for child in node.named_children:
            yield from _labels(child)
    else:
        yield node
