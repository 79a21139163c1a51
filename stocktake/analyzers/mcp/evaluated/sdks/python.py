"""The official Python SDK (`mcp`, versions 1 and 2) and `fastmcp`."""

import re
from functools import partial

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.files import REMOTE
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import truth
from stocktake.analyzers.evaluation.plain import shallow_copy
from stocktake.analyzers.evaluation.values import (
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Foreign,
    Function,
    Gate,
    Native,
    Object,
    Store,
    Table,
    Unknown,
    Value,
    usual,
)
from stocktake.analyzers.languages.python.library.dialect import Python
from stocktake.analyzers.mcp.evaluated.declarations import member, read_offer
from stocktake.analyzers.mcp.evaluated.registry import (
    KINDS,
    Dispatcher,
    Event,
    Kind,
    Listing,
    Mount,
    Offer,
    Removal,
    Server,
    here,
    register,
)
from stocktake.analyzers.mcp.evaluated.sdks import python_functions
from stocktake.analyzers.mcp.evaluated.sdks.openapi import operations
from stocktake.analyzers.mcp.evaluated.sdks.python_functions import as_function, from_function
from stocktake.analyzers.mcp.evaluated.sdks.sdk import Family, server_class, server_of

LIBRARY = Library(python_functions.LIBRARY)
_WAYS_TO_START = "run run_async run_stdio_async run_http_async http_app streamable_http_app sse_app"
_LISTS: dict[str, Kind] = {
    "list_tools": "tool",
    "list_prompts": "prompt",
    "list_resources": "resource",
    "list_resource_templates": "resource",
}


def _uses_fastmcp(server: Value) -> bool:
    return _FASTMCP in usual(server).cls.lineage


def _add(
    kind: Kind, machine: Machine, server: Value, fn: Value = None, name: Value = None, /, **settings: Value
) -> Value:
    given = usual(fn if fn is not None else settings.get("fn", settings.get(kind)))
    function = given.function if type(given) is Bound else given
    if (
        type(given) is Object
        and given.cls is not None
        and (_COMPONENT in given.cls.lineage or "name" in given.fields)
    ):
        offer = _from_component(machine, kind, given)
    elif type(given) is Foreign and ("name" in given.fields or "uri" in given.fields):
        offer = read_offer(machine, kind, given)
    else:
        marked = function.fields.get("__fastmcp__") if type(function) is Function else None
        settings = {
            **(marked.fields if type(marked) is Object else {}),
            **({"name": name} if name else {}),
            **settings,
        }
        offer = from_function(machine, kind, given, settings, _uses_fastmcp(server))
    if truth(machine, settings.get("enabled", True)) is not False:
        register(machine, server_of(server), offer)
        if kind == "tool" and isinstance(offer.name, str):
            access.set_index(
                machine, _tool_table(machine, server), offer.name, _as_component(machine, _COMPONENT, offer)
            )
    return fn


def _tool_table(machine: Machine, server: Value) -> Value:
    """Private, but servers do read and write it."""
    return member(machine, member(machine, server, "_tool_manager") or server, "_tools")


def _as_component(machine: Machine, cls: Class, offer: Offer) -> Object:
    fields = {
        "name": offer.name,
        "description": offer.description,
        "fn": offer.handler,
        "annotations": offer.annotations,
    }
    fields.update(dict.fromkeys(("parameters", "inputSchema", "input_schema"), offer.schema))
    component = Object(
        {**fields, "uri": offer.name} if offer.kind == "resource" else fields, machine.site, cls
    )
    component.model = offer
    return component


def _from_component(machine: Machine, kind: Kind, component: Value) -> Offer:
    offer = read_offer(machine, kind, component)
    offer.schema = member(machine, component, "parameters") or offer.schema
    offer.handler = member(machine, component, "fn", "run")
    return offer


def _decorator(
    kind: Kind, machine: Machine, server: Value, first: Value = None, /, **settings: Value
) -> Value:
    first = settings.pop("name_or_fn", first)
    if type(usual(first)) in (Function, Bound, Object) or as_function(first) is not usual(first):
        return _add(kind, machine, server, first, **settings)
    if first is not None:
        settings["uri" if kind == "resource" else "name"] = first
    return Native(lambda m, function: _add(kind, m, server, function, **settings))


def _mark(machine: Machine, first: Value = None, /, **settings: Value) -> Value:
    """fastmcp's free decorators only leave a note on the function."""
    if type(usual(first)) is not Function:
        return Native(lambda m, function: _mark(m, function, **{"name": first, **settings}))
    access.set_attribute(machine, first, "__fastmcp__", Object(settings))
    return first


def _component(
    kind: Kind, machine: Machine, cls: Class, fn: Value, name: Value = None, **settings: Value
) -> Object:
    offer = from_function(machine, kind, fn, {"name": name, **settings}, fastmcp=True)
    return _as_component(machine, cls, offer)


