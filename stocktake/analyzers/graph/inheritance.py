"""Which classes of the project inherit from which."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from stocktake.analyzers.graph.ledger import Ledger
from stocktake.analyzers.graph.memo import DEEPEST
from stocktake.analyzers.graph.values import DEFINED, EXTERNAL, Value


class Inheritance:
    def __init__(self, ledger: Ledger, bases_of: Callable[[int], list[Value]]) -> None:
        self._noting = ledger.noting
        self._bases_of = bases_of
        self._bases: dict[int, list[Value]] = {}
        self._ancestries: dict[int, list[int]] = {}
        self._subclasses: dict[int, list[int]] = defaultdict(list)
        self._subclasses_of = ledger.question("subclasses", lambda cls: self._subclasses.get(int(cls), []))
        self._depth = 0

    def link(self, heirs: Iterable[int]) -> None:
        self._ancestries.clear()
        for cls in heirs:
            for base in self._ancestry(cls)[1:]:
                self._subclasses[base].append(cls)

    def ancestry(self, cls: int) -> list[int]:
        """A class and its bases in the project, in the order in which members are looked up."""
        return self._noting(self._ancestry(cls))

    def library_bases(self, cls: int) -> list[str]:
        """The classes from outside the project that a class inherits from."""
        bases = (base for each in self.ancestry(cls) for base in self._bases.get(each, ()))
        return [name for tag, name in bases if tag == EXTERNAL]

    def subclasses(self, cls: int) -> list[int]:
        return self._noting(self._subclasses_of(str(cls)))

    def is_extended(self, cls: int) -> bool:
        return cls in self._subclasses

    def state_of(self, definitions: Iterable[int]) -> list[object]:
        """What asking about a file covers of its classes, although other files have a say in it."""
        return [
            (cls, self._ancestry(cls), self._bases.get(cls, []), cls in self._subclasses)
            for cls in definitions
            if cls in self._subclasses or self._bases.get(cls)
        ]

    def _ancestry(self, cls: int) -> list[int]:
        if cls not in self._ancestries:
            self._ancestries[cls] = [cls]
            if self._depth < DEEPEST:
                self._depth += 1
                bases = self._bases[cls] = self._bases_of(cls)
                above = [each for tag, base in bases if tag == DEFINED for each in self._ancestry(base)]
                self._depth -= 1
                # Keeping the last mention puts a shared base after all that inherit from it.
                self._ancestries[cls] += [each for each in dict.fromkeys(above[::-1]) if each != cls][::-1]
        return self._ancestries[cls]
