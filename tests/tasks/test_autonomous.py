import shutil
import sys

import pytest

from stocktake.lifecycle.tasks.committing import Checkout

PLAN = "session-context/CLAUDE-tasks.md"


def begin(work, *tasks, **plan):
    work.plan(*tasks, **plan)
    work("auto")
    work("next")


def finish(work, *flags):
    assert work("verify")["state"] == "AWAITING_COMMIT"
    return work("commit", *flags)


def committed(work):
    return work.git("show", "--name-only", "--no-renames", "--format=").split("\n")


def change(work, number):
    file = work.root / "shop.py"
    file.write_text(file.read_text().replace(f"line_{number} = {number}\n", f"line_{number} = 'new'\n"))


def added(work, *arguments):
    return [
        line[1:].split()[0]
        for line in work.git(*arguments, "--", "shop.py").split("\n")
        if line[:5] == "+line"
    ]


def test_each_task_is_one_commit_and_the_last_archives(work):
    begin(work, "a", "b", verify="date > report.txt; mkdir -p __pycache__; touch __pycache__/x")
    work.write("a [1].py", "a = 1\n")
    (work.root / "other.py").unlink()
    finish(work)
    assert committed(work) == ["a [1].py", "other.py", PLAN]
    work("next")
    work.write("b.py", "b = 1\n")
    archive = finish(work, "-m", "Add b")["summary"]["archive"]
    assert committed(work) == ["b.py", PLAN, archive]
    assert work.git("log", "--format=%s").split("\n") == ["Add b", "a", "Change"]
    assert work.git("status", "--porcelain") == "?? __pycache__/\n?? report.txt"
    assert work("plan", "Shop", "--verify", "true")["mode"] == "supervised"


def test_what_the_user_had_stays_as_it_was(work):
    change(work, 1)
    work.write("staged.py", "s = 1\n")
    work.git("add", "shop.py", "staged.py")
    change(work, 8)
    work.write("other.py", "x = 'mine'\n")
    work.write("notes.txt", "mine\n")
    before = work.git("status", "--porcelain")
    begin(work, "a", "b")
    change(work, 17)
    finish(work)
    assert committed(work) == [PLAN, "shop.py"]
    assert added(work, "show") == ["line_17"]
    assert added(work, "diff", "--cached") == ["line_1"]
    assert added(work, "diff") == ["line_8"]
    assert work.git("status", "--porcelain") == before


@pytest.mark.parametrize("path", ["other.py", "untracked.py"])
def test_overlapping_changes_block(work, path):
    work.write(path, "x = 'mine'\n")
    begin(work, "a", "b")
    work.write(path, "x = 'mine, and more'\n")
    stopped = finish(work)
    assert stopped["state"] == "BLOCKED" and path in stopped["blocker"]
    assert (work.git("rev-list", "--count", "HEAD"), work.done()) == ("1", [])
    work.project.commit("By hand")
    for step in ("resume", "verify", "approve"):
        work(step)
    assert work.done() == ["T1"]


def test_renames_links_line_ends_and_a_file_turned_folder(work):
    work.write(".gitattributes", "* text=auto\n")
    work.write("part", "a file\n")
    work.project.commit()
    work.write("intended.py", "mine\n")
    work.git("add", "-N", "intended.py")
    begin(work, "a", "b")
    work.git("mv", "other.py", "moved.py")
    (work.root / "part").unlink()
    work.write("part/é.py", "x = 1\n", newline="\r\n")
    work.write("run", "#!/bin/sh\n").chmod(0o755)
    (work.root / "link").symlink_to("shop.py")
    files = finish(work)["commit"]["files"]
    assert files == ["link", "moved.py", "other.py", "part", "part/é.py", "run", PLAN]
    assert work.git("status", "--porcelain") == "A intended.py"


def test_a_file_that_the_user_removed_or_untracked_stays_so(work):
    work.git("rm", "-q", "--cached", "other.py")
    (work.root / "shop.py").unlink()
    before = work.git("status", "--porcelain")
    begin(work, "a", "b")
    work.write("a.py")
    assert finish(work)["commit"]["files"] == ["a.py", PLAN]
    assert work.git("status", "--porcelain") == before


def test_a_hook_that_edits_the_commit_voids_the_pass(work):
    work.write(".git/hooks/pre-commit", "#!/bin/sh\necho '# tidy' >> a.py; git add a.py\n").chmod(0o755)
    begin(work, "a", "b")
    work.write("a.py")
    assert (finish(work)["state"], work.done()) == ("VERIFY", [])
    finish(work)
    assert (work.done(), work.git("rev-list", "--count", "HEAD")) == (["T1"], "2")
    assert work.git("status", "--porcelain") == ""


