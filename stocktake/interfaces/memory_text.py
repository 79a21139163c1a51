"""What the memory commands print. An agent reads it, so it is short and ends with the next step."""

from collections.abc import Iterator, Sequence

import click

from stocktake.templates.text import clip, counted, printable
from stocktake.workspace.redaction import REDACTED, redact
lazy from stocktake.lifecycle.close import Tidied
lazy from stocktake.lifecycle.start import Started

ASK_FOR_A_PURPOSE = "ask the user for a purpose, and run `stocktake purpose set TEXT`."
_LONGEST_CUSTOM = 6000
_CHOOSE = (
    "ask the user to choose Continue, Verify first (an independent subagent that doubts it is done), "
    "Close (`stocktake purpose close`) or Redefine (`stocktake purpose set TEXT`)."
)


def say(*lines: str) -> None:
    click.echo("\n".join(line for line in lines if line).encode(errors="replace"))


def shown(text: str, length: int = 200) -> str:
    return clip(printable(redact(text)), length)


def listed(title: str, items: Sequence[str], most: int = 5, length: int = 200) -> list[str]:
    rest = [f"- … and {len(items) - most:,} more"] if items[most:] else []
    return [f"{title}:", *(f"- {shown(item, length)}" for item in items[:most]), *rest] if items else []


def redaction_notice(*stored: str) -> str:
    is_cut = any(REDACTED in text for text in stored)
    return f"What looked like a secret was stored as {REDACTED}." if is_cut else ""


def tidied_lines(tidied: Tidied) -> list[str]:
    filed = ", ".join(
        f"{counted(count, 'entry', 'entries')} to {name}" for name, count in tidied.harvested.items()
    )
    return [
        f"The active context is archived whole in {tidied.archive}." if tidied.archive else "",
        f"Harvested {filed}." if filed else "",
    ]


def custom_lines(custom: list[str]) -> list[str]:
    text = "\n".join(printable(line) for part in custom for line in redact(part).split("\n"))
    rest = "(Cut here: read the rest in custom.md.)" if len(text) > _LONGEST_CUSTOM else ""
    return ["Instructions from custom.md:", clip(text, _LONGEST_CUSTOM), rest] if custom else []


def start_lines(started: Started) -> Iterator[str]:
    is_new = started.mode == "init"
    state = ("memory set up" if is_new else "memory checked") if started.applied else "nothing was changed"
    facts = [*started.stack, "git" if started.git else "no git", *(["just me"] if started.just_me else [])]
    yield f"Mode: {started.mode}; {state}. Project: {', '.join(facts)}."
    if started.purpose:
        yield f"Purpose: {shown(started.purpose, 1000)}"
        yield redaction_notice(started.purpose) if is_new else ""
    yield from listed(
        "Damaged, and left as it is", [f"{d.path}: {d.fault}. {d.cure}" for d in started.damaged], length=500
    )
    yield from listed("Wrote", started.changed, 12, 300)
    yield from listed("Shared files that would change (none with --just-me)", started.would_change, 12)
    yield from listed("Imported, with the originals left alone", started.imported)
    yield from listed(
        "Other tools' files, which `stocktake start --import` would copy in", started.importable, 8
    )
    moves = [f"{move.file} -> {move.target}" for move in started.stray_files]
    yield from listed("Stray files, which `stocktake organize --apply` would move on the user's yes", moves)
    if started.applied:
        yield f"Inventory: {started.inventory}. Loop: {started.loop}, {started.intensity}."
    if started.applied and not is_new:
        yield from _reconciled(started)
    yield from (shown(note, 400) for note in started.notes)
    yield from custom_lines(started.custom)
    yield _next_step(started)


def _reconciled(started: Started) -> Iterator[str]:
    if last := started.last_sync:
        yield f"Last sync: {shown(last.when)}." + (
            f" Done: {shown('; '.join(last.done), 400)}" if last.done else ""
        )
    yield from listed(
        "Commits that the memory does not reflect (`stocktake sync` records them)",
        started.unreflected_commits,
    )
    yield from listed(
        "The memory names code that is gone", [f"{g.name} ({g.path}:{g.line})" for g in started.gone]
    )
    yield from listed(
        f"Assessment: {started.assessment.verdict}. Reasons", started.assessment.reasons, 8, 700
    )


def _next_step(started: Started) -> str:
    options = "--loop automatic|manual|skip --intensity small|medium|long [--just-me]"
    if not started.applied and started.mode == "init":
        return (
            "Next: ask the user for the soul purpose (the one objective that the project exists for), "
            f"then run `stocktake start --purpose TEXT {options}`."
        )
    if not started.applied:
        return "Next: run it without --dry-run."
    if started.damaged:
        return "Next: show the user the damage, and repair it as they choose."
    if started.would_change:
        return f"Next: ask about the shared files, and run `stocktake start {options}`. Then {_CHOOSE}"
    if started.purpose is None:
        return f"Next: {ASK_FOR_A_PURPOSE}"
    if started.mode == "reconcile":
        return f"Next: {_CHOOSE}"
    commit = "have the user commit the shared files, " if started.git and not started.just_me else ""
    return f"Next: {commit}begin the work, and save progress with `stocktake sync`."
