"""What a declaration or a parameter binds: a name, or the names in a destructuring pattern."""

from collections.abc import Iterator

from tree_sitter import Node

from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.javascript.facts.nodes import key_name
from stocktake.analyzers.languages.javascript.facts.types import member_types, type_chains
from stocktake.analyzers.languages.javascript.facts.walk import Walk
from stocktake.analyzers.languages.nodes import parts_of


def names_in(walk: Walk, pattern: Node | None, path: str = "") -> Iterator[tuple[str, str]]:
    """Each name with the way to its value: `{a: [b]}` gives ("b", ".a[]"). Reads the defaults as it goes."""
    if pattern is None:
        return
    kind = pattern.type
    if kind == "identifier":
        yield text(pattern), path
    elif kind == "shorthand_property_identifier_pattern":
        yield text(pattern), f"{path}.{text(pattern)}"
    elif kind == "pair_pattern":
        key = key_name(pattern.child_by_field_name("key"))
        step = f".{key}" if key.isidentifier() else "[]"
        yield from names_in(walk, pattern.child_by_field_name("value"), path + step)
    elif kind in ("assignment_pattern", "object_assignment_pattern"):
        default = walk.read(pattern.child_by_field_name("right"))
        for name, inner in names_in(walk, pattern.child_by_field_name("left"), path):
            if default:
                walk.scope.bindings.append((name, default))
            yield name, inner
    elif kind in ("object_pattern", "array_pattern", "rest_pattern"):
        for part in parts_of(pattern):
            yield from names_in(walk, part, path + "[]" * (kind == "array_pattern"))


def bind(walk: Walk, pattern: Node | None, value: str, annotation: Node | None = None) -> list[str]:
    """Declare the names in a pattern, from the value's chain and the declared type."""
    if annotation is None and pattern is not None and pattern.type == "identifier":
        walk.declare(name := walk.text(pattern), value)
        return [name]
    wholes = [*type_chains(annotation), *filter(None, [value])]
    names, members = [], member_types(annotation)
    for name, path in names_in(walk, pattern):
        chains = [whole + path for whole in wholes]
        if path:
            chains += type_chains(members.get(path[1:]))
        for chain in chains or [""]:
            walk.declare(name, chain)
        names.append(name)
    return names
