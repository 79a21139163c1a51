"""What tracing any claim takes: reading it, and matching its words against code."""

import re
from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from stocktake.analyzers.claims.excerpts import Excerpts, is_affirmed
from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.liveness import Liveness
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.names import squeeze
from stocktake.analyzers.claims.quantities import has_quantities, missing_number
from stocktake.analyzers.claims.reading.statements import Statement
from stocktake.analyzers.claims.terms import CODE, Term, stems_in, stems_of, terms_of, without_illustrations
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import EntryPoint, Place, Prompt, Tool
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.mcp import Surface
from stocktake.analyzers.project import Project
from stocktake.analyzers.words import vocabulary

_NEARBY = 0.75  # what a word counts for when it is only in the code around
_MINOR = 0.25  # what the lack of an everyday word counts for
_ACTION = 1.5  # the weight of a claim's verb where no code does it: more than that of the rarest word
_ONLY_SPOKEN_OF = 0.3  # what that verb counts for in a comment or a message
CANDIDATES = 6
_LONGEST_MODULE = 1000  # lines that are read one by one
_SETTING = re.compile(r"[A-Z0-9]+(_[A-Z0-9]+)+|--.+")
_ARGUMENT = re.compile(r"(?:--(?:no-)?|(?:arg[sv]|opts|[Oo]ptions|flags|values|config|settings)\.)([\w-]+)")


class Trace(Struct):
    backed: bool
    reason: str
    units: list[int] = []  # best first; the candidates, if not backed


class Reading(Struct):
    """A claim, as names that the code has and words still to be found."""

    statement: Statement
    terms: list[Term]
    offers: list[Tool | Prompt]  # that it names
    anchors: list[int]  # their handlers, and the definitions that it names


class Match(Struct):
    share: float
    found: list[Term]
    missing: list[Term]  # those that matter most first

    def reaches(self, enough: float) -> bool:
        return self.share >= enough and not any(term.carries for term in self.missing)


def quoted(terms: Iterable[Term]) -> str:
    return ", ".join(f"'{term.word}'" for term in list(terms)[:4])


def first_lines(text: str) -> list[str]:
    return text.split("\n")[:_LONGEST_MODULE]


@remembered
def _arguments_in(text: bytes) -> frozenset[str]:
    return frozenset(map(squeeze, _ARGUMENT.findall(text.decode(errors="replace"))))


@remembered
def _affirms_both(text: bytes, first: Term, second: Term) -> bool:
    lines = map(stems_of, filter(is_affirmed, first_lines(text.decode(errors="replace"))))
    return any(first.within(line) and second.within(line) for line in lines)


@remembered
def _best_line(text: str, terms: tuple[Term, ...]) -> int:
    counts = [sum(term.within(line) for term in terms) for line in map(stems_of, first_lines(text))]
    return counts.index(max(counts)) + 1


