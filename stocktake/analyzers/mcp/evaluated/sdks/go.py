"""The official Go SDK, `mark3labs/mcp-go` and `metoro-io/mcp-golang`."""

from functools import partial

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.calls import arguments, call
from stocktake.analyzers.evaluation.control import loop
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.files import parse_data
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import (
    UNKNOWN,
    Class,
    Native,
    Object,
    Sequence,
    Store,
    Table,
    Value,
    usual,
)
from stocktake.analyzers.languages.go.library.builtins import Generic
from stocktake.analyzers.languages.go.library.dialect import Go
from stocktake.analyzers.languages.go.library.types import is_struct, pointed_at, struct_schema
from stocktake.analyzers.mcp.evaluated.declarations import member, read_offer
from stocktake.analyzers.mcp.evaluated.handlers import functions_in
from stocktake.analyzers.mcp.evaluated.registry import Event, Kind, Offer, Server, here, register
from stocktake.analyzers.mcp.evaluated.sdks.sdk import Family, assumed_server, server_class, server_of

LIBRARY = Library()
_OFFICIAL = "modelcontextprotocol/go-sdk/mcp."
_MARK3 = "mark3labs/mcp-go/mcp."
_KINDS: dict[str, Kind] = {
    "Tool": "tool",
    "Prompt": "prompt",
    "Resource": "resource",
    "ResourceTemplate": "resource",
}


def _inferred_schema(machine: Machine, handler: Value) -> Value:
    """From the struct that a typed handler takes, which is what reflection would find."""
    for function in functions_in(handler):
        parameters = function.node.body.get().parameters["__class__" in function.scope.fields :]
        kinds = [
            pointed_at(machine.run_in(function.scope, p.annotation)) for p in parameters[-1:] if p.annotation
        ]
        if kinds and is_struct(kinds[0]):
            return struct_schema(machine, kinds[0], _only_tagged_are_required(machine))
    return None


def _only_tagged_are_required(machine: Machine) -> bool:
    """A setting of `invopop/jsonschema`'s reflector."""
    return machine.view.is_used_with("invopop", "RequiredFromJSONSchemaTags")


def _add(kind: Kind, machine: Machine, server: Value, record: Value, handler: Value = None) -> None:
    offer = read_offer(machine, kind, record)
    offer.handler = handler
    if kind == "tool":
        raw = usual(member(machine, record, "RawInputSchema"))
        schema = usual(offer.schema if raw is None else raw)
        offer.schema = parse_data(machine, schema, "JSON") if isinstance(schema, str) else schema
        if not isinstance(usual(member(machine, offer.schema, "properties")), Store) or _is_reflected(
            machine, offer.schema
        ):
            offer.schema = _inferred_schema(machine, handler) or offer.schema
    register(machine, server_of(server if type(usual(server)) is Object else assumed_server(_SERVER)), offer)


def _is_reflected(machine: Machine, schema: Value) -> bool:
    properties = usual(member(machine, schema, "properties"))
    return properties.rest is not None and not properties.fields


def _add_pairs(kind: Kind, machine: Machine, server: Value, *pairs: Value) -> None:
    def add(pair: Value) -> None:
        _add(kind, machine, server, member(machine, pair, kind), member(machine, pair, "handler"))

    loop(machine, arguments(machine, pairs), add)


def _register_by_name(
    kind: Kind, machine: Machine, server: Value, name: Value, description: Value, handler: Value
) -> None:
    schema = struct_schema(machine, _argument_of(machine, handler), only_tagged=True)
    register(machine, server_of(server), Offer(kind, name, description, schema, handler))


def _argument_of(machine: Machine, handler: Value) -> Value:
    function = next(functions_in(handler), None)
    annotation = function and function.node.body.get().parameters[-1].annotation
    return machine.run_in(function.scope, annotation) if function and annotation else None


_SERVER = server_class(
    "Server",
    {
        **{"Add" + name: partial(_add, kind) for name, kind in _KINDS.items()},
        **{
            f"{verb}{name}s": partial(_add_pairs, kind)
            for name, kind in _KINDS.items()
            for verb in ("Add", "Set")
        },
        "RegisterTool": partial(_register_by_name, "tool"),
        "RegisterPrompt": partial(_register_by_name, "prompt"),
    },
)


@LIBRARY.function(
    _OFFICIAL + "NewServer", "mark3labs/mcp-go/server.NewMCPServer", "metoro-io/mcp-golang.NewServer"
)
def _new_server(machine: Machine, first: Value, *rest: Value) -> Value:
    instance = Object(cls=_SERVER)
    instance.model = Server(first if isinstance(usual(first), str) else member(machine, first, "name"))
    machine.events.append(Event(*here(machine, instance.model)))
    return instance


