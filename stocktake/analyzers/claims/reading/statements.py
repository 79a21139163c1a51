"""A doc's candidate claims. They depend on nothing but its bytes, so they are cached by content."""

from typing import Literal

from msgspec import Struct

lazy from stocktake.analyzers.claims.reading.blocks import read_blocks
lazy from stocktake.analyzers.claims.reading.outline import StatementReader

Form = Literal[
    "feature",  # an item in a list of features
    "prose",  # a sentence on what the software does
    "entry",  # a name, such as a tool's, with its description
    # The rest are reported only if the code contradicts them.
    "parameter",
    "setting",
    "mention",
    "unread",  # no statement: text that is too long or too deeply nested starts here
]


class Statement(Struct, array_like=True):
    form: Form
    text: str
    line: int
    end_line: int
    headings: tuple[str, ...]  # outermost first
    subject: str = ""  # the name that it stands under, or that it defines
    lead: str = ""  # the words that introduce its list, or the title of its table's first column
    default: str = ""  # the default value that it gives
    security: bool = False
    mechanisms: tuple[str, ...] = ()  # their names
    elsewhere: bool = False  # its passage is about another program
    historic: bool = False  # its passage is about what was, or what is not


def read_statements(suffix: str, source: bytes) -> list[Statement]:
    """Most runs read no doc, so the reader and its many patterns are imported lazily."""
    return StatementReader().read(read_blocks(suffix, source))
