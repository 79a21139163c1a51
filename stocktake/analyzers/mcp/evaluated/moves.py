"""Where the lines that an earlier evaluation saw are now."""

from collections import defaultdict
from itertools import pairwise

import msgspec

from stocktake.analyzers.mcp.surface import Surface


class Moves:
    """An evaluation only ever compares lines. So it goes the same way while they keep their order."""

    def __init__(self) -> None:
        # The evaluator itself puts a module's own code at these two.
        self._pairs: dict[str, set[tuple[int, int]]] = defaultdict(lambda: {(0, 0), (1, 1)})
        self._gaps: dict[str, list[range]] = defaultdict(list)
        self._moved: set[str] = set()
        self._unchanged: set[str] = set()

    def add_unchanged(self, path: str) -> bool:
        """Whether none of its lines has seemed to move."""
        self._unchanged.add(path)
        return path not in self._moved

    def add_gap(self, path: str, lines: tuple[int, int]) -> None:
        """Lines of new code, where none of the old may be. The next `add` for the file checks that."""
        self._gaps[path].append(range(lines[0], lines[1] + 1))

    def add(self, path: str, old: list[int], new: list[int]) -> bool:
        """Whether the file's lines are still in their order, with none joined or parted."""
        pairs = self._pairs[path]
        pairs.update(zip(old, new, strict=True))
        if old != new:
            self._moved.add(path)
        if any(line in gap for gap in self._gaps.get(path, ()) for _, line in pairs):
            return False
        return path not in self._moved or (
            path not in self._unchanged
            and all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(sorted(pairs)))
        )

    def applied_to(self, surface: Surface) -> Surface | None:
        """None if it has a line that no answer held."""
        findings = msgspec.to_builtins(surface)
        moved = {path: dict(self._pairs[path]) for path in self._moved}
        pending = [findings]
        for part in pending:
            if isinstance(part, dict) and (lines := moved.get(part.get("path", ""))):
                for key in part.keys() & {"line", "end_line"}:
                    if part[key] not in lines:
                        return None
                    part[key] = lines[part[key]]
            if isinstance(part, dict | list):
                pending += part.values() if isinstance(part, dict) else part
        return msgspec.convert(findings, Surface)
