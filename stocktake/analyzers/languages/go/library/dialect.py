"""Go as the evaluator runs it: a package is a folder, and its variables are worked out when first read."""

import posixpath
import re

from stocktake.analyzers.evaluation.dialect import Dialect, Library, Source
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import MISSING, Object, Scope, Store, Value
from stocktake.analyzers.languages.go.library import builtins, standard, types
from stocktake.analyzers.roles import Role

_IMPORTS = Library()


class Go(Dialect):
    absent = None
    capitals_mark_classes = False

    def __init__(self, sdks: Library) -> None:
        super().__init__(Library(_IMPORTS, builtins.LIBRARY, standard.LIBRARY, types.LIBRARY, sdks))

    def load(self, machine: Machine, path: str) -> Value:
        if path not in self.loaded:
            package = Scope(None, Source(path, self))
            paths = _files_in(machine, posixpath.dirname(path)) or [path]
            package.fields = machine.view.namespace(*paths)
            self.loaded.update(dict.fromkeys([path, *paths], package))
            files = [
                (Scope(package, Source(each, self)), code.get())
                for each in paths
                if (code := machine.view.code(each))
            ]
            package.fields["%name"] = files[0][1].package if files else ""
            # Before the imports, so that each declaration goes to the package and none to a file's own names.
            for stage in ("declarations", "imports", "methods", "initialisers"):
                for scope, file in files:
                    machine.run_module(scope, getattr(file, stage))
        return self.loaded[path]

    def start(self, machine: Machine, target: str) -> Value:
        return self.load(machine, target).fields.pop("main", None)

    def import_module(self, machine: Machine, importer: str, module: str) -> Value:
        folder = machine.view.resolve_module(importer, module)
        files = _files_in(machine, "" if folder == "./" else folder.rstrip("/")) if folder else []
        if files and machine.view.role(files[0]) is not Role.VENDORED:
            return self.load(machine, files[0])
        # Without its host, a path has no dot to confuse with a member's.
        return self.library.get(re.sub(r"^[^/]*\.[^/]*/|[./]v\d+$", "", module).replace(".", "-"))

    def builtin(self, name: str) -> Value:
        return self.library.get("builtin." + name)

    def member(self, machine: Machine, owner: Value, name: str) -> Value:
        return types.member(machine, owner, name) if type(owner) is Object else MISSING

    def missing_key(self, owner: Store) -> Value:
        return None


def _files_in(machine: Machine, folder: str) -> list[str]:
    names = machine.view.files_in(folder, ".go")
    return [posixpath.join(folder, name) for name in names if not name.endswith("_test.go")]


@_IMPORTS.function("builtin.%import")
def _import(machine: Machine, path: str, alias: str) -> None:
    package = machine.dialect.import_module(machine, machine.scope.source.path, path)
    if type(package) is Scope and alias == ".":
        machine.scope.fields.update(package.fields)
    elif type(package) is Scope:
        machine.scope.fields[alias or package.fields["%name"]] = package
    else:
        name = re.sub(r"^go-|[-.]go$", "", re.sub(r"[./]v\d+$", "", path).rpartition("/")[2])
        machine.scope.fields[alias or name] = package
