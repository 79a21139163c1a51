"""What the expressions of one Python definition refer to, bind and return, spelled as chains."""

import re
from collections.abc import Callable
from functools import lru_cache

from tree_sitter import Node

from stocktake.analyzers.languages.collecting import LONGEST_STRING, Collector
from stocktake.analyzers.languages.grammars import text

_DOTTED = re.compile(rb"[A-Za-z_][\w.]*").fullmatch
_TYPE_TOKEN = re.compile(r"[^\W\d][\w.]*|[\[\],]")
# Generic types whose value is, for our purpose, their argument.
_TRANSPARENT = re.compile(
    r"Optional|Union|Annotated|Final|ClassVar|Awaitable|Coroutine|(Async)?ContextManager"
)
_COLLECTIONS = re.compile(
    r"list|(frozen)?set|tuple|(default)?dict|deque|sequence|(mutable)?mapping|collection"
    r"|(async)?(iterable|iterator|generator)",
    re.IGNORECASE,
)
_NO_TYPE = frozenset(("None", "Any", "object", "Literal", "Callable", "Self"))
_PATCHERS = ("patch", "patch.object", "setattr")
# Calls that only look at the function or the class that they are given.
_INSPECTORS = frozenset(
    ("isinstance", "issubclass", "callable", "hasattr", "raises", "warns", "create_autospec", "signature")
) | {"assertIsInstance", "assertNotIsInstance", "iscoroutinefunction", "getsource", "getdoc"}
_FAKE = re.compile(r"(^|\.)(Magic|Async)?Mock\(\)$").search
_COMPUTED_TARGET = re.compile(r"""(?:f["']\{[\w.]+\}|[\w.]+ ?\+ ?["'])\.(\w+)["']""").fullmatch


@lru_cache(maxsize=4096)
def type_chains(annotation: bytes) -> tuple[str, ...]:
    """`Store | None` gives `Store()`, `list[Store]` gives `[Store()]`, and `type[Store]` gives `Store`."""
    tokens = _TYPE_TOKEN.findall(annotation.decode(errors="replace"))
    chains = []
    forms = ["{}()"]  # how to spell a name at each depth of brackets; "" to ignore it
    for previous, token, following in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        name = (previous if token == "[" else token).rpartition(".")[2]
        is_wrapper = _TRANSPARENT.fullmatch(name) or _COLLECTIONS.fullmatch(name) or name.lower() == "type"
        if token == "[":
            form = forms[-1] if is_wrapper else ""
            if name.lower() == "type":
                form = form.replace("()", "")
            forms.append(f"[{form}]" if form and _COLLECTIONS.fullmatch(name) else form)
        elif token == "]":
            forms = forms[:-1] or forms
        elif token != "," and forms[-1] and name not in _NO_TYPE and not (is_wrapper and following == "["):
            chains.append(forms[-1].format(token))
    return tuple(chains)


