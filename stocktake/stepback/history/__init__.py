"""What was tried, rebuilt from a transcript, the attempt log, git or notes.

    transcript, recording (hooks) ─▶ calls, prompts ─▶ events ─▶ tracking, comparing ─▶ sources ─▶ History
                       commits, notes, log ──────────────┘

`calls` reads an edit with `edits`, a command with `command_lines`, `shell` and `programs`, and its output
with `verdicts` and `runners`.

Hooks import this package at every tool call, so it loads nothing until it is asked.
"""

TYPE_CHECKING = False  # importing `typing` would take a tenth of a hook's time
if TYPE_CHECKING:
    from pathlib import Path

    from stocktake.stepback.attempts import Change, History


def read_history(
    root: Path, *, transcript: Path | None = None, attempts: Path | None = None, git: str | None = None
) -> History:
    """The history in the source named; with none, in this worktree's log, or else in git."""
    from stocktake.stepback.history import sources

    return sources.read(root, transcript, attempts, git)


def uncommitted_changes(root: Path) -> list[Change]:
    """One change for each hunk that differs from HEAD, and for each new file."""
    from stocktake.stepback.history import sources

    return sources.uncommitted(root)
