"""What pure functions returned in a project's last run, so that an edit redoes only the reading it changed.

A verdict depends on the whole project, so none is kept. Parsing, stemming and searching a piece of text are.
"""

import hashlib
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, wraps
from typing import Any, cast

from msgspec import Raw, msgpack

from stocktake.workspace.cache import digest
from stocktake.workspace.tree import Tree


class Files:
    """As an argument, it stands for the contents of some files, which are read only on a miss."""

    def __init__(self, tree: Tree, paths: tuple[str, ...]) -> None:
        self._tree = tree
        self._ids = {path: found for path in paths if (found := tree.content_id(path))}
        self.key = digest(" ".join(self._ids.values()).encode())

    @cached_property
    def contents(self) -> list[bytes]:
        contents = [self._tree.read(path) or b"" for path in self._ids]
        if any(self._tree.inputs[path] != found for path, found in self._ids.items()):
            self.key = ""  # edited this instant, so what comes of them must not be kept for the old key
        return contents


class _Memo:
    def __init__(self, stored: bytes | None) -> None:
        self.earlier = msgpack.decode(stored, type=dict[bytes, Raw]) if stored else {}
        self.used: dict[bytes, Raw] = {}
        self.results: dict[tuple[Hashable, ...], Any] = {}


_current: ContextVar[_Memo | None] = ContextVar("memo", default=None)
_encode = msgpack.Encoder(enc_hook=lambda files: files.key, order="deterministic").encode


@contextmanager
def remembering(tree: Tree) -> Iterator[None]:
    """Only what this run used is kept for the next, so the entry does not grow."""
    key = f"claims memo {digest(os.fsencode(tree.root))}"
    memo = _Memo(tree.cache.get(key))
    token = _current.set(memo)
    try:
        yield
    finally:
        _current.reset(token)
    if not memo.used.keys() <= memo.earlier.keys():
        tree.cache.put({key: msgpack.encode(memo.used)})


def remembered[Function: Callable[..., Any]](function: Function) -> Function:
    """For a function of nothing but its arguments. They must be hashable, and its result left unchanged."""
    name = f"{function.__module__}.{function.__qualname__}"
    decode = msgpack.Decoder(function.__annotations__["return"]).decode

    @wraps(function)
    def recall(*arguments: Hashable) -> Any:
        memo = _current.get()
        if memo is None:
            return function(*arguments)
        call = (name, arguments)
        result = memo.results.get(call, memo)
        if result is memo:
            key = hashlib.sha256(_encode(call)).digest()[:16]
            if key in memo.earlier:
                memo.used[key] = memo.earlier[key]
                result = decode(memo.earlier[key])
            else:
                result = function(*arguments)
                if not any(isinstance(each, Files) and not each.key for each in arguments):
                    memo.used[key] = Raw(msgpack.encode(result))
            memo.results[call] = result
        return result

    return cast("Function", recall)
