import pytest

from stocktake.analyzers.findings import Span
from stocktake.analyzers.graph.calls import CallGraph

STORE = """
    class Base:
        def save(self): self.write()
        def write(self): print(1)
    class Store(Base):
        def __init__(self): print(1)
        def write(self): super().write()
        @property
        def backup(self) -> Base: print(1)
    class Other:
        def save(self): print(1)
    def open_store(): return Store()
"""


def find(graph, name):
    return next(each for each in graph.functions if graph.place(each).name == name)


def callees(project, name, guessed=False):
    graph = CallGraph(project.load())
    return {graph.place(each).name for each in graph.callees(find(graph, name), guessed)}


@pytest.mark.parametrize(
    "code",
    [
        "from app.store import Store\ndef run(): Store().save()",
        "import app.store\ndef run(): app.store.Store().save()",
        "from . import store as s\ndef run(): s.open_store().save()",
        "from app import Shop\ndef run(shop: Shop): shop.save()",
        "from .store import *\ndef run(all: list[Store]):\n  for one in all: one.save()",
        "def run():\n  from .store import Store\n  with Store() as s: s.save()",
        "from .store import Store\nSHARED = Store()\ndef run(): SHARED.backup.save()",
    ],
)
def test_python_receivers_are_resolved(project, code):
    project.write("app/__init__.py", "from .store import Store as Shop")
    project.write("app/store.py", STORE)
    project.write("app/main.py", code)
    assert callees(project, "run", guessed=True) & {"Base.save", "Other.save"} == {"Base.save"}
    assert "Base.save" in callees(project, "run")


@pytest.mark.parametrize(
    "code",
    [
        "import { Shop } from './index.js'; function run(shop: Shop) { shop.save() }",
        "import * as all from './index'; function run() { new all.Store().save() }",
        "import open from './store'; const run = async () => { const s = await open(); s.save() }",
        "const { Store } = require('./store'); function run() { new Store().save() }",
    ],
)
def test_typescript_receivers_are_resolved(project, code):
    project.write(
        "store.ts",
        """
        class Base { save() { log() } }
        export class Store extends Base {}
        export class Other { save() { log() } }
        export default function open() { return new Store() }
        """,
    )
    project.write("index.ts", "export * from './store'; export { Store as Shop } from './store'")
    project.write("main.ts", code)
    assert callees(project, "run") & {"Base.save", "Other.save"} == {"Base.save"}


def test_guesses_are_kept_apart_from_sure_edges(project):
    project.write("store.py", STORE + "    def run(thing): thing.save()\n")
    assert callees(project, "run") == set()
    assert callees(project, "run", guessed=True) == {"Base.save", "Other.save"}
    assert callees(project, "Base.save") == {"Base.write"}
    assert callees(project, "Base.save", guessed=True) == {"Base.write", "Store.write"}


def test_a_local_name_hides_a_function(project):
    project.write("app.py", "def save(): print(1)\ndef run(save): save()")
    assert callees(project, "run") == set()


def test_external_calls_have_their_imports_resolved(project):
    project.write(
        "app.py",
        """
        import httpx
        from subprocess import run as spawn
        class Api:
            def __init__(self): self.client = httpx.Client()
            def fetch(self):
                spawn("ls")
                self.client.get("/")
                open("x")
        """,
    )
    graph = CallGraph(project.load())
    expected = [("subprocess.run", 6), ("httpx.Client().get", 7), ("open", 8)]
    assert project.external(graph, find(graph, "Api.fetch")) == expected


def test_spans_callers_and_reach(project):
    project.write("app.py", "def a(): c()\ndef b(): print(1)\ndef c(): print(1)\ndef run():\n  a()\n  b()")
    graph = CallGraph(project.load())
    a, b, c, run = (find(graph, name) for name in ("a", "b", "c", "run"))
    assert graph.callees_in(Span("app.py", 6, 6, "run")) == [b]
    assert (graph.at("app.py", 5), graph.callers(c)) == (run, [a])
    assert graph.reach([run]) == {run: run, a: run, b: run, c: a}


def test_circles_and_long_chains_end(project):
    project.write(
        "a.py", "from b import *\nfrom b import x, B\nclass A(B): pass\ndef run(): x.y(A().z, n999())"
    )
    aliases = "".join(f"n{number + 1} = n{number}\n" for number in range(999))
    project.write("b.py", "from a import *\nfrom a import x, A\nclass B(A): pass\n" + aliases)
    assert callees(project, "run") == {"A"}


def test_a_method_of_a_returned_object_is_a_sure_edge(project):
    project.write(
        "app.js",
        """
        function open() { return { save() { log() }, erase() { log() } } }
        function run() { const store = open(); store.save() }
        """,
    )
    assert callees(project, "run") & {"open.save", "open.erase"} == {"open.save"}


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("main.py", "lazy from store import save\ndef run(): save()"),
        ("main.py", "if True:\n    lazy import store\ndef run(): store.save()"),
        ("main.py", "lazy import store\ndef run():\n  try: store.save()\n  except KeyError, OSError: pass"),
        ("main.py", "from profiling import save\ndef run(): return t'{save()}'"),
        ("main.ts", "import defer * as store from './store.js'; function run() { store.save() }"),
        ("main.js", "import defer * as store from './store.js'; function run() { store.save() }"),
    ],
)
def test_the_newest_forms_of_each_language_are_read(project, path, code):
    project.write("store.py", "def save(): print(1)")
    project.write("profiling.py", "from store import save")
    project.write("store.ts", "export function save() { print(1) }")
    project.write(path, code)
    assert callees(project, "run") == {"save"}
    assert project.load().diagnostics == []
