"""Applying a pure function to many files, once for each content."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from stocktake.analyzers.sources import prepare
from stocktake.analyzers.workers import running
from stocktake.workspace.cache import digest
from stocktake.workspace.diagnostics import Diagnostic
from stocktake.workspace.storage import Refused
from stocktake.workspace.tree import Tree, not_utf8

Progress = Callable[[int, int], None]
_Job = tuple[str, bytes]  # suffix, content

_BATCH_BYTES = 150_000
_WORTH_A_WORKER = 30_000  # bytes
_SAVED_AT_ONCE = 300  # files


class _Outcome[T](Struct, array_like=True):
    value: T | None = None
    lossy: bool = False
    refusal: tuple[str, str] | None = None


class _Work(NamedTuple):
    keys: dict[str, str]  # of each path
    stored: dict[str, bytes]  # the outcomes that the cache has for those keys
    jobs: dict[str, _Job]  # for the other keys


def derive[T](
    tree: Tree,
    kind: str,
    function: Callable[[str, bytes], T],
    paths: Iterable[str],
    result_type: Any,
    progress: Progress | None = None,
) -> dict[str, T]:
    """`function(suffix, source)` for each path. A file that cannot be read gets a diagnostic instead."""
    with deriving(tree, kind, function, paths, result_type, progress, aside=False) as wait:
        return wait()


@contextmanager
def deriving[T](
    tree: Tree,
    kind: str,
    function: Callable[[str, bytes], T],
    paths: Iterable[str],
    result_type: Any,
    progress: Progress | None = None,
    *,
    aside: bool = True,
) -> Iterator[Callable[[], dict[str, T]]]:
    """Starts `derive`, and gives a function that waits for it. `aside` if the caller has other work first."""
    work = _look_up(tree, kind, paths)
    aside = aside and sum(len(content) for _, content in work.jobs.values()) > _WORTH_A_WORKER
    with running(partial(_apply_all, function), _batches(work.jobs.values()), aside=aside) as results:
        yield partial(_gather, tree, work, results, result_type, progress)


def _gather(
    tree: Tree, work: _Work, results: Iterator[list[bytes]], result_type: Any, progress: Progress | None
) -> dict[str, Any]:
    decode = msgspec.msgpack.Decoder(_Outcome[result_type]).decode
    outcomes = {key: decode(outcome) for key, outcome in work.stored.items()}
    unsaved: dict[str, bytes] = {}
    pending = iter(work.jobs)
    for batch in results:
        for result in batch:
            key = next(pending)
            unsaved[key], outcomes[key] = result, decode(result)
        if len(unsaved) > _SAVED_AT_ONCE:  # while the workers go on, and so that a stopped run is not lost
            tree.cache.put(unsaved)
            unsaved = {}
        if progress:
            progress(len(outcomes) - len(work.stored), len(work.jobs))
    tree.cache.put(unsaved)
    by_path = {path: outcomes[key] for path, key in work.keys.items()}
    for path, outcome in by_path.items():
        if outcome.lossy:
            tree.diagnostics.add(not_utf8(path))
        if outcome.refusal:
            tree.diagnostics.add(Diagnostic(outcome.refusal[0], path, outcome.refusal[1]))
    return {path: outcome.value for path, outcome in by_path.items() if not outcome.refusal}


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _look_up(tree: Tree, kind: str, paths: Iterable[str]) -> _Work:
    content_ids = {path: tree.content_id(path) for path in paths}
    keys = {
        path: f"{kind} {suffix_of(path)} {content_id}"
        for path, content_id in content_ids.items()
        if content_id
    }
    found = tree.cache.get_all(keys.values())
    jobs: dict[str, _Job] = {}
    for path in [path for path, key in keys.items() if key not in found]:
        content = tree.read(path)
        if content is None:
            del keys[path]
            continue
        keys[path] = f"{kind} {suffix_of(path)} {digest(content)}"  # it may have been edited this instant
        jobs[keys[path]] = suffix_of(path), content
    return _Work(keys, found, jobs)


def _batches(jobs: Iterable[_Job]) -> list[list[_Job]]:
    batches: list[list[_Job]] = []
    size = _BATCH_BYTES
    for job in jobs:
        if size >= _BATCH_BYTES:
            batches.append([])
            size = 0
        batches[-1].append(job)
        size += len(job[1])
    return batches


def _apply_all(function: Callable[[str, bytes], object], batch: list[_Job]) -> list[bytes]:
    return [_apply(function, suffix, content) for suffix, content in batch]


def _apply(function: Callable[[str, bytes], object], suffix: str, content: bytes) -> bytes:
    try:
        source, lossy = prepare(suffix, content)
        return msgspec.msgpack.encode(_Outcome(function(suffix, source), lossy))
    except Refused as refused:
        refusal = (refused.code, refused.message)
    except RecursionError:
        refusal = ("too-deep", "Skipped: nested too deeply to read.")
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        refusal = ("reader-fault", f"Skipped: Stocktake's reader failed on it ({type(error).__name__}).")
    return msgspec.msgpack.encode(_Outcome(refusal=refusal))
