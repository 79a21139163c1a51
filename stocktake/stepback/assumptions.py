"""What one attempt rests on, from where its edit was, what kind of edit it was, and what was said."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from stocktake.stepback.attempts import Attempt, Change
from stocktake.stepback.catalogue import Kind, catalogue, is_test, layer_of, listed, phrases
from stocktake.templates.text import clip, code

# How much a belief says about why a fix was tried. A kind has up to 1, by its evidence.
_FUNCTION, _FILE, _LAYER, _FAMILY, _SUBJECT = 0.6, 0.5, 0.3, 0.4, 0.22
_WORD, _HINT, _EDIT, _PATH = 0.7, 0.3, 0.6, 0.4
_ECHO = 0.4  # a word that is also in the symptom or the old code may only repeat it
_PLAIN = """the and for with that this its from into not now let need still also then than too are was were
has have had will can does did use add make set fix try change update remove move edit run check see get put
give take all each every any one two some more less only just when after before instead rather again out off
over but because there they them their our what which where how should would could been being new same other
issue problem error fail file code test line wrong right correct raise lower increase turn call way without
while per via about"""


class Belief(NamedTuple):
    scope: str  # given, function, file, layer, subject, kind or family
    name: str
    assumption: str
    why: str
    weight: float


def beliefs_of(attempt: Attempt, functions: Sequence[tuple[str, str]] = ()) -> list[Belief]:
    """From narrow to broad. `functions` are those that it edited, as (path, name)."""
    spoken = phrases(_prose(attempt))
    topic = " ".join([attempt.symptom, *(change.removed[:400] for change in attempt.changes[:5])])
    echoed = phrases(topic).keys() - phrases(attempt.assumption).keys()
    kinds = [(kind, found) for kind in catalogue().kind if (found := _kind(kind, attempt, spoken, echoed))]
    kinds.sort(key=lambda pair: -pair[1].weight)
    beliefs = [
        *_given(attempt),
        *_places(attempt, functions, spoken),
        *_subjects(spoken, echoed),
        *(belief for _, belief in kinds),
        *(
            _family(kind.family, belief)
            for kind, belief in kinds
            if kind.family and belief.weight > _HINT + 0.05
        ),
    ]
    distinct: dict[tuple[str, str], Belief] = {}
    for belief in beliefs:
        distinct.setdefault(belief[:2], belief)
    return list(distinct.values())


def is_telling(belief: Belief) -> bool:
    """Whether it is firm enough to be called an attempt's assumption. Two hints are not."""
    return belief.scope != "subject" and (belief.scope not in ("kind", "family") or belief.weight > 0.55)


def main_assumption(beliefs: list[Belief]) -> str:
    telling = list(filter(is_telling, beliefs))
    return max(telling, key=lambda belief: belief.weight).assumption if telling else ""


def quotes_its_edits(attempt: Attempt) -> bool:
    """Whether its `fix` is made of its changes, and is not somebody's description."""
    starts = [change.command or f"{change.path}: " for change in attempt.changes]
    return attempt.fix.startswith(tuple(starts))


def _prose(attempt: Attempt) -> str:
    """What was said of the fix, without the paths in it, which count once as places."""
    said = re.sub(r"`[^`]*`|\b\w+_\w+", " ", attempt.said)
    text = f"{attempt.assumption}. {'' if quotes_its_edits(attempt) else attempt.fix}. {said}"
    for path in filter(None, attempt.files):
        text = text.replace(path, " ").replace(posixpath.basename(path) or path, " ")
    return text


def _given(attempt: Attempt) -> Iterator[Belief]:
    if text := attempt.assumption.strip():
        name = " ".join(text.casefold().split()).rstrip(".!")
        yield Belief("given", name, text, "it was given this assumption", 2)


