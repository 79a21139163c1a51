"""From what was recorded to what each server would list, and what could not be named."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

from stocktake.analyzers.evaluation.machine import STEP_BUDGET, Machine, negation
from stocktake.analyzers.evaluation.values import (
    UNKNOWN,
    Condition,
    Gate,
    Value,
    doubt_in,
    holds_by_default,
    hole,
    options,
    usual,
)
from stocktake.analyzers.findings import Place, Prompt, Resource, Span, Tool, Unresolved
from stocktake.analyzers.mcp.evaluated.declarations import annotations_of, params_of, printable, shown
from stocktake.analyzers.mcp.evaluated.handlers import Results, Served, find_handlers, function_of
from stocktake.analyzers.mcp.evaluated.registry import Dispatcher, Mount, Registration, Removal, Server
from stocktake.analyzers.mcp.surface import Surface
from stocktake.analyzers.roles import Role

_CONDITION_LENGTH = 240


@dataclass(eq=False)
class _Entry:
    name: str  # may have holes
    own_name: str  # before any prefix
    registration: Registration
    gate: Gate
    server: Server
    mounts: tuple[Place, ...] = ()

    @property
    def kind(self) -> str:
        return self.registration.offer.kind


def read_surface(machine: Machine, results: Results) -> Surface:
    machine.step_limit = machine.steps + STEP_BUDGET
    entries = _without_scratch_servers(_served(machine))
    named = _merged([entry for entry in entries if not doubt_in(entry.name)])
    surface = Surface(unresolved=_unresolved(machine, entries))
    handlers = _handlers(machine, results, named)
    machine.step_limit = machine.steps + STEP_BUDGET
    conditions, places = _conditions(named), _places(named, handlers)
    for entry in named:
        offer, place = entry.registration.offer, places[entry]
        common: dict[str, Any] = {
            "description": shown(offer.description),
            "path": place.path,
            "line": place.line,
            "server": shown(entry.server.name),
            "condition": conditions[entry],
            "handler": handlers[entry],
        }
        if entry.kind == "tool":
            surface.tools.append(_tool(machine, entry, place, common))
        elif entry.kind == "prompt":
            surface.prompts.append(
                Prompt(name=entry.name, params=params_of(machine, offer.schema)[0], **common)
            )
        else:
            surface.resources.append(Resource(uri=entry.name, name=shown(offer.title), **common))
    return surface


def _handlers(machine: Machine, results: Results, entries: list[_Entry]) -> dict[_Entry, Span | None]:
    dispatchers = {event.server: event for event in machine.events if isinstance(event, Dispatcher)}
    fallback = next(iter(dispatchers.values()), None)
    served = {
        entry: Served(
            entry.own_name, entry.registration.offer, dispatchers.get(entry.registration.server, fallback)
        )
        for entry in entries
        if entry.kind == "tool"
    }
    others = {
        entry: Served("", entry.registration.offer, None).called for entry in entries if entry not in served
    }
    return others | dict(zip(served, find_handlers(machine, results, list(served.values())), strict=True))


def _tool(machine: Machine, entry: _Entry, place: Place, common: dict[str, Any]) -> Tool:
    registration = entry.registration
    params, complete = params_of(machine, registration.offer.schema)
    steps = [
        Place(place.path, place.line, "declared"),
        *(_step(call) for call in registration.trail[-6:]),
        *entry.mounts,
    ]
    return Tool(
        name=entry.name,
        params=params,
        params_complete=complete,
        basis="inferred" if registration.inferred else "traced",
        annotations=annotations_of(registration.offer.annotations),
        trail=list({(step.path, step.line): step for step in reversed(steps)}.values())[::-1],
        **common,
    )


def _step(call: Place) -> Place:
    return Place(call.path, call.line, f"in {call.name}" if call.name else "on import")


def _names(value: Value) -> list[str]:
    """Each name that some configuration gives. One that is only a user's renaming adds nothing."""
    texts = [str.__str__(option) for option in options(value) if isinstance(option, str) and option]
    known = [printable(text) for text in texts if not doubt_in(text)]
    return known or texts[:1] or [hole(doubt_in(usual(value)) or UNKNOWN)]