@pytest.mark.parametrize("stop", [["pause"], ["block", "why"]])
def test_edits_during_a_pause_or_a_block_are_the_users(work, stop):
    begin(work, "a", "b")
    change(work, 1)
    work(*stop)
    assert "tasks resume" in work.refusal("verify")
    change(work, 17)
    work.write("mine.py", "")
    assert work("resume")["task"]["id"] == "T1"
    work.write("late.py", "")
    assert finish(work, "--leave", "late.py")["commit"]["left"] == ["late.py", "mine.py", "shop.py"]
    assert (added(work, "show"), added(work, "diff")) == (["line_1"], ["line_17"])


def test_a_commit_that_a_hook_rejects_ticks_nothing(work):
    hook = work.write(".git/hooks/pre-commit", "#!/bin/sh\necho not today; exit 1\n")
    hook.chmod(0o755)
    begin(work, "a", "b")
    change(work, 1)
    work("verify")
    assert "not today" in work.refusal("commit")
    assert (work.done(), work.git("diff", "--cached")) == ([], "")
    hook.unlink()
    assert work("commit")["commit"]["files"] == [PLAN, "shop.py"]


@pytest.mark.parametrize(("point", "then"), [("named_files", "commit"), ("tick", "resume")])
def test_an_interrupted_commit_is_not_made_twice(work, monkeypatch, point, then):
    def interrupt(*_):
        raise KeyboardInterrupt

    begin(work, "a", "b")
    change(work, 1)
    work("verify")
    with monkeypatch.context() as patch:
        patch.setattr(f"stocktake.lifecycle.tasks.finishing.{point}", interrupt)
        assert work.project.run("tasks", "commit").returncode == 130
    assert f"tasks {then}" in work("status")["next"]
    work(then)
    assert (work.done(), work.git("rev-list", "--count", "HEAD")) == (["T1"], "2")
    assert work.git("status", "--porcelain") == ""


def test_a_private_plan_a_new_repository_and_no_repository(work):
    shutil.rmtree(work.root / ".git")
    begin(work, "a")
    assert finish(work)["commit"] is None
    work.git("init", "-q")
    work.write("session-context/.gitignore", "*\n")
    begin(work, "b")
    work.write("b.py", "")
    assert finish(work)["commit"]["files"] == ["b.py"]


def test_advice_bundle_and_ui_note(work):
    work.write("CLAUDE.md", "Use tabs.\n")
    work.write("web/AGENTS.md", "No inline styles.\n")
    work.write("web/cart.py", "def cart_total(prices):\n    return sum(prices)\n")
    work.write("db/AGENTS.md", "Not relevant.\n")
    work.plan("Fix a typo")
    work("add", "Refactor cart_total", "--accept", "Same sums", "--file", "web/cart.html")
    work("auto")
    assert "Do it inline" in work.text("next") and "browser" not in work.text("status")
    work("release")
    taken = work.text("next", "T2")
    assert "subagent" in taken and "browser" in taken
    bundle = work("bundle")["bundle"]
    for part in (
        "T2: Refactor",
        "Same sums",
        "0 of 2",
        "Use tabs.",
        "No inline",
        "cart_total (web/cart.py:1)",
    ):
        assert part in bundle
    assert "Not relevant" not in bundle


def test_tasks_from_gaps_are_added_once(work):
    work.write("README.md", "# Shop\n\n## Security\n\n- All passwords are hashed with bcrypt.\n")
    work.write("run.py", "import os\n\ndef wipe(path):\n    os.remove(path)\n")
    work.plan()
    texts = [task["text"] for task in work("add", "--from-gaps")["tasks"]]
    assert "Test `wipe` in run.py" in texts and any("bcrypt" in text for text in texts)
    assert work("add", "--from-gaps")["added"] == []


def test_importing_a_task_cursor(work):
    work.write(".claude/tasks.md", "- [x] Task 1: Read\n- [ ] Task 2: Store\n- [ ] Task 3: Show\n", "\r\n")
    work.write(
        ".claude/requirements.md", "## Verification\n- `true` - passes\n\n## Task 2: Store\n- In SQLite\n"
    )
    work.write(
        ".claude/session.md",
        "**Status:** blocked\n\n---\n**Current:** Task 2\n**Status:** ready to commit\n\n"
        "## Notes\n- Mind the index\n",
    )
    found = work("import")
    assert (found["state"], found["task"]["accept"], found["commands"]) == ("VERIFY", ["In SQLite"], ["true"])
    assert [task["done"] for task in found["tasks"]] == [True, False, False]
    assert "Mind the index" in work.file.read_text()
    assert "holds a plan" in work.refusal("import")


