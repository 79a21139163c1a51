"""The words of a claim that say which code is meant."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

import Stemmer  # type: ignore[import-not-found]
from msgspec import Struct
from msgspec.structs import replace

from stocktake.analyzers.claims.lexicon import (
    CAPABILITIES,
    COMMON_NAMES,
    FILLER,
    KINDS,
    NUMBERS,
    PARTICIPLES,
    PHRASES,
    PLAIN,
    SYNONYMS,
)
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.words import vocabulary

_STEMMER = Stemmer.Stemmer("english", 0)  # with no cache of its own, which is slower than ours
CODE = re.compile(r"`([^`]+)`")
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z0-9]+)*")
_PHRASE = re.compile(rf"\b({'|'.join(PHRASES).replace(' ', '[ -]')})s?\b", re.I | re.A)
_ILLUSTRATION = re.compile(
    r"https?://\S+|\((?:e\.g|for example|see|like|as in)\b[^()]*\)"
    r"|\b(?:e\.g\.|similar to|instead of|rather than"
    r"|for (?:easier|better|faster|improved|convenient|easy)\b)[^,;)]*"
    r"|\([^()]*\betc\.?\)|\b\w+-(?:efficient|friendly)\b"
    r"|(?:^|(?<=: ))(?:un)?like \w+(?: \w+)?,",
    re.I,
)
# The number is looked for by itself, and code seldom spells out its unit.
_UNIT = re.compile(r"(?<=\d)[ -]?(?:(?:milli)?second|minute|hour|ms|[kmg]i?b)s?\b", re.I)
_FLAG_VALUE = re.compile(r"(`--[\w-]+)[= ][^`]*")
_SPELLED_OUT = re.compile(r"((?:\b[A-Z][a-z]+[ -]){2,5})\(([A-Z]{2,5})\)")
# Adverbs, comparatives and words such as "configurable" say how a thing is done, not what is done.
_MANNER = re.compile(r"[a-z]{3,}(?<!pp)(?<!mb)(?<!ip)(?<!ma)(ly|ier|iest)|[a-z]{5,}(able|ful|ous|ness)")
# A bullet's title, and the reason that a sentence gives for a thing, are not the thing.
_TITLE = re.compile(r"^[^`:]{1,40}(?::| [-\u2013\u2014]) (?=(?:\S+ ){3})")
_RATIONALE = re.compile(
    r"(?:,? so (?:that|you|an?|the|it|they|only)\b|, (?:keeping|making|ensuring|allowing|enabling"
    r"|preventing|which)\b"
    r"| to (?:ensure|prevent|avoid|resist|protect|reduce"
    r"|improve|help|keep|maintain|save|minimi[sz]e|maximi[sz]e)\b| because\b)[^;\u2014]*"
    r"|(?<![Ss]upport)(?<!ed) for (?!each|every|all|an? |the )[a-z -]+\.?$| \([a-z][^()`]*\)"
)
_PASSIVE = re.compile(
    rf"(?:(?!that |which |when |if )[^\s,;]+ ){{1,8}}?(?:is|are|can (?:also )?be) (?:\w+ly |also |always )?"
    rf"([\w-]+ed|{'|'.join(sorted(PARTICIPLES))})\b"
)


class Term(Struct, frozen=True, array_like=True):
    word: str  # as the claim has it
    spellings: tuple[tuple[str, ...], ...]  # code has the term if it has all the stems of any one
    carries: bool = False  # the claim means nothing without it: a name, a format, a capability
    minor: bool = False  # code that does what is claimed may well lack it
    acts: bool = False  # what is said to be done: code must do it, and not only speak of it

    def within(self, stems: frozenset[str] | set[str]) -> bool:
        for spelling in self.spellings:  # noqa: SIM110 (twice as quick as `any`, on the hottest path)
            if spelling[0] in stems and stems.issuperset(spelling):
                return True
        return False


@cache
def stem(word: str) -> str:
    # Snowball would make one word of "author" and "authorize", and two of "sanitise" and "sanitize".
    word = re.sub(r"(?<=\w{3})is(?=e[sdr]?$|ing$|ation$)", "iz", word) if "is" in word else word
    return "authoriz" if word.startswith("authoriz") else str(_STEMMER.stemWord(PARTICIPLES.get(word, word)))


@lru_cache(maxsize=4096)
def stems_of(text: str) -> frozenset[str]:
    return frozenset(map(stem, vocabulary(text.encode()).split()))


@remembered
def stems_in(text: str) -> frozenset[str]:
    """`stems_of`, for a long text."""
    return stems_of(text)


class _Stems:
    def __init__(self) -> None:
        self.filler = frozenset(map(stem, (*FILLER, *NUMBERS)))
        self.plain = frozenset(map(stem, PLAIN))
        self.capabilities = frozenset(map(stem, CAPABILITIES | KINDS))
        self.synonyms: dict[str, list[str]] = {}
        for group in SYNONYMS:
            for word in group:
                self.synonyms.setdefault(stem(word), []).extend(map(stem, group))


_stems = cache(_Stems)


@remembered
def without_illustrations(text: str) -> str:
    return _ILLUSTRATION.sub(" ", text)


def _acronym(found: re.Match[str]) -> str:
    """ "Transport Layer Security (TLS)" says one thing."""
    return found[2] if "".join(filter(str.isupper, found[1])) == found[2] else found[0]


@remembered
def terms_of(text: str, known: frozenset[str] = frozenset()) -> list[Term]:
    """`known` holds names, in lower case, that are accounted for already, such as the project's own."""
    text = _FLAG_VALUE.sub(r"\1", _UNIT.sub(" ", without_illustrations(text)))
    text = _SPELLED_OUT.sub(_acronym, text)
    text = _PHRASE.sub(lambda found: PHRASES[found[1].lower().replace("-", " ")], text)
    asides = " ".join([*_TITLE.findall(text), *_RATIONALE.findall(text)])
    found: dict[tuple[str, ...], Term] = {}
    for term in _all_terms(asides, known):
        carries = term.carries and term.word[0].isupper() and term.word[1:].isupper()
        found[term.spellings[0]] = replace(term, carries=carries, minor=not term.carries)
    for term in _all_terms(_RATIONALE.sub(" ", _TITLE.sub("", text)), known):
        if not (earlier := found.get(term.spellings[0])) or not earlier.carries:
            found[term.spellings[0]] = term
    passive = _PASSIVE.match(_TITLE.sub("", text))
    done = passive[1].split("-") if passive else []
    return [replace(term, acts=term.word in done and not term.minor) for term in found.values()]


