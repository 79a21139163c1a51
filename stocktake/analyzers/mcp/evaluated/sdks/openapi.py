"""The operations of an OpenAPI document, as tools."""

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.files import USERS_FILE
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import (
    Gate,
    Sequence,
    Store,
    Table,
    Value,
    holds_by_default,
    options,
    usual,
)
from stocktake.analyzers.mcp.evaluated.declarations import member
from stocktake.analyzers.mcp.evaluated.registry import Offer

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")


def operations(machine: Machine, document: Value) -> list[tuple[Offer, Gate]]:
    """Each is named by its operationId. A document that is not known gives one offer with an unknown name."""
    known = next((option for option in options(document) if isinstance(option, Store)), None)
    paths = access.values(member(machine, known or document, "paths"))
    offers: list[tuple[Offer, Gate]] = (
        [] if paths.rest is None and paths.items else [(Offer("tool", paths.rest or USERS_FILE), ())]
    )
    for item, gate in paths.entries():
        for method in _METHODS:
            operation = usual(member(machine, item, method))
            if isinstance(operation, Store):
                name = usual(
                    member(machine, operation, "operationId") or member(machine, operation, "summary")
                )
                description = member(machine, operation, "description") or member(
                    machine, operation, "summary"
                )
                offer = Offer("tool", name, description, _schema(machine, known, item, operation))
                offers.append((offer, gate + usual(item).gates.get(method, ())))
    # Where a filter could not be decided, a whole API would be listed on the chance that a user enables it.
    return [(offer, gate) for offer, gate in offers if paths.rest is None or holds_by_default(gate)]


def _schema(machine: Machine, document: Value, item: Value, operation: Value) -> Table:
    def get(owner: Value, *names: str) -> Value:
        for name in names:
            owner = _followed(machine, document, member(machine, owner, name))
        return owner

    properties, required = Table(), Sequence()
    for owner in (item, operation):
        for parameter in access.elements(machine, get(owner, "parameters")).items:
            parameter = _followed(machine, document, parameter)
            properties.fields[get(parameter, "name")] = get(parameter, "schema")
            if get(parameter, "required") is True:
                required.add(get(parameter, "name"))
    for content in access.values(get(operation, "requestBody", "content")).items[:1]:
        body = get(content, "schema", "properties")
        properties.fields.update(body.fields if isinstance(body, Store) else {})
        required.extend(access.elements(machine, get(content, "schema", "required")))
    return Table({"properties": properties, "required": required})


def _followed(machine: Machine, document: Value, value: Value) -> Value:
    reference = member(machine, value, "$ref")
    if not isinstance(reference, str):
        return usual(value)
    for name in reference.split("/")[1:]:
        document = member(machine, document, name)
    return usual(document)
