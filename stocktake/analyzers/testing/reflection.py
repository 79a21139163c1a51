"""What code may pick out by a computed name."""

import re
from collections.abc import Iterator

from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.graph.values import DEFINED, MODULE

_LISTS_MEMBERS = re.compile(r"object (values|entries|keys)").search


def may_reflect(words: str) -> bool:
    return "getattr" in words or "getmembers" in words or "subclasses" in words or bool(_LISTS_MEMBERS(words))


def reflected(graph: CallGraph, function: int, is_test: bool) -> Iterator[int]:
    """For `getattr(self, "visit_" + kind)`, `Base.__subclasses__()`, or a search through a module."""
    definition = graph.definition(function)
    if "getattr" in definition.words:
        yield from _methods(graph, function, is_test)
    for chain in dict.fromkeys(definition.chains):
        base, asks, _ = chain.partition(".__subclasses__")
        for tag, target in graph.linker.follow(function, base)[0]:
            if tag == DEFINED and asks:
                yield from graph.classes.subclasses(target)
            elif tag == MODULE and not is_test:
                yield from graph.linker.contents(target)


def _methods(graph: CallGraph, function: int, is_test: bool) -> Iterator[int]:
    definition, owner = graph.definition(function), graph.parents[function]
    stems = (text.partition("{")[0].partition("%")[0] for text in definition.texts)
    prefixes = tuple(stem for stem in stems if len(stem) > 2 and stem.isidentifier())
    if is_test:
        yield from (each for name in prefixes for each in graph.named(name))
    if prefixes and definition.receiver:
        for cls in (*graph.classes.ancestry(owner), *graph.classes.subclasses(owner)):
            yield from (
                each for each in graph.children(cls) if graph.definition(each).name.startswith(prefixes)
            )
