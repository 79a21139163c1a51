"""Adds and removes one entry in JSON text. Every other character stays, so removing undoes adding."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Route = Sequence[str | int]  # the keys and indexes that lead to a value

_SEPARATORS = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"^[ \t]+(?=\")", re.MULTILINE)
_DECODER = json.JSONDecoder()


class _Entry(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def append(text: str, route: Route, value: object, key: str | None = None) -> str:
    """Add to the end of the list at `route`, or with a key, of the object there."""
    opening = _offset(text, route)
    entries = _entries(text, opening)
    step = _indent_step(text)
    outer = "\n" + step * len(route)
    label = "" if key is None else json.dumps(key) + ": "
    added = ("\n" + label + json.dumps(value, indent=step)).replace("\n", outer + step)
    if entries:
        return text[: entries[-1].end] + "," + added + text[entries[-1].end :]
    return text[: opening + 1] + added + outer + text[opening + 1 :]


def remove(text: str, route: Route) -> str:
    opening = _offset(text, route[:-1])
    entries = _entries(text, opening)
    index = _index(entries, route[-1])
    if index > 0:
        return text[: entries[index - 1].end] + text[entries[index].end :]
    if len(entries) > 1:
        return text[: entries[0].start] + text[entries[1].start :]
    indent = text[opening + 2 : entries[0].start]
    outer = "\n" + indent[len(indent) // len(route) :]
    return text[: opening + 1] + text[entries[0].end :].removeprefix(outer)


def line_of(text: str, route: Route) -> int:
    return text.count("\n", 0, _offset(text, route)) + 1


def _indent_step(text: str) -> str:
    match = _INDENT.search(text)
    return match[0] if match else "  "


def _offset(text: str, route: Route) -> int:
    offset = _skip(text, 0)
    for key in route:
        entries = _entries(text, offset)
        offset = entries[_index(entries, key)].value
    return offset


def _index(entries: list[_Entry], key: str | int) -> int:
    """Of a repeated key, parsers take the last."""
    return max(index for index, entry in enumerate(entries) if entry.key == key)


def _entries(text: str, opening: int) -> list[_Entry]:
    entries: list[_Entry] = []
    start = _skip(text, opening + 1)
    while text[start] not in "}]":
        key, value = len(entries), start
        if text[opening] == "{":
            key, after_key = _DECODER.raw_decode(text, start)
            value = _skip(text, after_key)
        _, end = _DECODER.raw_decode(text, value)
        entries.append(_Entry(key, start, value, end))
        start = _skip(text, end)
    return entries


def _skip(text: str, offset: int) -> int:
    match = _SEPARATORS.match(text, offset)
    return match.end() if match else offset
