"""zod, as far as it decides a tool's parameters: which there are, their types, and which are required."""

from collections.abc import Callable
from copy import copy

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import CONSTANTS, over_options, truth, update
from stocktake.analyzers.evaluation.plain import method
from stocktake.analyzers.evaluation.values import (
    MISSING,
    PROBABLY_NOT,
    UNKNOWN,
    Foreign,
    Function,
    Model,
    Native,
    Object,
    Sequence,
    Store,
    Value,
    doubt_in,
    options,
    settable,
    usual,
)

LIBRARY = Library()
_TYPES = {
    **{name: name for name in ("string", "number", "boolean", "array", "object")},
    **dict.fromkeys(("enum", "nativeEnum", "url", "email", "uuid", "date", "datetime"), "string"),
    **dict.fromkeys(("record", "strictObject", "looseObject"), "object"),
    **dict.fromkeys(("int", "bigint"), "integer"),
    "tuple": "array",
}


class Schema(Model):
    def __init__(self, kind: str, shape: Value = None, choices: Value = None) -> None:
        self.kind = kind
        self.type = _TYPES.get(kind)
        self.shape = shape
        self.choices = choices
        self.optional = kind in ("any", "unknown", "undefined", "void")
        self.default: Value = MISSING
        self.description: Value = None

    def changed(self, **changes: Value) -> Schema:
        other = copy(self)
        vars(other).update(changes)
        return other

    def attribute(self, machine: Machine, name: str) -> Value:
        if name in ("shape", "description"):
            return getattr(self, name)
        if name == "options":
            return UNKNOWN if self.choices is None else self.choices
        if name in ("_def", "_zod", "def", "~standard"):
            return Foreign("zod.Definition")
        if name in ("then", "type", "properties", "jsonSchema", "inputSchema", "name"):
            return None
        # Most methods only add a check on the value.
        return method(_METHODS.get(name, lambda machine, schema, *args: schema), self)

    def operate(self, operator: str, other: Value) -> Value:
        wanted = other.name if type(other) is Foreign else ""
        if operator != "instanceof" or not wanted:
            return PROBABLY_NOT
        outermost = "optional" if self.optional else self.kind
        return wanted.lower() in (
            "zodtype",
            "zod" + (outermost if self.default is MISSING else "default").lower(),
        )


def _reshaped(schema: Schema, change: Callable[[Object], object]) -> Schema:
    shape = Object()
    for option in options(schema.shape):
        if isinstance(option, Store):
            shape.fields.update(option.fields)
            shape.gates.update(option.gates)
        shape.rest = shape.rest or doubt_in(option) or getattr(option, "rest", None)
    change(shape)
    return schema.changed(shape=shape)


def _extend(machine: Machine, schema: Schema, more: Value) -> Schema:
    more = over_options(lambda option: option.shape if type(option) is Schema else option, more)
    return _reshaped(schema, lambda shape: update(machine, shape, more))


def _select(keep: bool, machine: Machine, schema: Schema, mask: Value) -> Schema:
    """A key that the mask may or may not hold is taken as default settings would have it."""

    def change(shape: Object) -> None:
        for key in list(shape.fields):
            marked = options(access.index(machine, mask, key))[0]
            if bool(truth(machine, marked)) != keep:
                del shape.fields[key]

    return _reshaped(schema, change)


def _set_optional(optional: bool, machine: Machine, schema: Schema, mask: Value = None) -> Schema:
    def change(shape: Object) -> None:
        for key, field in shape.fields.items():
            if type(usual(field)) is Schema and (mask is None or key in usual(mask).fields):
                shape.fields[key] = usual(field).changed(optional=optional)

    return _reshaped(schema, change)


def _parse(machine: Machine, schema: Schema, data: Value = None, *args: Value) -> Value:
    """Settings that are checked by a schema take its defaults."""
    if doubt_in(data) and schema.shape is None:
        return data if schema.default is MISSING else settable(schema.default)
    if not isinstance(schema.shape, Store):
        return over_options(
            lambda given: schema.default if given is None and schema.default is not MISSING else given, data
        )
    machine.spend(10)
    parsed = Object()
    parsed.rest = doubt_in(usual(data))
    for key, field in schema.shape.fields.items():
        given = access.index(machine, data, key)
        parsed.fields[key] = _parse(machine, field, given) if type(field) is Schema else given
    return parsed


def _default(machine: Machine, schema: Schema, value: Value = None) -> Schema:
    return schema.changed(
        optional=True, default=call(machine, value, []) if type(value) is Function else value
    )


def to_json_schema(machine: Machine, schema: Value, *args: Value) -> Value:
    schema = usual(schema)
    if type(schema) is not Schema:
        return doubt_in(schema) or UNKNOWN
    machine.spend(3)
    result = Object({"type": schema.type} if schema.type else {})
    if schema.description is not None:
        result.fields["description"] = schema.description
    if isinstance(schema.default, CONSTANTS):
        result.fields["default"] = schema.default
    if schema.shape is not None:
        result.fields.update(shape_to_json_schema(machine, schema.shape).fields)
    elif schema.kind in ("union", "discriminatedUnion", "custom", "lazy"):
        result.rest = UNKNOWN
    return result