def _served(machine: Machine) -> list[_Entry]:
    """The entries of each server that is not itself part of another."""
    held: dict[Server, list[_Entry]] = defaultdict(list)
    mounts: dict[Server, list[tuple[Mount, int]]] = defaultdict(list)
    for event in machine.events:
        entries = held[event.server]
        if isinstance(event, Registration) and _is_shipped(machine, event):
            entries += [
                _Entry(name, name, event, event.gate, event.server) for name in _names(event.offer.name)
            ]
        elif isinstance(event, Removal):
            _remove(entries, event)
        elif isinstance(event, Mount):
            mounts[event.server].append((event, len(held[event.child])))

    def gather(server: Server, around: tuple[Server, ...], count: int | None = None) -> list[_Entry]:
        found = list(held[server][:count])
        for mount, size in mounts[server]:
            if mount.child not in around:
                children = gather(mount.child, (*around, mount.child), None if mount.live else size)
                found += [_mounted(entry, mount) for entry in children]
        return found

    children = {mount.child for listed in mounts.values() for mount, _ in listed}
    return [entry for server in list(held) if server not in children for entry in gather(server, (server,))]


def _remove(entries: list[_Entry], removal: Removal) -> None:
    """A tool that is removed only under a condition stays, under the opposite one."""
    for entry in [entry for entry in entries if (entry.kind, entry.name) == ("tool", removal.name)]:
        if not removal.gate:
            entries.remove(entry)
        else:
            last = removal.gate[-1]
            entry.gate += (Condition(last.serial, negation(last.text), not holds_by_default(removal.gate)),)


def _without_scratch_servers(entries: list[_Entry]) -> list[_Entry]:
    """A server that is never started, and has nothing that a started one lacks, only served to build it."""
    started = {(entry.kind, entry.name) for entry in entries if entry.server.started}
    distinct = {entry.server for entry in entries if (entry.kind, entry.name) not in started}
    return [entry for entry in entries if entry.server.started or entry.server in distinct]


def _is_shipped(machine: Machine, event: Registration) -> bool:
    return not event.trail or machine.view.role(event.trail[-1].path) not in (
        Role.TEST,
        Role.EXAMPLE,
        Role.SCRIPT,
    )


def _mounted(entry: _Entry, mount: Mount) -> _Entry:
    name = _names(mount.renames.get(entry.name, entry.name))[0]
    if options(mount.prefix)[0] not in (None, ""):
        prefix = _names(mount.prefix)[0]
        name = name.replace("://", f"://{prefix}/", 1) if entry.kind == "resource" else f"{prefix}_{name}"
    step = Place(mount.trail[-1].path, mount.trail[-1].line, "mounted")
    return replace(
        entry, name=name, server=mount.server, gate=mount.gate + entry.gate, mounts=(*entry.mounts, step)
    )


def _merged(entries: list[_Entry]) -> list[_Entry]:
    """One entry for each server and name: the variant that default settings give."""
    traced = [entry for entry in entries if not entry.registration.inferred]
    known = {(entry.kind, name) for entry in traced for name in (entry.name, entry.own_name)}
    servers = {shown(entry.server.name): entry.server for entry in traced}
    variants: dict[tuple[str, str | None, str], list[_Entry]] = defaultdict(list)
    for entry in entries:
        if entry.registration.inferred:
            if (entry.kind, entry.name) in known:
                continue
            if len(servers) == 1:
                entry.server = next(iter(servers.values()))
        variants[entry.kind, shown(entry.server.name), entry.name].append(entry)
    return [_preferred(found) for found in variants.values()]