class Tracer:
    def __init__(
        self, project: Project, graph: CallGraph, surface: Surface, entry_points: list[EntryPoint]
    ) -> None:
        self.index = CodeIndex(project, graph)
        self.excerpts = Excerpts(project, self.index)
        offers: list[Tool | Prompt] = [*surface.prompts, *surface.tools]
        self.offers = {offer.name: offer for offer in offers}
        self._entered: dict[str, list[int]] = defaultdict(list)
        for entry in entry_points:
            self._entered[entry.name if entry.kind != "script" else ""] += (
                self.index.handlers(entry) if entry.handler else []
            )
        self.liveness = Liveness(
            project,
            self.index,
            {unit for offer in offers for unit in self.index.handlers(offer)},
            {unit for units in self._entered.values() for unit in units},
        )
        names = [
            manifest.name for manifest in project.manifests if manifest.name and "/" not in manifest.path
        ]
        self.own_names = frozenset(
            word for name in names for word in (name.lower(), *vocabulary(name.encode()).split())
        )

    def read(self, statement: Statement) -> Reading:
        text = without_illustrations(statement.text)
        spans = [statement.subject, *CODE.findall(text), *re.findall(r"\w+_\w+", text)]
        names = list(dict.fromkeys(span.partition("(")[0] for span in spans if span))
        offers = [self.offers[name] for name in names if name in self.offers]
        anchors = [unit for offer in offers for unit in self.index.handlers(offer)]
        known = {offer.name.lower() for offer in offers}
        for name in names:
            if name not in self.offers and (defined := self._definitions(name)):
                anchors += defined
                known.update(re.split(r"[./ ]", name.lower()))
        terms = terms_of(statement.text, self.own_names | known)
        if len(terms) < 3 and not anchors:
            context = terms_of(statement.lead, self.own_names)
            terms += [Term(term.word, term.spellings, minor=True) for term in context if term not in terms]
        return Reading(statement, terms, offers, list(dict.fromkeys(anchors)))

    def _definitions(self, name: str) -> list[int]:
        """What `load_file`, `Store.save` or `/health` stands for. A plain word could be anything."""
        entries = (entry for entry in self._entered if f" {entry}".endswith(f" {name}"))
        if entered := [unit for entry in entries for unit in self._entered[entry]]:
            return entered
        *owners, last = name.split(".")
        found = self.index.named.get(last, [])
        if owners:
            places = map(self.index.graph.place, found)
            found = [
                unit for unit, at in zip(found, places, strict=True) if owners[-1] in f"{at.path} {at.name}"
            ]
        return found if len(found) <= 3 and not (name.isalpha() and name.islower()) else []

    def match(
        self,
        terms: list[Term],
        core: set[int],
        nearby: set[int],
        given: frozenset[str] = frozenset(),
        lack: float = 1,
    ) -> Match:
        """How much of a claim is in the core units or the given stems, or at least nearby.

        `lack` is the part of its weight that a missing word counts against the claim.
        """
        found: list[Term] = []
        missing: list[Term] = []
        have = total = 0.0
        for term in sorted(terms, key=lambda term: (not term.carries, term.minor, -self.index.weight(term))):
            holders, weight = self.index.holders(term), self.index.weight(term)
            is_given = term.within(given) and "_" not in term.word
            if is_given or self.has(term, holders & core):
                credit = 1.0
            elif _SETTING.fullmatch(term.word):  # it is read in one place and used in another
                credit = _NEARBY * self.has(term, holders)
            else:
                credit = _NEARBY * self.has(term, holders & nearby)
            if term.acts and not is_given and not self._is_done(term, terms, holders & (core | nearby)):
                weight, credit = _ACTION, credit * _ONLY_SPOKEN_OF
            elif not credit:
                weight *= _MINOR if term.minor else lack
            (found if credit >= _NEARBY else missing).append(term)
            have += weight * credit
            total += weight
        return Match(have / total if total else 1, found, missing)

    def _is_done(self, verb: Term, terms: list[Term], holders: set[int]) -> bool:
        """Code has the verb, or a line says it of the claim's rarest word, as in "Filter by tag"."""
        others = [term for term in terms if not term.acts and not term.minor]
        rarest = sorted(others, key=self.index.weight)[-1:]
        for unit in sorted(holders)[:CANDIDATES]:
            if verb.within(stems_in(self.excerpts.code(unit))) or any(
                _affirms_both(self.excerpts.text(unit), verb, term) for term in rarest
            ):
                return True
        return False

    def has(self, term: Term, holders: set[int]) -> bool:
        """The word that carries a claim must be more than "TODO: support RIS", and a name must be whole."""
        if not term.carries:
            return bool(holders)
        if term.word.startswith("--"):
            return any(self._takes(unit, term.word) for unit in holders)
        if "_" in term.word:
            return any(
                squeeze(term.word) in squeeze(self.excerpts.text(unit).decode(errors="replace"))
                for unit in holders
            )
        return any(term.within(self.excerpts.affirmed(unit)) for unit in holders)

    def _takes(self, unit: int, flag: str) -> bool:
        """Whether code declares a flag, or gets its value as a parameter or from the parsed arguments."""
        name = squeeze(flag.removeprefix("--no-"))
        if name in map(squeeze, self.index.definition(unit).params):
            return True
        return name in _arguments_in(self.excerpts.text(unit))

    def name(self, unit: int) -> str:
        place = self.index.graph.place(unit)
        if place.name == "<callback>":
            return f"`{place.path}:{place.line}`"
        return f"`{place.path if self.index.definition(unit).kind is Kind.MODULE else place.name}`"

    def cite(self, unit: int, terms: list[Term]) -> Place:
        """A module is cited at the line that has most of the claim's words."""
        place = self.index.graph.place(unit)
        if self.index.definition(unit).kind is not Kind.MODULE:
            return place
        return Place(place.path, _best_line(self.excerpts.code_and_messages(unit), tuple(terms)), place.name)

    def with_quantities(self, statement: Statement, trace: Trace, scope: set[int]) -> Trace:
        """A limit of "100 rows" or "24 hours" is backed only where that number is written."""
        if not has_quantities(statement.text):
            return trace
        code = b"\n".join(map(self.excerpts.text, sorted(scope | self.index.around(scope))))
        if number := missing_number(statement.text, code):
            return Trace(False, f"{trace.reason}, but not the number {number}", trace.units)
        return trace