def _list_tools(machine: Machine, server: Value, *args: Value, **options: Value) -> Value:
    return access.values(_tool_table(machine, server))


def _construct(
    machine: Machine, instance: Object, name: Value = None, /, *args: Value, **settings: Value
) -> None:
    name = settings.get("name", name)
    instance.model = Server(name, first_wins=not _uses_fastmcp(instance))
    instance.fields["name"] = name
    for key in ("_mcp_server", "_lowlevel_server", "_tool_manager", "local_provider"):
        inner = instance.fields[key] = Object(cls=_LOW_LEVEL if "server" in key else instance.cls)
        inner.model = instance.model
    manager = instance.fields["_tool_manager"]
    manager.fields["_tools"] = Table()
    machine.events.append(
        Listing(*here(machine, instance.model), "tool", Native(_list_tools), [manager], _from_component)
    )
    for provider in access.elements(machine, settings.get("providers")).items:
        _mount(True, machine, instance, provider)
    for kind in KINDS:
        for item in access.elements(machine, settings.get(kind + "s")).items:
            _add(kind, machine, instance, item)
    if (lifespan := settings.get("lifespan")) is not None:
        machine.postponed.append(lambda: call(machine, lifespan, [instance]))


def _mount(live: bool, machine: Machine, parent: Value, /, *args: Value, **settings: Value) -> None:
    given = [*args, settings.get("server")]
    child = next(
        (usual(arg) for arg in given if type(usual(arg)) is Object or isinstance(arg, Unknown)), UNKNOWN
    )
    prefix = settings.get(
        "namespace", settings.get("prefix", next((arg for arg in args if usual(arg) is not child), None))
    )
    if type(child) is Object:
        renames = usual(settings.get("tool_names"))
        names = dict(renames.fields) if type(renames) is Table else {}
        machine.events.append(Mount(*here(machine, server_of(parent)), server_of(child), prefix, names, live))
    elif not (type(child) is Foreign and "Skill" in child.name):  # skills are resources
        register(machine, server_of(parent), Offer("tool", child))


def _generated(
    machine: Machine, cls: Class, offers: list[tuple[Offer, Gate]], settings: dict[str, Value]
) -> Object:
    instance = Object(cls=cls if type(cls) is Class else _FASTMCP)
    _construct(machine, instance, settings.get("name"))
    for offer, gate in offers:
        machine.gated(gate, register, machine, instance.model, offer)
    return instance


def _from_openapi(
    machine: Machine, cls: Class, openapi_spec: Value, *args: Value, **settings: Value
) -> Object:
    offers = operations(machine, openapi_spec)
    renames = usual(settings.get("mcp_names"))
    for offer, _ in offers:
        if isinstance(offer.name, str):
            name = renames.fields.get(offer.name) if isinstance(renames, Store) else None
            slug = re.sub(r"[\s\-.]+", "_", name if isinstance(name, str) else offer.name.partition("__")[0])
            offer.name = re.sub(r"_+", "_", re.sub(r"[^A-Za-z0-9_]", "", slug)).strip("_")[:56]
    return _generated(machine, cls, offers, settings)


def _unknowable(reason: Unknown, machine: Machine, cls: Value, *args: Value, **settings: Value) -> Object:
    return _generated(machine, cls, [(Offer("tool", reason), ())], settings)


def _disable(
    machine: Machine, server: Value, names: Value = None, tags: Value = None, **others: Value
) -> None:
    hidden = {"name": access.elements(machine, names).items, "tags": access.elements(machine, tags).items}
    for tool in access.values(_tool_table(machine, server)).items:
        offer = getattr(tool, "model", None)
        if offer and (offer.name in hidden["name"] or any(tag in hidden["tags"] for tag in offer.tags)):
            _remove(machine, server, offer.name)


def _from_tool(machine: Machine, cls: Class, tool: Value, **changes: Value) -> Object:
    offer = _from_component(machine, "tool", tool)
    offer.name, offer.description = (
        changes.get("name") or offer.name,
        changes.get("description") or offer.description,
    )
    if changes.get("transform_args") or changes.get("transform_fn"):
        offer.schema = UNKNOWN
    return _as_component(machine, cls, offer)


def _start(machine: Machine, server: Value, *args: Value, **settings: Value) -> Value:
    server_of(server).started = True
    return Foreign("starlette.Starlette()")


def _remove(machine: Machine, server: Value, name: Value) -> None:
    machine.events.append(Removal(*here(machine, server_of(server)), name))


def _listen(name: str, machine: Machine, server: Value, handler: Value, context: list[Value]) -> Value:
    where = here(machine, server_of(server))
    if name == "call_tool":

        def request(tool: Value, arguments: Value) -> list[Value]:
            return (
                [*context[:1], Object({"name": tool, "arguments": arguments})]
                if context
                else [tool, arguments]
            )

        machine.events.append(Dispatcher(*where, handler, request))
    else:
        machine.events.append(Listing(*where, _LISTS[name], handler, context, read_offer))
    return handler


