import pytest

SERVER = """
    import argparse, os
    from mcp.server.fastmcp import FastMCP

    mcp = FastMCP("notes")
    FOLDER = os.getenv("NOTES_FOLDER", "notes")
    LIMIT = os.getenv("NOTES_LIMIT", "30")
    parser = argparse.ArgumentParser()
    parser.add_argument("--read-only")

    @mcp.tool()
    def list_notes(limit: int = 10):
        return os.listdir(FOLDER)[:limit]

    @mcp.tool()
    def read_note(name: str):
        return open(name).read()
"""
GATED = """
    if os.getenv("NOTES_ADMIN"):
        @mcp.tool()
        def purge_notes():
            pass
"""
DYNAMIC = """
    for name in os.listdir("plugins"):
        mcp.add_tool(read_note, name=name)
"""
SETTINGS = """
    from pydantic_settings import BaseSettings
    class Settings(BaseSettings, env_prefix="NOTES_"):
        page_size: int = 5
"""


def inventory(project, readme, more="", doc="README.md"):
    project.write("pyproject.toml", '[project]\nname = "notes"\n')
    project.write("server.py", SERVER + more)
    project.write(doc, f"# Notes\n\n{readme}\n")
    return project.inventory()


def reasons(*args, **options):
    return [
        claim["reason"]
        for claim in inventory(*args, **options)["claims"]
        if claim["status"] == "contradicted"
    ]


@pytest.mark.parametrize(
    ("readme", "reason"),
    [
        (
            "The `read_notes_all` tool reads notes.",
            "there is no tool `read_notes_all`; the nearest is `read_note`",
        ),
        (
            "## Tools\n| Tool | Does |\n|-|-|\n| `list_notes` | Lists |\n| `reads_note` | Reads |",
            "there is no tool `reads_note`; the nearest is `read_note`",
        ),
        (
            "Pass `--read-fast` to skip checks.",
            "there is no flag `--read-fast`; the nearest is `--read-only`",
        ),
        (
            "Set `NOTES_LIMITER` to cap the list.",
            "no code reads `NOTES_LIMITER`; the nearest is `NOTES_LIMIT`",
        ),
        (
            "`sort_notes()` sorts the notes by date.",
            "no code defines `sort_notes`; the nearest is `list_notes`",
        ),
        ("The `list_note` tool lists notes.", "there is no tool `list_note`; the nearest is `list_notes`"),
        ("The server exposes 3 tools.", "it says 3 tools, and the code has 2"),
        (
            "### `list_notes`\nParameters:\n- `limits` (int): how many",
            "`list_notes` has no parameter `limits`; the nearest is `limit`",
        ),
        (
            "### `list_notes`\n- `limit` (int): how many (default: 20)",
            "`limit` of `list_notes` defaults to 10, not 20",
        ),
        ("| Variable | Default |\n|-|-|\n| `NOTES_LIMIT` | `50` |", "`NOTES_LIMIT` defaults to 30, not 50"),
    ],
)
def test_contradicted(project, readme, reason):
    assert reasons(project, readme) == [reason]


@pytest.mark.parametrize(
    ("readme", "more"),
    [
        ("The server exposes two tools.", ""),
        ("The server exposes 2 tools.", GATED),
        ("The server exposes 3 tools.", GATED),
        ("The server exposes 9 tools. The `spell_check` tool checks notes.", DYNAMIC),
        ("Set `NOTES_PAGE_SIZE` to change the page size.", SETTINGS),
        ("Set `HTTPS_PROXY` to reach the network.", ""),
        ("The image is removed when Docker is given `--force-rm`.", ""),
        ("Notes are synced with `rsync --delete-after` each night.", ""),
        ("The `show_note` tool was removed in 2.0.", ""),
        ("## Migrating from 1.x\nThe `show_note` tool reads a note.", ""),
        ("### `list_notes`\n- `limit` (int): how many (default: 10)", ""),
        ("Notes are read with `os.scandir()` and sorted.", ""),
    ],
)
def test_not_accused(project, readme, more):
    assert reasons(project, readme, more) == []


def test_a_name_that_a_shell_script_reads_exists(project):
    project.write("start.sh", 'exec notes --port "$NOTES_PORT"\n')
    assert reasons(project, "Set `NOTES_PORT` to choose the port.") == []


def test_a_migration_guide_is_not_accused(project):
    assert reasons(project, "- `list_notes`: lists\n- `show_note`: reads", doc="docs/migration.md") == []


def test_a_tool_entry_is_backed_by_its_handler(project):
    [claim] = inventory(project, "## Tools\n### `read_note`\nReads one note.")["claims"]
    assert (claim["text"], claim["status"]) == ("`read_note`: Reads one note.", "implemented")
    assert claim["code"][0]["name"] == "read_note"


def test_tools_that_no_doc_mentions(project):
    project.write("CHANGELOG.md", "- Added `read_note`\n")
    found = inventory(project, "```\nlist_notes()\nread_notes()\n```")
    assert found["undocumented_tools"] == ["read_note"]


@pytest.mark.parametrize(
    ("readme", "expected"),
    [
        ("Notes provides 9 tools.", ["it says 9 tools, and the code has 2"]),
        ("Notes provides 2 tools.", []),
        ("Jotter provides 9 tools.", []),
        (
            "`list_notes` takes a `limit` parameter, which defaults to 50.",
            ["`limit` of `list_notes` defaults to 10, not 50"],
        ),
        ("`list_notes` takes a `limit` parameter, which defaults to 10.", []),
        ("`NOTES_LIMIT` defaults to `5`.", ["`NOTES_LIMIT` defaults to 30, not 5"]),
        ("`NOTES_LIMIT` defaults to 5 in the container image.", []),
    ],
)
def test_counts_and_defaults_in_prose(project, readme, expected):
    assert reasons(project, readme) == expected


def test_a_verdict_follows_an_edit_to_any_file_that_was_searched(project):
    readme = "Set `NOTES_COLOUR` to change the colour."
    assert reasons(project, readme)
    project.write("deploy/values.yaml", "other: 1\n")
    assert reasons(project, readme)
    project.write("deploy/values.yaml", "NOTES_COLOUR: red\n")
    assert not reasons(project, readme)
    project.write("deploy/values.yaml", "other: 2\n")
    assert inventory(project, readme) == project.inventory("--force")
    assert reasons(project, readme)