def _all_terms(text: str, known: frozenset[str]) -> Iterator[Term]:
    for index, piece in enumerate(CODE.split(text)):
        is_name = index % 2 == 1 and bool(re.fullmatch(r"-*[\w-]+(\(\)|=.*)?", piece))
        words = list(_WORD.finditer(piece))
        is_title_case = sum(word[0].istitle() for word in words) * 2 > len(words)
        for word in words:
            if word[0].lower() not in known:
                mid_sentence = re.fullmatch(r"[a-z,] ", piece[max(word.start() - 2, 0) : word.start()])
                is_proper = bool(mid_sentence) and word[0].istitle() and not is_title_case
                terms = _terms(word[0], is_name, is_proper, known)
                is_flag = is_name and piece.startswith(f"--{word[0]}")
                yield from (replace(term, word=f"--{term.word}") if is_flag else term for term in terms)


def _terms(word: str, is_name: bool, is_proper: bool, known: frozenset[str]) -> list[Term]:
    stems = _stems()
    joined = stem(re.sub(r"[-_]", "", word.lower()))
    if "-" in word and not is_name:
        halves = [
            term
            for half in word.split("-")
            if half.lower() not in known
            for term in _terms(half, False, False, known)
        ]
        return [replace(half, spellings=(*half.spellings, (joined,))) for half in halves]
    parts = tuple(map(stem, vocabulary(word.encode()).split()))
    if len(word) < 2 or not parts or word.lower() in COMMON_NAMES or joined in stems.filler:
        return []
    if re.fullmatch(r"[A-Z]{2,}s", word):
        parts = (stem(word[:-1].lower()),)
    named = is_name or "_" in word or not word[1:].islower() or (is_proper and joined not in stems.plain)
    others = [
        (other,)
        for other in stems.synonyms.get(joined, ())
        if not is_name and (word[1:].islower() or len(other) <= 3)
    ]
    spellings = tuple(dict.fromkeys([(joined,), parts, *others]))
    carries = named or joined in stems.capabilities
    is_manner = not carries and bool(_MANNER.fullmatch(word.lower())) and not word.endswith("ifier")
    return [Term(word, spellings, carries, is_manner or (not named and joined in stems.plain))]
