"""What to look up before changing the code."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from stocktake.analyzers.findings import Claim, EffectKind, Gap, Place, Tool
from stocktake.analyzers.manifests import Dependency
from stocktake.analyzers.mcp import Surface
from stocktake.inventory.advice.order import PER_KIND, by_urgency, promises, quoted
from stocktake.templates.text import code, some

_FEW_FILES = 3
SDKS = {"mcp", "fastmcp", "xmcp", "@modelcontextprotocol/sdk", "@modelcontextprotocol/server"}
_EFFECT_QUESTIONS: dict[EffectKind, str] = {
    "subprocess": "Can an argument become an option or a shell command in",
    "eval": "Can an argument become code in",
    "sql": "Can an argument change the statement run by",
    "file-delete": "Can a path with `..` or a link reach other files through",
    "file-write": "Can a path with `..` or a link reach other files through",
    "network": "Can an argument choose the host contacted by",
    "secret": "Can a result or an error message carry the secret read by",
}


class ResearchTopic(Struct, frozen=True):
    """Something to look up before changing the code."""

    question: str
    trigger: str  # the finding that raises the question
    path: str
    line: int
    libraries: list[str] = []  # with the versions that the project asks for


def research_topics(
    surface: Surface, claims: Sequence[Claim], gaps: Sequence[Gap], dependencies: Sequence[Dependency]
) -> list[ResearchTopic]:
    shipped = [dependency for dependency in dependencies if not dependency.dev]
    kinds = (
        _effect_topics(surface.tools),
        _guard_topics(claims),
        _client_topics(by_urgency(surface.tools, gaps), shipped),
        _library_topics(gaps, shipped),
    )
    return [topic for kind in kinds for topic in islice(kind, PER_KIND)]


def _effect_topics(tools: Sequence[Tool]) -> Iterator[ResearchTopic]:
    for kind, question in _EFFECT_QUESTIONS.items():
        found = [
            (tool.name, effect.chain[-1])
            for tool in tools
            for effect in tool.effect_chains
            if effect.kind == kind and effect.dangerous and effect.chain
        ]
        if found:
            call = found[0][1]
            names = list(dict.fromkeys(name for name, place in found if place == call))
            trigger = f"Reached from {some(names)}"
            yield ResearchTopic(f"{question} {code(call.name)}?", trigger, call.path, call.line)


def _guard_topics(claims: Sequence[Claim]) -> Iterator[ResearchTopic]:
    guards: dict[Place, Claim] = {}
    for claim in promises(claims, "implemented"):
        if claim.code and claim.category and not claim.code[0].name.startswith("<"):
            guards.setdefault(claim.code[0], claim)
    for guard, claim in guards.items():
        question = f"Which known {claim.category} flaws in {code(guard.name)} would break {quoted(claim)}?"
        trigger = f"{code(claim.path, claim.line)} promises it, and no test of it was found"
        yield ResearchTopic(question, trigger, guard.path, guard.line)


def _client_topics(tools: Sequence[Tool], dependencies: Sequence[Dependency]) -> Iterator[ResearchTopic]:
    sdks = _with_versions([dependency for dependency in dependencies if dependency.name in SDKS])
    waiting = [tool for tool in tools if tool.status != "tested"]
    has_example = any(test.via == "protocol" for tool in tools for test in tool.tests)
    if sdks and waiting and not has_example:
        first = waiting[0]
        question = f"How does a test connect a client in memory and call {code(first.name)}?"
        trigger = "No test that calls a tool through a client was found"
        yield ResearchTopic(question, trigger, first.path, first.line, sdks)


def _library_topics(gaps: Sequence[Gap], dependencies: Sequence[Dependency]) -> Iterator[ResearchTopic]:
    """Libraries that only a few files import: whoever tests those files first has to learn them."""
    imported: dict[str, list[Dependency]] = {}
    for dependency in dependencies:
        if dependency.name not in SDKS and len(dependency.used_in) <= _FEW_FILES:
            for path in dependency.used_in:
                imported.setdefault(path, []).append(dependency)
    for gap in gaps:
        libraries = imported.pop(gap.path, []) if gap.priority == "high" else []
        # Of several libraries, the file's imports do not tell which one this function needs.
        if len(names := {library.name for library in libraries}) == 1:
            question = f"Does a test of {code(gap.name)} have to fake {code(names.pop())}, and how?"
            trigger = "It is a high-priority gap, in one of the few files that import that library"
            yield ResearchTopic(question, trigger, gap.path, gap.line, _with_versions(libraries))


def _with_versions(dependencies: Sequence[Dependency]) -> list[str]:
    return sorted({f"{dependency.name} {dependency.version}".strip() for dependency in dependencies})
