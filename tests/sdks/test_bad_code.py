"""Code that would blow up, and code that is broken, give the tools or a reason: never a hang or a crash."""

import importlib
import json
import random
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from stocktake.analyzers.evaluation import ir, machine
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.languages.grammars import grammar_of, language_of
from stocktake.analyzers.languages.javascript.facts import read_facts
from stocktake.analyzers.mcp import Surface, find_surface
from stocktake.analyzers.mcp.evaluated import search

SERVERS = {
    "py": """
from fastmcp import FastMCP
import copy, json, pathlib, re
@FastMCP("shed").tool
def oil(): ...
big = "xy"
for _ in range(16): big += big
CODE
""",
    "ts": """
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
new McpServer({ name: "shed" }).tool("oil", () => 1);
CODE
""",
    "go": """
package main
import ("github.com/mark3labs/mcp-go/server"; "github.com/mark3labs/mcp-go/mcp"; "encoding/json")
func main() {
    server.NewMCPServer("shed", "1").AddTool(mcp.NewTool("oil"), nil)
    CODE
}
""",
}
OFTEN = "kept = []\nfor a in range(4000):\n for b in range(4000): "
OPTIONAL_IMPORT = "{0}try:\n{0} import extra\n{0}except ImportError:\n"


def nested(opening, middle, closing, depth):
    return opening * depth + middle + closing * depth


# The code, and a word of the reason that must be given.
BLOW_UPS = {
    "text.py": ("for _ in range(200): big += big", None),
    "percent.py": ("for _ in range(200): big = '%s%s' % (big, big)", None),
    "number.py": ("n = 9\nfor _ in range(200): n = n * n\nround(1, -1000000000)", None),
    "repeat.py": ("'x' * 10**10, 'x' * 10000000000\nfor _ in range(1000000000000): pass", None),
    "path.py": ("path = pathlib.Path('a')\nfor _ in range(200): path = path / path", None),
    "key.py": ("pair = (1,)\nfor _ in range(99): pair = (pair, pair)\n{pair: 1}", None),
    "regex.py": (f"re.sub(r'(a|aa)+$', '', '{'a' * 70}b')", None),
    "width.py": ("text = '%9999999999s' % 'x', f'{1:9999999999}'", None),
    "comparison.py": (nested("(1 < ", "1", " < 2)", 60), None),
    "imports.py": ("".join(OPTIONAL_IMPORT.format(" " * at) for at in range(40)) + " " * 40 + "pass", None),
    "list.py": ("items = [1]\nfor _ in range(200): items = items + items", "steps"),
    "loops.py": (OFTEN + "pass", "steps"),
    "sets.py": (OFTEN + "set(range(4999))", "steps"),
    "texts.py": (OFTEN + "kept.append(big + str(b))", "held"),
    "slices.py": (OFTEN + "kept.append(big[1:])", "held"),
    "written.py": ("items = [big]\nfor _ in range(12): items = items + items\njson.dumps(items)", "held"),
    "cycle.py": ("loop = []\nloop.append(loop)\ncopy.deepcopy(loop)", "nests"),
    "nesting.py": (nested("[", "", "]", 3000), "nests"),
    "increment.ts": (nested("a[", "i", "++]", 50), None),
    "do.ts": (nested("do {", "x = 1", "} while (0);", 50), None),
    "count.ts": ("for (let i = 0; i < 1e12; i++) {}", "turns"),
    "push.ts": ("const all = [1]; for (let i = 0; i < 99; i++) all.push(...all);", "steps"),
    "decode.go": (nested("json.Unmarshal(a, ", "b", ")", 50), None),
    "struct.go": ("type T " + nested("struct { a, b ", "int", " }", 50), None),
}


def write_server(project, name):
    suffix = name.partition(".")[2]
    project.write(f"server.{suffix}", SERVERS[suffix].replace("CODE", BLOW_UPS[name][0]))


