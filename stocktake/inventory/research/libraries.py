"""What to look up in the libraries that some functions use."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from stocktake.analyzers.claims.names import squeeze
from stocktake.analyzers.claims.terms import Term
from stocktake.analyzers.claims.tracing import quoted
from stocktake.analyzers.effects.sites import Site
from stocktake.analyzers.findings import Place
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.manifests import Dependency
from stocktake.analyzers.manifests.import_names import canonical, other_names, owners
from stocktake.inventory.advice import SDKS, ResearchTopic
from stocktake.templates.text import code, some

_QUESTIONS = {
    "network": "Which time limit, redirects and retries apply by default to",
    "sql": "How are values bound, and when is a transaction committed, by",
    "subprocess": "What happens to the child process on a failure or a timeout of",
}


class Library(Struct):
    name: str
    version: str  # as the manifest asks for it
    calls: list[Place]  # each name is the call, as written

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}".strip()


def libraries_used(graph: CallGraph, functions: list[int], dependencies: list[Dependency]) -> list[Library]:
    """Those that the functions call, in the order of the functions. Importing one is not using it."""
    imported: dict[str, list[Dependency]] = defaultdict(list)
    for dependency in dependencies:
        for path in dependency.used_in:
            imported[path].append(dependency)
    aliases = {path: _aliases(graph, path, imported[path]) for path in set(map(graph.path, functions))}
    found: dict[str, Library] = {}
    for function in functions:
        path, definition = graph.functions[function]
        for chain, line in definition.references:
            call, is_call, _ = chain.partition("()")
            if is_call and (used := aliases[path].get(re.split(r"[.\[]", call)[0])):
                library = found.setdefault(used.name, Library(used.name, used.version, []))
                if all(place.name != call for place in library.calls):
                    library.calls.append(Place(path, line, call))
    return list(found.values())


def _aliases(graph: CallGraph, path: str, dependencies: list[Dependency]) -> dict[str, Dependency]:
    found = {}
    for dependency in dependencies:
        ecosystem = dependency.ecosystem
        names = {canonical(ecosystem, dependency.name), *other_names(ecosystem, dependency.name)}
        for each in graph.facts[path].imports if not dependency.name.startswith("@types/") else ():
            if not each.module.startswith(".") and names.intersection(
                owners(ecosystem, each.module, each.name)
            ):
                found[each.alias or each.module.partition(".")[0]] = dependency
    return found


def library_topics(
    libraries: list[Library], lacking: list[Term], sites: list[tuple[str, Site]]
) -> Iterator[ResearchTopic]:
    """`lacking` is what the task asks for and the code does not have. Every handler uses its SDK alike."""
    others = [library for library in libraries if library.name not in SDKS]
    if lacking and others:
        first, names = others[0].calls[0], some([library.name for library in others])
        question = f"Is {quoted(lacking)} built into {names}?"
        trigger = "The task asks for it, and the code involved does not have it"
        yield ResearchTopic(question, trigger, first.path, first.line, [each.label for each in others[:3]])
    for library in others:
        for path, site in sites:
            if site.kind in _QUESTIONS and squeeze(site.call).startswith(squeeze(library.name)):
                question = f"{_QUESTIONS[site.kind]} {code(site.call)} in {code(library.label)}?"
                yield ResearchTopic(question, "The code involved calls it", path, site.line, [library.label])
                break
