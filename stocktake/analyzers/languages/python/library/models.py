"""Classes that declare their fields: pydantic models, settings, dataclasses and typed dicts."""

from typing import NamedTuple

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import CONSTANTS, update
from stocktake.analyzers.evaluation.plain import deep_copy, shallow_copy
from stocktake.analyzers.evaluation.values import (
    MISSING,
    UNKNOWN,
    Class,
    Descriptor,
    Foreign,
    Native,
    Object,
    Sequence,
    Table,
    Unknown,
    Value,
    settable,
    usual,
)
from stocktake.analyzers.languages.python.library.builtins import ELLIPSIS

LIBRARY = Library()
_COMPOUND = ("Annotated[]", "Union[]", "Optional[]", "Required[]", "NotRequired[]")
_JSON_TYPES = {
    **dict.fromkeys(
        ("str", "bytes", "path", "anyurl", "httpurl", "datetime", "date", "uuid", "emailstr"), "string"
    ),
    **dict.fromkeys(("list", "tuple", "set", "frozenset", "sequence", "iterable"), "array"),
    **dict.fromkeys(("dict", "mapping"), "object"),
    "int": "integer",
    "float": "number",
    "bool": "boolean",
}


class Declared(NamedTuple):
    """A field or a parameter, read as pydantic reads it."""

    name: str
    annotation: Value
    default: Value  # MISSING if there is none; may be a call of `Field`

    @property
    def _markers(self) -> list[Foreign]:
        given = [self.default, *type_parts(self.annotation)]
        return [
            part
            for part in given
            if type(part) is Foreign and part.name in ("Field()", "field()", "FieldInfo()")
        ]

    def setting(self, name: str) -> Value:
        return next((marker.fields[name] for marker in self._markers if name in marker.fields), MISSING)

    @property
    def wire_name(self) -> str:
        aliases = (usual(self.setting(name)) for name in ("validation_alias", "alias"))
        return next((alias for alias in aliases if isinstance(alias, str)), self.name)

    @property
    def value(self) -> Value:
        markers = self._markers
        given = [] if self.default in markers else [self.default]
        given += [
            marker.args[0] if marker.args else marker.fields.get("default", MISSING) for marker in markers
        ]
        return next((value for value in given if value is not MISSING and value is not ELLIPSIS), MISSING)

    @property
    def required(self) -> bool:
        return self.value is MISSING and self.setting("default_factory") is MISSING

    def schema(self) -> Table:
        schema = Table()
        if kind := json_type(self.annotation):
            schema.fields["type"] = kind
        if isinstance(self.value, CONSTANTS):
            schema.fields["default"] = self.value
        if (description := self.setting("description")) is not MISSING:
            schema.fields["description"] = description
        return schema


def type_parts(annotation: Value) -> list[Value]:
    """The members of a union, with what `Annotated` adds to them."""
    parts, pending, seen = [], [annotation], set()
    while pending:
        part = usual(pending.pop())
        if type(part) is not Foreign or part.name not in _COMPOUND:
            parts.append(part)
        elif part not in seen:
            seen.add(part)
            pending += reversed(part.args)
    return parts


def json_type(annotation: Value) -> str | None:
    kinds = {kind for part in type_parts(annotation) if (kind := _json_type(part))}
    return " | ".join(sorted(kinds)) or None


def _json_type(part: Value) -> str | None:
    if type(part) is Class:
        if "__members__" in part.fields:
            return _constant_type(next(iter(part.fields["__members__"].fields.values()), None))
        return "object" if part.scope is not None else _JSON_TYPES.get(part.name.lower())
    if type(part) is not Foreign:
        return None
    if part.name == "Literal[]":
        return _constant_type(part.args[0])
    return _JSON_TYPES.get(part.name.removesuffix("[]").lower())


def _constant_type(value: Value) -> str | None:
    return "string" if isinstance(value, str) else _JSON_TYPES.get(type(value).__name__)


def fields_of(machine: Machine, cls: Class) -> list[Declared]:
    found: dict[str, Declared] = {}
    for ancestor in reversed(cls.lineage):
        if "%fields" not in ancestor.fields and ancestor.scope is not None:
            scope = ancestor.scope.parent or ancestor.scope
            ancestor.fields["%fields"] = [
                Declared(
                    field.name,
                    machine.run_in(scope, field.annotation),
                    ancestor.fields.get(field.name, MISSING),
                )
                for field in ancestor.declared
            ]
        found.update((field.name, field) for field in ancestor.fields.get("%fields", ()))
    return [
        field
        for field in found.values()
        if field.name != "model_config"
        and not (type(field.annotation) is Foreign and "ClassVar" in field.annotation.name)
    ]


