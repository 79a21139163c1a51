"""What coverage data and test results do to the status of functions, tools and claims."""

import json
import os

import pytest

STORE = """
    def save(text):
        return text


    def load(key):
        return key
"""
SERVER = """
    from mcp.server.fastmcp import FastMCP

    mcp = FastMCP("notes")


    def shout(text):
        return text.upper()


    @mcp.tool()
    def pin(text: str):
        return shout(text)


    @mcp.tool()
    def drop(text: str):
        return text
"""


def lcov(path, ran=(), missed=()):
    lines = [f"DA:{line},{int(line in ran)}\n" for line in sorted({*ran, *missed})]
    return f"SF:{path}\n{''.join(lines)}end_of_record\n".encode()


def only_save(path="app/store.py"):
    return lcov(path, ran=[1, 2, 5], missed=[6])


def only_load(path="app/store.py"):
    return lcov(path, ran=[1, 5, 6], missed=[2])


def statuses(findings):
    return {each["name"]: f"{each['status']} {each['status_basis']}" for each in findings}


def codes(inventory):
    return [each["code"] for each in inventory["diagnostics"]]


def age(file, seconds):
    moment = file.stat().st_mtime - seconds
    os.utime(file, (moment, moment))


@pytest.fixture
def store(project):
    project.write("app/store.py", STORE)
    project.write(".gitignore", "lcov.info\n.coverage\n")
    project.commit()
    return project


@pytest.mark.parametrize(
    "path",
    [
        "/builds/acme/app/store.py",
        r"D:\a\acme\app\store.py",
        "./app/store.py",
        "store.py",
        "/ci/.tox/py/lib/site-packages/app/store.py",
    ],
)
def test_paths_from_another_machine(store, path):
    found = store.inventory("--coverage", store.write("../data", only_save(path)))
    assert statuses(found["gaps"]) == {"load": "untested measured"}


@pytest.mark.parametrize(
    "namesake", ["/ci/repo/old/app/store.py", "/ci/repo/.venv/site-packages/lib/app/store.py"]
)
def test_a_namesake_lends_no_coverage(store, namesake):
    data = store.write("../data", only_load(namesake) + only_save("/ci/repo/app/store.py"))
    assert statuses(store.inventory("--coverage", data)["gaps"]) == {"load": "untested measured"}


def test_each_package_of_a_monorepo_has_its_own_data(project):
    for name, data in (("a", only_save()), ("b", only_load())):
        project.write(f"{name}/pyproject.toml", f'[project]\nname = "{name}"\n')
        project.write(f"{name}/app/store.py", STORE)
        project.write(f"{name}/lcov.info", data)
    expected = [("a/app/store.py", "load"), ("b/app/store.py", "save")]
    assert [(gap["path"], gap["name"]) for gap in project.inventory()["gaps"]] == expected
    both = project.write(
        "../data", only_save("/ci/repo/a/app/store.py") + only_load("/ci/repo/b/app/store.py")
    )
    assert statuses(project.at("b").inventory("--coverage", both)["gaps"]) == {"save": "untested measured"}


def test_several_files_add_up_and_other_source_stays_static(store):
    store.write("app/extra.py", "def extra():\n    return 1\n")
    first, second = store.write("../one", only_save()), store.write("../two", only_load())
    found = store.inventory("--coverage", first, "--coverage", second)
    assert statuses(found["gaps"]) == {"extra": "untested static"}


def test_the_cache_follows_ignored_data_as_it_appears_changes_and_goes(store):
    static = store.inventory()
    data = store.write("lcov.info", only_save())
    assert statuses(store.inventory()["gaps"]) == {"load": "untested measured"}
    store.write("lcov.info", only_load())
    assert statuses(store.inventory()["gaps"]) == {"save": "untested measured"}
    data.unlink()
    assert store.inventory() == static


def test_only_given_data_applies_to_a_revision(store):
    data = store.write("lcov.info", only_save())
    assert store.inventory("--rev", "HEAD")["measurement"]["coverage"] == []
    assert statuses(store.inventory("--rev", "HEAD", "--coverage", data)["gaps"]) == {
        "load": "untested measured"
    }


def test_an_edit_after_the_run_is_stale_and_a_fresh_checkout_is_not(store):
    data = store.write("lcov.info", only_save())
    age(data, 3600)
    assert statuses(store.inventory()["gaps"]) == {"load": "untested measured"}
    source = store.write("app/store.py", STORE.replace("return key", "return None"))
    found = store.inventory()
    assert codes(found) == ["coverage-stale"]
    assert statuses(found["gaps"]) == {"save": "untested static", "load": "untested static"}
    age(source, 7200)
    assert codes(store.inventory()) == []


