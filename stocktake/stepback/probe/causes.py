"""Whether one edited function ran, and if not, why."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.roles import Layout, Role, chosen_roles
from stocktake.stepback.probe import builds
from stocktake.stepback.probe.edits import Edit, EditedFile
from stocktake.stepback.probe.result import Cause, ProbedFunction
from stocktake.stepback.probe.running import Run
from stocktake.stepback.probe.sight import blind_spot
from stocktake.stepback.problem import WATCHED
from stocktake.workspace.redaction import redact
from stocktake.workspace.storage import Refused
from stocktake.workspace.tree import Tree

_Finding = tuple[Cause, str]
_BUILD_FOLDERS = {"build", "dist", "out"}
_BUILT_NAME = re.compile(r"(^|/)(build|dist|out)/|bundle|\.min\.").search
_SEPARATE = re.compile(r"\s*(?:(?:public|private|protected)\s+)?(static\s+)?([gs]et\s+)?").match


class Judge:
    def __init__(self, root: Path, run: Run) -> None:
        self._root = root
        self._run = run
        self._blind_spot = blind_spot(run)

    @cached_property
    def _roles(self) -> dict[str, Role]:
        tree = Tree(self._root)
        return Layout(tree).roles() | chosen_roles(tree)

    def is_test(self, path: str) -> bool:
        return self._roles.get(path) is Role.TEST

    def function(self, number: int, edit: Edit) -> ProbedFunction:
        cause, detail = self._finding(number, edit)
        ran = None if cause == "unseen" else not cause
        line = max(1, edit.definition.line)
        return ProbedFunction(edit.file.path, line, redact(edit.name), ran, cause, redact(detail))

    def _finding(self, number: int, edit: Edit) -> _Finding:
        if edit.file.language not in WATCHED:
            return "unseen", "The probe watches only Python and Node."
        noted = self._run.noted
        stale_or_unsure = next(self._doubts_about_builds(number, edit), None)
        if noted("ran", number):
            if not edit.placed:
                return "unseen", "The file was loaded, but where in it the edit is could not be told."
            return stale_or_unsure or ("", "")
        cause, detail = stale_or_unsure or next(self._causes(number, edit))
        hidden = next(iter(noted("blind", number)), self._blind_spot)
        if hidden:
            suspicion = "" if cause in ("not-called", "unseen") else f" Where it could see: {detail}"
            return "unseen", f"It was not seen to run, but {hidden}.{suspicion}"
        return cause, detail

    def _doubts_about_builds(self, number: int, edit: Edit) -> Iterator[_Finding]:
        """A source map without the source's text fits an old build as well as a new one."""
        for built in map(Path, self._run.noted("built", number)):
            has_it = builds.has_the_edit(built, edit) if builds.is_older(built, edit) else True
            if has_it is False:
                yield self._stale(built)
            elif has_it is None:
                yield "unseen", f"{self._shown(built)} ran in its place, and is older. Rebuild, then probe."

    def _causes(self, number: int, edit: Edit) -> Iterator[_Finding]:
        """The likeliest first, and always one."""
        noted = self._run.noted
        for cached in noted("stale", number):
            yield "stale-build", f"Python ran the stale bytecode in {self._shown(cached)}. Delete that file."
        for built in map(Path, noted("mapped-stale", number)):
            if builds.is_older(built, edit) or builds.has_the_edit(built, edit) is False:
                yield self._stale(built)
            yield "unseen", f"{self._shown(built)} was built from another form of its source."
        for compiled in map(Path, noted("compiled", number)):
            older = builds.is_older(compiled, edit)
            yield self._stale(compiled) if older else ("unseen", f"{self._shown(compiled)} ran in its place.")
        loaded = noted("loaded", number)
        if loaded:
            yield from _redefinitions(edit)
        yield from self._mocks(number, edit)
        if not loaded:
            yield from self._copies(number, edit)
        else:
            yield from self._rebindings(number, edit)
        yield from self._unplaced_builds(number, edit, bool(loaded))
        yield (
            "not-called",
            "Its file was loaded, but nothing called it." if loaded else "Nothing loaded its file.",
        )

    def _stale(self, built: Path) -> _Finding:
        return "stale-build", f"The build is stale: {self._shown(built)} ran, without the edit. Rebuild it."

    def _copy(self, copy: Path) -> _Finding:
        folders = set(Path(self._shown(copy)).parts[:-1])
        if _BUILD_FOLDERS & folders and not folders & {"node_modules", "site-packages"}:
            return self._stale(copy)
        return "other-copy", f"Another copy was imported, without the edit: {self._shown(copy)}."

    def _copies(self, number: int, edit: Edit) -> Iterator[_Finding]:
        yield from (self._copy(Path(copy)) for copy in self._run.noted("copy", number))
        for other in map(Path, self._run.noted("namesake", number)):
            if _defines(builds.text_of(other), edit) and builds.has_the_edit(other, edit) is False:
                is_copy = other.suffix == edit.file.file.suffix or "node_modules" in other.parts
                yield self._copy(other) if is_copy else self._stale(other)

    def _unplaced_builds(self, number: int, edit: Edit, loaded: bool) -> Iterator[_Finding]:
        """A bundle with no source map may hold the function under any name."""
        if edit.file.language != "javascript":
            return
        for other in map(Path, self._run.noted("namesake", number)):
            is_rival = other.suffix != edit.file.file.suffix or _defines(builds.text_of(other), edit)
            if not self.is_test(self._shown(other)) and (is_rival or self._may_be_built(other)):
                yield "unseen", f"{self._shown(other)} was loaded, and no source map ties it to this file."
        for script in map(Path, self._run.noted("unmapped") if not loaded else ()):
            if script.is_relative_to(self._root) and self._may_be_built(script):
                if _defines(builds.text_of(script), edit) and builds.has_the_edit(script, edit) is False:
                    yield self._stale(script)
                yield (
                    "unseen",
                    f"{self._shown(script)} was loaded, and has no source map to say what is in it.",
                )

    def _may_be_built(self, script: Path) -> bool:
        path = self._shown(script)
        is_written = self._roles.get(path) in (Role.SOURCE, Role.TEST, Role.SCRIPT, Role.EXAMPLE)
        return not is_written or bool(_BUILT_NAME(path))

    def _mocks(self, number: int, edit: Edit) -> Iterator[_Finding]:
        for how in self._run.noted("mocked", number):
            yield "mocked", f"A mock stands in for it: {how}."
        if edit.file.language == "javascript":
            for path, line, module, chain in self._patches:
                whole = not chain and Path(module).name.split(".")[0] == _module_name(edit.file.file)
                if whole or (edit.index and chain.rpartition(".")[2] == edit.definition.name):
                    yield "mocked", f"A mock stands in for it, set up in {path}, from line {line}."

    @cached_property
    def _patches(self) -> list[tuple[str, int, str, str]]:
        """The mocks in the JavaScript tests that were loaded."""
        patches = []
        for path in filter(self.is_test, map(self._shown, self._run.noted("script"))):
            try:
                definitions = EditedFile(self._root, path).definitions
            except OSError, Refused:
                continue
            patches += [(path, max(1, each.line), *patch) for each in definitions for patch in each.patches]
        return patches

    def _rebindings(self, number: int, edit: Edit) -> Iterator[_Finding]:
        definition = edit.definition
        for place in self._run.noted("bound", number) if not definition.decorators else ():
            file, _, line = place.rpartition(":")
            if Path(file) != edit.file.file or not definition.start_line <= int(line) <= definition.end_line:
                if self.is_test(self._shown(file)) and Path(file) != edit.file.file:
                    yield "mocked", f"A mock stands in for it: the function at {self._shown(file)}:{line}."
                yield "redefined", f"Another definition replaces it, at {self._shown(file)}:{line}."

    def _shown(self, file: str | Path) -> str:
        """Relative to the project, or else with no home folder."""
        for base, prefix in ((self._root, ""), (Path.home(), "~/")):
            if Path(file).is_relative_to(base):
                return prefix + Path(file).relative_to(base).as_posix()
        return Path(file).as_posix()


