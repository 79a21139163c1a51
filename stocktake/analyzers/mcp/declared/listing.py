"""From offers to the surface: which server each belongs to, and where the list may not be whole."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from stocktake.analyzers.findings import Prompt, Resource, Tool, Unresolved
from stocktake.analyzers.languages.nodes import line_of
from stocktake.analyzers.mcp.declared.built import LIST_METHOD, Built
from stocktake.analyzers.mcp.declared.codebase import Codebase
from stocktake.analyzers.mcp.declared.gates import any_of
from stocktake.analyzers.mcp.declared.marked import Marked
from stocktake.analyzers.mcp.declared.offers import Offer
from stocktake.analyzers.mcp.declared.rules import Sdk
from stocktake.analyzers.mcp.declared.sdks import SDKS
from stocktake.analyzers.mcp.surface import Surface

_CONFIGURED_NAME = re.compile(
    r"(?m)^(?:spring\.ai\.mcp\.server|quarkus\.mcp\.server\.server-info)\.name\s*=\s*([^$\s].*?)\s*$"
)
_OFFERS_TOOLS = r"enable_tools|call_tool|addTool|ToolSpecification|WithTools|CallToolRequest"
_SERVER_LIBRARY = r"(?:import|use|using)\s+[\w.:]*(?i:mcp[\w.:]*(?:server|annotation))"


def list_surface(codebase: Codebase) -> Surface:
    sdks = tuple(sdk for sdk in SDKS if any(p.endswith(sdk.suffixes) for p in codebase.matching(sdk.marker)))
    found = [item for sdk in sdks if sdk.marks for item in Marked(codebase, sdk).find()]
    found += Built(codebase, sdks).find()
    offers = [item for item in found if isinstance(item, Offer) and item.kind != "server"]
    names = _server_names(codebase, [i for i in found if isinstance(i, Offer) and i.kind == "server"], offers)
    variants: dict[tuple[str, str | None, str], list[Offer]] = defaultdict(list)
    for offer in offers:
        variants[offer.kind, names[codebase.module(offer.trail[0].path)], offer.name].append(offer)
    surface = Surface(unresolved=list(dict.fromkeys(item for item in found if isinstance(item, Unresolved))))
    _drop_shared_gates([offer for offer in offers if offer.kind == "tool"])
    for (_, server, _), same in variants.items():
        _add(surface, server, same)
    has_no_tools = bool(offers) and not codebase.matching(_OFFERS_TOOLS)
    surface.unresolved += _doubts(codebase, sdks, bool(surface.tools or surface.unresolved or has_no_tools))
    return surface


def _drop_shared_gates(tools: list[Offer]) -> None:
    """What holds for every tool is a condition of the server's starting."""
    if len({tool.name for tool in tools}) > 1:
        shared = set.intersection(*(set(tool.gates) for tool in tools))
        for tool in tools:
            tool.gates = [gate for gate in tool.gates if gate not in shared]


def _server_names(codebase: Codebase, servers: list[Offer], offers: list[Offer]) -> dict[str, str | None]:
    """A name for each module that offers something: the one it gives itself, else its folder's."""
    stated: dict[str, set[str]] = defaultdict(set)
    for server in servers:
        if not server.name.lower().endswith("client"):  # a client describes itself with the same type
            stated[codebase.module(server.trail[0].path)].add(server.name)
    for path in codebase.tree.files:
        if path.endswith("main/resources/application.properties"):
            stated[codebase.module(path)].update(_CONFIGURED_NAME.findall(codebase.tree.text(path) or ""))
    modules = {codebase.module(offer.trail[0].path) for offer in offers}
    everywhere = set().union(*stated.values())
    names: dict[str, str | None] = {}
    for module in modules:
        candidates = stated[module] or (everywhere if len(modules) == 1 else set())
        fallback = posixpath.basename(module) or None if len(modules) > 1 else None
        names[module] = next(iter(candidates)) if len(candidates) == 1 else fallback
    return names


def _add(surface: Surface, server: str | None, variants: list[Offer]) -> None:
    offer = max(variants, key=lambda item: (item.params.complete, bool(item.description), item.traced))
    condition = any_of([" and ".join(dict.fromkeys(variant.gates)) for variant in variants])
    place = offer.trail[0]
    if offer.kind == "tool":
        tool = Tool(
            name=offer.name,
            description=offer.description,
            params=offer.params.found,
            params_complete=offer.params.complete,
            path=place.path,
            line=place.line,
            server=server,
            condition=condition,
            basis="traced" if offer.traced else "inferred",
            annotations=offer.annotations,
            handler=offer.handler,
            trail=offer.trail,
        )
        surface.tools.append(tool)
        return
    common: dict[str, Any] = {"description": offer.description, "path": place.path, "line": place.line}
    common |= {"server": server, "condition": condition, "handler": offer.handler}
    if offer.kind == "prompt":
        surface.prompts.append(Prompt(name=offer.name, params=offer.params.found, **common))
    else:
        surface.resources.append(Resource(uri=offer.name, name=offer.title, **common))


def _doubts(codebase: Codebase, sdks: tuple[Sdk, ...], found_any: bool) -> Iterator[Unresolved]:
    servers = []
    for sdk in (sdk for sdk in sdks if sdk.serves):
        paths = [path for path in codebase.matching(sdk.serves) if sdk.reads(codebase, path)]
        serving = list(codebase.occurrences(sdk.serves, paths))
        servers += serving
        modules = {codebase.module(path) for path, _ in serving}
        relaying = (
            [p for p in codebase.matching(sdk.relays) if codebase.module(p) in modules] if sdk.relays else []
        )
        for path, node in list(codebase.occurrences(sdk.relays, relaying))[:1]:
            reason = "This server asks another for its tools, and may offer them as its own."
            yield Unresolved("dynamic", path, line_of(node), reason)
    if found_any:
        return
    dispatch = rf"{LIST_METHOD}\s*(=>|->|:|\))|(?<=case ){LIST_METHOD}"
    servers += codebase.occurrences(dispatch, codebase.matching(dispatch))
    places = [(path, line_of(node)) for path, node in servers]
    for path, line in places[:1] or [(path, 1) for path in codebase.matching(_SERVER_LIBRARY)[:1]]:
        yield Unresolved(
            "lost", path, line, "A server is made here, but nothing that it lists could be found."
        )