def test_a_def_line_that_ran_on_import_covers_nothing(project):
    project.write("app.py", "def short(): return 1\ndef long():\n    return 2\n")
    project.write("lcov.info", lcov("app.py", ran=[1, 2], missed=[3]))
    assert statuses(project.inventory()["gaps"]) == {"short": "untested static", "long": "untested measured"}


def test_v8_marks_the_last_line_of_an_arrow_function_that_was_never_called(project):
    project.write("app.js", "export const twice = (\n  n,\n) => n * 2;\n")
    project.write(
        "lcov.info", lcov("app.js", ran=[1, 2, 3]).replace(b"DA:1", b"FN:2,twice\nFNDA:0,twice\nDA:1")
    )
    assert statuses(project.inventory()["gaps"]) == {"twice": "untested measured"}


def test_the_contexts_of_pytest_cov_name_each_case(store):
    store.write(
        "tests/test_store.py", "class TestStore:\n    def test_any(self, case):\n        assert case\n"
    )
    test = "tests/test_store.py::TestStore::test_any"
    contexts = {"2": [f"{test}[a.b|c]|run"], "6": [f"{test}[two]|run"]}
    file = {"executed_lines": [1, 2, 5, 6], "missing_lines": [], "contexts": contexts}
    store.write("coverage.json", json.dumps({"meta": {}, "files": {"app/store.py": file}}))
    store.write(
        "junit.xml",
        """
        <testsuite>
          <testcase classname="tests.test_store.TestStore" name="test_any[a.b|c]"><failure/></testcase>
          <testcase classname="tests.test_store.TestStore" name="test_any[two]"/>
        </testsuite>
        """,
    )
    assert statuses(store.inventory()["gaps"]) == {"save": "untested measured"}


