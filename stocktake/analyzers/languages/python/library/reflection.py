"""`inspect`, `functools` and imports by name: the ways Python code looks at its own functions."""

import inspect
import posixpath

from stocktake.analyzers.evaluation import access, containers
from stocktake.analyzers.evaluation.calls import call, default_of
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.files import below, in_tree
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import over_options
from stocktake.analyzers.evaluation.plain import IDENTITY, constant, pure
from stocktake.analyzers.evaluation.values import (
    MISSING,
    PROBABLY_NOT,
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Foreign,
    Function,
    Model,
    Native,
    Object,
    Scope,
    Sequence,
    Table,
    Unknown,
    Value,
    options,
    usual,
)
from stocktake.analyzers.languages.python.library.builtins import names_of
from stocktake.analyzers.languages.python.library.classes import is_abstract, module_name
from stocktake.analyzers.languages.python.library.models import NAMED_TUPLE, Declared

LIBRARY = Library()
_EMPTY = Object()
_KINDS = {"plain": 1, "rest": 2, "keyword": 3, "keywords": 4}
_PARAMETER_CONSTANTS = {
    "POSITIONAL_ONLY": 0,
    "POSITIONAL_OR_KEYWORD": 1,
    "VAR_POSITIONAL": 2,
    "KEYWORD_ONLY": 3,
    "VAR_KEYWORD": 4,
}


def function_member(machine: Machine, owner: Value, name: str) -> Value:
    if type(owner) is not Function:
        return _wrapper_member(machine, owner, name)
    if name in ("__name__", "__qualname__"):
        return owner.node.name
    if name == "__doc__":
        return owner.node.body.get().doc
    if name == "__module__":
        return module_name(owner.scope)
    if name == "__dict__":
        return Table(owner.fields)
    if name == "__annotations__":
        hints = {
            p.name: machine.run_in(owner.scope, p.annotation)
            for p in owner.node.body.get().parameters
            if p.annotation
        }
        return owner.fields.setdefault(name, Table(hints))
    return MISSING


def _wrapper_member(machine: Machine, owner: Bound | Descriptor, name: str) -> Value:
    """A bound method or a property shows its function's attributes as its own."""
    if name == "__func__":
        return owner.function
    if name == "__self__" and isinstance(owner, Bound):
        return owner.receiver
    if name == "setter":
        return constant(owner)
    return function_member(machine, owner.function, name) if type(owner.function) is Function else MISSING


def _new_parameter(
    machine: Machine,
    _: Class,
    name: Value,
    kind: Value = 1,
    default: Value = _EMPTY,
    annotation: Value = _EMPTY,
) -> Value:
    return Object({"name": name, "kind": kind, "default": default, "annotation": annotation}, cls=_PARAMETER)


def _new_signature(machine: Machine, _: Class, parameters: Value = None, **keywords: Value) -> Value:
    listed = containers.mapped(
        machine, parameters, lambda p: Sequence([access.attribute(machine, p, "name"), p])
    )
    return Object(
        {"parameters": containers.fill(machine, Table(), listed), "return_annotation": UNKNOWN},
        cls=_SIGNATURE,
    )


_PARAMETER: Class = Class(
    "Parameter",
    fields={
        "%new": Native(_new_parameter),
        "replace": Native(
            lambda m, old, **changes: _new_parameter(m, _PARAMETER, **{**old.fields, **changes})
        ),
        "empty": _EMPTY,
        **_PARAMETER_CONSTANTS,
    },
)
_SIGNATURE: Class = Class(
    "Signature",
    fields={
        "%new": Native(_new_signature),
        "replace": Native(
            lambda m, old, parameters=None, **_: (
                old if parameters is None else _new_signature(m, _SIGNATURE, parameters)
            )
        ),
        "empty": _EMPTY,
    },
)
LIBRARY.add(_PARAMETER, "inspect.Parameter")
LIBRARY.add(_SIGNATURE, "inspect.Signature")
LIBRARY.add(_EMPTY, "inspect._empty")


