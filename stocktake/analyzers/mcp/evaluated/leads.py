"""Which definitions may lead to a registration, judged from the facts before anything is evaluated."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stocktake.analyzers.evaluation.values import Site
from stocktake.analyzers.evaluation.view import site_at
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.graph.calls import CallGraph

_NAMES = re.compile(r"[\w$]+").findall
_CONSTRUCTORS = ("__init__", "constructor")


class Lead(NamedTuple):
    site: Site  # line 0 for a module's own code
    distance: int  # in calls, from the registration
    makes_server: bool
    used: bool  # whether any other code names it


class Leads(NamedTuple):
    found: list[Lead]
    methods: list[str]  # the names of those that register something themselves
    constructing: list[str]  # the files that make a server


def find_leads(
    graph: CallGraph, paths: Iterable[str], constructors: Iterable[str], registrars: Iterable[str]
) -> Leads:
    """From the names by which code makes a server, and those by which it registers something."""
    finder = _Finder(graph, paths)
    makers = [
        user for name in constructors for user in finder.calling([name]) if not finder.is_own(user, name)
    ]
    finder.spread(makers, makes_server=True)
    finder.spread(finder.calling(registrars), makes_server=False)
    return Leads(sorted(finder.found.values()), sorted(finder.methods), sorted(set(map(graph.path, makers))))


class _Finder:
    def __init__(self, graph: CallGraph, paths: Iterable[str]) -> None:
        self._graph = graph
        self._chains: dict[int, list[str]] = defaultdict(list)
        self._defined = Counter[str]()
        for path in paths:
            for function in graph.ids_in(path):
                definition = graph.definition(function)
                self._defined[definition.name] += 1
                self._chains[function] += definition.chains
                self._chains[graph.parents[function]] += [
                    *definition.decorators,
                    *(base + "()" for base in definition.bases),
                ]
        self._users: dict[str, list[int]] = defaultdict(list)
        for function, chains in self._chains.items():
            for name in set(_NAMES(" ".join(chains))):
                self._users[name].append(function)
        self.found: dict[Site, Lead] = {}
        self.methods: set[str] = set()

    def calling(self, names: Iterable[str]) -> list[int]:
        found = []
        for name in names:
            # `tool` and `prompt` are also what variables and fields are called.
            called = re.compile(
                rf"(?<![\w$]){name}(\(\)|\.(bind|call|apply)\b)|(?i:mcp|server|app)\.{name}$"
            ).search
            found += [user for user in self._users.get(name, ()) if any(map(called, self._chains[user]))]
        return found

    def is_own(self, user: int, name: str) -> bool:
        """Many projects have a `Server` of their own. If it makes the SDK's, it is a lead by that."""
        called = map(self._graph.definition, self._graph.callees(user))
        return self._graph.definition(user).name != name and any(
            each.name == name and not each.bases for each in called
        )

    def spread(self, frontier: list[int], makes_server: bool) -> None:
        graph, seen, leading = self._graph, set(), Counter[str]()
        distance = 0
        while frontier:
            reached: list[int] = []
            for function in frontier:
                if function in seen:
                    continue
                seen.add(function)
                definition = graph.definition(function)
                leading[definition.name] += 1
                if distance < 2 and graph.is_class(max(graph.parents[function], 0)):
                    self.methods.add(definition.name)
                users = list(self._users_of(function, leading))
                site = site_at(graph.path(function), 0 if definition.kind is Kind.MODULE else definition.line)
                used = (
                    definition.kind is not Kind.FUNCTION
                    or definition.name in self._users
                    or bool(users or definition.decorators)
                )
                self.found.setdefault(site, Lead(site, distance, makes_server, used))
                reached += users
            frontier = reached
            distance += 1

    def _users_of(self, function: int, leading: Counter[str]) -> Iterator[int]:
        graph = self._graph
        definition, parent = graph.definition(function), graph.parents[function]
        if definition.kind is Kind.MODULE:
            return
        around = graph.definition(parent)
        if definition.kind is not Kind.FUNCTION or around.kind in (Kind.FUNCTION, Kind.CALLBACK):
            yield parent
        if definition.name in _CONSTRUCTORS:
            yield from self._users.get(around.name, ())
            return
        # A guess by a name that mostly belongs to other functions says nothing.
        telling = 2 * leading[definition.name] >= self._defined[definition.name]
        for user in self._users.get(definition.name, ()):
            if function in graph.callees(user, guessed=telling):
                yield user
