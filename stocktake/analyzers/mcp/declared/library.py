"""What the four standard libraries do to strings, lists and maps. Names are spelled as by `values.key`."""

import json
import re
import textwrap
from collections.abc import Callable
from itertools import product
from typing import Any

from stocktake.analyzers.mcp.declared.syntax import words
from stocktake.analyzers.mcp.declared.values import UNREAD, Unknown, Value, forms, one_of, shown

NOT_MODELLED = object()
_LONGEST = 100_000

# Methods that give their receiver, and functions that give their argument, for our purposes.
TRANSPARENT = words(
    """tostring toowned into clone cloned asstr asref unwrap expect unwrapordefault unwraporelse asobject
    iter intoiter stream tolist toarray tovec toset collect filter where sorted distinct assequence
    aslist toimmutablelist rootelement jsonobject java descriptor serializer orelsethrow ok maperr
    copied"""
)
WRAPPERS = words(
    """Some Ok Arc.new Box.new Box.pin Rc.new Cow.Borrowed Cow.Owned Cow.from String.from Optional.of
    Mono.just JsonPrimitive JsonObject JsonArray Value.Object Value.String indoc! object to_value
    from_value requireNotNull Objects.requireNonNull List.copyOf Map.copyOf
    Collections.unmodifiableList Collections.unmodifiableMap Task.FromResult ValueTask.FromResult
    JsonSerializer.SerializeToElement JsonSerializer.SerializeToNode"""
)
LISTS = words(
    """[] vec! listOf mutableListOf arrayOf setOf mutableSetOf emptyList List.of Set.of Stream.of
    Arrays.asList Pair Collections.singletonList Collections.emptyList Vec.new Vec.with_capacity
    Map.entry to ArrayList LinkedList List HashSet LinkedHashSet JsonArray JSONArray createArrayNode"""
)
MAPS = words(
    """{} mapOf mutableMapOf linkedMapOf hashMapOf emptyMap Map.of Map.ofEntries Collections.emptyMap
    HashMap Collections.singletonMap LinkedHashMap TreeMap Dictionary Map.new HashMap.new BTreeMap.new
    JsonObject.new JsonObject JSONObject createObjectNode"""
)
JSON_READERS = words("""fromstr parse deserialize readvalue readtree parsetojsonelement decodefromstring""")


def joined(parts: list[Value]) -> Value:
    """The `+` operator, and interpolation."""
    if any(isinstance(part, list) for part in parts):
        return [item for part in parts for item in (part if isinstance(part, list) else [part])][:_LONGEST]
    if all(isinstance(part, dict) for part in parts):
        return {name: value for part in parts for name, value in part.items()}
    if all(isinstance(part, int | float) for part in parts):
        return sum(parts)
    if not all(isinstance(part, str | int | float) for part in parts):
        asked = next((part.asked for part in parts if isinstance(part, Unknown) and part.asked), "")
        return Unknown("".join("" if p == "" else shown(p) or "…" for p in parts)[:_LONGEST], asked)
    texts = [""]
    for part in parts:
        texts = [a + b for a, b in product(texts, forms(part if isinstance(part, str) else str(part)))][:32]
    return one_of(texts) if len(texts[0]) < _LONGEST else Unknown()


def formatted(template: str, args: list[Value], named: Callable[[str], Value]) -> Value:
    """`{}`, `{0}`, `{name}` and `%s`."""
    remaining, parts = iter(args), []
    holes = r"(%[sd])" if re.search(r"%[sd]", template) else r"(\{\{|\}\}|\{\w*(?::[^{}]*)?\})"
    for index, piece in enumerate(re.split(holes, template)):
        name = piece[1:-1].partition(":")[0]
        if index % 2 == 0 or piece in ("{{", "}}"):
            parts.append(piece[0] if index % 2 else piece)
        elif name.isdecimal():
            parts.append(args[int(name)] if int(name) < len(args) else Unknown())
        else:
            parts.append(named(name) if name else next(remaining, Unknown()))
    return joined(parts)


def operate(operator: str, args: list[Value]) -> Value:
    match operator, args:
        case "+" | "concat!", _:
            return joined(args)
        case "!", [bool(value)]:
            return not value
        case "-", [int(number) | float(number)]:
            return -number
        case "&&" | "||", _:
            decisive = operator == "||"
            if any(arg is decisive for arg in args):
                return decisive
            return not decisive if all(isinstance(arg, bool) for arg in args) else Unknown()
        case "==" | "!=", [left, right] if not any(isinstance(arg, Unknown) for arg in args):
            plain = all(type(arg) in (str, bool, int) for arg in args) or None in args
            return (left == right) == (operator == "==") if plain else Unknown()
    return NOT_MODELLED


