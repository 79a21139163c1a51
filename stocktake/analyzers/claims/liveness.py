"""Whether anything in the shipped code leads to a function. Tests don't count."""

import posixpath
import re
from functools import cached_property

from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.terms import stems_of
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.project import Project

# Any other decorator may hand the function to a framework that calls it.
_INERT = re.compile(r"static|classmethod|cache|property|wraps|contextmanager|dataclass|overload|final")
# Methods that the language, or the framework that owns a base class, calls by name.
_SPECIAL = re.compile(r"__\w+__$|constructor$")
_HOOK = re.compile(
    r"model_post_init$|on[_A-Z]|dispatch$|process_|handle$|do_|visit|filter$|format$|verify_token$"
)
_MAX_CALLERS = 300


class Liveness:
    def __init__(self, project: Project, index: CodeIndex, handlers: set[int], entered: set[int]) -> None:
        self._project = project
        self._index = index
        self._handlers = handlers
        self._entered = entered  # by a script, a command or a route
        self._known: dict[int, bool] = {}
        self._aliased: dict[str, dict[int, list[int]]] = {}

    def is_live(self, unit: int) -> bool:
        if unit not in self._known:
            self._known[unit] = self._search(unit)
        return self._known[unit]

    def only_callers(self, unit: int) -> list[int]:
        """Its live callers, or none if code outside the project may call it too."""
        return [] if self._is_way_in(unit) else list(filter(self.is_live, self._users(unit)))

    def is_public(self, unit: int) -> bool:
        """In a library, a user may call it. A server's only users are its clients."""
        return not self._handlers and not self._index.definition(unit).name.startswith(("_", "#"))

    def is_usable(self, unit: int) -> bool:
        """The looser test, for features: a library's user may call any public function."""
        if self._index.definition(unit).stub:
            return False
        return self.is_public(unit) or any(map(self.is_public, self._users(unit))) or self.is_live(unit)

    def _search(self, unit: int) -> bool:
        queue, seen = [unit], {unit}
        for current in queue:
            if self._known.get(current) or self._is_way_in(current):
                return True
            callers = [caller for caller in self._users(current) if caller not in seen]
            seen.update(callers)
            queue += callers[: _MAX_CALLERS - len(queue)]
        return False

    def _users(self, unit: int) -> list[int]:
        index = self._index
        definition, parent = index.definition(unit), index.graph.parents[unit]
        if definition.kind is Kind.MODULE:
            return []
        if definition.kind is Kind.CALLBACK:
            return [parent]
        owner = index.definition(parent)
        if owner.kind is Kind.CLASS:
            is_hook = _SPECIAL.match(definition.name) or (owner.bases and _HOOK.match(definition.name))
            if is_hook or (self.is_public(unit) and self._is_exported(parent)):
                return [parent, *index.callers(unit)]
        return index.callers(unit) + self._users_by_another_name(unit)

    def _users_by_another_name(self, unit: int) -> list[int]:
        index = self._index
        names = [index.definition(unit).name, *([] if index.path(unit).endswith(".py") else ["default"])]
        return sorted({writer for name in names for writer in self._calls_under_aliases(name).get(unit, ())})

    def _calls_under_aliases(self, name: str) -> dict[int, list[int]]:
        """By callee, the code that writes any alias of a name."""
        if name not in self._aliased:
            index, aliases = self._index, self._aliases.get(name, ())
            found = self._aliased[name] = {}
            for writer in {writer for alias in aliases for writer in index.with_stems(stems_of(alias))}:
                for callee in index.graph.callees(writer, guessed=True):
                    found.setdefault(callee, []).append(writer)
        return self._aliased[name]

    @cached_property
    def _aliases(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for facts in self._project.facts.values():
            for imported in facts.imports:
                if imported.name and imported.alias != imported.name:
                    found.setdefault(imported.name, set()).add(imported.alias)
        return found

    def _is_way_in(self, unit: int) -> bool:
        definition = self._index.definition(unit)
        return (
            definition.kind is Kind.MODULE
            or unit in self._handlers
            or any(not _INERT.search(decorator) for decorator in definition.decorators)
            or unit in self._entered
            or (self.is_public(unit) and self._is_exported(unit))
        )

    def _is_exported(self, unit: int) -> bool:
        definition = self._index.definition(unit)
        return definition.parent == 0 and not self._exported.isdisjoint(
            (definition.name, self._index.path(unit))
        )

    @cached_property
    def _exported(self) -> set[str]:
        """The names that packages offer, and the files of which they offer everything."""
        entries = {entry.target for manifest in self._project.manifests for entry in manifest.entries}
        found = set()
        for path, facts in self._project.facts.items():
            if path in entries or posixpath.basename(path).split(".")[0] in ("__init__", "index"):
                found.add(path)
                for imported in facts.imports:
                    whole = imported.name == "*" and self._project.resolve_module(path, imported.module)
                    found.add(whole or imported.name)
        return found
