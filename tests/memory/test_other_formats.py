"""Memory that other tools wrote, and our own files as this release writes them."""

import hashlib
import json

from stocktake.memory import preferences, snapshots
from stocktake.memory.bank import ACTIVE, DECISIONS, PATTERNS, PURPOSE, TROUBLESHOOTING, Bank
from stocktake.memory.entries import Decision, Progress

ATLAS = {
    PURPOSE: "# Soul Purpose\n\nShip it\n\n---\n\n## [CLOSED] — 2026-01-02\n\n(pending)\n",
    ACTIVE: """
        # Active Context

        ## Progress
        - [ ] [Task 1]
        - [X] Header
        - [ ] Body

        ## Next Session
        [Where to pick up next time]

        - Footer

        ## [SYNC] 09:00 01/02/26
        **Next steps:**
        - Stale

        ## [CHECKPOINT] 10:00:30 01/02/26
        ### Paused
        **Accomplished this session:**
        - Lexer

        **Blockers/Decisions pending:**
        - Which licence?
        """,
    DECISIONS: """
        # Architecture Decisions

        ## [Decision Title]
        **Date**: [DATE]

        ## Storage
        **Status**: Accepted
        ### Decision
        Keep SQLite.
        ### Rationale
        One file.

        ## 10:00 01/02/26
        No new decisions this session.

        ## 10:30 01/02/26
        Two more:

        1. **Tabs**: always

        2. No globals

        ## 11:00 01/02/26
        ### REASON
        - Who: Test
        - What: Drop Redis
        - Why: Unused
        """,
    PATTERNS: "# Code Patterns & Conventions\n",
    TROUBLESHOOTING: "# Troubleshooting Guide\n",
}
LOG = """
    ## Pinned decisions
    <!-- sc: pins -->
    - Keep SQLite _(2026-02-01T10:00:00.000Z)_

    - Two lines
    of text _(2026-02-02T10:00:00.000Z)_
    - Typed by hand
    ---
    ## Session — 2026-02-03T10:00:00.000Z | branch: main
    **Narrative:**
    **Status:** Halfway through the lexer
    """


def test_an_atlas_folder_opens_as_it_is(project, ask, contents):
    for name, text in ATLAS.items():
        project.write(f"session-context/{name}", text)
    project.write("CLAUDE.md", "## Ralph Loop\n**Mode**: Skip\n**Intensity**: Long\n")
    before = contents()
    project.write("session-context/CLAUDE-capability-inventory.md", "# Written by a model\n")

    started = ask("start")

    assert before.items() <= contents().items()
    assert b"# Written by a model\n" in contents().values()
    assert (started["mode"], started["purpose"], started["would_change"]) == (
        "reconcile",
        "Ship it",
        ["CLAUDE.md"],
    )
    assert (started["open_tasks"], started["blockers"]) == (["Footer", "Body"], ["Which licence?"])
    assert (started["loop"], started["intensity"]) == ("skip", "long")
    decisions = [(each.text, each.why) for each in Bank(project.root).decisions()]
    assert decisions == [
        ("Drop Redis", "Unused"),
        ("No globals", ""),
        ("**Tabs**: always", ""),
        ("Storage: Keep SQLite.", "One file."),
    ]
    assert ask("start", "--loop", "manual")["changed"] == ["CLAUDE.md"]


def test_session_files_are_offered_imported_once_and_left_alone(bank, project, ask):
    key = hashlib.sha1(str(project.root.resolve()).encode()).hexdigest()[:12]
    store = {
        "pinned": [{"text": "Drop Redis", "timestamp": "2026-01-01T00:00:00.000Z"}],
        "sessions": [{"timestamp": "2026-01-01T00:00:00.000Z", "status": "Began", "blockers": "None"}],
    }
    originals = [
        project.write(".claude/session.md", LOG, newline="\r\n"),
        project.write(f"../home/.sc/sessions/{key}.json", json.dumps(store)),
        project.write(
            ".claude/handoff/session_handoff_20260204_101500.md", "## Context for Next Session\nZebra\n"
        ),
    ]
    before = [path.read_bytes() for path in originals]
    assert (len(ask("start")["importable"]), bank.decisions()) == (3, [])

    assert len(ask("start", "--import")["imported"]) == 3

    again = ask("start", "--import")
    assert again["importable"] == again["imported"] == []
    assert [d.text for d in bank.decisions()] == [
        "Drop Redis",
        "Typed by hand",
        "Two lines\nof text",
        "Keep SQLite",
    ]
    notes = [snapshot.notes[0] for snapshot in snapshots.recent(project.root)]
    assert notes == ["Zebra", "**Status:** Halfway through the lexer", "Began\nBlockers: None"]
    assert ask("recall", "lexer")["matches"]
    assert [path.read_bytes() for path in originals] == before


def test_a_task_cursor_is_no_session_log_and_junk_is_named(bank, project, ask):
    project.write(".claude/session.md", "**Current:** Task 2\n**Status:** in progress\n")
    assert ask("start")["importable"] == []
    project.write(".claude/session.md", b"\x00junk")
    assert ".claude/session.md was not imported" in ask("start", "--import")["notes"][0]


def test_the_first_formats_stay_readable(project):
    for name, text in {
        PURPOSE: "# Soul Purpose\n\n```verbatim\nOne\n---\n```\n",
        ACTIVE: "## [SYNC] 2027-01-02 10:00 UTC\n\n**Branch:** main\n\n**Next steps:**\n- \\[x] a\n    b\n",
        DECISIONS: "## Keep…\n\n- **What:** Keep\n    it\n- **Why:** Simple\n- **When:** today\n",
        "preferences.json": '{"schema": 1, "loop": "automatic", "intensity": "small"}',
        "baseline.json": '{"schema": 1, "commit": null, "findings": ["tool demo/run"]}',
    }.items():
        project.write(f"session-context/{name}", text)
    bank = Bank(project.root)

    assert bank.purpose() == "One\n---"
    assert list(bank.progress()) == [Progress("2027-01-02 10:00 UTC", "main", next=["[x] a\nb"])]
    assert bank.decisions() == [Decision("Keep\nit", "Simple", when="today")]
    assert preferences.preferences(bank)[0].loop == "automatic"
    assert preferences.baseline(bank).findings == ["tool demo/run"]


def test_a_team_that_commits_every_memory_file_is_not_overruled(project, ask):
    project.write(f"session-context/{PURPOSE}", "Ship it")
    project.write("session-context/.gitignore", "!CLAUDE-*.md\n")
    project.commit()

    assert "session-context/.gitignore" in ask("start", "--dry-run")["would_change"]
    assert "session-context/.gitignore" in ask("start")["changed"]
    assert ACTIVE in project.git("status", "--porcelain")
