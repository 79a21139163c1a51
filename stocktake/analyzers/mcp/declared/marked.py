"""Tools, prompts and resources that an attribute or annotation declares."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from stocktake.analyzers.findings import Place, Unresolved
from stocktake.analyzers.languages.nodes import line_of
from stocktake.analyzers.mcp.declared import gates, params
from stocktake.analyzers.mcp.declared.calls import Caller
from stocktake.analyzers.mcp.declared.codebase import Codebase
from stocktake.analyzers.mcp.declared.library import method
from stocktake.analyzers.mcp.declared.nodes import ancestors, wording
from stocktake.analyzers.mcp.declared.offers import Offer, annotations_of, identity
from stocktake.analyzers.mcp.declared.rules import Kind, Sdk
from stocktake.analyzers.mcp.declared.syntax import Call, Declaration, Name
from stocktake.analyzers.mcp.declared.values import Value, shown

_BY_REFLECTION = r"getBean|ApplicationContext|List<|Object\[\]|GetTypes|GetMethods|Assembly"
_Use = tuple[str, Node]


def in_a_server(codebase: Codebase, sdk: Sdk, declared: Declaration) -> bool:
    """Whether a general-purpose tool ends up in an MCP server: in its module, or in one that uses it."""
    if not sdk.needs:
        return True
    users = codebase.mentioning(declared.owner.name) if declared.owner else []
    serving = {codebase.module(path) for path in codebase.matching(sdk.needs)}
    modules = {codebase.module(path) for path in (declared.path, *users)}
    return any(m in serving or re.search(sdk.needs, codebase.build_text(m)) for m in sorted(modules))


def offer_of(
    folder: Caller, sdk: Sdk, kind: Kind, declared: Declaration, given: dict[str, Value]
) -> Offer | None:
    """What a function offers, given its settings. None if its name is not known."""
    name = identity(kind, given)
    default = sdk.default_name(folder.codebase, declared)
    if name is None and declared.name.isidentifier():
        name = f"resource://mcp/{default}" if kind == "resource" else default
    if not isinstance(name, str):
        return None
    documented = declared.doc if declared.path.endswith(".rs") or "partial" in declared.modifiers else None
    bare_value = given.get("value") if sdk.described_by_value else None
    description = (
        shown(
            given.get("description")
            or (method(bare_value, "join", ["\n"]) if isinstance(bare_value, list) else bare_value)
        )
        or shown(params.settings(folder, declared, "Description", "doc").get("value"))
        or documented
        or (declared.name if sdk.described_by_name else None)
    )
    is_type = declared.kind == "type"
    if given.get("inputschema"):
        found = params.of_schema(folder, given["inputschema"])
    else:
        found = params.of_type(folder, declared) if is_type else params.of_function(folder, sdk, declared)
    methods = (
        [m for m in folder.codebase.members(declared) if m.kind == "function"] if is_type else [declared]
    )
    handler = max(methods, key=lambda m: bool(re.search("call|run|exec", m.name)), default=None)
    title = shown(given.get("name")) or default
    span = handler.span if handler else None
    return Offer(kind, str(name), [declared.place], description, title, found, annotations_of(given), span)


class Marked:
    def __init__(self, codebase: Codebase, sdk: Sdk) -> None:
        self._codebase, self._sdk = codebase, sdk
        self._folder = Caller(codebase)
        self._registrations: dict[Declaration, list[_Use]] = {}
        self._pattern = rf"[\[@,(]\s*(\w+(\.|::))*({'|'.join(mark for mark, _ in sdk.marks)})(Attribute)?\b"
        self._paths = [path for path in codebase.matching(self._pattern) if sdk.reads(codebase, path)]
        self._registering = codebase.matching(sdk.registers) if sdk.registers else []

    def find(self) -> Iterator[Offer | Unresolved]:
        marked = [
            (declared, mark, kind)
            for path in self._paths
            for declared in self._codebase.outline(path).all
            for mark, kind in self._sdk.marks
            if declared.kind != "field" and declared.mark(mark) and self._is_ours(declared, mark)
        ]
        owners = [declared.owner for declared, _, _ in marked if declared.owner]
        is_explicit = any(map(self._registered, owners)) and not any(
            self._codebase.says(path, _BY_REFLECTION) for path in self._registering
        )
        for declared, mark, kind in marked:
            uses = self._registered(declared.owner) if declared.owner else []
            if uses or not is_explicit:
                yield self._offer(declared, mark, kind, uses)
        yield from self._by_trait()
        yield from self._in_macros()
        yield from self._from_elsewhere()

    def _is_ours(self, declared: Declaration, mark: str) -> bool:
        if declared.node.type == "impl_item":
            return False
        imports = re.findall(rf"import\s+([\w.]+)\.{mark}\b".encode(), self._codebase.sources[declared.path])
        foreign = imports and not re.search(self._sdk.marker.encode(), imports[0])
        return not foreign and in_a_server(self._codebase, self._sdk, declared)

    def _offer(self, declared: Declaration, mark: str, kind: Kind, uses: list[_Use]) -> Offer | Unresolved:
        offer = offer_of(
            self._folder, self._sdk, kind, declared, params.settings(self._folder, declared, mark)
        )
        if offer is None:
            reason = f"The {kind} {declared.name} takes its name from a constant that was not found."
            return Unresolved("lost", declared.path, declared.line, reason)
        offer.gates = gates.of_declaration(declared) + gates.of_uses(
            self._codebase, uses or self._routed(declared)
        )
        offer.trail += [Place(path, line_of(node), wording(node)) for path, node in uses[:1]]
        offer.traced = bool(uses) or not self._sdk.registers
        return offer

    def _routed(self, declared: Declaration) -> list[_Use]:
        """Where the router that an `impl` block names is added to a server."""
        mark = declared.owner and declared.owner.mark("tool_router")
        router = mark.named.get("router") if mark else None
        if not isinstance(router, Name):
            return []
        return list(
            self._codebase.occurrences(rf"\b{router.name}\s*\(", self._codebase.mentioning(router.name))
        )

    def _registered(self, owner: Declaration) -> list[_Use]:
        if owner not in self._registrations:
            self._registrations[owner] = self._find_registrations(owner) if self._sdk.registers else []
        return self._registrations[owner]

    def _find_registrations(self, owner: Declaration) -> list[_Use]:
        codebase = self._codebase
        if self._sdk.scans:
            call, mark = self._sdk.scans
            is_scanned = any(
                re.fullmatch(mark, m.name) for piece in codebase.pieces(owner) for m in piece.marks
            )
            if is_scanned and (uses := list(codebase.occurrences(call, codebase.matching(call)))):
                return uses
        names = sorted({type_.name for type_ in (*codebase.lineage(owner), *codebase.concrete(owner))})
        uses = list(codebase.occurrences(rf"\b({'|'.join(names)})\b", self._registering))
        return [(path, node) for path, node in uses if node.parent != owner.node] or (
            uses if codebase.says(owner.path, r"(toolObjects|from)\(this\)") else []
        )

    def _by_trait(self) -> Iterator[Offer | Unresolved]:
        codebase, trait = self._codebase, self._sdk.trait
        for path in codebase.matching(rf"{trait} for") if trait else []:
            for impl in (d for d in codebase.outline(path).all if any(b.name == trait for b in d.bases)):
                members = {member.name: member for member in codebase.members(impl)}
                name, description = (
                    self._folder.constant(Call(n, of=Name(impl.name)), impl) for n in ("name", "description")
                )
                if not isinstance(name, str):
                    yield Unresolved(
                        "lost", path, impl.line, f"The name of the tool {impl.name} was not found."
                    )
                    continue
                offer = Offer(
                    "tool", str(name), [impl.place], shown(description), gates=gates.of_declaration(impl)
                )
                if "Parameter" in members:
                    offer.params = params.of_type(self._folder, members["Parameter"])
                offer.handler = members["invoke"].span if "invoke" in members else None
                yield offer

    def _from_elsewhere(self) -> Iterator[Unresolved]:
        """Tools that a source generator writes, and registered types that a library declares."""
        for path in self._paths:
            for _, node in self._codebase.occurrences(r"\bI(Incremental|Source)Generator\b", [path]):
                reason = "This source generator writes tools when the project is built."
                yield Unresolved("dynamic", path, line_of(node), reason)
        for path, node in self._codebase.occurrences(r"(?<=\bWithTools<)\w+>", self._registering):
            name = wording(node)
            if len(name) > 1 and not re.match("T[A-Z]", name) and not self._codebase.type(name, path):
                reason = f"The tools of {name} are declared outside the code that was read."
                yield Unresolved("lost", path, line_of(node), reason)

    def _in_macros(self) -> Iterator[Unresolved]:
        """Marks that the outline cannot hold: in a macro's body, or in code that did not parse."""
        for path in self._paths:
            outline = self._codebase.outline(path)
            read = {
                mark.line
                for declared in outline.all
                for item in (declared, *declared.params)
                for mark in item.marks
            }
            pattern = self._pattern.replace(r"[\[@,(]", r"(#\[|@|(?<=\s)\[)")
            for _, node in self._codebase.occurrences(pattern, [path]):
                line = line_of(node)
                if line not in read and any(n.type in ("token_tree", "ERROR") for n in ancestors(node)):
                    yield Unresolved(
                        "lost", path, line, "This is declared in a macro, or in code that was not parsed."
                    )
