"""What folding yields. Strings, numbers, lists and maps are Python's own."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from stocktake.analyzers.mcp.declared.syntax import Declaration

Value = Any
UNREAD = "\0"  # the key that a map gets for entries whose own keys are unknown


@dataclass(eq=False)
class Unknown:
    text: str = ""  # as much of a string as is known
    asked: str = ""  # the member that was first asked of an unknown object to get this


class OneOf(str):
    """A string that depends on an undecided condition. It reads as its first form."""

    forms: list[str]


@dataclass(eq=False)
class Instance:
    """An object of the project's (with `declared`), or a library's, which remembers what it was given."""

    type: str
    declared: Declaration | None = None
    args: list[Value] = field(default_factory=list)
    fields: dict[str, Value] = field(default_factory=dict)

    def get(self, *keys: str) -> Value:
        return next((self.fields[key] for key in keys if self.fields.get(key) is not None), None)


@dataclass
class TypeName:
    name: str
    declared: Declaration | None = None
    reflected: bool = False  # `T::class`, `typeof(T)`


@dataclass
class SchemaOf:
    """The JSON schema that reflection makes from a type."""

    declared: Declaration


@dataclass(eq=False)
class Scope:
    declared: Declaration  # the function or field whose code runs; a lambda keeps the one around it
    this: Value = None
    names: dict[str, Value] = field(default_factory=dict)
    outer: Scope | None = None

    def chain(self) -> list[Scope]:
        return [self, *(self.outer.chain() if self.outer else [])]


@dataclass(eq=False)
class Function:
    declared: Declaration
    scope: Scope | None = None
    this: Value = None


@cache
def key(name: str) -> str:
    """One spelling for `inputSchema`, `input_schema`, `with_input_schema` and `setInputSchema`."""
    return re.sub(r"^(with|set|get)(?=[A-Z_])", "", name).replace("_", "").lower()


def one_of(forms: list[str]) -> str:
    forms = list(dict.fromkeys(forms))[:32]
    found = OneOf(forms[0])
    found.forms = forms
    return found if len(forms) > 1 else forms[0]


def forms(text: str) -> list[str]:
    return text.forms if isinstance(text, OneOf) else [text]


def either(first: Value, second: Value) -> Value:
    """The value of an undecided branch."""
    if isinstance(first, str) and isinstance(second, str):
        return one_of(forms(first) + forms(second))
    if isinstance(first, list) and isinstance(second, list):
        return first + [item for item in second if item not in first]
    if isinstance(first, bool) or isinstance(second, bool):
        return first if first is second else Unknown()
    return second if first is None else first


def shown(value: Value) -> str | None:
    """A description, with an ellipsis for each part that is not known."""
    text = value.text if isinstance(value, Unknown) else value
    return str(text) if isinstance(text, str) and text.strip("…") else None
