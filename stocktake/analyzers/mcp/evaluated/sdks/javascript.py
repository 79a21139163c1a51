"""The official TypeScript SDK (versions 1 and 2), `fastmcp`, and the hosts that hand out an SDK server."""

from dataclasses import replace
from functools import partial

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import (
    UNKNOWN,
    Bound,
    Class,
    Foreign,
    Native,
    Object,
    Store,
    Unknown,
    Value,
    usual,
)
from stocktake.analyzers.languages.javascript.library.dialect import JavaScript
from stocktake.analyzers.languages.javascript.library.zod import Schema, json_schema
from stocktake.analyzers.mcp.evaluated.declarations import member, read_offer
from stocktake.analyzers.mcp.evaluated.registry import (
    KINDS,
    Dispatcher,
    Event,
    Kind,
    Listing,
    Offer,
    Removal,
    Server,
    here,
    register,
)
from stocktake.analyzers.mcp.evaluated.sdks import javascript_conventions
from stocktake.analyzers.mcp.evaluated.sdks.javascript_conventions import register_by_convention
from stocktake.analyzers.mcp.evaluated.sdks.sdk import Family, server_class, server_of

LIBRARY = Library(javascript_conventions.LIBRARY)
_PACKAGES = ("@modelcontextprotocol/sdk", "@modelcontextprotocol/server")
_LISTS: dict[str, Kind] = {
    **dict.fromkeys(("ListToolsRequestSchema", "tools/list"), "tool"),
    **dict.fromkeys(("ListPromptsRequestSchema", "prompts/list"), "prompt"),
    **dict.fromkeys(("ListResourcesRequestSchema", "resources/list"), "resource"),
    **dict.fromkeys(("ListResourceTemplatesRequestSchema", "resources/templates/list"), "resource"),
}


def _is_shape(value: Value) -> bool:
    value = usual(value)
    if not isinstance(value, Store):
        return type(value) is Schema
    return not any(isinstance(usual(field), (bool, str)) for field in value.fields.values())


def _registered(machine: Machine, server: Value, offer: Offer) -> Value:
    """The SDK's handle. A change made through it elsewhere comes later, so a client may see both states."""
    register(machine, server_of(server), offer)
    frame = machine.frames[-1]

    def remove(machine: Machine) -> None:
        if machine.frames[-1] is frame:
            machine.events.append(Removal(*here(machine, server_of(server)), offer.name))

    def update(machine: Machine, changes: Value) -> None:
        if isinstance(name := member(machine, changes, "name"), str):
            remove(machine)
            register(machine, server_of(server), replace(offer, name=name))

    methods = {"remove": Native(remove), "update": Native(update)} if offer.kind == "tool" else {}
    return Foreign("sdk.Registered()", fields=methods)


def _positional(kind: Kind, machine: Machine, server: Value, name: Value, *rest: Value) -> Value:
    """`tool(name, description?, shape?, annotations?, handler)`."""
    offer = Offer(kind, name, handler=rest[-1] if rest else None)
    for position, arg in enumerate(rest[:-1]):
        if isinstance(usual(arg), str) or (
            position == 0 and isinstance(usual(arg), Unknown) and len(rest) > 2
        ):
            offer.description = arg
        elif offer.schema is None and (_is_shape(arg) or isinstance(usual(arg), Unknown)):
            offer.schema = json_schema(machine, arg)
        else:
            offer.annotations = arg
    return _registered(machine, server, offer)


def _configured(
    kind: Kind, machine: Machine, server: Value, name: Value, config: Value = None, handler: Value = None
) -> Value:
    if server_of(server).assumed and type(usual(name)) is Object:
        return UNKNOWN  # a plug-in interface with a method of the same name
    offer = read_offer(machine, kind, config)
    offer.name, offer.handler = name, handler
    offer.schema = json_schema(machine, member(machine, config, "inputSchema", "argsSchema"))
    if type(usual(handler)) is Object:  # a task's handlers
        offer.handler = member(machine, handler, "createTask")
    return _registered(machine, server, offer)


def _resource(machine: Machine, server: Value, name: Value, uri: Value, *rest: Value) -> Value:
    uri = uri.args[0] if type(uri) is Foreign and uri.args else uri
    description = member(machine, rest[0], "description") if len(rest) > 1 else None
    return _registered(machine, server, Offer("resource", uri, description, handler=rest[-1], title=name))


def _add(kind: Kind, machine: Machine, server: Value, *records: Value) -> None:
    for record in records[:1]:
        offer = read_offer(machine, kind, record)
        offer.handler = member(machine, record, "execute", "load", "handler")
        if kind == "tool":
            offer.schema = json_schema(
                machine, member(machine, record, "parameters", "inputSchema", "schema")
            )
        register(machine, server_of(server), offer)


