import textwrap

import pytest

from stocktake.analyzers.effects.tools import ToolEffects
from stocktake.analyzers.findings import Span, Tool
from stocktake.analyzers.graph.calls import CallGraph

HEAD = """
import asyncio, io, json, logging, os, re, shutil, sqlite3, sys, zipfile
import subprocess as sp
from os import remove as erase
from pathlib import Path
import git, httpx
from mcp.server.fastmcp import FastMCP

mcp = FastMCP("demo")
TOKEN = os.getenv("API_TOKEN")
LIST = "SELECT * FROM notes"
"""


def server(project, code):
    project.write("server.py", HEAD + textwrap.dedent(code))
    return project.inventory()


def report(project):
    project.run("inventory")
    return (project.root / "session-context/CLAUDE-capability-inventory.md").read_text(encoding="utf-8")


def marks(chains):
    """`sql!` is a dangerous one."""
    return " ".join(effect["kind"] + "!" * effect["dangerous"] for effect in chains)


def by_tool(inventory):
    return {tool["name"]: marks(tool["effect_chains"]) for tool in inventory["tools"]}


def effects_of(project, path, code, name="act"):
    """The effects of one function, taken for a tool's handler."""
    project.write(path, code)
    loaded = project.load()
    graph = CallGraph(loaded)
    function = next(each for _, each in graph.functions.values() if each.name == name)
    span = Span(path, function.line, function.end_line, name)
    tool = Tool(
        name=name,
        description=None,
        params=[],
        path=path,
        line=1,
        server=None,
        condition=None,
        basis="traced",
        handler=span,
    )
    ToolEffects(loaded, graph, [tool]).mark()
    return " ".join(effect.kind + "!" * effect.dangerous for effect in tool.effect_chains)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("open(p).read()", ""),
        ("open(p, 'rb'); open('w'); open(p, encoding='utf-8')", ""),
        ("re.compile(p); [p].remove(p); p.replace('a', 'b'); path.replace('a', 'b')", ""),
        ("json.dump(p, sys.stdout); logging.info(p); sys.stdout.write(p)", ""),
        ("os.getenv('MAX_TOKENS'); os.environ['HOME']; p.mkdir", ""),
        ("buffer = io.BytesIO(); zipfile.ZipFile(buffer, 'w')", ""),
        ("p.execute(q); p.query('select a file')", ""),
        ("open(p, 'w')", "file-write!"),
        ("open(\n        p,\n        mode='ab')", "file-write!"),
        ("mode = 'a' if q else 'w'; open(p, mode)", "file-write!"),
        ("(p / q).write_text('x')", "file-write!"),
        ("Path(p).open('w')", "file-write!"),
        ("Path(p).replace(q)", "file-write!"),
        ("erase(p)", "file-delete!"),
        ("asyncio.to_thread(shutil.rmtree, p)", "file-delete!"),
        ("asyncio.to_thread(p.unlink)", "file-delete!"),
        ("sp.run([p]).stdout.strip()", "subprocess!"),
        ("git.Repo(p).git.status()", "subprocess!"),
        ("git.Repo(p).index.commit(q)", "file-write!"),
        ("eval(p)", "eval!"),
        ("httpx.Client().get(p, headers={'a': TOKEN})", "network secret"),
        ("os.environ['DB_PASSWORD']", "secret"),
        ("sqlite3.connect(p).execute('select * from t where a = ?', (q,))", "sql"),
        ("sqlite3.connect(p).execute(LIST)", "sql"),
        ("s = f'SELECT {q}'; s = s + p; conn.execute(s)", "sql"),
        ("conn.execute('delete from t')", "sql!"),
        ("conn.execute('WITH x AS (DELETE FROM t RETURNING *) SELECT 1')", "sql!"),
        ("conn.execute(q)", "sql!"),
        ("conn.execute(q or '')", "sql!"),
    ],
)
def test_python_calls(project, body, expected):
    assert effects_of(project, "a.py", f"{HEAD}\ndef act(p, q):\n    {body}\n") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "/a/.exec(p); new RegExp(p).exec(p); fs.readFileSync(p); fs.openSync(p, 'r')",
            "",
        ),
        ("console.log(process.env.HOME); process.stdout.write(p)", ""),
        ("await run(p)", "subprocess!"),
        ("launch(p)", "subprocess!"),
        ("await fs.promises\n.writeFile(p, '')", "file-write!"),
        ("await rm(p)", "file-delete!"),
        ("new Function(p)()", "eval!"),
        ("fetch(p, {headers: {key: process.env.API_KEY}})", "network secret"),
        ("new Pool().query(`SELECT * FROM ${p}`)", "sql"),
        ("new Pool().query(p)", "sql!"),
    ],
)
def test_javascript_calls(project, body, expected):
    code = f"""
import fs from "node:fs";
import {{ rm }} from "fs/promises";
import {{ exec, spawn as launch }} from "child_process";
import {{ promisify }} from "util";
import {{ Pool }} from "pg";
const run = promisify(exec);
export async function act(p: string) {{ {body}; }}
"""
    assert effects_of(project, "a.ts", code) == expected


