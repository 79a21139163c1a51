"""Tools, prompts and resources that code builds: fold the function that does, then its callers if need be."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from stocktake.analyzers.findings import Unresolved
from stocktake.analyzers.languages.nodes import line_of
from stocktake.analyzers.mcp.declared import gates, params
from stocktake.analyzers.mcp.declared.calls import Caller, Made
from stocktake.analyzers.mcp.declared.codebase import Codebase
from stocktake.analyzers.mcp.declared.folding import OutOfStepsError
from stocktake.analyzers.mcp.declared.handlers import Handlers, tool_class
from stocktake.analyzers.mcp.declared.marked import in_a_server, offer_of
from stocktake.analyzers.mcp.declared.offers import Offer, annotations_of, identity
from stocktake.analyzers.mcp.declared.outline import INITIALIZER
from stocktake.analyzers.mcp.declared.rules import Kind, Sdk
from stocktake.analyzers.mcp.declared.syntax import Declaration, bare
from stocktake.analyzers.mcp.declared.values import (
    Function,
    Instance,
    Scope,
    Unknown,
    Value,
    forms,
    key,
    shown,
)

LIST_METHOD = r'"tools/list"'
_SCHEMA_KEY = r'"inputSchema"|\binputSchema\s*=[^=]'
_TOOL_FIELDS = {"name", "inputschema"}
_WRAPPERS_DEEP = 6
_NO_TYPE: list[Declaration | None] = [None]


@dataclass
class _Found:
    made: Made
    kind: Kind
    fields: dict[str, Value]
    root: Declaration
    this: Instance | None
    assumed: bool

    @property
    def heir(self) -> Declaration | None:
        """The class that supplied the name, where that is not the one whose code made the tool."""
        is_same = self.this and self.root.owner and self.this.type == self.root.owner.name
        return self.this.declared if self.this and not is_same else None

    @property
    def name(self) -> Value:
        handler = self.fields.get("handler")
        name = identity(self.kind, self.fields)
        if (
            name is None
            and self.made.shape
            and self.made.shape.handler_first
            and isinstance(handler, Function)
        ):
            return handler.declared.name if handler.declared.name.isidentifier() else None
        return name


class Built:
    def __init__(self, codebase: Codebase, sdks: tuple[Sdk, ...]) -> None:
        self._codebase, self._sdks = codebase, sdks
        self._folder = Caller(codebase)
        self._calls = frozenset(c.rpartition(".")[2] for sdk in sdks for s in sdk.shapes for c in s.calls)
        self._overruns: dict[Declaration, None] = {}
        self._callers: dict[Declaration, list[Declaration]] = {}
        self._sites: set[tuple[str, int]] = set()  # of `addTool` calls, each of which must be reached
        self._reached: set[tuple[str, int]] = set()
        self._handlers = Handlers(codebase)
        self._by_hand = bool(codebase.matching(LIST_METHOD))

    def find(self) -> Iterator[Offer | Unresolved]:
        leading = self._calls - {"new", "builder"} | {
            "inputSchema",
            "InputSchema",
            "Tool",
            *self._own_tool_types,
        }
        everything = [
            item for origin in self._origins() for item in self._follow(origin, origin, leading, {origin}, 0)
        ]
        named = [found for found in everything if isinstance(found.name, str)]
        followed = {place.name for found in named for place in found.made.trail}
        for found in named:
            yield from self._offers(found)
        for found in everything:
            if (
                found.kind == "tool"
                and not isinstance(found.name, str)
                and not (named and self._is_spare(found, followed))
            ):
                place = found.made.trail[0]
                reason = (
                    "A tool is made here with a name that is only known at run time, or was not followed."
                )
                yield Unresolved("dynamic", place.path, place.line, reason)
        for path, line in sorted(self._sites - self._reached):
            yield Unresolved("lost", path, line, "A tool may be added here, in code that was not followed.")
        for root in self._overruns:
            yield Unresolved(
                "budget", root.path, root.line, f"Tools may be missing: {root.name} is too long to follow."
            )

    def _is_spare(self, found: _Found, followed: set[str]) -> bool:
        """Whether a nameless tool is only a wrapper that nothing calls, or a copy of a known one."""
        root = found.root
        if found.made.shape is None and followed & set(self._own_tool_types):
            return isinstance(found.name, Unknown) and found.name.asked.lower() == "name"
        if root.kind != "function" or not (
            root.type_params or any(bare(p.type).lower() in ("str", "string") for p in root.params)
        ):
            return False
        is_overload = root.name in followed and len(self._codebase.named(root.name)) > 1
        return is_overload or not (root.marks or "override" in root.modifiers or self._callers_of(root))

    @cached_property
    def _own_tool_types(self) -> list[str]:
        """In a server with no SDK, the records that have a tool's fields."""
        paths = self._codebase.matching(r"[iI]nput_?[sS]chema") if self._by_hand else []
        return [
            declared.name
            for path in paths
            for declared in self._codebase.outline(path).all
            if declared.kind == "type"
            and {key(d.name) for d in (*declared.params, *declared.members) if d.kind == "field"}
            >= _TOOL_FIELDS
        ]

    def _origins(self) -> list[Declaration]:
        codebase, found = self._codebase, []
        for sdk in self._sdks:
            calls = [re.escape(call).replace(r"\.", r"\s*(\.|::)\s*") for s in sdk.shapes for call in s.calls]
            pattern = rf"\bInputSchema =|\b({'|'.join(calls)})\s*(<[^()]*>)?([({{]|\s\w+\s*=\s*new\s*\()"
            paths = (
                [path for path in codebase.matching(pattern) if sdk.reads(codebase, path)] if calls else []
            )
            for path, node in codebase.occurrences(pattern, paths):
                around, line = codebase.outline(path).around(node), line_of(node)
                if around and in_a_server(codebase, sdk, around):
                    found.append(around)
                    if node.text == b"addTool" and line != around.line:
                        self._sites.add((path, line))
        if self._by_hand:
            pattern = "|".join([_SCHEMA_KEY, *(rf"\b{name}\s*[({{]" for name in self._own_tool_types)])
            uses = codebase.occurrences(pattern, codebase.matching(pattern))
            found += filter(None, (codebase.outline(path).around(node) for path, node in uses))
        return list(dict.fromkeys(found))

    def _follow(
        self,
        origin: Declaration,
        root: Declaration,
        leading: frozenset[str],
        seen: set[Declaration],
        depth: int,
    ) -> list[_Found]:
        """What `origin` makes when `root` runs. A name that `root` is given is sought in its callers."""
        owner = root if root.kind == "type" else root.owner
        is_static = bool(root.modifiers & {"static", "const"})
        types = self._codebase.concrete(owner) if owner and not is_static else []
        found = [
            item for type_ in types or _NO_TYPE for item in self._run(origin, root, leading, type_, None)
        ]
        named = [item for item in found if isinstance(item.name, str)]
        unnamed = [item for item in found if not isinstance(item.name, str)]
        if not unnamed or depth > _WRAPPERS_DEEP:
            return found
        above = []
        for caller in self._callers_of(root):
            if caller not in seen:
                seen.add(caller)
                above += self._follow(origin, caller, leading | {_called_as(root)}, seen, depth + 1)
        if any(isinstance(item.name, str) for item in above):
            return named + above
        return named + (self._assuming(origin, root, leading, unnamed[0]) or unnamed)

    def _assuming(
        self, origin: Declaration, root: Declaration, leading: frozenset[str], lost: _Found
    ) -> list[_Found]:
        """A name asked of an unknown object: try each implementation of a type that the file names."""
        asked = lost.name.asked if isinstance(lost.name, Unknown) else ""
        members = [d for d in self._codebase.named(asked) if d.owner and d.body is None]
        bases = [d.owner for d in members if d.owner and root.path in self._codebase.mentioning(d.owner.name)]
        types = dict.fromkeys(t for base in bases for t in self._codebase.concrete(base) if t is not base)
        found = [item for type_ in types for item in self._run(origin, root, leading, root.owner, type_)]
        return found if any(isinstance(item.name, str) for item in found) else []

    def _callers_of(self, root: Declaration) -> list[Declaration]:
        if root not in self._callers:
            codebase = self._codebase
            uses = list(codebase.uses(_called_as(root)))
            if root.owner and len(uses) > 20 and len(codebase.named(root.name)) > 1:
                uses = [use for use in uses if use[0] in codebase.mentioning(root.owner.name)]
            if root.owner:
                uses += codebase.uses(root.owner.name) if root.kind == "field" or not root.params else []
            around = (codebase.outline(path).around(node) for path, node in uses)
            self._callers[root] = list(dict.fromkeys(filter(None, around)))
        return self._callers[root]

    def _run(
        self,
        origin: Declaration,
        root: Declaration,
        leading: frozenset[str],
        type_: Declaration | None,
        assumed: Declaration | None,
    ) -> list[_Found]:
        folder, this = Caller(self._codebase, self._sdks), None
        folder.leading = leading
        try:
            folder.assumed = _instance(folder, assumed) if assumed else None
            this = _instance(folder, type_) if type_ else None
            if root.kind != "type":
                folder.made.clear()
                unknown = [Unknown() for _ in root.params]
                types = [Unknown() for _ in root.type_params]
                folder.invoke(Function(root, this=this), unknown, {}, root.place, types)
                folder.enter_stored_lambdas(root)
        except OutOfStepsError, RecursionError:
            self._overruns[root] = None
        self._reached |= folder.reached
        found = []
        for made in (made for made in folder.made if made.within is origin):
            if made.shape:
                found.append(
                    _Found(
                        made, made.shape.kind, made.value.fields, root, folder.assumed or this, bool(assumed)
                    )
                )
            elif self._by_hand and set(map(key, made.value)) >= _TOOL_FIELDS:
                fields = {key(name): value for name, value in made.value.items()}
                found.append(_Found(made, "tool", fields, root, folder.assumed or this, True))
        return found

    def _offers(self, found: _Found) -> Iterator[Offer]:
        made, fields = found.made, found.fields
        given = fields.get("handler")
        handler = made.handler or (given.declared if isinstance(given, Function) else None)
        offer = None
        if made.shape and made.shape.handler_first and isinstance(given, Function):
            sdk = next(sdk for sdk in self._sdks if made.shape in sdk.shapes)
            marked = params.settings(self._folder, given.declared, *(mark for mark, _ in sdk.marks))
            offer = offer_of(self._folder, sdk, found.kind, given.declared, marked | fields)
        if offer is None:
            offer = Offer(
                found.kind, found.name, [], shown(fields.get("description")), shown(fields.get("name"))
            )
            offer.params, offer.annotations = self._params(found), annotations_of(fields)
        offer.trail, offer.traced = made.trail, handler is not None and not found.assumed
        offer.gates = gates.of_declaration(found.root) + made.gates
        if found.root.kind == "function" and len(self._codebase.named(found.root.name)) == 1:
            offer.gates += gates.of_uses(self._codebase, self._codebase.uses(found.root.name))
        for name in forms(offer.name):
            own = tool_class(made, name) or found.heir
            span = self._handlers.of(name, handler, own, found.root.owner)
            trail = [own.place, *made.trail] if own and own.path != made.trail[0].path else made.trail
            yield replace(offer, name=str(name), handler=span, trail=trail)

    def _params(self, found: _Found) -> params.Params:
        if found.kind == "prompt" or "arguments" in found.fields:
            return params.of_arguments(found.fields.get("arguments"))
        return params.of_schema(
            self._folder, found.fields.get("inputschema") or found.fields.get("inputtype")
        )


def _called_as(declared: Declaration) -> str:
    return declared.owner.name if declared.owner and declared.name == INITIALIZER else declared.name


def _instance(folder: Caller, type_: Declaration) -> Instance:
    makers = [member for member in type_.members if member.name == INITIALIZER and member.params]
    count = sum(param.body is None for param in (makers[0] if makers else type_).params)
    return folder.construct(type_, [Unknown() for _ in range(count)], {}, Scope(type_), type_.line)