def _construct_low_level(
    machine: Machine, instance: Object, name: Value = None, /, *args: Value, **settings: Value
) -> None:
    instance.model = Server(settings.get("name", name))
    machine.events.append(Event(*here(machine, instance.model)))
    for request in (*_LISTS, "call_tool"):
        if settings.get("on_" + request) is not None:
            _listen(request, machine, instance, settings["on_" + request], [UNKNOWN, None])


def _request_decorator(name: str, machine: Machine, server: Value, **settings: Value) -> Value:
    return Native(lambda m, handler: _listen(name, m, server, handler, []))


def _add_request_handler(machine: Machine, server: Value, method: Value, *args: Value) -> None:
    name = "_".join(reversed(method.split("/"))).replace("call_tools", "call_tool")
    if name in (*_LISTS, "call_tool"):
        _listen(name, machine, server, args[-1], [UNKNOWN, None])


_OFFICIAL = server_class(
    "MCPServer",
    {
        "__init__": _construct,
        **{kind: partial(_decorator, kind) for kind in KINDS},
        **{"add_" + kind: partial(_add, kind) for kind in KINDS},
        "add_template": partial(_add, "resource"),
        "remove_tool": _remove,
        **dict.fromkeys(_WAYS_TO_START.split(), _start),
        "list_tools": _list_tools,
        "get_tools": lambda machine, server: shallow_copy(machine, _tool_table(machine, server)),
        "get_tool": lambda machine, server, name: access.index(
            machine, _tool_table(machine, server), name, None
        ),
    },
)
_FASTMCP = server_class(
    "FastMCP",
    {
        "mount": partial(_mount, True),
        "disable": _disable,
        "add_provider": partial(_mount, True),
        "import_server": partial(_mount, False),
    },
    _OFFICIAL,
)
_FASTMCP.fields.update(
    from_openapi=Descriptor("class", Native(_from_openapi)),
    from_fastapi=Descriptor(
        "class", Native(partial(_unknowable, Unknown("lost", "the routes of a FastAPI app")))
    ),
    as_proxy=Descriptor("class", Native(partial(_unknowable, REMOTE))),
)
_LOW_LEVEL = server_class(
    "Server",
    {
        "__init__": _construct_low_level,
        "add_request_handler": _add_request_handler,
        **{name: partial(_request_decorator, name) for name in (*_LISTS, "call_tool")},
    },
)
_COMPONENT = server_class(
    "Component", {"__init__": lambda machine, instance, **fields: instance.fields.update(fields)}
)

_COMPONENT.fields["from_tool"] = Descriptor("class", Native(_from_tool))

LIBRARY.add(_OFFICIAL, "mcp.*.FastMCP", "mcp.*.MCPServer")
LIBRARY.add(_FASTMCP, "fastmcp.*.FastMCP")
LIBRARY.add(_LOW_LEVEL, "mcp.*.Server")
LIBRARY.add(
    Native(partial(_unknowable, REMOTE)),
    "fastmcp.*.create_proxy",
    "fastmcp.*.FastMCPProxy",
    "fastmcp.*.ProxyProvider",
)
LIBRARY.add(
    Native(lambda m, *args, **settings: _from_openapi(m, _FASTMCP, *args, **settings)),
    "fastmcp.*.FastMCPOpenAPI",
    "fastmcp.*.OpenAPIProvider",
)
LIBRARY.add(
    Native(partial(_unknowable, Unknown("lost", "the routes of a FastAPI app"))), "fastapi_mcp.*.FastApiMCP"
)
LIBRARY.add(Native(_mark), "fastmcp.tools.tool", "fastmcp.tools.function_tool.tool", "fastmcp.prompts.prompt")
for _kind in KINDS:
    _class = Class(
        _kind.title(),
        [_COMPONENT],
        {"from_function": Descriptor("class", Native(partial(_component, _kind)))},
    )
    LIBRARY.add(_class, f"fastmcp.*.{_kind.title()}", f"fastmcp.*.Function{_kind.title()}")
    LIBRARY.add(
        _class,
        f"mcp.server.fastmcp.{_kind}s.{_kind.title()}",
        f"mcp.server.fastmcp.{_kind}s.base.{_kind.title()}",
    )
    LIBRARY.add(
        _class,
        f"mcp.server.mcpserver.{_kind}s.{_kind.title()}",
        f"mcp.server.mcpserver.{_kind}s.base.{_kind.title()}",
    )


_REGISTRARS = frozenset({*KINDS, *("add_" + kind for kind in KINDS)})


def _stand_in(machine: Machine, method: str) -> Class | None:
    return _FASTMCP if method in _REGISTRARS else None


FAMILY = Family(
    lambda: Python(LIBRARY),
    frozenset({"FastMCP", "MCPServer", "Server", "FastApiMCP", "create_proxy", "from_openapi", "as_proxy"}),
    _REGISTRARS | {"list_tools", "import_server", "mount"},
    _stand_in,
)
