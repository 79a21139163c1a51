"""The shipped code, looked up by its words."""

import math
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from stocktake.analyzers.claims.postings import Postings
from stocktake.analyzers.claims.terms import Term, stems_of
from stocktake.analyzers.facts import Definition, Kind
from stocktake.analyzers.findings import EntryPoint, Prompt, Tool
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role

_COMMON = 300  # a word in more definitions than this cannot pick one out
_ORDINARY_SIZE = 70  # distinct words; a longer definition matches by chance more often
_MAX_SCOPE = 150


@lru_cache(4096)
def _stems_of_file(path: str) -> frozenset[str]:
    return stems_of(" ".join(posixpath.splitext(path)[0].split("/")[-2:]))


class CodeIndex:
    """A *unit* is a definition in shipped code, by its id in the call graph."""

    def __init__(self, project: Project, graph: CallGraph) -> None:
        self.graph = graph
        self._project = project
        self.definition, self.path = graph.definition, graph.path
        self.named: dict[str, list[int]] = defaultdict(list)
        self.units: set[int] = set()
        self._holders: dict[tuple[tuple[str, ...], ...], set[int]] = {}
        self._weights: dict[tuple[tuple[str, ...], ...], float] = {}
        self._ranked: dict[tuple[Term, ...], list[int]] = {}
        self._callers: dict[int, list[int]] = {}
        self._known_traits: dict[int, tuple[float, frozenset[str], float]] = {}
        self._inner: dict[int, list[int]] = {}
        self._written: dict[int, str] = {}
        self.files: dict[str, list[int]] = {}  # the units of each shipped file
        for path in project.facts:
            if project.roles[path] is Role.SOURCE:
                self._add(path, project.facts[path].definitions)
        self._postings = Postings(project.tree.cache, graph, self.files)

    def _add(self, path: str, definitions: list[Definition]) -> None:
        units = self.files[path] = []
        module = Kind.MODULE  # looking it up costs more than the rest of the loop
        for unit, definition in enumerate(definitions, self.graph.module_ids[path]):
            if "test" not in definition.modifiers:
                units.append(unit)
                if definition.kind is not module:
                    self.named[definition.name].append(unit)
        self.units.update(units)

    def handlers(self, offer: Tool | Prompt | EntryPoint) -> list[int]:
        """The units that do a tool's work. A branch of a dispatcher stands for what it calls."""
        graph, span = self.graph, offer.handler
        unit = graph.owner(span) if span else graph.at(offer.path, offer.line)
        if unit is None or unit not in self.units:
            return []
        if span and not graph.is_whole(span, unit):
            return [callee for callee in graph.callees_in(span) if callee in self.units] or [unit]
        return [unit]

    def is_catch_all(self, unit: int) -> bool:
        """A module and a `main` have a word for everything that they set up, and do little of it."""
        definition = self.definition(unit)
        return definition.kind is Kind.MODULE or definition.name in ("main", "cli")

    def with_stems(self, stems: Iterable[str]) -> set[int]:
        """The units that have every one of these stems."""
        each = sorted(map(self._postings.units_with, stems), key=len)
        return set.intersection(*each) if each else set()

    def holders(self, term: Term) -> set[int]:
        if term.spellings not in self._holders:
            self._holders[term.spellings] = set[int]().union(*map(self.with_stems, term.spellings))
        return self._holders[term.spellings]

    def weight(self, term: Term) -> float:
        """From near 0 for a word that all code has, to 1 for one that is rare or absent."""
        weight = self._weights.get(term.spellings)
        if weight is None:
            size = len(self.units) + 2
            weight = math.log(size / max(len(self.holders(term)), 1)) / math.log(size)
            self._weights[term.spellings] = weight
        return weight

    def rank(self, terms: list[Term], among: Iterable[int] | None = None) -> list[int]:
        """Units by how well their own words match, best first."""
        if among is not None:
            return self._rank(terms, set(among))
        key = tuple(terms)
        if key not in self._ranked:  # each claim of a mechanism asks again for its words
            found = sorted(filter(None, map(self.holders, terms)), key=len)
            pool = set[int]().union(*found[:1], *(holders for holders in found if len(holders) <= _COMMON))
            self._ranked[key] = self._rank(terms, pool)
        return list(self._ranked[key])

    def _rank(self, terms: list[Term], pool: set[int]) -> list[int]:
        weighted = [(term, self.holders(term), self.weight(term)) for term in terms]
        scores = dict.fromkeys(pool, 0.0)
        matched: set[int] = set()
        for _, holders, weight in weighted:
            matched |= (having := holders & pool)
            for unit in having:
                scores[unit] += weight
        shortlist = sorted(sorted(matched), key=scores.__getitem__, reverse=True)[:40]
        openers = {spelling[0] for term in terms for spelling in term.spellings}
        for unit in shortlist:
            size, name, kind = self._traits(unit)
            scores[unit] *= size
            if not openers.isdisjoint(name):
                scores[unit] += sum(weight for term, _, weight in weighted if term.within(name))
            scores[unit] *= kind
        return sorted(shortlist, key=lambda unit: (-scores[unit], unit))

    def _traits(self, unit: int) -> tuple[float, frozenset[str], float]:
        """What a unit's size counts for, the stems of its name and file, and what its kind counts for."""
        if unit not in self._known_traits:
            definition = self.definition(unit)
            self._known_traits[unit] = (
                min(1, (_ORDINARY_SIZE / (definition.words.count(" ") + 1)) ** 0.25),
                _stems_of_file(self.path(unit)) | stems_of(definition.name),
                0.7 if definition.kind in (Kind.MODULE, Kind.CLASS) else 1,
            )
        return self._known_traits[unit]

    def below(self, roots: Iterable[int], depth: int) -> set[int]:
        """The roots, what they define, and what they call, to this depth."""
        found = set(roots) & self.units
        level = found
        for _ in range(depth):
            level = set[int]().union(*map(self._next_below, level)) - found
            found = found | level
            if len(found) > _MAX_SCOPE:
                break
        return found

    def _next_below(self, unit: int) -> list[int]:
        if unit not in self._inner:
            is_module = self.definition(unit).kind is Kind.MODULE
            inner = () if is_module else (*self._callees(unit), *self.graph.children(unit))
            self._inner[unit] = [
                each for each in inner if each in self.units and self.definition(each).kind is not Kind.MODULE
            ]
        return self._inner[unit]

    def _callees(self, unit: int) -> list[int]:
        """Sure ones, and guessed ones where a method's name leaves little choice."""
        links = self.graph.links(unit)
        guessed = (found for found in map(self.graph.candidates, links.guesses) if len(found) <= 3)
        return [*self.graph.targets(links), *(callee for found in guessed for callee in found)]

    def callers(self, unit: int) -> list[int]:
        """Those that write its name. Looking no further spares linking the whole project."""
        if unit not in self._callers:
            name = self.definition(unit).name
            writers = sorted(self.with_stems(stems_of(name)) - {unit})
            if len(writers) > _COMMON // 3:
                owners = (self.definition(outer).name for outer in (unit, *self.graph.enclosing(unit)))
                paths = {self.path(unit)}.union(*(self._importers.get(owner, ()) for owner in owners))
                writers = [writer for writer in writers if self.path(writer) in paths][: _COMMON // 3]
            self._callers[unit] = [writer for writer in writers if self._calls(writer, name, unit)]
        return self._callers[unit]

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for path in self.files:
            for imported in self._project.facts[path].imports:
                if imported.name:
                    found[imported.name].append(path)
        return found

    def _calls(self, writer: int, name: str, unit: int) -> bool:
        definition = self.definition(writer)
        if writer not in self._written:
            spelled = definition.chains + definition.texts
            self._written[writer] = " ".join((*spelled, *definition.bases, str(definition.decorators)))
        if name not in self._written[writer]:  # as for most, which only have its words
            return False
        if any(text.endswith((f".{name}", f":{name}")) and " " not in text for text in definition.texts):
            return True  # a setting that names it for import
        if any(base.rpartition(".")[2] == name for base in definition.bases):
            return True  # a subclass
        writes = name in definition.packed_chains or name in str(definition.decorators)
        return writes and unit in self.graph.callees(writer, guessed=True)

    def around(self, units: Iterable[int]) -> set[int]:
        """Where the constants and fields that these units use are written."""
        return {outer for unit in units for outer in self.graph.enclosing(unit)}

    def declared_in(self, unit: int) -> list[Definition]:
        """The named definitions directly inside a unit. A callback is part of the code that passes it."""
        inner = map(self.definition, self.graph.children(unit))
        return [definition for definition in inner if definition.kind is not Kind.CALLBACK]
