"""How the Python SDKs read a function: its name, its description, and the parameters that a client sees."""

import inspect
import re
from collections.abc import Callable

lazy from packaging.specifiers import InvalidSpecifier, SpecifierSet

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import over_options
from stocktake.analyzers.evaluation.values import (
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Foreign,
    Function,
    Native,
    Object,
    Value,
    join,
    options,
    usual,
)
from stocktake.analyzers.languages.python.library.models import Declared, object_schema, type_parts
from stocktake.analyzers.languages.python.library.reflection import declared_parameters
from stocktake.analyzers.mcp.evaluated.registry import (
    Kind,
    Offer,
)

LIBRARY = Library()
_INJECTED = re.compile(r"(Depends|Resolve|Current\w+|Progress|TokenClaim)\(\)")
_ARGUMENTS_SECTION = re.compile(
    r"^[ \t]*(Args:|Arguments:|Parameters:|Parameters\n\s*-{3,}|:param )", re.MULTILINE
)
_ANY_SECTION = re.compile(
    _ARGUMENTS_SECTION.pattern + r"|^[ \t]*(Returns|Raises|Yields|Examples?):\n", re.MULTILINE
)


def _is_hidden(parameter: Declared) -> bool:
    """The SDK fills it in, so a client never sees it."""
    for part in (*type_parts(parameter.annotation), parameter.default):
        bases = [base for cls in part.lineage for base in cls.bases] if type(part) is Class else [part]
        for base in bases:
            if type(base) is Foreign and (
                re.search(r"(^|\.)Context(\[\])?$", base.path) or _INJECTED.fullmatch(base.name)
            ):
                return True
    return False


def _fastmcp_major(machine: Machine) -> int:
    """The newest that the project allows, which is what an install would take."""
    wanted = (
        need
        for manifest in machine.view.manifests()
        for need in manifest.dependencies
        if need.name == "fastmcp"
    )
    version = next((need.version or "" for need in wanted), "")
    pinned = re.match(r"(?:==|~=|\^|~)?\s*(\d+)", version)
    try:
        return (
            int(pinned[1])
            if pinned
            else next(
                (
                    n
                    for n in (4, 3)
                    if f"{n}.0.99" in SpecifierSet(version) or f"{n}.99" in SpecifierSet(version)
                ),
                2,
            )
        )
    except InvalidSpecifier:
        return 4


def _docstring(machine: Machine, function: Value, fastmcp: bool) -> Value:
    def tidy(doc: Value) -> Value:
        if not isinstance(doc, str):
            return doc
        major = _fastmcp_major(machine) if fastmcp else 0
        section = _ANY_SECTION if major > 3 or _ARGUMENTS_SECTION.search(doc) else _ARGUMENTS_SECTION
        cut = section.search(doc) if major >= 3 else None
        return inspect.cleandoc(doc[: cut.start()] if cut else doc).strip()

    return over_options(tidy, access.attribute(machine, function, "__doc__"))


def as_function(value: Value) -> Value:
    """A library's wrapper around a function is taken to keep its name and signature."""
    value = usual(value)
    if type(value) is Descriptor:
        return value.function
    if type(value) is Foreign:
        given = (as_function(arg) for arg in (*value.args, *value.fields.values()))
        return next((inner for inner in given if type(inner) in (Function, Bound)), value)
    return value


def _set(value: Value, fallback: Callable[[], Value]) -> Value:
    arms = [(fallback() if option in (None, "") else option, ()) for option in options(value)]
    return join(arms)


def from_function(
    machine: Machine, kind: Kind, function: Value, settings: dict[str, Value], fastmcp: bool
) -> Offer:
    function = as_function(function)
    name = _set(settings.get("name"), lambda: access.attribute(machine, function, "__name__"))
    description = _set(settings.get("description"), lambda: _docstring(machine, function, fastmcp))
    declared, complete = declared_parameters(machine, function)
    excluded = access.elements(machine, settings.get("exclude_args")).items
    schema = object_schema([p for p in declared if not _is_hidden(p) and p.name not in excluded])
    schema.fields["properties"].rest = None if complete else UNKNOWN
    offer = Offer(kind, name, description, schema, function, settings.get("annotations"))
    offer.tags = access.elements(machine, settings.get("tags")).items
    if kind == "resource":
        offer.name, offer.title = settings.get("uri", settings.get("uri_template")), name
    return offer


@LIBRARY.function("mcp.*.func_metadata")
def _function_metadata(
    machine: Machine, function: Value, skip_names: Value = None, **options: Value
) -> Value:
    settings = {"exclude_args": skip_names}
    schema = Native(lambda m, **_: from_function(m, "tool", function, settings, fastmcp=False).schema)
    metadata = Object({"arg_model": Object({"model_json_schema": schema})})
    metadata.rest = UNKNOWN
    return metadata


@LIBRARY.function("docstring_parser.parse")
def _parse_docstring(machine: Machine, text: str, *args: Value, **options: Value) -> Value:
    section = _ANY_SECTION.search(text) or re.search(r"^\s*:return", text, re.MULTILINE)
    description = inspect.cleandoc(text[: section.start()] if section else text).strip()
    parsed = Object({"description": description, "short_description": description.partition("\n")[0]})
    parsed.rest = UNKNOWN
    return parsed
