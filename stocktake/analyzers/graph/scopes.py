"""Which definition binds a name, and what it binds it to."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from stocktake.analyzers.facts import Import, Kind
from stocktake.analyzers.graph.index import Index

# What gives a name its value: a definition's id, an import, or a chain with the scope to read it in.
Source = int | Import | tuple[int, str]


class Scopes:
    def __init__(self, index: Index, resolve_module: Callable[[str, str], str | None]) -> None:
        self._index = index
        self._resolve_module = resolve_module
        self._names: dict[int, dict[str, list[Source]]] = {}
        self._imports: dict[int, list[Import]] = defaultdict(list)
        for path, module in index.module_ids.items():
            header_end = min([each.start_line for each in index.facts[path].definitions[1:]], default=0)
            for item in index.facts[path].imports:
                self._imports[(item.line >= header_end and index.at(path, item.line)) or module].append(item)

    def imports(self, scope: int) -> Sequence[Import]:
        return self._imports.get(scope, ())

    def loaded_files(self, scope: int) -> Iterator[str]:
        """The files that a definition's own import statements load."""
        for item in self.imports(scope):
            if item.loads and (path := self._resolve_module(self._index.path(scope), item.module)):
                yield path
                if item.name not in ("", "*") and (inner := self.submodule(path, item.name)):
                    yield inner

    def starred(self, module: int) -> list[int]:
        """The modules that it imports everything from."""
        path, ids = self._index.path(module), self._index.module_ids
        origins = (
            self._resolve_module(path, item.module) for item in self.imports(module) if item.name == "*"
        )
        return [ids[origin] for origin in origins if origin in ids]

    def submodule(self, package: str, name: str) -> str | None:
        if package.endswith(("__init__.py", "/")):
            return self._resolve_module(package.removesuffix("__init__.py") + "__init__.py", "." + name)
        return None

    def names(self, scope: int) -> dict[str, list[Source]]:
        """The names that a definition binds. Those of a class include its instances' fields, as `.name`."""
        names = self._names.get(scope)
        if names is not None:
            return names
        functions = self._index.functions
        definition = functions[scope][1]
        names = self._names[scope] = {name: [] for name in definition.params}
        for name, chain in definition.bindings:
            names.setdefault(name, []).append((scope, chain))
        for child in self._index.children(scope):
            inner = functions[child][1]
            if inner.kind is not Kind.CALLBACK:
                names.setdefault(inner.name, []).append(child)
            prefix = inner.receiver + "."
            for name, chain in inner.bindings if inner.receiver else ():
                if name.startswith(prefix):
                    names.setdefault(name[len(inner.receiver) :], []).append((child, chain))
        for item in self.imports(scope):
            if item.alias:
                names.setdefault(item.alias, []).append(item)
        if definition.receiver:
            names[definition.receiver] = []
        return names

    def instance_name(self, scope: int) -> str:
        """The name that stands for the instance in a method, or ""."""
        definition = self._index.functions[scope][1]
        return "" if "classmethod" in definition.decorators else definition.receiver

    def around(self, scope: int) -> int:
        """A definition in which a name means what it does in this one, unless this one binds it."""
        index = self._index
        outer = index.parents[scope]
        if outer < 0 or index.is_class(scope):
            return scope
        return index.parents[outer] if index.is_class(outer) else outer

    def binder(self, scope: int, name: str) -> int:
        """The definition that binds a name, or else the module. For a class's instance, `~` its id."""
        index, start = self._index, scope
        while (parent := index.parents[scope]) >= 0:
            definition = index.functions[scope][1]
            if definition.kind is not Kind.CLASS:
                if name in self.names(scope):
                    return ~parent if name == definition.receiver and self.instance_name(scope) else scope
            elif scope == start:  # methods do not see the names of their class
                if name in self.names(scope):
                    break
                if name == "this" and not index.is_object(scope):
                    return ~scope
            scope = parent
        return scope
