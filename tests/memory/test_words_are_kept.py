"""Whatever a user types or saves is read back whole."""

import codecs
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stocktake.memory import entries, markdown
from stocktake.memory.bank import ACTIVE, DECISIONS, FILES, PURPOSE, storable
from stocktake.memory.purpose import read_purpose, with_purpose

AWKWARD = [
    "Split on --- and keep [CLOSED] and [x] as text",
    "First\n---\n## [CLOSED] — 2020-01-01\n- [ ] not a task\n\nLast",
    "[x] looks ticked",
    "[draft]",
    "---",
    "# Use C #",
    "```\nnever closed",
    "<!-- never closed",
    "a\n<<<<<<< ours\n=======\n>>>>>>> theirs",
    '**Why:** it\'s "quoted", $HOME `and` 日本語',
    "word " * 60 + "end",
]
PIECES = ["\n", "\n\n", " ", "    ", "\t", "---", "```", "~~~", "## ", "#", "- ", "1. ", "[x]", "[ ] ", "\\"]
PIECES += [
    "<!--",
    "-->",
    "**Why:**",
    "Next:",
    "[CLOSED]",
    "[SYNC]",
    "word",
    "(pending)",
    "12:30 01/02/26",
    "*",
    "-",
    "[] ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join).map(storable).filter(bool)


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_is_read_back_whole(bank, ask, text):
    ask("purpose", "set", text)
    ask("decide", text, "--why", text)
    ask("sync", "--next", text)
    ask("decide", "After")

    assert bank.purpose() == text
    assert [(each.text, each.why) for each in bank.decisions()] == [("After", ""), (text, text)]
    assert bank.open_tasks() == [text]
    assert bank.damage() == {}


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(texts, texts)
def test_any_text_survives_each_format(first, second):
    purposes = with_purpose(with_purpose("", first, "2030-01-01"), second, "2030-01-02")
    assert read_purpose(purposes) == second
    assert first in purposes

    decisions = [entries.Decision(first, second, when="today"), entries.Decision(second, when="today")]
    written = markdown.appended(markdown.appended("# D\n", decisions[0].markdown()), decisions[1].markdown())
    assert entries.read_decisions(written) == decisions

    entry = entries.Progress("today", done=[first, second], blockers=[first])
    assert entries.read_progress(markdown.sections(entry.markdown(), 2)[-1]) == entry
    assert entries.checkboxes(entry.markdown(), ticked=False) == []


def test_a_decision_typed_without_quotes(bank, project):
    project.run("decide", "Never", "push", "--force", "or", "rm", "-rf", "-h", "--why", "It loses work")
    assert [(d.text, d.why) for d in bank.decisions()] == [
        ("Never push --force or rm -rf -h", "It loses work")
    ]


def test_text_from_standard_input(bank, project, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("It's “ours”\r\nfor good\r\n".encode())))
    project.run("decide", "-")
    assert bank.decisions()[0].text == "It's “ours”\nfor good"


def test_research_reads_standard_input_too(bank, ask, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"save_row's rows\n")))
    assert ask("research", "-")["query"] == "save_row's rows"


@pytest.mark.parametrize(
    "command", [("decide", " "), ("purpose", "set"), ("recall", ""), ("start", "--purpose", "")]
)
def test_empty_text_is_refused(bank, project, contents, command):
    before = contents()
    assert project.run(*command).refusal
    assert contents() == before


def test_a_decision_is_pinned_once_with_who_and_where(bank, project):
    for _ in range(2):
        project.run("decide", "Keep SQLite", "--who", "Test")
    (decision,) = bank.decisions()
    assert decision.who == "Test"
    assert f"on main, at {project.git('rev-parse', '--short=12', 'HEAD')}" in decision.when


def test_crlf_and_a_byte_order_mark_are_kept(bank, project, ask):
    paths = [*(bank.folder / name for name in FILES), project.root / "CLAUDE.md"]
    for path in paths:
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))

    ask("decide", "Drop Redis")
    ask("sync", "--next", "Parse it")
    started = ask("start")

    assert (started["purpose"], started["open_tasks"]) == ("Ship the importer", ["Parse it"])
    assert started["changed"] == []
    assert [decision.text for decision in bank.decisions()] == ["Drop Redis"]
    for content in (path.read_bytes() for path in paths):
        assert content.startswith(codecs.BOM_UTF8)
        assert content.count(b"\n") == content.count(b"\r\n")


