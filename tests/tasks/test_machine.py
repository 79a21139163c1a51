import json
import os
import shutil
import subprocess
import sys

import pytest


def test_supervised_from_plan_to_archive(work):
    work.plan("a", "b")
    head = work.git("rev-parse", "HEAD")
    for id in ("T1", "T2"):
        assert work.text("next").startswith(f"State: WORKING\nNext: implement {id}")
        assert work("verify")["state"] == "COMPLETE"
        assert "COMPLETE" in work.refusal("next")
        assert "out of order" in work.refusal("commit")
        assert id not in work.done()
        assert work("approve", "--learned", f"about {id}")["state"] == "CHECK_STATUS"
    assert work.git("rev-parse", "HEAD") == head
    summary = work("archive")["summary"]
    assert (summary["done"], summary["learned"]) == (["T1: a", "T2: b"], ["about T1", "about T2"])
    assert "- [x] T2: b" in (work.root / summary["archive"]).read_text()
    assert work("status")["plan"] is None


def test_steps_out_of_order_are_refused(work):
    work.plan("a")
    for step in ("verify", "approve", "commit", "release", "bundle", "archive"):
        assert work.refusal(step).startswith("stocktake: CHECK_STATUS")
    work("next")
    for step in ("next", "approve", "commit"):
        assert work.refusal(step).startswith("stocktake: WORKING (T1)")


def test_a_refusal_gives_the_state_as_json(work):
    def refused(*arguments):
        ran = work.project.run("tasks", *arguments)
        answer = json.loads(ran.stdout)
        assert (ran.returncode, ran.stderr) == (2, f"stocktake: {answer['error']}\n")
        return answer["state"]

    assert refused("next", "--json") == "CHECK_STATUS"
    work.plan("a")
    work("next")
    assert refused("--json", "approve") == "WORKING"
    work.edit("[ ]", "[?]")
    assert refused("--json") == "BLOCKED"


def test_a_criterion_of_the_task_above_is_part_of_the_pass(work):
    work.plan()
    work("add", "whole", "--accept", "Fast")
    work("add", "part", "--under", "T1")
    work("next")
    assert work("verify")["passed"]
    work.edit("Fast", "Fast and small")
    assert "void" in work.refusal("approve")


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        lambda work: work.write("other.py", "x = 2\n"),
        lambda work: work.write("new/file.txt", ""),
        lambda work: (work.root / "other.py").unlink(),
        lambda work: (work.root / "other.py").chmod(0o755),
        lambda work: work.edit("test ! -e broken", "true"),
        lambda work: work.edit("T1: a\n", "T1: a\n  - accept: Twice as fast\n"),
    ],
)
def test_a_later_change_voids_the_pass(work, change, has_git):
    if not has_git:
        shutil.rmtree(work.root / ".git")
    work.plan("a")
    work("next")
    assert work("verify")["passed"]
    change(work)
    assert "void" in work.refusal("approve")
    assert work("status")["state"] == "VERIFY"
    work("verify")
    work("approve")
    assert work.done() == ["T1"]


def test_notes_generated_files_and_a_commit_do_not(work):
    work.plan("a")
    work("next")
    work.write("other.py", "x = 2\n")
    work("verify")
    work("note", "something")
    work("add", "found on the way")
    work.write("__pycache__/other.pyc", "")
    for command in (["sync", "--done", "a"], ["inventory"], ["inventory", "--out", "site"]):
        assert work.project.run(*command).returncode == 0
    work.git("commit", "-qam", "By hand")
    assert work("status")["state"] == "COMPLETE"


def test_a_run_that_edits_the_tree_does_not_count(work):
    work.plan("a", verify="echo 'y = 1' >> other.py")
    work("next")
    for _ in range(3):
        ran = work("verify")
        assert (ran["state"], ran["passed"]) == ("VERIFY", False)


def test_every_command_runs_and_its_output_is_shown(work):
    work(
        "plan",
        "Shop",
        "--verify",
        "printf 'a\\n\\n  b' >&2; exit 3",
        "--verify",
        "sleep 60",
        "--verify",
        "ls",
    )
    work("add", "a")
    work("next")
    ran = work.project.at("sub").run("tasks", "verify", "--timeout", "1")
    assert ran.returncode == 1
    assert "a\n\n  b\n[FAILED, exit status 3]" in ran.stdout
    assert "[FAILED, stopped at the time limit]" in ran.stdout
    assert "shop.py\nsub\n[passed]" in ran.stdout


def test_no_commands_is_no_pass(work):
    work.plan("a")
    work("next")
    work.edit("- `test ! -e broken`", "")
    assert "no command" in work.refusal("verify")


def test_subtasks_dependencies_and_area(work):
    work.plan("whole")
    work("add", "later", "--after", "T1")
    work("add", "one", "--under", "T1")
    work("add", "far", "--under", "T1", "--file", "web/a.py")
    work("add", "Extend db/b.py", "--under", "T1")
    assert "T2 waits for T1" in work.refusal("next", "T2")
    taken = []
    for _ in range(4):
        taken.append(work("next")["task"]["id"])
        work.write("db/a.py", "")
        work("verify")
        work("approve")
    assert taken == ["T3", "T5", "T4", "T2"]
    assert len(work.done()) == 5


def test_two_agents_never_claim_one_task(work):
    work.plan("a", "b")
    work.project.commit()
    for name in ("second", "third"):
        work.git("worktree", "add", "-q", f"../{name}")
    command = [sys.executable, "-m", "stocktake", "tasks", "next", "--json"]
    folders = [work.root, work.root, work.root.parent / "second", work.root.parent / "third"]
    agents = [
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, env=os.environ) for folder in folders
    ]
    answers = [json.loads(agent.communicate()[0] or "{}") for agent in agents]
    assert sorted(answer["task"]["id"] for answer in answers if answer.get("task")) == ["T1", "T2"]
    left_out = next(answer for answer in answers if answer.get("state") == "BLOCKED")
    assert "is claimed in" in left_out["waiting"]["T1"]


def test_a_task_done_in_another_worktree_is_not_taken_again(work):
    work.plan("a", "b")
    work.project.commit()
    work.git("worktree", "add", "-q", "../second")
    for step in ("next", "verify", "approve"):
        work(step)
    assert work.at("../second")("next")["task"]["id"] == "T2"


@pytest.mark.parametrize(
    ("command", "asks"),
    [
        ("stocktake tasks approve", True),
        ("cd sub && python -m stocktake tasks --json approve --commit", True),
        ("stocktake tasks verify && stocktake tasks approve", True),
        ("stocktake tasks auto", True),
        ("sed -i 's/\\[ \\]/[x]/' session-context/CLAUDE-tasks.md", True),
        ("cat session-context/CLAUDE-tasks.md", False),
        ("stocktake tasks add approve the design", False),
        ("stocktake tasks next", False),
    ],
)
def test_the_client_is_told_to_ask(work, command, asks):
    answer = work.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert (answer and answer["hookSpecificOutput"]["permissionDecision"]) == ("ask" if asks else None)


def test_an_edit_that_ticks_is_asked_about(work):
    work.plan("a")

    def answer(tool, **given):
        return work.hook("PreToolUse", tool_name=tool, tool_input={"file_path": str(work.file), **given})

    assert answer("Edit", old_string=" ] T1", new_string="X] T1")
    assert answer("Write", content="- [x] T1: a\n")
    assert not answer("Edit", old_string="T1: a", new_string="T1: better words")
