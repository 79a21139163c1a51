"""The records in a Claude Code transcript, as far as they matter here. Fields not named are never built."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

_BATCH = 1 << 20  # bytes
_NOTHING = Raw(b"null")  # large values stay raw until they prove to be needed


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: object = None
    tool_use_id: str = ""
    content: Raw = _NOTHING
    is_error: bool | None = None


class Message(Struct, gc=False):
    content: str | list[Block] = ""


class Details(Struct, rename="camel", gc=False):
    """Each tool has its own, so any field may hold anything."""

    stdout: Raw = _NOTHING
    original_file: object = None
    interrupted: object = False
    background_task_id: object = None


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    message: Message | str | None = None
    tool_use_result: Details | list[Raw] | str | float | bool | None = None
    tool_denial_kind: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_sidechain: bool | None = None


_DECODER = msgspec.json.Decoder(Record)


def batches(file: Path, passed_over: Counter[str]) -> Iterator[list[Record]]:
    with file.open("rb") as stream:
        while chunk := stream.read(_BATCH):
            whole = chunk.rfind(b"\n") + 1  # the last line is completed apart, which saves copying the rest
            yield _records(memoryview(chunk)[:whole], passed_over)
            yield _records(chunk[whole:] + stream.readline(), passed_over)


def _records(lines: bytes | memoryview, passed_over: Counter[str]) -> list[Record]:
    try:
        return _DECODER.decode_lines(lines)
    except ValueError, RecursionError:
        records = [_one(line) for line in bytes(lines).split(b"\n") if line.strip()]
        passed_over["unreadable lines"] += records.count(None)
        return list(filter(None, records))


def value_of(raw: Raw) -> object:
    try:
        return msgspec.json.decode(raw)
    except ValueError:  # not UTF-8, which is not noticed while it is raw
        return json.loads(bytes(raw).decode(errors="replace"), strict=False)


def _one(line: bytes) -> Record | None:
    try:
        return _DECODER.decode(line)
    except ValueError, RecursionError:
        try:  # the client cuts text by UTF-16 unit, which can leave half a character
            mended = json.dumps(json.loads(line.decode("utf-8-sig", "replace")), ensure_ascii=False)
            return _DECODER.decode(mended.encode(errors="replace"))
        except ValueError, RecursionError:
            return None
