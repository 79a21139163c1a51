"""Python as the evaluator runs it: modules, and the attributes that the language itself provides."""

import posixpath

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Dialect, Library, Source
from stocktake.analyzers.evaluation.files import absolute
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import (
    MISSING,
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Foreign,
    Function,
    Lazy,
    Object,
    Scope,
    Sequence,
    Table,
    Value,
    usual,
)
from stocktake.analyzers.languages.python.library import (
    builtins,
    classes,
    files,
    methods,
    models,
    reflection,
    standard,
)
from stocktake.analyzers.roles import Role

_IMPORTS = Library()


class Python(Dialect):
    constructor = "__init__"
    empty_is_false = True
    spelling = ("False", "True")

    def __init__(self, sdks: Library) -> None:
        parts = (builtins, classes, files, models, reflection, standard)
        super().__init__(Library(_IMPORTS, *(part.LIBRARY for part in parts), sdks))

    def load(self, machine: Machine, path: str) -> Value:
        if path in self.loaded:
            machine.import_again(path)
            return self.loaded[path]
        folder, name = posixpath.split(path)
        if name in ("__init__.py", ""):
            parent = posixpath.join(posixpath.dirname(folder), "__init__.py") if folder else path
        else:
            parent = posixpath.join(folder, "__init__.py")
        if parent != path and machine.view.is_listed(parent):
            self.load(machine, parent)
        if path not in self.loaded:
            scope = self.loaded[path] = self._new_module(machine, path)
            if name and (code := machine.view.code(path)):
                machine.run_module(scope, code.get())
        return self.loaded[path]

    def _new_module(self, machine: Machine, path: str) -> Scope:
        scope = Scope(None, Source(path, self))
        scope.fields = machine.view.namespace(path)
        is_package = posixpath.basename(path) in ("__init__.py", "")
        name = machine.view.python_name(path + "__init__.py" * path.endswith("/"))
        scope.fields.update(
            __name__=name,
            __file__=absolute(path),
            __package__=name if is_package else name.rpartition(".")[0],
        )
        if is_package:
            scope.fields["__path__"] = Sequence([absolute(posixpath.dirname(path))])
        return scope

    def import_module(self, machine: Machine, importer: str, module: str) -> Value:
        path = machine.view.resolve_module(importer, module)
        if path is None:
            return UNKNOWN if module.startswith(".") else self.library.models.get(module) or Foreign(module)
        return self._open(machine, path)

    def _open(self, machine: Machine, path: str) -> Value:
        """A private copy of a library is taken for that library."""
        name = machine.view.python_name(path).split(".")
        if machine.view.role(path) is Role.VENDORED:
            start = next((at for at, part in enumerate(name) if part in ("mcp", "fastmcp", "pydantic")), 0)
            return self.library.get(".".join(name[start:]))
        return self.load(machine, path)

    def start(self, machine: Machine, target: str) -> Value:
        path, _, function = (target, "", "") if target.endswith(".py") else target.partition(":")
        if not path.endswith(".py"):
            return self._script(machine, path, function)
        return self.load(machine, path).fields.get("%main")

    def _script(self, machine: Machine, module: str, function: str) -> Value:
        value = self.import_module(machine, "pyproject.py", module)
        if type(value) is Scope:
            value.fields.pop("%main", None)  # it would only call the same function again
        for name in function.split("."):
            value = access.attribute(machine, value, name)
        return value

    def builtin(self, name: str) -> Value:
        return self.library.get("builtins." + name)

    def member(self, machine: Machine, owner: Value, name: str) -> Value:
        kind = type(owner)
        if kind is Scope:
            return self._module_member(machine, owner, name)
        if kind in (Function, Bound, Descriptor):
            return reflection.function_member(machine, owner, name)
        if kind in (Class, Object):
            return classes.member(machine, owner, name)
        return methods.member(owner, name)

    def _module_member(self, machine: Machine, module: Scope, name: str) -> Value:
        if name == "__dict__":
            return Table(module.fields)
        if "__path__" in module.fields:
            path = machine.view.resolve_module(
                module.source.path + "__init__.py" * module.source.path.endswith("/"), "." + name
            )
            if path is not None:
                return self._open(machine, path)
        hook = module.fields.get("__getattr__")
        return MISSING if hook is None or name.startswith("__") else call(machine, hook, [name])

    def class_created(self, machine: Machine, cls: Class, keywords: dict[str, Value]) -> None:
        classes.created(machine, cls, keywords)


@_IMPORTS.function("builtins.%import_name")
def _import_name(machine: Machine, module: Value, name: str) -> Value:
    value = access.attribute(machine, module, name, MISSING)
    if value is UNKNOWN and type(module) is Scope and name not in module.fields:
        # In an import cycle, the name may yet be defined.
        return Lazy(lambda: access.attribute(machine, module, name))
    return value


@_IMPORTS.function("builtins.%import_all")
def _import_all(machine: Machine, module: Value) -> None:
    if type(module) is Scope:
        listed = usual(module.fields.get("__all__"))
        names = (
            listed.items
            if type(listed) is Sequence
            else [n for n in module.fields if not n.startswith(("_", "%"))]
        )
        for name in names:
            machine.write(machine.scope, name, access.attribute(machine, module, name))
    elif type(module) is Foreign:
        for path, model in machine.dialect.library.models.items():
            if path.startswith((module.path + ".", module.path.partition(".")[0] + ".*.")):
                machine.scope.fields.setdefault(path.rpartition(".")[2], model)