def _module_name(file: Path) -> str:
    return file.parent.name if file.stem == "index" else file.name.split(".")[0]


def _defines(text: str, edit: Edit) -> bool:
    name = re.escape(edit.definition.name)
    pattern = rf"function\*?\s+{name}\b|\b{name}\s*(=(?!=)|:|\([^()]*\)\s*\{{)"
    return bool(re.search(pattern, text)) if edit.index else bool(edit.removed)


def _redefinitions(edit: Edit) -> Iterator[_Finding]:
    """Overloads, accessors and definitions under a condition share a name without replacing each other."""
    file, chain = edit.file, edit.definition
    while chain.kind in (Kind.FUNCTION, Kind.CLASS) and chain.name != "_":
        for later in file.definitions:
            is_namesake = (later.name, later.parent, later.kind) == (chain.name, chain.parent, chain.kind)
            if not is_namesake or later.line <= chain.line or (later.stub and later.decorators):
                continue
            ours, theirs = file.lines[chain.line - 1], file.lines[later.line - 1]
            extends = any(each.startswith(f"{chain.name}.") for each in later.decorators)
            conditional = later.parent == 0 and theirs[:1].isspace()
            kinds = [match and match.groups() for match in (_SEPARATE(ours), _SEPARATE(theirs))]
            if not extends and not conditional and kinds[0] == kinds[1]:
                yield "redefined", f"A later definition replaces it, at {file.path}:{later.line}."
        chain = file.definitions[chain.parent]
