"""`stocktake mcp`: the commands' own functions as tools. None closes a purpose or runs a project's code."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import AliasChoices, Field

from stocktake.interfaces.mcp_projects import allowed, opened
from stocktake.inventory.cached import open_inventory
from stocktake.lifecycle.briefing import briefing
from stocktake.lifecycle.install.shipped import shipped_version
from stocktake.lifecycle.sync import decide, sync
from stocktake.memory import snapshots
from stocktake.memory.bank import Bank
from stocktake.templates.text import clip, counted, printable
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.redaction import redact
lazy from stocktake.inventory import research as briefs
lazy from stocktake.inventory.explain.evidence import explanation
lazy from stocktake.inventory.explain.text import as_text
lazy from stocktake.stepback.history import read_history
lazy from stocktake.stepback.report import step_back

LIMIT = 30_000  # characters; past 50,000 Claude Code shows the model only a preview
_PROJECTS = 50

ProjectPath = Annotated[
    str | None,
    Field(
        description="A path from list_projects. Leave it out for the current project.",
        # Atlas's name for it. An argument that the SDK does not know is dropped without a word.
        validation_alias=AliasChoices("project_path", "project_dir"),
    ),
]
Items = list[str] | str | None

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_ADDS_ONCE = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
_one_at_a_time = threading.RLock()  # the SDK runs tools in threads
_COLLECT_AFTER_SECONDS = 1.0

server = MCPServer(
    "stocktake",
    version=shipped_version(),
    log_level="WARNING",
    instructions=(
        "Stocktake knows what a codebase exposes, claims and tests, and remembers work between sessions. "
        "Call research before changing unfamiliar code, and stepback after two failed fixes."
    ),
)


@server.tool(annotations=_READS, structured_output=False)
def session_capability_inventory(project_path: ProjectPath = None, force_refresh: bool = False) -> str:
    """List the project's MCP tools, the claims its docs make and its test gaps, each with evidence.

    The result is cached until a file changes; force_refresh reads every file again.
    """
    with opened(project_path) as root, _analysing(), open_inventory(root, force=force_refresh) as finished:
        return _bounded(finished.markdown().decode())


@server.tool(annotations=_READS, structured_output=False)
def explain(name: str, project_path: ProjectPath = None) -> str:
    """Show the evidence for one tool, prompt, resource, claim id, or function (NAME or PATH::NAME)."""
    with opened(project_path) as root, _analysing(), open_inventory(root) as finished:
        return _bounded(as_text(explanation(finished, name)))


@server.tool(annotations=_READS, structured_output=False)
def research(query: str, project_path: ProjectPath = None) -> str:
    """Get the brief to read before a change: the code, what depends on it, its tests and its gaps.

    The query is a sentence, symbols, or paths from the top of the project.
    """
    with opened(project_path) as root, _analysing(), open_inventory(root) as finished:
        return _bounded(briefs.research(finished, query).markdown())


@server.tool(annotations=_READS, structured_output=False)
def stepback(project_path: ProjectPath = None, git_range: str | None = None) -> str:
    """Group the fixes that failed by the assumption they share, and say how to test it. Runs no code.

    It reads the recorded attempts, or the commits in git_range, such as main..HEAD.
    """
    with opened(project_path) as root, _analysing():
        return _bounded(step_back(root, read_history(root, git=git_range or None)).markdown())


@server.tool(annotations=_READS, structured_output=False)
def load_session(project_path: ProjectPath = None) -> str:
    """Get a project's briefing: its purpose, latest sessions, open tasks, blockers and decisions."""
    with opened(project_path) as root:
        return f"Project: {printable(str(root))}\n\n{briefing(root) or 'Nothing is saved for it yet.'}"


@server.tool(annotations=_ADDS, structured_output=False)
def save_session(
    status: Annotated[str, Field(description="What was done, and where the work stands.")],
    in_progress: Items = None,
    next_steps: Items = None,
    blockers: Items = None,
    decisions: Items = None,
    project_path: ProjectPath = None,
) -> str:
    """Save progress in the project's session-context/, for the next session. Repeat what is still open."""
    with opened(project_path) as root:
        if not status.strip():
            raise BadInput("The status is empty. Say what was done.")
        saved = sync(root, [status], _listed(in_progress), _listed(next_steps), _listed(blockers))
        pinned = [decide(root, text) for text in _listed(decisions)]
        lines = [f"Saved progress and {counted(len(pinned), 'decision')} in {printable(str(root))}."]
        lines += [f"No longer listed as open: {clip(printable(redact(item)), 200)}" for item in saved.dropped]
        return _bounded("\n".join(lines))


@server.tool(annotations=_ADDS_ONCE, structured_output=False)
def pin_decision(decision: str, why: str = "", project_path: ProjectPath = None) -> str:
    """Keep a decision for good in the project's session-context/, where later sessions are told of it."""
    with opened(project_path) as root:
        return f"Pinned in {printable(str(root))}: {clip(printable(decide(root, decision, why).text), 200)}"


@server.tool(annotations=_READS, structured_output=False)
def list_projects() -> str:
    """List the projects that these tools may use, most recently worked on first."""
    rows = [row for _, row in sorted(map(_project_row, allowed()), reverse=True)]
    left = [f"and {len(rows) - _PROJECTS:,} more"] if len(rows) > _PROJECTS else []
    return _bounded("\n".join([*rows[:_PROJECTS], *left]) or "None yet. The user adds one with /start.")


@contextmanager
def _analysing() -> Iterator[None]:
    """An analysis makes millions of objects. Collecting them waits until its answer has been sent."""
    with _one_at_a_time:
        _collect()  # calls that follow closely on one another must not pile up
        gc.disable()
        try:
            yield
        finally:
            later = threading.Timer(_COLLECT_AFTER_SECONDS, _collect)
            later.daemon = True
            later.start()


def _collect() -> None:
    with _one_at_a_time:
        if not gc.isenabled():
            gc.collect()
            gc.enable()


def _project_row(root: Path) -> tuple[str, str]:
    bank = Bank(root)
    times = [snapshot.time[:16].replace("T", " ") for snapshot in snapshots.recent(root)]
    times += [entry.when[:16] for entry in bank.progress() if entry.when.endswith("UTC")]
    latest = max(times, default="")
    facts = [
        f"last saved {latest} UTC" if latest else "no session saved",
        counted(len(bank.decisions()), "decision"),
        clip(redact(bank.purpose() or "no purpose set"), 200),
    ]
    return latest, printable(f"- {root}: {'; '.join(facts)}")


def _listed(items: Items) -> list[str]:
    return [item for item in ([items] if isinstance(items, str) else items or []) if item.strip()]


def _bounded(text: str) -> str:
    text = text.encode(errors="replace").decode()
    notice = "\n\n[Cut here. Ask for something narrower, or run the stocktake command with --json.]"
    return text if len(text) <= LIMIT else clip(text, LIMIT - len(notice)) + notice