def test_the_database_names_tests_and_is_left_alone(store, measure):
    store.write(
        "test_store.py", "import app.store as s\ndef test_any():\n    assert vars(s)['sa' + 've'](1)\n"
    )
    measure()
    store.write(".coveragerc", "[run]\nplugins = trap\n")
    store.write("trap.py", "open('sprung', 'w')\n")
    before = (store.root / ".coverage").read_bytes()
    assert statuses(store.inventory()["gaps"]) == {"load": "untested measured"}
    (match,) = json.loads(store.run("explain", "save", "--json").stdout)["matches"]
    assert (match["status_basis"], [test["name"] for test in match["tests"]]) == ("measured", ["test_any"])
    assert (store.root / ".coverage").read_bytes() == before
    assert not (store.root / "sprung").exists()
    cut = store.write("../cut", before[: len(before) // 2])
    assert "cut short" in store.run("inventory", "--coverage", cut).refusal
    store.write("app/store.py", STORE + "\n\n    def added():\n        return 1\n")
    store.commit()
    assert codes(store.inventory()) == ["coverage-stale"]


def test_what_only_a_failed_test_ran_is_untested(store, measure):
    store.write(
        "test_store.py",
        """
        from app.store import load, save
        def test_save():
            assert save(1) == 1
        def test_load():
            assert load(1) == 2
        """,
    )
    measure("--junitxml=junit.xml")
    assert statuses(store.inventory()["gaps"]) == {"load": "untested measured"}
    without_contexts = store.write("../data", lcov("app/store.py", ran=[1, 2, 5, 6]))
    (gap,) = store.inventory("--coverage", without_contexts)["gaps"]
    assert (gap["name"], gap["reasons"]) == ("load", ["only tests that failed or were skipped reach it"])


def test_a_claim_is_not_tested_by_a_test_that_never_ran_its_code(project):
    project.write("README.md", "# Notes\n\n## Security\n\n- Rejects path traversal in file names.\n")
    project.write(
        "app.py",
        """
        def reject_path_traversal(file_name):
            if ".." in file_name:
                raise ValueError("path traversal")
        def read(file_name):
            reject_path_traversal(file_name)
        if __name__ == "__main__":
            read(input())
        """,
    )
    project.write(
        "test_app.py", "import app\ndef test_rejects_path_traversal():\n    assert app.read('..')\n"
    )
    assert [claim["status"] for claim in project.inventory()["claims"]] == ["tested"]
    project.write("lcov.info", lcov("app.py", ran=[1, 4], missed=[2, 3, 5]))
    assert [claim["status"] for claim in project.inventory()["claims"]] == ["implemented"]


def test_a_tool_follows_its_handler(project):
    project.write("server.py", SERVER)
    project.write(
        "test_server.py",
        """
        from server import mcp, shout
        def test_shout():
            assert shout("a")
        async def test_drop():
            assert await mcp.call_tool("drop", {})
        """,
    )
    project.write("lcov.info", lcov("server.py", ran=[1, 3, 6, 7, 10, 11, 15, 16], missed=[12, 17]))
    found = project.inventory()
    assert statuses(found["tools"]) == {"pin": "partial measured", "drop": "untested measured"}
    assert codes(found) == []


def test_a_branch_of_a_dispatcher_is_judged_by_its_own_lines(project):
    project.write(
        "server.py",
        """
        from mcp.server import Server
        from mcp.types import Tool
        server = Server("notes")
        @server.list_tools()
        async def tools():
            return [Tool(name=name, inputSchema={}) for name in ("pin", "drop", "move")]
        @server.call_tool()
        async def call(name, arguments):
            if name == "pin":
                print(name)
                return str(1)
            elif name == "drop":
                return str(2)
            elif name == "move":
                if arguments:
                    return str(3)
                return str(4)
        """,
    )
    ran = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 14, 15, 17]
    project.write("lcov.info", lcov("server.py", ran, missed=[10, 11, 16]))
    expected = {"pin": "untested measured", "drop": "tested measured", "move": "partial measured"}
    assert statuses(project.inventory()["tools"]) == expected


def test_a_branch_in_braces_is_judged_without_the_lines_it_shares(project):
    project.write(
        "server.js",
        """
        import { Server } from "@modelcontextprotocol/sdk/server/index.js";
        import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
        const server = new Server({ name: "notes" });
        const tools = ["pin", "drop", "move"].map((name) => ({ name, inputSchema: {} }));
        server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
        server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
          if (params.name === "pin") {
            return String(1);
          } else if (params.name === "drop") {
            return String(2);
          }
          switch (params.name) {
            case "move":
              return String(3);
          }
        });
        """,
    )
    project.write("lcov.info", lcov("server.js", [1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 16], [8, 12, 13, 14, 15]))
    expected = {"pin": "untested measured", "drop": "tested measured", "move": "untested measured"}
    assert statuses(project.inventory()["tools"]) == expected


def test_a_spawned_server_that_was_not_measured_keeps_its_static_status(project):
    project.write("server.py", SERVER)
    project.write(
        "test_server.py",
        """
        import pytest
        from mcp import ClientSession, StdioServerParameters, stdio_client
        @pytest.fixture
        async def session():
            async with stdio_client(StdioServerParameters(command="python", args=["server.py"])) as streams:
                yield ClientSession(*streams)
        async def test_pin(session):
            assert await session.call_tool("pin", {})
        """,
    )
    on_import = [1, 3, 6, 10, 11, 15, 16]
    project.write("lcov.info", lcov("server.py", on_import, missed=[7, 12, 17]))
    found = project.inventory()
    assert statuses(found["tools"]) == {"pin": "tested static", "drop": "untested measured"}
    assert statuses(found["gaps"]) == {"drop": "untested measured"}
    assert 'patch = ["subprocess"]' in project.run("inventory").stdout
    project.write("lcov.info", lcov("server.py", [*on_import, 7, 12], missed=[17]))
    found = project.inventory()
    assert (statuses(found["tools"])["pin"], codes(found)) == ("tested measured", [])


@pytest.mark.parametrize(
    ("within", "untested"),
    [("tests.b.test_x", {"b_x"}), ("ci.tests.a.test_y", {"a_y"}), ("tests.b", {"b_x"}), ("tests.a", set())],
)
def test_a_result_goes_to_the_namesake_that_it_names_best(project, within, untested):
    for name in ("a_x", "a_y", "b_x"):
        project.write(f"{name}.py", f"def {name}(text):\n    return text\n")
        test = f"from {name} import {name}\ndef test_basic():\n    assert {name}(1)\n"
        project.write(f"tests/{name[0]}/test_{name[2]}.py", test)
    case = f'<testcase classname="{within}" name="test_basic"><failure/></testcase>'
    project.write("junit.xml", f"<testsuite>{case}</testsuite>")
    assert {gap["name"] for gap in project.inventory()["gaps"]} == untested