class Code(Collector):
    """Collects the facts of one definition's own code."""

    def __init__(self, source: bytes, index: int) -> None:
        super().__init__()
        self.source = source
        self.index = index
        self.is_function = True
        # Kept for `runners`.
        self.decorators: list[Node] = []
        self.first: Node | None = None  # the first statement that runs
        self.marks: Node | None = None

    def read(self, node: Node) -> str:
        """Record an expression, and give its chain, or "" if it has none."""
        if handler := _EXPRESSIONS.get(node.type):
            return handler(self, node)
        if node.named_child_count:
            for child in node.named_children:
                self.read(child)
        return ""

    def chain(self, node: Node) -> str:
        """Spell an expression, recording only what the chain leaves out, such as arguments."""
        code = self.source[node.start_byte : node.end_byte]
        if _DOTTED(code):
            return code.decode()
        kind = node.type
        if kind == "call":
            return self._spell_call(node)
        if kind == "identifier":
            return text(node)
        parts = node.named_children
        if kind == "attribute":
            return f"{self.chain(parts[0])}.{text(parts[-1])}"
        if kind == "subscript":
            for index in parts[1:]:
                self.read(index)
            return self.chain(parts[0]) + "[]"
        if kind == "await" or (kind == "parenthesized_expression" and len(parts) == 1):
            return self.chain(parts[-1])
        self.read(node)
        return "?"

    def decorator(self, node: Node, decorated: Code) -> str:
        """A decorator and its arguments run here, but what it is given serves the decorated definition."""
        before = len(decorated.references)
        chain = decorated.chain(node.named_children[0])
        self.references += (each for each in decorated.references[before:] if each[0].endswith("()"))
        if not chain.endswith((".setter", ".deleter")):  # these name a property without running it
            self.references.append((chain.removesuffix("()") + "()", node.start_point[0] + 1))
        return chain

    def parameter(self, node: Node) -> str:
        kind = node.type
        if kind == "identifier":
            name = text(node)
        elif node.named_child_count:
            name = text(node.named_children[0]).lstrip("*")
            if declared := node.child_by_field_name("type"):
                self._declare(name, declared)
                if b"(" in (declared.text or b""):  # Annotated[User, Depends(current_user)]
                    self.read(declared)
            if (default := node.child_by_field_name("value")) and (chain := self.read(default)):
                self.bindings.append((name, chain))
        else:
            return ""
        self.variables.add(name)
        return name

    def loop(self, node: Node) -> str:
        self.complexity += 1
        target, source = node.child_by_field_name("left"), node.child_by_field_name("right")
        if target and source:
            chain = self.read(source)
            self._bind(target, chain and chain.removesuffix(".values()") + "[]")
        return ""

    def _spell_call(self, node: Node) -> str:
        parts = node.named_children
        callee, arguments = self.chain(parts[0]), parts[-1]
        if arguments.type != "argument_list":
            self.read(arguments)
            return callee + "()"
        given = arguments.named_children
        if callee.rpartition(".")[2] in _INSPECTORS:
            given = [each for each in given if not self._is_name(each)]
        elif callee.endswith("Mock"):
            given = [each for each in given if not text(each).startswith("spec")]
        elif given and callee.endswith(_PATCHERS):
            self._patch(callee, given)
            given = given[self._is_name(given[0]) :]
        for argument in given:
            self.read(argument)
        return callee + "()"

    def _is_name(self, node: Node) -> bool:
        """Whether it is a plain name, or a dotted one that ends like a class's and so is no property."""
        if node.type != "attribute":
            return node.type == "identifier"
        code = self.source[node.start_byte : node.end_byte]
        return bool(_DOTTED(code)) and code.rpartition(b".")[2][:1].isupper()

    def _patch(self, callee: str, arguments: list[Node]) -> None:
        if any(text(argument).startswith("wraps") for argument in arguments):
            return
        first, second = text(arguments[0]), text(arguments[1]) if len(arguments) > 1 else ""
        if computed := _COMPUTED_TARGET(first):
            self.patches.append(("", f"?.{computed[1]}"))
        elif arguments[0].type == "string":
            module, _, name = first.strip("\"'").rpartition(".")
            if module and _DOTTED(module.encode()):
                self.patches.append((module, name))
        elif callee != "setattr" and second[:1] in ("'", '"') and _DOTTED(arguments[0].text or b""):
            self.patches.append(("", f"{first}.{second[1:-1]}"))

    def _reference(self, node: Node) -> str:
        chain = self.chain(node)
        self.references.append((chain, node.start_point[0] + 1))
        return chain

    def _call(self, node: Node) -> str:
        chain = self._spell_call(node)
        self.references.append((chain, node.start_point[0] + 1))
        return chain

    def _name(self, node: Node) -> str:
        name = self.source[node.start_byte : node.end_byte].decode(errors="replace")
        if name not in self.variables:  # reading one says nothing that its binding did not
            self.references.append((name, node.start_point[0] + 1))
        return name

    def _string(self, node: Node) -> str:
        code = self.source[node.start_byte : node.end_byte]
        if code[0] not in b"\"'":
            code = code.lstrip(b"rRbBuUfFtT")
            if b"{" in code:
                for part in node.named_children:
                    if part.type == "interpolation":
                        self.read(part.named_children[0])
        if 2 < len(code) <= LONGEST_STRING + 2:
            self.strings.append((code.strip(code[:1]).decode(errors="replace"), node.start_point[0] + 1))
        return ""

    def _last(self, node: Node) -> str:
        """For a wrapper whose value is its last part: `await x`, `(x)`, `key=x`, `lambda: x`."""
        parts = node.named_children
        if len(parts) > 1 and parts[-1].is_extra:
            parts = [part for part in parts if not part.is_extra]
        return self.read(parts[-1]) if parts else ""

    def _lambda(self, node: Node) -> str:
        self._last(node)
        return ""

    def _collection(self, node: Node) -> str:
        chains = [chain for child in node.named_children if (chain := self.read(child))]
        return f"[{chains[0]}]" if len(set(chains)) == 1 else ""

    def _pair(self, node: Node) -> str:
        return [self.read(child) for child in node.named_children][-1]

    def _choice(self, node: Node) -> str:
        """`a or b`, `a if c else b`: a construction says most about the value."""
        self.complexity += 1
        chains = [self.read(child) for child in node.named_children]
        return chains[-1] if chains[-1].endswith("()") else chains[0] or chains[-1]

    def _condition(self, node: Node) -> str:
        self.complexity += 1
        return self._lambda(node)

    def _result(self, node: Node) -> str:
        if chain := self._last(node):
            self.returns.append(chain)
        return ""

    def _assert(self, node: Node) -> str:
        self.asserts = True
        self._collection(node)
        return ""

    def _as(self, node: Node) -> str:
        parts = node.named_children
        if parts[-1].named_child_count:
            self._bind(parts[-1].named_children[0], self.read(parts[0]))
        return ""

    def _walrus(self, node: Node) -> str:
        chain = self._last(node)
        self._bind(node.named_children[0], chain)
        return chain

    def _assignment(self, node: Node) -> str:
        parts = node.named_children
        target, value = parts[0], parts[-1]
        if len(parts) > 1 and parts[1].type == "type":
            self._declare(text(target), parts[1])
            if len(parts) == 2:
                return ""
        if self.is_function and value.type == "none":
            return ""  # a placeholder says nothing of the type
        before = len(self.references)
        chain = self.read(value)
        if target.type == "attribute" and _FAKE(chain) and "wraps" not in text(value):
            self.patches.append(("", text(target)))
            return chain
        name = self._bind(target, chain)
        if name and not self.is_function:
            # A table of handlers: what it holds is used by whoever reads it, not by importing it.
            held = (held for held, _ in self.references[before:] if held != chain)
            self.bindings += ((name, f"[{each}]") for each in held)
            if name == "pytestmark":
                self.marks = value
        return chain

    def _declare(self, name: str, annotation: Node) -> None:
        self.bindings += ((name, chain) for chain in type_chains(annotation.text or b""))

    def _bind(self, target: Node, chain: str) -> str:
        kind = target.type
        if kind == "identifier":
            name = text(target)
            self.bindings.append((name, chain or "?"))
            if self.is_function:
                self.variables.add(name)
            return name
        if kind == "attribute":
            name = self._reference(target)  # it may be a property's setter
            self.bindings.append((name, chain or "?"))
        elif kind == "subscript":
            name = self._reference(target).removesuffix("[]")
            if chain:
                self.bindings.append((name, f"[{chain}]"))
        else:
            for part in target.named_children:
                self._bind(part, "")
        return ""


_EXPRESSIONS: dict[str, Callable[[Code, Node], str]] = {
    "identifier": Code._name,
    "call": Code._call,
    "attribute": Code._reference,
    "subscript": Code._reference,
    "string": Code._string,
    "assignment": Code._assignment,
    "named_expression": Code._walrus,
    "as_pattern": Code._as,
    "keyword_argument": Code._last,
    "await": Code._last,
    "parenthesized_expression": Code._last,
    "lambda": Code._lambda,
    "pair": Code._pair,
    "boolean_operator": Code._choice,
    "conditional_expression": Code._choice,
    "if_clause": Code._condition,
    "for_in_clause": Code.loop,
    "return_statement": Code._result,
    "yield": Code._result,
    "assert_statement": Code._assert,
    **dict.fromkeys(("list", "tuple", "set", "dictionary", "expression_list"), Code._collection),
}
