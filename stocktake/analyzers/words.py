"""The words that code is written in: its identifiers, strings and comments, taken apart."""

import re

_ONLY_WORDS = bytes(byte if byte < 128 and chr(byte).isalnum() else ord(" ") for byte in range(256))
# "parseHTTPHeader" gives parse, HTTP, Header; "URLs" and "sha256" stay whole.
_PART = re.compile(rb"[A-Z]?[a-z][a-z0-9]*|[A-Z]{2,}s(?![a-z])|[A-Z][A-Z0-9]*(?![a-z])")


def vocabulary(source: bytes) -> str:
    """The distinct words of a piece of code, in lower case, in order, with a space between them.

    This runs on all code, so it leaves stemming to whoever reads the result.
    """
    tokens = dict.fromkeys(source.translate(_ONLY_WORDS).split())
    parts = b" ".join(_PART.findall(b" ".join(tokens))).lower().split()
    return b" ".join(dict.fromkeys(parts)).decode()


def mentions(text: str, name: str) -> bool:
    """Whether a name stands in a text, and not as a part of a longer one."""
    return name in text and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))
