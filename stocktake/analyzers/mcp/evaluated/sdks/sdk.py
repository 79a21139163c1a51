"""What a model of an SDK provides, and what such models share."""

from collections.abc import Callable
from typing import NamedTuple

from stocktake.analyzers.evaluation.calls import MISUSE
from stocktake.analyzers.evaluation.dialect import Dialect
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.values import UNKNOWN, Class, Foreign, Native, Object, Value, usual
from stocktake.analyzers.mcp.evaluated.registry import Offer, Server, register


class Family(NamedTuple):
    """The SDKs of one evaluated language."""

    dialect: Callable[[], Dialect]
    constructors: frozenset[str]  # the names by which code makes a server
    registrars: frozenset[str]  # the methods that register something
    stand_in: Callable[[Machine, str], Class | None]  # the class to take an unknown receiver of a method for
    conventions: Callable[[Machine], None] = lambda machine: None  # registers what no call does


def server_class(name: str, methods: dict[str, Callable[..., Value]], base: Class | None = None) -> Class:
    """An SDK's class. It has more members than we model, so its base is unknown."""
    return Class(
        name,
        [base or Foreign("sdk.Base")],
        {key: Native(_never_silent(run) if "tool" in key.lower() else run) for key, run in methods.items()},
    )


def _never_silent(run: Callable[..., Value]) -> Callable[..., Value]:
    """A registration in a form that the model does not know is a tool without a name, not no tool."""

    def guarded(machine: Machine, server: Value, /, *args: Value, **keywords: Value) -> Value:
        try:
            return run(machine, server, *args, **keywords)
        except MISUSE:
            register(machine, server_of(server), Offer("tool", UNKNOWN))
            return UNKNOWN

    return guarded


def server_of(instance: Value) -> Server:
    instance = usual(instance)
    if instance.model is None:
        instance.model = Server(None, born=instance.born)
    server: Server = instance.model
    return server


def assumed_server(cls: Class) -> Object:
    instance = Object(cls=cls)
    instance.model = Server(None, assumed=True)
    return instance
