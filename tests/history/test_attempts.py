import json

import pytest

from stocktake.stepback.history import read_history

A, B = "KeyError: 'total'", "TypeError: not a number"


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([[A], [A]], (["same"], False)),
        ([[A], [A], [A]], (["same", "same"], True)),
        ([[A], [B], [A]], (["new", "new"], True)),
        ([[A] * 26, [A] * 18, [A] * 26, [A] * 18], (["fewer", "same", "same"], True)),
        ([[A] * 4, [A] * 3, [A]], (["fewer", "fewer"], False)),
        ([[A], [A], [A], []], (["same", "same", "passed"], False)),
        ([[A], [], [B], [], [A]], (["passed", "passed"], False)),
    ],
)
def test_outcomes_in_a_transcript_and_in_the_log(project, session, runs, expected):
    project.commit()
    for errors in runs:
        session.pytest(*errors)
        session.edit()
    assert session.outcomes() == expected
    session.hooks()
    logged = read_history(project.root)
    assert ([one.outcome.partition("_")[0] for one in logged.attempts], logged.stuck) == expected


def test_one_check_in_many_forms(session):
    for command in ("pytest | tail -5", "NO_COLOR=1 uv run pytest -q || true", "python -m pytest -k test_0"):
        session.pytest(A, command=command, status=0)
        session.edit()
    assert session.outcomes() == (["same", "same"], True)


def test_what_varies_between_runs_is_no_new_failure(session):
    session.pytest("Timeout: <Job at 0x7f01> id=a1 after 1.2s in job.py:10")
    session.edit()
    session.pytest("\x1b[31mTimeout: <Job at 0x7fe2> id=b7 after 30.5s in job.py:14\x1b[0m")
    (attempt,) = session.history().attempts
    assert attempt.before.signature == attempt.after.signature


@pytest.mark.parametrize(
    ("command", "output", "status"),
    [
        ("pytest | head -2", "collected 3 items", 0),
        ("pytest", "no tests ran in 0.01s", 5),
        ("cd api && pytest", "bash: cd: api: No such file or directory", 1),
        ("pytest", "", 137),
        ("grep total cart.py", "", 1),
        ("cat old.txt", "1 failed in 0.1s", 0),
        ("pytest tests/test_other.py", "1 passed in 0.1s", 0),
    ],
)
def test_no_verdict(session, command, output, status):
    session.pytest(A)
    session.edit()
    session.run(command, output, status)
    assert session.outcomes() == ([], False)
    session.pytest(A)
    assert session.outcomes() == (["same"], False)


def test_rejected_edits_logging_and_polling_are_no_attempts(session):
    session.pytest(A)
    session.call(
        "Edit", {"file_path": "cart.py", "new_string": "x"}, "The user doesn't want to proceed", True
    )
    session.pytest(A)
    session.edit(new='print(\n    "here",\n)\ntotal = 1')
    session.pytest(A)
    session.run("sleep 5")
    session.pytest(A, command="DEBUG=1 pytest")
    assert session.outcomes() == ([], False)


def test_commands_and_variables_are_attempts(session):
    session.pytest(A)
    for command in ("sed -i 's/1/2/' cart.py", "docker compose restart db", "pip install -U attrs"):
        session.run(command)
        session.pytest(A)
    session.pytest(A, command="TZ=UTC pytest")
    attempts = session.history().attempts
    assert [one.fix.split()[0] for one in attempts] == ["sed", "docker", "pip", "TZ=UTC"]
    assert attempts[0].files == ["cart.py"]


def test_writing_the_next_failing_test_is_not_stuck(session):
    for name in ("test_adds", "test_removes", "test_clears"):
        session.edit("tests/test_cart.py", new=f"def {name}0(): ...")
        session.pytest(A, name=name)
        session.edit()
    assert session.outcomes() == (["passed", "passed"], False)


def test_unrelated_problems_stay_apart(session):
    for command, name in (("pytest tests/a.py", "test_a"), ("pytest tests/b.py", "test_b")):
        session.pytest(A, command=command, name=name)
        session.edit()
        session.pytest(A, command=command, name=name)
    history = session.history()
    assert ([one.problem for one in history.attempts], history.stuck) == ([0, 1], False)


def test_a_fix_for_the_linter_is_no_attempt_at_the_test(session):
    session.pytest(A)
    session.run("ruff check", "util.py:1:1: F401 unused\nFound 1 error.", 1)
    session.edit("util.py")
    session.run("ruff check", "All checks passed!")
    session.pytest(A)
    assert session.outcomes() == (["passed"], False)


def test_the_user_and_mcp_tools_give_verdicts(session):
    session.call("mcp__shop__total", {}, "no such cart", True)
    session.edit()
    session.call("mcp__shop__total", {}, "no such cart", True)
    session.edit()
    session.say("Tell me if it still fails.")
    assert session.outcomes() == (["same"], False)
    session.say("No, it still fails.")
    assert session.outcomes() == (["same", "same"], True)
    assert session.history().stale_servers == ["the MCP server shop"]


def test_the_users_own_command(session):
    session.pytest(A)
    session.edit()
    session.say("<bash-input>pytest</bash-input>")
    session.say("<bash-stdout>3 passed in 0.1s</bash-stdout><bash-stderr></bash-stderr>")
    assert session.outcomes() == (["passed"], False)


