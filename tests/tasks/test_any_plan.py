"""Whatever people make of a plan, it is read or refused, and an edit changes only what it is meant to."""

from hypothesis import given, settings
from hypothesis import strategies as st

from stocktake.memory.plan import edits
from stocktake.memory.plan.reading import parse
from stocktake.workspace.diagnostics import BadInput

INDENTS = ["", "", "", " ", "  ", "  ", "   ", "    ", "      ", "\t", "\xa0"]
BULLETS = ["- ", "- ", "* ", "1. ", "-", "-   ", ""]
ITEMS = ["[ ] a", "[ ] b", "[x] c", "[ ] T1: d", "[X] **T2** e", "[]", "[ ]", "[ ] T3", "[ ]f", "", "note"]
ITEMS += ["after: T1", "after: T1,", "T2", "accept: g", "accept:", "files: h.py", "learned: i", "`true`"]
OTHERS = ["", "", "# Plan: P", "## Tasks", "### Tasks", "### Part", "## Log", "## Verification", "---"]
OTHERS += ["```", "  ```", "<!--", "-->", "<!-- a -->", "> quote"]
items = st.tuples(*map(st.sampled_from, (INDENTS, BULLETS, ITEMS))).map("".join)
plans = st.lists(st.one_of(items, items, st.sampled_from(OTHERS)), max_size=9).map("\n".join)
seeded = settings(max_examples=200, deadline=None, derandomize=True, database=None)


def meaning(text):
    plan = parse(text)
    tasks = {
        id: (task.text, task.done, task.parent and task.parent.id, list(task.after), task.accept, task.files)
        for id, task in plan.tasks.items()
    }
    return plan.commands, tasks


def keeps_every_line(before, after):
    remaining = iter(after.split("\n"))
    return all(line in remaining for line in before.split("\n") if line.strip())


@seeded
@given(plans, st.integers(0, 5))
def test_an_edit_changes_nothing_else(written, choice):
    try:
        commands, tasks = meaning(written)
    except BadInput as error:
        assert str(error).startswith("session-context/CLAUDE-tasks.md:")
        return
    text = edits.numbered(written)
    assert meaning(text) == (commands, tasks)
    plan = parse(text)
    chosen = plan.open[choice].id if choice < len(plan.open) else None

    try:
        added = edits.with_task(text, edits.NewTask("new", under=chosen, accept=["works"]))
    except BadInput as error:  # it would have been read as one more criterion
        assert "Indent it evenly" in str(error) and "accept:\n" in f"{text}\n"
    else:
        new = {f"T{plan.highest + 1}": ("new", False, chosen, [], ["works"], [])}
        assert meaning(added) == (commands, tasks | new)
        assert keeps_every_line(text, added)

    logged = edits.with_log(text, ["now", "learned: this"])
    assert meaning(logged) == (commands, tasks) and parse(logged).learned[-1] == "this"
    assert keeps_every_line(text, logged)

    if chosen and not plan.waits_for(plan.tasks[chosen]):
        ticked = meaning(edits.with_tick(text, chosen, ["now"]))[1]
        changed = {id for id in tasks | ticked if tasks.get(id) != ticked.get(id)}
        assert ticked[chosen][1] and changed <= {task.id for task in plan.tasks[chosen].lineage}
