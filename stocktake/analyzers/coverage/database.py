"""coverage.py's own data file, read through its API. It lists only what ran, not what could have."""

import shutil
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from coverage import Coverage, CoverageData, CoverageException

from stocktake.analyzers.coverage.records import Recorded, damaged
from stocktake.workspace.cache import Cache, digest

# Lines that could run, lines that did not, and for each branch its ways in all and those taken.
_Analysis = tuple[list[int], list[int], dict[int, tuple[int, int]]]


class Database:
    def __init__(self, data: CoverageData, scratch: Path, cache: Cache) -> None:
        self._data = data
        self._scratch = scratch
        self._cache = cache
        self._has_contexts = any(data.measured_contexts())
        self.names = sorted(name for name in data.measured_files() if not data.file_tracer(name))

    def executed(self, name: str) -> set[int]:
        return {line for line in self._data.lines(name) or () if line > 0}

    def recorded(self, name: str, source: bytes) -> Recorded | None:
        """None if this Python cannot parse the source."""
        lines, arcs = sorted(self.executed(name)), sorted(self._data.arcs(name) or ())
        key = f"coverage {digest(source)} {digest(msgspec.msgpack.encode((lines, arcs)))}"
        if stored := self._cache.get(key):
            analysis = msgspec.msgpack.decode(stored, type=_Analysis)
        else:
            try:
                analysis = self._analyse(source, lines, arcs)
            except CoverageException, SyntaxError, ValueError, RecursionError:
                return None
            self._cache.put({key: msgspec.msgpack.encode(analysis)})
        statements, missing, branches = analysis
        contexts = self._data.contexts_by_lineno(name) if self._has_contexts else {}
        shared: dict[frozenset[str], tuple[str, ...]] = {}  # most lines of a function have the same
        return Recorded(
            dict.fromkeys(statements, True) | dict.fromkeys(missing, False),
            {line: (taken, ways) for line, (ways, taken) in branches.items()},
            contexts={
                line: shared.setdefault(frozenset(each), tuple(each)) for line, each in contexts.items()
            },
        )

    def _analyse(self, source: bytes, lines: list[int], arcs: list[tuple[int, int]]) -> _Analysis:
        """With no configuration and data of our own making, coverage has no plugin to load."""
        file = self._scratch / "source.py"
        file.write_bytes(source)
        with warnings.catch_warnings(action="ignore"):  # parsing warns of the source's own flaws
            reporter = Coverage(data_file=None, config_file=False)
            data = reporter.get_data()
            try:
                if arcs:
                    data.add_arcs({str(file): arcs})
                else:
                    data.add_lines({str(file): lines})
                _, statements, _, missing, _ = reporter.analysis2(str(file))
                return statements, missing, reporter.branch_stats(str(file)) if arcs else {}
            finally:
                data.close(force=True)


@contextmanager
def open_database(location: Path, cache: Cache) -> Iterator[Database]:
    """Works on a copy, because coverage opens its file for writing."""
    with TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        data = CoverageData(shutil.copyfile(location, scratch / "data"))
        try:
            data.read()
            yield Database(data, scratch, cache)
        except (CoverageException, sqlite3.Error, TypeError) as error:
            raise damaged(str(error).rpartition("': ")[2] or "no cause given") from error
        finally:
            data.close(force=True)
