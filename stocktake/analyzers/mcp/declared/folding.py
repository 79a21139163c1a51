"""Constant folding through names, fields, loops and the project's own functions, on a step budget."""

from dataclasses import dataclass, field

from stocktake.analyzers.findings import Place
from stocktake.analyzers.mcp.declared import library
from stocktake.analyzers.mcp.declared.codebase import Codebase
from stocktake.analyzers.mcp.declared.outline import INITIALIZER
from stocktake.analyzers.mcp.declared.syntax import (
    Assign,
    Block,
    Branch,
    Call,
    Code,
    Constant,
    Declaration,
    Loop,
    Name,
    Return,
    bare,
    negated,
)
from stocktake.analyzers.mcp.declared.values import (
    Function,
    Instance,
    Scope,
    TypeName,
    Unknown,
    Value,
    either,
    key,
)

_STEPS = 300_000
_DETOUR_STEPS = 5_000  # for a call that is not known to lead to a declaration
_DEPTH = 14


class OutOfStepsError(Exception):
    pass


@dataclass
class _ReturnedError(Exception):
    value: Value


@dataclass
class Frame:
    place: Place  # of the call
    callee: Declaration
    args: list[Value]
    returned: list[Value] = field(default_factory=list)  # by branches that may or may not be taken


class Folder:
    """Names, statements and objects. What a call means is left to a subclass."""

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.leading: frozenset[str] = frozenset()  # names of functions that lead to a declaration
        self.assumed: Instance | None = None  # what to take an unknown object for
        self.frames: list[Frame] = []
        self.closures: list[Function] = []
        self.ran: set[Declaration] = set()
        self.gates: list[str] = []
        self._steps = _STEPS
        self._constants: dict[Declaration, Value] = {}

    def call(self, call: Call, scope: Scope) -> Value:
        raise NotImplementedError

    def constant(self, code: Code | None, within: Declaration) -> Value:
        """The value of an attribute's argument, or of a default."""
        self._steps = _DETOUR_STEPS
        try:
            return self.fold(code, Scope(within))
        except OutOfStepsError, _ReturnedError, RecursionError:
            return Unknown()

    def fold(self, code: Code | None, scope: Scope) -> Value:
        self._steps -= 1
        if self._steps < 0:
            raise OutOfStepsError
        match code:
            case Constant(value):
                return value
            case Name(name, None):
                return self.look_up(name, scope)
            case Name(name, of):
                return self.member(self.fold(of, scope), name, scope)
            case Call():
                return self.call(code, scope)
            case Block(steps):
                return [None, *(self.fold(step, scope) for step in steps)][-1]
            case Assign():
                self._assign(code, scope)
            case Branch():
                return self._branch(code, scope)
            case Loop():
                self._loop(code, scope)
            case Return(value):
                raise _ReturnedError(self.fold(value, scope))
            case Declaration(kind="type"):
                return self.construct(code, [], {}, scope, code.line)
            case Declaration():
                self.closures.append(Function(code, scope))
                return self.closures[-1]
        return None

    def look_up(self, name: str, scope: Scope) -> Value:
        for level in scope.chain():
            if name in level.names:
                return level.names[name]
            if name == "this" and level.this is not None:
                return level.this
            if isinstance(level.this, Instance) and self.has(level.this, name):
                return self.member(level.this, name, scope)
        if name == "Self" and scope.declared.owner:
            return TypeName(scope.declared.owner.name, scope.declared.owner)
        found = self.visible(name, scope)
        return self._value_of(found[0], None) if found else TypeName(name) if _is_type(name) else Unknown()

    def visible(self, name: str, scope: Scope) -> list[Declaration]:
        """What a bare name may mean: a member of a type around it, or else something at top level."""
        owner = scope.declared.owner
        while owner:
            if found := [member for member in self.codebase.members(owner) if member.name == name]:
                return found
            owner = owner.owner
        path = scope.declared.path
        return [
            found
            for found in self.codebase.nearest(name, path)
            if found.node.type != "impl_item"
            and (found.kind == "type" or not found.owner or self._imported(found.owner.name, name, path))
        ]

    def _imported(self, owner: str, name: str, path: str) -> bool:
        pattern = rf"{owner}\.(Companion\.)?({name}\b|\*)|using static [\w.]*\b{owner};"
        return not path.endswith(".rs") and self.codebase.says(path, pattern)

    def has(self, instance: Instance, name: str) -> bool:
        return name in instance.fields or bool(self.declared_in(instance, name))

    def declared_in(self, owner: Value, name: str) -> list[Declaration]:
        if not isinstance(owner, Instance | TypeName) or owner.declared is None:
            return []
        return [member for member in self.codebase.members(owner.declared) if member.name == name]

    def guess(self, owner: Value, name: str) -> Value:
        unknown = isinstance(owner, Unknown) and self.assumed and self.has(self.assumed, name)
        return self.assumed if unknown else owner

    def member(self, owner: Value, name: str, scope: Scope) -> Value:
        owner = self.guess(owner, name)
        if isinstance(owner, Instance):
            spelled = name if owner.declared else key(name)
            if spelled in owner.fields:
                return owner.fields[spelled]
        if isinstance(owner, TypeName) and owner.reflected and key(name) in ("simplename", "name"):
            return owner.name
        if found := self.declared_in(owner, name):
            return self._value_of(found[0], owner if isinstance(owner, Instance) else None)
        if key(name) in library.TRANSPARENT:
            return owner
        if isinstance(owner, TypeName):
            return self._static(owner, name, scope)
        if isinstance(owner, list) and name in ("0", "1", "2", "3", "first", "second"):
            return library.method(owner, "get", [int(name) if name.isdigit() else int(name == "second")])
        if isinstance(owner, Unknown):
            # It may be the path of a module or a package.
            found = self.in_module(name, scope) if name[:1].isupper() and not owner.asked else []
            return self._value_of(found[0], None) if found else Unknown(asked=owner.asked or name)
        return owner.get(name, Unknown()) if isinstance(owner, dict) else Unknown()

    def in_module(self, name: str, scope: Scope) -> list[Declaration]:
        if scope.declared.path.endswith(".cs"):
            return []
        return [found for found in self.codebase.nearest(name, scope.declared.path) if not found.owner]

    def _static(self, owner: TypeName, name: str, scope: Scope) -> Value:
        if owner.declared and name in ("entries", "values"):
            return [self._value_of(m, None) for m in owner.declared.members if "case" in m.modifiers]
        return TypeName(name) if _is_type(name) and not owner.declared else Unknown()

    def _value_of(self, declared: Declaration, this: Instance | None) -> Value:
        if declared.kind == "type":
            is_object = declared.node.type == "object_declaration"
            return Instance(declared.name, declared) if is_object else TypeName(declared.name, declared)
        if declared.kind == "function":
            return Function(declared, this=this)
        if this and declared.name in this.fields:
            return this.fields[declared.name]
        if this or declared not in self._constants:
            self._constants[declared] = Unknown()  # for a constant that refers to itself
            value = self.invoke(Function(declared, this=this), [], {}, declared.place)
            if "case" in declared.modifiers and isinstance(value, Instance):
                value.fields.setdefault("name", declared.name)
            self._constants[declared] = Unknown() if value is None else value
            if this:
                return this.fields.setdefault(declared.name, self._constants.pop(declared))
        return self._constants[declared]

    def invoke(
        self,
        function: Function,
        args: list[Value],
        named: dict[str, Value],
        place: Place,
        types: list[Value] | None = None,
    ) -> Value:
        declared = function.declared
        code = self.codebase.code(declared)
        if code is None or len(self.frames) > _DEPTH or any(f.callee is declared for f in self.frames):
            return Unknown()
        scope = Scope(
            function.scope.declared if function.scope else declared, function.this, {}, function.scope
        )
        scope.names.update(zip(declared.type_params, types or [], strict=False))
        frame, gates = Frame(place, declared, [*args, *named.values()]), len(self.gates)
        is_detour = bool(self.frames) and not function.scope and declared.name not in self.leading
        reserve = max(self._steps - _DETOUR_STEPS, 0) if is_detour and declared.kind == "function" else 0
        self._steps -= reserve
        self.ran.add(declared)
        self.frames.append(frame)
        try:
            self._bind(declared, args, named, scope)
            if declared.bases and declared.owner and isinstance(function.this, Instance):
                self.initialize_base(declared.owner, declared.bases[0], scope)
            result = self.fold(code, scope)
        except _ReturnedError as returned:
            result = returned.value
        except OutOfStepsError:
            if not reserve:
                raise
            result = Unknown()
        finally:
            self._steps += reserve
            self.frames.pop()
            del self.gates[gates:]
        for early in frame.returned:
            result = either(result, early)
        return result

    def _bind(self, declared: Declaration, args: list[Value], named: dict[str, Value], scope: Scope) -> None:
        args, params = list(args), [param for param in declared.params if param.name not in named]
        scope.names.update(named)
        if function_of_one := (not declared.params and args):
            scope.names["it"] = function_of_one[0]
        if len(params) == 1 and params[0].name.startswith("(") and args:
            self._unpack(params[0].name.strip("()").replace(" ", "").split(","), args[0], scope)
        if params and args and isinstance(args[-1], Function) and declared.path.endswith(".kt"):
            scope.names[params.pop().name] = args.pop()  # a trailing lambda skips the defaults before it
        for index, param in enumerate(params):
            if "vararg" in param.modifiers:
                rest = args[index:]
                scope.names[param.name] = rest[0] if len(rest) == 1 and isinstance(rest[0], list) else rest
            elif index < len(args):
                scope.names[param.name] = args[index]
            else:
                scope.names[param.name] = (
                    self.fold(self.codebase.code(param), scope) if param.body else Unknown()
                )

    def construct(
        self, type_: Declaration, args: list[Value], named: dict[str, Value], scope: Scope, line: int
    ) -> Instance:
        instance = Instance(type_.name, type_)
        self._initialize(type_, instance, args, named, scope, line)
        return instance

    def _initialize(
        self,
        type_: Declaration,
        this: Instance,
        args: list[Value],
        named: dict[str, Value],
        at: Scope,
        line: int,
    ) -> None:
        place = Place(at.declared.path, line or type_.line, type_.name)
        if len(self.frames) > _DEPTH:
            return
        scope = Scope(type_, this, {}, None if type_.name else at)
        self.frames.append(Frame(place, type_, [*args, *named.values()]))
        try:
            self._bind(type_, args, named, scope)
            this.fields.update({name: value for name, value in scope.names.items() if name != "it"})
            for base in type_.bases:
                if base.args or base.named:
                    self.initialize_base(type_, base, scope)
        finally:
            self.frames.pop()
        makers = [m for m in type_.members if m.name == INITIALIZER and "static" not in m.modifiers]
        for maker in overloads(makers, args, named)[:1]:
            self.invoke(Function(maker, this=this), args, named, place)

    def initialize_base(self, type_: Declaration, call: Call, scope: Scope) -> None:
        names = [base.name for base in type_.bases] if call.name == "super" else [call.name]
        base = type_ if call.name == "this" else names and self.codebase.type(names[0], type_.path)
        args, named = self.arguments(call, scope)
        if base and isinstance(scope.this, Instance):
            self._initialize(base, scope.this, args, named, scope, call.line)

    def arguments(self, call: Call, scope: Scope) -> tuple[list[Value], dict[str, Value]]:
        args: list[Value] = []
        for code in call.args:
            if isinstance(code, Call) and code.name == "...":
                args += self.elements(self.fold(code.args[0], scope))
            else:
                args.append(self.fold(code, scope))
        return args, {name: self.fold(code, scope) for name, code in call.named.items()}

    def type_named(self, written: str, scope: Scope) -> TypeName:
        found = self.look_up(bare(written), scope)
        if isinstance(found, Instance):
            return TypeName(found.type, found.declared, reflected=True)
        return TypeName(found.name, found.declared, True) if isinstance(found, TypeName) else TypeName("")

    def elements(self, value: Value) -> list[Value]:
        if isinstance(value, dict):
            return [[name, item] for name, item in value.items()]
        # A list that is empty where folding starts is one that other code fills.
        return list(value) if isinstance(value, list) and (value or len(self.frames) > 1) else [Unknown()]

    def _assign(self, code: Assign, scope: Scope) -> None:
        name, value = code.target.name, self.fold(code.value, scope)
        holders = [level for level in scope.chain() if name in level.names]
        if code.declares:
            scope.names[name] = value
        elif holders and not code.target.of:
            before = holders[0].names[name]
            is_text = isinstance(before, str) and isinstance(value, str) and self.gates
            holders[0].names[name] = either(before, value) if is_text else value
        elif isinstance(owner := self.fold(code.target.of or Name("this"), scope), Instance):
            owner.fields[name if owner.declared else key(name)] = value

    def _branch(self, code: Branch, scope: Scope) -> Value:
        test = self.fold(code.test, scope)
        if isinstance(test, bool):
            return self.fold(code.then if test else code.otherwise, scope)
        results, surviving, depth = [], [], len(self.gates)
        for arm, gate in ((code.then, code.wording), (code.otherwise, negated(code.wording))):
            self.gates.append(gate)
            try:
                results.append(self.fold(arm, scope))
                surviving.append(gate)
            except _ReturnedError as returned:
                for frame in self.frames[-1:]:
                    frame.returned.append(returned.value)
            finally:
                del self.gates[depth:]
        if not surviving:
            raise _ReturnedError(None)
        if len(surviving) == 1:
            self.gates += surviving
        return either(results[0], results[-1])

    def perhaps(self, code: Code, scope: Scope) -> Value:
        """Code that may not run, such as an arm of a `match`: its `return` does not end the function."""
        depth = len(self.gates)
        try:
            return self.fold(code, scope)
        except _ReturnedError as returned:
            for frame in self.frames[-1:]:
                frame.returned.append(returned.value)
            return None
        finally:
            del self.gates[depth:]

    def _loop(self, code: Loop, scope: Scope) -> None:
        for item in self.elements(self.fold(code.over, scope)):
            turn = Scope(scope.declared, scope.this, {}, scope)
            self._unpack(code.names, item, turn)
            self.perhaps(code.body, turn)

    def _unpack(self, names: list[str], item: Value, scope: Scope) -> None:
        items = [item] if len(names) == 1 else item
        if isinstance(items, Instance):
            items = list(items.fields.values())
        for index, name in enumerate(names):
            scope.names[name] = items[index] if isinstance(items, list) and index < len(items) else Unknown()


def overloads(candidates: list[Declaration], args: list[Value], named: dict[str, Value]) -> list[Declaration]:
    """The functions that could take these arguments, in their order."""

    def fits(function: Declaration) -> bool:
        params = [p for p in function.params if p.name not in named and "this" not in p.modifiers]
        open_ended = any("vararg" in param.modifiers for param in params)
        needed = sum(param.body is None for param in params) - open_ended
        return needed <= len(args) and (open_ended or len(args) <= len(params))

    return [function for function in candidates if function.kind == "function" and fits(function)]


def _is_type(name: str) -> bool:
    return name[:1].isupper() and not name.isupper()