@pytest.mark.parametrize(
    ("opening", "closing"), [("~~~", "~~~"), ("````\n```", "````"), ("```", ""), ("<!--", "")]
)
def test_a_heading_in_a_fence_is_no_entry(bank, project, ask, contents, opening, closing):
    project.write(f"session-context/{DECISIONS}", f"## Real\n{opening}\n## Example\n{closing}\n")
    project.write(f"session-context/{ACTIVE}", f"# A\n{opening}\n- [ ] Example\n{closing}\n")
    project.write("CLAUDE.md", f"{opening}\n## Project map and memory\n{closing}\n")

    ask("decide", "New")
    ask("start")
    once = contents()
    ask("start")

    assert [decision.text for decision in bank.decisions()] == ["New", "Real"]
    assert bank.open_tasks() == []
    assert once["CLAUDE.md"].count(b"stocktake:begin") == 1
    assert contents() == once


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b"\x00\x01junk", "binary"),
        (b"\xff\xd8junk", "not UTF-8"),
        (b"", "empty"),
        (b"# D\n<<<<<<< HEAD\n## Mine\n=======\n## Yours\n>>>>>>> other\n", "conflict markers from line 2"),
    ],
)
def test_a_damaged_file_is_named_and_kept(bank, project, ask, content, fault):
    path = project.write(f"session-context/{DECISIONS}", content)

    started = ask("start")

    (damaged,) = started["damaged"]
    assert fault in damaged["fault"]
    assert damaged["cure"].startswith("git has a sound copy")
    assert started["assessment"]["verdict"] == "uncertain"
    assert fault in project.run("decide", "More").refusal
    assert fault in project.run("purpose", "close").refusal
    assert ask("recall", "anything")["damaged"] == [DECISIONS]
    assert path.read_bytes() == content


def test_repair_restores_the_last_sound_copy_and_archives_the_junk(bank, project, ask):
    ask("decide", "Keep SQLite")
    project.commit()
    project.write(f"session-context/{DECISIONS}", b"\x00junk")
    project.commit()
    conflict = project.write(f"session-context/{PURPOSE}", b"<<<<<<< a\nMine\n=======\nYours\n>>>>>>> b\n")

    ask("start", "--repair")

    assert [decision.text for decision in bank.decisions()] == ["Keep SQLite"]
    assert [path.read_bytes() for path in bank.folder.glob(f"archive/*{DECISIONS}")] == [b"\x00junk"]
    assert b"Yours" in conflict.read_bytes()


def test_a_deleted_file_comes_back_from_git(bank, project, ask):
    (bank.folder / PURPOSE).unlink()
    assert ask("start")["purpose"] == "Ship the importer"


def test_a_link_out_of_the_project_is_neither_read_nor_written(bank, project):
    outside = project.write("../elsewhere.md", "## Private\n")
    (bank.folder / DECISIONS).unlink()
    (bank.folder / DECISIONS).symlink_to(outside)

    assert "not a plain file inside the project" in project.run("decide", "More").refusal
    assert bank.decisions() == []
    assert outside.read_text() == "## Private\n"


def test_a_token_is_redacted_before_it_is_written(bank, project, contents):
    token = "ghp_" + "A1b2C3d4" * 4
    for command in (("purpose", "set"), ("decide",), ("sync", "--done")):
        assert "stored as [redacted]" in project.run(*command, f"Log in with {token}").stdout
    assert not any(token.encode() in content for content in contents().values())


@pytest.mark.parametrize(
    "text",
    [
        "Always pass --json to the CLI",
        "Run npm test -- --watch",
        "Explain --why in reviews",
        "Give every script a --help flag",
        "Always give --who",
    ],
)
def test_our_own_options_inside_unquoted_text_are_text(project, text):
    project.run("start", "--purpose", "Ship")
    decided = json.loads(project.run("decide", "--json", "--why", "Habit", *text.split()).stdout)["decision"]
    assert (decided["text"], decided["why"]) == (text, "Habit")
    assert json.loads(project.run("purpose", "set", "--json", *text.split()).stdout)["purpose"] == text


@pytest.mark.parametrize(
    "command", ["decide", "purpose", "purpose set", "recall", "tasks add", "tasks note", "tasks block"]
)
def test_a_lone_h_asks_for_help(project, contents, command):
    for flags in (["-h"], ["--json", "-h"]):
        assert project.run(*command.split(), *flags).stdout.startswith("Usage: stocktake")
    assert contents() == {}


def test_an_unknown_option_alone_is_text_only_after_two_dashes(bank, project):
    assert "--dry-run is no option" in project.run("purpose", "set", "--dry-run").refusal
    assert bank.purpose() == "Ship the importer"
    project.run("decide", "--", "-h")
    project.run("decide", "--force", "is", "banned")
    assert [decision.text for decision in bank.decisions()] == ["--force is banned", "-h"]
    assert "is banned" in project.run("recall", "--force").stdout


@pytest.mark.parametrize("box", ["- [ ] ", "-\xa0[\xa0]\xa0", "- [] ", "-[ ] ", "1) [  ] "])
def test_a_checkbox_as_people_type_it(bank, project, box):
    project.write(f"session-context/{ACTIVE}", f"# A\n{box}Open\n- [ X] Done\n## In\xa0progress\n- Begun\n")
    assert bank.open_tasks() == ["Begun", "Open"]


@pytest.mark.parametrize(
    ("written", "is_named"), [('{"loop": " SKIP "}', False), ('{"loop": "skip",}', True), ("\0", True)]
)
def test_a_wish_to_skip_the_loop_is_never_overlooked(bank, project, ask, monkeypatch, written, is_named):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    project.write("session-context/preferences.json", written)
    ask("tasks", "plan", "Shop", "--verify", "true")
    for answer, loop in ((ask("start"), "skip"), (ask("tasks", "auto"), None)):
        assert (answer["loop"], "preferences.json" in "".join(answer["notes"])) == (loop, is_named)
