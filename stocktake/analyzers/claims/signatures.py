"""Documented counts, parameters and defaults, against the real ones."""

import json
import re
from collections import Counter

from stocktake.analyzers.claims.lexicon import NUMBERS
from stocktake.analyzers.claims.memo import remembered
from stocktake.analyzers.claims.names import Names, nearest, squeeze
from stocktake.analyzers.claims.reading.statements import Statement
from stocktake.analyzers.claims.terms import CODE
from stocktake.analyzers.findings import Tool
from stocktake.analyzers.mcp import Surface

_TOOLS = (
    rf"(?P<over>over |more than |at least )?(?P<count>\d{{1,4}}"
    rf"|{'|'.join(NUMBERS)})(?P<plus>\+)? (?:(?:mcp|powerful|specialized|built-in|total"
    rf"|available) )*tools\b"
)
_TOTAL = re.compile(
    rf"(?:\bserver|\bpackage|\bproject|^it|^\W*)\s*(?:currently |now )?(?:exposes|provides|offers|has"
    rf"|ships|includes|registers|implements|comes with)"
    rf" (?:a total of |the following |these )?{_TOOLS}(?! (?:for|to|that|which|in|by default|when|with"
    rf"|per)\b)"
)
_HEADLINE = re.compile(rf"^\W*(?:(?:available|all|mcp) )*(?:tools\W+)?{_TOOLS}\W*$")
_PARAMETER = re.compile(r"\W*?`([A-Za-z_]\w*)`|\W*([a-z]\w*)(?= \(| \u2014|:)")
_DEFAULTS_TO = re.compile(
    r"`(\w+)`(?: parameter| argument| (?:environment )?variable)?(?:, which)? defaults to "
    r"(`[^`]+`|-?\d+(?:\.\d+)?|true|false)\.?$"
)
_SCALARS = ("string", "integer", "number", "boolean")
_LITERAL = r"(\"[^\"\n]*\"|'[^'\n]*'|\d+(?:\.\d+)?)"


def stated_count(statement: Statement) -> tuple[int, bool] | None:
    """How many tools it says there are in all, and whether that is only a lower bound."""
    text = statement.text.lower()
    if "tools" not in text:
        return None
    if statement.headings and text.startswith(title := f"{statement.headings[0].lower()} "):
        text = f"it {text.removeprefix(title)}"  # the doc's title names the project
    found = _TOTAL.search(text) or (len(statement.headings) <= 2 and _HEADLINE.search(text))
    if not found:
        return None
    count = found["count"]
    return NUMBERS.get(count) or int(count), bool(found["over"] or found["plus"])


def wrong_count(statement: Statement, surface: Surface) -> str | None:
    stated = stated_count(statement)
    if not stated or not surface.tools or surface.unresolved or statement.elsewhere:
        return None
    count, at_least = stated
    most = Counter(tool.server for tool in surface.tools)
    certain = Counter(tool.server for tool in surface.tools if not tool.condition and tool.basis == "traced")
    ranges = [(certain[server], most[server]) for server in most] + [(certain.total(), most.total())]
    if any(count <= high and (at_least or count >= low) for low, high in ranges):
        return None
    return f"it says {count} tools, and the code has {len(surface.tools)}"


def wrong_parameter(statement: Statement, tool: Tool, names: Names) -> str | None:
    found = _PARAMETER.match(
        re.sub(r"^\W*\w+:\s*(?=`\w+`)", "", statement.text) if statement.text[0].isupper() else statement.text
    )
    if not found or not tool.params_complete:
        return None
    name = found[1] or found[2]
    params = {param.name: param for param in tool.params}
    if name not in params:
        # It may be a field of a parameter that is an object, or one that a wrapper adds.
        is_flat = bool(params) and all(param.type in _SCALARS for param in tool.params)
        if name.lower() == "none" or (names.exists(name) and not is_flat):
            return None
        return f"`{tool.name}` has no parameter `{name}`{nearest(name, list(params))}"
    return _wrong_default(statement.default, tool, name) if statement.text.count("`") <= 4 else None


def wrong_default_in_prose(statement: Statement, tools: dict[str, Tool], names: Names) -> str | None:
    """As in "`limit` defaults to 50", said of a variable, or of a parameter of the one tool in question."""
    found = _DEFAULTS_TO.search(statement.text)
    if not found or statement.elsewhere:
        return None
    name, documented = found[1], found[2].strip("`\"'")
    if name.isupper():
        return wrong_variable_default(documented, name, names)
    named = tools.keys() & {statement.subject, *CODE.findall(statement.text)}
    return _wrong_default(documented, tools[named.pop()], name) if len(named) == 1 else None


def _wrong_default(documented: str, tool: Tool, name: str) -> str | None:
    default = next((param.default for param in tool.params if param.name == name), None)
    if default is not None and _differ(documented, json.loads(default)):
        return f"`{name}` of `{tool.name}` defaults to {default}, not {documented}"
    return None


def wrong_variable_default(documented: str, variable: str, names: Names) -> str | None:
    """Only where every read of the variable gives the same literal as its fallback."""
    values = {_fallback(variable, read) for read in names.uses_of(variable)}
    if len(values) == 1 and _differ(documented, actual := values.pop()):
        return f"`{variable}` defaults to {actual}, not {documented}"
    return None


@remembered
def _fallback(variable: str, line: str) -> str:
    found = re.search(
        rf"(?:getenv|environ\.get)\(\s*[\"']{variable}[\"'],\s*{_LITERAL}\s*\)"
        rf"|env\.{variable}\s*(?:\|\||\?\?)\s*{_LITERAL}\s*[;,)]",
        line,
    )
    return (found[1] or found[2]).strip("\"'") if found else ""


def _differ(documented: str, actual: object) -> bool:
    """Only numbers, booleans and single words are compared. Empty often means "decide later"."""
    said, real = documented.lower().replace(",", ""), str(actual).lower()
    for kind in (
        r"-?\d+(\.\d+)?",
        r"true|false",
        r"(?!true|false|none|null|empty|unset|auto|required)[a-z][\w-]*",
    ):
        if re.fullmatch(kind, said) and re.fullmatch(kind, real):
            return float(said) != float(real) if kind.startswith("-") else squeeze(said) != squeeze(real)
    return False
