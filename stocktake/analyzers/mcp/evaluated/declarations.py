"""Reading a declaration in the protocol's own form, whichever language or library holds it."""

import json

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.calls import MISUSE
from stocktake.analyzers.evaluation.machine import Machine, OutOfSteps
from stocktake.analyzers.evaluation.operators import CONSTANTS
from stocktake.analyzers.evaluation.values import (
    EXHAUSTED,
    HOLES,
    MISSING,
    Foreign,
    Object,
    Sequence,
    Store,
    Table,
    Unknown,
    Value,
    doubt_in,
    holds_by_default,
    options,
    usual,
)
from stocktake.analyzers.findings import Param
from stocktake.analyzers.mcp.evaluated.registry import Kind, Offer
from stocktake.analyzers.mcp.surface import HINTS

SCHEMA_KEYS = ("inputSchema", "input_schema", "InputSchema", "RawInputSchema")
_STEPS_A_GETTER = 100_000
_FAILURES: tuple[type[Exception], ...] = (OutOfSteps, RecursionError, *MISUSE)
_ELLIPSES = str.maketrans(dict.fromkeys(HOLES, "…"))


def member(machine: Machine, owner: Value, *names: str) -> Value:
    """The first of these members that a record has, as spelled or as Go would spell it; else None."""
    owner = usual(owner)
    if type(owner) is not Foreign and not isinstance(owner, Store):
        return owner if isinstance(owner, Unknown) else None
    for name in (spelling for each in names for spelling in (each, each[0].upper() + each[1:])):
        if type(owner) is Object and (
            name in owner.fields or (owner.cls and owner.cls.find(name) is not MISSING)
        ):
            return _read(machine, owner, name)
        if name in owner.fields:
            return access.forced(owner.fields[name])
    return None


def _read(machine: Machine, owner: Object, name: str) -> Value:
    """A getter runs code. It is read after the search too, when there may be no budget left."""
    limit, machine.step_limit = machine.step_limit, machine.steps + _STEPS_A_GETTER
    try:
        return access.attribute(machine, owner, name)
    except _FAILURES:
        return EXHAUSTED
    finally:
        machine.step_limit = limit


def read_offer(machine: Machine, kind: Kind, record: Value) -> Offer:
    name = member(
        machine,
        record,
        *(("uri", "uriTemplate", "uri_template", "URI", "URITemplate") if kind == "resource" else ("name",)),
    )
    offer = Offer(
        kind,
        _or_doubt(name, record),
        member(machine, record, "description"),
        declared=getattr(record, "site", None),
    )
    if kind == "tool":
        offer.schema = member(machine, record, *SCHEMA_KEYS)
        offer.annotations = member(machine, record, "annotations")
    elif kind == "prompt":
        offer.schema = _arguments_schema(machine, member(machine, record, "arguments"))
    else:
        offer.title = member(machine, record, "name")
    return offer


def _or_doubt(name: Value, record: Value) -> Value:
    return name if name is not None else doubt_in(record) or getattr(record, "rest", None)


def _arguments_schema(machine: Machine, arguments: Value) -> Table:
    listed = [
        (usual(member(machine, item, "name")), item) for item in access.elements(machine, arguments).items
    ]
    required = Sequence(name for name, item in listed if member(machine, item, "required") is True)
    return Table({"properties": Table({name: None for name, _ in listed}), "required": required})


def shown(value: Value) -> str | None:
    """Text as default settings give it, with an ellipsis for each part that is not known."""
    choices = options(value)
    text = next(
        (
            option
            for option in choices
            if isinstance(option, str) and option.translate(_ELLIPSES).strip("… .")
        ),
        None,
    )
    if text is None:
        return "" if choices == [""] else None
    return printable(text.translate(_ELLIPSES))


def printable(text: str) -> str:
    """Plain text, without the halves of characters that an escape can spell."""
    return text.encode(errors="replace").decode()


def params_of(machine: Machine, schema: Value) -> tuple[list[Param], bool]:
    """The parameters, and whether those are all."""
    schema = usual(schema)
    properties = usual(member(machine, schema, "properties"))
    if properties is None:
        return [], schema is None or (isinstance(schema, Store) and schema.rest is None)
    if not isinstance(properties, Store):
        return [], False
    listed = access.elements(machine, usual(member(machine, schema, "required")))
    required = {name for name, gate in listed.entries() if isinstance(name, str) and holds_by_default(gate)}
    params = [
        Param(printable(name), name in required, shown(member(machine, details, "type")), _default(details))
        for name, details in properties.fields.items()
        if isinstance(name, str) and holds_by_default(properties.gates.get(name, ()))
    ]
    return params, properties.rest is None and len(params) == len(properties.fields)


def _default(details: Value) -> str | None:
    value = usual(details).fields.get("default", MISSING) if isinstance(usual(details), Store) else MISSING
    return (
        printable(json.dumps(value, ensure_ascii=False))
        if isinstance(value, CONSTANTS) and not doubt_in(value)
        else None
    )


def annotations_of(value: Value) -> dict[str, bool | str]:
    """Only what is the same in every configuration."""
    record = usual(value)
    fields = record.fields if type(record) is Foreign or isinstance(record, Store) else {}
    given = {str(name).replace("_", "").lower(): value for name, value in fields.items()}
    found = {hint: given.get(hint.lower()) for hint in (*HINTS, "title")}
    return {
        hint: printable(value) if isinstance(value, str) else value
        for hint, value in found.items()
        if isinstance(value, (bool, str)) and not doubt_in(value)
    }
