from pathlib import Path

import pytest

FORMAT_1 = (Path(__file__).parent / "fixtures" / "format-1.md").read_text()
HEAD = "# Shop\n## Verification\n- `true`\n## Tasks\n"


def test_the_first_format_opens(work):
    work.write(work.file, FORMAT_1)
    status = work("status")
    assert (status["plan"], status["commands"]) == ("Importer", ["python -m pytest -q", 'test -n "`ls`"'])
    assert [(t["id"], t["done"], t["parent"], t["after"]) for t in status["tasks"]] == [
        ("T1", True, None, []),
        ("T2", False, None, ["T1"]),
        ("T3", False, "T2", []),
        ("T4", False, "T2", ["T3"]),
    ]
    assert status["tasks"][0]["accept"] == ["Quoted commas survive"]
    assert "Excel writes a byte-order mark" in work.text("next")


def test_the_first_position_opens(work):
    work.write(work.file, FORMAT_1)
    claim = '{"task": "T3", "text": "Write the schema", "state": "VERIFY", "theirs": {"a.py": ""}}'
    position = f'{{"schema": 1, "plan": "Importer", "autonomous": true, "claim": {claim}}}'
    work.write(".git/stocktake/main/tasks/position.json", position)
    status = work("status")
    assert (status["state"], status["task"]["id"], status["mode"]) == ("VERIFY", "T3", "autonomous")


def test_the_commands_write_that_format(work):
    work("plan", "Importer", "--verify", "python -m pytest -q", "--verify", 'test -n "`ls`"')
    work("add", "Read", "CSV", "files", "--accept", "Quoted commas survive", "--file", "src/reader.py")
    work("add", "Store the rows", "--after", "1")
    work("add", "Write the schema", "--under", "t2")
    work("add", "Insert in batches", "--under", "T2", "--after", "T3")
    assert work.file.read_text() == FORMAT_1.replace("[x]", "[ ]").partition("\n- 2027")[0]