def _add_all(kind: Kind, machine: Machine, server: Value, records: Value) -> None:
    for record in access.elements(machine, records).with_rest():
        _add(kind, machine, server, record)


def _set_request_handler(machine: Machine, server: Value, request: Value, *rest: Value) -> None:
    name, handler = request.name if type(request) is Foreign else request, rest[-1]
    if type(request) is Schema:
        name = member(machine, request.shape, "method").choices
    where = here(machine, server_of(server))
    if name in ("CallToolRequestSchema", "tools/call"):
        machine.events.append(Dispatcher(*where, handler, _call_request))
    elif name in _LISTS:
        machine.events.append(
            Listing(*where, _LISTS[name], handler, [Object({"params": Object()}), UNKNOWN], read_offer)
        )


def _call_request(name: Value, arguments: Value) -> list[Value]:
    return [
        Object({"method": "tools/call", "params": Object({"name": name, "arguments": arguments})}),
        UNKNOWN,
    ]


def _construct(machine: Machine, instance: Object, info: Value = None, *options: Value) -> None:
    instance.model = Server(member(machine, info, "name"))
    machine.events.append(Event(*here(machine, instance.model)))
    if instance.cls is not None and _HIGH_LEVEL in instance.cls.lineage:
        inner = instance.fields["server"] = Object(cls=_LOW_LEVEL)
        inner.model = instance.model
        tasks = Object({"registerToolTask": Bound(Native(partial(_configured, "tool")), instance)})
        instance.fields["experimental"] = Object({"tasks": tasks})


_LOW_LEVEL = server_class("Server", {"constructor": _construct, "setRequestHandler": _set_request_handler})
_HIGH_LEVEL = server_class(
    "McpServer",
    {
        "constructor": _construct,
        **{kind: partial(_positional, kind) for kind in KINDS[:2]},
        **{"register" + kind.title(): partial(_configured, kind) for kind in KINDS[:2]},
        **dict.fromkeys(("resource", "registerResource"), _resource),
    },
)
_FASTMCP = server_class(
    "FastMCP",
    {
        "constructor": _construct,
        **{"add" + kind.title(): partial(_add, kind) for kind in KINDS},
        **{f"add{kind.title()}s": partial(_add_all, kind) for kind in KINDS},
        "addResourceTemplate": partial(_add, "resource"),
    },
)
for _package in _PACKAGES:
    LIBRARY.add(_HIGH_LEVEL, _package + ".McpServer")
    LIBRARY.add(_LOW_LEVEL, _package + ".Server")
LIBRARY.add(_FASTMCP, "fastmcp.FastMCP")
LIBRARY.add(Native(partial(_configured, "tool")), "@modelcontextprotocol/ext-apps.registerAppTool")
LIBRARY.add(Native(_resource), "@modelcontextprotocol/ext-apps.registerAppResource")


@LIBRARY.function("mcp-handler.createMcpHandler", "@vercel/mcp-adapter.createMcpHandler")
def _create_handler(machine: Machine, set_up: Value, options: Value = None, *args: Value) -> Value:
    call(machine, set_up, [call(machine, _HIGH_LEVEL, [member(machine, options, "serverInfo")])])
    return UNKNOWN


@LIBRARY.function("global.%bundled_class")
def _recognise_copy(machine: Machine, cls: Class) -> None:
    """A bundler copies the SDK into the program and may rename its classes, but not their methods."""
    for model, methods in _SIGNATURES:
        if all(name in cls.fields for name in methods):
            cls.fields.clear()
            cls.lineage[1:], cls.open = model.lineage, True


_SIGNATURES = (
    (_HIGH_LEVEL, ("setToolRequestHandlers", "tool", "connect")),
    (_LOW_LEVEL, ("assertRequestHandlerCapability", "sendToolListChanged")),
)


_RECEIVERS = {
    name: cls for cls in (_LOW_LEVEL, _HIGH_LEVEL, _FASTMCP) for name in cls.fields if name != "constructor"
}
# These words are too common to go by alone.
del _RECEIVERS["prompt"], _RECEIVERS["resource"]

FAMILY = Family(
    lambda: JavaScript(LIBRARY),
    frozenset({"McpServer", "Server", "FastMCP", "createMcpHandler"}),
    frozenset({*_RECEIVERS, "registerToolTask", "registerAppTool"}),
    lambda machine, method: _RECEIVERS.get(method),
    register_by_convention,
)
