"""The evidence for one name: a tool, a prompt, a resource, a claim or a function."""

import difflib
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from stocktake.analyzers.coverage.evidence import CombinedEvidence
from stocktake.analyzers.effects.tools import ToolEffects
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import (
    Claim,
    EffectKind,
    Gap,
    Place,
    Prompt,
    Resource,
    Span,
    Status,
    StatusBasis,
    Tool,
)
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role
from stocktake.analyzers.words import mentions
from stocktake.inventory.cached import Finished
from stocktake.inventory.record import Inventory
from stocktake.templates.text import clip, code, some
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.json_text import as_json
from stocktake.workspace.redaction import redact, redacted
from stocktake.workspace.tree import Tree

_LONGEST_LINE = 160


class Quoted(Struct):
    """A place, with the code that stands there."""

    path: str
    line: int
    name: str
    source: str


class ToolEvidence(Struct, tag="tool", tag_field="kind"):
    tool: Tool
    trail: list[Quoted]
    effects_known: bool
    writes_though_read_only: list[EffectKind]
    claims: list[Claim]


class PromptEvidence(Struct, tag="prompt", tag_field="kind"):
    prompt: Prompt
    trail: list[Quoted]


class ResourceEvidence(Struct, tag="resource", tag_field="kind"):
    resource: Resource
    trail: list[Quoted]


class ClaimEvidence(Struct, tag="claim", tag_field="kind"):
    claim: Claim
    code: list[Quoted]


class FunctionEvidence(Struct, tag="function", tag_field="kind", kw_only=True):
    function: Quoted
    role: str  # of its file
    reached: bool  # by a test
    status: Status
    status_basis: StatusBasis
    tests: list[Place]
    gap: Gap | None
    callers: list[Place]
    possible_callers: list[Place]  # where only a member's name or a table leads to it
    effects: list[Place]  # of its own code; each name is "kind: call"
    tools: list[str]
    claims: list[Claim]


Evidence = ToolEvidence | PromptEvidence | ResourceEvidence | ClaimEvidence | FunctionEvidence


class Explanation(Struct, kw_only=True):
    schema: int = 1
    name: str
    matches: list[Evidence]

    def json(self) -> bytes:
        return as_json(self)


def explanation(finished: Finished, name: str) -> Explanation:
    name = name.strip().encode(errors="replace").decode()
    explainer = _Explainer(finished.inventory, finished.tree)
    matches = [*explainer.listed(name)]
    matches += explainer.functions(name, _handlers(matches))
    if not matches:
        raise BadInput(explainer.refusal(name))
    return redacted(Explanation(name=name, matches=matches))


def _handlers(matches: Iterable[Evidence]) -> list[Span]:
    """A function that handles a tool of its own name is that tool, and no second match."""
    offers = (getattr(match, kind, None) for match in matches for kind in ("tool", "prompt", "resource"))
    return [offer.handler for offer in offers if offer and offer.handler]


