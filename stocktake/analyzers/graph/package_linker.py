"""Linking for Go, Rust, Java, Kotlin and C#: package-wide names, implicit `this`, and types in parts.

A part (a Go method, a Rust `impl`, a partial class) counts as a base of the type's first declaration.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from stocktake.analyzers.facts import Import, Kind
from stocktake.analyzers.graph.index import Index
from stocktake.analyzers.graph.ledger import Ledger
from stocktake.analyzers.graph.linker import Linker, Trail
from stocktake.analyzers.graph.memo import Entry
from stocktake.analyzers.graph.packages import Packages
from stocktake.analyzers.graph.values import (
    CALLS,
    DEFINED,
    EXTERNAL,
    INSTANCE,
    MODULE,
    SUPER,
    UNKNOWN,
    Edge,
    Value,
    Values,
    merged,
    split_root,
)

# Library types that are written without an import of their own, as far as effects depend on them.
_UNIMPORTED = {
    (family, name): f"{package}.{name}"
    for family, package, names in (
        ("jvm", "java.lang", "Runtime ProcessBuilder Process System Class"),
        ("jvm", "java.io", "File FileWriter FileOutputStream PrintWriter RandomAccessFile"),
        ("jvm", "java.nio.file", "Files Path Paths"),
        ("jvm", "java.net", "URL URI Socket HttpURLConnection"),
        ("jvm", "java.net.http", "HttpClient"),
        ("jvm", "java.sql", "Connection Statement PreparedStatement DriverManager"),
        ("dotnet", "System", "Environment"),
        ("dotnet", "System.IO", "File Directory FileInfo DirectoryInfo FileStream StreamWriter"),
        ("dotnet", "System.Diagnostics", "Process ProcessStartInfo"),
        ("dotnet", "System.Net.Http", "HttpClient"),
        ("dotnet", "System.Net.Sockets", "TcpClient Socket"),
    )
    for name in names.split()
}


class PackageLinker(Linker):
    """Files in other languages are linked as usual."""

    def __init__(
        self,
        index: Index,
        resolve_module: Callable[[str, str], str | None],
        ledger: Ledger,
        packages: Packages,
    ) -> None:
        self._packages = packages
        self._wholes: dict[int, int] = {}
        self._parts: dict[int, list[int]] = defaultdict(list)
        self._beyond: dict[tuple[int, str], Entry[Values]] = {}
        self._origins: dict[int, list[Value]] = {}
        super().__init__(index, resolve_module, ledger)

    def _link_classes(self) -> None:
        index, orphans = self._index, []
        for part, (_, definition) in index.functions.items():
            if definition.modifiers and not {"part", "partial"}.isdisjoint(definition.modifiers):
                found = (
                    self._declarations(index.parents[part], definition.name) if index.is_class(part) else []
                )
                if found and found[0] != part:
                    self._wholes[part] = found[0]
                    self._parts[found[0]].append(part)
                elif not found and index.is_class(part):
                    orphans.append(part)
        self._forget()
        super()._link_classes()
        for part in orphans:  # `impl OurTrait for String`
            for method in index.children(part) if len(self.classes.ancestry(part)) > 1 else ():
                self._packages.extensions[index.definition(method).name].append(method)

    def _forget(self) -> None:
        super()._forget()
        self._beyond.clear()

    def _settle(self, path: str) -> None:
        """Rust's glob imports are full of circles. These languages are linked anew each run, in one order."""
        if path in self._packages.family:
            self._memo.unsettled.clear()
        super()._settle(path)

    def _declarations(self, scope: int, name: str) -> list[int]:
        values = self._follow(scope, name)[0]
        if self._family(scope) == "dotnet" and self._index.parents[scope] < 0:
            values = self._member((MODULE, self._packages.own[self._index.path(scope)][0]), name)
        return [target for tag, target in values if tag == DEFINED and self._index.is_class(target)]

    def whole(self, cls: int) -> int:
        return self._wholes.get(cls, cls)

    def _heirs(self) -> list[int]:
        return sorted({*self._parts, *super()._heirs()})

    def _bases(self, cls: int) -> list[Value]:
        return [*((DEFINED, part) for part in self._parts.get(cls, ())), *super()._bases(cls)]

    def _family(self, scope: int) -> str | None:
        return self._packages.family.get(self._index.functions[scope][0])

    # Names

    def touched_in(self, path: str) -> list[list[Edge]]:
        if path not in self._packages.family:
            return super().touched_in(path)
        scopes = self._index.ids_in(path)
        return [self.touched(scope, dict.fromkeys(self._index.definition(scope).chains)) for scope in scopes]

    def _follow(self, scope: int, chain: str) -> Trail:
        family = self._family(scope)
        root, steps = split_root(chain)
        if not family or root[:1] == "[" or (root == "super" and family in ("jvm", "dotnet")):
            return super()._follow(scope, chain)
        values, edges = (
            self._walk(UNKNOWN, steps) if root == "?" else self._from_root(scope, root, steps, family)
        )
        name = steps.removesuffix("()").rpartition(".")[2]
        if name in self._packages.extensions and not any(
            kind == CALLS and self._index.definition(target).name == name for kind, target in edges
        ):
            more, further = self._follow_all(self._extensions(scope, name), "()" * steps.endswith("()"))
            return merged((*values, *more)), edges + further
        return values, edges

    def _extensions(self, scope: int, name: str) -> list[Value]:
        """Those that a file can see. Where a receiver has no such member, one of them is meant."""
        found = [(DEFINED, each) for each in self._packages.extensions[name]]
        if self._family(scope) != "jvm":
            return list(found)
        visible = self._follow(scope, name)[0]
        return [each for each in found if each in visible]

    def _from_root(self, scope: int, root: str, steps: str, family: str) -> Trail:
        for each in self._index.enclosing(scope):
            if trail := self._in_scope(each, root, steps, family):
                return trail
        values, edges = self._follow_all([(EXTERNAL, _UNIMPORTED.get((family, root), root))], steps)
        if self._index.path(scope).endswith(".kt"):  # a lambda may have a receiver that we cannot see
            edges += self._guesses("." + root)
        return values, edges

    def _in_scope(self, scope: int, root: str, steps: str, family: str) -> Trail | None:
        definition, parent = self._index.definition(scope), self._index.parents[scope]
        if parent < 0 or "module" in definition.modifiers:
            values = self._in_module(scope, root)
            return self._follow_all(values, steps) if values else None
        if definition.kind is Kind.CLASS:
            cls = self.whole(scope)
            if root in ("this", "self", "Self"):
                is_type = root == "Self" or (family == "jvm" and steps == "()")
                return self._walk((DEFINED if is_type else INSTANCE, cls), steps)
            return self._implicit([(INSTANCE, cls)], root, steps) if family in ("jvm", "dotnet") else None
        if root == definition.receiver:
            return self._walk((INSTANCE, self.whole(parent)), steps)
        names = self.scopes.names(scope)
        is_method = steps[:1] == "(" and root[0].islower() and self._index.path(scope).endswith(".java")
        if root in names and not is_method:
            return self._follow_all(self._lookup(scope, root), steps)
        if family == "rust" and (offered := self._from_wildcards(scope, root)):
            return self._follow_all(offered, steps)
        return self._implicit(self._lookup(scope, "this"), root, steps) if "this" in names else None

    def _implicit(self, receivers: Sequence[Value], name: str, steps: str) -> Trail | None:
        having = [each for each in receivers if each[0] == INSTANCE and self._declares(each[1], name)]
        return self._follow_all(having, f".{name}{steps}") if having else None

    def _declares(self, cls: int, name: str) -> bool:
        return any(name in self.scopes.names(each) for each in self.classes.ancestry(cls))

    def _in_module(self, module: int, name: str) -> Values:
        return self._memo.values(self._beyond, (module, name), self._find_in_module, ())

    def _find_in_module(self, module: int, name: str) -> Sequence[Value]:
        path = self._index.path(module)
        if self._family(module) == "rust":
            return self._in_rust_module(module, name)
        packages = self._packages.own[path]
        own = [
            each
            for package in packages
            if name in self._packages.members[package]
            for each in self._member((MODULE, package), name)
        ]
        is_imported = any(item.alias == name for item in self.scopes.imports(module))
        if is_imported or (name == "init" and own):
            return self._lookup(module, name)
        return own or self._from_wildcards(module, name) or self._subpackage(packages, name)

    def _subpackage(self, packages: list[str], name: str) -> list[Value]:
        inner = (_within(package, name) for package in (*packages, "jvm:"))
        return [(MODULE, package) for package in inner if package in self._packages.members][:1]

    def _in_rust_module(self, module: int, name: str) -> Sequence[Value]:
        index = self._index
        path, parent = index.path(module), index.parents[module]
        if name == "self" or (name == "super" and parent >= 0):
            target = module if name == "self" else parent
            return [(MODULE, path) if index.parents[target] < 0 else (DEFINED, target)]
        if name not in ("crate", "super"):
            found = (
                [each for each in self._lookup(module, name) if each != UNKNOWN]
                if name in self.scopes.names(module)
                else []
            )
            file = self._resolve_module(path, "self." + name) if parent < 0 else None
            found += [(MODULE, file)] if file else []  # a function may share its module's name
            if found := found or self._from_wildcards(module, name):
                return found
        file = self._resolve_module(path, name)
        return [(MODULE, file)] if file else [(DEFINED, each) for each in self._packages.macros.get(name, ())]

    def _gather(self, scope: int, name: str) -> list[Value]:
        values = super()._gather(scope, name)
        if not self._family(scope):
            return values
        definition = self._index.definition
        return [each for each in values if each[0] != DEFINED or "part" not in definition(each[1]).modifiers]

    # Imports

    def _imported(self, scope: int, item: Import) -> Values:
        family, path = self._family(scope), self._index.path(scope)
        if not family:
            return super()._imported(scope, item)
        if family == "go":
            package = self._resolve_module(path, item.module)
            return ((MODULE, package) if package else (EXTERNAL, item.module),)
        name = item.module if item.name in ("", "*") else f"{item.module}.{item.name}"
        if family != "rust":
            return self._walk((MODULE, family + ":"), "." + name)[0]
        root, steps = split_root(name)
        if root == item.alias:  # `use anyhow::anyhow`
            file = self._resolve_module(path, root)
            return self._walk((MODULE, file) if file else (EXTERNAL, root), steps)[0]
        return self._follow(scope, name)[0]

    def _from_wildcards(self, scope: int, name: str) -> list[Value]:
        found: list[Value] = []
        for origin in self._wildcards(scope):
            members = self._packages.members.get(origin[1])
            found += self._member(origin, name) if members is None or name in members else ()
        return [each for each in found if each != UNKNOWN]

    def _wildcards(self, scope: int) -> list[Value]:
        """The project's own packages and types that a scope imports everything from."""
        if scope in self._origins:
            return self._origins[scope]
        origins = self._origins[scope] = []
        items = [item for item in self.scopes.imports(scope) if item.name == "*"]
        if self._family(scope) == "dotnet":
            items += (Import(name, "*", "", 0) for name in self._packages.everywhere)
        for item in items:
            origins += (each for each in self._imported(scope, item) if each[0] in (MODULE, DEFINED))
        return origins

    # Members

    def _leave(self, name: str, steps: str) -> Trail:
        if name[:1] == '"':  # a constant's text
            return (UNKNOWN if steps else (EXTERNAL, name),), ()
        return super()._leave(name, steps)

    def _exported(self, path: str, name: str) -> Sequence[Value]:
        members = self._packages.members.get(path)
        if members is None:
            module = self._index.module_ids.get(path)
            is_rust = module is not None and self._family(module)
            return (
                self._in_module(module, name)
                if module is not None and is_rust
                else super()._exported(path, name)
            )
        if name in members:
            found = (each for module in members[name] for each in self._lookup(module, name))
            return [each for each in found if each[0] != DEFINED or each[1] not in self._wholes]
        if path.endswith("/") or name in ("default", "__getattr__"):
            return ()
        inner = _within(path, name)
        return [(MODULE, inner) if inner in self._packages.members else (EXTERNAL, inner.partition(":")[2])]

    def _find_member(self, owner: Value, name: str) -> Sequence[Value]:
        tag, target = owner
        if tag == MODULE or name == "()" or not self._family(target):
            return super()._find_member(owner, name)
        if "module" in self._index.definition(target).modifiers:
            return self._in_module(target, name)
        if tag == DEFINED and not self._index.is_class(target):
            return ()
        # Overloads may lie in several parts, or in a base; what a nearer class overrides does not run.
        values: list[Value] = []
        seen: set[tuple[int, int]] = set()
        for cls in self.classes.ancestry(target)[tag == SUPER :]:
            for each in self._lookup(cls, name) if name in self.scopes.names(cls) else ():
                count = len(self._index.definition(each[1]).params) if each[0] == DEFINED else -1
                if name == "constructor" or all(c != count or w == self.whole(cls) for w, c in seen):
                    seen.add((self.whole(cls), count))
                    values.append(each)
        return values


def _within(package: str, name: str) -> str:
    return package + name if package.endswith(":") else f"{package}.{name}"
