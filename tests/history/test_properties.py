"""Whatever was typed or printed, reading it ends in a history or a refusal, and spelling changes nothing."""

import json
import re
import shlex
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stocktake.stepback.history import read_history
from stocktake.stepback.history.notes import read_notes
from stocktake.stepback.history.shell import steps
from stocktake.stepback.history.verdicts import cleaned, verdicts
from stocktake.stepback.report import step_back
from stocktake.workspace.diagnostics import BadInput

OUTPUTS = json.loads(Path(__file__).with_name("outputs.json").read_text(encoding="utf-8"))
PRINTED = [case[when] for case in OUTPUTS for when in ("failing", "passing")]
SHELL = "&& || ; | & > 2>&1 ( ) ' \" \\ $( <<EOF EOF # - -- -m -c -k -i = A=1 .. C:/a a.py::b tests/ 10s"
PROGRAMS = "cd env uv run npm test docker exec python node go curl mcp sed tee head grep git export cargo -p"

seeded = settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
odd_text = st.text(st.characters(), max_size=6) | st.sampled_from(["", "\n", "\ud83d", "9" * 5000, "\x1b[3m"])
words = st.sampled_from([*SHELL.split(), *PROGRAMS.split(), *(case["command"] for case in OUTPUTS)])
commands = st.lists(words | odd_text, max_size=7).map(" ".join)
values = st.sampled_from([None, True, 1.5, 10**30, "", "\ud83d", [], [[]], {}, [{}], [{"text": 1}], "a\0/b"])


@st.composite
def outputs(draw):
    """What a real runner printed, with some of its words replaced."""
    parts = re.split(r"(\w+)", draw(st.sampled_from(PRINTED)))
    for at, text in draw(st.lists(st.tuples(st.integers(0, len(parts) - 1), odd_text), max_size=4)):
        parts[at] = text
    return "".join(parts)


def reported(session):
    report = step_back(session.root, session.history())
    assert report.markdown()
    grouped = sorted(number for group in json.loads(report.json())["groups"] for number in group["attempts"])
    assert grouped == [at for at, attempt in enumerate(report.attempts) if attempt.outcome != "passed"]


@seeded
@given(st.lists(st.text("ab &|;>'\"$#()\\é", min_size=1).filter(lambda word: "'" not in word), max_size=5))
def test_quoted_words_come_back_whole(arguments):
    (step,) = steps(shlex.join(["pytest", *arguments]))
    assert step.words == ["pytest", *arguments]


@seeded
@given(st.sampled_from(PRINTED), st.sampled_from(["\r\n", "\x1b[0m\n", "\n\x1b[1;31m"]))
def test_line_ends_and_colours_change_no_verdict(printed, line_end):
    plain, other = (verdicts(cleaned(text), "", [""]) for text in (printed, printed.replace("\n", line_end)))
    assert list(map(vars, plain)) == list(map(vars, other))


@seeded
@given(commands, st.lists(st.tuples(commands, outputs(), st.integers(0, 1)), min_size=3, max_size=4))
def test_any_commands_and_output_give_a_report(session, check, rounds):
    session.records = []
    for change, output, status in rounds:
        session.run(check, output, 1)
        session.edit()
        session.run(change, output, status)
    reported(session)


@seeded
@given(st.data())
def test_a_field_of_the_wrong_type_loses_no_more_than_its_record(session, data):
    session.records = []
    for _ in range(4):
        session.pytest("KeyError: 'total'")
        session.edit()
    holder = data.draw(st.sampled_from(session.records))
    while True:
        keys = sorted(holder.keys() - {"cwd"}) if isinstance(holder, dict) else range(len(holder))
        key = data.draw(st.sampled_from(keys))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 3))):
            break
        holder = holder[key]
    holder[key] = data.draw(values)
    reported(session)
    assert len(session.history().attempts) >= 2


@seeded
@given(st.lists(st.dictionaries(st.sampled_from(["symptom", "result", "files", "fix"]), values | odd_text)))
def test_any_attempts_file_is_reported_or_refused(project, attempts):
    file = project.write(
        "../tried.json", json.dumps({"attempts": [{"fix": "Retry"} | one for one in attempts]})
    )
    with suppress(BadInput):
        report = step_back(project.root, read_history(project.root, attempts=file))
        assert len(json.loads(report.json())["attempts"]) == len(attempts)
        assert report.markdown()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_attempts_as_people_type_them(project, encoding):
    typed = {"Fix": " Close\u00a0it ", "Result ": "No\u00a0longer fails", "files": ".\\src\\pool.py"}
    file = project.write("tried.json", json.dumps({"Attempts": [typed]}).encode(encoding))
    (note,) = read_notes(file, project.root, Counter())
    assert (note.fix, note.outcome, note.files) == ("Close it", "passed", ["src/pool.py"])


def test_what_could_not_be_read_is_told_even_when_nothing_is_stuck(project, session):
    file = project.write("tried.json", '{"attempts": [{"fix": "Retry", "reslt": "passed"}]}')
    assert 'the field "reslt" (1)' in project.run("stepback", "--attempts", file).stdout
    assert "not valid JSON" in project.run("stepback", "--attempts", project.write("a.json", "[1,]")).refusal
    session.pytest("KeyError")
    file = session.save()
    file.write_text(file.read_text() + '{"type": "user", "mess\n')
    assert "unreadable lines (1)" in project.run("stepback", "--transcript", file).stdout


def test_a_program_named_mcp_is_no_mcp_tool(session):
    for _ in range(3):
        session.run("uv run mcp run server.py", "Error: no server object", 1)
        session.edit()
    history = session.history()
    assert (history.stuck, history.stale_servers) == (True, [])


def test_windows_paths_in_commands_are_placed(session):
    session.pytest("KeyError")
    session.run("cd C:/shop/src && sed -i s/a/b/ cart.py && cd ..")
    session.pytest("KeyError")
    for record in session.records:
        record["cwd"] = "C:\\shop"
    assert session.history().attempts[0].files == ["src/cart.py"]


@pytest.mark.parametrize("size", [1, 7, 300, 1000])
def test_where_a_batch_ends_changes_nothing(session, monkeypatch, size):
    for _ in range(3):
        session.pytest("KeyError: 'é'")
        session.edit()
    whole = session.history()
    monkeypatch.setattr("stocktake.stepback.history.transcript_records._BATCH", size)
    assert session.history() == whole
    assert whole.stuck
