"""Numbers every definition in the project, and says where each one is."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from stocktake.analyzers.facts import Definition, FileFacts, Kind
from stocktake.analyzers.findings import Place, Span

_IDS_PER_FILE = 10_007  # a prime, so that the ids of different files spread over a hash table


class Index:
    """A definition of any kind (module, class, function, callback) is known by a number, its id.

    Each file has a range of ids to itself, so an edit to one file leaves those of the others as they were.
    """

    def __init__(self, facts: Mapping[str, FileFacts]) -> None:
        self.facts = facts
        self.functions: dict[int, tuple[str, Definition]] = {}
        self.parents: dict[int, int] = {}  # -1 for a module
        self.module_ids: dict[str, int] = {}
        self._children: dict[int, list[int]] = defaultdict(list)
        self._by_start: dict[str, tuple[list[int], list[int]]] = {}
        functions, parents, children = self.functions, self.parents, self._children
        first = 0
        for path, file in facts.items():
            self.module_ids[path] = first
            for function, definition in enumerate(file.definitions, first):
                functions[function] = path, definition
                parent = parents[function] = first + definition.parent if definition.parent >= 0 else -1
                children[parent].append(function)
            first += _IDS_PER_FILE * (len(file.definitions) // _IDS_PER_FILE + 1)

    def definition(self, function: int) -> Definition:
        return self.functions[function][1]

    def path(self, function: int) -> str:
        return self.functions[function][0]

    def is_class(self, function: int) -> bool:
        return self.functions[function][1].kind is Kind.CLASS

    def is_object(self, function: int) -> bool:
        """Whether it is an object literal, which facts give as a class that holds no lines."""
        definition = self.functions[function][1]
        return definition.end_line < definition.start_line

    def children(self, function: int) -> Sequence[int]:
        return self._children.get(function, ())

    def enclosing(self, function: int) -> Iterator[int]:
        """The definition itself, then those around it, out to its module."""
        while function >= 0:
            yield function
            function = self.parents[function]

    def ids_in(self, path: str) -> range:
        first = self.module_ids.get(path)
        return range(0) if first is None else range(first, first + len(self.facts[path].definitions))

    def files_above(self, path: str, name: str) -> Iterator[int]:
        """The modules of one file name in a file's folder and those above it, nearest first."""
        while path:
            path, slash, _ = path.rpartition("/")
            module = self.module_ids.get(path + slash + name)
            if module is not None:
                yield module

    def place(self, function: int) -> Place:
        path, definition = self.functions[function]
        around = [self.definition(each) for each in self.enclosing(function)][-2::-1]
        named = [each.name for each in around if each.name and not each.name.startswith("{object")]
        is_titled = definition.kind is Kind.CALLBACK and definition.name
        name = " > ".join(named) if is_titled else ".".join(each.strip("{}") for each in named)
        return Place(path, definition.line, name or ("<callback>" if around else "<module>"))

    def at(self, path: str, line: int) -> int | None:
        """The innermost definition that holds a line, or None for a file that has no facts."""
        if path not in self.module_ids:
            return None
        if path not in self._by_start:
            ids = sorted(self.ids_in(path), key=lambda each: self.definition(each).start_line)
            self._by_start[path] = ids, [self.definition(each).start_line for each in ids]
        ids, starts = self._by_start[path]
        return self._holding(ids[max(bisect_right(starts, line) - 1, 0)], line)

    def owner(self, span: Span) -> int | None:
        """The definition that a span is the whole of, or else the one that it is a part of."""
        inner = self.at(span.path, span.line)
        if inner is None:
            return None
        around = self._holding(inner, span.end_line)
        whole = (each for each in (around, *self.children(around)) if self.is_whole(span, each))
        return next(whole, around)

    def is_whole(self, span: Span, function: int) -> bool:
        definition = self.definition(function)
        return (
            definition.kind is not Kind.MODULE
            and definition.start_line <= span.line <= definition.line
            and span.end_line == definition.end_line
        )

    def _holding(self, function: int, line: int) -> int:
        while self.parents[function] >= 0 and self.definition(function).end_line < line:
            function = self.parents[function]
        return function
