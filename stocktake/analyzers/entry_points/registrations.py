"""Finding the calls and decorators by which a framework is handed a function."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from stocktake.analyzers.call_syntax import Arguments, CallSyntax, callees_of, literal
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import EntryPoint, Span
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.graph.values import DEFINED, EXTERNAL, Values
from stocktake.analyzers.languages.grammars import language_of
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role

NOT_KNOWN = "…"  # stands for a part of a name that only running the code would give

Variable = tuple[int, str]  # the definition that binds it, and its name there


class Registration(NamedTuple):
    scope: int
    line: int
    receiver: str  # as written; "" for a plain function
    method: str
    library_name: str  # such as `fastapi.APIRouter().get`; "" if it leads to no library
    arguments: Arguments
    decorated: int | None


class Registrations:
    def __init__(self, project: Project, graph: CallGraph) -> None:
        self.graph = graph
        self.syntax = CallSyntax(project, graph)
        self._source = [path for path in project.facts if project.roles[path] is Role.SOURCE]
        self._importers: dict[str, list[str]] = defaultdict(list)
        for path in self._source:
            for item in project.facts[path].imports:
                self._importers[item.module.partition(".")[0]].append(path)

    def find(self, libraries: Collection[str], methods: Collection[str]) -> Iterator[Registration]:
        """The calls of these methods, in a project that imports one of these libraries."""
        languages = {language_of(path) for library in libraries for path in self._importers.get(library, ())}
        mentions = re.compile(rf"\b(?:{'|'.join(methods)})\(").search
        for path in self._source if languages else ():
            for scope in self.graph.ids_in(path) if language_of(path) in languages else ():
                definition = self.graph.definition(scope)
                if not any(method in definition.packed_chains for method in methods):
                    continue
                for chain, line in dict.fromkeys(definition.references):
                    for callee in callees_of(chain) if mentions(chain) else ():
                        if callee.rpartition(".")[2] in methods:
                            yield from self._registrations(scope, line, callee, libraries)

    def text(self, scope: int, code: str) -> str:
        """The string that an argument is, or that a constant holds."""
        values = self.syntax.values(scope, code) if re.fullmatch(r"[\w.]+", code) else [code]
        found = literal(values[0]) if len(values) == 1 else None
        if found is None or "${" in found or (values[0][0] in "fF" and "{" in found):
            return NOT_KNOWN if code else ""
        return found

    def made_with(self, variable: Variable, keyword: str) -> str:
        """A keyword argument of the call that makes a variable's value."""
        given = re.compile(rf"[(,]\s*(?:{keyword})\s*=\s*([^,)\n]+)").search
        match = next(filter(None, map(given, self.syntax.values(*variable))), None)
        return self.text(variable[0], match[1].strip()) if match else ""

    def handler(self, call: Registration, code: str) -> int | None:
        """The function that a registration decorates, or that its last argument is."""
        graph = self.graph
        if call.decorated is not None or not code:
            return call.decorated
        if re.fullmatch(r"[\w$.]+", code):
            return self.first_defined(graph.linker.follow(call.scope, code)[0])
        inline = (each for each in graph.children(call.scope) if graph.definition(each).kind is Kind.CALLBACK)
        return next(
            (each for each in inline if graph.definition(each).start_line == call.arguments.last_line), None
        )

    def entry(
        self, kind: Literal["command", "route"], name: str, call: Registration, handler: int | None
    ) -> EntryPoint:
        path = self.graph.path(call.scope)
        return EntryPoint(kind=kind, name=name, path=path, line=call.line, handler=self.span(handler))

    def span(self, function: int | None) -> Span | None:
        if function is None:
            return None
        place = self.graph.place(function)
        return Span(place.path, place.line, self.graph.definition(function).end_line, place.name)

    @staticmethod
    def first_defined(values: Values) -> int | None:
        return next((target for tag, target in values if tag == DEFINED), None)

    def _registrations(
        self, scope: int, line: int, callee: str, libraries: Collection[str]
    ) -> Iterator[Registration]:
        graph = self.graph
        receiver, _, method = callee.rpartition(".")
        names = (name for tag, name in graph.linker.follow(scope, callee)[0] if tag == EXTERNAL)
        name = next((each for each in names if re.split(r"[.(]", each)[0] in libraries), "")
        # Parsing is dear, and `get` is everywhere: only names as telling as `add_parser` need no library.
        decorated = self._decorated(scope, line, callee)
        if name or decorated is not None or "_" in method:
            is_bare = decorated is not None and callee in graph.definition(decorated).decorators
            for arguments in [Arguments([])] if is_bare else self.syntax.calls(scope, line, method):
                yield Registration(scope, line, receiver, method, name, arguments, decorated)

    def _decorated(self, scope: int, line: int, callee: str) -> int | None:
        function = self.graph.at(self.graph.path(scope), line)
        if function is None or self.graph.parents[function] != scope:
            return None
        decorators = self.graph.definition(function).decorators
        return function if callee in decorators or callee + "()" in decorators else None


class Mounts:
    """Which router or group of commands hangs under which, and by what prefix."""

    def __init__(self) -> None:
        self._parents: dict[Variable, list[tuple[Variable, str]]] = defaultdict(list)
        self._prefixes: dict[Variable, list[str]] = {}

    def add(self, child: Variable, parent: Variable, prefix: str) -> None:
        self._parents[child].append((parent, prefix))

    def prefixes(self, variable: Variable) -> list[str]:
        if variable not in self._prefixes:
            self._prefixes[variable] = []  # the answer within a cycle
            found = (
                above + prefix
                for parent, prefix in self._parents[variable]
                for above in self.prefixes(parent)
            )
            self._prefixes[variable] = list(dict.fromkeys(found)) or [""]
        return self._prefixes[variable]

    def __contains__(self, variable: Variable) -> bool:
        return bool(self._parents.get(variable))
