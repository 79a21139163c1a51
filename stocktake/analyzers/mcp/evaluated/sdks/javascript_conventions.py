"""JavaScript frameworks that find tools by folder or by decorator: xmcp, mcp-framework and mcp-nest."""

import posixpath
import re
from functools import partial

from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import (
    Class,
    Function,
    Native,
    Object,
    Site,
    Store,
    Value,
    usual,
)
from stocktake.analyzers.languages.javascript.library.zod import (
    json_schema,
)
from stocktake.analyzers.mcp.evaluated.declarations import member, read_offer
from stocktake.analyzers.mcp.evaluated.registry import KINDS, Kind, Server, register
from stocktake.analyzers.roles import Role

LIBRARY = Library()
_NEST = "@rekog/mcp-nest"


def register_by_convention(machine: Machine) -> None:
    _file_routes(machine)
    for path in machine.view.importers(_NEST):
        machine.dialect.load(machine, path)
    server = Server(None)
    for path in machine.view.importers("mcp-framework"):
        if "/tools/" in f"/{path}":
            _register_class(machine, server, member(machine, machine.dialect.load(machine, path), "default"))


def _register_class(machine: Machine, server: Server, cls: Value) -> None:
    if type(cls) is Class:
        tool = call(machine, cls, [])
        offer, schema = read_offer(machine, "tool", tool), usual(member(machine, tool, "schema"))
        if isinstance(schema, Store):  # the older form: each parameter is `{type, description}`
            schema = Object({name: member(machine, field, "type") for name, field in schema.fields.items()})
        offer.schema, offer.handler = json_schema(machine, schema), member(machine, tool, "execute")
        offer.declared = cls.site
        register(machine, server, offer)


def _nest_decorator(kind: Kind, machine: Machine, options: Value) -> Value:
    def decorate(machine: Machine, method: Function) -> None:
        offer = read_offer(machine, kind, options)
        offer.name, offer.handler = offer.name or method.node.name, method
        offer.schema = json_schema(machine, member(machine, options, "parameters"))
        register(machine, Server(None), offer)

    return Native(decorate)


for _kind in KINDS:
    LIBRARY.add(Native(partial(_nest_decorator, _kind)), f"{_NEST}.{_kind.title()}")


def _file_routes(machine: Machine) -> None:
    """xmcp: each file in a folder of tools, prompts or resources is one, by its exports."""
    for manifest in machine.view.manifests():
        if (
            any(need.name == "xmcp" for need in manifest.dependencies)
            and machine.view.role(manifest.path) is Role.OTHER
        ):
            root, server = posixpath.dirname(manifest.path), Server(manifest.name)
            config = posixpath.join(root, "xmcp.config.ts")
            exports = machine.dialect.load(machine, config) if machine.view.is_listed(config) else None
            for kind in KINDS:
                folder = member(
                    machine, member(machine, member(machine, exports, "default"), "paths"), kind + "s"
                )
                if folder is not False:
                    _register_folder(
                        machine,
                        server,
                        kind,
                        machine.view.join(root, folder if isinstance(folder, str) else f"src/{kind}s"),
                    )


def _register_folder(machine: Machine, server: Server, kind: Kind, folder: str) -> None:
    for path in machine.view.sources_below(folder):
        exports = machine.dialect.load(machine, path)
        route = posixpath.splitext(path.removeprefix(folder + "/"))[0]
        offer = read_offer(machine, kind, member(machine, exports, "metadata"))
        offer.handler, offer.declared = (
            member(machine, exports, "default"),
            offer.declared or Site(path, 1),
        )
        offer.schema = json_schema(machine, member(machine, exports, "schema"))
        if kind == "resource":
            offer.name = (
                re.sub(r"^\((.*?)\)/", r"\1://", route)
                .replace("[", "{")
                .replace("]", "}")
                .removesuffix("/index")
            )
        elif member(machine, exports, "metadata") is None:
            offer.name, offer.description = posixpath.basename(route), "No description provided"
        if offer.handler is not None:
            register(machine, server, offer)
