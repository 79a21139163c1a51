"""A store of bytes in the user's cache folder. Any fault in it is a miss, never a wrong answer."""

import hashlib
import os
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from itertools import batched
from pathlib import Path
from typing import Any

import diskcache  # type: ignore[import-untyped]
lazy import platformdirs

SIZE_LIMIT = 512 * 2**20
_WAIT_SECONDS = 2
_CHECKSUM_BYTES = 4
_KEYS_PER_QUERY = 500
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


@cache
def analyzer_version() -> str:
    """Changes with any edit to Stocktake, and with the version of Python or of any library."""
    parts = [sys.version.encode()]
    for folder, subfolders, names in os.walk(Path(__file__).parents[1]):
        subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
        for name in sorted(names):
            with suppress(FileNotFoundError), open(f"{folder}/{name}", "rb", buffering=0) as file:
                parts += [name.encode(), file.read()]
    for folder in sys.path:  # importlib.metadata takes longer to import than all of this
        with suppress(OSError):
            parts += sorted(os.fsencode(name) for name in os.listdir(folder) if name.endswith(".dist-info"))
    return digest(b"\0".join(parts))


def cache_folder(root: Path) -> Path | None:
    """Where to cache for a project; None if that would be within it, where a clone could plant entries."""
    if chosen := os.environ.get("STOCKTAKE_CACHE_DIR"):
        return Path(chosen).expanduser().absolute() / "store"
    usual = platformdirs.user_cache_path("stocktake", appauthor=False).resolve() / "store"
    return None if usual.is_relative_to(root) else usual


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache's own Disk unpickles what a row tells it to, and opens or deletes any file a row names."""

    def store(self, value: bytes, read: bool, key: object = None) -> tuple[int, int, None, bytes]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: object, read: bool) -> object:
        return value

    def get(self, key: object, raw: bool) -> object:
        return key

    def remove(self, file_path: str) -> None:
        """No value is kept in a file of its own."""


class _Store(diskcache.Cache):  # type: ignore[misc]
    def __init__(self, folder: Path) -> None:
        # It need not wait for the disk: what a power cut damages fails its checksum, or is removed.
        settings = {"size_limit": SIZE_LIMIT, "cull_limit": 0, "sqlite_synchronous": 0}
        super().__init__(str(folder), _WAIT_SECONDS, _BytesOnly, **settings)

    @property
    def _sql_retry(self) -> Any:
        """diskcache would keep trying a locked database for a minute."""
        return self._sql

    def rows(self, keys: Iterable[str]) -> Iterator[tuple[str, object]]:
        """`get` takes a lock for each key, which is most of its time."""
        for some in batched(keys, _KEYS_PER_QUERY, strict=False):
            yield from self._sql(
                f"SELECT key, value FROM Cache WHERE key IN ({','.join('?' * len(some))})", some
            )


class Cache:
    """With `fresh`, nothing is found but all is stored. With no folder, neither."""

    def __init__(self, folder: Path | None, *, fresh: bool = False) -> None:
        self._folder = folder
        self._fresh = fresh
        self._store: _Store | None = None
        if folder is not None:
            with self._tolerating_faults():
                folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                folder.mkdir(mode=0o700, exist_ok=True)
                folder.chmod(0o700)  # fails if it is somebody else's
                if not (folder / ".gitignore").exists():  # the user may have put it within a project
                    (folder / ".gitignore").write_text("*\n")
                self._store = _Store(folder)

    def get(self, key: str) -> bytes | None:
        return self.get_all([key]).get(key)

    def get_all(self, keys: Iterable[str]) -> dict[str, bytes]:
        found = {}
        if self._store is not None and not self._fresh:
            with self._tolerating_faults():
                wanted = {_versioned(key): key for key in keys}
                for key, row in self._store.rows(wanted):
                    if isinstance(row, bytes) and row.startswith(
                        _checksum(key, value := row[_CHECKSUM_BYTES:])
                    ):
                        found[wanted[key]] = value
        return found

    def put(self, entries: Mapping[str, bytes]) -> None:
        if self._store is None or not entries:
            return
        with self._tolerating_faults():
            with self._store.transact():
                for name, value in entries.items():
                    key = _versioned(name)
                    self._store.set(key, _checksum(key, value) + value)
            self._store.cull()

    def close(self) -> None:
        store, self._store = self._store, None
        if store is not None:
            with suppress(sqlite3.Error):
                store.close()

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        """After a fault, go on without the cache. A damaged one is removed, so the next run starts anew."""
        try:
            yield
        except Exception as error:  # damaged rows can make diskcache raise nearly anything
            self.close()
            if self._folder and _is_damage(error):
                for file in self._folder.glob(f"{diskcache.core.DBNAME}*"):
                    with suppress(OSError):
                        file.unlink()


def _is_damage(error: Exception) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE
    return not isinstance(error, OSError | diskcache.Timeout)


def _versioned(key: str) -> str:
    return f"{analyzer_version()} {key}"


def _checksum(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES)
