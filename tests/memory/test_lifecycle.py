"""Syncing, closing, the checkpoint, and finding it all again."""

from stocktake.lifecycle.close import write_purpose
from stocktake.memory.bank import ACTIVE, DECISIONS, PATTERNS, PURPOSE, TROUBLESHOOTING, template


def test_ten_syncs_read_newest_first(bank, project, ask):
    for number in range(10):
        ask("sync", "--done", f"Step {number}")
    assert [entry.done for entry in bank.progress()] == [[f"Step {n}"] for n in reversed(range(10))]
    assert (bank.current().branch, len(bank.current().commit)) == ("main", 12)
    assert "Done: Step 9" in project.run("start").stdout


def test_a_full_sync_lists_unconfirmed_claims_until_they_are_judged(bank, project, ask):
    project.write("README.md", "# Demo\n\n## Security\n\n- Passwords are hashed with bcrypt.\n")
    (claim,) = ask("sync", "--full")["claims"]
    assert claim["id"] in project.run("sync", "--full").stdout
    ask("confirm", claim["id"], "--code", "src/store.py::save_row", "--agent")
    assert ask("sync", "--full")["claims"] == []


def test_progress_is_saved_even_if_the_inventory_fails(bank, project):
    project.write("stocktake.toml", "nonsense")
    assert "stocktake.toml" in project.run("sync", "--full", "--done", "Header").refusal
    assert bank.current().done == ["Header"]


def test_closing_harvests_and_archives_both_whole(bank, project, ask):
    notes = "## Decisions\n- Keep SQLite\n\n## Notes\n- Pattern: one writer\n"
    notes += "- **Fix:** close the cursor\n- Idle\n\n**Next:**\n- Fix: to come\n"
    active = project.write(
        f"session-context/{ACTIVE}", notes + "- [ ] Left over\n", newline="\r\n"
    ).read_bytes()

    closed = ask("purpose", "close")

    assert (project.root / closed["archive"]).read_bytes() == active
    assert closed["harvested"] == {DECISIONS: 1, PATTERNS: 1, TROUBLESHOOTING: 1}
    assert closed["left_open"] == ["Fix: to come", "Left over"]
    assert [decision.text for decision in bank.decisions()] == ["Keep SQLite"]
    assert "**Solution:** close the cursor" in bank.text(TROUBLESHOOTING)
    assert (bank.purpose(), bank.text(ACTIVE)) == (None, template(ACTIVE))
    assert "none to close" in project.run("purpose", "close").refusal
    assert ask("recall", "idle")["matches"][0]["path"] == closed["archive"]


def test_closed_purposes_are_kept_newest_first_with_no_placeholder(bank, ask):
    ask("purpose", "close")
    ask("purpose", "set", "Second")
    ask("purpose", "set", "Third")
    kept = [line for line in bank.text(PURPOSE).splitlines() if line and line[0] not in "#-"]
    assert kept == ["Third", "Second", "Ship the importer"]


def test_a_checkpoint_keeps_what_is_still_open(bank, ask):
    ask("sync", "--done", "Oldest thing", "--done", "Decision: keep SQLite")
    ask("sync", "--done", "Second")
    bank.update(ACTIVE, lambda text: text + "\n- [ ] By hand\n\n## Mine\nA note.\n")
    ask("sync", "--next", "Current")
    assert ask("save")["archive"] is None
    for _ in range(20):
        ask("sync")

    archive = ask("save")["archive"]

    assert bank.open_tasks() == ["Current", "By hand"]
    assert len(list(bank.progress())) == 7 and "A note." in bank.text(ACTIVE)
    assert [decision.text for decision in bank.decisions()] == ["keep SQLite"]
    assert [match["path"] for match in ask("recall", "oldest")["matches"]] == [archive]


def test_recall_matches_word_forms_and_says_when_words_are_missing(bank, ask):
    ask("decide", "Retry failed downloads", "--why", "Größe")
    ask("decide", "Log downloads")
    assert [m["title"] for m in ask("recall", "why do we retry a download?")["matches"]] == [
        "Retry failed downloads"
    ]
    assert len(ask("recall", "GRÖSSE")["matches"]) == 1
    assert ask("recall", "downloading", "zebra")["missing_words"]
    assert ask("recall", "zebra")["matches"] == []


def test_the_research_brief_has_related_decisions_and_fixes(bank, project, ask):
    ask("decide", "Writes stay synchronous", "--why", "save_row must not lose rows")
    ask("decide", "Use tabs")
    bank.update(DECISIONS, lambda text: text + "\n## Batch save_row\n**Status**: Deprecated\n")
    bank.update(TROUBLESHOOTING, lambda text: text + "\n### Locked\n**Solution**: close it in store.py\n")

    memory = ask("research", "src/store.py")["memory"]

    assert [note["text"] for note in memory["decisions"]] == [
        "Writes stay synchronous — save_row must not lose rows"
    ]
    assert "**past fix** Locked — close it in store.py" in project.run("research", "save_row").stdout
    assert len(ask("research", "make writes synchronous")["memory"]["decisions"]) == 1
    assert ask("research", "zebra")["memory"]["decisions"] == []


def test_a_fix_that_is_only_a_code_block_is_found(bank, ask):
    bank.update(
        TROUBLESHOOTING, lambda text: text + "\n### Locked\n**Solution**:\n```\nsave_row(None)\n```\n"
    )
    assert "save_row(None)" in ask("research", "save_row")["memory"]["fixes"][0]["text"]
    assert ask("recall", "save_row")["matches"][0]["excerpt"] == "save_row(None)"


def test_a_start_that_lost_a_race_replaces_no_purpose(bank):
    write_purpose(bank, "Latecomer", instead_of=None)
    assert bank.purpose() == "Ship the importer"
