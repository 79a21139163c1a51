"""What a person sees in the terminal: a summary, and a progress bar while the work is slow."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
lazy import threading

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from stocktake.templates.text import clip, printable
lazy from stocktake.inventory.overview import blind_spots, headlines
lazy from stocktake.inventory.record import Inventory

_QUIET_SECONDS = 1.0
_NEXT_STEPS = 3


def summary(inventory: Inventory, written_to: str) -> str:
    """Plain text, so that one cached copy serves a terminal, a pipe and NO_COLOR alike."""
    rows = [("", f"Inventory of {clip(inventory.project.name, 80)}")]
    if missing := blind_spots(inventory):
        rows.append(("  ", f"Incomplete: {missing}"))
    rows += [("  ", f"{label}: {value}") for label, value in headlines(inventory).items()]
    if inventory.checklist:
        rows.append(("\n", "Do next"))
    for number, step in enumerate(inventory.checklist[:_NEXT_STEPS], 1):
        rows += [(f"  {number}. ", clip(step.action, 240)), ("     ", f"{step.path}:{step.line}")]
    rows.append(("\n", f"Wrote {written_to}"))
    return "\n".join(lead + printable(text) for lead, text in rows)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with (done, total). A bar shows on a terminal, once a second has passed."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda done, total: None
        return
    state = (0, 0)
    finished = threading.Event()

    def advance(done: int, total: int) -> None:
        nonlocal state
        state = (done, total)

    # A thread, because the work after the last file is read makes no calls that could start the bar.
    drawing = threading.Thread(target=_draw, args=(lambda: state, finished.wait), daemon=True)
    drawing.start()
    try:
        yield advance
    finally:
        finished.set()
        drawing.join()


def _draw(state: Callable[[], tuple[int, int]], finished_within: Callable[[float], bool]) -> None:
    if finished_within(_QUIET_SECONDS):
        return
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    console = Console(stderr=True)  # it honours NO_COLOR
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        reading = bar.add_task("Reading files", visible=False)
        analysing = bar.add_task("Analysing", total=None, visible=False)
        while True:
            done, total = state()
            bar.update(reading, completed=done, total=total, visible=done < total)
            bar.update(analysing, visible=done >= total, refresh=True)
            if finished_within(0.1):
                return
