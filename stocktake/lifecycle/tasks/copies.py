"""Telling that a file holds the text of one of the user's, even if it was renamed and edited.

The user's files may be secret, so all that is kept of each is the checksums of a few lines.
"""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from stocktake.lifecycle.tasks.seal import is_cache

Samples = dict[str, list[str]]  # by path

_SAMPLED_LINES = 16
_SHORTEST_LINE = 8  # anybody might write a shorter one
_SAMPLED_BYTES = 64_000
_SEARCHED_BYTES = 1_000_000
# More ignored files than these are a build's output.
_MOST_IN_A_FOLDER = 100
_MOST_IGNORED = 1_000


def sampled(root: Path, new: Iterable[str], ignored: Iterable[str]) -> Samples:
    """The lowest checksums, which fall evenly across a file."""
    outermost = sorted((path for path in ignored if not is_cache(path)), key=lambda path: path.count("/"))
    folders = (_small_folder(root, path) for path in outermost)
    hidden = islice(chain(outermost, chain.from_iterable(folders)), _MOST_IGNORED)
    found = ((path, _lines(root / path, _SAMPLED_BYTES)) for path in chain(new, hidden))
    return {path: sorted(lines)[:_SAMPLED_LINES] for path, lines in found if lines}


def copied(
    root: Path, paths: Iterable[str], samples: Samples, committed: Callable[[list[bytes]], set[bytes]]
) -> dict[str, str]:
    """Each path that holds most of a sampled file, with that file.

    `committed` picks the lines that the repository has anyway, such as a licence. They do not count.
    """
    sources, found = defaultdict(list), {}
    for source, checksums in samples.items():
        for checksum in checksums:
            sources[checksum].append(source)
    for path in paths if samples else ():
        lines = _lines(root / path, _SEARCHED_BYTES)
        shared = Counter(source for checksum in lines for source in sources.get(checksum, ()))
        suspects = [source for source, count in shared.most_common() if 2 * count > len(samples[source])]
        known = committed([line for key, line in lines.items() if key in sources]) if suspects else set()
        for source in suspects:
            private = [checksum for checksum in samples[source] if lines.get(checksum) not in known]
            if 2 * sum(checksum in lines for checksum in private) > len(private):
                found[path] = source
                break
    return found


def _small_folder(root: Path, path: str) -> list[str]:
    files = [] if os.path.islink(root / path) else list(islice(_files(root, path), _MOST_IN_A_FOLDER + 1))
    return files if len(files) <= _MOST_IN_A_FOLDER else []


def _files(root: Path, path: str) -> Iterator[str]:
    for folder, _, names in os.walk(root / path):
        yield from (Path(folder, name).relative_to(root).as_posix() for name in names)


def _lines(path: Path, size: int) -> dict[str, bytes]:
    """By checksum."""
    if os.path.islink(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return {}
    with path.open("rb") as file:
        lines = {line.strip() for line in file.read(size).splitlines()}
    return {hashlib.sha256(line).hexdigest()[:12]: line for line in lines if len(line) >= _SHORTEST_LINE}
