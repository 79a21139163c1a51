"""Tests, suites, hooks and assertions, as Jest, Vitest, Mocha, node:test and bun:test write them."""

import re
from functools import lru_cache

from tree_sitter import Node

from stocktake.analyzers.facts import Kind, TestCase
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.javascript.facts.definitions import read_function
from stocktake.analyzers.languages.javascript.facts.nodes import FUNCTIONS, literal, members_of, unwrapped
from stocktake.analyzers.languages.javascript.facts.walk import Scope, Walk
from stocktake.analyzers.languages.nodes import field_text, parts_of

_ROLES = {
    **dict.fromkeys(("it", "test", "specify", "fit", "xit", "xtest", "xspecify"), "test"),
    **dict.fromkeys(("describe", "suite", "context", "fdescribe", "xdescribe", "xcontext"), "suite"),
    **dict.fromkeys(("before", "beforeAll", "beforeEach", "after", "afterAll", "afterEach"), "setup"),
    **dict.fromkeys(("setup", "teardown", "suiteSetup", "suiteTeardown"), "setup"),
}
# Any other name may be a project's own function, unless its body is written in the call.
_UNMISTAKABLE = ("it", "test", "describe", "beforeAll", "beforeEach", "afterAll", "afterEach")
_STARTS = (*_ROLES, "Deno")
_SKIPS = frozenset(("skip", "todo", "fixme", "xit", "xtest", "xspecify", "xdescribe", "xcontext"))
_MODIFIERS = _SKIPS | {
    "only",
    "concurrent",
    "sequential",
    "serial",
    "parallel",
    "shuffle",
    "fails",
    "failing",
}
_MODIFIERS |= {"each()", "for()", "extend()", "skipIf()", "runIf()", "todoIf()", "if()"}
_OWN_WRAPPER = re.compile(r"(it|describe)[A-Z]").match  # a project's `describeWithDatabase(title, body)`
_CHECK = re.compile(
    r"(^|\.)(assert|expect|verify|check|should\b|fail\b|(get|find)(All)?By[A-Z]|waitFor)"
    r"|[a-z](Assert|Expect)|[tT]ester\.run"
).search
# AVA and tape assert through the test's first parameter.
_CONTEXT_CHECK = re.compile(
    r"\.(is|not|ok|true|false|truthy|falsy|pass|like|regex|snapshot|throws|\w*[eE]qual)"
).search
_CALLING_MATCHER = re.compile(r"toThrow\w*|not|to|rejects|resolves|").fullmatch
_SKIP_STATEMENT = re.compile(r"(return )?(this|ctx|context)\.skip\(\);?").fullmatch


def _words(walk: Walk, chain: str) -> list[str]:
    """The steps of a chain, with the runner's own name in place of an alias."""
    root, *rest = chain.split(".")
    if root == "Deno" or (root and root == walk.scope.test_context):
        return rest or [root]
    return [*walk.aliases.get(root, root).split("."), *rest]


def _may_declare(walk: Walk, chain: str) -> bool:
    """A quick test that nearly all chains fail."""
    root = chain.partition(".")[0]
    return root.startswith(_STARTS) or root in walk.aliases or root == walk.scope.test_context


def _role(words: list[str]) -> str | None:
    role = _ROLES.get(words[0])
    if role is None and (wrapper := _OWN_WRAPPER(words[0])):
        role = _ROLES[wrapper[1]]
    for word in words[1:] if role else ():
        if word not in _MODIFIERS:
            role = _ROLES.get(word) if role == "test" else None  # `test.describe`, `test.beforeEach`
    return role


def read_call(walk: Walk, callee: str, call: Node, arguments: list[Node]) -> bool:
    """If a call declares a test, a suite or a hook, read it as one."""
    if not _may_declare(walk, callee):
        return False
    words = _words(walk, callee)
    role = _role(words)
    body = _body(words[0], role, arguments) if role else None
    if role is None or body is None:
        return False
    title = words[-1] if role == "setup" or body == arguments[0] else _title(arguments[0])
    for argument in arguments:
        if argument != body and literal(argument) is None:
            walk.read(argument)
    scope = walk.add(Kind.CALLBACK, title, call)
    scope.definition.line = call.children[-1].start_point[0] + 1  # after the table of `.each`
    scope.skipped = scope.skipped or _is_skipped(words, arguments, body)
    if role != "suite":
        walk.tests.append(TestCase(scope.index, role, scope.skipped))
    _read_body(walk, scope, body, role)
    return True


def _body(root: str, role: str, arguments: list[Node]) -> Node | None:
    candidates = [unwrapped(argument) for argument in arguments]
    if written := next((node for node in candidates if node.type in FUNCTIONS), None):
        return written
    if root not in _UNMISTAKABLE:
        return None
    if role != "setup":
        candidates = candidates[1:] if candidates and literal(candidates[0]) else []
    return next((node for node in candidates if node.type in ("identifier", "call_expression")), None)


def _title(node: Node) -> str:
    return " ".join((text(node)[1:-1] if node.type in ("string", "template_string") else text(node)).split())


def _is_skipped(words: list[str], arguments: list[Node], body: Node) -> bool:
    options = (value for argument in arguments for name, value in members_of(argument) if name in _SKIPS)
    first = parts_of(body.child_by_field_name("body"))[:1]
    return (
        not _SKIPS.isdisjoint(words)
        or any(value.type in ("true", "string") for value in options)
        or any(_SKIP_STATEMENT(text(statement)) for statement in first)
    )


def _read_body(walk: Walk, scope: Scope, body: Node, role: str) -> None:
    if body.type not in FUNCTIONS:  # written elsewhere, so we cannot say that it asserts nothing
        scope.asserts = True
        with walk.inside(scope, body):
            walk.refer((walk.read(body) or "?") + "()", body)
        return
    parameters = parts_of(body.child_by_field_name("parameters")) or body.children_by_field_name("parameter")
    if role == "test" and parameters:
        scope.test_context = text(parameters[0].child_by_field_name("pattern") or parameters[0])
    read_function(walk, scope, body)


def note_variable(walk: Walk, name: str, chain: str) -> None:
    """`const check = test.extend(…)` and `const maybe = online ? it : it.skip` declare tests too."""
    if _may_declare(walk, chain) and _role(words := _words(walk, chain)) and name not in _ROLES:
        walk.aliases[name] = ".".join(words)


def only_inspects(callee: str, call: Node) -> bool:
    """`expect(Store).toBeDefined()` runs nothing of Store's; `expect(save).toThrow()` calls save."""
    if callee == "expect" and call.parent:
        return not _CALLING_MATCHER(field_text(call.parent, "property"))
    return callee.endswith(".toBeInstanceOf")


def checks(walk: Walk, scope: Scope) -> bool:
    for chain in dict.fromkeys(scope.chains):
        root = chain.partition(".")[0].removesuffix("()")
        on_context = root == scope.test_context and _CONTEXT_CHECK(chain)
        if on_context or walk.aliases.get(root) == "assert" or _is_check(chain):
            return True
    return False


@lru_cache(maxsize=8192)
def _is_check(chain: str) -> bool:
    return bool(_CHECK(chain))
