import errno
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.writing import update_file


def append(project, file, line):
    update_file(file, lambda text: f"{text}{line}\n", within=project.root)


def test_line_ends_and_the_byte_order_mark_are_kept(project):
    file = project.write("notes.md", b"\xef\xbb\xbfone\r\ntwo\nthree\r\n")
    append(project, file, "four")
    assert file.read_bytes() == b"\xef\xbb\xbfone\r\ntwo\nthree\r\nfour\r\n"


def test_lines_that_are_alike_keep_their_own_ends(project):
    file = project.write("notes.md", b"\r\none\r\n\n")
    append(project, file, "two")
    assert file.read_bytes() == b"\r\none\r\n\ntwo\r\n"


def test_what_a_killed_writer_left_goes_at_the_next_write(project):
    left, other = project.write(".0123456789ab.notes[1].md"), project.write(".not-our-file.notes[1].md")
    append(project, project.root / "notes[1].md", "one")
    assert (left.exists(), other.exists()) == (False, True)


def test_on_windows_a_writer_waits_for_a_reader(project, monkeypatch):
    replace, refusals = Path.replace, [PermissionError(), PermissionError()]

    def while_it_is_open(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr("stocktake.workspace.writing.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "replace", while_it_is_open)
    append(project, project.root / "notes.md", "one")
    assert (project.root / "notes.md").read_bytes() == b"one\n"


@pytest.mark.skipif(sys.platform == "win32", reason="no modes")
def test_the_mode_is_kept(project):
    file = project.write("notes.md")
    file.chmod(0o600)
    append(project, file, "one")
    assert file.stat().st_mode & 0o777 == 0o600


def test_twenty_writers_lose_nothing(project):
    file = project.root / "new/notes.md"
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda number: append(project, file, number), range(20)))
    assert sorted(map(int, file.read_text().split())) == list(range(20))


def test_a_file_that_cannot_be_decoded_is_left_alone(project):
    file = project.write("notes.md", b"caf\xe9")
    with pytest.raises(BadInput, match="not UTF-8"):
        append(project, file, "one")
    assert file.read_bytes() == b"caf\xe9"


def test_a_full_disk_loses_nothing_and_leaves_nothing(project, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    file = project.write("notes.md", "kept\n")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BadInput, match="No space left"):
        append(project, file, "one")
    assert file.read_text() == "kept\n"
    assert list(project.root.glob("*notes.md")) == [file]
