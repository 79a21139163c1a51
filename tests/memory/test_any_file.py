"""Whatever a memory file or CLAUDE.md holds, it can be read, and what is added to it loses nothing."""

from hypothesis import given, settings
from hypothesis import strategies as st

from stocktake.lifecycle.guidance.section import with_section
from stocktake.memory import entries, markdown
from stocktake.memory.purpose import read_purpose, with_purpose

STARTS = ["", "", "", " ", "    ", "\t", "- ", "  - ", "-", "1. ", "# ", "## ", "## ", "### ", "> "]
TEXTS = [
    "",
    "words",
    "more",
    "[ ] open",
    "[x] done",
    "[SYNC] now",
    "[CLOSED]",
    "Purpose",
    "Next",
    "Blockers:",
]
TEXTS += ["**What:** it", "**Why:**", "**Status:** Deprecated", "2027-01-02 10:00", "(pending)", "[Title]"]
TEXTS += ["```", "````", "~~~", "```verbatim", "<!--", "-->", "<!-- a -->", "---", "#", "\xa0", "\u2028"]
MARKS = ["<!-- stocktake:begin 0 -->", "<!-- stocktake:end -->"]
lines = st.tuples(st.sampled_from(STARTS), st.sampled_from(TEXTS)).map("".join)
files = st.lists(lines, max_size=8).map("\n".join)
seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def words_of(text):
    return [line.strip() for line in text.split("\n") if "words" in line]


@seeded
@given(files)
def test_an_entry_is_read_back_after_any_text(text):
    decision, progress = (
        entries.Decision("New", "Because", when="today"),
        entries.Progress("now", next=["Go"]),
    )
    decisions = entries.read_decisions(markdown.appended(text, decision.markdown()))
    assert (len(decisions), decisions[-1]) == (len(entries.read_decisions(text)) + 1, decision)

    synced = markdown.appended(text, progress.markdown())
    assert [entries.read_progress(part) for part in markdown.sections(synced, 2)][-1] == progress
    assert entries.checkboxes(synced, ticked=False) == entries.checkboxes(text, ticked=False)
    assert len(entries.standing(synced).blockers) == len(entries.standing(text).blockers)
    assert entries.read_notes("path", synced, 2)[-1].title == "[SYNC] now"


@seeded
@given(files)
def test_a_new_purpose_keeps_whatever_stood_there(text):
    for purpose in ("Ship it", None):
        changed = with_purpose(text, purpose, "2030-01-01")
        assert read_purpose(changed) == purpose
        assert words_of(changed) == words_of(text)


@seeded
@given(st.lists(st.one_of(lines, lines, st.sampled_from(MARKS)), max_size=8).map("\n".join))
def test_our_section_keeps_the_users_lines_and_settles(text):
    once = with_section(text, "## Ours\n\nFirst")
    assert with_section(once, "## Ours\n\nFirst") == once
    renewed = with_section(once, "## Ours\n\nSecond")
    assert (renewed.count("Second"), renewed.count("First")) == (1, 0)
    assert words_of(renewed) == words_of(text)
