"""The numbers that a claim gives, such as "100 rows" or "24 hours", as code writes them."""

import re

from stocktake.analyzers.claims.lexicon import NUMBERS
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.terms import stems_of

_QUANTITY = (
    rf"(?i)(?<![\w.,-])(\d[\d,]*+|(?a:{'|'.join(NUMBERS)}))[ -]?(?:(second|minute|hour|day|[kmg]i?b)s?\b"
    rf"|(?:\w+ )?(?:char|row|result|item|byte|line|time|attempt|retr|request|entr|file|page))"
)
_SCALES = {
    "s": (1000,),
    "m": (60, 60_000, 10**6, 2**20),
    "h": (60, 3600, 3_600_000),
    "d": (24, 86_400),
    "k": (1000, 1024),
    "g": (10**9, 2**30),
}


@remembered
def has_quantities(claim: str) -> bool:
    return bool(re.search(_QUANTITY, claim))


@remembered
def missing_number(claim: str, code: bytes) -> str | None:
    """The first of a claim's quantities that is not in the code, in any likely unit."""
    text = re.sub(r"(?<=\d)[_,](?=\d{3})", "", code.decode(errors="replace"))
    about = stems_of(f"{claim} max limit default ttl timeout")
    for quantity in re.finditer(_QUANTITY, claim):
        number = NUMBERS.get(quantity[1].lower()) or int(quantity[1].replace(",", "")[:18])
        scales = (1, *_SCALES.get((quantity[2] or " ")[0].lower(), ()))
        written = re.compile(rf"(?<![\w.])({'|'.join(str(number * scale) for scale in scales)})(?!\d)")
        lines = filter(written.search, text.split("\n"))
        # A small number is written everywhere, so it must stand beside a word of the claim.
        if number > 1 and not any(number > 10 or about & stems_of(line) for line in lines):
            return quantity[1]
    return None
