"""The rule for each expression of the intermediate form. `control` has those for statements."""

from collections.abc import Callable
from typing import Any

from stocktake.analyzers.evaluation import access, ir, operators
from stocktake.analyzers.evaluation.calls import OPEN, call
from stocktake.analyzers.evaluation.machine import RULES, Machine
from stocktake.analyzers.evaluation.values import (
    MISSING,
    UNKNOWN,
    Class,
    Function,
    Gate,
    Inherited,
    Lazy,
    Object,
    Scope,
    Sequence,
    Site,
    Table,
    Unknown,
    Value,
    holds_by_default,
    join,
    options,
    usual,
)


def rule[Rule: Callable[[Machine, Any], Value]](kind: type[ir.Node]) -> Callable[[Rule], Rule]:
    def keep(function: Rule) -> Rule:
        RULES[kind] = function
        return function

    return keep


@rule(ir.Node)
def _opaque(machine: Machine, node: ir.Node) -> Value:
    return UNKNOWN


@rule(ir.Const)
def _const(machine: Machine, node: ir.Const) -> Value:
    return node.value


@rule(ir.Attr)
def _attr(machine: Machine, node: ir.Attr) -> Value:
    return access.attribute(machine, machine.run(node.owner), node.name)


@rule(ir.Index)
def _index(machine: Machine, node: ir.Index) -> Value:
    return access.index(machine, machine.run(node.owner), machine.run(node.key))


@rule(ir.Spread)
def _spread(machine: Machine, node: ir.Spread) -> Value:
    return access.elements(machine, machine.run(node.value))


@rule(ir.Call)
def _call(machine: Machine, node: ir.Call) -> Value:
    if type(node.callee) is ir.Attr:
        receiver = machine.run(node.callee.owner)
        if isinstance(likeliest := usual(receiver), Unknown):
            stand_in = machine.watcher.stand_in(machine, likeliest, node.callee.name)
            receiver = receiver if isinstance(stand_in, Unknown) else stand_in
        callee = access.attribute(machine, receiver, node.callee.name)
    else:
        callee = machine.run(node.callee)
    args: list[Value] = []
    gates: dict[int, Gate] = {}
    for arg in node.args:
        value = machine.run(arg)
        if type(arg) is ir.Spread:
            args += machine.weighed(value).with_rest()
            gates.update(value.gates)
        else:
            args.append(value)
    keywords = _keywords(machine, node.keywords) if node.keywords else None
    if node.line:
        machine.frames[-1].line = node.line
    machine.argument_gates = gates
    return call(machine, callee, args, keywords)


def _keywords(machine: Machine, nodes: list[tuple[str | None, ir.Node]]) -> dict[str, Value]:
    keywords = {}
    for name, node in nodes:
        if name is None:
            spread = Table()
            operators.update(machine, spread, machine.run(node))
            for key, value in spread.fields.items():
                if isinstance(key, str) and holds_by_default(spread.gates.get(key, ())):
                    keywords[key] = value
            if spread.rest:
                keywords[OPEN] = spread.rest
        else:
            keywords[name] = machine.run(node)
    return keywords


@rule(ir.Decorate)
def _decorate(machine: Machine, node: ir.Decorate) -> Value:
    decorator, value = machine.run(node.decorator), machine.run(node.value)
    if type(node.decorator) is ir.Attr and isinstance(decorator, Unknown):
        receiver = machine.run(node.decorator.owner)
        if isinstance(receiver, Unknown):
            receiver = machine.watcher.stand_in(machine, receiver, node.decorator.name)
            decorator = access.attribute(machine, receiver, node.decorator.name)
    machine.frames[-1].line = node.line
    result = call(machine, decorator, [value])
    return join((value if isinstance(option, Unknown) else option, ()) for option in options(result))


@rule(ir.ListOf)
def _list(machine: Machine, node: ir.ListOf) -> Value:
    result = Sequence(kind=node.kind)
    for item in node.items:
        if type(item) is ir.Spread:
            spread = machine.run(item)
            machine.spend(len(spread.items))
            result.extend(spread)
        else:
            result.add(machine.run(item))
    return machine.weighed(result)


@rule(ir.MapOf)
def _map(machine: Machine, node: ir.MapOf) -> Value:
    site = Site(machine.frames[-1].path, node.line)
    result = Object(site=site) if node.attributes else Table(site=site)
    for key, value in node.entries:
        if key is None:
            operators.update(machine, result, machine.run(value))
        elif type(key) is ir.Const and type(key.value) is str and not result.gates:
            result.fields[key.value] = machine.run(value)
        else:
            access.set_index(machine, result, machine.run(key), machine.run(value))
    machine.watcher.made(result)
    return machine.weighed(result)


