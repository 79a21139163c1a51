"""Finding the claim or file that a user names, and storing a judgement on it."""

import difflib
import os

from stocktake.analyzers.findings import Claim
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.project import Project
from stocktake.inventory.cached import Finished
from stocktake.inventory.judgements.applying import Stored, stored_by_claim
from stocktake.inventory.judgements.marks import Marks
from stocktake.inventory.saving import prepare_context_folder
from stocktake.memory.judgements import Pin, Proof, free_path, save
from stocktake.templates.text import code, some
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.tree import Tree


class Ledger[J: (Pin, Proof)]:
    """A project's stored judgements of one kind. None is written while any file is damaged."""

    def __init__(self, finished: Finished, kind: type[J]) -> None:
        for diagnostic in finished.inventory.diagnostics:
            if diagnostic.code in {f"damaged-{each.__name__.lower()}" for each in (Pin, Proof)}:
                raise BadInput(diagnostic.message)
        project = Project(finished.tree)
        self.marks = Marks(project, CallGraph(project))
        self._claims = finished.inventory.claims
        self._stored: dict[str, list[Stored[J]]] = stored_by_claim(self.marks, self._claims, kind)[0]

    def claim(self, wanted: str) -> Claim:
        claims = {claim.id: claim for claim in self._claims}
        if found := claims.get(wanted.strip().lower()):
            return found
        near = difflib.get_close_matches(wanted.lower(), claims)
        cure = f"Nearest: {some(near)}." if near else "`stocktake inventory --json` lists the ids."
        raise BadInput(f"No claim has the id {code(wanted)}. {cure}")

    def about(self, claim: Claim) -> list[Stored[J]]:
        return self._stored.get(claim.id, [])

    def store(self, judgement: J, name: str, replacing: list[Stored[J]]) -> str:
        root = self.marks.project.tree.root
        paths = [old.path for old in replacing] or [free_path(root, type(judgement), name)]
        prepare_context_folder(root)
        for path in paths:
            save(root, path, judgement)
        return paths[0]


def path_in_project(tree: Tree, path: str) -> str:
    """A path may start at the project's top, or at the current folder."""
    from_top = tree.join("", path.replace("\\", "/"))
    if not os.path.isabs(path) and (from_top in tree.files or not os.path.exists(path)):
        return from_top
    return os.path.relpath(os.path.abspath(path), tree.root).replace(os.sep, "/")
