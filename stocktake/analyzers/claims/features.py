"""Feature claims: code that is in use must have their names and their telling words."""

import re
from bisect import bisect_right
from collections import defaultdict
from itertools import chain

from stocktake.analyzers.claims.excerpts import affirmed_in
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.names import squeeze
from stocktake.analyzers.claims.reading.statements import Statement
from stocktake.analyzers.claims.terms import Term, stems_in, stems_of, terms_of
from stocktake.analyzers.claims.tracing import CANDIDATES, Match, Reading, Trace, Tracer, first_lines, quoted
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Prompt, Tool
from stocktake.analyzers.mcp import Surface

# The share of a claim's words, by weight, that its code must have.
ENOUGH = 0.6
ENOUGH_WITH_NAME = 0.5
ENOUGH_FOR_ENTRY = 0.2  # a tool's own description: that the tool exists is most of the claim
_REWORDED = 0.7  # what the lack of a word counts for, since docs and code choose their own
_FEW = 4  # words; so few turn up together in a comment by chance
_SHORT = 5  # telling words
_LONGEST_DECLARATION = 25  # lines
_LONG = 60  # lines
_OF_MESSAGES = re.compile(r"\b(error|warning|message|note|notice)s?\b", re.I)
_ONLY_ABSENCE = re.compile(
    r"((\w+ ){1,3}(uses|needs|has|makes|requires|sends) )?no [\w -]+(, (and |or )?no [\w -]+)*\.?", re.I
)


@remembered
def _stands_among(text: bytes, name: str, term: Term, others: tuple[Term, ...]) -> bool:
    """Whether a term is in the name, or within two lines of most of the others."""
    named, lines = stems_of(name), list(map(stems_of, first_lines(text.decode(errors="replace"))))
    beside = (
        named.union(*lines[max(place - 2, 0) : place + 3])
        for place, line in enumerate(lines)
        if term.within(line)
    )
    return term.within(named) or any(
        2 * sum(other.within(words) for other in others) > len(others) for words in beside
    )