@LIBRARY.function("inspect.signature")
def _signature(machine: Machine, function: Value, **settings: Value) -> Value:
    function = usual(function)
    if type(function) is Descriptor:
        function = function.function
    if type(function) is Bound:
        inner = access.values(access.attribute(machine, _signature(machine, function.function), "parameters"))
        if inner.items and inner.items[0].fields["kind"] != _KINDS["rest"]:
            del inner.items[0]
        return _new_signature(machine, _SIGNATURE, inner)
    if type(function) not in (Function, Object):
        return UNKNOWN
    if "__signature__" in function.fields:
        return function.fields["__signature__"]
    if "__wrapped__" in function.fields:
        return _signature(machine, function.fields["__wrapped__"])
    if type(function) is Object:
        return _signature(machine, access.attribute(machine, function, "__call__"))
    hints = access.attribute(machine, function, "__annotations__")
    parameters = Sequence()
    for parameter in function.node.body.get().parameters:
        default = default_of(machine, function, parameter)
        annotation = access.index(machine, hints, parameter.name, _EMPTY)
        details = _KINDS[parameter.kind], _EMPTY if default is MISSING else default, annotation
        parameters.add(_new_parameter(machine, _PARAMETER, parameter.name, *details))
    return _new_signature(machine, _SIGNATURE, parameters)


def declared_parameters(machine: Machine, function: Value) -> tuple[list[Declared], bool]:
    """What `inspect.signature` would give, and whether that is all of it."""
    signature = usual(call(machine, Native(_signature), [function]))
    parameters = access.values(access.attribute(machine, signature, "parameters"))
    found, complete = [], parameters.rest is None
    for parameter in map(usual, parameters.items):
        if type(parameter) is not Object or parameter.fields["kind"] in (_KINDS["rest"], _KINDS["keywords"]):
            complete = False
            continue
        name, annotation, default = (parameter.fields[key] for key in ("name", "annotation", "default"))
        default = options(default)[0]
        found.append(Declared(usual(name), annotation, MISSING if default is _EMPTY else default))
    return found, complete


@LIBRARY.function("functools.update_wrapper")
def _update_wrapper(
    machine: Machine, wrapper: Value, wrapped: Value, *args: Value, **keywords: Value
) -> Value:
    for name in ("__name__", "__doc__", "__module__", "__annotations__"):
        access.set_attribute(machine, wrapper, name, access.attribute(machine, wrapped, name))
    original = usual(wrapped)
    original = original.function if type(original) is Bound else original
    if type(original) is Function:
        for name, value in original.fields.items():
            access.set_attribute(machine, wrapper, name, value)
    access.set_attribute(machine, wrapper, "__wrapped__", wrapped)
    return wrapper


@LIBRARY.function("functools.wraps")
def _wraps(machine: Machine, wrapped: Value, *args: Value, **keywords: Value) -> Value:
    return Native(lambda m, wrapper: _update_wrapper(m, wrapper, wrapped))


def _call_partial(machine: Machine, partial: Object, /, *args: Value, **keywords: Value) -> Value:
    fields = partial.fields
    return call(
        machine, fields["func"], [*fields["args"].items, *args], {**fields["keywords"].fields, **keywords}
    )


_PARTIAL = Class("partial", fields={"__call__": Native(_call_partial)})


@LIBRARY.function("functools.partial")
def _partial(machine: Machine, function: Value, /, *args: Value, **keywords: Value) -> Value:
    partial = Object({"func": function, "args": Sequence(args), "keywords": Table(keywords)}, cls=_PARTIAL)
    for arg in args:
        function = Bound(function, arg)
    partial.fields["__wrapped__"] = function
    return partial


@LIBRARY.function("inspect.getdoc")
def _get_doc(machine: Machine, value: Value) -> Value:
    doc = access.attribute(machine, value, "__doc__")
    return over_options(lambda option: inspect.cleandoc(option) if isinstance(option, str) else option, doc)


@LIBRARY.function("inspect.getmembers", "inspect.getmembers_static")
def _get_members(machine: Machine, owner: Value, predicate: Value = None) -> Value:
    members = containers.mapped(
        machine, names_of(machine, owner), lambda name: Sequence([name, _peek(machine, owner, name)], "tuple")
    )
    if predicate is None:
        return members
    return containers.filtered(
        machine, members, lambda pair: call(machine, predicate, [access.index(machine, pair, 1)])
    )


def _peek(machine: Machine, owner: Value, name: Value) -> Value:
    return access.attribute(machine, owner, name) if isinstance(name, str) else name


