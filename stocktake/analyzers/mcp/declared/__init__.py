"""The MCP surface of Rust, Java, Kotlin and C#, by rules for each SDK and constant folding."""

import re

from stocktake.analyzers.mcp.surface import Surface
from stocktake.analyzers.project import Project
lazy from stocktake.analyzers.mcp.declared.codebase import Codebase
lazy from stocktake.analyzers.mcp.declared.listing import list_surface

_FAMILIES = (("rust",), ("java", "kotlin"), ("csharp",))
_MAY_SERVE = re.compile(rb"mcp|Mcp|[mM]odel[cC]ontext[pP]rotocol|tools/list|(\.ai|\.agent)\.tool").search


def declared_surface(project: Project, paths_by_language: dict[str | None, list[str]]) -> Surface:
    surface = Surface()
    for family in _FAMILIES:
        paths = sorted(path for language in family for path in paths_by_language.get(language, ()))
        sources = {path: source for path in paths if (source := project.source(path))}
        if any(map(_MAY_SERVE, sources.values())):
            surface.add(list_surface(Codebase(project.tree, sources)))
    return surface
