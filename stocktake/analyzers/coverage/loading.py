"""All of a project's coverage data, by source file, leaving out what is stale."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from stocktake.analyzers.coverage.fit import misfit
from stocktake.analyzers.coverage.formats import read_report
from stocktake.analyzers.coverage.paths import Paths
from stocktake.analyzers.coverage.records import Names, Recorded, Unusable, reporting_faults
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.graph.index import Index
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role
from stocktake.workspace.diagnostics import Diagnostic
from stocktake.workspace.run_files import RunFile
lazy from stocktake.analyzers.coverage.database import open_database

_SQLITE = b"SQLite format 3\0"

# A source file, what was recorded for it, and the lines that ran though they start no statement.
_Matched = tuple[str, Recorded, Collection[int]]


class CoverageData:
    def __init__(self, project: Project, index: Index) -> None:
        self._project = project
        self._index = index
        self.files: dict[str, Recorded] = defaultdict(Recorded)
        self.used: list[str] = []
        for file in project.tree.run_files:
            if file.kind == "coverage":
                with reporting_faults(file, project.diagnostics):
                    self._add(file, list(self._read(file)))

    def _read(self, file: RunFile) -> Iterator[_Matched]:
        with file.location.open("rb") as content:
            is_database = content.read(len(_SQLITE)) == _SQLITE
        if not is_database:
            records = read_report(file.location)
            yield from ((path, records[names], ()) for names, path in self._match(file, records).items())
            return
        tree = self._project.tree
        with open_database(file.location, tree.cache) as database:
            for (name,), path in self._match(file, [(name,) for name in database.names]).items():
                if recorded := database.recorded(name, tree.read(path) or b""):
                    yield path, recorded, database.executed(name)
                else:
                    message = f"Static evidence is used: coverage.py cannot parse it to apply {file.name}."
                    self._project.diagnostics.append(Diagnostic("coverage-unusable", path, message))

    def _match(self, file: RunFile, recorded: Collection[Names]) -> dict[Names, str]:
        """The source files among those recorded. One without a function has no use for coverage."""
        matched = self._paths.match(recorded, file.name)
        if not any(self._project.roles[path] is Role.SOURCE for path in matched.values()):
            example = f"it names {_last_parts(min(recorded)[0])}" if recorded else "it names no file"
            raise Unusable(
                f"matches no source file of this project ({example}). Measure this project's tests."
            )
        return {
            names: path
            for names, path in matched.items()
            if self._project.roles[path] is not Role.TEST
            and any(
                each.kind in (Kind.FUNCTION, Kind.CALLBACK) for each in self._index.facts[path].definitions
            )
        }

    def _add(self, file: RunFile, matched: Iterable[_Matched]) -> None:
        project, edited = self._project, set(self._project.tree.edited_after(file))
        for path, recorded, also_ran in matched:
            if path in edited:
                stale: str | None = "it was edited afterwards"
            else:
                stale = misfit(self._index, path, project.source(path) or b"", recorded, also_ran)
            if stale:
                message = f"{file.name} is stale for this file, and not used: {stale}. Run the tests again."
                project.diagnostics.append(Diagnostic("coverage-stale", path, message))
                continue
            self.files[path].merge(_spread(recorded))
            self.used += [] if file.name in self.used[-1:] else [file.name]

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self._project.tree, self._project.facts)


def _spread(recorded: Recorded) -> Recorded:
    """Blocks as lines. Only now are they known to end within the file."""
    for (first, last), ran in recorded.blocks.items():
        for line in range(first, last + 1):
            recorded.add_line(line, ran)
    return recorded


def _last_parts(path: str) -> str:
    """Enough to recognise, and not the whole of a path from somebody's machine."""
    return "/".join(path.replace("\\", "/").split("/")[-2:])
