"""The MCP servers that a project's .mcp.json files configure.

A secret can stand in any value and look like anything, so only what is known to be a name is kept.
"""

import json
import re
from typing import Any

from msgspec import Struct

from stocktake.analyzers.documents import string, strings_in, table
from stocktake.analyzers.manifests.records import KeyLines
from stocktake.analyzers.manifests.urls import origin
from stocktake.analyzers.roles import Role
from stocktake.workspace.diagnostics import Diagnostic
lazy from stocktake.analyzers.project import Project

_PROGRAM = re.compile(r"[A-Za-z]:\\.*?\.(exe|cmd|bat)\b|\S*", re.IGNORECASE)
_RUNNER = re.compile(
    r"(npx|bunx|uvx?|pipx|pnpm|npm|yarn|bun|deno|node|tsx|go|docker|podman|python[\d.]*)(\.\w+)?",
    re.IGNORECASE,
)
# What may stand between a runner and the thing that it runs.
_RUNNER_WORDS = re.compile(r"run|dlx|exec|x|tool|-y|--yes|-q|--quiet|-i|-t|-it|-u|-m|--rm|--init|--[\w-]+=.*")
_RUNNER_OPTIONS = re.compile(
    r"-[evp]|--(env|env-file|volume|mount|network|name|from|with|directory|project|python)"
)
_NAME = re.compile(r"(\$\{\w+\}|[\w@./\\-])+(==[\w.]+|:[\w.-]+)?")


class ConfiguredServer(Struct, kw_only=True):
    name: str
    transport: str  # stdio, http, sse or ws
    target: str  # a program with the package or script that it runs, or a URL's scheme and host
    env: list[str]  # names only
    path: str
    line: int


def configured_servers(project: Project) -> list[ConfiguredServer]:
    servers = []
    for path in project.tree.files:
        if not f"/{path.lower()}".endswith("/.mcp.json") or project.roles.get(path) in (
            Role.VENDORED,
            Role.TEST,
        ):
            continue
        text = project.tree.text(path) or "{}"
        try:
            document = table(json.loads(text))
        except (ValueError, RecursionError) as error:
            project.diagnostics.append(Diagnostic("bad-manifest", path, f"It does not parse: {error}."))
            continue
        lines = KeyLines(text)
        # A plugin's file may leave out the `mcpServers` wrapper.
        for name, server in sorted(table(document.get("mcpServers", document)).items()):
            line = lines.find("mcpServers", name)
            if any(string(table(server).get(key)) for key in ("command", "url")):
                servers.append(_server(name, server, path, line))
            elif "mcpServers" in document:
                message = f"The server at line {line} has neither a `command` nor a `url`."
                project.diagnostics.append(Diagnostic("bad-manifest", path, message))
    return servers


def _server(name: str, server: dict[str, Any], path: str, line: int) -> ConfiguredServer:
    if command := string(server.get("command")):
        transport, target = "stdio", _command_name(command, strings_in(server.get("args")))
    else:
        transport = server["type"] if server.get("type") in ("sse", "ws") else "http"
        target = origin(string(server.get("url")) or "")
    env = sorted(table(server.get("env")))
    return ConfiguredServer(name=name, transport=transport, target=target, env=env, path=path, line=line)


def _command_name(command: str, arguments: list[str]) -> str:
    written = _PROGRAM.match(command.strip())
    if not written or "=" in written[0] or "://" in written[0]:
        return ""
    program = re.split(r"[/\\]", written[0])[-1]
    if written[0] != command.strip() or not _RUNNER.fullmatch(program):
        return program
    remaining = iter(arguments)
    for argument in remaining:
        if _RUNNER_OPTIONS.fullmatch(argument):
            next(remaining, None)
        elif not _RUNNER_WORDS.fullmatch(argument):
            is_name = _NAME.fullmatch(argument) and not argument.startswith("-")
            return f"{program} {argument}" if is_name else program
    return program
