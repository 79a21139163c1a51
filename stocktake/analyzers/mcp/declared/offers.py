"""One tool, prompt or resource, between being found and being listed."""

from dataclasses import dataclass, field

from stocktake.analyzers.findings import Place, Span
from stocktake.analyzers.mcp.declared.params import Params
from stocktake.analyzers.mcp.declared.rules import Kind
from stocktake.analyzers.mcp.declared.values import Instance, Value, key
from stocktake.analyzers.mcp.surface import HINTS


@dataclass
class Offer:
    kind: Kind
    name: str  # a resource's URI
    trail: list[Place]
    description: str | None = None
    title: str | None = None  # a resource's name
    params: Params = field(default_factory=lambda: Params([]))
    annotations: dict[str, bool | str] = field(default_factory=dict)
    handler: Span | None = None
    gates: list[str] = field(default_factory=list)
    traced: bool = True


def identity(kind: Kind, fields: dict[str, Value]) -> Value:
    keys = ("uri", "uritemplate") if kind == "resource" else ("name",)
    return next((fields[name] for name in keys if fields.get(name)), None)


def annotations_of(fields: dict[str, Value]) -> dict[str, bool | str]:
    """The hints that the code states, among a tool's own settings or in an object of their own."""
    nested = fields.get("annotations") or fields.get("toolannotations") or fields.get("annotate")
    if isinstance(nested, Instance):
        fields = fields | dict(zip(map(key, ("title", *HINTS)), nested.args, strict=False)) | nested.fields
    elif isinstance(nested, dict):
        fields = fields | {key(name): value for name, value in nested.items()}
    found: dict[str, bool | str] = {}
    for hint in HINTS:
        value = fields.get(key(hint), fields.get(key(hint.removesuffix("Hint"))))
        if isinstance(value, bool):
            found[hint] = value
    return found | ({"title": str(fields["title"])} if isinstance(fields.get("title"), str) else {})
