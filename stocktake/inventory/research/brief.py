"""The brief to read before changing a file, a symbol or a topic."""

import msgspec
from msgspec import Struct

from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.terms import stems_of
from stocktake.analyzers.coverage.evidence import CombinedEvidence
from stocktake.analyzers.effects.tools import ToolEffects
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Claim, EffectKind, Gap, Place, Status, Tool
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.graph.linker import CONSTRUCTORS
from stocktake.analyzers.mcp import Surface
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role
from stocktake.analyzers.words import mentions
from stocktake.inventory.advice import ResearchTopic, by_risk, research_topics
from stocktake.inventory.cached import Finished
from stocktake.inventory.record import Inventory
from stocktake.inventory.research.libraries import Library, libraries_used, library_topics
from stocktake.inventory.research.memory import Memory, related_memory
from stocktake.inventory.research.subject import Finder, Subject
from stocktake.templates.markdown import render_within
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.json_text import as_json
from stocktake.workspace.redaction import redact, redacted

SIZE_LIMIT = 7_700  # bytes; under 8 kB even if each line gains a carriage return
_ROOMS = (10, 8, 6, 4, 3, 2, 1, 0)  # rows for each list; at 0 only counts are left
_MOST_TRACED = 200  # functions whose tests are looked for; a large folder is sampled evenly
_LONGEST_QUERY = 2000  # characters


class Involved(Struct, kw_only=True):
    path: str
    line: int
    name: str
    why: str  # "" for one of a whole file's definitions
    callers: list[Place]  # in shipped code
    possible_callers: list[Place]  # where only a member's name or a table leads to it
    effects: list[EffectKind]  # of its own code


class DependentTool(Struct):
    name: str
    path: str
    line: int
    status: Status


class TestFile(Struct):
    __test__ = False

    path: str
    tests: list[Place]  # not every test that reaches the code


class Brief(Struct, kw_only=True):
    schema: int = 1
    query: str
    found: bool
    unknown_names: list[str] = []
    absent_words: list[str] = []
    nearest: list[str] = []
    files: list[str] = []
    code: list[Involved] = []
    tools: list[DependentTool] = []
    unresolved: int = 0  # places that register tools with no known name, which may depend on it too
    claims: list[Claim] = []
    tests: list[TestFile] = []
    gaps: list[Gap] = []
    libraries: list[Library] = []
    topics: list[ResearchTopic] = []
    memory: Memory = msgspec.field(default_factory=Memory)

    def json(self) -> bytes:
        return as_json(self)

    def markdown(self) -> str:
        return render_within(SIZE_LIMIT, _ROOMS, "research.md.j2", brief=self)


def research(finished: Finished, words: str) -> Brief:
    """`words` is a sentence, names, or paths from the project's root. Secrets are redacted."""
    query = redact(" ".join(words.split()).encode(errors="replace").decode())
    if not query:
        raise BadInput("There is nothing to research. Give a file, a symbol or a sentence.")
    if len(query) > _LONGEST_QUERY:
        raise BadInput(
            f"The words are over {_LONGEST_QUERY:,} characters. Give the task in a sentence or two."
        )
    brief = _Researcher(finished.inventory, Project(finished.tree)).brief(query)
    files = [*brief.files, *(each.path for each in brief.code)]
    names = [*(each.name for each in brief.code), *(tool.name for tool in brief.tools if tool.name in query)]
    brief.memory = related_memory(finished.tree.root, query, files, names)
    return redacted(brief)


