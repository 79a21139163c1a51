"""What may run once a piece of code does: what it calls, hands to a framework, and loads."""

from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Span
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.graph.values import ANY_CLASS, DEFINED, INSTANCE, Guess
from stocktake.analyzers.languages.grammars import language_of
from stocktake.analyzers.testing.frameworks import Frameworks
from stocktake.analyzers.testing.handlers import Handlers
from stocktake.analyzers.testing.reflection import may_reflect, reflected
from stocktake.analyzers.testing.suite import Suite


class Onward(NamedTuple):
    """To reach a module is to load it; a class, to use it."""

    run: list[int | Guess]
    implicit: list[int]  # a class's methods that run without being named
    loaded: list[int | Guess]  # which is to no test's credit


class Successors:
    def __init__(self, graph: CallGraph, suite: Suite, handlers: Handlers) -> None:
        self._graph = graph
        self._suite = suite
        self._handlers = handlers
        self.frameworks = Frameworks(graph, suite)
        self._gated = suite.cases.union(handlers.functions)
        premise = (self.frameworks.registry(), handlers.registry(), suite.not_collected())
        self.of = graph.ledger.table("successors", self._of_file, Onward, premise)

    def of_branch(self, branch: Span) -> Onward:
        return Onward(self._running(branch, self._graph.owner(branch) or 0), [], [])

    def ungated(self, functions: Iterable[int]) -> list[int]:
        """Registering a tool's handler, or guessing at it, does not run it; nor does writing a test."""
        return list(filterfalse(self._gated.__contains__, functions))

    def _of_file(self, path: str) -> Iterator[Onward]:
        return map(self._of_definition, self._graph.ids_in(path))

    def _of_definition(self, function: int) -> Onward:
        kind = self._graph.functions[function][1].kind
        if kind is Kind.MODULE:
            return Onward([], [], [*self._loading(function), *self._loads(function)])
        run, implicit = self._running(function, function), []
        if kind is Kind.CLASS:
            run += self.ungated(self._in_use(function))
            implicit = self.ungated(self.frameworks.implicit_methods(function))
        return Onward(run, implicit, self._loads(function))

    def extends_a_library_type(self, cls: int) -> bool:
        """As Rust's `impl Trait for String` does. We cannot tell whether such a type is in use."""
        return "part" in self._graph.definition(cls).modifiers and self._graph.linker.whole(cls) == cls

    def _running(self, node: int | Span, function: int) -> list[int | Guess]:
        graph, handlers = self._graph, self._handlers
        calls, uses, holds, guesses = handlers.links(node)
        passed = uses + holds
        words, is_test = graph.functions[function][1].words, self._suite.holds(function)
        children = graph.children(function)
        if is_test:
            passed += self.frameworks.asked_for(function)
            passed += filter(self._is_handed_over, children)
        elif handlers.functions and node == function and handlers.picks(function):
            calls = self.ungated(calls)
        if is_test or "importlib" in words or "pkgutil" in words:
            for name, _ in guesses:
                passed += graph.top_level(name)
        if children:
            passed += self.frameworks.listeners(function)
        if may_reflect(words):
            passed += reflected(graph, function, is_test)
        return [*calls, *(passed and self.ungated(passed)), *guesses]

    def _is_handed_over(self, function: int) -> bool:
        """A function that a test defines and decorates, such as a command, is there to be run."""
        graph = self._graph
        return bool(graph.definition(function).decorators) and not graph.is_class(graph.parents[function])

    def _loading(self, module: int) -> list[int | Guess]:
        """Loading runs the calls in a module's and its classes' bodies, and hands functions to libraries."""
        graph, frameworks = self._graph, self.frameworks
        links = self._handlers.links(module)
        passed = [*frameworks.listeners(module), *frameworks.handed_over(module, links.uses)]
        if self._suite.holds(module):
            passed += (*links.uses, *links.holds, *frameworks.asked_for(module))
        found: list[int | Guess] = [*links.calls, *links.guesses, *self.ungated(passed)]
        hooks = graph.candidates(("__init_subclass__", ANY_CLASS))  # `ancestry` notes the files of those used
        for cls in filter(graph.is_class, graph.children(module)):
            calls, bases = graph.links(cls).calls, graph.classes.ancestry(cls)[1:]
            found += calls if self._runs_when_defined(cls) else ()
            found += (each for each in hooks if graph.parents[each] in bases)
            if graph.definition(cls).decorators and calls:  # perhaps put in a registry
                found.append(cls)
        return found

    def _runs_when_defined(self, cls: int) -> bool:
        """JavaScript sets a field that is not static when an instance is made."""
        path, definition = self._graph.functions[cls]
        return language_of(path) != "javascript" or "static" in definition.modifiers

    def _loads(self, function: int) -> list[int | Guess]:
        graph = self._graph
        path, definition = graph.functions[function]
        found: list[int | Guess] = []
        for loaded in graph.linker.scopes.loaded_files(function):
            if loaded in graph.module_ids:
                found.append(graph.module_ids[loaded])
            found += graph.packages.files.get(loaded, ())
        if path in graph.packages.family:
            found += self._companions(function)
        if definition.text_lines:
            found += self.ungated(self.frameworks.loaded_by_name(function))
        if definition.kind is Kind.MODULE:
            found += graph.files_above(path, "__init__.py")
        elif not self._suite.holds(function):
            found.append(graph.module_ids[path])
        return found

    def _companions(self, function: int) -> Iterator[int]:
        """A function cannot run without values of its types, nor a Go file load without its package."""
        graph, parent = self._graph, self._graph.parents[function]
        if parent < 0:
            for package in graph.packages.own[graph.path(function)]:
                yield from graph.packages.files.get(package, ())
            yield from filter(self.extends_a_library_type, graph.children(function))
            return
        if graph.is_class(parent):
            yield graph.linker.whole(parent)
        if not self._suite.holds(function):
            yield from filter(graph.is_class, self._held_by(function))

    def _in_use(self, cls: int) -> Iterator[int]:
        graph = self._graph
        yield from graph.classes.ancestry(cls)[1:]
        # A model builds its fields from their types. In a plain class, a type is only a promise.
        is_model = graph.classes.library_bases(cls) or graph.path(cls) in graph.packages.family
        yield from self._held_by(cls, (DEFINED, INSTANCE) if is_model else (DEFINED,))

    def _held_by(self, scope: int, tags: tuple[int, ...] = (DEFINED, INSTANCE)) -> Iterator[int]:
        for _, chain in self._graph.definition(scope).bindings:
            values = self._graph.linker.follow(scope, chain.strip("[]"))[0]
            yield from (target for tag, target in values if tag in tags)
