"""`install`, `uninstall` and `doctor` on files. tests/claude_code/ has the real client load them."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stocktake.interfaces.hook import HANDLERS
from stocktake.lifecycle.install.settings import MARK, containers, with_hooks, without_hooks
from stocktake.lifecycle.install.shipped import PLUGIN, shipped_hooks, shipped_skills, shipped_version

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in command is a shell script")

THEIR_HOOK = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint \\u00e9 é"}]}'
SETTINGS = {
    "absent": None,
    "empty file": b"",
    "empty object": b"{}",
    "open object": b"{\n}\n",
    "empty hooks": b'{"hooks": {}}\n',
    "empty event": b'{\n  "hooks": {\n    "Stop": []\n  }\n}\n',
    "one line": f'{{"hooks":{{"PostToolUse":[{THEIR_HOOK}]}},"n":1.50}}'.encode(),
    "tabs": b'{\n\t"permissions": {"deny": ["Read(.env)"]}\n}',
    "CRLF and a mark": b'\xef\xbb\xbf{\r\n    "hooks": {\r\n        "Stop": [ ]\r\n    }\r\n}\r\n',
    "repeated key": b'{"hooks": {"Stop": []}, "hooks": {}}',
}


@pytest.fixture(autouse=True)
def home(project, monkeypatch):
    home = project.at("../home")
    monkeypatch.setenv("HOME", str(home.root))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.root / ".claude"))
    monkeypatch.setenv("STOCKTAKE_DATA_DIR", str(home.root / "data"))
    home.write("bin/stocktake", f"#!/bin/sh\necho stocktake {shipped_version()}\n").chmod(0o755)
    (home.root / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(home.root / "bin"))
    return home


def tree(*projects):
    paths = [path for project in projects for path in project.root.rglob("*")]
    return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def succeed(project, *arguments):
    ran = project.run(*arguments)
    assert ran.returncode == 0, ran
    return ran.stdout


def problems(project):
    ran = project.run("doctor", "--json")
    found = [each["message"] for each in json.loads(ran.stdout)["findings"] if each["level"] == "problem"]
    assert ran.returncode == bool(found)
    return "\n".join(found)


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
@pytest.mark.parametrize(("way", "scope"), [("plugin", "user"), ("skills", "user"), ("skills", "project")])
def test_uninstall_is_the_exact_inverse(project, home, settings, way, scope):
    if settings is not None:
        (home if scope == "user" else project).write(".claude/settings.json", settings).chmod(0o600)
    before = tree(home, project)
    succeed(project, "install", "--as", way, "--scope", scope)
    installed = tree(home, project)
    assert problems(project) == ""
    assert succeed(project, "install", "--scope", scope) == "Already up to date.\n"
    assert tree(home, project) == installed
    succeed(project, "uninstall", "--scope", scope)
    assert tree(home, project) == before


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(
    st.dictionaries(st.text(), st.text() | st.lists(st.integers())).filter(lambda each: "hooks" not in each),
    st.none()
    | st.dictionaries(st.sampled_from(["Stop", "Other"]), st.lists(st.just(json.loads(THEIR_HOOK)))),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_hooks_merge_into_any_settings_and_come_out_again(others, hooks, indent):
    text = json.dumps(others | ({} if hooks is None else {"hooks": hooks}), indent=indent, ensure_ascii=False)
    merged = with_hooks(text, shipped_hooks())
    expected = (hooks or {}) | {e: (hooks or {}).get(e, []) + groups for e, groups in shipped_hooks().items()}
    assert json.loads(merged) == others | {"hooks": expected}
    assert without_hooks(merged, containers(text)) == text


def test_changing_the_way_leaves_nothing_of_the_other(project, home):
    (home.root / ".claude/skills").mkdir(parents=True)
    before = tree(home)
    succeed(project, "install")
    as_plugin = tree(home)
    succeed(project, "install", "--as", "skills")
    assert not (home.root / ".claude/skills/stocktake").exists()
    succeed(project, "install", "--as", "plugin")
    assert tree(home) == as_plugin
    succeed(project, "uninstall")
    assert tree(home) == before


def test_what_the_user_changes_after_installing_stays(project, home):
    succeed(project, "install", "--as", "skills")
    path = home.root / ".claude/settings.json"
    settings = json.loads(path.read_text()) | {"model": "opus"}
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    path.write_text(json.dumps(settings, indent=4))
    skill = home.write(".claude/skills/sync/SKILL.md", "My own words\n")
    assert "was edited" in project.run("install").refusal
    assert f"Left {skill}" in succeed(project, "uninstall")
    theirs = {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
    assert json.loads(path.read_text()) == {"hooks": theirs, "model": "opus"}
    assert skill.read_text() == "My own words\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{\n  "permissions": {\n    "deny": ["Read(.env)"],\n  }\n}\n',
            "line 3: not valid JSON (Illegal trailing comma",
        ),
        ("{\n  // mine\n}\n", "line 2: not valid JSON"),
        ("\n[]", "line 2: settings must be a JSON object"),
        ('{\n"hooks": null}', 'line 2: "hooks" must be an object'),
        ('{"hooks": {\n\n"Stop": {}}}', 'line 3: "Stop" must be a list'),
        ("{}".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_settings_that_do_not_parse_are_left_and_the_line_named(project, home, text, message):
    home.write(".claude/settings.json", text if isinstance(text, bytes) else text.encode())
    before = tree(home)
    for way in ("plugin", "skills"):
        assert message in project.run("install", "--as", way).refusal
    assert message in problems(project)
    assert tree(home) == before


def test_a_dry_run_changes_nothing_and_its_diff_gives_the_real_result(project, home):
    home.write(".claude/settings.json", '{\n  "model": "opus"\n}\n')
    copy = project.at("../copy")
    shutil.copytree(home.root / ".claude", copy.root / ".claude")
    before = tree(home)
    shown = succeed(project, "install", "--as", "skills", "--dry-run")
    assert tree(home) == before
    diff = shown.replace(str(home.root), "a")
    subprocess.run(["git", "apply"], input=diff, text=True, cwd=copy.root, check=True)
    succeed(project, "install", "--as", "skills")
    files = [path for path in (home.root / ".claude").rglob("*") if path.is_file()]
    assert len(files) == len(shipped_skills()) + 2
    assert all((copy.root / path.relative_to(home.root)).read_bytes() == path.read_bytes() for path in files)
    installed = tree(home)
    assert '-  "hooks": {' in succeed(project, "uninstall", "--dry-run")
    assert tree(home) == installed


def test_a_diff_shows_no_secret_from_the_settings(project, home):
    token = "ghp_" + "a1B2c3" * 6
    home.write(".claude/settings.json", json.dumps({"env": {"GITHUB_TOKEN": token}}))
    assert token not in succeed(project, "install", "--as", "skills", "--dry-run", "--json")


def test_a_skill_of_the_users_own_is_never_overwritten(project, home):
    skill = home.write(".claude/skills/start/SKILL.md", "Mine\n")
    assert "--as plugin" in project.run("install", "--as", "skills").refusal
    assert "Ours is /stocktake:start" in succeed(project, "install")
    succeed(project, "uninstall")
    succeed(project, "uninstall")
    assert skill.read_text() == "Mine\n"


def test_the_users_links_are_followed_but_not_a_projects(project, home):
    dotfile = home.write("dotfiles/settings.json", "{}\n")
    for owner in (home, project):
        (owner.root / ".claude").mkdir()
        (owner.root / ".claude/settings.json").symlink_to(dotfile)
    before = tree(home, project)
    assert "out of the project" in project.run("install", "--as", "skills", "--scope", "project").refusal
    succeed(project, "install", "--as", "skills")
    assert "SessionStart" in dotfile.read_text()
    succeed(project, "uninstall")
    assert tree(home, project) == before


def test_a_receipt_cannot_name_files_outside_the_skills(project):
    succeed(project, "install", "--scope", "project")
    receipt = project.root / ".claude/stocktake-install.json"
    receipt.write_text(receipt.read_text().replace("skills/stocktake/.mcp.json", "skills/../../main.py"))
    assert "main.py" in project.run("uninstall", "--scope", "project").refusal


def test_uninstall_works_without_the_receipt(project, home):
    home.write(".claude/settings.json", '{"model": "opus"}')
    before = tree(home)
    succeed(project, "install", "--as", "skills")
    (home.root / ".claude/stocktake-install.json").unlink()
    assert "left over" in problems(project)
    succeed(project, "uninstall")
    assert tree(home) == before


def test_another_versions_install_is_reported_and_replaced(project, home):
    """The receipt here is also the fixture of format 1."""
    before = tree(home)
    for name in ("sync", "retired"):
        home.write(f".claude/skills/{name}/SKILL.md", b"")
    hook = {"type": "command", "command": MARK + "Retired || true"}
    home.write(".claude/settings.json", json.dumps({"hooks": {"Retired": [{"hooks": [hook]}]}}))
    home.write(
        ".claude/stocktake-install.json",
        """
        {"schema": 1, "version": "0.0.1", "way": "skills", "kept_folders": [], "kept_settings": [],
         "files": {"skills/sync/SKILL.md": "e3b0c44298fc1c149afbf4c8996fb924",
                   "skills/retired/SKILL.md": "e3b0c44298fc1c149afbf4c8996fb924"}}
        """,
    )
    assert f"is version 0.0.1, but the command is {shipped_version()}" in problems(project)
    succeed(project, "install")
    assert problems(project) == ""
    succeed(project, "uninstall")
    assert tree(home) == before


def test_uninstall_lists_the_data_and_the_copies_that_it_leaves(project, home):
    project.write("main.py", "def main(): ...\n")
    project.commit()
    succeed(project, "start", "--purpose", "Ship it")
    succeed(project, "snapshot")
    succeed(project, "install")
    succeed(project, "install", "--scope", "project")
    assert "stocktake uninstall --scope project" in succeed(project, "uninstall")
    left = {Path(each["path"]) for each in json.loads(succeed(home, "uninstall", "--json"))["data_left"]}
    assert left >= {project.root / name for name in ("session-context", "CLAUDE.md", ".git/stocktake/main")}
    assert all(path.exists() for path in left)


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("bin/stocktake", None, "is not on PATH"),
        ("bin/stocktake", "#!/bin/sh\necho stocktake 0.0.1\n", "says “stocktake 0.0.1”"),
        ("bin/stocktake", "#!/no/such/python\n", "does not run"),
        (".claude/skills/stocktake/hooks/hooks.json", None, "hooks.json is missing"),
        (".claude/settings.json", '{"disableAllHooks": true}', "sets disableAllHooks"),
        (".claude/settings.json", '{"enabledPlugins": {"stocktake@skills-dir": false}}', "is disabled"),
        (".claude/stocktake-install.json", "<<<<<<<", "Restore or delete it"),
    ],
)
def test_doctor_names_what_is_wrong(project, home, path, content, message):
    assert "Nothing is installed" in problems(project)
    succeed(project, "install")
    if content is None:
        (home.root / path).unlink()
    else:
        home.write(path, content)
    assert message in problems(project)


def test_doctor_notices_hooks_that_would_run_twice(project):
    succeed(project, "install")
    assert "runs twice" in succeed(project, "install", "--as", "skills", "--scope", "project")
    assert "runs twice" in problems(project)


def test_the_plugin_and_the_package_have_one_version():
    pyproject = tomllib.loads((PLUGIN.parents[1] / "pyproject.toml").read_text())
    assert shipped_version() == pyproject["project"]["version"]


@pytest.mark.parametrize("command", [None, "#!/bin/sh\nexit 2\n"], ids=["missing", "failing"])
def test_each_event_has_a_hook_that_is_silent_without_a_working_command(home, command):
    if command is None:
        (home.root / "bin/stocktake").unlink()
    else:
        home.write("bin/stocktake", command)
    assert shipped_hooks().keys() == HANDLERS.keys()
    for event, [group] in shipped_hooks().items():
        line = group["hooks"][0]["command"]
        assert line.startswith(f"{MARK}{event} ")
        ran = subprocess.run(["/bin/sh", "-c", line], capture_output=True, env={"PATH": os.environ["PATH"]})
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")


@pytest.mark.parametrize("skill", shipped_skills())
def test_skills_name_only_real_commands_and_options(project, skill):
    text = (PLUGIN / "skills" / skill / "SKILL.md").read_text(encoding="utf-8")
    lines = re.findall(r"(?:^|[`(])stocktake ([a-z]+)([^`)\n]*)", text, re.MULTILINE)
    assert lines
    for command, rest in lines:
        usage = succeed(project, command, *re.findall(r"^ ([a-z]+)", rest), "--help")
        assert [option for option in re.findall(r"--[a-z-]+", rest) if option not in usage] == []


def test_a_path_that_the_locale_cannot_spell_is_printed(project, home):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "CLAUDE_CONFIG_DIR": str(home.root / "設定")}
    command = [sys.executable, "-m", "stocktake", "install"]
    ran = subprocess.run(command, cwd=project.root, env=environment, capture_output=True)
    assert (ran.returncode, "設定".encode() in ran.stdout) == (0, True)