class Features:
    def __init__(self, tracer: Tracer, surface: Surface) -> None:
        self._tracer = tracer
        self._index = tracer.index
        self._excerpts = tracer.excerpts
        offers: list[Tool | Prompt] = [*surface.prompts, *surface.tools]
        self._starts: dict[str, list[int]] = defaultdict(list)
        for offer in sorted(offers, key=lambda offer: offer.line):
            self._starts[offer.path].append(offer.line)

    def trace(self, reading: Reading) -> Trace:
        if not reading.anchors:
            return self._from_words(reading)
        trace = self._from_names(reading)
        statement = reading.statement
        if trace.backed or statement.subject or "`" in statement.text[:30]:
            return trace
        # The name comes late in the sentence, so the sentence may be about code that only refers to it.
        other = self._from_words(Reading(statement, terms_of(statement.text, self._tracer.own_names), [], []))
        return other if other.backed else trace

    def _from_names(self, reading: Reading) -> Trace:
        index, statement = self._index, reading.statement
        scope = index.below(reading.anchors, 3)
        declared = "\n".join(map(self._declaration, reading.offers))
        written = squeeze(declared)
        terms = [term for term in reading.terms if not ("_" in term.word and squeeze(term.word) in written)]
        match = self._tracer.match(terms, scope, index.around(scope), affirmed_in(declared), _REWORDED)
        units = list(
            dict.fromkeys([*reading.anchors[:1], *index.rank(reading.terms, scope)[:2], *reading.anchors])
        )
        named = f"`{reading.offers[0].name}`" if reading.offers else self._tracer.name(reading.anchors[0])
        # Where the subject is given and little is said of it, each word is the claim.
        is_short = sum(not term.minor for term in terms) <= _SHORT and not statement.subject
        is_unknown = is_short and any(not term.minor and not index.holders(term) for term in match.missing)
        if is_unknown or not match.reaches(ENOUGH_FOR_ENTRY if statement.form == "entry" else ENOUGH):
            return Trace(
                False, f"{named} exists, but its code has nothing for {quoted(match.missing)}", units
            )
        if not any(self._tracer.liveness.is_usable(unit) for unit in reading.anchors):
            return Trace(False, f"{named} exists, but nothing calls it", units)
        words = f", and its code has {quoted(match.found)}" if match.found else ""
        return self._tracer.with_quantities(statement, Trace(True, f"{named} exists{words}", units), scope)

    def _declaration(self, offer: Tool | Prompt) -> str:
        """What is one tool's alone: its description, schema and annotations, and its handler's lines."""
        starts = self._starts[offer.path]
        following = starts[bisect_right(starts, offer.line) :][:1]
        spans = [(offer.path, offer.line, min([*following, offer.line + _LONGEST_DECLARATION]) - 1)]
        if offer.handler:
            spans.append((offer.handler.path, offer.handler.line, offer.handler.end_line))
        lines = (
            line
            for path, first, last in spans
            for line in self._excerpts.project.lines(path)[first - 1 : last]
        )
        said = f"{offer.name} {' '.join(param.name for param in offer.params)}. {offer.description or ''}"
        return said.replace(". ", "\n") + "\n" + "\n".join(lines)

    def _from_words(self, reading: Reading) -> Trace:
        index, terms = self._index, reading.terms
        # A variable or flag that the code has is most of a claim about it.
        names = [term for term in terms if term.carries and re.search("[_-]", term.word)]
        ranked = self._candidates(terms, names)
        if _ONLY_ABSENCE.fullmatch(reading.statement.text):
            return Trace(False, "it says what is not done, which matching cannot show", ranked)
        if not ranked:
            return Trace(False, f"no code has {quoted(terms)}" if terms else "it names nothing to look for")
        matches = {
            unit: self._tracer.match(
                terms, {unit}, index.below([unit], 1) | index.around([unit]), lack=_REWORDED
            )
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
            return Trace(False, self._what_is_missing(matches[ranked[0]], ranked[0]), list(matches))
        usable = list(filter(self._tracer.liveness.is_usable, good))
        if not usable:
            return Trace(False, f"{self._tracer.name(good[0])} matches, but nothing calls it", good)
        trace = Trace(True, f"{self._tracer.name(usable[0])} has {quoted(matches[usable[0]].found)}", usable)
        return self._tracer.with_quantities(reading.statement, trace, index.below(usable, 1))

    def _candidates(self, terms: list[Term], names: list[Term]) -> list[int]:
        """The best matches. If the claim has names, they are code that writes one, or is next to such."""
        index = self._index
        ranked = index.rank(terms)[:CANDIDATES]
        writers = [
            [unit for unit in index.holders(name) if self._tracer.has(name, {unit})] for name in names[:2]
        ]
        if near := index.below(chain(*writers), 1):
            ranked = [unit for unit in ranked if near & (index.around([unit]) | index.below([unit], 1))]
        return list(dict.fromkeys(chain(ranked, *(index.rank(terms, each)[:2] for each in writers))))

    def _fit(self, unit: int, terms: list[Term]) -> float:
        """Prose can speak of anything, so a word counts again in code, and again in the path or name."""
        place = self._index.graph.place(unit)
        name, code = stems_of(f"{place.path} {place.name}"), stems_in(self._excerpts.code(unit))
        return sum(
            self._index.weight(term)
            * ((unit in self._index.holders(term)) + term.within(code) / 2 + term.within(name))
            for term in terms
        )

    def _is_telling(self, unit: int, match: Match, statement: Statement) -> bool:
        """Everyday words tie a claim to no code in particular, and a few words of prose show nothing."""
        telling = [term for term in match.found if not term.minor or len(match.found) > 2]
        is_module = self._index.definition(unit).kind is Kind.MODULE
        if not telling or not (is_module or len(match.found) <= _FEW):
            return bool(telling)
        if not self._stand_together(unit, telling):
            return False
        scope = self._index.below([unit], 1)
        # A claim about what is said to the user is backed by the message that says it.
        read = (
            self._excerpts.code_and_messages if _OF_MESSAGES.search(statement.text) else self._excerpts.code
        )
        in_code = [
            term
            for term in telling
            if any(term.within(stems_in(read(each))) for each in self._index.holders(term) & scope)
        ]
        if is_module:
            return len(in_code) * 2 >= len(telling)
        needed = [term for term in telling if term.carries and (term.word.islower() or len(in_code) < 2)]
        return bool(in_code) and all(term in in_code for term in needed)

    def _stand_together(self, unit: int, terms: list[Term]) -> bool:
        """Long code has many words by chance, so its rarest must be near another, or in its name."""
        text = self._excerpts.text(unit)
        own = [term for term in terms if unit in self._index.holders(term)]
        if (
            len(own) < 2
            or text.count(b"\n") + 1 < _LONG
            or any(term.carries and not term.word.islower() for term in own)
        ):
            return True
        rarest, *others = sorted(own, key=self._index.weight, reverse=True)
        return _stands_among(text, self._index.definition(unit).name, rarest, tuple(others))

    def _what_is_missing(self, match: Match, unit: int) -> str:
        if absent := [term for term in match.missing if not self._index.holders(term)]:
            return f"no code has {quoted(absent)}"
        if match.missing:
            return f"the nearest code, {self._tracer.name(unit)}, has nothing for {quoted(match.missing)}"
        return f"its words are only in prose, or scattered, around {self._tracer.name(unit)}"