@rule(ir.Template)
def _template(machine: Machine, node: ir.Template) -> Value:
    return operators.concatenate(machine, [machine.run(part) for part in node.parts])


@rule(ir.Operation)
def _operation(machine: Machine, node: ir.Operation) -> Value:
    if node.operator == "not":
        return operators.negate(machine, machine.run(node.operands[0]))
    operands = [machine.run(operand) for operand in node.operands]
    if node.operator == "slice":
        return machine.weighed(operators.over_options(access.part, *operands))
    return operators.operate(machine, node.operator, *operands)


@rule(ir.Assign)
def _assign(machine: Machine, node: ir.Assign) -> Value:
    value = machine.run(node.value)
    assign(machine, node.target, value, node.declare)
    return value


def assign(machine: Machine, target: ir.Node, value: Value, declare: bool = True) -> None:
    if isinstance(target, ir.Name):
        scope = machine.scope if declare else access.owner_of(machine.scope, target.id)
        machine.write(scope, target.id, value)
    elif isinstance(target, ir.Attr):
        access.set_attribute(machine, machine.run(target.owner), target.name, value)
    elif isinstance(target, ir.Index):
        access.set_index(machine, machine.run(target.owner), machine.run(target.key), value)
    elif isinstance(target, ir.ListOf):
        _unpack(machine, target.items, value, declare)


def _unpack(machine: Machine, targets: list[ir.Node], value: Value, declare: bool) -> None:
    offset = 0
    for position, target in enumerate(targets):
        if isinstance(target, ir.Spread):
            offset, after = len(targets), len(targets) - position - 1
            rest = operators.over_options(access.part, value, position, -after or None)
            assign(machine, target.value, rest, declare)
        else:
            known = isinstance(usual(value), (Sequence, str, Object))
            item = access.index(machine, value, position - offset) if known else _any_part(value)
            assign(machine, target, item, declare)


def _any_part(value: Value) -> Unknown:
    unknown = next((option for option in options(value) if isinstance(option, Unknown)), UNKNOWN)
    return Unknown(unknown.kind, unknown.why)


@rule(ir.Delete)
def _delete(machine: Machine, node: ir.Delete) -> Value:
    if not isinstance(node.target, ir.Name):
        assign(machine, node.target, MISSING)
    return True


@rule(ir.FunctionOf)
def _function(machine: Machine, node: ir.FunctionOf) -> Value:
    scope = machine.scope
    skip_class = scope.of_class and not node.inline and scope.parent is not None
    function = Function(node, scope.parent if skip_class and scope.parent else scope)
    if machine.frames[-1].function is not None and machine.dialect.receiver_is_argument:
        for parameter in node.body.get().parameters:
            if parameter.early and parameter.default is not None:
                function.defaults[parameter.name] = machine.run(parameter.default)
    if not node.inline:
        machine.functions[scope.source.path].setdefault(node.line, function)
    return function


@rule(ir.Declare)
def _declare(machine: Machine, node: ir.Declare) -> Value:
    steps = machine.steps - 1
    machine.run(node.statement)
    machine.steps = steps
    return None


@rule(ir.ClassOf)
def _class(machine: Machine, node: ir.ClassOf) -> Value:
    outer = machine.scope
    cls = Class(node.name, [usual(machine.run(base)) for base in node.bases])
    cls.site, cls.declared = Site(outer.source.path, node.line), node.declared
    around = Scope(outer, outer.source)
    around.fields.update({"__class__": cls, node.name: cls} if node.name else {"__class__": cls})
    cls.scope = Scope(around, outer.source, of_class=True)
    cls.fields = cls.scope.fields
    if node.doc is not None:
        cls.fields["__doc__"] = node.doc
    machine.run_in(cls.scope, node.body)
    for base in cls.bases:
        # A library's classes outlive this evaluation, so they are never changed.
        if type(base) is Class and base.scope is not None:
            base.subclasses.append(cls)
    machine.dialect.class_created(machine, cls, _keywords(machine, node.keywords))
    machine.watcher.made(cls)
    return cls


@rule(ir.Super)
def _super(machine: Machine, node: ir.Super) -> Value:
    cls = access.owner_of(machine.scope, "__class__").fields.get("__class__")
    return Inherited(usual(machine.run(node.receiver)), cls) if type(cls) is Class else UNKNOWN


@rule(ir.Import)
def _import(machine: Machine, node: ir.Import) -> Value:
    return machine.dialect.import_module(machine, machine.scope.source.path, node.module)


@rule(ir.Deferred)
def _deferred(machine: Machine, node: ir.Deferred) -> Value:
    scope = machine.scope
    return Lazy(lambda: machine.run_in(scope, node.value))
