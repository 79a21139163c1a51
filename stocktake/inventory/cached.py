"""Getting a project's inventory, from the cache if nothing that it depends on has changed.

That path must stay quick, so the analyzers and the templates are imported only on a miss.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

import msgspec

from stocktake.workspace.cache import Cache, cache_folder, digest
from stocktake.workspace.json_text import as_json
from stocktake.workspace.settings import Settings
from stocktake.workspace.tree import Tree
lazy from stocktake.analyzers.project import Project
lazy from stocktake.inventory.build import build_inventory
lazy from stocktake.inventory.record import Inventory
lazy from stocktake.inventory.report import markdown
lazy from stocktake.workspace.redaction import redact_all


class _Entry(msgspec.Struct, array_like=True):
    inputs: dict[str, str]
    json: bytes


class Finished:
    """An inventory with its secrets removed. Each rendering of it is made once, then cached."""

    def __init__(self, json: bytes, tree: Tree) -> None:
        self.json = json
        self.tree = tree
        self._cache = tree.cache

    @cached_property
    def inventory(self) -> Inventory:
        return msgspec.json.decode(self.json, type=Inventory)

    def markdown(self) -> bytes:
        return self.rendering("markdown", _markdown)

    def rendering(self, name: str, render: Callable[[Inventory], str]) -> bytes:
        """The name must tell apart all that the text depends on, other than the inventory."""
        key = f"rendering {self._digest} {name!a}"
        rendered = self._cache.get(key)
        if rendered is None:
            rendered = render(self.inventory).encode(errors="replace")
            self._cache.put({key: rendered})
        return rendered

    @cached_property
    def _digest(self) -> str:
        return digest(self.json)


@contextmanager
def open_inventory(
    root: Path,
    *,
    revision: str | None = None,
    force: bool = False,
    coverage: Sequence[Path] = (),
    junit: Sequence[Path] = (),
    static: bool = False,
    settings: Settings | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[Finished]:
    """`static` leaves out any test run, even one in a usual place. `settings` replace the tree's own."""
    with closing(Cache(cache_folder(root), fresh=force)) as cache:
        tree = Tree(root, revision, cache, coverage=coverage, junit=junit, settings=settings)
        if static:
            tree.run_files = []
        key = f"inventory {tree.identity()}"
        stored = cache.get(key)
        entry = msgspec.msgpack.decode(stored, type=_Entry) if stored else None
        if entry is None or not tree.still_holds(entry.inputs):
            json = _analyse(tree, progress)
            entry = _Entry(tree.inputs, json)
            cache.put({key: msgspec.msgpack.encode(entry)})
        tree.save_stamps()
        yield Finished(entry.json, tree)


def _analyse(tree: Tree, progress: Callable[[int, int], None] | None) -> bytes:
    inventory = build_inventory(Project(tree, progress))
    return as_json(redact_all(msgspec.to_builtins(inventory)))


def _markdown(inventory: Inventory) -> str:
    """Naming `markdown` imports the templates, which a cached page does not need."""
    return markdown(inventory)
