"""After an edit, an earlier evaluation is reused only where a fresh one would give the same."""

import random
import textwrap

import pytest

from stocktake.analyzers.mcp.evaluated import reuse
from stocktake.analyzers.mcp.evaluated.passes import evaluate

PYTHON = {
    "server.py": """
        import json, os
        from fastmcp import FastMCP
        from shelves import attach, label
        mcp = FastMCP("shed")
        def unused():
            count = 1
            return count
        @mcp.tool
        def oil(door: str, drops: int = 3):
            "Oil a door."
            amount = drops * 2
            amount += 1
            return amount
        if os.environ.get("SAW"):
            mcp.tool(name=label("saw"))(unused)
        for name in json.load(open("names.json")):
            mcp.tool(name=name)(print)
        attach(mcp)
        """,
    "shelves.py": """
        def label(word):
            prefix = "shed_"
            return prefix + word
        def dust():
            rag = "grey"
            return rag
        def attach(server):
            @server.prompt(name="stack")
            def stack(height: int):
                total = height + 1
                return total
        """,
    "late.py": """
        from server import mcp
        def never():
            mcp.tool(name="late")(print)
        """,
    "names.json": '[\n"rake",\n"hoe"\n]\n',
}
TYPESCRIPT = {
    "package.json": '{\n"name": "tank",\n"bin": "server.ts"\n}\n',
    "tsconfig.json": '{"compilerOptions": {"paths": {\n"names": ["./names.ts"]\n}}}\n',
    "server.ts": """
        import { Server } from "@modelcontextprotocol/sdk/server/index.js";
        import { NAMES, pour } from "names";
        const server = new Server({ name: "tank" });
        function unused() {
            const count = 1;
            return count;
        }
        server.setRequestHandler("tools/list", () => ({
            tools: NAMES.map(name => ({ name, description: "Moves water.", inputSchema: {} })),
        }));
        server.setRequestHandler("tools/call", ({ params }) => {
            switch (params.name) {
                case "fill":
                    return pour(1);
                case "drain":
                    return pour(2);
                case "stir":
                    return pour(3);
            }
        });
        """,
    "names.ts": """
        export function pour(litres) {
            const spilled = "little";
            return litres;
        }
        export const NAMES = [
            "fill",
            "drain",
            "stir",
        ];
        """,
}
GO = {
    "go.mod": "module example.com/mill\n",
    "main.go": """
        package main
        import "github.com/mark3labs/mcp-go/server"
        func main() {
            s := server.NewMCPServer("mill", "1")
            attach(s)
        }
        """,
    "tools.go": """
        package main
        import "github.com/mark3labs/mcp-go/mcp"
        func grind(ctx any, request any) (any, error) {
            flour := "fine"
            return flour, nil
        }
        func attach(s *server.MCPServer) {
            s.AddTool(mcp.NewTool("grind", mcp.WithDescription("Grind.")), grind)
            s.AddTool(mcp.NewTool("sift"), grind)
        }
        """,
}


@pytest.fixture
def evaluations(monkeypatch):
    """Grows by one with each fresh evaluation."""
    made = []
    monkeypatch.setattr(reuse, "evaluate", lambda *args: made.append(args) or evaluate(*args))
    return made


def write_all(project, files):
    for path, content in files.items():
        project.write(path, content)


def edited(text, chance, added):
    lines = text.split("\n")
    at, other = chance.randrange(len(lines)), chance.randrange(len(lines))
    line = lines[at]
    lines[at : at + 1] = chance.choice(
        [
            [],
            ["", line],
            ["", "", "", "", line],
            [line, line],
            [line, lines[other]],
            [line.replace('"', '"re', 1)],
            [line.replace("1", "7")],
            [line, ""],
            [
                line,
                added.replace("NAME", chance.choice(["spare", "label", "attach", "print", "pour", "grind"])),
            ],
            [line + " " + lines[other].strip()],
        ]
    )
    return "\n".join(lines)


IN_EACH_LANGUAGE = pytest.mark.parametrize(
    ("files", "loaded", "function"),
    [
        (PYTHON, "shelves.py", "def NAME(): return 1"),
        (TYPESCRIPT, "names.ts", "export function NAME() { return 1; }"),
        (GO, "tools.go", "func NAME() int { return 1 }"),
    ],
    ids=["python", "typescript", "go"],
)


