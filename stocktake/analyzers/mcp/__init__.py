"""The MCP surface: tools, prompts and resources as a client would see them."""

import re
from collections import defaultdict

from stocktake.analyzers.facts import FileFacts
from stocktake.analyzers.findings import Unresolved
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.languages.grammars import language_of
from stocktake.analyzers.mcp.declared import declared_surface
from stocktake.analyzers.mcp.surface import Surface
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role
lazy from stocktake.analyzers.mcp.evaluated.reuse import surface_of
lazy from stocktake.analyzers.mcp.evaluated.survey import Survey

__all__ = ["Surface", "find_surface"]

_SDK_MODULE = re.compile(r"mcp|modelcontextprotocol", re.IGNORECASE).search
_SDK_OWN = ("McpServer", "ListToolsRequestSchema", "setToolRequestHandlers")  # a copy of the SDK keeps these
_SERVER_NAME = re.compile(r"(?i)mcp[-_]server|[-_/]mcp$").search
_OTHER_SERVER = re.compile(r"(create)?MCPServer|\w+MCP").fullmatch
_EVALUATED = ("python", "javascript", "go")


def find_surface(project: Project, graph: CallGraph) -> Surface:
    shipped: dict[str | None, list[str]] = defaultdict(list)
    for path in project.facts:
        if project.roles[path] is Role.SOURCE:
            shipped[language_of(path)].append(path)
    surface = Surface()
    for language in _EVALUATED:
        paths = shipped[language]
        uses_sdk = any(_imports_sdk(project, path) for path in paths) or (
            language == "javascript" and _routes_by_file(project)
        )
        if uses_sdk or any(_answers_by_hand(project.facts[path]) for path in paths):
            surface.add(surface_of(project, Survey(project, graph, language, paths), uses_sdk))
    surface.add(declared_surface(project, shipped))
    if surface == Surface():
        surface.unresolved += _unfound_servers(project)
    surface.sort()
    return surface


def _unfound_servers(project: Project) -> list[Unresolved]:
    """A package that calls itself an MCP server must not pass for one without tools."""
    reason = "This package is named as an MCP server, but no server was found in the code that could be read."
    named = [
        Unresolved("lost", manifest.path, 1, reason)
        for manifest in project.manifests
        if "/" not in manifest.path
        and _SERVER_NAME(manifest.name or "")
        and any(entry.command for entry in manifest.entries)
    ]

    return (
        named
        or [
            Unresolved(
                "lost", path, item.line, f"No tool could be followed to this server from {item.module}."
            )
            for path, facts in project.facts.items()
            for item in facts.imports
            if project.roles[path] is Role.SOURCE
            and _OTHER_SERVER(item.name)
            and _SDK_MODULE(item.module)
            and not project.resolve_module(path, item.module)
        ][:1]
    )


def _imports_sdk(project: Project, path: str) -> bool:
    facts = project.facts[path]
    if any(each.name in _SDK_OWN for each in facts.imports) or any(
        each.name in _SDK_OWN for each in facts.definitions
    ):
        return True
    modules = {item.module for item in facts.imports if _SDK_MODULE(item.module)}
    found = (project.resolve_module(path, module) for module in modules)
    return any(
        each is None or each.startswith("../") or project.roles.get(each) is Role.VENDORED for each in found
    )


def _routes_by_file(project: Project) -> bool:
    """With xmcp, no shipped file needs to import it."""
    return any(need.name == "xmcp" for manifest in project.manifests for need in manifest.dependencies)


def _answers_by_hand(facts: FileFacts) -> bool:
    """It names the request that lists tools, as a bundled SDK or a server without one does."""
    return any("tools/list" in each.texts for each in facts.definitions if "tools/list" in each.packed_texts)
