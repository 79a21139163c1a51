"""Each candidate claim's verdict: contradicted, unsupported, implemented or tested."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stocktake.analyzers.claims.contradictions import Contradictions
from stocktake.analyzers.claims.features import Features
from stocktake.analyzers.claims.memo import remembering
from stocktake.analyzers.claims.reading.documents import Document, Genre, all_docs, reading_documents
from stocktake.analyzers.claims.reading.statements import Statement
from stocktake.analyzers.claims.security.guards import classify, trace_guard
from stocktake.analyzers.claims.security.mechanisms import BY_NAME
from stocktake.analyzers.claims.signatures import stated_count
from stocktake.analyzers.claims.tracing import Reading, Trace, Tracer
from stocktake.analyzers.claims.witnesses import Witnesses
from stocktake.analyzers.findings import Claim, ClaimStatus, EntryPoint, Place, Tool
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.mcp import Surface
from stocktake.analyzers.project import Project
from stocktake.analyzers.testing.evidence import TestEvidence
from stocktake.workspace.redaction import redact

_CITED = 3
_LONGEST_TEXT = 600
_STARTS_A_NAME = re.compile(r"(?<![^\W_])(?<!\w_)")
_NAME_GOES_ON = re.compile(r"[\w-]*[^\W_]")


@contextmanager
def tracing_claims(
    project: Project,
) -> Iterator[Callable[[CallGraph, TestEvidence, Surface, list[EntryPoint]], list[Claim]]]:
    """The docs are read while the caller gathers what the function that this gives will need."""

    def trace(
        graph: CallGraph, tests: TestEvidence, surface: Surface, entry_points: list[EntryPoint]
    ) -> list[Claim]:
        documents = [document for document in read_documents() if document.statements]
        if not documents:
            return []
        judge = _Judge(project, graph, tests, surface, entry_points)
        claims = [claim for document in documents for claim in judge.claims_in(document)]
        return sorted(claims, key=lambda claim: (claim.path, claim.line))

    with remembering(project.tree), reading_documents(project) as read_documents:
        yield trace


def undocumented_tools(project: Project, tools: list[Tool]) -> list[str]:
    """The tools whose name is in no doc, code blocks included."""
    missing = {tool.name for tool in tools}
    for path in all_docs(project):
        if not missing:
            break
        text = (project.tree.text(path) or "").replace("\\_", "_")
        missing = {name for name in missing if not _mentions(text, name)}
    return sorted(missing)


def _mentions(text: str, name: str) -> bool:
    start = text.find(name)
    while start >= 0:
        if _STARTS_A_NAME.match(text, start) and not _NAME_GOES_ON.match(text, start + len(name)):
            return True
        start = text.find(name, start + 1)
    return False


class _Judge:
    def __init__(
        self,
        project: Project,
        graph: CallGraph,
        tests: TestEvidence,
        surface: Surface,
        entry_points: list[EntryPoint],
    ) -> None:
        self._graph = graph
        self._surface = surface
        self._tracer = Tracer(project, graph, surface, entry_points)
        self._features = Features(self._tracer, surface)
        self._contradictions = Contradictions(project, self._tracer.index, surface, entry_points)
        self._witnesses = Witnesses(self._tracer.index, tests)

    def claims_in(self, document: Document) -> Iterator[Claim]:
        against = {}
        if document.genre is not Genre.CHANGELOG:
            against = self._contradictions.in_document(document.statements, document.genre is not Genre.GUIDE)
        seen = Counter[str]()
        for place, statement in enumerate(document.statements):
            if place in against:
                claim = _claim(document.path, statement, seen, "contradicted", against[place])
                if offer := self._tracer.offers.get(statement.subject):
                    claim.code = [Place(offer.path, offer.line, offer.name)]
                yield claim
            elif self._is_reported(statement, document.genre):
                yield self._traced(document.path, statement, seen)

    def _is_reported(self, statement: Statement, genre: Genre) -> bool:
        if statement.form == "entry":
            under_tools = any(
                re.search(r"(?i)\b(tool|prompt|command)s?\b", title)
                for title in (*statement.headings[1:], statement.lead)
            )
            known = statement.subject in self._tracer.offers
            return known or (
                genre is not Genre.GUIDE and (under_tools or statement.subject in self._tracer.index.named)
            )
        if statement.form == "prose" and genre is Genre.GUIDE:
            # A guide's prose is mostly explanation. What it promises about security still counts.
            named = [BY_NAME[name] for name in statement.mechanisms]
            advises = statement.elsewhere or re.search(r"(?i)\byour?\b", statement.text)
            return any(each.telling and each.security for each in named) and not advises
        return statement.form in ("feature", "prose")

    def _traced(self, path: str, statement: Statement, seen: Counter[str]) -> Claim:
        reading = self._tracer.read(statement)
        trace = self._trace(reading)
        tests = self._witnesses.of(reading, trace.units[:_CITED]) if trace.backed else []
        status: ClaimStatus = "tested" if tests else "implemented" if trace.backed else "unsupported"
        claim = _claim(path, statement, seen, status, trace.reason)
        claim.code = [self._tracer.cite(unit, reading.terms) for unit in trace.units[:_CITED]]
        claim.tests = tests
        return claim

    def _trace(self, reading: Reading) -> Trace:
        if not self._tracer.index.units:
            return Trace(False, "there is no source that could be read to trace it to")
        if reading.statement.security or (reading.statement.mechanisms and not reading.anchors):
            return trace_guard(self._tracer, reading)
        stated, tools = stated_count(reading.statement), self._surface.tools
        if stated and tools:
            units = [self._graph.at(tool.path, tool.line) for tool in tools[:_CITED]]
            agrees = stated[0] == len(tools) or (stated[1] and stated[0] < len(tools))
            return Trace(
                agrees,
                f"{len(tools)} tools were found",
                [unit for unit in dict.fromkeys(units) if unit is not None],
            )
        return self._features.trace(reading)


def _claim(path: str, statement: Statement, seen: Counter[str], status: ClaimStatus, reason: str) -> Claim:
    text = redact(statement.text)
    identity = f"{path}\n{statement.subject}\n{text}"
    seen[identity] += 1
    category, risk = classify(statement) if statement.security else (None, None)
    return Claim(
        id=hashlib.sha256(f"{identity}\n{seen[identity]}".encode()).hexdigest()[:10],
        kind="security" if statement.security else "feature",
        text=text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…",
        path=path,
        line=statement.line,
        end_line=statement.end_line,
        category=category,
        risk=risk,
        status=status,
        reason=redact(reason),
    )
