"""Real processes that write at once, or are killed while they write."""

import subprocess
import sys

import pytest

from stocktake.memory.bank import ACTIVE, DECISIONS, FILES, PURPOSE, Bank

# Each says when it is ready, and waits, so that all of them write at the same moment.
WRITER = """
import sys
import filelock, stocktake.lifecycle.sync
from stocktake.interfaces.cli import run
print(flush=True)
sys.stdin.readline()
name = sys.argv[1]
sys.exit(run(["decide", name]) or run(["sync", "--done", name]) or run(["save"]))
"""
# It dies, with no clean-up, just before its nth change to the memory's folder.
DOOMED = """
import os, sys
from stocktake.interfaces.cli import run
left = int(sys.argv[1])
def count(frame, event, function):
    global left
    if event == "c_call" and function in (os.fsync, os.replace):
        left -= 1
        if not left:
            os._exit(9)
import filelock, stocktake.lifecycle.close, stocktake.lifecycle.guidance
sys.setprofile(count)
sys.exit(run(sys.argv[2:]))
"""
CRAMPED = """
import resource, sys
from stocktake.interfaces.cli import run
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
sys.exit(run(sys.argv[1:]))
"""


def everything_in(bank):
    return "".join(path.read_text(encoding="utf-8") for path in bank.folder.rglob("[!.]*.md"))


def test_twenty_writers_lose_nothing(project):
    project.commit()
    names = [f"Writer {number:02}" for number in range(20)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, name], cwd=project.root, **pipes) for name in names
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()

    assert [(writer.communicate()[1], writer.returncode) for writer in writers] == [(b"", 0)] * 20
    bank = Bank(project.root)
    assert sorted(decision.text for decision in bank.decisions()) == names
    assert [name for name in names if f"**Accomplished:**\n- {name}\n" not in everything_in(bank)] == []
    assert list(bank.folder.glob("archive/*")), "a checkpoint should have run among the writers"


@pytest.mark.parametrize("command", [("decide", "Drop Redis"), ("purpose", "close")])
def test_a_kill_at_any_step_leaves_each_file_whole(bank, project, ask, command):
    ask("sync", "--done", "Decision: keep SQLite", "--next", "Parse the body")
    original = {name: (bank.folder / name).read_bytes() for name in FILES}
    kills = 0
    while True:
        for path in bank.folder.glob("archive/[!.]*"):
            path.unlink()
        for name, content in original.items():
            (bank.folder / name).write_bytes(content)
        doomed = [sys.executable, "-c", DOOMED, str(kills + 1), *command]
        if (status := subprocess.run(doomed, cwd=project.root, capture_output=True).returncode) != 9:
            break
        kills += 1
        assert bank.damage() == {}
        assert bank.text(DECISIONS).startswith(original[DECISIONS].decode())
        assert "Ship the importer" in bank.text(PURPOSE)
        assert original[ACTIVE].decode() in everything_in(bank)
        assert "??" not in project.git("status", "--porcelain")
        assert project.run(*command).returncode == 0
        assert len(bank.decisions()) == 1

    assert status == 0
    assert kills >= 2


def test_an_interrupted_first_start_leaves_no_purpose_without_its_baseline(project, ask, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("stocktake.lifecycle.start.take_stock", interrupt)
        assert project.run("start", "--purpose", "Ship").returncode == 130
    assert ask("start", "--purpose", "Ship")["purpose"] == "Ship"
    assert (project.root / "session-context/baseline.json").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="no limit on a file's size")
@pytest.mark.parametrize("command", [("decide",), ("sync", "--done"), ("tasks", "add"), ("attempt",)])
def test_a_write_that_is_cut_short_is_refused_and_loses_nothing(bank, project, ask, contents, command):
    ask("tasks", "plan", "Shop", "--verify", "true")
    before, arguments = contents(), [*command, "word " * 150]

    ran = subprocess.run(
        [sys.executable, "-B", "-c", CRAMPED, *arguments], cwd=project.root, capture_output=True
    )

    assert (ran.returncode, ran.stdout, ran.stderr.count(b"\n")) == (2, b"", 1)
    assert b"File too large" in ran.stderr
    assert contents() == before
    assert project.run(*arguments).returncode == 0
