"""What the real client loads after each way of installing."""

import shutil
from pathlib import Path

import pytest

from stocktake.lifecycle.install.shipped import PLUGIN, shipped_skills, shipped_version

from .scripted_api import bash, call

REPOSITORY = Path(__file__).parents[2]


def loaded(machine, folder):
    """Our skills, and how many of our hooks run as a session starts."""
    with machine.session(folder) as session:
        turn = session.say("Hello")
    commands = {name.removeprefix("stocktake:") for name in turn.system("init")[0]["slash_commands"]}
    starts = [hook for hook in turn.system("hook_response") if hook["hook_event"] == "SessionStart"]
    assert turn.hook_errors == []
    return sorted(commands & set(shipped_skills())), len(starts)


@pytest.mark.parametrize("folder", [PLUGIN, REPOSITORY], ids=["plugin", "marketplace"])
def test_strict_validation_passes(machine, folder):
    assert "Validation passed" in machine.run("claude", "plugin", "validate", "--strict", folder)


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("way", ["plugin", "skills"])
def test_the_client_loads_an_install_and_nothing_after_uninstall(machine, project, way, scope):
    project.commit()
    machine.trust(project.root)
    machine.run("stocktake", "install", "--as", way, "--scope", scope, cwd=project.root)
    assert loaded(machine, project.root) == (shipped_skills(), 1)
    machine.run("stocktake", "doctor", cwd=project.root)
    machine.run("stocktake", "uninstall", "--scope", scope, cwd=project.root)
    assert loaded(machine, project.root) == ([], 0)


@pytest.mark.parametrize("way", ["plugin", "skills"])
def test_one_way_in_both_scopes_runs_each_hook_once(machine, project, way):
    machine.trust(project.root)
    for scope in ("user", "project"):
        machine.run("stocktake", "install", "--as", way, "--scope", scope, cwd=project.root)
    assert loaded(machine, project.root) == (shipped_skills(), 1)


def test_the_repository_is_a_marketplace_and_doctor_compares_versions(machine, project):
    clone = project.at("../clone").root
    shutil.copytree(REPOSITORY / ".claude-plugin", clone / ".claude-plugin")
    shutil.copytree(PLUGIN, clone / "stocktake/plugin")
    manifest = clone / "stocktake/plugin/.claude-plugin/plugin.json"
    manifest.write_text(manifest.read_text().replace(shipped_version(), "0.0.1"))
    machine.run("claude", "plugin", "marketplace", "add", clone)
    machine.run("claude", "plugin", "install", "stocktake@stocktake")
    assert loaded(machine, project.root) == (shipped_skills(), 1)
    assert "stocktake@stocktake is version 0.0.1" in machine.run("sh", "-c", "! stocktake doctor")
    shutil.copy(PLUGIN / ".claude-plugin/plugin.json", manifest)
    machine.run("claude", "plugin", "update", "stocktake@stocktake")
    machine.run("stocktake", "doctor")
    machine.run("stocktake", "install")
    assert loaded(machine, project.root) == (shipped_skills(), 1)
    assert "claude plugin uninstall stocktake@stocktake" in machine.run("stocktake", "uninstall")


def test_the_plugins_mcp_server_answers(machine, project):
    project.write("kettle.py", "def boil_water(litres):\n    return litres * 90\n")
    project.commit()
    machine.run("stocktake", "install")
    server = "mcp__plugin_stocktake_stocktake"
    with machine.session(project.root, allow=[server]) as session:
        tool = f"{server}__session_capability_inventory"
        # ToolSearch waits for a server that is still starting.
        turn = session.say("Take stock", call("ToolSearch", query=f"select:{tool}"), call(tool))
    assert "boil_water" in turn.seen()


@pytest.mark.parametrize("way", ["plugin", "skills"])
def test_a_teammate_without_stocktake_sees_no_hook_errors(machine, project, way):
    machine.run("stocktake", "install", "--as", way, "--scope", "project", cwd=project.root)
    project.commit()
    (machine.bin / "stocktake").unlink()
    machine.trust(project.root)
    with machine.session(project.root, allow=["Bash"]) as session:
        turns = [
            session.say("Hello", bash("true"), bash("exit 3")),
            session.say("/compact", "<summary>.</summary>"),
        ]
    fired = {hook["hook_event"] for turn in turns for hook in turn.system("hook_response")}
    assert fired >= {
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
    }
    assert [turn.hook_errors for turn in turns] == [[], []]
