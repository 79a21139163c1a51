"""What the evaluator asks of a language, and the table in which libraries are modelled."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from stocktake.analyzers.evaluation.values import (
    MISSING,
    UNKNOWN,
    Class,
    Foreign,
    Native,
    Store,
    Value,
    doubt_in,
)
lazy from stocktake.analyzers.evaluation.machine import Machine


class Library:
    """Models by dotted path. `package.*.name` matches that name anywhere in the package."""

    def __init__(self, *parts: Library) -> None:
        self.models: dict[str, Value] = {path: model for part in parts for path, model in part.models.items()}
        self._open: set[str] = {package for part in parts for package in part._open}  # those with a `*`

    def add(self, model: Value, *paths: str) -> None:
        self.models.update(dict.fromkeys(paths, model))
        self._open.update(path.partition(".")[0] for path in paths if ".*." in path)

    def function[Run: Callable[..., Value]](self, *paths: str) -> Callable[[Run], Run]:
        def keep(run: Run) -> Run:
            self.add(Native(run), *paths)
            return run

        return keep

    def get(self, path: str) -> Value:
        model = self.models.get(path, MISSING)
        if model is MISSING and "(" not in path and (package := path.partition(".")[0]) in self._open:
            model = self.models.get(f"{package}.*.{path.rpartition('.')[2]}", MISSING)
        return Foreign(path) if model is MISSING else model


class Dialect(ABC):
    """One instance serves one evaluation, and keeps the modules that it has loaded."""

    constructor = ""  # the method that sets up an instance
    absent: Value = UNKNOWN  # what a missing attribute or argument is
    capitals_mark_classes = True
    empty_is_false = False
    receiver_is_argument = True  # false: methods find it in `this`
    keys_are_attributes = False  # `a["b"]` is `a.b`
    spelling = ("false", "true")

    def __init__(self, library: Library) -> None:
        self.library = library
        self.loaded: dict[str, Value] = {}

    @abstractmethod
    def load(self, machine: Machine, path: str) -> Value:
        """The module in one of the project's files, run on first use."""

    def start(self, machine: Machine, target: str) -> Value:
        """Load a program, named by its path or as a manifest names it. Gives what is left to call."""
        self.load(machine, target)
        return None

    @abstractmethod
    def import_module(self, machine: Machine, importer: str, module: str) -> Value: ...

    def import_named(self, machine: Machine, name: Value) -> Value:
        """By a name that the running code has worked out, if we could too."""
        if not isinstance(name, str) or doubt_in(name):
            machine.blind_imports += 1
            return doubt_in(name) or UNKNOWN
        return self.import_module(machine, machine.scope.source.path, str.__str__(name))

    @abstractmethod
    def builtin(self, name: str) -> Value: ...

    @abstractmethod
    def member(self, machine: Machine, owner: Value, name: str) -> Value:
        """An attribute that the language itself gives a value, or MISSING."""

    def class_created(self, machine: Machine, cls: Class, keywords: dict[str, Value]) -> None:  # noqa: B027
        pass

    def missing_key(self, owner: Store) -> Value:
        return self.absent


class Source(NamedTuple):
    path: str
    dialect: Dialect