def test_a_server_started_before_the_edit(session):
    session.run("python app.py &")
    for _ in range(2):
        session.run("curl -s localhost:8000/cart", '{"error": "no total"}')
        session.edit()
    assert session.history().stale_servers == ["python app.py"]


def test_subagents_are_merged_by_time(project, session):
    for _ in range(3):
        session.pytest(A)
        session.edit()
    every = session.records
    session.records = every[2:8]
    session.save("session/subagents/agent-1.jsonl")
    session.records = every[:2] + every[8:]
    assert session.outcomes() == (["same", "same"], True)


def test_damage_is_passed_over_and_counted(project, session):
    session.pytest(A + "\ud83d")
    session.edit(new='password = "hunter2hunter2"')
    session.pytest(A)
    session.records += [*session.records[:2], {"type": "novel"}]
    file = session.save()
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b'{"type": "us')
    history = read_history(project.root, transcript=file)
    assert history.passed_over == {"records of other types": 1, "repeated records": 2, "unreadable lines": 1}
    assert len(history.attempts) == 1
    assert "hunter2" not in repr(history)


@pytest.mark.parametrize("option", ["--transcript", "--attempts"])
@pytest.mark.parametrize("content", [b"", b"hello\n", b'{"a": 1}\n', b"\xff\x00\x01"])
def test_a_file_of_another_kind_is_refused(project, option, content):
    assert "is not " in project.run("stepback", option, project.write("file", content)).refusal


@pytest.mark.parametrize(
    ("result", "passed"),
    [
        ("12 passed, 0 failed", True),
        ("works", True),
        ("", False),
        ("not fixed", False),
        ("3 of 5 pass", False),
    ],
)
def test_a_note_failed_unless_it_reports_success(project, result, passed):
    file = project.write("notes.json", json.dumps({"attempts": [{"fix": "Retry", "result": result}]}))
    assert (read_history(project.root, attempts=file).attempts[0].outcome == "passed") == passed


def test_attempt_records_and_corrects(project):
    project.commit()
    project.run("attempt", "Raise the timeout", "--assumption", "slow")
    assert json.loads(project.run("attempt", "Retry", "--json").stdout)["stuck"]
    assert project.run("attempt", "--correct", 2, "--assumption", "slow").returncode == 0
    assert [one.assumption for one in read_history(project.root).attempts] == ["slow", "slow"]
    assert "no attempt 3" in project.run("attempt", "--correct", 3, "--assumption", "x").refusal
    assert project.git("status", "--porcelain") == ""


def test_git_shows_a_run_of_fixes(project):
    for number, subject in enumerate(("Add the cart", "Fix the total", "Fix the total again")):
        project.write("cart.py", f"total = {number}\n")
        project.commit(subject)
    assert not read_history(project.root).stuck
    project.write("cart.py", "total = 9\n")
    history = read_history(project.root)
    assert (history.source, history.stuck, len(history.attempts)) == ("git", True, 3)
    assert history.attempts[-1].changes[0].added == "total = 9"
    assert "no range" in project.run("stepback", "--git", "nowhere..HEAD").refusal


def test_fixes_of_different_bugs_are_no_run(project):
    for bug in ("rounding", "login", "paging", "export"):
        project.write(f"{bug}.py", "fixed = True\n")
        project.commit(f"Fix {bug}")
    assert read_history(project.root).attempts == []


def test_the_same_set_up_before_each_run_is_no_attempt(session):
    for _ in range(3):
        session.pytest(A, command="export PYTHONPATH=src && rm -rf build && pytest -k start")
    assert session.outcomes() == ([], False)


def test_a_login_given_to_curl_is_not_kept(session):
    for _ in range(2):
        session.run("curl -u ann:hunter2 -H 'Cookie: sid=hunter3' localhost:8000/cart", "401")
        session.edit()
    (attempt,) = session.history().attempts
    assert "hunter" not in attempt.check


@pytest.mark.parametrize(
    ("prompt", "outcomes"),
    [
        ("Good. Add a test that the same error is raised for None", []),
        ("Now raise the same error for an empty cart", []),
        ("Verify that bad input still fails", []),
        ("Add some logging, it still fails", ["same"]),
        ("test still fails", ["same"]),
        ("make build still fails", ["same"]),
    ],
)
def test_a_request_is_no_verdict(session, prompt, outcomes):
    session.edit()
    session.say(prompt)
    assert session.outcomes() == (outcomes, False)


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ("worked for a minute", "same_failure"),
        ("build succeeded, login hangs", "same_failure"),
        ("compiles and passes lint; the page times out", "same_failure"),
        ("worked at first, and the bug came back", "same_failure"),
        ("Fixed the error", "passed"),
        ("works now, no more timeouts", "passed"),
        ("fixed the hang", "passed"),
    ],
)
def test_a_written_result_passes_only_if_all_of_it_is_good_news(project, result, outcome):
    ran = project.run("attempt", "Raise the limit", "--result", result, "--json")
    assert json.loads(ran.stdout)["outcome"] == outcome


def test_the_lines_of_a_commit_of_many_files_are_not_read(project):
    project.write("cart.py", "total = 1\n")
    project.commit()
    for number, count in enumerate((1, 101, 1), 2):
        for file in range(count):
            project.write(f"cart{file}.py", f"total = {number}\n")
        project.commit("Fix the cart total again")
    attempts = read_history(project.root).attempts
    assert [(len(one.files), len(one.changes)) for one in attempts] == [(1, 1), (101, 0), (1, 1)]
