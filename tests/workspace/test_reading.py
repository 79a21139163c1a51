import os

import psutil
import pytest

from stocktake.analyzers import reading, workers

PYTHON = "def café(x):\n    return 'é'\n\n\ndef second():\n    return café(1)\n"


@pytest.mark.parametrize(
    "content",
    [
        f"#\n{PYTHON}".replace("\n", "\r\n").encode(),
        f"#\n{PYTHON}".replace("\n", "\r").encode(),
        f"#\n{PYTHON}".encode("utf-8-sig"),
        f"# coding: latin-1\n{PYTHON}".encode("latin-1"),
    ],
)
def test_files_as_people_save_them_give_the_same_gaps(project, content):
    project.write("mön dossier/a b.py", f"#\n{PYTHON}")
    clean = project.inventory()
    assert {gap["name"] for gap in clean["gaps"]} == {"café", "second"}
    project.write("mön dossier/a b.py", content)
    assert project.inventory() == clean


@pytest.mark.parametrize(
    ("path", "content", "code"),
    [
        ("blob.py", b"\x00\x01\x02", "binary"),
        ("wide.py", "x = 1".encode("utf-16"), "binary"),
        ("bundle.js", b"function a(b){return c(b)};" * 200, "minified"),
        ("huge.py", b"#" * 5_000_001, "too-large"),
        ("old.js", b"// caf\xe9\n", "encoding"),
        ("odd.py", b"# coding: nonsense\n", "encoding"),
        ("README.md", b"# Caf\xe9\n", "encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_listed(project, path, content, code):
    project.write(path, content)
    project.write("z.py", "x = 1")
    project.commit()
    for flags in [(), ("--rev", "HEAD")]:
        assert [(d["code"], d["path"]) for d in project.inventory(*flags)["diagnostics"]] == [(code, path)]


def test_a_long_string_is_not_minified_code(project):
    project.write("icon.js", f'export function icon() {{ return "{"QUJD" * 2000}"; }}')
    assert "icon.js" in project.load().facts


def test_a_syntax_error_gives_what_could_be_read(project):
    project.write("app.py", "def good():\n    return run()\n\ndef bad(:\n")
    found = project.inventory()
    assert "good" in [gap["name"] for gap in found["gaps"]]
    (diagnostic,) = found["diagnostics"]
    assert diagnostic["code"] == "not-fully-parsed"
    assert "line 4" in diagnostic["message"]


def test_one_file_that_defeats_a_reader_does_not_end_the_run(project):
    def measure(suffix, source):
        return measure(suffix, source) if source == b"deep" else 8 // len(source)

    for name in ["deep", "", "fine"]:
        project.write(f"_{name}.txt", name)
    loaded = project.load()
    assert loaded.derive("measure", measure, loaded.tree.files, int) == {"_fine.txt": 2}
    assert {found.code for found in loaded.tree.diagnostics} == {"too-deep", "reader-fault"}


@pytest.fixture
def eager_workers(monkeypatch):
    monkeypatch.setattr(reading, "_BATCH_BYTES", 1)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)


def test_workers_give_the_same_facts_and_import_nothing_of_the_project(project, request, monkeypatch):
    for name in ["signal", "socket", "struct", "pickle", "threading", "selectors"]:
        project.write(f"{name}.py", f"open('ran', 'w')\ndef {name}(): ...")
    alone = project.load().facts
    request.getfixturevalue("eager_workers")
    monkeypatch.chdir(project.root)
    assert project.load().facts == alone
    assert not (project.root / "ran").exists()


class Fatal:
    """Ends the worker that unpickles it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_the_work_of_a_dead_worker_is_done_anyway(eager_workers):
    batches = [[1], [1, 2], [], [Fatal()], [1], [1, 2, 3]]
    with workers.running(len, batches) as results:
        assert list(results) == [1, 2, 0, 1, 1, 3]


def test_docs_read_beside_the_other_work_give_the_same_claims(project, monkeypatch):
    project.write("README.md", "# Notes\n## Features\n- Exports notes as CSV.\n")
    project.write("notes.py", "def export_notes_csv(): print(1)")
    alone = project.inventory()["claims"]
    monkeypatch.setattr(reading, "_WORTH_A_WORKER", 0)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    here, prepare = [], reading.prepare
    monkeypatch.setattr(reading, "prepare", lambda suffix, text: here.append(suffix) or prepare(suffix, text))
    assert project.inventory("--force")["claims"] == alone != []
    assert here == [".py"]


def test_an_interruption_leaves_no_workers(project, eager_workers):
    running, before = [], set(psutil.Process().children())

    def interrupt(done, total):
        running.extend(set(psutil.Process().children()) - before)
        raise KeyboardInterrupt

    tree = project.load().tree
    paths = [project.write(f"{number}.py", f"x = {number}").name for number in range(8)]
    with pytest.raises(KeyboardInterrupt) as _held:
        reading.derive(tree, "pair", "{}{}".format, paths, str, interrupt)
    assert running
    assert set(psutil.Process().children()) <= before
