"""Remembers the linker's answers, each with the questions that it rests on (see `ledger`).

An answer must not depend on what was asked before it, or a run that links only the edited files would differ
from one that links them all. That can happen where names are defined through one another, for it matters
which of them is met first. So what touched such a circle lasts only until the outermost question is answered.
"""

from collections.abc import Callable, Sequence
from typing import Any

from stocktake.analyzers.graph.ledger import Ledger
from stocktake.analyzers.graph.values import UNKNOWN, Value, Values, merged

type Entry[T] = tuple[T, Sequence[str]]

DEEPEST = 40  # names defined through one another; keeps well inside Python's recursion limit
_CIRCLE = "/circle/"


class Memo:
    def __init__(self, ledger: Ledger) -> None:
        self._asked = ledger.asked
        ledger.question("circle", bool)  # it travels with the questions, so it needs an answer
        self._depth = 0
        self.unsettled: list[tuple[dict[Any, Any], Any]] = []

    def keep[Key, T](self, table: dict[Key, Entry[T]], key: Key, answer: T, start: int) -> T:
        """Store an answer, with all that was asked since `asked` had the length `start`."""
        asked = self._asked
        if len(asked) == start:
            table[key] = answer, ()
            return answer
        questions = asked[start:]
        if len(questions) > 2:
            questions = asked[start:] = [*{*questions}]
        table[key] = answer, questions
        if _CIRCLE in questions:
            self.unsettled.append((table, key))
        return answer

    def values[Key](
        self,
        table: dict[tuple[Key, str], Entry[Values]],
        key: tuple[Key, str],
        find: Callable[[Key, str], Sequence[Value]],
        if_circular: Values = (UNKNOWN,),
    ) -> Values:
        """What a name stands for, which may be asked again while it is being found."""
        if entry := table.get(key):
            self._asked += entry[1]
            return entry[0]
        if self._depth > DEEPEST:
            self._asked.append(_CIRCLE)
            return (UNKNOWN,)
        table[key] = if_circular, (_CIRCLE,)
        start = len(self._asked)
        self._depth += 1
        found = merged(find(*key))
        self._depth -= 1
        return self.keep(table, key, found, start)

    def settle(self) -> None:
        for table, key in self.unsettled:
            table.pop(key, None)
        self.unsettled.clear()