class _Explainer:
    def __init__(self, inventory: Inventory, tree: Tree) -> None:
        self._inventory = inventory
        self._project = Project(tree)
        self._graph = CallGraph(self._project)

    def listed(self, name: str) -> Iterator[Evidence]:
        inventory = self._inventory
        yield from (self._tool(tool) for tool in inventory.tools if tool.name == name)
        for prompt in inventory.prompts:
            if prompt.name == name:
                yield PromptEvidence(prompt, [self._quoted(Place(prompt.path, prompt.line, name))])
        for resource in inventory.resources:
            if name in (resource.uri, resource.name):
                yield ResourceEvidence(resource, [self._quoted(Place(resource.path, resource.line, name))])
        for claim in inventory.claims:
            if claim.id == name.lower():
                yield ClaimEvidence(claim, [self._quoted(place) for place in claim.code])

    def functions(self, name: str, shown: list[Span]) -> list[FunctionEvidence]:
        graph = self._graph
        path, _, wanted = name.replace("\\", "/").removeprefix("./").rpartition("::")
        handlers = {graph.owner(span) for span in shown}
        found = [
            function
            for function, (file, definition) in graph.functions.items()
            if definition.name and wanted.endswith(definition.name) and function not in handlers
            if self._is_named(function) and (not path or f"/{file}".endswith(f"/{path}"))
            if f".{graph.place(function).name}".endswith(f".{wanted}")
        ]
        return [self._function(each) for each in sorted(found, key=lambda each: not self._is_source(each))]

    def refusal(self, name: str) -> str:
        inventory, graph = self._inventory, self._graph
        places = [graph.place(each) for each in graph.functions if self._is_named(each)]
        path, _, wanted = name.rpartition("::")
        known = {place.name: f"{place.path}::{place.name}" if path else place.name for place in places}
        for each in (
            *(offer.name for offer in inventory.tools),
            *(offer.name for offer in inventory.prompts),
            *(resource.uri for resource in inventory.resources),
            *(claim.id for claim in inventory.claims),
        ):
            known.setdefault(each, each)
        folded = {each.lower(): shown for each, shown in known.items()}
        near = [folded[each] for each in difflib.get_close_matches(wanted.lower(), folded)]
        cure = f"Nearest: {some(near)}." if near else "`stocktake inventory --json` lists the names."
        return f"No tool, prompt, resource, claim or function is called {code(redact(name))}. {cure}"

    def _is_named(self, function: int) -> bool:
        return self._graph.definition(function).kind in (Kind.FUNCTION, Kind.CLASS) and not (
            self._graph.is_object(function)
        )

    def _is_source(self, function: int) -> bool:
        return self._project.roles[self._graph.path(function)] is Role.SOURCE

    def _tool(self, tool: Tool) -> ToolEvidence:
        inventory = self._inventory
        declared = Place(tool.path, tool.line, tool.name)
        return ToolEvidence(
            tool,
            [self._quoted(place) for place in tool.trail or [declared]],
            effects_known=self._effects.are_known(tool),
            writes_though_read_only=[
                write.kind
                for write in inventory.read_only_writes
                if Place(write.path, write.line, write.tool) == declared
            ],
            claims=[claim for claim in inventory.claims if mentions(claim.text, tool.name)],
        )

    def _function(self, function: int) -> FunctionEvidence:
        graph, place = self._graph, self._graph.place(function)
        sure = set(graph.callers(function))
        gaps = (gap for gap in self._inventory.gaps if (gap.path, gap.line) == (place.path, place.line))
        return FunctionEvidence(
            function=self._quoted(place),
            role=self._project.roles[place.path].value,
            reached=self._tests.reached(function),
            status=self._tests.status(function),
            status_basis=self._tests.basis(function),
            tests=self._tests.tests_of(function),
            gap=next(gaps, None),
            callers=self._places(sure),
            possible_callers=self._places(set(graph.callers(function, guessed=True)) - sure),
            effects=[
                Place(place.path, site.line, f"{site.kind}: {site.call}")
                for site in self._effects.sites.within(function)
            ],
            tools=self._effects.reaching(function),
            claims=[claim for claim in self._inventory.claims if place in claim.code],
        )

    def _places(self, functions: Iterable[int]) -> list[Place]:
        return sorted(map(self._graph.place, functions))

    @cached_property
    def _tests(self) -> CombinedEvidence:
        return CombinedEvidence(self._project, self._graph, self._inventory.tools)

    @cached_property
    def _effects(self) -> ToolEffects:
        return ToolEffects(self._project, self._graph, self._inventory.tools)

    def _quoted(self, place: Place) -> Quoted:
        line = "".join(self._project.lines(place.path)[place.line - 1 : place.line])
        # Redacted first: a cut could leave half a secret, which no longer looks like one.
        return Quoted(place.path, place.line, place.name, clip(redact(line).strip(), _LONGEST_LINE))
