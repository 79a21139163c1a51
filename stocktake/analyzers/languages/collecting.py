"""What the facts readers of all languages do alike."""

from collections.abc import Iterable

from tree_sitter import Node

from stocktake.analyzers.facts import Definition
from stocktake.analyzers.words import vocabulary

LONGEST_STRING = 80


class Collector:
    """Gathers the facts of one definition's own code."""

    def __init__(self) -> None:
        self.references: list[tuple[str, int]] = []
        self.bindings: list[tuple[str, str]] = []
        self.returns: list[str] = []
        self.strings: list[tuple[str, int]] = []
        self.patches: list[tuple[str, str]] = []
        self.complexity = 1
        self.asserts = False
        self.variables: set[str] = set()

    def finish(self, definition: Definition) -> None:
        definition.references = self.references
        definition.bindings = tuple(dict.fromkeys(self.bindings))
        definition.returns = tuple(dict.fromkeys(self.returns))
        definition.strings = self.strings
        definition.patches = tuple(self.patches)
        definition.complexity = self.complexity


def own_words(source: bytes, start: int, end: int, nested: Iterable[tuple[int, int]], name: str = "") -> str:
    """The vocabulary of a range of bytes, without the ranges of the definitions in it."""
    own = [name.encode()]
    for nested_start, nested_end in nested:
        own.append(source[start:nested_start])
        start = nested_end
    own.append(source[start:end])
    return vocabulary(b" ".join(own))


def first_error(node: Node) -> int:
    """The first line that the grammar could not read, or 0."""
    if not node.has_error:
        return 0
    while not node.is_error and (child := next((c for c in node.children if c.has_error), None)):
        node = child
    return node.start_point[0] + 1