@pytest.mark.parametrize(
    ("path", "code"),
    [
        (
            "a.go",
            'package a\nimport ("os"; "os/exec"; "database/sql")\nfunc act(db *sql.DB, p string) {\n'
            ' os.ReadFile(p); os.Remove(p); exec.Command(p).Run(); db.Query("SELECT 1")\n'
            ' os.Getenv("API_KEY")\n}',
        ),
        (
            "src/a.rs",
            "use std::{fs, process::Command};\nfn act(p: &str) {\n"
            ' fs::read(p); fs::remove_file(p); Command::new(p).output(); sqlx::query("SELECT 1");\n'
            ' std::env::var("API_KEY");\n}',
        ),
        (
            "A.java",
            "import java.nio.file.Files;\nimport java.sql.*;\nclass A { void act(Connection c, Path p) {\n"
            ' Files.readString(p); Files.delete(p); new ProcessBuilder("x").start();\n'
            ' c.prepareStatement("SELECT 1"); System.getenv("API_KEY");\n} }',
        ),
        (
            "A.kt",
            "import java.io.File\nimport java.sql.Connection\nfun act(c: Connection, p: String) {\n"
            " File(p).readText()\n File(p).delete()\n ProcessBuilder(p).start()\n"
            ' c.prepareStatement("SELECT 1")\n System.getenv("API_KEY")\n}',
        ),
        (
            "A.cs",
            "using System.IO;\nclass A { void act(string p) {\n"
            ' File.ReadAllText(p); File.Delete(p); Process.Start(p); new SqlCommand("SELECT 1");\n'
            ' Environment.GetEnvironmentVariable("API_KEY");\n} }',
        ),
    ],
    ids=["go", "rust", "java", "kotlin", "csharp"],
)
def test_compiled_languages(project, path, code):
    assert effects_of(project, path, code) == "file-delete! secret sql subprocess!"


def test_a_function_of_the_project_is_not_the_library_call_of_that_name(project):
    code = "def eval(x): return x\nclass Link:\n    def unlink(self): pass\n"
    code += "def act():\n    eval(1); Link().unlink()\n"
    assert effects_of(project, "a.py", code) == ""


@pytest.mark.parametrize(
    ("given", "expected"),
    [("filename", "file-write!"), ("'a.docx'", "file-write!"), ("buffer", ""), ("commit=False", "")],
)
def test_a_document_is_saved_to_a_file_or_to_memory(project, given, expected):
    assert effects_of(project, "a.py", f"import docx\ndef act(doc):\n    doc.save({given})\n") == expected


def test_the_chain_runs_from_the_handler_to_the_call(project):
    project.write("store.py", "import os\nclass Store:\n    def drop(self, p):\n        os.remove(p)\n")
    inventory = server(
        project,
        """
        from store import Store
        @mcp.tool()
        def drop(p: str): Store().drop(p)
    """,
    )
    (tool,) = inventory["tools"]
    chain = tool["effect_chains"][0]["chain"]
    assert tool["effects"] == ["file-delete"]
    assert [place["name"] for place in chain] == ["drop", "Store.drop", "os.remove"]
    assert (chain[-1]["path"], chain[-1]["line"]) == ("store.py", 4)


def test_an_untyped_receiver_is_followed_only_where_its_name_fits(project):
    inventory = server(
        project,
        """
        class NoteStore:
            def save(self, p): open(p, "w")
        @mcp.tool()
        def fits(p): get(p).note_store.save(p)
        @mcp.tool()
        def other(p): get(p).picture.save(p)
    """,
    )
    assert by_tool(inventory) == {"fits": "file-write!", "other": ""}


def test_each_branch_of_a_dispatcher_has_its_own_effects_and_its_own_sql(project):
    project.write(
        "server.py",
        """
        import os, sqlite3
        from mcp.server import Server
        from mcp.types import Tool
        app = Server("demo")

        def run(statement):
            return sqlite3.connect("db").execute(statement)

        @app.list_tools()
        async def tools():
            return [Tool(name=name, inputSchema={}) for name in ("any", "count", "wipe", "echo")]

        @app.call_tool()
        async def call(name, arguments):
            if name == "any":
                query = arguments["query"]
                return run(query)
            if name == "count":
                query = "SELECT count(*) FROM t"
                return run(query)
            elif name == "wipe":
                os.remove("db")
            elif name == "echo":
                return arguments
    """,
    )
    assert by_tool(project.inventory()) == {"any": "sql!", "count": "sql", "wipe": "file-delete!", "echo": ""}


def test_a_read_only_tool_that_writes_is_a_finding(project):
    inventory = server(
        project,
        """
        @mcp.tool(annotations={"readOnlyHint": True})
        def peek(p: str): open(p, "w")
        @mcp.tool(annotations={"readOnlyHint": True})
        def status(): sp.run(["git", "status"]); sqlite3.connect("db").execute(LIST)
        @mcp.tool()
        def put(p: str): open(p, "w")
    """,
    )
    assert [(each["tool"], each["kind"]) for each in inventory["read_only_writes"]] == [
        ("peek", "file-write")
    ]
    assert "read-only mark of `peek`" in inventory["checklist"][0]["action"]
    assert "**marked read-only, but may write** `peek`: file-write by `open`" in report(project)


def test_a_tool_with_no_handler_has_unknown_effects(project):
    project.write(
        "server.py",
        """
        from mcp.server import Server
        from mcp.types import Tool
        app = Server("demo")
        @app.list_tools()
        async def tools():
            return [Tool(name="far", inputSchema={})]
    """,
    )
    assert project.inventory()["unknown_effects"] == ["far"]
    assert "Effects: unknown" in project.run("explain", "far").stdout
    assert "Effects: unknown" in report(project)


def test_a_shared_handler_is_no_evidence_about_one_tool(project):
    inventory = server(
        project,
        """
        def anything(p: str): open(p, "w")
        for name in ("get", "put"):
            mcp.add_tool(anything, name=name, annotations={"readOnlyHint": name == "get"})
    """,
    )
    assert (inventory["unknown_effects"], inventory["read_only_writes"]) == (["get", "put"], [])
