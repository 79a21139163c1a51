"""Which code some words are about: the files, tools and symbols they name, or else the best matches."""

import difflib
import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field

from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.terms import Term, stems_of, terms_of
from stocktake.analyzers.claims.tracing import quoted
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Tool
from stocktake.analyzers.project import Project
from stocktake.analyzers.words import vocabulary
from stocktake.templates.text import code

# They say what is to be done, and nothing of where.
_TASK_WORDS = frozenset(
    vocabulary(
        b"add adding adds bug bugs broken change changing cleanup crash crashes debug fix fixes fixing "
        b"improve investigate logic refactor refactoring rewrite slow sometimes speed upgrade wrong"
    ).split()
)
_LOOKS_LIKE_A_NAME = re.compile(r"\w_\w|^_|[a-z][A-Z]|\w[./]\w|::|\(\)|`").search
_LOCATION = re.compile(r"(.*?)(?:::(.+)|:(\d{1,9})(?::\d+)?)?", re.S)
_WORTH = {Kind.MODULE: 0.4, Kind.CLASS: 0.6}  # beside a function; their words are mostly prose
_MOST_MATCHES = 6
_ENOUGH = 0.5  # of the weight of the words that the project has
_NEAR_THE_BEST = 0.6  # of its score
_ORDINARY_SIZE = 80  # distinct words; a longer function matches by chance more often


@dataclass
class Subject:
    units: dict[int, str] = field(default_factory=dict)  # best first, each with why it is here
    files: list[str] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    absent: list[Term] = field(default_factory=list)  # no shipped code has them
    unknown: list[str] = field(default_factory=list)  # written as names, and nothing has that name
    nearest: list[str] = field(default_factory=list)


