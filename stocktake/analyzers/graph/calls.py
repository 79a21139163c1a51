"""The call graph. A file is linked when it is first asked about, unless the ledger still has its links.

An edge is *sure* when names, imports and types lead to the target, and *guessed* when only a member's name,
a subclass or a table of handlers does. Queries give sure edges unless they are asked for both.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import Span
from stocktake.analyzers.graph.index import Index
from stocktake.analyzers.graph.ledger import Ledger
from stocktake.analyzers.graph.linker import Linker
from stocktake.analyzers.graph.package_linker import PackageLinker
from stocktake.analyzers.graph.packages import Packages
from stocktake.analyzers.graph.values import ANY_CLASS, DEFINED, LEAVES, Edge, Guess
from stocktake.analyzers.project import Project
from stocktake.analyzers.roles import Role


class Links(NamedTuple):
    """A definition's edges, in the order of their tags."""

    calls: list[int]
    uses: list[int]  # named, or written in place, for other code to call
    holds: list[int]  # in a table that it reads
    guesses: list[Guess]


class CallGraph(Index):
    def __init__(self, project: Project) -> None:
        super().__init__(project.facts | project.workspace_facts)
        self.packages = Packages(self)
        self._project = project
        self._tests = {path for path in self.facts if project.roles[path] is Role.TEST}
        # Other imports are questions. Python's are too many to ask again, and need no file's content.
        layout = project.modules("python").layout()
        self.ledger = Ledger(self, project.tree.cache, layout, self._state_of)
        self._imported = self.ledger.question(
            "import", lambda pair: project.resolve_module(*pair.split("\0", 1))
        )
        self.linker = (
            PackageLinker(self, self._resolve, self.ledger, self.packages)
            if self.packages.family
            else Linker(self, self._resolve, self.ledger)
        )
        self.classes = self.linker.classes
        self._candidates: dict[Guess, list[int]] = {}
        self._overriders: dict[int, set[int]] = {}
        self._callers: dict[bool, dict[int, list[int]]] = {}
        self._named = self.ledger.question("named", lambda name: self.candidates((name, ANY_CLASS)))
        self._top_level = self.ledger.question(
            "top-level", lambda name: self._top_level_by_name.get(name, [])
        )
        table = self.ledger.table("links", self._link_file, Links)
        self.links: Callable[[int], Links] = table.__getitem__

    def named(self, name: str) -> list[int]:
        """The methods and classes of a name."""
        return self.ledger.noting(self._named(name))

    def top_level(self, name: str) -> list[int]:
        """What modules other than tests define under a name."""
        return self.ledger.noting(self._top_level(name))

    def links_on(self, function: int, lines: Iterable[int]) -> Links:
        """The links that start on some of a definition's lines."""
        wanted = set(lines)
        chains = [chain for chain, line in self.definition(function).references if line in wanted]
        inner = [child for child in self.children(function) if self.definition(child).start_line in wanted]
        return self._sorted_out(self.linker.touched(function, chains), inner)

    def links_of_chain(self, function: int, chain: str) -> Links:
        return _by_kind(self.linker.follow(function, chain)[1])

    def callees(self, function: int, guessed: bool = False) -> list[int]:
        return self.targets(self.links(function), guessed)

    def callees_in(self, span: Span, guessed: bool = False) -> list[int]:
        function = self.owner(span)
        if function is None:
            return []
        if self.is_whole(span, function):
            return self.callees(function, guessed)
        return self.targets(self.links_on(function, range(span.line, span.end_line + 1)), guessed)

    def callers(self, function: int, guessed: bool = False) -> list[int]:
        """The first call links the whole project."""
        if guessed not in self._callers:
            found = self._callers[guessed] = defaultdict(list)
            for caller in self.functions:
                for callee in self.callees(caller, guessed):
                    found[callee].append(caller)
        return self._callers[guessed].get(function, [])

    def reach(self, roots: Iterable[int], guessed: bool = False) -> dict[int, int]:
        """All that the roots lead to, nearest first, each with its caller. A root's caller is itself."""
        parents = {root: root for root in roots}
        queue = list(parents)
        for function in queue:
            for callee in self.callees(function, guessed):
                if callee not in parents:
                    parents[callee] = function
                    queue.append(callee)
        return parents

    def targets(self, links: Links, guessed: bool = False) -> list[int]:
        found = links.calls + links.uses
        if guessed:
            found += links.holds + [each for guess in links.guesses for each in self.candidates(guess)]
        return list(dict.fromkeys(found))

    def candidates(self, guess: Guess) -> list[int]:
        """The members that a guess may mean."""
        found = self._candidates.get(guess)
        if found is None:
            name, base = guess
            members = self._members_by_name.get(name, {})
            if base == ANY_CLASS:
                found = [member for group in members.values() for member in group]
            else:
                found = [
                    each for cls in sorted(members.keys() & self._may_override(base)) for each in members[cls]
                ]
            self._candidates[guess] = found
        return found

    def _may_override(self, base: int) -> set[int]:
        """Its subclasses, and the mixins that they bring in. An object literal stands for itself."""
        if self.is_object(base):
            return {base}
        if base not in self._overriders:
            classes = self.classes
            related = {each for cls in classes.subclasses(base) for each in classes.ancestry(cls)}
            self._overriders[base] = related.difference(classes.ancestry(base))
        return self._overriders[base]

    @cached_property
    def _members_by_name(self) -> dict[str, dict[int, list[int]]]:
        """Methods, and classes, which code often picks out of a module that it loaded by name."""
        found: dict[str, dict[int, list[int]]] = defaultdict(dict)
        for member, (_, definition) in self.functions.items():
            parent = self.parents[member]
            if definition.kind is Kind.CLASS and self.path(member) in self.packages.family:
                continue
            if definition.kind is Kind.CLASS or (parent >= 0 and self.is_class(parent)):
                found[definition.name].setdefault(parent, []).append(member)
        return found

    @cached_property
    def _top_level_by_name(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = defaultdict(list)
        for path, module in self.module_ids.items():
            for each in self.children(module) if path not in self._tests else ():
                found[self.definition(each).name].append(each)
        return found

    def _resolve(self, importer: str, module: str) -> str | None:
        if importer.endswith(".py"):
            return self._project.resolve_module(importer, module)
        return self._imported(f"{importer}\0{module}")

    def _state_of(self, path: str) -> object:
        """None for the languages with packages, where any file may change what a name means in another."""
        if path in self.packages.family:
            return None
        return self.facts[path].content_id, path in self._tests, self.classes.state_of(self.ids_in(path))

    def _link_file(self, path: str) -> Iterator[Links]:
        linker = self.linker
        for function, edges in zip(self.ids_in(path), linker.touched_in(path), strict=True):
            definition = self.functions[function][1]
            links = self._sorted_out(edges, self.children(function))
            for chain in definition.decorators:  # its wrapper runs on every call
                wrappers = linker.follow(self.parents[function], chain.removesuffix("()"))[0]
                links.calls.extend(target for tag, target in wrappers if tag == DEFINED)
            if fixtures := linker.fixtures.of(function):
                links.calls.extend(self.ledger.noting(fixtures))
            yield links

    def _sorted_out(self, edges: list[Edge], inner: Iterable[int]) -> Links:
        links = _by_kind(dict.fromkeys(edges))
        if links.holds:  # what is taken from a table and called is still only one of several
            held = set(links.holds)
            links.calls[:] = [each for each in links.calls if each not in held]
            links.uses[:] = [each for each in links.uses if each not in held]
        for child in inner:
            if self.functions[child][1].kind is Kind.CALLBACK:
                links.uses.append(child)
        return links


def _by_kind(edges: Iterable[Edge]) -> Links:
    links = Links([], [], [], [])
    for kind, target in edges:
        if kind != LEAVES:
            links[kind].append(target)
    return links
