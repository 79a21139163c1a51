"""Gives chains their meaning: scopes, imports, re-exports, inheritance and the types of receivers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from stocktake.analyzers.facts import Import, Kind
from stocktake.analyzers.graph.fixtures import Fixtures
from stocktake.analyzers.graph.index import Index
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
_DEEPEST = 40  # names defined through one another; keeps well inside Python's recursion limit
_LONGEST_CHAIN = 200  # in characters

Trail = tuple[Values, Edges]
_Key = TypeVar("_Key")


class Linker:
    """Inheritance is worked out at once; all else on first use, and then remembered."""

    def __init__(self, index: Index, resolve_module: Callable[[str, str], str | None]) -> None:
        self._index = index
        self._resolve_module = resolve_module
        self.fixtures = Fixtures(index, lambda cls: (self.ancestry(cls), self.subclasses(cls)))
        self.scopes = Scopes(index, resolve_module)
        self._named: dict[tuple[int, str], Values] = {}
        self._members: dict[tuple[Value, str], Values] = {}
        self._trails: dict[tuple[Value, str], Trail] = {}
        self._chains: dict[int, dict[str, Trail]] = defaultdict(dict)  # by the scope that binds the root
        self._ancestries: dict[int, list[int]] = {}
        self._library_bases: dict[int, list[str]] = {}
        self._depth = 0
        self._defined_names = {definition.name for _, definition in index.functions.values()}
        self._subclasses: dict[int, list[int]] = defaultdict(list)
        self._link_classes()

    def _link_classes(self) -> None:
        for cls in filter(self._inherits, self._index.functions):
            for base in self.ancestry(cls)[1:]:
                self._subclasses[base].append(cls)

    def _inherits(self, cls: int) -> bool:
        return bool(self._index.functions[cls][1].bases)

    def whole(self, cls: int) -> int:
        """The class that a definition is a part of, in languages that declare one in several places."""
        return cls

    def follow(self, scope: int, chain: str) -> Trail:
        """What a chain written in a definition may give, and what it touches on the way."""
        root, steps = split_root(chain)
        if root[:1] == "[":
            return self._follow_all([(COLLECTION, self.follow(scope, root[1:-1])[0])], steps)
        if root == "super":
            classes = (each for each in self._index.enclosing(scope) if self._index.is_class(each))
            start = next(((SUPER, cls) for cls in classes), UNKNOWN)
            return self._walk(start, steps if steps == "()" else steps.removeprefix("()"))
        binder = self.scopes.binder(scope, root)
        known = self._chains[binder]
        trail = known.get(chain)
        if trail is None:
            trail = known[chain] = self._follow_all(self._value(binder, root), steps)
        return trail

    def touched(self, scope: int, chains: Iterable[str]) -> list[Edge]:
        """The edges of many chains. Most start outside the function, and have been followed before."""
        own = self.scopes.names(scope)
        parent = outer = self._index.parents[scope]
        if outer >= 0 and self._index.is_class(outer):
            outer = self._index.parents[outer]
        receiver = self.scopes.instance_name(scope)
        around, of_instance = self._chains[outer if outer >= 0 else scope], self._chains[~parent]
        edges: list[Edge] = []
        for chain in chains:
            root = split_root(chain)[0]
            trail = of_instance.get(chain) if root == receiver else None if root in own else around.get(chain)
            edges += (trail or self.follow(scope, chain))[1]
        return edges

    def follow_import(self, importer: str, module: str, chain: str) -> Values:
        """What `module.chain` names. Python lets the module's name run on into its classes."""
        steps = "." + chain if chain else ""
        while not (path := self._resolve_module(importer, module)):
            module, dot, name = module.rpartition(".")
            if not module or "/" in name or "/" in module:
                return ()
            steps = dot + name + steps
        return self._walk((MODULE, path), steps)[0]

    def contents(self, path: str) -> Iterator[int]:
        """The functions and classes that a module offers to code which searches it."""
        modules = [self._index.module_ids[path]] if path in self._index.module_ids else []
        for module in modules:
            for name in self.scopes.names(module):
                yield from (target for tag, target in self._lookup(module, name) if tag == DEFINED)
            modules += (each for each in self.scopes.starred(module) if each not in modules)

    def ancestry(self, cls: int) -> list[int]:
        """A class and its bases in the project, in the order in which members are looked up."""
        if cls not in self._ancestries:
            self._ancestries[cls] = [cls]
            if self._depth < _DEEPEST:
                self._depth += 1
                above = [
                    each for tag, base in self._bases(cls) if tag == DEFINED for each in self.ancestry(base)
                ]
                self._depth -= 1
                # Keeping the last mention puts a shared base after all that inherit from it.
                self._ancestries[cls] += [each for each in dict.fromkeys(above[::-1]) if each != cls][::-1]
        return self._ancestries[cls]

    def library_bases(self, cls: int) -> list[str]:
        """The classes from outside the project that a class inherits from."""
        if cls not in self._library_bases:
            bases = [base for each in self.ancestry(cls) for base in self._bases(each)]
            self._library_bases[cls] = [name for tag, name in bases if tag == EXTERNAL]
        return self._library_bases[cls]

    def _bases(self, cls: int) -> list[Value]:
        outer = self._index.parents[cls]
        found = (
            value for chain in self._index.definition(cls).bases for value in self.follow(outer, chain)[0]
        )
        return [value for value in found if value[0] != DEFINED or self._index.is_class(value[1])]

    def subclasses(self, cls: int) -> list[int]:
        return self._subclasses.get(cls, [])

    # Names

    def _value(self, scope: int, name: str) -> Values:
        if scope < 0:
            return ((INSTANCE, ~scope),) if self._index.is_class(~scope) else (UNKNOWN,)
        if name == "?":
            return (UNKNOWN,)
        if name == self._index.definition(scope).receiver:
            return ((DEFINED, self._index.parents[scope]),)
        if found := self._lookup(scope, name):
            return found
        return ((EXTERNAL, name),) if _SELF_CONTAINED(name + ".") else ((EXTERNAL, name), UNKNOWN)

    def _lookup(self, scope: int, name: str) -> Values:
        """What a definition binds a name to; nothing if it does not bind it."""
        return self._remember(self._named, (scope, name), self._gather)

    def _remember(
        self,
        memo: dict[tuple[_Key, str], Values],
        key: tuple[_Key, str],
        find: Callable[[_Key, str], Sequence[Value]],
        if_circular: Values = (UNKNOWN,),
    ) -> Values:
        if key not in memo:
            if self._depth > _DEEPEST:
                return (UNKNOWN,)
            memo[key] = if_circular  # the answer to a name that is defined through itself
            self._depth += 1
            memo[key] = merged(find(*key))
            self._depth -= 1
        return memo[key]

    def _gather(self, scope: int, name: str) -> list[Value]:
        definition = self._index.definition(scope)
        sources = self.scopes.names(scope).get(name)
        if sources is None:
            return self._from_stars(scope, name) if definition.kind is Kind.MODULE else []
        values: list[Value] = []
        for source in sources:
            if isinstance(source, int):
                values.append((DEFINED, source))
            elif isinstance(source, tuple):
                values += self.follow(*source)[0]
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
        if path == importer and (
            inner := self.scopes.submodule(path, item.name)
        ):  # `from . import x` in a package
            return ((MODULE, inner),)
        fallback = (MODULE, path) if item.name == "default" else UNKNOWN
        return self._member((MODULE, path), item.name) or (fallback,)

    def _from_stars(self, module: int, name: str) -> list[Value]:
        found = (self._member((MODULE, self._index.path(each)), name) for each in self.scopes.starred(module))
        return list(next((values for values in found if values not in ((), (UNKNOWN,))), ()))

    # Members

    def _member(self, owner: Value, name: str) -> Values:
        """A member of a module, class or instance, or with the name `()`, what a function returns."""
        return self._remember(self._members, (owner, name), self._find_member)

    def _find_member(self, owner: Value, name: str) -> Sequence[Value]:
        tag, target = owner
        if name == "()":
            chains = self._index.definition(target).returns
            return [value for chain in chains for value in self.follow(target, chain)[0]] or [UNKNOWN]
        if tag == MODULE:
            return self._exported(target, name)
        values: list[Value] = []
        for cls in self.ancestry(target)[tag == SUPER :]:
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
            for exported, chain in self._index.facts[path].exports:
                if exported == name:
                    values += self.follow(module, chain)[0]
            values = values or list(self._lookup(module, name))
        if values in ([], [UNKNOWN]) and (inner := self.scopes.submodule(path, name)):
            return [(MODULE, inner)]
        return values

    # Steps

    def _follow_all(self, starts: Sequence[Value], steps: str) -> Trail:
        if len(starts) == 1:
            return self._walk(starts[0], steps)
        trails = [self._walk(value, steps) for value in starts]
        values = merged([value for found, _ in trails for value in found])
        return values, tuple(dict.fromkeys(edge for _, edges in trails for edge in edges))

    def _walk(self, value: Value, steps: str) -> Trail:
        trail = self._trails.get((value, steps))
        if trail is None:
            trail = self._trails[value, steps] = self._take_step(value, steps)
        return trail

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
                yield from ((HOLDS, each) for each in self.contents(target))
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
        return tuple([(GUESSES, (name, ANY_CLASS)) for name in names if name in self._defined_names])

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
        if tag != SUPER and name in self._defined_names and self.subclasses(target):
            edges.append((GUESSES, (name, target)))
        elif tag == SUPER:  # with several bases, the next in line may be a sibling
            edges += (
                [(GUESSES, (name, target))] if self.subclasses(target) and name not in CONSTRUCTORS else ()
            )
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
        return tuple((EXTERNAL, f"{base}().{name}") for base in self.library_bases(value[1])[:1])
