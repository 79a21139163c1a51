"""Ways to take a claim's behaviour out of a function, and leave the rest of it working."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, cast

import libcst as cst
import libcst.matchers as m
from libcst.metadata import MetadataWrapper, PositionProvider

from stocktake.analyzers.claims.security.mechanisms import MECHANISMS
from stocktake.analyzers.claims.terms import stems_of
from stocktake.analyzers.findings import Claim
from stocktake.templates.text import clip, code

_CHECKS = re.compile(r"(^|_)(check|validate|verify|ensure|require|assert|enforce|guard|refuse|authori[sz]e)")
_CLEANS = re.compile(r"redact|saniti[sz]|escape|mask|quote|scrub|encrypt|clean|censor")
_ALLOWS = re.compile(r"allow|permit|(?<!in)valid|(?<!un)(safe|authori|trust)|verif|within|inside|(^|_)can_")
_FORBIDS = re.compile(r"block|den(y|ied)|forbid|invalid|unsafe|danger|expired|banned|exceed|outside")
_REFUSAL = re.compile(r"(?i)refus|reject|\bden(y|ie[sd])|\bblock|forbid|not (allowed|supported|permitted)")
_RESTRAINT = re.compile(r"(?i)\b(disables?|only|never|cannot)\b")
_BAD_NEWS = re.compile(
    r"(?i)^(False|None)?$|error|denied|invalid|forbid|refus|reject|blocked|\b40[13]\b"
    r"|[\"'][^\"']*\b(not|only|cannot|must) "  # a message that says no
)
_EXITS = re.compile(r"(^|\.)(abort|exit|fail|error_response)$")
_PLAIN = stems_of("the a an is are be not no of to in and or if it that with for raise return self error")


@dataclass(frozen=True)
class Mutant:
    source: bytes
    change: str  # completes "with …"
    # "guard": all else still works. "value": callers get another value. "hollow": they get none.
    kind: Literal["guard", "value", "hollow"]


@dataclass(frozen=True)
class _Guard:
    node: cst.CSTNode
    disabled: cst.CSTNode
    shown: str
    text: str  # what is compared with the claim


class Function:
    """The function whose name is on a line. Raises LookupError or libcst.ParserSyntaxError."""

    def __init__(self, source: bytes, line: int) -> None:
        wrapper = MetadataWrapper(cst.parse_module(source), unsafe_skip_copy=True)
        self._module = wrapper.module
        positions = wrapper.resolve(PositionProvider)
        found = (node for node in positions if isinstance(node, cst.FunctionDef))
        self._node = {positions[node.name].start.line: node for node in found}[line]
        self._name = self._node.name.value.lower()
        self._own = list(_own_nodes(self._node.body))

    def marked(self, signal: str) -> bytes:
        """The file as it is, except that the function creates the file `signal` when it runs."""
        touch = f"__import__('os').close(__import__('os').open({signal!a}, __import__('os').O_CREAT))"
        body = self._node.body
        statements: list[cst.CSTNode] = (
            [*body.body] if isinstance(body, cst.IndentedBlock) else [_as_line(body)]
        )
        statements.insert(self._node.get_docstring() is not None, cst.parse_statement(touch))
        return self._with_body(statements)

    def mutants(self, claim: Claim) -> list[Mutant]:
        """The narrowest change there is. Two, for a yes-or-no function whose lenient answer is unknown."""
        if claim.kind == "feature" and not (_REFUSAL.search(claim.text) or _RESTRAINT.search(claim.text)):
            return [self._emptied()]
        if swapped := self._without_safe_calls(claim):
            return [swapped]
        if _CLEANS.search(self._name) and (parameter := self._first_parameter()) and self._gives_a_value():
            return [self._returning(parameter)]
        allows, forbids = bool(_ALLOWS.search(self._name)), bool(_FORBIDS.search(self._name))
        if self._is_predicate() and allows != forbids:
            return [self._returning(str(allows))]
        guards = list(self._guards())
        chosen = _about(claim, guards) or (guards if _CHECKS.search(self._name) else [])
        if not chosen and self._is_predicate():
            return [self._returning("True"), self._returning("False")]
        if not chosen:
            return [self._emptied()]
        more = f" and {len(chosen) - 1} more" if chosen[1:] else ""
        changed = self._module.visit(_Replacing({guard.node: guard.disabled for guard in chosen}))
        return [Mutant(changed.bytes, f"{code(clip(chosen[0].shown, 70))}{more} disabled", "guard")]

    def _text(self, node: cst.CSTNode | None) -> str:
        return " ".join(self._module.code_for_node(node).split()) if node else ""

    def _with_body(self, statements: Sequence[cst.CSTNode]) -> bytes:
        block = cst.IndentedBlock(cast(Sequence[cst.BaseStatement], statements))
        return self._module.visit(_Replacing({self._node.body: block})).bytes

    def _returning(self, value: str) -> Mutant:
        body = [cst.parse_statement(f"return {value}")]
        return Mutant(self._with_body(body), f"its body replaced by `return {value}`", "value")

    def _emptied(self) -> Mutant:
        is_generator = any(isinstance(node, cst.Yield) for node in self._own)
        body = [cst.parse_statement(line) for line in ["return", *["yield"] * is_generator]]
        is_needed = is_generator or self._gives_a_value() or self._name.startswith("__")
        return Mutant(self._with_body(body), "its body emptied", "hollow" if is_needed else "value")

    def _gives_a_value(self) -> bool:
        return any(isinstance(node, cst.Return) and node.value for node in self._own)

    def _first_parameter(self) -> str | None:
        parameters = (*self._node.params.posonly_params, *self._node.params.params)
        return next((p.name.value for p in parameters if p.name.value not in ("self", "cls")), None)

    def _is_predicate(self) -> bool:
        if any(isinstance(node, cst.Raise) for node in self._own):
            return False
        if self._node.returns:
            return self._text(self._node.returns.annotation) == "bool"
        values = [node.value for node in self._own if isinstance(node, cst.Return)]
        yes_or_no = m.Name("True") | m.Name("False") | m.Comparison()
        is_named_so = re.match(r"_*(is|has|can)_", self._name)
        return bool(values) and bool(is_named_so or all(v and m.matches(v, yes_or_no) for v in values))

    def _without_safe_calls(self, claim: Claim) -> Mutant | None:
        """Where the claim is about one library call, its unsafe twin takes its place."""
        swaps: dict[cst.CSTNode, cst.CSTNode] = {}
        words = claim.text.lower()
        for call in (node for node in self._own if isinstance(node, cst.Call) and node.args):
            name = self._text(call.func).rpartition(".")[2]
            values = [f"({self._module.code_for_node(argument.value)})" for argument in call.args]
            if name == "compare_digest" and re.search(r"constant.time|timing", words):
                swaps[call] = cst.parse_expression(f"({' == '.join(values)})")
            elif (cleans := _CLEANS.match(name.lstrip("_"))) and cleans[0][:4] in words:
                swaps[call] = cst.parse_expression(values[0])
        if not swaps:
            return None
        shown = code(self._text(cast(cst.Call, next(iter(swaps))).func))
        return Mutant(self._module.visit(_Replacing(swaps)).bytes, f"its call of {shown} taken out", "value")

    def _guards(self) -> Iterator[_Guard]:
        for node in self._own:
            if isinstance(node, cst.If):
                if self._refuses(node.body):
                    yield self._forced(node, "and False", node.body)
                elif isinstance(node.orelse, cst.Else) and self._refuses(node.orelse.body):
                    yield self._forced(node, "or True", node.orelse.body)
            elif isinstance(node, cst.IndentedBlock) and node.body[1:] and self._refuses(node):
                before = node.body[-2]  # `if allowed: return …`, and then the refusal
                if isinstance(before, cst.If) and isinstance(_last(before.body), cst.Return):
                    yield from (
                        [] if self._refuses(before.body) else [self._forced(before, "or True", node.body[-1])]
                    )
            elif isinstance(node, cst.Try) and len(node.body.body) == 1:
                # Only a call that is made for its exception: `path.relative_to(root)`.
                last = _last(node.body)
                if isinstance(last, cst.Expr) and any(self._refuses(each.body) for each in node.handlers):
                    yield _Guard(last, cst.Pass(), self._text(last), self._text(node))
            elif isinstance(node, cst.Assert) or (isinstance(node, cst.Expr) and self._calls(node, _CHECKS)):
                yield _Guard(node, cst.Pass(), self._text(node), self._text(node))

    def _forced(self, node: cst.If, ending: str, refusal: cst.CSTNode) -> _Guard:
        """The condition is still evaluated: it may bind a name."""
        forced = cst.parse_expression(f"(({self._module.code_for_node(node.test)}) {ending})")
        condition = self._text(node.test)
        return _Guard(node.test, forced, f"if {condition}", f"{condition} {self._text(refusal)}")

    def _refuses(self, suite: cst.BaseSuite) -> bool:
        last = _last(suite)
        if isinstance(last, cst.Return):
            return bool(_BAD_NEWS.search(self._text(last.value)))
        return isinstance(last, cst.Raise | cst.Continue) or (
            isinstance(last, cst.Expr) and self._calls(last, _EXITS)
        )

    def _calls(self, statement: cst.Expr, name: re.Pattern[str]) -> bool:
        value = statement.value.expression if isinstance(statement.value, cst.Await) else statement.value
        return isinstance(value, cst.Call) and bool(name.search(self._text(value.func).rpartition(".")[2]))


def _about(claim: Claim, guards: list[_Guard]) -> list[_Guard]:
    """The guards most like the claim. If all were disabled, a test of another would pass for proof."""
    named = [each for each in MECHANISMS if re.search(each.says, claim.text.lower())]
    specific = [each for each in named if each.name != "a refusal"]
    if specific and not _REFUSAL.search(claim.text):
        # Signing or hashing is no refusal: a check that only shares its words is beside the point.
        signs = [sign for each in specific for sign in each.shows]
        guards = [guard for guard in guards if any(re.search(sign, guard.text, re.I) for sign in signs)]
    words = stems_of(" ".join([claim.text, *(each.words for each in specific)])) - _PLAIN
    scores = [
        len(words & stems_of(guard.text))
        + 2 * sum(bool(re.search(each.shows[0], guard.text, re.I)) for each in specific)
        for guard in guards
    ]
    if len(guards) == 1 and named != specific:
        return guards
    enough = 2 if claim.kind == "feature" else 1  # a feature can be tried by emptying its function instead
    return [guard for guard, score in zip(guards, scores, strict=True) if score == max(scores) >= enough]


def _own_nodes(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    yield node
    for child in node.children:
        if not isinstance(child, cst.FunctionDef | cst.ClassDef | cst.Lambda):
            yield from _own_nodes(child)


def _last(suite: cst.BaseSuite) -> cst.CSTNode:
    last = suite.body[-1]
    return last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last


def _as_line(suite: cst.BaseSuite) -> cst.SimpleStatementLine:
    return cst.SimpleStatementLine(cast(cst.SimpleStatementSuite, suite).body)


class _Replacing(cst.CSTTransformer):
    def __init__(self, replacements: dict[cst.CSTNode, cst.CSTNode]) -> None:
        self._replacements = replacements

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        return cast(cst.CSTNodeT, self._replacements.get(original_node, updated_node))