def _places(
    attempt: Attempt, functions: Sequence[tuple[str, str]], spoken: dict[str, str]
) -> Iterator[Belief]:
    for path, name in functions:
        where = code(name)
        weight = _FUNCTION / len(functions) ** 0.5
        yield Belief("function", f"{path}::{name}", f"The fault is in {where}", f"it edited {where}", weight)
    for path in attempt.files:
        weight = _FILE / len(attempt.files) ** 0.5
        yield Belief("file", path, f"The fault is in {code(path)}", "it edited that file", weight)
    for layer in catalogue().layer:
        edited = [path for path in attempt.files if layer_of(path) == layer.name]
        named = sorted(listed(layer.words) & spoken.keys())
        if edited or named:
            why = f"it edited {code(edited[0])}" if edited else f'it speaks of "{spoken[named[0]]}"'
            share = len(edited) / len(attempt.files) if edited else 1
            yield Belief("layer", layer.name, f"The fault is in {layer.name}", why, _LAYER * share)


def _subjects(spoken: dict[str, str], echoed: set[str]) -> Iterator[Belief]:
    """Words that the catalogue lacks can still show that two fixes aim at one thing."""
    for word, spelled in spoken.items():
        if word.isalpha() and len(word) > 2 and word not in echoed and word not in _not_subjects():
            assumption = f'The fault has to do with "{spelled}"'
            yield Belief("subject", word, assumption, f'it speaks of "{spelled}"', _SUBJECT)


@cache
def _not_subjects() -> frozenset[str]:
    return listed(_PLAIN).union(*(listed(kind.words) for kind in catalogue().kind))


def _kind(kind: Kind, attempt: Attempt, spoken: dict[str, str], echoed: set[str]) -> Belief | None:
    signs = [
        (weight * (_ECHO if word in echoed else 1), f'it speaks of "{spoken[word]}"')
        for words, weight in ((kind.words, _WORD), (kind.hints, _HINT))
        for word in sorted(listed(words) & spoken.keys())
    ]
    signs += islice(filter(None, (_sign_in(change, kind) for change in attempt.changes)), 1)
    if kind.files:
        signs += [(_PATH, f"it edited {code(p)}") for p in attempt.files if re.search(kind.files, p)][:1]
    if not signs:
        return None
    doubt = 1.0
    for weight, _ in signs:
        doubt *= 1 - weight
    return Belief("kind", kind.name, kind.assumption, max(signs, key=lambda sign: sign[0])[1], 1 - doubt)


def _sign_in(change: Change, kind: Kind) -> tuple[float, str] | None:
    if kind.command and re.search(kind.command, change.command):
        return _WORD, f"it ran {_quoted(change.command)}"
    if not kind.code or (kind.family == "test" and not is_test(change.path)):
        return None
    before, after = _lines(change.removed), _lines(change.added)
    old, new = [line for line in before if line not in after], [line for line in after if line not in before]
    removed, added = (_matches(kind.code, lines) for lines in (old, new))
    if removed.keys() == added.keys():
        return None
    # One match in a long rewrite says little about its purpose.
    weight = _EDIT if (len(removed) + len(added)) * 5 >= len(old) + len(new) else _HINT / 2
    verb, lines = ("wrote", added) if added.keys() - removed.keys() else ("removed", removed)
    line = next(line for key, line in lines.items() if key not in removed or key not in added)
    return weight, f"it {verb} {_quoted(line)}"


def _quoted(source: str) -> str:
    return code(clip(source.replace("`", "'"), 60))


def _lines(text: str) -> dict[str, None]:
    lines = map(str.strip, text.splitlines())
    return dict.fromkeys(line for line in lines if line and not line.startswith(("#", "//", "/*", "*")))


def _matches(pattern: str, lines: list[str]) -> dict[tuple[str, ...], str]:
    """By what matched and the numbers on its line, so that a rename beside an `await` is no sign."""
    return {
        (found[0], *re.findall(r"\b\d+", line)): line for line in lines if (found := re.search(pattern, line))
    }


def _family(family: str, belief: Belief) -> Belief:
    return Belief("family", family, catalogue().families[family], belief.why, belief.weight * _FAMILY)
