"""JavaScript as the evaluator runs it: ES and CommonJS modules, and what compilers add to them."""

import posixpath
from functools import partial

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Dialect, Library, Source
from stocktake.analyzers.evaluation.files import absolute, in_tree, parse_data
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import over_options
from stocktake.analyzers.evaluation.plain import IDENTITY, constant
from stocktake.analyzers.evaluation.values import (
    UNKNOWN,
    Bound,
    Class,
    Foreign,
    Model,
    Object,
    Scope,
    Value,
)
from stocktake.analyzers.languages.grammars import grammar_of
from stocktake.analyzers.languages.javascript.library import builtins, methods, node, zod
from stocktake.analyzers.roles import Role

_MODULES = Library()
_COMPILER = Library()


class _Vendored(Model):
    """A private copy of libraries. What it exports is known by name alone."""

    def attribute(self, machine: Machine, name: str) -> Value:
        library = machine.dialect.library
        known = (
            model
            for path, model in library.models.items()
            if path.startswith("@") and path.endswith("." + name)
        )
        return library.get("zod") if name in ("z", "zod") else next(known, Foreign("vendored." + name))


class JavaScript(Dialect):
    constructor = "constructor"
    absent = None
    receiver_is_argument = False
    keys_are_attributes = True

    def __init__(self, sdks: Library) -> None:
        super().__init__(Library(_MODULES, builtins.LIBRARY, node.LIBRARY, zod.LIBRARY, sdks))

    def load(self, machine: Machine, path: str) -> Value:
        machine.import_again(path)
        if path not in self.loaded:
            module = self.loaded[path] = Object({"exports": Object(machine.view.namespace(path))})
            if grammar_of(path) is None:
                module.fields["exports"] = _data(machine, path)
            elif code := machine.view.code(path):
                machine.run_module(self._new_scope(machine, path, module), code.get())
            else:
                module.fields["exports"] = UNKNOWN
        return self.loaded[path].fields["exports"]

    def _new_scope(self, machine: Machine, path: str, module: Object) -> Scope:
        scope, file = Scope(None, Source(path, self)), absolute(path)
        folder, exports = posixpath.dirname(file), module.fields["exports"]
        meta = Object({"url": "file://" + file, "dirname": folder, "filename": file})
        meta.rest = UNKNOWN
        scope.fields = machine.view.namespace(path)
        # Compiled code keeps its own helpers only if `this` has none, so ours are used.
        scope.fields.update({"%exports": exports, "%import.meta": meta, "this": _compiler_helpers()})
        scope.fields.update(module=module, exports=exports, __dirname=folder, __filename=file)
        return scope

    def import_module(self, machine: Machine, importer: str, module: str) -> Value:
        if module.startswith(("/", "file://")):
            target = in_tree(machine, module) or ""
            module = "./" + posixpath.relpath(absolute(target), posixpath.dirname(absolute(importer)))
        path = machine.view.resolve_module(importer, module)
        if path is not None and machine.view.role(path) is not Role.VENDORED:
            return self.load(machine, path)
        if module.startswith("."):
            return UNKNOWN if path is None else _Vendored()
        if module == "tslib":
            return _compiler_helpers()
        # A library is modelled by its package's name, whichever of its files is imported.
        pieces = module.removeprefix("node:").split("/")
        return self.library.get("/".join(pieces[: 2 if module.startswith("@") else 1]))

    def builtin(self, name: str) -> Value:
        return self.library.get("global." + name)

    def member(self, machine: Machine, owner: Value, name: str) -> Value:
        return methods.member(machine, owner, name)

    def class_created(self, machine: Machine, cls: Class, keywords: dict[str, Value]) -> None:
        if "%statics" in cls.fields:
            call(machine, Bound(cls.fields.pop("%statics"), cls), [])
        call(machine, self.builtin("%bundled_class"), [cls])


def _compiler_helpers() -> Object:
    return Object({name.partition(".")[2]: model for name, model in _COMPILER.models.items()})


def _data(machine: Machine, path: str) -> Value:
    text = machine.view.text(path)
    if text is None:
        return UNKNOWN
    return parse_data(machine, text, "JSON") if path.endswith(".json") else text


@_MODULES.function("global.require")
def _require(machine: Machine, name: Value, *options: Value) -> Value:
    return over_options(partial(machine.dialect.import_named, machine), name)


_MODULES.add(constant(_MODULES.models["global.require"]), "module.createRequire")


@_MODULES.function("global.%default")
def _default_export(machine: Machine, module: Value, *name: str) -> Value:
    if type(module) is Object and "default" in module.fields:
        return access.attribute(machine, module, "default")
    return (
        machine.dialect.library.models.get(module.path + ".default", module)
        if type(module) is Foreign
        else module
    )


@_MODULES.function("global.%named")
def _named_export(machine: Machine, module: Value, name: str) -> Value:
    if type(module) is Object and name not in module.fields:
        libraries = module.fields.get("%libraries", ())
        models = (access.attribute(machine, library, name) for library in libraries)
        return next((model for model in models if type(model) is not Foreign), UNKNOWN)
    return access.attribute(machine, module, name)


@_MODULES.function("global.%export_all")
@_COMPILER.function("compiler.__exportStar")
def _export_all(machine: Machine, module: Value, exports: Object) -> None:
    if type(module) is not Object:
        exports.fields["%libraries"] = (*exports.fields.get("%libraries", ()), module)
        return
    for name, value in module.fields.items():
        if name != "default":
            exports.fields.setdefault(name, value)


@_COMPILER.function("compiler.__importDefault")
def _import_default(machine: Machine, module: Value) -> Value:
    return Object({"default": _default_export(machine, module)})


@_COMPILER.function("compiler.__awaiter")
def _awaiter(machine: Machine, this: Value, args: Value, promise: Value, generator: Value) -> Value:
    given = [] if args is None else access.elements(machine, args).items
    return call(machine, Bound(generator, this), given)


_COMPILER.add(builtins.LIBRARY.models["global.Object.assign"], "compiler.__assign")
_COMPILER.add(IDENTITY, "compiler.__importStar")
_COMPILER.add(constant(None), "compiler.__createBinding", "compiler.__setModuleDefault")
