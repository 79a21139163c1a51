"""What was tried, rebuilt from a transcript, the attempt log, git or notes.

    transcript, recording (hooks) ─▶ calls, prompts ─▶ events ─▶ tracking, comparing ─▶ sources ─▶ History
                       commits, notes, log ──────────────┘

`calls` reads an edit with `edits`, a command with `command_lines`, `shell` and `programs`, and its output
with `verdicts` and `runners`.

Hooks import this package at every tool call, so it loads nothing until it is asked.
"""

lazy from stocktake.stepback.history.sources import read_history, uncommitted_changes

__all__ = ["read_history", "uncommitted_changes"]
