"""Which of the root's files another file refers to. Each file is read once, however many are asked about."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from stocktake.memory.bank import FILES
from stocktake.workspace.layout import CONTEXT_FOLDER

_READ = 8_000_000  # bytes; a larger file is data
_WIKI_LINK = re.compile(rb"\[\[([^\]\n]{1,255})\]\]")
_WILDCARD = re.compile(rb"(?:[*}]|%[sd]|\$\w)\Z")
_WITHOUT_PATTERNS = ("ignore", ".gitattributes", ".editorconfig", ".md", ".rst")


def mentions(root: Path, names: list[str], paths: list[str]) -> dict[str, str]:
    """Why each is in use: another file has its name, its stem in quotes, or a pattern such as *.sql."""
    spellings = {spelling for name in names for spelling in _spellings(name)}
    lengths = set(map(len, spellings))
    stems = {_folded(Path(name).stem) for name in names}
    suffixes = re.compile(b"|".join({re.escape(_folded(Path(name).suffix)) for name in names}))
    named: dict[bytes, list[str]] = defaultdict(list)
    matched: dict[tuple[bytes, bytes], list[str]] = defaultdict(list)  # by how a pattern begins and ends
    for path, content in _contents(root, paths):
        words = stems.intersection([*content.split(b'"')[1:-1], *content.split(b"'")[1:-1]])
        words |= stems.intersection(_WIKI_LINK.findall(content))
        for suffix in suffixes.finditer(content):
            words |= spellings.intersection(content[max(0, suffix.end() - n) : suffix.end()] for n in lengths)
            if not path.endswith(_WITHOUT_PATTERNS) and (start := _pattern_start(suffix)) is not None:
                matched[start, suffix[0]].append(path)
        for word in words:
            named[word].append(path)

    def reasons(name: str) -> Iterator[str]:
        whole, suffix = _folded(name), _folded(Path(name).suffix)
        for word in (*_spellings(name), _folded(Path(name).stem)):
            yield from (f"{path} refers to it" for path in named.get(word, ()) if path != name)
        for end in range(len(whole) + 1):
            users = matched.get((whole[:end], suffix), ())
            yield from (f"a pattern in {path} matches it" for path in users if path != name)

    return {name: reason for name in names if (reason := next(reasons(name), None))}


def _contents(root: Path, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    for path in [*paths, ".env", ".claude/settings.local.json"]:
        file = root / path
        if path.startswith(f"{CONTEXT_FOLDER}/") and file.name not in FILES:
            continue
        if file.is_symlink():
            yield path, os.fsencode(os.readlink(file)).lower()
        elif file.is_file() and os.access(file, os.R_OK):
            with file.open("rb") as opened:
                yield path, opened.read(_READ).lower()


def _folded(text: str) -> bytes:
    return text.encode().lower()


def _spellings(name: str) -> list[bytes]:
    return [_folded(name.replace(" ", space)) for space in (" ", "%20", "\\ ")]


def _pattern_start(suffix: re.Match[bytes]) -> bytes | None:
    """What stands before the wildcard, if this suffix ends a pattern such as `shot-{n}.png`."""
    before = suffix.string[max(0, suffix.start() - 80) : suffix.start()]
    if not _WILDCARD.search(before[-2:]) or suffix.string[suffix.end() : suffix.end() + 1].isalnum():
        return None
    word = re.split(rb"[\s\"'`=(\[,]", before)[-1].removeprefix(b"./").removeprefix(b"**/")
    return re.split(rb"[*{$%]", word)[0]
