"""From a claim to the code that backs it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from msgspec import Struct

from stocktake.analyzers.claims.excerpts import Excerpts, affirmed_in, is_affirmed
from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.liveness import Liveness
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.names import squeeze
from stocktake.analyzers.claims.quantities import has_quantities, missing_number
from stocktake.analyzers.claims.statements import Statement
from stocktake.analyzers.claims.terms import CODE, Term, stems_in, stems_of, terms_of, without_illustrations
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import EntryPoint, Place, Prompt, Tool
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.mcp import Surface
from stocktake.analyzers.project import Project
from stocktake.analyzers.words import vocabulary

# The share of a claim's words, by weight, that its code must have.
ENOUGH = 0.6
ENOUGH_WITH_NAME = 0.5
ENOUGH_FOR_ENTRY = 0.2  # a tool's own description: that the tool exists is most of the claim
_NEARBY = 0.75  # what a word counts for when it is only in the code around
_MINOR = 0.25  # what the lack of an everyday word counts for
_REWORDED = 0.7  # and of any other in a feature claim, since docs and code choose their own words
_ACTION = 1.5  # the weight of a claim's verb where no code does it: more than that of the rarest word
_ONLY_SPOKEN_OF = 0.3  # what that verb counts for in a comment or a message
_FEW = 4  # words; so few turn up together in a comment by chance
_CANDIDATES = 6
_SHORT = 5  # telling words
_LONGEST_DECLARATION = 25  # lines
_LONG = 60  # lines
_LONGEST_MODULE = 1000  # lines that are read one by one
_ONLY_ABSENCE = re.compile(
    r"((\w+ ){1,3}(uses|needs|has|makes|requires|sends) )?no [\w -]+(, (and |or )?no [\w -]+)*\.?", re.I
)
_SETTING = re.compile(r"[A-Z0-9]+(_[A-Z0-9]+)+|--.+")
_ARGUMENT = re.compile(r"(?:--(?:no-)?|(?:arg[sv]|opts|[Oo]ptions|flags|values|config|settings)\.)([\w-]+)")
_OF_MESSAGES = re.compile(r"\b(error|warning|message|note|notice)s?\b", re.I)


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


def _first_lines(text: str) -> list[str]:
    return text.split("\n")[:_LONGEST_MODULE]


@remembered
def _arguments_in(text: bytes) -> frozenset[str]:
    return frozenset(map(squeeze, _ARGUMENT.findall(text.decode(errors="replace"))))


@remembered
def _affirms_both(text: bytes, first: Term, second: Term) -> bool:
    lines = map(stems_of, filter(is_affirmed, _first_lines(text.decode(errors="replace"))))
    return any(first.within(line) and second.within(line) for line in lines)


@remembered
def _best_line(text: str, terms: tuple[Term, ...]) -> int:
    counts = [sum(term.within(line) for term in terms) for line in map(stems_of, _first_lines(text))]
    return counts.index(max(counts)) + 1


@remembered
def _stands_among(text: bytes, name: str, term: Term, others: tuple[Term, ...]) -> bool:
    """Whether a term is in the name, or within two lines of most of the others."""
    named, lines = stems_of(name), list(map(stems_of, _first_lines(text.decode(errors="replace"))))
    beside = (
        named.union(*lines[max(place - 2, 0) : place + 3])
        for place, line in enumerate(lines)
        if term.within(line)
    )
    return term.within(named) or any(
        2 * sum(other.within(words) for other in others) > len(others) for words in beside
    )


class Tracer:
    def __init__(
        self, project: Project, graph: CallGraph, surface: Surface, entry_points: list[EntryPoint]
    ) -> None:
        self.index = CodeIndex(project, graph)
        self.excerpts = Excerpts(project, self.index)
        offers: list[Tool | Prompt] = [*surface.prompts, *surface.tools]
        self.offers = {offer.name: offer for offer in offers}
        self._starts: dict[str, list[int]] = defaultdict(list)
        for offer in sorted(offers, key=lambda offer: offer.line):
            self._starts[offer.path].append(offer.line)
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
        self._own_names = frozenset(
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
        terms = terms_of(statement.text, self._own_names | known)
        if len(terms) < 3 and not anchors:
            context = terms_of(statement.lead, self._own_names)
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
            if is_given or self._has(term, holders & core):
                credit = 1.0
            elif _SETTING.fullmatch(term.word):  # it is read in one place and used in another
                credit = _NEARBY * self._has(term, holders)
            else:
                credit = _NEARBY * self._has(term, holders & nearby)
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
        for unit in sorted(holders)[:_CANDIDATES]:
            if verb.within(stems_in(self.excerpts.code(unit))) or any(
                _affirms_both(self.excerpts.text(unit), verb, term) for term in rarest
            ):
                return True
        return False

    def _has(self, term: Term, holders: set[int]) -> bool:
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

    def trace_feature(self, reading: Reading) -> Trace:
        if not reading.anchors:
            return self._from_words(reading)
        trace = self._from_names(reading)
        statement = reading.statement
        if trace.backed or statement.subject or "`" in statement.text[:30]:
            return trace
        # The name comes late in the sentence, so the sentence may be about code that only refers to it.
        other = self._from_words(Reading(statement, terms_of(statement.text, self._own_names), [], []))
        return other if other.backed else trace

    def _from_names(self, reading: Reading) -> Trace:
        index, statement = self.index, reading.statement
        scope = index.below(reading.anchors, 3)
        declared = "\n".join(map(self._declaration, reading.offers))
        written = squeeze(declared)
        terms = [term for term in reading.terms if not ("_" in term.word and squeeze(term.word) in written)]
        match = self.match(terms, scope, index.around(scope), affirmed_in(declared), _REWORDED)
        units = list(
            dict.fromkeys([*reading.anchors[:1], *index.rank(reading.terms, scope)[:2], *reading.anchors])
        )
        named = f"`{reading.offers[0].name}`" if reading.offers else self.name(reading.anchors[0])
        # Where the subject is given and little is said of it, each word is the claim.
        is_short = sum(not term.minor for term in terms) <= _SHORT and not statement.subject
        is_unknown = is_short and any(not term.minor and not index.holders(term) for term in match.missing)
        if is_unknown or not match.reaches(ENOUGH_FOR_ENTRY if statement.form == "entry" else ENOUGH):
            return Trace(
                False, f"{named} exists, but its code has nothing for {quoted(match.missing)}", units
            )
        if not any(self.liveness.is_usable(unit) for unit in reading.anchors):
            return Trace(False, f"{named} exists, but nothing calls it", units)
        words = f", and its code has {quoted(match.found)}" if match.found else ""
        return self.with_quantities(statement, Trace(True, f"{named} exists{words}", units), scope)

    def _declaration(self, offer: Tool | Prompt) -> str:
        """What is one tool's alone: its description, schema and annotations, and its handler's lines."""
        starts = self._starts[offer.path]
        following = starts[bisect_right(starts, offer.line) :][:1]
        spans = [(offer.path, offer.line, min([*following, offer.line + _LONGEST_DECLARATION]) - 1)]
        if offer.handler:
            spans.append((offer.handler.path, offer.handler.line, offer.handler.end_line))
        lines = (line for path, first, last in spans for line in self.excerpts.lines(path)[first - 1 : last])
        said = f"{offer.name} {' '.join(param.name for param in offer.params)}. {offer.description or ''}"
        return said.replace(". ", "\n") + "\n" + b"\n".join(lines).decode(errors="replace")

    def _from_words(self, reading: Reading) -> Trace:
        index, terms = self.index, reading.terms
        # A variable or flag that the code has is most of a claim about it.
        names = [term for term in terms if term.carries and re.search("[_-]", term.word)]
        ranked = self._candidates(terms, names)
        if _ONLY_ABSENCE.fullmatch(reading.statement.text):
            return Trace(False, "it says what is not done, which matching cannot show", ranked)
        if not ranked:
            return Trace(False, f"no code has {quoted(terms)}" if terms else "it names nothing to look for")
        matches = {
            unit: self.match(terms, {unit}, index.below([unit], 1) | index.around([unit]), lack=_REWORDED)
            for unit in ranked
        }
        enough = ENOUGH_WITH_NAME if names else ENOUGH
        good = [
            unit
            for unit, match in matches.items()
            if match.reaches(enough) and self._is_telling(unit, match, reading.statement)
        ]
        good.sort(key=lambda unit: (index.is_catch_all(unit), -self._fit(unit, terms)))
        if not good:
            return Trace(False, self.what_is_missing(matches[ranked[0]], ranked[0]), list(matches))
        usable = list(filter(self.liveness.is_usable, good))
        if not usable:
            return Trace(False, f"{self.name(good[0])} matches, but nothing calls it", good)
        trace = Trace(True, f"{self.name(usable[0])} has {quoted(matches[usable[0]].found)}", usable)
        return self.with_quantities(reading.statement, trace, index.below(usable, 1))

    def _candidates(self, terms: list[Term], names: list[Term]) -> list[int]:
        """The best matches. If the claim has names, they are code that writes one, or is next to such."""
        index = self.index
        ranked = index.rank(terms)[:_CANDIDATES]
        writers = [[unit for unit in index.holders(name) if self._has(name, {unit})] for name in names[:2]]
        if near := index.below(chain(*writers), 1):
            ranked = [unit for unit in ranked if near & (index.around([unit]) | index.below([unit], 1))]
        return list(dict.fromkeys(chain(ranked, *(index.rank(terms, each)[:2] for each in writers))))

    def _fit(self, unit: int, terms: list[Term]) -> float:
        """Prose can speak of anything, so a word counts again in code, and again in the path or name."""
        place = self.index.graph.place(unit)
        name, code = stems_of(f"{place.path} {place.name}"), stems_in(self.excerpts.code(unit))
        return sum(
            self.index.weight(term)
            * ((unit in self.index.holders(term)) + term.within(code) / 2 + term.within(name))
            for term in terms
        )

    def _is_telling(self, unit: int, match: Match, statement: Statement) -> bool:
        """Everyday words tie a claim to no code in particular, and a few words of prose show nothing."""
        telling = [term for term in match.found if not term.minor or len(match.found) > 2]
        is_module = self.index.definition(unit).kind is Kind.MODULE
        if not telling or not (is_module or len(match.found) <= _FEW):
            return bool(telling)
        if not self._stand_together(unit, telling):
            return False
        scope = self.index.below([unit], 1)
        # A claim about what is said to the user is backed by the message that says it.
        read = self.excerpts.code_and_messages if _OF_MESSAGES.search(statement.text) else self.excerpts.code
        in_code = [
            term
            for term in telling
            if any(term.within(stems_in(read(each))) for each in self.index.holders(term) & scope)
        ]
        if is_module:
            return len(in_code) * 2 >= len(telling)
        needed = [term for term in telling if term.carries and (term.word.islower() or len(in_code) < 2)]
        return bool(in_code) and all(term in in_code for term in needed)

    def _stand_together(self, unit: int, terms: list[Term]) -> bool:
        """Long code has many words by chance, so its rarest must be near another, or in its name."""
        text = self.excerpts.text(unit)
        own = [term for term in terms if unit in self.index.holders(term)]
        if (
            len(own) < 2
            or text.count(b"\n") + 1 < _LONG
            or any(term.carries and not term.word.islower() for term in own)
        ):
            return True
        rarest, *others = sorted(own, key=self.index.weight, reverse=True)
        return _stands_among(text, self.index.definition(unit).name, rarest, tuple(others))

    def what_is_missing(self, match: Match, unit: int) -> str:
        if absent := [term for term in match.missing if not self.index.holders(term)]:
            return f"no code has {quoted(absent)}"
        if match.missing:
            return f"the nearest code, {self.name(unit)}, has nothing for {quoted(match.missing)}"
        return f"its words are only in prose, or scattered, around {self.name(unit)}"

    def with_quantities(self, statement: Statement, trace: Trace, scope: set[int]) -> Trace:
        """A limit of "100 rows" or "24 hours" is backed only where that number is written."""
        if not has_quantities(statement.text):
            return trace
        code = b"\n".join(map(self.excerpts.text, sorted(scope | self.index.around(scope))))
        if number := missing_number(statement.text, code):
            return Trace(False, f"{trace.reason}, but not the number {number}", trace.units)
        return trace