def _own_json_schema(machine: Machine, schema: Value, settings: Value = None) -> Value:
    """zod 4 describes the parsed value unless told otherwise, and in that a default is always there."""
    result, shape = to_json_schema(machine, schema), getattr(usual(schema), "shape", None)
    if isinstance(shape, Store) and access.attribute(machine, settings, "io") != "input":
        filled = (
            key
            for key, field in shape.fields.items()
            if getattr(usual(field), "default", MISSING) is not MISSING
        )
        result.fields["required"].items += filled
    return result


def shape_to_json_schema(machine: Machine, shape: Value) -> Object:
    merged, properties, required = Object(), Object(), Sequence()
    update(machine, merged, shape)
    properties.rest, properties.gates = merged.rest, merged.gates
    for key, field in merged.fields.items():
        if usual(field) is not None:
            properties.fields[key] = to_json_schema(machine, field)
            if not getattr(usual(field), "optional", _looks_optional(usual(field))):
                required.add(key)
    return Object({"type": "object", "properties": properties, "required": required})


def json_schema(machine: Machine, given: Value) -> Value:
    """From a zod object, a shape of zod fields, or JSON Schema."""
    value = usual(given)
    if type(value) is Schema:
        return to_json_schema(machine, value)
    if type(value) is Foreign and value.args and isinstance(usual(value.args[0]), (Store, Schema)):
        return json_schema(machine, value.args[0])  # another library's wrapper, or its own `object(…)`
    if not isinstance(value, Store) or isinstance(usual(value.fields.get("type")), str):
        return value
    return shape_to_json_schema(machine, given)


def _looks_optional(field: Value) -> bool:
    """A schema from another package is known only by the calls made on it here."""
    return type(field) is Foreign and any(
        word in field.path.lower() for word in ("optional()", "default()", "nullish()")
    )


_METHODS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(
        ("optional", "nullish", "catch"), lambda machine, schema, *_: schema.changed(optional=True)
    ),
    **dict.fromkeys(("default", "prefault"), _default),
    **dict.fromkeys(("extend", "safeExtend", "merge", "and"), _extend),
    **dict.fromkeys(
        ("unwrap", "nonoptional", "removeDefault"),
        lambda m, schema: schema.changed(optional=False, default=MISSING),
    ),
    **dict.fromkeys(("parse", "parseAsync"), _parse),
    "safeParse": lambda m, schema, data: Object(
        {"success": settable(True), "data": _parse(m, schema, data), "error": UNKNOWN}
    ),
    "describe": lambda machine, schema, text: schema.changed(description=text),
    "int": lambda machine, schema, *_: schema.changed(type="integer"),
    "array": lambda machine, schema: Schema("array"),
    "or": lambda machine, schema, other: Schema("union").changed(optional=schema.optional),
    "isOptional": lambda machine, schema: schema.optional,
    "pick": lambda *args: _select(True, *args),
    "omit": lambda *args: _select(False, *args),
    "partial": lambda *args: _set_optional(True, *args),
    "required": lambda *args: _set_optional(False, *args),
    "toJSONSchema": _own_json_schema,
}


def _make(kind: str, machine: Machine, *args: Value) -> Value:
    if kind in ("object", "strictObject", "looseObject"):
        return Schema("object", args[0] if args else Object())
    if kind in ("preprocess", "optional", "nullish", "nullable", "lazy", "pipe"):
        inner = call(machine, args[0], []) if kind == "lazy" else args[1 if kind == "preprocess" else 0]
        return (
            call(machine, access.attribute(machine, inner, kind), [])
            if kind.startswith(("opt", "null"))
            else inner
        )
    if kind == "intersection":
        return _extend(machine, *args[:2])
    if kind == "toJSONSchema":
        return _own_json_schema(machine, *args)
    return Schema(kind, choices=args[0] if kind in ("enum", "union", "literal") else None)


class _Zod(Model):
    def attribute(self, machine: Machine, name: str) -> Value:
        if name in ("z", "default", "coerce", "iso"):
            return self
        if name.startswith("Zod"):
            return Foreign("zod." + name)
        return Native(lambda m, *args: _make(name, m, *args))

    def index(self, machine: Machine, key: Value) -> Value:
        return self.attribute(machine, key) if isinstance(key, str) else UNKNOWN


def recognise_copy(namespace: Value) -> None:
    """A bundler copies zod into the program, but keeps the names that it exports."""
    if type(namespace) is Object and "ZodObject" in namespace.fields and "object" in namespace.fields:
        namespace.model = LIBRARY.models["zod"]


LIBRARY.add(_Zod(), "zod")
LIBRARY.add(Native(to_json_schema), "zod-to-json-schema.default", "zod-to-json-schema.zodToJsonSchema")