@IN_EACH_LANGUAGE
def test_after_random_edits_the_answer_is_that_of_a_fresh_run(project, evaluations, files, loaded, function):
    chance, reused = random.Random(1), 0
    texts = {path: textwrap.dedent(text) for path, text in files.items()}
    write_all(project, texts)
    assert project.inventory()["tools"]
    for _ in range(25):
        path = chance.choice(sorted(files))
        texts[path] = edited(chance.choice([texts[path], textwrap.dedent(files[path])]), chance, function)
        project.write(path, texts[path])
        before = len(evaluations)
        warm = project.inventory()
        reused += len(evaluations) == before
        assert warm == project.inventory("--force"), texts[path]
    assert 3 < reused < 25


def test_an_edit_to_a_tools_body_moves_the_lines_without_an_evaluation(project, evaluations):
    write_all(project, PYTHON)
    project.inventory()
    project.write(
        "server.py", PYTHON["server.py"].replace("amount = drops * 2", "# More.\n            amount = 9")
    )
    found = {tool["name"]: tool for tool in project.inventory()["tools"]}
    assert len(evaluations) == 1
    assert (found["oil"]["handler"]["end_line"], found["shed_saw"]["trail"][-1]["line"]) == (14, 16)


@IN_EACH_LANGUAGE
def test_a_new_function_that_nothing_names_needs_no_evaluation(project, evaluations, files, loaded, function):
    write_all(project, files)
    project.inventory()
    project.write(loaded, textwrap.dedent(files[loaded]) + function.replace("NAME", "spare"))
    warm = project.inventory()
    assert len(evaluations) == 1
    assert warm == project.inventory("--force")


def test_a_new_function_with_the_name_of_an_import_gives_what_a_fresh_run_does(project):
    write_all(project, GO)
    project.inventory()
    project.write("tools.go", textwrap.dedent(GO["tools.go"]) + "func mcp() {}")
    assert project.inventory() == project.inventory("--force")


@pytest.mark.parametrize(
    "found",
    [
        "[getattr(shelves, 'sp' + 'are', None)]",
        "[getattr(shelves, name) for name in dir(shelves) if name == 'spare']",
        "[{**vars(shelves)}.get('spare')]",
        "[dict(shelves.__dict__).get('spare')]",
        "[globals().get('spare')]",
    ],
)
def test_a_new_function_that_was_looked_for_is_evaluated(project, found):
    imports = "from shelves import *" if "globals" in found else "import shelves"
    server = f"from fastmcp import FastMCP\n{imports}\nmcp = FastMCP('shed')\n"
    project.write("server.py", server + f"for each in {found}:\n    if each: mcp.tool(each)\n")
    for code, tools in (("", []), ("def spare(): ...\n", ["spare"])):
        project.write("shelves.py", "\n\ndef dust(): ...\n" + code)
        assert [tool["name"] for tool in project.inventory()["tools"]] == tools


def test_a_reused_evaluation_still_counts_its_files_among_the_inventorys_inputs(project, evaluations):
    write_all(project, PYTHON | {".gitignore": "names.json\n"})
    project.commit()
    project.write("README.md", "One.\n")
    project.inventory()
    project.write("README.md", "Two.\n")
    project.inventory()
    assert len(evaluations) == 1
    project.write("names.json", '["spade"]')
    assert "spade" in [tool["name"] for tool in project.inventory()["tools"]]


def test_a_new_file_that_an_import_now_finds_is_evaluated(project):
    write_all(project, PYTHON | {"server.py": PYTHON["server.py"] + "import extra\n"})
    project.inventory()
    project.write("extra.py", "from server import mcp\nmcp.remove_tool('oil')\n")
    assert "oil" not in [tool["name"] for tool in project.inventory()["tools"]]


def test_code_that_has_no_outline_is_compared_by_its_bytes(project, evaluations):
    for word in ("shed_", "barn_"):
        shelves = PYTHON["shelves.py"].replace("shed_", word) + "HALF = '\\ud800'\n"
        write_all(project, PYTHON | {"shelves.py": shelves})
        assert word + "saw" in [tool["name"] for tool in project.inventory()["tools"]]
    project.write("README.md", "Tools.\n")
    project.inventory()
    assert len(evaluations) == 2
