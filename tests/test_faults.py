"""Under a fault, the real command gives a right answer or a clear error, and the next run a right answer."""

import os
import signal
import subprocess
import sys

import pytest

resource = pytest.importorskip("resource", reason="signals and limits are POSIX's")

COMMAND = [sys.executable, "-m", "stocktake", "inventory"]
# Sends itself a signal just before its Nth commit to the cache.
SIGNALLED = """
import itertools, os, signal, sys
from stocktake.__main__ import main
from stocktake.workspace import cache
number, when, puts, put = int(sys.argv.pop(1)), int(sys.argv.pop(1)), itertools.count(1), cache.Cache.put

class Entries(dict):
    def items(self):
        yield from super().items()
        if next(puts) == when:
            os.kill(os.getpid(), number)

cache.Cache.put = lambda self, entries: put(self, Entries(entries))
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.fixture
def app(project):
    project.write("README.md", "## Features\n\n- Notes are saved to disk.\n")
    project.write("notes.py", "def save_notes(disk):\n    return open(disk, 'w')\n")
    return project


def run(app, command, largest_file=resource.RLIM_INFINITY, **options):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | options.pop("env", {})
    return subprocess.run(command, cwd=app.root, text=True, preexec_fn=limit, env=environment, **options)


@pytest.mark.parametrize(
    ("number", "when", "status"),
    [(signal.SIGINT, 1, 130), (signal.SIGTERM, 2, -signal.SIGTERM), (signal.SIGKILL, 3, -signal.SIGKILL)],
)
def test_a_signal_in_the_middle_of_a_write_to_the_cache(app, number, when, status):
    ended = run(app, [sys.executable, "-c", SIGNALLED, str(int(number)), str(when), "inventory"])
    assert (ended.returncode, ended.stdout, ended.stderr) == (status, "", "")
    assert not (app.root / "session-context").exists()
    assert app.inventory() == app.inventory("--force")


@pytest.mark.parametrize("room", [0, 40_000])
def test_no_room_for_the_cache_is_only_slower(app, room):
    limited = run(app, [*COMMAND, "--json"], room)
    assert (limited.returncode, limited.stderr) == (0, "")
    assert limited.stdout == app.run("inventory", "--json").stdout
    assert limited.stdout == app.run("inventory", "--json", "--force").stdout


@pytest.mark.parametrize(
    ("flags", "page"),
    [([], "session-context/CLAUDE-capability-inventory.md"), (["--out", "o"], "o/index.html")],
)
def test_no_room_for_the_report_leaves_the_earlier_one_whole(app, flags, page):
    page = app.root / page
    app.run("inventory", *flags)
    earlier = {file: file.read_bytes() for file in page.parent.iterdir()}
    app.write("more.py", "def purge_notes():\n    return 1\n")
    limited = run(app, [*COMMAND, *flags], 200)
    assert (limited.returncode, limited.stderr.count("\n")) == (2, 1)
    assert "Cannot write" in limited.stderr
    assert {file: file.read_bytes() for file in page.parent.iterdir()} == earlier
    assert app.run("inventory", *flags).returncode == 0
    assert "purge_notes" in page.read_text("utf-8")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_no_room_for_what_is_printed_is_an_error(app, tmp_path, unbuffered):
    with (tmp_path / "printed").open("w") as printed:
        limited = run(app, [*COMMAND, "--json"], 200, stdout=printed, env={"PYTHONUNBUFFERED": unbuffered})
    assert (limited.returncode, limited.stderr.count("\n")) == (2, 1), limited.stderr


def test_a_name_that_the_locale_cannot_spell_is_printed(app):
    app.write("notes.py", "def save_notes_超(disk):\n    return open(disk, 'w')\n")
    command = [*COMMAND[:-1], "confirm", app.inventory()["claims"][0]["id"]]
    confirmed = run(app, command, env={"PYTHONIOENCODING": "cp1252"}, encoding="utf-8")
    assert (confirmed.returncode, "save_notes_超" in confirmed.stdout) == (0, True)
