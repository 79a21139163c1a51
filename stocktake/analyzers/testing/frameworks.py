"""Code that a framework calls for a test: commands by name, routes by path, hooks, and special methods."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from stocktake.analyzers.facts import Definition, Kind
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.graph.values import (
    CALLS,
    DEFINED,
    EXTERNAL,
    HOLDS,
    INSTANCE,
    MODULE,
    USES,
)
from stocktake.analyzers.testing.suite import Suite

# Decorators whose function runs only when it is asked for by name or by path.
BY_NAME = re.compile(r"(command|group|route|get|post|put|patch|delete|websocket)(\(\))?$", re.IGNORECASE)
_MCP_BY_NAME = re.compile(r"(tool|prompt|resource|completion)\w*(\(\))?$")
# Library classes that call no ordinary method of their subclasses.
_PASSIVE_BASE = re.compile(
    r"(ABC|Generic|Protocol|Enum|Flag|NamedTuple|Dict|Mapping|BaseModel|Struct|Error|Exception|Warning)$"
    r"|^(object|dict|list|set|tuple|str|int|type|Map|Set|Array)$|^typing\b"
)
_PLAIN_DECORATOR = re.compile(r"(method|property|etter|cache|cached|manager|override|final|overload)(\(\))?$")
# Besides Python's `__name__` and JavaScript's `[Symbol.name]`: what the language, or a file's reader, calls.
_SPECIAL = re.compile(
    r"\[.*|.*_|constructor|toString|toJSON|valueOf|then|model_post_init|(read|writ|seek)able|read(1|into)"
).fullmatch
_MODEL_HOOK = re.compile(r"validat|serializer|computed_field").search
_OWN_CALLS = re.compile(r"^(?:self|this)\.([\w#]+)\(", re.MULTILINE).findall
_HOOKS_TOO = ("close", "flush", "read", "write", "send", "start", "reset", "get", "visit", "generic_visit")
_ON_REQUEST = ("__repr__", "__dir__")
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.\w+)+(:\w+)?").fullmatch
_SUBSCRIBES = re.compile(r"register|receiver|listen|subscribe|hook", re.IGNORECASE).search
_SPRING_COMPONENT = re.compile(
    r"Component|Service|Repository|Configuration|(Rest)?Controller|SpringBootApplication"
).fullmatch
_STARTS_PROGRAM = (
    "process",
    "spawn",
    "popen",
    "stdio",
    "runpy",
    "exec",
    "fork",
    "transport",
    "command",
    "client",
)
_SCRIPT = (".py", ".js", ".mjs", ".cjs", ".ts")


def _segments(url: str) -> list[str]:
    """The fixed parts of a route, a URL or a URI."""
    return [part for part in url.partition("?")[0].split("/") if part and part[0] not in "{<:$*("]


def _calls_a_parameter(definition: Definition) -> bool:
    return any(chain[:-2] in definition.params for chain in definition.chains if chain.endswith("()"))


def last_name(chain: str) -> str:
    return chain.rpartition(".")[2].rstrip("()[]")


class Frameworks:
    def __init__(self, graph: CallGraph, suite: Suite) -> None:
        self._graph = graph
        self._suite = suite
        self._words = cache(self._file_words)
        self._starts_programs = cache(self._speaks_of_programs)
        self._registered: set[int] = set()  # what runs only when it is asked for
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self._by_call: dict[str, list[int]] = defaultdict(list)
        self._routes: dict[str, list[tuple[set[str], int]]] = defaultdict(list)  # by last fixed segment
        self._scripts: dict[str, list[int]] = defaultdict(list)  # by file name without its suffix
        self._folders = {name for path in graph.facts if path.endswith(".py") for name in path.split("/")}
        for function, (path, definition) in graph.functions.items():
            if definition.kind is Kind.MODULE:
                self._scripts[path.rpartition("/")[2].partition(".")[0]].append(function)
                if path not in suite.paths:
                    self._register_arguments(function, definition)
            elif definition.decorators and path not in suite.paths:
                self._register_decorated(function, definition)

    def registry(self) -> object:
        """All that was gathered from the whole project."""
        return self._registered, self._by_word, self._by_call, self._routes

    def asked_for(self, function: int) -> list[int]:
        """What a piece of test code asks a runner, a client or a new process to run."""
        return self._graph.ledger.noting([*self._asked_for(function)])

    def _asked_for(self, function: int) -> Iterator[int]:
        path, definition = self._graph.functions[function]
        strings = dict.fromkeys(definition.texts)
        if "SpringBootTest" in definition.decorators:
            yield from self._spring_components
        if path.endswith(".rs") and "cargo bin" in definition.words:  # CARGO_BIN_EXE_x, or `cargo_bin()`
            yield from self._rust_mains
        for text in strings:
            if text in self._by_word:
                yield from self._by_word[text]
            if self._routes and "/" in text:
                segments = _segments(text)
                routes = (route for last in segments or [""] for route in self._routes.get(last, ()))
                yield from (target for fixed, target in routes if fixed.issubset(segments))
            if text.endswith(_SCRIPT):
                is_run = self._starts_programs(path)
                for module in self._scripts.get(text.rpartition("/")[2].partition(".")[0], ()):
                    yield from self._as_script(module) if is_run else [module]
            elif "-m" in strings:
                for name in (text, text + ".__main__"):
                    for module in self._modules(path, name):
                        yield from self._as_script(module)
        if self._by_call:
            for chain in definition.chains:
                targets = self._by_call.get(last_name(chain))
                if targets and all(
                    kind != CALLS for kind, _ in self._graph.linker.follow(function, chain)[1]
                ):
                    yield from targets

    def loaded_by_name(self, function: int) -> Iterator[int]:
        """Modules and classes named in strings, as settings and plugin loaders do."""
        path, definition = self._graph.functions[function]
        names_classes = definition.kind is not Kind.MODULE and path not in self._suite.paths
        for text in definition.texts:
            if "." in text and text.partition(".")[0] in self._folders and _DOTTED(text):
                for tag, target in self._graph.linker.follow_import(path, text.replace(":", "."), ""):
                    if tag == MODULE and target in self._graph.module_ids:
                        yield self._graph.module_ids[target]
                    elif tag == DEFINED and not definition.patches:
                        yield target
            elif names_classes and text[:1].isupper() and text.isidentifier():
                yield from filter(self._graph.is_class, self._graph.named(text))

    def implicit_methods(self, cls: int) -> Iterator[int]:
        """Methods that run without being named once a class is in use."""
        graph = self._graph
        is_driven = any(not _PASSIVE_BASE.search(name) for name in graph.classes.library_bases(cls))
        helpers = self._helpers(cls) if is_driven else ()
        is_typed = graph.path(cls) in graph.packages.family
        for method in graph.children(cls):
            definition = graph.definition(method)
            name = definition.name
            if is_typed:  # these languages say what they override
                modifiers = definition.modifiers
                if (
                    name == "constructor"
                    or "implicit" in modifiers
                    or (is_driven and "override" in modifiers)
                ):
                    yield method
            elif (
                (is_driven and name not in helpers)
                or definition.kind is Kind.CLASS
                or _SPECIAL(name)
                or any(map(_MODEL_HOOK, definition.decorators))
            ):
                yield method

    def _helpers(self, cls: int) -> set[str]:
        """The methods that a class calls itself, and so did not write for a library."""
        graph = self._graph
        inside = list(graph.children(cls))
        for each in inside:
            inside += graph.children(each)
        chains = set[str]().union(*(graph.definition(each).chains for each in inside))
        return set(_OWN_CALLS("\n".join(chains))).difference(_HOOKS_TOO)

    @cached_property
    def _spring_components(self) -> list[int]:
        return [
            cls
            for cls, (_, definition) in self._graph.functions.items()
            if definition.kind is Kind.CLASS and any(map(_SPRING_COMPONENT, definition.decorators))
        ]

    @cached_property
    def _rust_mains(self) -> list[int]:
        functions = self._graph.functions.items()
        return [each for each, (path, found) in functions if found.name == "main" and path.endswith(".rs")]

    def unasked(self, paths: set[str]) -> set[str]:
        """The special methods that run only on request, and that these test files do not ask for."""
        return {
            name
            for name in _ON_REQUEST
            if not any(f" {name.strip('_')} " in f" {self._words(path)} " for path in paths)
        }

    def handed_over(self, module: int, used: list[int]) -> list[int]:
        """Of what a module names, all but what waits in a variable, or to be asked for."""
        graph = self._graph
        bindings = graph.definition(module).bindings if used else ()
        stored = (chain for _, chain in bindings if not chain.rstrip("]").endswith(")"))
        kept = {target for kind, target in graph.linker.touched(module, stored) if kind in (USES, HOLDS)}
        kept.difference_update(self._called_back(module) if kept else ())
        return [
            each
            for each in used
            if not (each in kept or each in self._registered or graph.definition(each).name == "__main__")
        ]

    def _called_back(self, module: int) -> list[int]:
        """In `LIMIT = retry(read_limit)`, what is given to a function that calls one of its parameters."""
        graph = self._graph
        references = graph.definition(module).references
        lines = {
            line
            for chain, line in references
            for kind, target in (graph.linker.follow(module, chain)[1] if chain.endswith(")") else ())
            if kind == CALLS and _calls_a_parameter(graph.definition(target))
        }
        return graph.links_on(module, lines).uses

    def listeners(self, scope: int) -> Iterator[int]:
        """Functions that a scope hands to an object to call when it sees fit: `@app.middleware(...)`."""
        for child in self._graph.children(scope):
            if any(self._subscribes(scope, chain) for chain in self._graph.definition(child).decorators):
                yield child

    def _subscribes(self, scope: int, decorator: str) -> bool:
        if any(rule.search(decorator) for rule in (BY_NAME, _MCP_BY_NAME, _PLAIN_DECORATOR)):
            return False
        holder = decorator.rpartition(".")[0]
        values = self._graph.linker.follow(scope, holder)[0] if holder else ()
        is_object = any(
            "(" in name if tag == EXTERNAL else tag in (DEFINED, INSTANCE) for tag, name in values
        )
        return is_object or bool(_SUBSCRIBES(decorator))

    def _modules(self, importer: str, name: str) -> list[int]:
        values = self._graph.linker.follow_import(importer, name, "") if name[:1].isalpha() else ()
        ids = self._graph.module_ids
        return [ids[path] for tag, path in values if tag == MODULE and path in ids]

    def _speaks_of_programs(self, path: str) -> bool:
        """Otherwise a test that names a script only reads it, or loads it as a module."""
        words = self._words(path)
        return any(cue in words for cue in _STARTS_PROGRAM)

    def _file_words(self, path: str) -> str:
        return " ".join(each.words for each in self._graph.facts[path].definitions)

    def _as_script(self, module: int) -> list[int]:
        graph = self._graph
        graph.ledger.noting([module])
        return [
            module,
            *(each for each in graph.children(module) if graph.definition(each).kind is Kind.CALLBACK),
        ]

    def _register(self, text: str, function: int) -> None:
        self._registered.add(function)
        if "/" in text:
            segments = _segments(text)
            self._routes[segments[-1] if segments else ""].append((set(segments), function))
        elif text[:1].isalpha():
            self._by_word[text.split()[0]].append(function)

    def _register_decorated(self, function: int, definition: Definition) -> None:
        chains = [chain for chain in definition.decorators if not _PLAIN_DECORATOR.search(chain)]
        if not chains:
            return
        given = [text for text, line in definition.strings if line < definition.line]
        for text in given[:1]:
            self._register(text, function)
        for chain in chains:
            if BY_NAME.search(chain) or _MCP_BY_NAME.search(chain) or "register" in chain:
                name = definition.name
                for word in dict.fromkeys((name, name.replace("_", "-"), name.removesuffix("_command"))):
                    self._by_word[word].append(function)
            if last_name(chain) == "tool":  # a tool that was missed, or misnamed, may be the one called
                self._by_call["call_tool"].append(function)
            elif _MCP_BY_NAME.search(chain) and "_" in last_name(chain):  # @server.list_tools()
                request = last_name(chain).title().replace("_", "") + "Request"
                for name in (last_name(chain), request):
                    self._by_call[name].append(function)

    def _register_arguments(self, module: int, definition: Definition) -> None:
        """`app.get("/notes", list_notes)`: a function, named or written in place, beside a string."""
        graph = self._graph
        first_string = {line: text for text, line in reversed(definition.strings)}
        for chain, line in definition.references:
            if line in first_string and not chain.endswith(")"):
                for kind, target in graph.linker.follow(module, chain)[1]:
                    if kind == USES:
                        self._register(first_string[line], target)
        for child in graph.children(module):
            inner = graph.definition(child)
            if inner.kind is Kind.CALLBACK and inner.name != "__main__":
                for line in {inner.start_line, inner.start_line - 1} & first_string.keys():
                    self._register(first_string[line], child)