class Finder:
    def __init__(self, project: Project, index: CodeIndex, tools: list[Tool]) -> None:
        self._project = project
        self._index = index
        self._graph = index.graph
        self._tools = tools
        self._served: dict[int, list[Tool]] = defaultdict(list)
        for tool in tools:
            for unit in index.handlers(tool)[:1] if tool.handler else ():
                self._served[unit].append(tool)

    def find(self, query: str) -> Subject:
        subject, tokens = Subject(), self._with_tool_names(query).split()
        if len(tokens) > 1 and self._take(subject, query, is_name=False):  # a path with spaces
            tokens = []
        rest = []
        for token in tokens:
            is_name = bool(_LOOKS_LIKE_A_NAME(token))
            name = re.sub(r"^[`'\"(]+|(\(\)|'s|[`'\"),;:?!.])+$", "", token)
            is_tool = any(tool.name == name for tool in self._tools) and (
                "-" in name or f"{token} tool" in query
            )
            is_class = name.istitle() and token != tokens[0]
            if self._take(subject, name, is_name or is_tool or is_class or len(tokens) == 1):
                continue
            if is_name and not self._is_written(name):
                subject.unknown.append(name)
            else:
                rest.append(token)
        self._add_matches(subject, " ".join(rest))
        missed = subject.unknown if subject.units or subject.files else [*subject.unknown, *rest]
        subject.nearest = self._nearest(missed)
        return subject

    def name(self, unit: int) -> str:
        """A handler that is written in place has no name but its tool's."""
        served = self._served.get(unit, [])
        if len(served) == 1 and self._graph.definition(unit).kind is Kind.CALLBACK:
            return served[0].name
        return self._graph.place(unit).name

    def named_around(self, unit: int) -> int:
        """A callback is part of the function that it is written in, unless it handles a tool."""
        graph = self._graph
        return next(
            each
            for each in graph.enclosing(unit)
            if each in self._served or graph.definition(each).kind is not Kind.CALLBACK
        )

    def _with_tool_names(self, query: str) -> str:
        """People say "list notes" for the tool `list_notes`."""
        for name in sorted({tool.name for tool in self._tools}, key=lambda name: (-len(name), name)):
            spoken = re.sub(r"[_-]", " ", name)
            if spoken != name:
                query = f" {query} ".replace(f" {spoken} ", f" {name} ").strip()
        return query

    def _take(self, subject: Subject, token: str, is_name: bool) -> bool:
        """Add what a token names. Among other words, a plain one such as `server` names nothing."""
        location = _LOCATION.fullmatch(token.replace("\\", "/").removeprefix("./"))
        path, symbol, line = location.groups() if location else ("", None, None)
        files = self._files(path) if re.search(r"[./]", path) or is_name else []
        tools = [tool for tool in self._tools if is_name and tool.name == token]
        if tools:
            subject.tools += tools
            units = [unit for tool in tools for unit in self._index.handlers(tool)]
            found = dict.fromkeys(units, f"handles the tool {code(token)}")
        elif files and line:
            at = (self._graph.at(file, int(line)) for file in files)
            found = {self.named_around(unit): f"holds line {line}" for unit in at if unit is not None}
        elif symbol or (is_name and not re.search(r"[./]", path if files else "")):
            units = (
                self._symbols(symbol or path) if files or not symbol else self._symbols(f"{path}.{symbol}")
            )
            found = {
                unit: "named" for unit in units if not (symbol and files) or self._graph.path(unit) in files
            }
        else:
            found = {}
        subject.units |= found
        if not found and not tools and not symbol:
            subject.files += files
            return bool(files)
        return bool(found or tools)

    def _files(self, path: str) -> list[str]:
        """A file or folder, by its path from the root or else by the end of its path."""
        paths, path = self._project.roles, path.rstrip("/")
        exact = [each for each in paths if f"{each}/".startswith(f"{path}/")]
        return sorted(exact or (each for each in paths if path and f"/{path}/" in f"/{each}/"))

    def _symbols(self, name: str) -> list[int]:
        """`save`, `Store.save`, or `store.Store.save` with its module."""
        found = []
        for unit in self._index.named.get(name.rpartition(".")[2], ()):
            place = self._graph.place(unit)
            module = posixpath.splitext(place.path)[0].replace("/", ".")
            if place.name and f".{module}.{place.name}".endswith(f".{name}"):
                found.append(unit)
        return found

    def _is_written(self, name: str) -> bool:
        """A parameter, a constant or a library's function is no definition, yet the code may have it."""
        return any(name in self._text(unit) for unit in self._index.with_stems(stems_of(name)))

    def _text(self, unit: int) -> str:
        return self._project.tree.text(self._graph.path(unit)) or ""

    def _add_matches(self, subject: Subject, words: str) -> None:
        index = self._index
        own = (manifest.name or "" for manifest in self._project.manifests if "/" not in manifest.path)
        own_words = frozenset(vocabulary(" ".join(own).encode()).split())
        terms = terms_of(words, _TASK_WORDS | own_words) or terms_of(words, _TASK_WORDS)
        subject.terms = [term for term in terms if index.holders(term)]
        subject.absent = [term for term in terms if not index.holders(term) and not term.minor]
        in_files = [
            unit for path in subject.files for unit in self._graph.ids_in(path) if unit in index.units
        ]
        if subject.units:
            below = index.below(subject.units, 2) - subject.units.keys()
            subject.units |= self._matches(subject, below, is_scoped=True)
        elif not subject.files:
            subject.units = self._matches(subject, {*index.rank(subject.terms), *self._served}, False)
        if in_files:
            chosen = self._matches(subject, set(in_files), is_scoped=True)
            subject.units |= chosen or dict.fromkeys(map(self.named_around, in_files), "")

    def _matches(self, subject: Subject, candidates: set[int], is_scoped: bool) -> dict[int, str]:
        scored = {unit: self._score(unit, subject, is_scoped) for unit in sorted(candidates)}
        ranked = sorted(scored, key=lambda unit: -scored[unit][0])
        found: dict[int, str] = {}
        for unit in ranked[:_MOST_MATCHES]:
            score, terms = scored[unit]
            if score and score >= scored[ranked[0]][0] * _NEAR_THE_BEST:
                found.setdefault(self.named_around(unit), f"has {quoted(terms)}")
        return found

    def _score(self, unit: int, subject: Subject, is_scoped: bool) -> tuple[float, list[Term]]:
        """0 where the match may be chance. A word counts most in the name, then in the file's name."""
        index, definition = self._index, self._graph.definition(unit)
        served = self._served.get(unit, [])
        served = served if len(served) == 1 else []
        name = stems_of(" ".join([definition.name, *(tool.name for tool in served)]))
        around = stems_of(" ".join([*self._graph.path(unit).split("/")[-2:], self._graph.place(unit).name]))
        described = stems_of(" ".join(tool.description or "" for tool in served))
        weights = {term: index.weight(term) * (0.5 if term.minor else 1) for term in subject.terms}
        has = [t for t in weights if unit in index.holders(t) or t.within(name | around | described)]
        in_name = [term for term in has if term.spellings[0][0] in name or term.within(name)]
        telling = [term for term in has if not term.minor]
        # A capability that the code lacks is the task. Any other word that it lacks is another subject.
        foreign = sum(not (term.carries and term.word.islower()) for term in subject.absent)
        is_chance = max(len(telling), len(in_name)) <= foreign and len(in_name) < 2
        is_lone = len(has) == 1 and not in_name and len(subject.terms) > 1
        is_little = sum(map(weights.__getitem__, has)) < _ENOUGH * sum(weights.values()) and len(in_name) < 2
        if not (telling or in_name) or is_little or (not is_scoped and (is_chance or is_lone)):
            return 0, []
        chance = min(1, (_ORDINARY_SIZE / (definition.words.count(" ") + 1)) ** 0.3)
        score = sum(weights[term] * (chance + (term in in_name) + term.within(around) / 2) for term in has)
        score *= len(has) / len(weights)
        return score * _WORTH.get(definition.kind, 1), has

    def _nearest(self, missed: list[str]) -> list[str]:
        if not missed:
            return []
        known = {posixpath.basename(path).lower(): path for path in sorted(self._project.facts)}
        known |= {name.lower(): name for name in (*self._index.named, *(tool.name for tool in self._tools))}
        wanted = [re.split(r"::|/", word)[-1].lower() for word in missed[:8]]
        cutoff = 0.6 if len(wanted) == 1 else 0.75
        close = (each for word in wanted for each in difflib.get_close_matches(word, known, cutoff=cutoff))
        return list(dict.fromkeys(known[each] for each in close))
