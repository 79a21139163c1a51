"""Events in and out of this worktree's attempt log."""

import os
from collections import Counter

from stocktake.memory import attempt_log
from stocktake.stepback.history.events import KINDS, Event
lazy from stocktake.workspace.redaction import redact_all


def write(root: str | os.PathLike[str], events: list[Event]) -> str:
    """Redact and append. Returns the mark by which this write can be told from a repeat of it."""
    mark = os.urandom(6).hex()
    entries: list[dict[str, object]] = []
    for event in events:
        fields = redact_all([*vars(event).values()])
        assert isinstance(fields, list)
        entries.append(
            {**dict(zip(vars(event), fields, strict=True)), "kind": type(event).__name__, "mark": mark}
        )
    attempt_log.append(root, entries)
    return mark


def read(root: str | os.PathLike[str], size: int, passed_over: Counter[str]) -> list[Event]:
    entries, damaged = attempt_log.latest(root, size)
    passed_over["unreadable lines"] += damaged
    events: list[Event] = []
    marks: dict[str, str] = {}  # a hook that is installed twice reports each call twice
    for entry in entries:
        kind = KINDS.get(str(entry.pop("kind", "")))
        event = kind(**entry) if kind else None
        if event is None:
            passed_over["records of other types"] += 1
        elif event.id and marks.setdefault(event.id, event.mark) != event.mark:
            passed_over["repeated records"] += 1
        else:
            events.append(event)
    return events