def _preferred(variants: list[_Entry]) -> _Entry:
    same = [entry for entry in variants if entry.server is variants[0].server]
    ordered = same if same[0].server.first_wins or any(entry.gate for entry in same) else same[::-1]
    best = min(ordered, key=lambda entry: not holds_by_default(entry.gate))
    # A tool that is registered in both arms of a branch does not depend on it.
    texts = [{condition.text for condition in entry.gate} for entry in variants]
    return replace(best, gate=tuple(c for c in best.gate if all(c.text in other for other in texts)))


def _conditions(entries: list[_Entry]) -> dict[_Entry, str | None]:
    """What holds for all that a server lists is a condition of its starting, not of one tool."""
    texts = {entry: list(dict.fromkeys(c.text for c in entry.gate if c.text)) for entry in entries}
    sizes = Counter(entry.server for entry in entries)
    shared = Counter((entry.server, text) for entry in entries for text in texts[entry])
    result: dict[_Entry, str | None] = {}
    for entry in entries:
        size = sizes[entry.server]
        own = [
            text
            for text in texts[entry]
            if (size < 3 or shared[entry.server, text] < size) and negation(text) not in texts[entry]
        ]
        words = " and ".join(
            f"({text})" if len(own) > 1 and (" or " in text or "||" in text) else text for text in own
        )
        result[entry] = (
            words if len(words) <= _CONDITION_LENGTH else words[:_CONDITION_LENGTH] + "…"
        ) or None
    return result


def _places(entries: list[_Entry], handlers: dict[_Entry, Span | None]) -> dict[_Entry, Place]:
    """Of the places that an entry passed through, the first that the fewest others did."""
    candidates: dict[_Entry, list[tuple[str, int]]] = {}
    for entry in entries:
        offer, trail = entry.registration.offer, entry.registration.trail
        function = function_of(offer.handler)
        calls = [(step.path, step.line) for step in reversed(trail)]
        defined = [function.site] if function and function.site else []
        by_function = function is not None and function.scope.source.dialect.receiver_is_argument
        sites = (
            [*defined, offer.declared, *calls]
            if by_function
            else [*calls[:1], offer.declared, *calls[1:], *defined]
        )
        if span := handlers.get(entry):
            sites.append((span.path, span.line))
        candidates[entry] = list(dict.fromkeys((site[0], site[1]) for site in sites if site))
    users = Counter(site for sites in candidates.values() for site in sites)
    return {
        key: Place(*min(sites, key=lambda site: (site[0].startswith("../"), users[site])), "")
        for key, sites in candidates.items()
    }


def _unresolved(machine: Machine, entries: list[_Entry]) -> list[Unresolved]:
    tools = [entry for entry in entries if entry.kind == "tool" and entry.registration.trail]
    productive = {entry.registration.trail[-1] for entry in tools if not doubt_in(entry.name)}
    found = {Unresolved("budget", *site, f"Tools may be missing: {why}.") for site, why in machine.overruns}
    for entry in tools:
        registration, marked = entry.registration, doubt_in(entry.name)
        if marked is None or (registration.speculative and registration.trail[-1] in productive):
            continue
        cause = doubt_in(usual(registration.offer.name)) or marked
        pattern = shown(entry.name)
        subject = f"Tools named {pattern} come" if pattern else "Tools registered here come"
        place = next(
            (step for step in reversed(registration.trail) if not step.path.startswith("../")),
            registration.trail[-1],
        )
        found.add(Unresolved(cause.kind, place.path, place.line, f"{subject} from {cause.why}."))
    if not entries and not found:
        reason = "A server is made here, but nothing that it lists could be followed to it."
        made = [event.trail[-1] for event in machine.events if not event.server.assumed and event.trail]
        found.update(Unresolved("lost", place.path, place.line, reason) for place in made[:1])
    return sorted(found, key=lambda item: (item.path, item.line, item.reason))
