"""Security claims. Words are not enough: code that runs must show the mechanism that is claimed."""

import re

from msgspec.structs import replace

from stocktake.analyzers.claims.excerpts import found_in, with_short_lines
from stocktake.analyzers.claims.lexicon import KINDS
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.reading.statements import Statement
from stocktake.analyzers.claims.security.mechanisms import BY_NAME, Mechanism
from stocktake.analyzers.claims.security.pretences import Pretences
from stocktake.analyzers.claims.terms import Term, stem, stems_in, stems_of
from stocktake.analyzers.claims.tracing import Match, Reading, Trace, Tracer, quoted
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Level

ENOUGH = 0.65
ENOUGH_FOR_REFUSAL = 0.82  # nearly any function refuses something, so the words must say what
_LONG_MODULE = 200  # distinct words
_READ_AT_MOST = 20  # functions, for one mechanism

_REFUSAL = BY_NAME["a refusal"]
_DISCLAIMER = re.compile(
    r"\b(no|not|\w+n['\u2019]t|without|lacks?)\s+(?!(?:be )?(?:accept|allow|access))([\w-]+ ){0,2}"
    r"(authenticat|authoriz|encrypt|sandbox|validat|sanitiz|verif|protect|secur|enforc|prevent|guarantee)"
    r"|\b(accepts|allows|exposes?) (an )?unauthenticated|\bunencrypted|\binsecure\b|\bplain.?text\b",
    re.I,
)

# Once a mechanism is found, these say only that it is one.
_GUARDING = "attack check defend defense enforce guard harden mitigate prevent protect protection validate"
_BY_DEFAULT = re.compile(r"\bby default\b|\bdefaults? (to|is)\b|\balways\b|\bunless\b", re.I)
_ABSENCE = re.compile(
    r"\b(no|not|never|only|cannot|without|nothing|none|all|every|always)\b|n['\u2019]t", re.I
)


def _mechanisms(statement: Statement) -> list[Mechanism]:
    named = [BY_NAME[name] for name in statement.mechanisms]
    if any(mechanism.category == "authentication" and mechanism.telling for mechanism in named):
        named = [mechanism for mechanism in named if mechanism.name != "authentication"]
    return [mechanism for mechanism in named if mechanism is not _REFUSAL] or named


def _is_disclaimer(statement: Statement) -> bool:
    return bool(_DISCLAIMER.search(statement.text)) and _REFUSAL.name not in statement.mechanisms


def classify(statement: Statement) -> tuple[str, Level]:
    """A security claim's category, and how much harm would follow if it were false."""
    if _is_disclaimer(statement):
        return "limitation", "low"
    named = _mechanisms(statement)
    return (named[0].category, named[0].risk) if named else ("general", "low")


def trace_guard(tracer: Tracer, reading: Reading) -> Trace:
    if _is_disclaimer(reading.statement):
        return Trace(
            False,
            "it says what is not protected, which matching cannot show",
            tracer.index.rank(reading.terms),
        )
    named = _mechanisms(reading.statement)
    trace = _Search(tracer, reading, named).run() if named else _by_name_alone(tracer, reading)
    if not trace.backed:
        return trace
    return tracer.with_quantities(reading.statement, trace, tracer.index.below(trace.units, 1))


def _by_name_alone(tracer: Tracer, reading: Reading) -> Trace:
    """With no mechanism to look for, a claim must name something, and live code have all its words."""
    candidates = tracer.index.rank(reading.terms)
    terms = [term for term in reading.terms if not term.minor]
    if len(terms) > 2 and any(term.carries for term in terms) and not _ABSENCE.search(reading.statement.text):
        for unit in candidates[:3]:
            written = stems_in(tracer.excerpts.code_and_messages(unit))
            if all(term.within(written) for term in terms) and tracer.liveness.is_live(unit):
                return Trace(True, f"{tracer.name(unit)} has {quoted(terms)}", [unit])
    return Trace(False, "it names no mechanism that can be looked for", candidates)


def _is_among(term: Term, stems: frozenset[str]) -> bool:
    return term.spellings[0][0] in stems if term.carries else term.within(stems)


@remembered
def _lines_around(pattern: str, code: str) -> str:
    lines = with_short_lines(code).split("\n")
    signs = [place for place, line in enumerate(lines) if re.search(pattern, line, re.I)]
    return "\n".join(line for place in signs for line in lines[max(place - 4, 0) : place + 4])


