"""Functions and tests by the name PATH::NAME, and whether they still are as a judgement saw them."""

from collections.abc import Iterable

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Place
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role
from stocktake.memory.judgements import Judgement, Mark, fingerprint
from stocktake.templates.text import code


def name_of(place: Place) -> str:
    return f"{place.path}::{place.name}"


class Marks:
    def __init__(self, project: Project, graph: CallGraph) -> None:
        self.project = project
        self.graph = graph
        self._names: dict[str, dict[str, list[int]]] = {}

    def in_file(self, path: str) -> dict[str, list[int]]:
        """One name may have several definitions: overloads, or the arms of an `if`."""
        if path not in self._names:
            names = self._names[path] = {}
            for function in self.graph.ids_in(path):
                names.setdefault(self.graph.place(function).name, []).append(function)
        return self._names[path]

    def definitions(self, name: str) -> list[int]:
        path, _, inner = name.partition("::")
        return self.in_file(path).get(inner, [])

    def places(self, marks: Iterable[Mark]) -> list[Place]:
        return [self.graph.place(each) for mark in marks for each in self.definitions(mark.name)[-1:]]

    def mark(self, name: str) -> Mark:
        functions = self.definitions(name)
        lines = self.project.lines(name.partition("::")[0])
        own = [
            line
            for each in map(self.graph.definition, functions)
            for line in (lines if each.kind is Kind.MODULE else lines[each.start_line - 1 : each.end_line])
        ]
        called = any(
            self.project.roles.get(self.graph.path(caller)) is Role.SOURCE and caller not in functions
            for function in functions
            for caller in self.graph.callers(function)
        )
        return Mark(name, fingerprint(own), called)

    def change_since(self, judgement: Judgement) -> str | None:
        for then in (*judgement.code, *judgement.tests):
            if not self.definitions(then.name):
                return f"{code(then.name)} is gone"
            now = self.mark(then.name)
            if now.digest != then.digest:
                return f"{code(then.name)} has changed"
            if then.called and not now.called:
                return f"nothing calls {code(then.name)} any more"
        return None
