"""What was tried, rebuilt from a transcript, the attempt log, git or notes.

    transcript, recording (hooks) ─▶ calls, prompts ─▶ events ─▶ tracking, comparing ─▶ sources ─▶ History
                       commits, notes, log ──────────────┘

`calls` reads an edit with `edits`, a command with `command_lines`, `shell` and `programs`, and its output
with `verdicts` and `runners`.

Hooks import this package at every tool call, so it loads nothing until it is asked.
"""

lazy from pathlib import Path

lazy from stocktake.stepback.attempts import Change, History
lazy from stocktake.stepback.history import sources


def read_history(
    root: Path, *, transcript: Path | None = None, attempts: Path | None = None, git: str | None = None
) -> History:
    """The history in the source named; with none, in this worktree's log, or else in git."""
    return sources.read(root, transcript, attempts, git)


def uncommitted_changes(root: Path) -> list[Change]:
    """One change for each hunk that differs from HEAD, and for each new file."""
    return sources.uncommitted(root)
