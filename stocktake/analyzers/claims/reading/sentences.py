"""What kind of sentence this is: a claim, advice, a plan, history, or talk of another program."""

import re

from stocktake.analyzers.claims.lexicon import ORDERS, OTHER_PROGRAMS, PARTICIPLES, VERBS
from stocktake.analyzers.claims.terms import CODE

_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<![\s(]\d)(?<!^\d)[.!?][\"')]?\s+(?=[A-Z`\"(]|[a-z]+[A-Z-])"
)
_LABEL = re.compile(r"^[^\w`]*(?:\[!\w+\]\s*)?(?:[\w /&'-]{1,40}(?::|\s[-\u2013\u2014])\s+(?=\S))?")
_OPENING_CLAUSE = re.compile(
    r"^(?:to|if|when|for|after|before|once|in|on|with|then|afterwards?|otherwise"
    r"|alternatively)\b[^,]*,\s*(?!\s|so |and |but |which )(?:then )?"
)
_ADVICE = re.compile(
    r"\b(should|recommend(ed)?\b(?! (pages|content))|make sure|be sure|please|we (suggest|advise|encourage"
    r"|welcome)|best practice"
    r"|you(?:'ll| will| may| might)? (?:\w+ )?(must|need|have to|want|wish|see)"
    r"|it.s (crucial|important|best)|is (crucial|important)"
    r"|you can (also |then |now )?(add|copy|install|paste|put|save) (it|this|them|these|the following)"
    r"|for (more )?(details|information)|your responsibility|at your own risk|here.s (how|an?)\b)"
)
_POINTER = re.compile(
    r"\b(this (guide|document|section|page|tutorial|example|readme)|the (following|above) (example|command"
    r"|step)|see (the|below|above)|suppose|imagine|me|my)\b"
    r"|^for (example|instance)|^this (will|addresses|fixes)"
)
_LEGAL = re.compile(
    r"\b(licen[cs]ed|released|distributed|available) under\b|hereby granted|\bwarrant(y|ies)\b|\bcopyright\b"
    r"|\bfree (software|to use, modify)|terms (and conditions|of the)\b|\bliab(le|ility)\b|\blicen[cs]e file",
    re.I,
)
_LEAD_IN = re.compile(
    r"\b((these|following|below|as follows|like (this|so))\b[^.`]*|are|is|includes?|including|offers|provides"
    r"|supports|ensures|example|such as):$",
    re.I,
)
# "Read queries are cancelled" starts as an order does.
_PLURAL_SUBJECT = re.compile(r"[a-z]+ [a-z]+[^\Wsui]s (that [^,]*)?(are|will be) (\w+ly )?\w+(ed|en)\b")
_OTHER_SUBJECT = re.compile(
    r"(?:(?:the|some|most|other|many|an?|your|mcp|desktop) )*(?:clients?|(?:\w+ )?users?|attackers?|you|we"
    r"|i|hosts?|(?:code |text )?editors|ides|contributions?|maintainers?)\b"
)
_PLANNED = re.compile(
    r"\[ \]|.*\b(planned|coming soon|not yet (implemented|supported|available)|in (a|the) future|todo"
    r"|we plan|will be added|roadmap)\b",
    re.I | re.S,
)
_HISTORIC = re.compile(
    r"\b(previous(ly)?|formerly|no longer|used to|deprecated|(was|were|been|now) (removed|dropped)|renamed"
    r"|legacy|obsolete"
    r"|replace[sd] (by|the)|superseded|there is no|there are no|not (supported|exist|available)"
    r"|unsupported|(older|earlier) (version|release)s)\b",
    re.I,
)
_SWITCH = re.compile(
    r"(set|pass|use|add|omit|enable|specify|run with|start with) [^.]{0,30}`[^`\d][^`]*`.*\b(to|for|so) \w"
)
_PURPOSE = re.compile(r"To [^,]+,\s+(set|pass|specify)\s[^.]{0,30}`(-|\w+_)")
_CAN = re.compile(
    r"you can (?!also|find|see|install|get|run|do|then|now|check|view|test|add|open|start|\w+ly).*`"
)
_PRODUCT = re.compile(
    r"(?:the|this) (?:\w+ ){0,2}(?:server|library|package|tool|cli|plugin|extension|module"
    r"|framework) (?:\w+ly |also |either |(will|can) |never |only )*(\w+)"
)
_OFFERS = re.compile(
    r"\b(features|capabilities|supports?|provides?|offers?|(can|will|lets? \w+"
    r"|(allow|enabl)\w+ (\w+ ){1,2}to)|including):?$"
)
_AUXILIARIES = frozenset(
    {
        "is",
        "are",
        "be",
        "been",
        "gets",
        "get",
        "can",
        "will",
        "cannot",
        "not",
        "doesn't",
        "never",
        "must",
        "may",
    }
)
_DETERMINERS = frozenset(
    {"the", "a", "an", "of", "for", "your", "their", "these", "all", "and", "with", "in", "to"}
)


