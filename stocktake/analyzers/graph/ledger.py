"""Keeps what was worked out for each file's definitions, from run to run, while all that it rests on holds.

Whatever reads beyond the file at hand puts a *question* in `Ledger.asked`: a file's path, for all that is in
that file, or one made by `Ledger.question`. The next run asks each question again, and drops the results of
the files that asked one whose answer has changed.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from msgspec import Struct, msgpack

from stocktake.analyzers.graph.index import Index
from stocktake.workspace.cache import Cache, digest

_WORTH_SAVING = 0.2  # new results, as a share of the definitions
_NOT_KEPT = msgpack.encode(None)


class _File(Struct, array_like=True, gc=False):
    asked: set[str]
    tables: dict[str, tuple[str, bytes]]  # the digest of the table's premise, and the results


class _Stored(Struct, array_like=True):
    answers: dict[str, bytes]
    files: dict[str, _File]


class Table[T](dict[int, T]):
    """A result for each definition. Those of a whole file come when one of them is first wanted."""

    def __init__(self, index: Index, results_of: Callable[[str], list[T]]) -> None:
        self._index = index
        self._results_of = results_of

    def __missing__(self, function: int) -> T:
        path = self._index.path(function)
        self.update(zip(self._index.ids_in(path), self._results_of(path), strict=True))
        return self[function]


class Ledger:
    def __init__(self, index: Index, cache: Cache, layout: object, state_of: Callable[[str], object]) -> None:
        """Every result rests on `layout`. `state_of` answers a file's question; None keeps nothing of it."""
        self.asked: list[str] = []
        self._index = index
        self._cache = cache
        self._key = f"ledger {_digest_of((layout, index.module_ids))}"
        self._state_of = state_of
        self._answerers: dict[str, Callable[[str], object]] = {}
        self._answers: dict[str, bytes] = {}
        self._unsaved = 0

    def question[T](self, kind: str, answer: Callable[[str], T]) -> Callable[[str], T]:
        """`answer`, made to note each time that it is asked."""
        self._answerers[kind] = answer
        prefix, note = f"/{kind}/", self.asked.append  # no path starts like this

        def ask(subject: str) -> T:
            note(prefix + subject)
            return answer(subject)

        return ask

    def noting(self, functions: list[int]) -> list[int]:
        """Note that what is being worked out reads these definitions."""
        places = self._index.functions
        self.asked += [places[function][0] for function in functions]
        return functions

    def table[T](
        self, name: str, work_out: Callable[[str], Iterable[T]], type: Any, premise: object = None
    ) -> Table[T]:
        """`work_out` gives a file's results, from that file, the premise, and what notes a question."""
        decode, premised = msgpack.Decoder(list[type]).decode, _digest_of(premise)

        def results_of(path: str) -> list[T]:
            file = self._files.setdefault(path, _File({path}, {}))
            stored_premise, encoded = file.tables.get(name, ("", b""))
            if stored_premise == premised:
                return decode(encoded)
            start = len(self.asked)
            results = list(work_out(path))
            file.asked.update(self.asked[start:])
            del self.asked[start:]
            if self._answer(path) != _NOT_KEPT:
                file.tables[name] = premised, msgpack.encode(results)
                self._unsaved += len(results)
            return results

        return Table(self._index, results_of)

    def save(self) -> None:
        """Not after a small edit: that would cost more than it spares, and the next edit may well undo it."""
        if self._unsaved > len(self._index.functions) * _WORTH_SAVING:
            files = {path: file for path, file in self._files.items() if file.tables}
            answers = {question: self._answer(question) for question in _asked_by(files)}
            self._cache.put({self._key: msgpack.encode(_Stored(answers, files))})

    @cached_property
    def _files(self) -> dict[str, _File]:
        """Those whose results still hold."""
        encoded = self._cache.get(self._key)
        if encoded is None:
            return {}
        stored = msgpack.decode(encoded, type=_Stored)

        def has_changed(question: str) -> bool:
            return self._answer(question) != stored.answers[question]

        # An edited file's questions are not put again: to ask may mean reading a file that is no longer used.
        files = {path: file for path, file in stored.files.items() if not has_changed(path)}
        changed = set(filter(has_changed, _asked_by(files)))
        return {path: file for path, file in files.items() if changed.isdisjoint(file.asked)}

    def _answer(self, question: str) -> bytes:
        if question not in self._answers:
            if question[0] == "/":
                _, kind, subject = question.split("/", 2)
                answer = self._answerers[kind](subject)
            else:
                answer = self._state_of(question)
            self._answers[question] = msgpack.encode(answer)
        return self._answers[question]


def _asked_by(files: dict[str, _File]) -> set[str]:
    return set[str]().union(*(file.asked for file in files.values()))


def _digest_of(value: object) -> str:
    return digest(msgpack.encode(value, order="deterministic"))
