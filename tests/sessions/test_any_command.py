"""A fault in the guard would let a call through unasked, since a hook never fails."""

from hypothesis import given, settings
from hypothesis import strategies as st

from stocktake.interfaces.hook_guard import question

PIECES = [" ", " ", "\n", ";", "&&", "|", "(", ")", "$(", "`", "'", '"', "\\", "<", ">", "<<E", "E", "#", "="]
PIECES += ["stocktake ", "tasks ", "git rm ", "rm ", "sh -c ", "xargs ", "tee ", "cd ", "-h", "$X", "{", "}"]
PIECES += ["session-context/", "CLAUDE-tasks.md"]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_nothing_that_follows_hides_a_guarded_command(rest):
    assert question(None, "Bash", {"command": f"stocktake tasks approve\n{rest}"})
