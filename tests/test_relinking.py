"""A run that keeps the links of unedited files must give what a fresh run gives."""

import random
from contextlib import closing

import pytest

from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.graph.linker import Linker
from stocktake.analyzers.project import Project
from stocktake.analyzers.testing.handlers import Handlers
from stocktake.analyzers.testing.mocks import Mocks
from stocktake.analyzers.testing.successors import Successors
from stocktake.analyzers.testing.suite import Suite
from stocktake.workspace.cache import Cache
from stocktake.workspace.tree import Tree

FILES = {
    "app/__init__.py": "from .store import Store as Shop\n",
    "app/base.py": """
        class Base:
            def save(self): self.write()
            def write(self): print(1)
            def visit(self, kind): getattr(self, "visit_" + kind)()
        class Other:
            def save(self): print(1)
        """,
    "app/store.py": """
        from .base import Base, Other
        from . import circle
        class Store(Base):
            def visit_row(self): print(1)
            def load(self): self.read()
        def open_store(): return Store()
        def either(): return circle.other() or Store()
        """,
    "app/circle.py": """
        from .base import Other
        from . import store
        def other():
            if input(): return Other()
            return store.either()
        def use(): other().save()
        """,
    "app/factory.py": "from .store import open_store\ndef make(): return open_store()\n",
    "app/main.py": """
        from .factory import make
        def run(thing):
            make().save()
            make().load()
            thing.polish()
        """,
    "app/cli.py": """
        import click
        @click.command("tidy")
        def tidy_up(): print(1)
        """,
    "app/spare.py": "from .store import Store\nLIMIT = 1\n",
    "tests/conftest.py": """
        import pytest
        from app import Shop
        @pytest.fixture
        def shop(): return Shop()
        """,
    "tests/test_app.py": """
        def test_saves(shop, other): shop.save(); other.save()
        def test_tidies(runner): runner.invoke("sweep")
        def test_runs(mocker): mocker.patch("app.spare.clean")
        """,
    "web/tsconfig.json": '{"compilerOptions": {"paths": {"@lib": ["./one.ts"]}}}',
    "web/one.ts": "export function greet() { return 1 }\n",
    "web/two.ts": "export function greet() { return 2 }\n",
    "web/main.ts": "import { greet } from '@lib'\nexport function main() { greet() }\n",
}


@pytest.fixture
def linked(project, tmp_path):
    """Gives the links, successors and mocks of each file, as found with the cache or without."""
    for path, content in FILES.items():
        project.write(path, content)

    def link(cached):
        with closing(Cache(tmp_path / "store" if cached else None)) as cache:
            loaded = Project(Tree(project.root, cache=cache))
            graph = CallGraph(loaded)
            suite = Suite(loaded, graph)
            onward, mocks = Successors(graph, suite, Handlers(graph, [])).of, Mocks(graph, suite)
            # In opposite orders, since a run after an edit starts from wherever that was.
            paths = sorted(graph.facts, reverse=cached)
            found = {
                path: [(graph.links(each), onward[each], mocks.of(each)) for each in graph.ids_in(path)]
                for path in paths
            }
            graph.ledger.save()
        return found

    return link


def replace(project, path, old, new):
    text = (project.root / path).read_text()
    assert old in text
    project.write(path, text.replace(old, new))


@pytest.mark.parametrize(
    ("path", "old", "new", "affected"),
    [
        ("app/store.py", "open_store(): return Store()", "open_store(): return Other()", "app/main.py"),
        ("app/base.py", "class Base:", "def first(): print(1)\nclass Base:", "app/main.py"),
        ("app/store.py", "Store(Base)", "Store(Other)", "app/main.py"),
        ("app/spare.py", "LIMIT = 1", "class Shoe:\n  def polish(self): print(1)", "app/main.py"),
        ("app/spare.py", "LIMIT = 1", "class Big(Store):\n  def load(self): print(1)", "app/main.py"),
        ("app/spare.py", "LIMIT = 1", "class Big(Store):\n  def visit_all(self): print(1)", "app/base.py"),
        ("app/spare.py", "LIMIT = 1", "def save(): print(1)", "tests/test_app.py"),
        (
            "app/spare.py",
            "LIMIT = 1",
            "import pytest\n@pytest.fixture\ndef other(): ...",
            "tests/test_app.py",
        ),
        ("app/__init__.py", "store import Store", "base import Other", "tests/test_app.py"),
        ("app/spare.py", "LIMIT = 1", "def clean(): print(1)", "tests/test_app.py"),
        ("app/cli.py", '"tidy"', '"sweep"', "tests/test_app.py"),
        ("web/tsconfig.json", "one.ts", "two.ts", "web/main.ts"),
    ],
)
def test_an_edit_reaches_the_files_that_rest_on_it(project, linked, path, old, new, affected):
    before = linked(cached=True)
    replace(project, path, old, new)
    after = linked(cached=True)
    assert after[affected] != before[affected]
    assert after == linked(cached=False)


def test_other_files_are_not_linked_again(project, linked, monkeypatch):
    linked(cached=True)
    replace(project, "app/factory.py", "def make", "def unused(): print(1)\ndef make")
    project.write("app/NOTES.md", "Only code counts.")
    again, touched_in = [], Linker.touched_in
    monkeypatch.setattr(Linker, "touched_in", lambda self, path: again.append(path) or touched_in(self, path))
    linked(cached=True)
    assert sorted(again) == ["app/factory.py", "app/main.py"]


@pytest.mark.parametrize(
    ("path", "content"), [("plugin/pyproject.toml", ""), ("tests/extra.py", "def f(): ...")]
)
def test_a_new_file_can_change_where_an_import_leads(project, linked, path, content):
    project.write("plugin/extra.py", "def f(): print(1)")
    project.write("tests/test_extra.py", "from extra import f\ndef test_it(): f()")
    before = linked(cached=True)
    project.write(path, content)
    assert linked(cached=True) == linked(cached=False) != before


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_edits_gives_what_a_fresh_run_does(project, linked, seed):
    chance = random.Random(seed)
    originals = {path: (project.root / path).read_text() for path in FILES if path.endswith(".py")}
    lines = [line for text in originals.values() for line in text.splitlines(keepends=True)]
    linked(cached=True)
    for _ in range(15):
        path = chance.choice(sorted(originals))
        edited = originals[path].splitlines(keepends=True)
        at = chance.randrange(len(edited))
        edited[at : at + chance.randrange(2)] = chance.sample(lines, chance.randrange(3))
        project.write(path, "".join(edited))
        assert linked(cached=True) == linked(cached=False)


def test_a_mark_that_uses_a_fixture_for_a_whole_module(project, linked):
    project.write("tests/test_marked.py", "import pytest\npytestmark = pytest.mark.usefixtures('shop')\n")
    (module_links, *_), *_ = linked(cached=False)["tests/test_marked.py"]
    assert len(module_links.calls) == 1


def test_a_tool_named_with_half_a_character(project):
    code = 'from fastmcp import FastMCP\nmcp = FastMCP()\n@mcp.tool(name="a\\ud800")\ndef f(): ...\n'
    project.write("server.py", code)
    assert len(project.inventory()["tools"]) == 1