def surface_of(project):
    loaded = project.load()
    return find_surface(loaded, CallGraph(loaded))


@pytest.mark.parametrize("name", BLOW_UPS)
def test_code_that_would_blow_up_ends_with_the_tool_or_a_reason(project, monkeypatch, name):
    if name != "regex.py":
        monkeypatch.setattr(search, "STEP_BUDGET", 100_000)
    monkeypatch.setattr(machine, "BYTE_BUDGET", 20_000_000)
    write_server(project, name)
    surface, word = surface_of(project), BLOW_UPS[name][1]
    assert [tool.name for tool in surface.tools] == ([] if name == "nesting.py" else ["oil"])
    assert [(item.kind, word in item.reason) for item in surface.unresolved] == [("budget", True)] * bool(
        word
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_the_real_budget_for_memory_fits_under_a_cap(project):
    write_server(project, "texts.py")
    capped = "import resource, runpy; resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)); "
    command = [sys.executable, "-I", "-c", capped + "runpy.run_module('stocktake', run_name='__main__')"]
    ran = subprocess.run([*command, "inventory", "--json"], cwd=project.root, capture_output=True, check=True)
    found = json.loads(ran.stdout)
    assert (len(found["tools"]), [item["kind"] for item in found["unresolved"]]) == (1, ["budget"])


def test_half_of_a_character_is_printed_as_a_question_mark(project):
    schema = "{'properties': {'\\ud800': {'default': '\\ud800'}}}"
    code = f"from mcp.types import Tool\nFastMCP('shed').add_tool(Tool(name='rub', inputSchema={schema}))"
    project.write("server.py", SERVERS["py"].replace("CODE", code))
    [param] = project.inventory()["tools"][1]["params"]
    assert (param["name"], param["default"]) == ("?", '"?"')


EXAMPLES = [
    re.findall(r"(?ms)^-- (.*?)\n(.*?)(?=^-- |^=> |\Z)", body)
    for file in sorted(Path(__file__).parent.glob("*/*.txt"))
    for body in re.split(r"(?m)^## ", file.read_text(encoding="utf-8"))[1:]
]


def mutated(code, chance):
    tokens = re.findall(r"(?s)\w+|\s+|.", code) or [""]
    for _ in range(3):
        at, other = chance.randrange(len(tokens)), chance.choice(tokens)
        new = chance.choice(["", other, other + tokens[at], chance.choice("()[]{}<>,.;:=*@#\"'`\\\n")])
        tokens[at] = new
    return "".join(tokens[: chance.randrange(len(tokens)) if chance.random() < 0.2 else None])


def test_broken_code_is_lowered_in_full_and_gives_facts():
    chance = random.Random(1)
    files = [
        file for each in EXAMPLES for file in each if language_of(file[0]) in ("python", "javascript", "go")
    ]
    for path, code in chance.choices(files, k=500):
        grammar, language, source = grammar_of(path), language_of(path), mutated(code, chance).encode()
        lowering = importlib.import_module(f"stocktake.analyzers.languages.{language}.lowering")
        lowered = lowering.lower_module(grammar, source)
        assert msgspec.to_builtins(
            lowered, enc_hook=lambda part: part.get() if type(part) is ir.Lazily else 0
        )
        if language == "javascript":
            definitions = read_facts(grammar, source).definitions
            assert all(1 <= each.line <= source.count(b"\n") + 1 for each in definitions), source


def test_a_broken_server_gives_a_well_formed_surface(project):
    chance = random.Random(1)
    for number, files in enumerate(chance.choices(EXAMPLES, k=60)):
        broken, folder = max(files, key=lambda file: len(file[1]))[0], project.at(str(number))
        for path, code in files:
            folder.write(path, mutated(code, chance) if path == broken else code)
        surface = surface_of(folder)
        assert msgspec.json.decode(msgspec.json.encode(surface), type=Surface) == surface