def split(text: str) -> list[tuple[str, int]]:
    """Each sentence, and how many lines below the text's first it starts."""
    masked = CODE.sub(lambda code: "`" + "x" * len(code[1]) + "`", text)
    found = []
    start = lines = 0
    for end in [*(match.end() for match in _END.finditer(masked)), len(text)]:
        piece = text[start:end]
        if piece.strip():
            found.append((piece.strip(), lines + piece[: len(piece) - len(piece.lstrip())].count("\n")))
        start, lines = end, lines + piece.count("\n")
    return found


def _plain(sentence: str) -> str:
    """In lower case, with the spaces and apostrophes that a keyboard has."""
    return " ".join(sentence.lower().replace("\u2019", "'").split())


def _main_clause(sentence: str) -> str:
    """In lower case, without a label such as "Note:" or an opening such as "To do so,"."""
    return _OPENING_CLAUSE.sub("", _LABEL.sub("", _plain(sentence)))


def _is_finite_verb(word: str) -> bool:
    return word.endswith("s") and not VERBS.isdisjoint((word[:-1], word[:-2], word[:-3] + "y"))


def _has_verb(clause: str) -> bool:
    words = re.findall(r"[a-z']+", CODE.sub("code", clause))
    for index, word in enumerate(words):
        before = words[max(index - 2, 0) : index]
        if _is_finite_verb(word) and index < len(words) - 1 and _DETERMINERS.isdisjoint(before[-1:]):
            return True
        if not _AUXILIARIES.isdisjoint(before) and (
            word.endswith("ed") or word in PARTICIPLES or word in VERBS
        ):
            return True
        if word in VERBS and before and (before[-1] == "code" or re.search(r"[^su']s$", before[-1])):
            return True
    return bool(
        re.search(
            r"\bpossible (to|for)\b|\bhas (no|built.in)\b|\b(default|code)\b.* is\b"
            r"|\b(is|are) (read.only|safe|atomic|case.)",
            clause,
        )
    )


def is_advice(sentence: str) -> bool:
    clause = _main_clause(sentence)
    first = re.match(r"(?:\w+ly )?([a-z'-]+)(?: (\w+))?", clause)
    is_order = (
        first
        and first[1] in ORDERS
        and not _PLURAL_SUBJECT.match(clause)
        and not (first[1] in ("never", "always") and _is_finite_verb(first[2] or ""))
    )
    return bool(is_order or _ADVICE.search(_plain(sentence)))


def is_claim(sentence: str, described: bool = False) -> bool:
    """Whether it says what the software does. Under a tool's name, "List the files" is a description."""
    clause = _main_clause(sentence)
    fewest_words = 2 if described else 3 if re.match(r"\w+s are ", clause) else 4  # "Secrets are redacted"
    if len(sentence.split()) < fewest_words or clause.endswith("?") or _POINTER.search(clause):
        return False
    if _ADVICE.search(clause) or clause.startswith(("see ", '"', "“")):
        return False
    if _SWITCH.match(clause) or _CAN.match(clause) or _PURPOSE.match(sentence):
        return not names_another_program(sentence)
    if described and (clause.split() or [""])[0].removesuffix("s") in VERBS:
        return True
    if (
        is_advice(sentence)
        or _OTHER_SUBJECT.match(clause)
        or names_another_program(" ".join(clause.split()[:2]))
    ):
        return False
    return not clause.startswith("requires ") and _has_verb(clause)


def is_about_the_product(sentence: str) -> bool:
    """Among instructions, only what the product does, or what one of its settings does, is a claim."""
    clause = _main_clause(sentence)
    found = _PRODUCT.search(clause)
    verb = found[2] if found else clause.partition(" ")[0]  # in "Connects to a file" it goes without saying
    acts = (_is_finite_verb(verb) or bool(found and found[1] and verb in VERBS)) and not verb.startswith(
        "requir"
    )
    return (acts or bool(re.match(r"set `\w+_\w+|the default\b", clause))) and is_claim(sentence)


def offers(lead: str) -> bool:
    """Whether these words introduce a list of features."""
    return bool(_OFFERS.search(lead.lower())) and not _ADVICE.search(lead.lower())


def says_nothing(sentence: str) -> bool:
    """The terms of a licence, or words that only lead to a list."""
    return bool(_LEGAL.search(sentence) or _LEAD_IN.search(sentence))


def is_planned(sentence: str) -> bool:
    return bool(_PLANNED.match(sentence))


def is_historic(text: str) -> bool:
    return bool(_HISTORIC.search(text))


def names_another_program(text: str) -> bool:
    return not OTHER_PROGRAMS.isdisjoint(
        re.findall(r"(?<![\w-])[a-z]+(?![\w-])", text.lower().replace("vs code", "vscode"))
    )