class _Researcher:
    def __init__(self, inventory: Inventory, project: Project) -> None:
        self._inventory = inventory
        self._project = project
        self._graph = CallGraph(project)
        self._index = CodeIndex(project, self._graph)
        self._finder = Finder(project, self._index, inventory.tools)
        self._effects = ToolEffects(project, self._graph, inventory.tools)

    def brief(self, query: str) -> Brief:
        subject = self._finder.find(query)
        brief = Brief(
            query=query,
            found=bool(subject.units or subject.files or subject.tools),
            unknown_names=subject.unknown,
            absent_words=[term.word for term in subject.absent],
            nearest=subject.nearest,
            files=subject.files,
        )
        if not brief.found:
            return brief
        scope = self._with_inner(subject)
        tools = self._tools(subject, scope)
        brief.code = self._code(subject)
        brief.tools = [DependentTool(tool.name, tool.path, tool.line, tool.status) for tool in tools]
        brief.unresolved = len(self._inventory.unresolved)
        brief.claims = self._claims(subject, set(scope))
        brief.tests = self._tests(subject, scope, brief.claims)
        brief.gaps = self._gaps(subject, scope)
        brief.libraries = libraries_used(self._graph, scope, self._inventory.dependencies)
        brief.topics = self._topics(subject, brief, tools, scope)
        return brief

    def _with_inner(self, subject: Subject) -> list[int]:
        """A class stands for its methods. A module's own code does not stand for its functions."""
        graph, found = self._graph, dict.fromkeys(subject.units)
        queue = list(found)
        for unit in queue:
            is_whole = graph.is_class(unit) and subject.units.get(unit, "named") == "named"
            for child in graph.children(unit):
                if child not in found and (is_whole or self._finder.named_around(child) in found):
                    found[child] = None
                    queue.append(child)
        return queue

    def _place(self, unit: int) -> Place:
        return Place(self._graph.path(unit), self._graph.definition(unit).line, self._finder.name(unit))

    def _callers(self, unit: int, guessed: bool) -> set[Place]:
        """Each with the line on which it first writes the callee's name."""
        graph, callee = self._graph, self._graph.definition(unit)
        guessed = guessed and callee.name not in CONSTRUCTORS  # every class has one of that name
        found: dict[int, Place] = {}
        for caller in graph.callers(unit, guessed) if callee.kind is not Kind.CALLBACK else ():
            named = self._finder.named_around(caller)
            if caller in self._index.units and named != unit:
                place = self._place(named)
                lines = (line for chain, line in graph.definition(caller).references if callee.name in chain)
                found.setdefault(named, Place(place.path, min(lines, default=place.line), place.name))
        return set(found.values())

    def _code(self, subject: Subject) -> list[Involved]:
        """A whole file's definitions are ordered by how much other files use them."""
        found = []
        for unit, why in subject.units.items():
            if why or not (self._graph.parents[unit] < 0 or self._graph.is_object(unit)):
                place, sure = self._place(unit), self._callers(unit, guessed=False)
                involved = Involved(
                    path=place.path,
                    line=place.line,
                    name=place.name,
                    why=why,
                    callers=sorted(sure),
                    possible_callers=sorted(self._callers(unit, guessed=True) - sure),
                    effects=sorted({site.kind for site in self._effects.sites.within(unit)}),
                )
                found.append(involved)

        def rank(each: Involved) -> tuple[int, int]:
            outside = sum(caller.path != each.path for caller in each.callers)
            return (0, 0) if each.why else (1, -outside - len(each.effects))

        return sorted(found, key=rank)

    def _tools(self, subject: Subject, scope: list[int]) -> list[Tool]:
        reaching = set(self._effects.reaching(*scope))
        own = [tool for tool in self._inventory.tools if tool in subject.tools or tool.path in subject.files]
        others = [tool for tool in self._inventory.tools if tool.name in reaching and tool not in own]
        return own + sorted(others, key=lambda tool: tool.status == "tested")

    def _claims(self, subject: Subject, units: set[int]) -> list[Claim]:
        """The candidates of an unsupported claim are not its code, so they tie it to nothing."""
        names = [tool.name for tool in subject.tools]
        names += [self._graph.definition(unit).name for unit, why in subject.units.items() if why == "named"]
        written = {name for name in names if not name.isalpha()} | {f"`{name}`" for name in names}
        return by_risk(
            claim
            for claim in self._inventory.claims
            if claim.path in subject.files
            or (
                claim.status != "unsupported"
                and any(self._graph.at(at.path, at.line) in units for at in claim.code[:2])
            )
            or any(mentions(claim.text, name) for name in written)
        )

    def _tests(self, subject: Subject, scope: list[int], claims: list[Claim]) -> list[TestFile]:
        """Those that are named for the code or the task come first: others may only pass through it."""
        graph = self._graph
        evidence = CombinedEvidence(self._project, graph, self._inventory.tools)
        tests = [
            Place(test.path, test.line, test.name)
            for tool in subject.tools
            for test in tool.tests
            if test.via != "listing"
        ]
        functions = [unit for unit in scope if graph.parents[unit] >= 0]
        spread = functions[:: len(functions) // _MOST_TRACED + 1]
        tests += [test for unit in spread for test in evidence.tests_of(unit)]
        tests += [test for claim in claims for test in claim.tests]
        for path in subject.files:
            if self._project.roles[path] is Role.TEST and path in graph.facts:
                cases = (case for case in graph.facts[path].tests if case.role == "test")
                tests += (graph.place(graph.module_ids[path] + case.definition) for case in cases)
        by_file: dict[str, list[Place]] = {}
        names = (*map(self._finder.name, list(subject.units)[:3]), *(term.word for term in subject.terms))
        about = stems_of(" ".join(names))
        for test in sorted(
            dict.fromkeys(tests), key=lambda test: -len(about & stems_of(f"{test.path} {test.name}"))
        ):
            by_file.setdefault(test.path, []).append(test)
        return [TestFile(path, found) for path, found in by_file.items()]

    def _gaps(self, subject: Subject, scope: list[int]) -> list[Gap]:
        """In the code itself, then in what it calls."""
        own = {self._graph.place(unit) for unit in scope}
        below = self._index.below([unit for unit, why in subject.units.items() if why], 1)
        lines = {(place.path, place.line): 1 for place in map(self._graph.place, below)}
        lines |= {(place.path, place.line): 0 for place in own}
        gaps = (gap for gap in self._inventory.gaps if (gap.path, gap.line) in lines)
        return sorted(gaps, key=lambda gap: lines[gap.path, gap.line])

    def _topics(
        self, subject: Subject, brief: Brief, tools: list[Tool], scope: list[int]
    ) -> list[ResearchTopic]:
        """The inventory's own questions, asked only of the effects that pass through this code."""
        graph, units = self._graph, set(scope)
        through = [
            msgspec.structs.replace(
                tool,
                effect_chains=[
                    effect
                    for effect in tool.effect_chains
                    if any(graph.at(step.path, step.line) in units for step in effect.chain)
                ],
            )
            for tool in tools
        ]
        nearby = self._index.below(scope, 1)
        lacking = [
            term
            for term in (*subject.absent, *subject.terms)
            if term.carries and term.word.isalpha() and nearby.isdisjoint(self._index.holders(term))
        ]
        sites = [(graph.path(unit), site) for unit in scope for site in self._effects.sites.of(unit)]
        return [
            *research_topics(Surface(tools=through), brief.claims, [], []),
            *library_topics(brief.libraries, lacking, sites),
        ]
