"""A module's names, which remember whether one more could have made a difference."""

from typing import Any


def _listing(method: Any) -> Any:
    def listed(namespace: Namespace, *args: object) -> Any:
        namespace.was_listed = True
        return method(namespace, *args)

    return listed


def _asking(method: Any) -> Any:
    def asked(namespace: Namespace, name: object, *default: object) -> Any:
        namespace.asked.add(name)
        return method(namespace, name, *default)

    return asked


class Namespace(dict[Any, Any]):
    def __init__(self) -> None:
        self.asked: set[object] = set()
        self.was_listed = False

    # With an `__iter__` of our own, `dict(…)`, `update` and `**` come through these too.
    __iter__, __reversed__, __len__ = map(_listing, (dict.__iter__, dict.__reversed__, dict.__len__))
    keys, values, items, copy = map(_listing, (dict.keys, dict.values, dict.items, dict.copy))
    __contains__, get, pop = map(_asking, (dict.__contains__, dict.get, dict.pop))

    def names(self) -> set[str]:
        """All that it has held or was asked for."""
        return {str.__str__(name) for name in (*dict.keys(self), *self.asked) if isinstance(name, str)}