LIBRARY.add(Native(partial(_add, "tool")), _OFFICIAL + "AddTool")
for _package in ("google/jsonschema-go/jsonschema", "modelcontextprotocol/go-sdk/jsonschema"):
    LIBRARY.add(
        Generic(lambda m, kind, *_: Sequence([struct_schema(m, kind), None], "tuple")), _package + ".For"
    )


def _declare(fields: dict[str, Value], machine: Machine, options: tuple[Value, ...]) -> Object:
    """mcp-go builds each record by applying its options to it."""
    record = Object(fields, machine.site)
    for option in options:
        call(machine, option, [record])
    machine.watcher.made(record)
    return record


@LIBRARY.function(_MARK3 + "NewTool")
def _new_tool(machine: Machine, name: Value, *options: Value) -> Value:
    schema = Object({"Type": "object", "Properties": Table(), "Required": Sequence()})
    if any(option is UNKNOWN for option in options):
        schema.fields["Properties"].rest = UNKNOWN
    return _declare({"Name": name, "InputSchema": schema, "Annotations": Object()}, machine, options)


@LIBRARY.function(_MARK3 + "NewToolWithRawSchema")
def _new_raw_tool(machine: Machine, name: Value, description: Value, schema: Value) -> Value:
    return _declare({"Name": name, "Description": description, "RawInputSchema": schema}, machine, ())


LIBRARY.add(
    Native(lambda m, name, *options: _declare({"Name": name, "Arguments": Sequence()}, m, options)),
    _MARK3 + "NewPrompt",
)
LIBRARY.add(
    Native(lambda m, uri, name, *options: _declare({"URI": uri, "Name": name}, m, options)),
    _MARK3 + "NewResource",
    _MARK3 + "NewResourceTemplate",
)


def _setter(*path: str) -> Native:
    def apply(value: Value, machine: Machine, record: Value) -> None:
        owner = member(machine, record, path[0]) if len(path) > 1 else record
        access.set_attribute(machine, owner, path[-1], value)

    return Native(lambda machine, value=True: Native(partial(apply, value)))


def _with_parameter(kind: str | None, machine: Machine, name: Value, *options: Value) -> Value:
    details = _declare({"type": kind}, machine, options)
    required = details.fields.pop("required", False) is True

    def apply(machine: Machine, record: Value) -> None:
        if (arguments := member(machine, record, "Arguments")) is not None:
            machine.append(arguments, Object({"name": name, "required": required}))
            return
        schema = member(machine, record, "InputSchema")
        access.set_index(machine, member(machine, schema, "Properties"), name, details)
        if required:
            machine.append(usual(member(machine, schema, "Required")), name)

    return Native(apply)


for _name in ("String", "Number", "Integer", "Boolean", "Array", "Object", "Any", "Argument"):
    LIBRARY.add(
        Native(partial(_with_parameter, None if _name in ("Any", "Argument") else _name.lower())),
        f"{_MARK3}With{_name}",
    )
for _name in ("", "Prompt", "Resource", "Template"):
    LIBRARY.add(_setter("Description"), f"{_MARK3}With{_name}Description")
for _name in ("ReadOnlyHint", "DestructiveHint", "IdempotentHint", "OpenWorldHint", "Title"):
    LIBRARY.add(_setter("Annotations", _name), f"{_MARK3}With{_name}Annotation")
LIBRARY.add(_setter("Annotations"), _MARK3 + "WithToolAnnotation")
LIBRARY.add(_setter("RawInputSchema"), _MARK3 + "WithRawInputSchema")
LIBRARY.add(_setter("required"), _MARK3 + "Required", _MARK3 + "RequiredArgument")
LIBRARY.add(_setter("default"), *(f"{_MARK3}Default{name}" for name in ("String", "Number", "Bool")))
LIBRARY.add(Native(lambda machine, value: value), _MARK3 + "ToBoolPtr", "google/jsonschema-go/jsonschema.Ptr")
LIBRARY.add(
    Generic(lambda m, kind: call(m, _setter("RawInputSchema"), [struct_schema(m, kind)])),
    _MARK3 + "WithInputSchema",
)

_REGISTRARS = frozenset(_SERVER.fields)


def _stand_in(machine: Machine, method: str) -> Class | None:
    return _SERVER if method in _REGISTRARS else None


FAMILY = Family(lambda: Go(LIBRARY), frozenset({"NewServer", "NewMCPServer"}), _REGISTRARS, _stand_in)
