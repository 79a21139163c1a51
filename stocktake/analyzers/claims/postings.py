"""Which definitions have each stem. Files are indexed in shards, so an edit redoes one shard."""

import zlib
from collections import defaultdict

from msgspec import Raw, msgpack

from stocktake.analyzers.claims.terms import stem
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.workspace.cache import Cache, digest

_SHARDS = 16
_decode_shard = msgpack.Decoder(dict[str, Raw]).decode
_decode_places = msgpack.Decoder(list[int]).decode


class Postings:
    def __init__(self, cache: Cache, graph: CallGraph, files: dict[str, list[int]]) -> None:
        self._found: dict[str, set[int]] = {}
        self._shards: list[tuple[list[int], dict[str, Raw]]] = []  # units, and each stem's places among them
        groups: dict[int, list[int]] = defaultdict(list)
        for path, units in files.items():
            groups[zlib.crc32(path.encode()) % _SHARDS] += units
        fresh: dict[str, bytes] = {}
        for units in groups.values():
            words = [graph.definition(unit).words for unit in units]
            key = f"postings {digest(','.join(words).encode())}"
            shard = cache.get(key) or fresh.setdefault(key, _shard(words))
            self._shards.append((units, _decode_shard(shard)))
        cache.put(fresh)

    def units_with(self, wanted: str) -> set[int]:
        if wanted not in self._found:
            found = self._found[wanted] = set()
            for units, shard in self._shards:
                if wanted in shard:
                    found.update(map(units.__getitem__, _decode_places(shard[wanted])))
        return self._found[wanted]


def _shard(vocabularies: list[str]) -> bytes:
    by_word: dict[str, list[int]] = defaultdict(list)
    for place, words in enumerate(vocabularies):
        for word in words.split():
            by_word[word].append(place)
    by_stem: dict[str, list[int]] = defaultdict(list)
    for word, places in by_word.items():
        by_stem[stem(word)] += places
    return msgpack.encode(by_stem)
