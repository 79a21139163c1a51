"""What the models of SDKs record while the code is evaluated."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import Gate, Site, Value, tick
from stocktake.analyzers.findings import Place

Kind = Literal["tool", "prompt", "resource"]
KINDS: tuple[Kind, ...] = ("tool", "prompt", "resource")


@dataclass(eq=False)
class Server:
    name: Value
    first_wins: bool = False  # of two registrations under one name
    assumed: bool = False  # an unknown receiver, taken for a server by the method called on it
    started: bool = False  # known only where the SDK's model watches for it
    born: int = field(default_factory=tick)


@dataclass(eq=False)
class Offer:
    """A tool, prompt or resource as declared. A resource's name is its URI."""

    kind: Kind
    name: Value
    description: Value = None
    schema: Value = None  # JSON Schema
    handler: Value = None
    annotations: Value = None
    title: Value = None
    tags: list[Value] = field(default_factory=list)
    declared: Site | None = None
    servers: set[Server] = field(default_factory=set)  # that it was registered with


@dataclass(eq=False)
class Event:
    """Something that happened to a server. A plain one is its making."""

    server: Server
    gate: Gate
    trail: list[Place]  # the calls that led here, outermost first


@dataclass(eq=False)
class Registration(Event):
    offer: Offer
    inferred: bool = False
    speculative: bool = False  # made by a function that we called with unknown arguments


@dataclass(eq=False)
class Removal(Event):
    name: Value


@dataclass(eq=False)
class Mount(Event):
    child: Server
    prefix: Value
    renames: dict[str, Value]
    live: bool  # whether what the child gets later is listed too


@dataclass(eq=False)
class Listing(Event):
    """A handler that answers a list request."""

    kind: Kind
    handler: Value
    request: list[Value]
    read: Callable[[Machine, Kind, Value], Offer]


@dataclass(eq=False)
class Dispatcher(Event):
    """A handler that is called for every tool. `request(name, arguments)` gives what it is called with."""

    handler: Value
    request: Callable[[Value, Value], list[Value]]


def here(machine: Machine, server: Server) -> tuple[Server, Gate, list[Place]]:
    """The fields that every event starts with."""
    trail = [
        Place(frame.path, frame.line, frame.function.node.name if frame.function else "")
        for frame in machine.frames[1:]
        if not (frame.function and frame.function.node.inline)
    ]
    return server, machine.gate_since(0 if server.assumed else server.born), trail


def register(machine: Machine, server: Server, offer: Offer) -> Registration:
    offer.servers.add(server)
    registration = Registration(*here(machine, server), offer, inferred=server.assumed)
    machine.events.append(registration)
    return registration
