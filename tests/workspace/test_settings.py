import pytest

SETTINGS = (
    'exclude = ["legacy/"]\nmax-file-size = 300\nroles.source = ["examples/"]\nroles.test = ["*_check.py"]\n'
)


@pytest.mark.parametrize(
    ("name", "text"), [("stocktake.toml", SETTINGS), ("pyproject.toml", f"[ tool.stocktake ]\n{SETTINGS}")]
)
def test_settings_apply_from_either_file(project, name, text):
    project.write(name, "\ufeff" + text, newline="\r\n")
    for path in ["legacy/old.py", "examples/server.py", "examples/README.md", "examples/a_check.py"]:
        project.write(path)
    project.write("big.py", "x = 1\n" * 100)
    loaded = project.load()
    assert loaded.tree.read("legacy/old.py") is None
    assert loaded.roles == {
        name: "other",
        "big.py": "source",
        "examples/README.md": "doc",
        "examples/a_check.py": "test",
        "examples/server.py": "source",
    }
    assert [(found.code, found.path) for found in loaded.tree.diagnostics] == [("too-large", "big.py")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("stocktake.toml", "exlude = []", "unknown setting `exlude`"),
        ("stocktake.toml", 'exclude = "legacy"', "`exclude`"),
        ("stocktake.toml", 'exclude = ["!"]', "pattern"),
        ("stocktake.toml", "max-file-size = 0", "`max-file-size`"),
        ("stocktake.toml", "roles.tests = []", "unknown setting `tests`"),
        ("stocktake.toml", "\n\nexclude = [,]", "line 2"),
        ("stocktake.toml", "exclude = []".encode("utf-16"), "UTF-16"),
        ("pyproject.toml", "[tool.stocktake]\nnope = 1", "unknown setting `nope`"),
        ("pyproject.toml", "[tool.Stocktake]\nnope = 1", "unknown setting `nope`"),
        ("pyproject.toml", "[tool]\nstocktake = 1", "Expected `object`"),
    ],
)
def test_a_bad_setting_is_one_line(project, name, content, cause):
    project.write(name, content)
    refusal = project.run("inventory").refusal
    assert name in refusal or cause == "pattern"
    assert cause in refusal


def test_settings_in_both_files_are_refused(project):
    project.write("stocktake.toml")
    project.write("pyproject.toml", "[tool.stocktake]")
    assert "keep them in one" in project.run("inventory").refusal


def test_a_broken_pyproject_with_no_settings_does_not_stop_the_run(project):
    project.write("pyproject.toml", "[project")
    assert [found["path"] for found in project.inventory()["diagnostics"]] == ["pyproject.toml"]


@pytest.mark.parametrize(
    ("name", "text"), [("Stocktake.toml", SETTINGS), ("pyproject.TOML", f"[tool.stocktake]\n{SETTINGS}")]
)
def test_settings_under_a_name_in_another_case_are_not_passed_over(project, name, text):
    project.write(name, text)
    assert f"only from {name.lower()}: rename it" in project.run("inventory").refusal
