"""What coverage data says of one file, in the same form for every format."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from stocktake.workspace.diagnostics import BadInput, Diagnostic
from stocktake.workspace.run_files import RunFile


class Unusable(Exception):
    """A run file cannot be used. The message completes a sentence that starts with the file's name."""


class Recorded(Struct):
    lines: dict[int, bool] = {}  # each line that could run: whether it did
    branches: dict[int, tuple[int, int]] = {}  # by line: ways taken, and ways in all
    calls: dict[int, dict[str, bool]] = {}  # by line, the functions that start there: whether each ran
    blocks: dict[tuple[int, int], bool] = {}  # lines that run together, as first and last
    contexts: dict[int, tuple[str, ...]] = {}  # by line, what was running; "" for no test

    def add_line(self, line: int, ran: bool) -> None:
        self.lines[line] = ran or self.lines.get(line, False)

    def add_branches(self, line: int, taken: int, ways: int) -> None:
        if ways:
            self.branches[line] = max((taken, ways), self.branches.get(line, (0, 0)))

    def add_call(self, line: int, name: str, ran: bool) -> None:
        named = self.calls.setdefault(line, {})
        named[name] = ran or named.get(name, False)

    def merge(self, other: Recorded) -> None:
        for line, ran in other.lines.items():
            self.add_line(line, ran)
        for line, (taken, ways) in other.branches.items():
            self.add_branches(line, taken, ways)
        for line, named in other.calls.items():
            for name, ran in named.items():
                self.add_call(line, name, ran)
        for line, contexts in other.contexts.items():
            self.contexts[line] = (*self.contexts.get(line, ()), *contexts)


# A file as the data names it, with each path that the name may stand for.
Names = tuple[str, ...]
Records = dict[Names, Recorded]


@contextmanager
def reporting_faults(file: RunFile, diagnostics: list[Diagnostic]) -> Iterator[None]:
    """A fault in a file that the user gave ends the command. In one that we found, it is a diagnostic."""
    try:
        yield
    except (Unusable, OSError) as error:
        cause = f"cannot be read ({error.strerror})." if isinstance(error, OSError) else str(error)
        if file.given:
            raise BadInput(f"--{file.kind} {file.name} {cause}") from error
        diagnostics.append(Diagnostic(f"{file.kind}-unusable", file.name, f"Not used: it {cause}"))


def damaged(detail: object) -> Unusable:
    return Unusable(f"is cut short or damaged ({detail}). Run the tests again to rewrite it.")