class _Search:
    """Looks for each mechanism of a claim, in the place that the claim is about."""

    def __init__(self, tracer: Tracer, reading: Reading, named: list[Mechanism]) -> None:
        self._tracer = tracer
        self._index = tracer.index
        self._pretences = Pretences(tracer.index, tracer.excerpts)
        self._reading = reading
        self._named = named
        self._is_refusal = named == [_REFUSAL]
        own_words = stems_of(" ".join(mechanism.words for mechanism in named)) - set(map(stem, KINDS))
        if any(mechanism.telling for mechanism in named):
            own_words |= stems_of(_GUARDING)
        # The mechanism is what is done, so the claim's verb is a word like any other.
        self._terms = [replace(term, acts=False) for term in reading.terms if not _is_among(term, own_words)]

    def run(self) -> Trace:
        guards: list[int] = []
        reasons: list[str] = []
        for mechanism in self._named:
            trace = self._find(mechanism)
            if not trace.backed:
                return trace
            guards.insert(len(reasons), trace.units[0])
            guards += trace.units[1:]
            reasons.append(trace.reason)
        firsts, units, shown = guards[: len(reasons)], list(dict.fromkeys(guards)), "; ".join(reasons)
        match = self._match(firsts)
        if doubt := self._doubt(firsts, match):
            return Trace(False, f"{shown}, but {doubt}", units)
        return Trace(True, f"{shown}, and has {quoted(match.found)}" if match.found else shown, units)

    def _doubt(self, guards: list[int], match: Match) -> str | None:
        """Why these guards, which show the mechanisms, may not be the ones that the claim is about."""
        index = self._index
        if not match.reaches(ENOUGH_FOR_REFUSAL if self._is_refusal else ENOUGH):
            return f"has nothing for {quoted(match.missing or self._terms)}"
        is_common = not any(mechanism.telling for mechanism in self._named)
        if is_common and len(match.found) < 1 + self._is_refusal and not self._reading.anchors:
            return "the claim does not say what it applies to"
        telling, core = [term for term in self._terms if not term.minor], index.below(guards, 1)
        if (
            telling
            and not self._reading.anchors
            and all(core.isdisjoint(index.holders(term)) for term in telling)
        ):
            return f"only the code around it has {quoted(telling)}"
        for mechanism, guard in zip(self._named, guards, strict=True):
            is_alone = len(guards) == 1 and not self._reading.anchors
            if mechanism.local and is_alone and not self._applies(guard, mechanism):
                return (
                    f"not of {quoted(self._terms)}"
                    if self._terms
                    else "the claim does not say what it applies to"
                )
            if _BY_DEFAULT.search(self._reading.statement.text) and (
                off := self._having(mechanism.off_by_default, mechanism.words)
            ):
                return f"{self._tracer.name(off[0])} leaves it off by default"
        if _REFUSAL.name in self._reading.statement.mechanisms:
            deciders = [*guards, *(caller for unit in guards for caller in index.callers(unit))]
            if not any(found_in(_REFUSAL.shows[0], self._tracer.excerpts.code(unit)) for unit in deciders):
                return "refuses nothing"
        return None

    def _applies(self, guard: int, mechanism: Mechanism) -> bool:
        """Whether most of the claim's words are written where the mechanism is."""
        written = stems_of(f"{self._index.definition(guard).name} {self._beside(guard, mechanism)}")
        terms = [term for term in self._terms if not term.minor] or self._terms
        return 2 * sum(term.within(written) for term in terms) > len(terms)

    def _beside(self, unit: int, mechanism: Mechanism) -> str:
        return _lines_around(mechanism.shows[0], self._tracer.excerpts.code_and_messages(unit))

    def _find(self, mechanism: Mechanism) -> Trace:
        tracer = self._tracer
        candidates = self._candidates(mechanism)
        matches = {unit: self._match([unit]) for unit in candidates if self._shows(unit, mechanism)}
        if not matches:
            where = f" in what {tracer.name(self._reading.anchors[0])} runs" if self._reading.anchors else ""
            return Trace(False, f"no code shows {mechanism.name}{where}", candidates)
        # The best match decides: a weaker one that happens to run must not stand in for a dead guard.
        best, *others = sorted(
            matches, key=lambda unit: self._merit(unit, matches[unit], mechanism), reverse=True
        )
        shown = f"{tracer.name(best)} shows {mechanism.name}"
        if not (
            tracer.liveness.is_live(best)
            or (best in self._reading.anchors and tracer.liveness.is_public(best))
        ):
            return Trace(False, f"{shown}, but nothing calls it", [best, *others])
        if mechanism.decides and self._pretences.is_ignored(best):
            return Trace(False, f"{shown}, but its callers ignore what it returns", [best, *others])
        if self._pretences.is_swallowed(best, tracer.liveness):
            return Trace(False, f"{shown}, but its callers swallow what it raises", [best, *others])
        if undone := self._having(mechanism.undone_by, mechanism.undone_words):
            if undone == [best]:
                return Trace(False, f"{tracer.name(best)} goes against {mechanism.name}", undone)
            return Trace(False, f"{shown}, but {tracer.name(undone[0])} goes against it", [*undone, best])
        if matches[best].share < ENOUGH / len(self._named) and len(self._named) > 1:
            return Trace(
                False, f"{shown}, but has nothing for {quoted(matches[best].missing)}", [best, *others]
            )
        fitting = [
            unit for unit in others[:2] if matches[unit].reaches(ENOUGH) and tracer.liveness.is_live(unit)
        ]
        return Trace(True, shown, [best, *fitting])

    def _merit(self, unit: int, match: Match, mechanism: Mechanism) -> tuple[bool, bool, bool, int]:
        """Of the functions that fit, one that is named for the mechanism and raises is the guard itself."""
        is_named = not stems_of(mechanism.words).isdisjoint(stems_of(self._index.definition(unit).name))
        raises = re.search(r"\b(raise|throw)\b", self._tracer.excerpts.code(unit))
        return (
            match.reaches(ENOUGH),
            is_named and bool(raises),
            not self._index.is_catch_all(unit),
            round(match.share * 5),
        )

    def _candidates(self, mechanism: Mechanism) -> list[int]:
        index = self._index
        signs = (
            [] if self._is_refusal else [Term(word, ((word,),)) for word in sorted(stems_of(mechanism.words))]
        )
        pool = None
        if anchors := self._reading.anchors:
            pool = index.below(anchors, 4) | {caller for unit in anchors for caller in index.callers(unit)}
            pool |= {
                outer for outer in index.around(anchors) if index.definition(outer).kind is Kind.FUNCTION
            }
        by_signs = index.rank(signs, pool)[: _READ_AT_MOST // 2]
        return list(dict.fromkeys(index.rank([*self._terms, *signs], pool)[:_READ_AT_MOST] + by_signs))

    def _shows(self, unit: int, mechanism: Mechanism) -> bool:
        definition = self._index.definition(unit)
        # A long module has some of everything, and none of it need belong together.
        is_loose = definition.kind is Kind.MODULE and (
            self._is_refusal or definition.words.count(" ") > _LONG_MODULE
        )
        if definition.stub or is_loose:
            return False
        code = self._pretences.earned_code(unit, mechanism)
        by_hand = mechanism.by_hand
        if by_hand and re.search(by_hand[0], definition.name, re.I) and re.search(by_hand[1], code):
            return True
        return all(found_in(sign, code) for sign in mechanism.shows)

    def _match(self, guards: list[int]) -> Match:
        index = self._index
        if self._is_refusal:
            return self._match_refusal(guards[0])
        callers = (caller for unit in guards for caller in index.callers(unit)[:8])
        nearby = index.around(guards) | {*self._reading.anchors, *callers}
        return self._tracer.match(self._terms, index.below(guards, 1), nearby)

    def _match_refusal(self, unit: int) -> Match:
        """What is refused must be written at the refusal: in its condition or its message."""
        excerpts, definition = self._tracer.excerpts, self._index.definition(unit)
        around = self._beside(unit, _REFUSAL)
        constants = set(re.findall(r"\b[A-Z][A-Z_]{3,}\b", around))
        module = self._index.graph.module_ids[self._index.path(unit)]
        values = [
            found[0]
            for name in sorted(constants)
            if (found := re.search(rf"\b{name}\b[^=\n]*=[^=]{{0,300}}", excerpts.code(module)))
        ]
        written = stems_of(" ".join([definition.name, around, *values]))
        terms = [replace(term, minor=False) for term in self._terms]
        return self._tracer.match(terms, set(), {unit}, written)

    def _having(self, pattern: str, words: str) -> list[int]:
        """The first function, if any, that has one of the words and such code: one that runs a shell, say."""
        suspects = {
            unit for word in stems_of(words if pattern else "") for unit in self._index.with_stems([word])
        }
        if self._reading.anchors:
            suspects &= self._index.below(self._reading.anchors, 4)
        excerpts = self._tracer.excerpts
        for unit in sorted(suspects):
            text = excerpts.text(unit).decode(errors="replace")
            if found_in(pattern, text) and found_in(pattern, excerpts.code_and_messages(unit)):
                return [unit]
        return []
