"""The rest of the standard library that shapes a tool list: settings, text, regular expressions, copies."""

import textwrap
from functools import partial
from typing import Any

from stocktake.analyzers.evaluation import access, containers
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.files import REMOTE
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import text_of
from stocktake.analyzers.evaluation.patterns import replace, with_pattern
from stocktake.analyzers.evaluation.plain import (
    IDENTITY,
    constant,
    deep_copy,
    from_plain,
    method,
    pure,
    shallow_copy,
)
from stocktake.analyzers.evaluation.values import (
    EXHAUSTED,
    MISSING,
    OUTSIDE,
    UNKNOWN,
    Class,
    Function,
    Model,
    Native,
    Object,
    Sequence,
    Table,
    Value,
    settable,
    usual,
)

LIBRARY = Library()
_FLAGS = {"i": 2, "m": 8, "s": 16, "x": 64}

LIBRARY.add(OUTSIDE, "sys.argv")
LIBRARY.add(Native(lambda machine, key, default=None: settable(default)), "os.getenv", "os.environ.get")
LIBRARY.add(pure(textwrap.dedent), "textwrap.dedent")
LIBRARY.add(Native(deep_copy), "copy.deepcopy")
LIBRARY.add(Native(shallow_copy), "copy.copy")
LIBRARY.add(Native(containers.copied), "collections.deque")
LIBRARY.add(Native(containers.chained), "itertools.chain")
LIBRARY.add(constant(Sequence(rest=EXHAUSTED)), "itertools.count", "itertools.cycle")
LIBRARY.add(Native(lambda machine, **fields: Object(fields, machine.site)), "types.SimpleNamespace")
LIBRARY.add(IDENTITY, "asyncio.run", "asyncio.create_task", "asyncio.wait_for")
LIBRARY.add(
    Native(lambda machine, function, *args, **_: call(machine, function, list(args))), "anyio.run", "trio.run"
)
LIBRARY.add(constant(REMOTE), "httpx.get", "requests.get", "urllib.request.urlopen")
LIBRARY.add(
    constant(REMOTE),
    "httpx.Client",
    "httpx.AsyncClient",
    "requests.Session",
    "aiohttp.ClientSession",
    "mcp.*.ClientSession",
    "fastmcp.*.Client",
)
for _letter, _name in zip(_FLAGS, ("IGNORECASE", "MULTILINE", "DOTALL", "VERBOSE"), strict=True):
    LIBRARY.add(_FLAGS[_letter], f"re.{_letter.upper()}", f"re.{_name}")


@LIBRARY.function("collections.defaultdict")
def _default_dict(machine: Machine, factory: Value) -> Value:
    table = Table()
    table.factory = lambda: call(machine, factory, [])
    return table


@LIBRARY.function("functools.lru_cache", "functools.cache")
def _cache(machine: Machine, function: Value = None, **options: Value) -> Value:
    if type(function) is not Function:
        return Native(_cache)
    if function.node.body.get().parameters:
        return function
    # A cached function without parameters is a singleton, which tools may be registered on.
    kept: list[Value] = []

    def once(machine: Machine) -> Value:
        if not kept:
            kept.append(call(machine, function, []))
        return kept[0]

    return Native(once)


def _add_argument(machine: Machine, parser: Object, *flags: Value, **options: Value) -> None:
    name = options.get("dest") or next((flag for flag in flags if flag.startswith("--")), flags[0])
    default = {"store_true": False, "store_false": True}.get(options.get("action", ""))
    parser.model[name.lstrip("-").replace("-", "_")] = settable(options.get("default", default))


@LIBRARY.function("click.option", "asyncclick.option", "rich_click.option")
def _click_option(machine: Machine, *flags: str, default: Value = None, **options: Value) -> Value:
    name = next((flag for flag in flags if flag.isidentifier()), max(flags, key=len).partition("/")[0])

    def decorate(machine: Machine, function: Function) -> Function:
        function.defaults[name.lstrip("-").replace("-", "_")] = default
        return function

    return Native(decorate)


def _new_parser(machine: Machine, cls: Class, *args: Value, **keywords: Value) -> Value:
    parser = Object(cls=cls)
    parser.model = {}
    return parser


def _parsed(machine: Machine, parser: Object, *args: Value) -> Value:
    namespace = Object(dict(parser.model))
    namespace.rest = OUTSIDE
    return namespace


_GROUP = Native(lambda machine, parser, *args, **keywords: parser)
_PARSER_METHODS = {
    "%new": Native(_new_parser),
    "add_argument": Native(_add_argument),
    "parse_args": Native(_parsed),
    "parse_known_args": Native(lambda machine, parser, *args: Sequence([_parsed(machine, parser), OUTSIDE])),
    **dict.fromkeys(
        ("add_argument_group", "add_mutually_exclusive_group", "add_subparsers", "add_parser"), _GROUP
    ),
}
LIBRARY.add(Class("ArgumentParser", fields=_PARSER_METHODS), "argparse.ArgumentParser")


class _Match(Model):
    def __init__(self, match: Any) -> None:
        self.match = match

    def attribute(self, machine: Machine, name: str) -> Value:
        return (
            pure(getattr(self.match, name))
            if name in ("group", "groups", "groupdict", "start", "end")
            else UNKNOWN
        )

    def index(self, machine: Machine, key: Value) -> Value:
        return call(machine, self.attribute(machine, "group"), [key])


class _Pattern(Model):
    def __init__(self, pattern: Value, flags: Value = 0) -> None:
        self.pattern = usual(pattern)
        self.flags = "".join(letter for letter, bit in _FLAGS.items() if flags & bit)

    def attribute(self, machine: Machine, name: str) -> Value:
        return method(_PATTERN_METHODS[name], self) if name in _PATTERN_METHODS else UNKNOWN


def _substitute(machine: Machine, pattern: _Pattern, by: Value, text: Value, count: int = 0) -> Value:
    def expand(match: Any) -> str:
        return (
            match.expand(by)
            if isinstance(by, str)
            else text_of(machine, usual(call(machine, by, [_Match(match)])))
        )

    return replace(machine, pattern.pattern, pattern.flags, text, expand, count)


def _search(name: str, machine: Machine, pattern: _Pattern, text: Value, maxsplit: Value = MISSING) -> Value:
    def run(compiled: Any, string: str, timeout: float) -> Value:
        found = getattr(compiled, name)(string, *([] if maxsplit is MISSING else [maxsplit]), timeout=timeout)
        return from_plain(machine, found) if found is None or isinstance(found, list) else _Match(found)

    return with_pattern(machine, pattern.pattern, pattern.flags, text, run)


_PATTERN_METHODS = {
    "sub": Native(_substitute),
    **{name: Native(partial(_search, name)) for name in ("match", "search", "fullmatch", "findall", "split")},
}


def _module_function(
    name: str, machine: Machine, pattern: Value, *args: Value, flags: Value = 0, **keywords: Value
) -> Value:
    if name not in ("sub", "split") and len(args) == 2:
        *given, flags = args
        args = tuple(given)
    compiled = pattern if type(pattern) is _Pattern else _Pattern(pattern, flags)
    return call(machine, access.attribute(machine, compiled, name), list(args), keywords)


for _name in _PATTERN_METHODS:
    LIBRARY.add(Native(partial(_module_function, _name)), "re." + _name)
LIBRARY.add(Native(lambda machine, pattern, flags=0: _Pattern(pattern, flags)), "re.compile")