def _kind_test(*kinds: type) -> Native:
    # A name imported from a library is never one of the project's own functions or classes.
    def test(value: Value) -> Value:
        return PROBABLY_NOT if type(value) is Unknown else type(value) in kinds

    return Native(lambda machine, value: over_options(test, value))


LIBRARY.add(_kind_test(Function), "inspect.isfunction")
LIBRARY.add(_kind_test(Bound), "inspect.ismethod")
LIBRARY.add(_kind_test(Function, Bound), "inspect.isroutine")
LIBRARY.add(_kind_test(Class), "inspect.isclass")
LIBRARY.add(_kind_test(Scope), "inspect.ismodule")
LIBRARY.add(Native(lambda machine, cls: type(cls) is Class and is_abstract(cls)), "inspect.isabstract")
LIBRARY.add(
    Native(lambda m, function, *args, **_: access.attribute(m, function, "__annotations__")),
    "typing.get_type_hints",
)
LIBRARY.add(pure(inspect.cleandoc), "inspect.cleandoc")
LIBRARY.add(Native(lambda machine, _, value: value), "typing.cast")
LIBRARY.add(
    IDENTITY, "contextlib.contextmanager", "contextlib.asynccontextmanager", "typing.final", "typing.override"
)


@LIBRARY.function("inspect.iscoroutinefunction", "asyncio.iscoroutinefunction")
def _is_coroutine_function(machine: Machine, value: Value) -> Value:
    value = usual(value)
    function = value.function if type(value) is Bound else value
    return (
        function.node.asynchronous
        if type(function) is Function
        else isinstance(value, Unknown) and PROBABLY_NOT
    )


@LIBRARY.function("inspect.unwrap")
def _unwrap(machine: Machine, function: Value) -> Value:
    while type(function) is Function and "__wrapped__" in function.fields:
        machine.spend(10)
        function = function.fields["__wrapped__"]
    return function


@LIBRARY.function("importlib.import_module", "builtins.__import__")
def import_by_name(
    machine: Machine, name: Value, package: Value = None, *args: Value, **keywords: Value
) -> Value:
    def load(option: Value) -> Value:
        if isinstance(option, str) and option.startswith(".") and isinstance(package, str):
            level = len(option) - len(option.lstrip("."))
            option = ".".join([package.rsplit(".", level - 1)[0], option[level:]])
        return machine.dialect.import_named(machine, option)

    return over_options(load, name)


class _LoadedModules(Model):
    def index(self, machine: Machine, key: Value) -> Value:
        module = access.owner_of(machine.scope, "")
        return module if key == module_name(module) else import_by_name(machine, key)


LIBRARY.add(_LoadedModules(), "sys.modules")


def _modules_in(machine: Machine, folders: Value, prefix: str, deep: bool) -> Sequence:
    locations = access.elements(machine, folders)
    result = Sequence(rest=locations.rest)
    for location in locations.items:
        paths = below(machine, location)
        result.rest = result.rest or (UNKNOWN if paths is None else None)
        for path in paths or ():
            name = path.removesuffix(".py").removesuffix("/__init__")
            if path.endswith(".py") and name != "__init__" and (deep or "/" not in name):
                fields = {
                    "module_finder": UNKNOWN,
                    "name": prefix + name.replace("/", "."),
                    "ispkg": path.endswith("/__init__.py"),
                }
                result.add(Object(fields, cls=NAMED_TUPLE))
    return result


LIBRARY.add(Native(lambda m, path, prefix="": _modules_in(m, path, prefix, False)), "pkgutil.iter_modules")
LIBRARY.add(
    Native(lambda m, path, prefix="", onerror=None: _modules_in(m, path, prefix, True)),
    "pkgutil.walk_packages",
)


@LIBRARY.function("importlib.util.module_from_spec")
def _module_from_spec(machine: Machine, spec: Value) -> Value:
    path = in_tree(machine, spec.args[1]) if type(spec) is Foreign and len(spec.args) > 1 else None
    if path is None or not machine.view.is_listed(path) or posixpath.splitext(path)[1] != ".py":
        machine.blind_imports += 1
        return UNKNOWN
    return machine.dialect.load(machine, path)