def test_importing_atlas(work):
    assert "nothing to import" in work.refusal("import")
    work.write(".claude/atlas/current-feature.txt", "Dark Mode\n")
    work.write(".claude/atlas/STATE.md", "# Atlas State\n## Position\n- Task: 2 of 4\n## Deferred\n- Icons\n")
    work.write(
        ".claude/atlas/progress.txt",
        "# Atlas Progress Log\n## 2026-01-02 - Toggle\nTask: x\n- Did\n"
        "- **Learnings:**\n  - Use variables\n---\n",
    )
    found = work("import", "--verify", "true")
    assert (found["plan"], [task["text"] for task in found["tasks"]]) == ("Dark Mode", ["Deferred: Icons"])
    assert "Use variables" in work.text("next")


@pytest.mark.parametrize("stages_all", [False, True])
def test_what_was_ignored_stays_out_when_the_task_rewrites_the_rules(work, stages_all):
    work.write(".gitignore", ".env\nprivate/\n*.log\n")
    work.project.commit()
    for path in (".env", "private/notes.txt", "logs/old.log"):
        work.write(path, "mine\n")
    work.plan("First", "Second")
    work("auto")
    work("next")
    work.write(".gitignore", "build\n")
    work.write("logs/new.py", "x = 1\n")
    if stages_all:
        work.git("add", "-A")
    assert work("verify")["changed"] == [".gitignore", "logs/new.py"]
    work("commit")
    committed = work.git("show", "--name-only", "--format=").split()
    assert committed == [".gitignore", "logs/new.py", "session-context/CLAUDE-tasks.md"]
    assert work.git("status", "--porcelain") == "?? .env\n?? logs/old.log\n?? private/"


def test_an_ignored_file_from_a_pause_stays_out_too(work):
    work.write(".gitignore", ".env\n")
    work.project.commit()
    begin(work, "a", "b")
    work("pause")
    work.write(".env", "mine\n")
    work("resume")
    work.git("add", "--force", ".env")
    assert finish(work)["commit"]["files"] == [PLAN]


def test_the_users_untracked_file_is_not_committed_under_a_new_name(work):
    work.write("draft.txt", "mine\n")
    work.plan("First", "Second")
    work("auto")
    work("next")
    (work.root / "draft.txt").rename(work.root / "moved.txt")
    work("verify")
    assert work("commit")["state"] == "BLOCKED"
    assert "moved.txt" not in work.git("ls-files")


LICENCE = "".join(f"# Clause {number} of the licence\n" for number in range(9))
PRIVATE = LICENCE + "HOST=db.internal\nUSER=accounts\nWORD=open-sesame\n"


@pytest.mark.parametrize(
    ("source", "target", "moves"),
    [
        ("draft.txt", "moved.txt", True),
        ("draft.txt", "other.py", False),
        (".env", "env.backup", False),
        ("private/keys", "keys", True),
    ],
)
def test_the_users_file_is_not_committed_as_an_edited_copy(work, source, target, moves):
    work.write(".gitignore", ".env\nprivate/\n")
    work.write("LICENCE", LICENCE)
    work.project.commit()
    mine = work.write(source, PRIVATE)
    begin(work, "a", "b")
    assert "sesame" not in (work.root / ".git/stocktake/main/tasks/position.json").read_text()
    work.write(target, PRIVATE.replace("db.internal", "localhost") + "MORE=added\n", newline="\r\n")
    work.write("own.py", LICENCE + "USER=accounts\n")
    if moves:
        mine.unlink()
    assert f"`{target}` holds most of the user's `{source}`" in finish(work)["blocker"]
    work("resume")
    assert finish(work, "--leave", target)["commit"]["files"] == ["own.py", PLAN]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name is always Unicode")
def test_names_that_are_not_utf8(work):
    work.write("mine\udce9.txt", "mine\n")
    begin(work, "a", "b")
    work.write("new\udce9.txt", "new\n")
    commit = finish(work)["commit"]
    assert (commit["files"], commit["left"]) == (["new?.txt", PLAN], ["mine?.txt"])


def test_an_interruption_just_after_the_commit_leaves_the_users_staged_lines_alone(work, monkeypatch):
    stage = Checkout._stage

    def interrupt(self, versions, *, real_index=False):
        if real_index:
            raise KeyboardInterrupt
        stage(self, versions)

    change(work, 1)
    work.git("add", "shop.py")
    begin(work, "a", "b")
    change(work, 17)
    work("verify")
    with monkeypatch.context() as patch:
        patch.setattr(Checkout, "_stage", interrupt)
        assert work.project.run("tasks", "commit").returncode == 130
    work("commit")
    assert (added(work, "show"), added(work, "diff", "--cached")) == (["line_17"], ["line_1"])
    assert work.git("diff") == ""


def test_an_untracked_file_stays_so_unless_the_user_stages_it(work):
    for name in ("draft.txt", "wanted.txt"):
        work.write(name, "mine\n")
    begin(work, "a", "b")
    work("pause")
    work.git("add", "wanted.txt")
    work("resume")
    work.git("add", "-A")
    assert finish(work)["commit"]["files"] == [PLAN]
    assert work.git("status", "--porcelain") == "A  wanted.txt\n?? draft.txt"