def new_map(args: list[Value], named: dict[str, Value]) -> dict[str, Value]:
    found: dict[str, Value] = {}
    if all(isinstance(arg, list) and len(arg) == 2 for arg in args):
        args = [item for pair in args for item in pair]
    elif len(args) == 1 and not isinstance(args[0], int):
        found.update(args[0] if isinstance(args[0], dict) else {UNREAD: None})
    for name, value in zip(args[::2], args[1::2], strict=False):
        found[name if isinstance(name, str) else UNREAD] = value
    return found | {UNREAD if name.startswith("[") else name: value for name, value in named.items()}


def from_json(value: Value) -> Value:
    try:
        return json.loads(value, strict=False) if isinstance(value, str) else value
    except ValueError, RecursionError:
        return Unknown()


def method(receiver: Value, name: str, args: list[Value]) -> Value:
    if isinstance(receiver, str):
        return _of_string(receiver, name, args)
    if isinstance(receiver, list):
        return _of_list(receiver, name, args)
    return _of_map(receiver, name, args) if isinstance(receiver, dict) else NOT_MODELLED


def _trimmed(text: str) -> str:
    return textwrap.dedent(text).strip("\n")


def _pattern(text: str) -> re.Pattern[str]:
    if re.search(r"\[[^]]*(\[|&&|--|\|\||~~)", text):
        raise re.error("Python would read this operation on sets of characters in another way")
    return re.compile(text)


_STRING_METHODS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        ("lowercase", "tolowercase", "tolower", "tolowerinvariant"), lambda text, *_: text.lower()
    ),
    **dict.fromkeys(
        ("uppercase", "touppercase", "toupper", "toupperinvariant"), lambda text, *_: text.upper()
    ),
    **dict.fromkeys(("trim", "strip"), str.strip),
    **dict.fromkeys(("trimindent", "stripindent"), _trimmed),
    **dict.fromkeys(("isempty", "isblank"), lambda text: not text),
    "trimmargin": lambda text, margin="|": re.sub(rf"(?m)^[ \t]*{re.escape(margin)}", "", text).strip(),
    "removeprefix": str.removeprefix,
    "removesuffix": str.removesuffix,
    "concat": str.__add__,
    "toregex": _pattern,
    "formatted": lambda text, *args: formatted(text, list(args), lambda _: Unknown()),
    "replaceall": lambda text, old, new: _replace(text, _pattern(old), new),
    "replace": lambda text, old, new: _replace(text, old, new),
}


def _replace(text: str, old: Value, new: str) -> Value:
    if len(text) * len(new) > _LONGEST:
        return Unknown()
    if isinstance(old, re.Pattern):
        # A repeated group can take exponential time, and the pattern is the analysed project's.
        risky = re.search(r"\)[*+{]", old.pattern) or len(re.findall(r"[*+{]", old.pattern)) > 3
        return Unknown() if risky or len(text) > 200 else old.sub(re.sub(r"\$(\d)", r"\\g<\1>", new), text)
    return text.replace(old, new)


def _of_string(text: str, name: str, args: list[Value]) -> Value:
    try:
        results = [_STRING_METHODS[name](form, *args) for form in forms(text)]
    except KeyError, TypeError, IndexError, OverflowError, re.error:
        return Unknown(text)
    return one_of(results) if all(isinstance(result, str) for result in results) else results[0]


def _of_list(items: list[Value], name: str, args: list[Value]) -> Value:
    match name, args:
        case "add" | "push", [item]:
            items.append(item)
        case "addall" | "extend" | "addrange", [more]:
            items += more[: _LONGEST - len(items)] if isinstance(more, list) else [Unknown()]
        case "get", [int(index)] if 0 <= index < len(items):
            return items[index]
        case "join" | "jointostring", [str(separator)]:
            return joined([part for item in items for part in (separator, item)][1:] or [""])
        case _:
            return NOT_MODELLED
    return items


def _of_map(entries: dict[str, Value], name: str, args: list[Value]) -> Value:
    match name, args:
        case "put" | "insert" | "add" | "set" | "addproperty", [entry, value]:
            entries[entry if isinstance(entry, str) else UNREAD] = value
        case "putall" | "extend", [more]:
            entries.update(more if isinstance(more, dict) else {UNREAD: None})
        case "putobject" | "putarray", [str(entry)]:
            return entries.setdefault(entry, {} if name == "putobject" else [])
        case "get", [str(entry)]:
            return entries.get(entry, Unknown())
        case "values", []:
            return list(entries.values())
        case "keys" | "keyset", []:
            return [Unknown() if entry == UNREAD else entry for entry in entries]
        case _:
            return NOT_MODELLED
    return entries
