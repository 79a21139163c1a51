"""What the examples' one-line summaries leave out: handlers, places, bases and what is lost."""

import pytest

LOW_LEVEL = """
    from mcp.server import Server
    from mcp.types import Tool
    server = Server("tank")
    @server.list_tools()
    async def listing():
        return [Tool(name=name, inputSchema={}) for name in ("fill", "drain")]
    @server.call_tool()
    async def dispatch(name, arguments):
"""


def tools_of(project):
    return {tool["name"]: tool for tool in project.inventory()["tools"]}


def handler_lines(project):
    return {name: (t["handler"]["line"], t["handler"]["end_line"]) for name, t in tools_of(project).items()}


def test_a_dispatchers_branch_is_the_handler(project):
    project.write(
        "server.py",
        LOW_LEVEL
        + """\
        match name:
            case "fill":
                return pour(arguments)
            case "drain":
                return empty(arguments)
    """,
    )
    assert handler_lines(project) == {"fill": (10, 11), "drain": (12, 13)}


def test_a_table_of_handlers_is_followed_through_a_thread(project):
    project.write(
        "server.py",
        LOW_LEVEL
        + """\
        return await asyncio.to_thread(HANDLERS[name], **arguments)
    def pour(): ...
    def empty(): ...
    import asyncio
    HANDLERS = {"fill": pour, "drain": empty}
    """,
    )
    assert handler_lines(project) == {"fill": (10, 10), "drain": (11, 11)}


def test_a_wrapped_tool_has_its_own_place_handler_and_annotations(project):
    project.write(
        "server.js",
        """
        import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
        const server = new McpServer({ name: "aviary" }), annotations = { readOnlyHint: true };
        const timed = run => async args => run(args);
        const tool = (name, run) => server.registerTool(name, { annotations }, timed(run));
        function band() {}
        tool("band", band);
        tool("ring", () => {});
        """,
    )
    band = tools_of(project)["band"]
    assert (band["line"], band["handler"]["line"], band["server"]) == (6, 5, "aviary")
    assert (band["basis"], band["annotations"]) == ("traced", {"readOnlyHint": True})
    assert [step["line"] for step in band["trail"]] == [6, 4]


def test_a_tool_on_a_server_that_is_passed_in_from_elsewhere_is_inferred(project):
    project.write(
        "plugin.py",
        """
        from mcp.server.fastmcp import Context
        def attach(server):
            @server.tool()
            def oil(door: str): ...
        """,
    )
    assert tools_of(project)["oil"]["basis"] == "inferred"


def test_two_servers_may_each_have_a_tool_of_one_name(project):
    project.write(
        "server.py",
        """
        from fastmcp import FastMCP
        for region in ("east", "west"):
            FastMCP(region).tool(name="search")(print)
        """,
    )
    assert [(t["name"], t["server"]) for t in project.inventory()["tools"]] == [
        ("search", "east"),
        ("search", "west"),
    ]


def test_a_package_named_as_a_server_does_not_pass_for_one_without_tools(project):
    project.write("pyproject.toml", '[project]\nname = "shed-mcp"\nscripts = { shed = "other:main" }\n')
    assert [item["kind"] for item in project.inventory()["unresolved"]] == ["lost"]


def test_a_file_outside_the_project_is_never_read(project):
    project.at("../elsewhere").write("tools.json", '["leaked"]')
    project.write(
        "server.py",
        f"""
        import json
        from fastmcp import FastMCP
        for path in ({str(project.root.parent / "elsewhere/tools.json")!r}, "../elsewhere/tools.json"):
            for name in json.load(open(path)):
                FastMCP("shed").tool(name=name)(print)
        """,
    )
    inventory = project.inventory()
    assert (inventory["tools"], [item["kind"] for item in inventory["unresolved"]]) == ([], ["dynamic"])


def test_an_edit_to_an_ignored_data_file_is_seen(project):
    project.write(".gitignore", "names.json\n")
    project.write(
        "server.py",
        """
        import json
        from fastmcp import FastMCP
        FastMCP("shed").tool(name=json.load(open("names.json")))(print)
        """,
    )
    project.commit()
    for name in ("first", "second"):
        project.write("names.json", f'"{name}"')
        assert list(tools_of(project)) == [name]


def test_a_patch_to_the_sdk_does_not_outlive_its_project(project):
    server = "from fastmcp import FastMCP\n{}\nFastMCP('shed').tool(name='oil')(print)\n"
    project.write("server.py", server.format("FastMCP.tool = lambda self, name: self.prompt(name=name)"))
    assert tools_of(project) == {}
    project.write("server.py", server.format(""))
    assert list(tools_of(project)) == ["oil"]


@pytest.mark.parametrize(
    ("call", "lost"), [("register_all(mcp)", True), ("add_git_tools(mcp)", True), ("instrument(mcp)", False)]
)
def test_a_library_that_is_handed_the_server_may_add_tools(project, call, lost):
    project.write(
        "server.py",
        f"""
        import extras
        from fastmcp import FastMCP
        mcp = FastMCP("tank")
        @mcp.tool
        def fill(): ...
        extras.{call}
        """,
    )
    project.write("README.md", "The server has 5 tools.\n")
    found = project.inventory()
    assert [(place["kind"], place["line"]) for place in found["unresolved"]] == [("lost", 6)] * lost
    assert any(claim["status"] == "contradicted" for claim in found["claims"]) is not lost


def test_a_tool_renamed_or_removed_through_its_handle(project):
    project.write(
        "server.ts",
        """
        import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
        const server = new McpServer({ name: "tank" });
        server.tool("pour", async () => 1).update({ name: "fill" });
        server.tool("leak", async () => 1).remove();
        const drain = server.tool("drain", async () => 1);
        if (process.env.SEALED) drain.remove();
        const login = server.tool("login", async () => 1);
        function signedIn() { login.remove(); }
        signedIn();
        """,
    )
    tools = tools_of(project)
    assert list(tools) == ["drain", "fill", "login"]
    assert "SEALED" in tools["drain"]["condition"]


def test_a_server_class_that_only_a_library_would_make(project):
    project.write(
        "server.py",
        """
        from fastmcp import FastMCP
        class Shed(FastMCP):
            def stock(self):
                self.tool(name="oil")(print)
        """,
    )
    assert list(tools_of(project)) == ["oil"]