def object_schema(fields: list[Declared]) -> Table:
    properties = Table({field.wire_name: field.schema() for field in fields})
    required = Sequence(field.wire_name for field in fields if field.required)
    return Table({"type": "object", "properties": properties, "required": required})


def _model_schema(machine: Machine, cls: Class, *args: Value, **keywords: Value) -> Table:
    schema = object_schema([field for field in fields_of(machine, cls) if not field.name.startswith("_")])
    schema.fields["title"] = cls.name
    if "__doc__" in cls.fields:
        schema.fields["description"] = cls.fields["__doc__"]
    if cls.open:
        schema.fields["properties"].rest = UNKNOWN
    return schema


def _initialise(machine: Machine, instance: Object, /, *args: Value, **keywords: Value) -> None:
    assert instance.cls is not None
    fields = fields_of(machine, instance.cls)
    keywords.update(zip((field.name for field in fields), args, strict=False))
    for field in fields:
        value = keywords.pop(field.name, keywords.pop(field.wire_name, MISSING))
        if value is MISSING:
            factory = field.setting("default_factory")
            value = field.value if factory is MISSING else call(machine, factory, [])
            if _SETTINGS in instance.cls.lineage:
                value = settable(value)
        instance.fields[field.name] = UNKNOWN if value is MISSING else value
    instance.fields.update(keywords)
    if instance.cls.find("__post_init__") is not MISSING:
        call(machine, access.attribute(machine, instance, "__post_init__"), [])


def _validate(machine: Machine, cls: Class, data: Value, **keywords: Value) -> Value:
    data = usual(data)
    return data if type(data) is not Table else call(machine, cls, [], dict(data.fields))


def _changed(machine: Machine, instance: Value, /, **changes: Value) -> Value:
    copy = shallow_copy(machine, instance)
    if not isinstance(copy, Unknown):
        update(machine, usual(copy), Table(changes))
    return copy


_INITIALISE = Native(_initialise)
_DUMP = Native(lambda machine, instance, **keywords: deep_copy(machine, Table(instance.fields)))
_MODEL = Class(
    "BaseModel",
    fields={
        "__init__": _INITIALISE,
        "model_json_schema": Descriptor("class", Native(_model_schema)),
        "schema": Descriptor("class", Native(_model_schema)),
        "model_validate": Descriptor("class", Native(_validate)),
        "model_dump": _DUMP,
        "model_copy": Native(
            lambda m, instance, update=None, deep=False: _changed(m, instance, **(update or Table()).fields)
        ),
    },
)
_SETTINGS = Class("BaseSettings", [_MODEL])
LIBRARY.add(_MODEL, "pydantic.*.BaseModel")
LIBRARY.add(_SETTINGS, "pydantic_settings.*.BaseSettings", "pydantic.*.BaseSettings")
NAMED_TUPLE = Class(
    "NamedTuple",
    fields={
        "__init__": _INITIALISE,
        "__getitem__": Native(lambda machine, row, at: list(row.fields.values())[at]),
        "__iter__": Native(lambda machine, row: access.values(row)),
    },
)
LIBRARY.add(NAMED_TUPLE, "typing.NamedTuple")
LIBRARY.add(
    Class(
        "TypedDict", fields={"%new": Native(lambda machine, _, /, **keywords: Table(keywords, machine.site))}
    ),
    "typing.TypedDict",
    "typing_extensions.TypedDict",
)
LIBRARY.add(_DUMP, "dataclasses.asdict")
LIBRARY.add(Native(_changed), "dataclasses.replace")


@LIBRARY.function(
    "dataclasses.dataclass", "pydantic.*.dataclass", "attrs.define", "attrs.frozen", "attr.define"
)
def _dataclass(machine: Machine, cls: Value = None, **options: Value) -> Value:
    if cls is None:
        return Native(_dataclass)
    cls.fields.setdefault("__init__", _INITIALISE)
    return cls


@LIBRARY.function("pydantic.*.create_model")
def _create_model(machine: Machine, name: Value, /, __base__: Value = None, **members: Value) -> Class:
    cls = Class(name if isinstance(name, str) else "", [__base__ or _MODEL])
    cls.fields["%fields"] = [
        Declared(key, *value.items) if type(value) is Sequence else Declared(key, value, MISSING)
        for key, value in members.items()
        if not key.startswith("__")
    ]
    return cls


@LIBRARY.function("pydantic.*.TypeAdapter")
def _type_adapter(machine: Machine, cls: Value) -> Value:
    return Object({"json_schema": Native(lambda m, **keywords: _model_schema(m, cls))})