def test_a_hand_edited_plan_reads_the_same_and_keeps_its_text(work):
    work.write(work.file, FORMAT_1)
    clean = [{**task, "line": 0} for task in work("status")["tasks"]]
    edited = (
        FORMAT_1.replace("- ", "* ")
        .replace("[x] T1:", "[X] **T1**:")
        .replace("## Verification", "## VERIFICATION")
        .replace("* [ ] T2", "\nAfter: lunch.  \n\n```\n- [ ] T9: an example\n```\n\n*   [ ] T2")
        .replace("after: T3", "**Depends on:** t3")
    )
    work.write(work.file, b"\xef\xbb\xbf" + edited.replace("\n", "\r\n").encode())
    assert [{**task, "line": 0} for task in work("status")["tasks"]] == clean
    before = work.file.read_bytes()
    work("add", "More")
    assert work.file.read_bytes().replace(b"- [ ] T5: More\r\n", b"") == before


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        ("- [ ] T1: a\n  - after: T7\n", ":6: T1 comes after T7, an unknown id"),
        ("- [ ] T1: a\n  - after: T2\n- [ ] T2: b\n  - after: T1\n", "T2 waits for T1 (line 8)"),
        ("- [ ] T1: a\n  - after: T1\n", ":6: a dependency cycle"),
        ("- [ ] T1: a\n  - [ ] T2: b\n    - after: T1\n", "T2 waits for T1 (line 7)"),
        ("- [ ] T1: a\n- [ ] T1: b\n", ":6: T1 is also on line 5"),
        ("- [~] T1: a\n", ":5: [~] is neither"),
        ("## Verification\n- run the tests\n", ":6: write each verification command"),
        ("## Verification\n```\npytest\n```\n", ":6: write each verification command"),
        ("- [x] T1: a\n```\n- [ ] T2: b\n", ":6: a fence or a comment is never closed"),
        ("<<<<<<< ours\n", "conflict markers from line 5"),
        ("<!-- stocktake plan, format 2 -->\n", "later release"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(work, tasks, said):
    work.write(work.file, HEAD + tasks)
    assert said in work.refusal("next")
    assert said in work.refusal("add", "More")
    assert work.file.read_text() == HEAD + tasks


def test_a_task_written_without_an_id_gets_one_that_lasts(work):
    work.write(work.file, HEAD + "- [ ] first\n- [x] T4: old\n- [a link](x)")
    assert work("next")["task"]["id"] == "T5"
    work.edit("- [ ] T5", "- [ ] earlier\n- [ ] T5")
    assert work("status")["task"]["text"] == "first"
    assert work("add", "last")["added"] == ["T7"]


@pytest.mark.parametrize("text", ["[x] T9: done --force", "a\n## Log\n- [x] b", "<!-- a", "after: T3", "`é`"])
def test_text_stays_text(work, text):
    work.plan(text, "second")
    assert [(t["text"], t["done"]) for t in work("status")["tasks"]] == [
        (" ".join(text.split()), False),
        ("second", False),
    ]


def test_bad_additions_and_a_second_plan_are_refused(work):
    assert "tasks plan" in work.refusal("add", "early")
    work.plan("a")
    before = work.file.read_bytes()
    assert "no task T9" in work.refusal("add", "b", "--after", "T9")
    assert "cycle" in work.refusal("add", "b", "--under", "T1", "--after", "T1")
    assert "empty" in work.refusal("add", " ")
    assert "holds a plan" in work.refusal("plan", "Other", "--verify", "true")
    assert work.file.read_bytes() == before


def test_unquoted_text_keeps_words_that_look_like_options(work):
    work.plan("First")
    work("add", *["Make", "--json", "and", "--limit", "3", "agree"], "--after", "T1")
    work("note", "the", "--json", "flag", "is", "new")
    work("next")
    assert work("block", "no", "--json", "--help", "yet")["state"] == "BLOCKED"
    assert "- [ ] T2: Make --json and --limit 3 agree\n  - after: T1\n" in work.file.read_text()
    assert "learned: the --json flag is new\n" in work.file.read_text()
    assert "no --json --help yet" in work.text("status")


def test_a_stray_verification_command_does_not_become_part_of_the_name(work):
    assert "'false' is part of neither" in work.refusal("plan", "Shop", "--verify", "true", "false")
    assert not work.file.exists()
    work("plan", "--verify", "true", "The", "shop")
    assert work.file.read_text().startswith("# Plan: The shop\n")


def test_a_second_command_in_one_item_is_not_passed_over(work):
    work.plan("First", verify="true")
    work.edit("`true`", "`true` (needs `make`)")
    assert work("next")["state"] == "WORKING"
    work.edit("(needs `make`)", "and `false`")
    assert "md:7: give each verification command" in work.refusal("verify")


def test_a_task_added_at_the_files_end_is_not_passed_over(work):
    work.plan("First")
    work.edit("## Log\n", "## Log\n- [ ] Second\n")
    assert "md:14: an open task in the log" in work.refusal("status")


def test_wrapped_lines_and_a_missing_space_lose_nothing(work):
    work.write(
        work.file,
        HEAD + "- [x] T1: a\n-[x] T2: b\n- [ ] T3: Store\n  the rows\n  - accept: Fast\n    and small\n"
        "  - after: T1,\n    T2\n    since they come first\n\n  A note.\n",
    )
    task = work("next")["task"]
    assert (task["text"], task["accept"], task["after"]) == (
        "Store the rows",
        ["Fast and small"],
        ["T1", "T2"],
    )


@pytest.mark.parametrize("below", ["- a note\n", "```\nan example\n```\n", "  ## Later\n"])
def test_a_subtask_goes_before_what_follows_its_task(work, below):
    work.write(work.file, f"{HEAD}- [ ] T1: a\n{below}")
    work("add", "b", "--under", "T1")
    assert work.file.read_text() == f"{HEAD}- [ ] T1: a\n  - [ ] T2: b\n{below}"
