"""Gives chains their meaning: scopes, imports, re-exports, members and the types of receivers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from stocktake.analyzers.facts import Import, Kind
from stocktake.analyzers.graph.fixtures import Fixtures
from stocktake.analyzers.graph.index import Index
from stocktake.analyzers.graph.inheritance import Inheritance
from stocktake.analyzers.graph.ledger import Ledger
from stocktake.analyzers.graph.memo import Entry, Memo
from stocktake.analyzers.graph.scopes import Scopes
from stocktake.analyzers.graph.values import (
    ANY_CLASS,
    CALLS,
    COLLECTION,
    DEFINED,
    EXTERNAL,
    GUESSES,
    HOLDS,
    INSTANCE,
    LEAVES,
    MODULE,
    SUPER,
    UNKNOWN,
    USES,
    Edge,
    Edges,
    Value,
    Values,
    merged,
    split_root,
    split_step,
)

CONSTRUCTORS = ("__new__", "__init__", "__post_init__", "constructor")
_PROPERTIES = ("property", ".setter", ".getter", ".deleter")
_ELEMENT_GETTERS = (".get", ".pop", ".find", ".at", ".shift")
# Libraries whose objects are their own: `open(path).flush()` is no guess at the project's `flush`.
_SELF_CONTAINED = re.compile(
    r"(open|str|bytes|int|float|bool|re|os|io|pathlib|json|time|datetime|logging|hashlib|hmac|base64|tempfile"
    r"|subprocess|socket|sqlite3|urllib|JSON|Date|RegExp|String|Buffer|URL|fs|fetch)[.(]"
).match
_PLACE_BOUND = ("super", "this")  # their meaning differs between the classes of one scope
_LONGEST_CHAIN = 200  # in characters

Trail = tuple[Values, Edges]


class Linker:
    """Inheritance is worked out at once; all else on first use, and then remembered."""

    def __init__(
        self, index: Index, resolve_module: Callable[[str, str], str | None], ledger: Ledger
    ) -> None:
        self._index = index
        self._resolve_module = resolve_module
        self._asked = ledger.asked
        self._memo = Memo(ledger)
        self.classes = Inheritance(ledger, self._bases)
        self.fixtures = Fixtures(index, self.classes, ledger)
        self.scopes = Scopes(index, resolve_module)
        self._named: dict[tuple[int, str], Entry[Values]] = {}
        self._members: dict[tuple[Value, str], Entry[Values]] = {}
        self._trails: dict[tuple[Value, str], Entry[Trail]] = {}
        names = {definition.name for _, definition in index.functions.values()}
        self._is_defined = ledger.question("defined", names.__contains__)
        self._link_classes()
        self._forget()

    def _link_classes(self) -> None:
        self.classes.link(self._heirs())

    def _forget(self) -> None:
        """What was looked up while classes were being linked knew only some of them."""
        for table in (self._named, self._members, self._trails):
            table.clear()
        self._memo.settle()

    def _heirs(self) -> list[int]:
        return [cls for cls, (_, definition) in self._index.functions.items() if definition.bases]

    def whole(self, cls: int) -> int:
        """The class that a definition is a part of, in languages that declare one in several places."""
        return cls

    def follow(self, scope: int, chain: str) -> Trail:
        """What a chain written in a definition may give, and what it touches on the way."""
        trail = self._follow(scope, chain)
        self._settle(self._index.path(scope))
        return trail

    def touched(self, scope: int, chains: Iterable[str]) -> list[Edge]:
        edges = [edge for chain in chains for edge in self._follow(scope, chain)[1]]
        self._settle(self._index.path(scope))
        return edges

    def touched_in(self, path: str) -> list[list[Edge]]:
        """What each definition in a file touches. Most chains have been followed before in that file."""
        index, scopes = self._index, self.scopes
        by_start: dict[tuple[Values, str], Edges] = {}
        by_scope: dict[int, dict[str, Edges]] = defaultdict(dict)  # the scope that a chain is read in
        found: list[list[Edge]] = []
        for scope in index.ids_in(path):
            edges: list[Edge] = []
            found.append(edges)
            chains = index.functions[scope][1].chains
            if not chains:
                continue
            own, receiver = scopes.names(scope), scopes.instance_name(scope) or None
            around, of_instance = by_scope[scopes.around(scope)], by_scope[~index.parents[scope]]
            roots: dict[str, Values] = {}
            for chain in dict.fromkeys(chains):
                root, steps = split_root(chain)
                if root in own and root != receiver:
                    start = roots.get(root) or roots.setdefault(root, self._value(scope, root))
                    if (more := by_start.get((start, steps))) is None:
                        more = by_start[start, steps] = self._follow_all(start, steps)[1]
                else:
                    known = (
                        of_instance
                        if root == receiver
                        else {}
                        if root in _PLACE_BOUND or root[:1] == "["
                        else around
                    )
                    if (more := known.get(chain)) is None:
                        more = known[chain] = self._follow(scope, chain)[1]
                edges += more
        self._settle(path)
        return found

    def follow_import(self, importer: str, module: str, chain: str) -> Values:
        """What `module.chain` names. Python lets the module's name run on into its classes."""
        steps = "." + chain if chain else ""
        while not (path := self._resolve_module(importer, module)):
            module, dot, name = module.rpartition(".")
            if not module or "/" in name or "/" in module:
                return ()
            steps = dot + name + steps
        values = self._walk((MODULE, path), steps)[0]
        self._settle(importer)
        return values

    def contents(self, path: str) -> list[int]:
        """The functions and classes that a module offers to code which searches it."""
        found = list(self._contents(path))
        self._settle(path)
        return found

    def _settle(self, path: str) -> None:
        if self._memo.unsettled:
            self._memo.settle()

    def _follow(self, scope: int, chain: str) -> Trail:
        root, steps = split_root(chain)
        if root[:1] == "[":
            return self._follow_all([(COLLECTION, self._follow(scope, root[1:-1])[0])], steps)
        if root == "super":
            classes = (each for each in self._index.enclosing(scope) if self._index.is_class(each))
            start = next(((SUPER, cls) for cls in classes), UNKNOWN)
            return self._walk(start, steps if steps == "()" else steps.removeprefix("()"))
        return self._follow_all(self._value(self.scopes.binder(scope, root), root), steps)

    def _contents(self, path: str) -> Iterator[int]:
        modules = [self._index.module_ids[path]] if path in self._index.module_ids else []
        for module in modules:
            self._asked.append(self._index.path(module))
            for name in self.scopes.names(module):
                yield from (target for tag, target in self._lookup(module, name) if tag == DEFINED)
            modules += (each for each in self.scopes.starred(module) if each not in modules)

    def _bases(self, cls: int) -> list[Value]:
        outer = self._index.parents[cls]
        found = (
            value for chain in self._index.definition(cls).bases for value in self._follow(outer, chain)[0]
        )
        return [value for value in found if value[0] != DEFINED or self._index.is_class(value[1])]

    # Names

    def _value(self, scope: int, name: str) -> Values:
        if scope < 0:
            return ((INSTANCE, ~scope),) if self._index.is_class(~scope) else (UNKNOWN,)
        if name in ("?", ""):
            return (UNKNOWN,)
        if name == self._index.functions[scope][1].receiver:
            return ((DEFINED, self._index.parents[scope]),)
        if found := self._lookup(scope, name):
            return found
        return ((EXTERNAL, name),) if _SELF_CONTAINED(name + ".") else ((EXTERNAL, name), UNKNOWN)

    def _lookup(self, scope: int, name: str) -> Values:
        """What a definition binds a name to; nothing if it does not bind it."""
        return self._memo.values(self._named, (scope, name), self._gather)

    def _gather(self, scope: int, name: str) -> list[Value]:
        definition = self._index.functions[scope][1]
        sources = self.scopes.names(scope).get(name)
        if sources is None:
            return self._from_stars(scope, name) if definition.kind is Kind.MODULE else []
        values: list[Value] = []
        for source in sources:
            if isinstance(source, int):
                values.append((DEFINED, source))
            elif isinstance(source, tuple):
                values += self._follow(*source)[0]
            else:
                values += self._imported(scope, source)
        if name in definition.params:
            for fixture in self.fixtures.providers(scope, name):
                values += self._member((DEFINED, fixture), "()")
            if not any(tag in (INSTANCE, COLLECTION) for tag, _ in values):
                values.append(UNKNOWN)  # a default says little about what callers pass
        return values or [UNKNOWN]

    def _imported(self, scope: int, item: Import) -> Values:
        importer = self._index.path(scope)
        path = self._resolve_module(importer, item.module)
        if path is None or not (path in self._index.module_ids or path.endswith("/")):
            name = "" if item.name in ("", "default") else "." + item.name
            return ((EXTERNAL, item.module.removeprefix("node:") + name),)
        if not item.name:
            return ((MODULE, path),)
        # `from . import x` in a package
        if path == importer and (inner := self.scopes.submodule(path, item.name)):
            return ((MODULE, inner),)
        fallback = (MODULE, path) if item.name == "default" else UNKNOWN
        return self._member((MODULE, path), item.name) or (fallback,)

    def _from_stars(self, module: int, name: str) -> list[Value]:
        found = (self._member((MODULE, self._index.path(each)), name) for each in self.scopes.starred(module))
        return list(next((values for values in found if values not in ((), (UNKNOWN,))), ()))

    # Members

    def _member(self, owner: Value, name: str) -> Values:
        """A member of a module, class or instance, or with the name `()`, what a function returns."""
        return self._memo.values(self._members, (owner, name), self._find_member)

    def _find_member(self, owner: Value, name: str) -> Sequence[Value]:
        tag, target = owner
        if name == "()":
            path, definition = self._index.functions[target]
            self._asked.append(path)
            found = [value for chain in definition.returns for value in self._follow(target, chain)[0]]
            return found or [UNKNOWN]
        if tag == MODULE:
            return self._exported(target, name)
        values: list[Value] = []
        for cls in self.classes.ancestry(target)[tag == SUPER :]:
            names = self.scopes.names(cls)
            if "." + name in names:
                values += self._lookup(cls, "." + name)
            if name in names:
                return [*values, *self._lookup(cls, name)]
        return values

    def _exported(self, path: str, name: str) -> Sequence[Value]:
        module = self._index.module_ids.get(path)
        values: list[Value] = []
        if module is not None:
            self._asked.append(path)
            for exported, chain in self._index.facts[path].exports:
                if exported == name:
                    values += self._follow(module, chain)[0]
            values = values or list(self._lookup(module, name))
        if values in ([], [UNKNOWN]) and (inner := self.scopes.submodule(path, name)):
            return [(MODULE, inner)]
        return values

    # Steps

    def _follow_all(self, starts: Sequence[Value], steps: str) -> Trail:
        if len(starts) == 1:
            return self._walk(starts[0], steps)
        values: list[Value] = []
        edges: list[Edge] = []
        for start in starts:
            trail = self._walk(start, steps)
            values += trail[0]
            edges += trail[1]
        return merged(values), tuple(dict.fromkeys(edges))

    def _walk(self, value: Value, steps: str) -> Trail:
        key = value, steps
        if known := self._trails.get(key):
            self._asked += known[1]
            return known[0]
        before = len(self._asked)
        return self._memo.keep(self._trails, key, self._take_step(value, steps), before)

    def _take_step(self, value: Value, steps: str) -> Trail:
        tag, target = value
        if tag == EXTERNAL:
            return self._leave(target, steps)
        if value is UNKNOWN or len(steps) > _LONGEST_CHAIN:
            return (UNKNOWN,), self._guesses(steps)
        if tag == DEFINED and self._index.is_object(target) and steps[:1] not in (".", "("):
            return self._as_table(target, steps)
        edges: list[Edge] = list(self._held(target)) if tag == COLLECTION else []
        if not steps:
            return (value,), ((USES, target),) if tag == DEFINED else tuple(edges)
        step, rest = split_step(steps)
        if step == "()":
            results = self._call(value, edges)
        elif tag == COLLECTION and (step == "[]" or (step in _ELEMENT_GETTERS and rest[:2] == "()")):
            results, rest = target, rest if step == "[]" else rest[2:]
        elif step == "[]":
            results = (value,) if tag == DEFINED else ()  # a generic class, given its parameters
        else:
            results = () if tag == COLLECTION else self._attribute(value, step[1:], edges)
        values, further = self._follow_all(results or (UNKNOWN,), rest)
        return values, (*edges, *further)

    def _as_table(self, literal: int, steps: str) -> Trail:
        """Indexed, an object is a table of its members. Passed on, any of its methods may be called."""
        names = self.scopes.names(literal)
        if not steps:
            return ((DEFINED, literal),), ((USES, literal), *((GUESSES, (name, literal)) for name in names))
        members = tuple(each for name in names for each in self._lookup(literal, name))
        values, further = self._walk((COLLECTION, members), steps)
        return values, ((USES, literal), *further)

    def _held(self, values: Values) -> Iterator[Edge]:
        for tag, target in values:
            if tag == COLLECTION:
                yield from self._held(target)
            elif tag == MODULE:
                yield from ((HOLDS, each) for each in self._contents(target))
            elif tag in (DEFINED, INSTANCE):
                yield HOLDS, target

    def _leave(self, name: str, steps: str) -> Trail:
        """What a library gives back may be one of the project's own objects, so its members are guessed."""
        dotted = name + steps
        made = min((dotted + "(").index("("), (dotted + "[").index("["))
        guesses = () if _SELF_CONTAINED(dotted) else self._guesses(dotted[max(made, len(name)) :])
        value = (EXTERNAL, dotted) if len(dotted) < _LONGEST_CHAIN else UNKNOWN
        return (value,), ((LEAVES, dotted), *guesses) if steps or made == len(dotted) else guesses

    def _guesses(self, steps: str) -> Edges:
        names = (part.rstrip("()[]") for part in steps.split(".")[1:])
        return tuple([(GUESSES, (name, ANY_CLASS)) for name in names if self._is_defined(name)])

    def _call(self, value: Value, edges: list[Edge]) -> Values:
        tag, target = value
        if tag == DEFINED and not self._index.is_class(target):
            edges.append((CALLS, target))
            return self._member(value, "()")
        if tag in (DEFINED, SUPER):
            edges.append((CALLS, target))
            made = (each for name in CONSTRUCTORS for each in self._member(value, name))
            edges += ((CALLS, constructor) for kind, constructor in made if kind == DEFINED)
            return ((INSTANCE, target),)
        if tag in (INSTANCE, MODULE):
            callees = self._member(value, "__call__" if tag == INSTANCE else "default")
            values, further = self._follow_all([each for each in callees if each[0] == DEFINED], "()")
            edges += further
            return values
        return ()

    def _attribute(self, value: Value, name: str, edges: list[Edge]) -> Values:
        tag, target = value
        if tag == DEFINED:
            edges.append((USES, target))  # `tool.fn`, `command.main`, `Class.create`
        found = self._member(value, name)
        if tag == MODULE:
            return found or self._missing(value, name, edges)
        if not found:
            return self._missing(value, name, edges)
        results: list[Value] = []
        for member in found:
            definition = self._index.definition(member[1]) if member[0] == DEFINED else None
            if definition and any(chain.endswith(_PROPERTIES) for chain in definition.decorators):
                results += self._call(member, edges)
            else:
                results.append(member)
            if definition and definition.stub:  # of a protocol, which need not be inherited from
                edges.append((GUESSES, (name, ANY_CLASS)))
        if self.classes.is_extended(target):
            # With several bases, what `super()` finds next in line may be a sibling.
            may_override = name not in CONSTRUCTORS if tag == SUPER else self._is_defined(name)
            edges += [(GUESSES, (name, target))] if may_override else []
        return tuple(results)

    def _missing(self, value: Value, name: str, edges: list[Edge]) -> Values:
        """A member that the project does not define there: a library's base class may, or a subclass."""
        edges += self._guesses("." + name)
        if value[0] == MODULE:  # `module.exports = object`
            whole = [each for each in self._member(value, "default") if each[0] != MODULE]
            values, further = self._follow_all(whole, "." + name)
            edges += further
            edges += ((CALLS, hook) for tag, hook in self._member(value, "__getattr__") if tag == DEFINED)
            return values
        return tuple((EXTERNAL, f"{base}().{name}") for base in self.classes.library_bases(value[1])[:1])
