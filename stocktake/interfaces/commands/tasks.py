"""`stocktake tasks`."""

import os
from dataclasses import replace
from pathlib import Path

import click

from stocktake.interfaces.memory_text import listed
from stocktake.interfaces.tasks_text import outline, report, report_finished, report_refusal, report_verified
from stocktake.interfaces.typed import Name, Sentence, each_typed, typed
from stocktake.lifecycle.session_id import current_session
from stocktake.lifecycle.tasks import bundle as bundles
from stocktake.lifecycle.tasks import finishing, importing, loop, steps, verifying
from stocktake.lifecycle.tasks.board import Board
from stocktake.memory.bank import Bank, storable
from stocktake.memory.plan.edits import NewTask, new_plan
from stocktake.memory.preferences import preferences
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.layout import project_root
lazy from stocktake.lifecycle.tasks import gaps


class _Tasks(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        """With --json every step gives the state, even one that is refused."""
        try:
            return super().invoke(ctx)
        except (BadInput, OSError) as error:
            if ctx.meta.get("as_json"):
                report_refusal(project_root(None), error)
            raise


def _note_json(context: click.Context, _: click.Parameter, as_json: bool) -> bool:
    """--json may stand before the step's name or after it."""
    context.meta["as_json"] = as_json or context.meta.get("as_json", False)
    return bool(context.meta["as_json"])


_json = click.option("--json", "as_json", is_flag=True, callback=_note_json, help="Print the result as JSON.")
_learned = click.option("--learned", metavar="TEXT", multiple=True, help="For the log. May be repeated.")
_message = click.option("--message", "-m", default="", help="The commit message. The default is the task.")
_leave = click.option("--leave", metavar="PATH", multiple=True, help="Keep this out of the commit.")
_intensity = click.option(
    "--intensity",
    type=click.Choice(list(loop.BUDGETS), case_sensitive=False),
    help="The loop's budget: 5, 20 or 100 turns. The default is your preference.",
)
_VERIFY = "A shell command that must pass before a task is ticked. May be repeated."


@click.group(
    cls=_Tasks,
    short_help="Work through a plan of tasks, each verified before it is ticked.",
    invoke_without_command=True,
)
@_json
@click.pass_context
def tasks(context: click.Context, as_json: bool) -> None:
    """Keep a plan in session-context/CLAUDE-tasks.md. Each step prints the state and what to do next.

    Alone, it is `tasks status`. A TEXT of `-` is read from standard input.

    \b
    Examples:
      stocktake tasks plan Importer --verify "pytest -q"
      stocktake tasks add Read CSV files --accept "Quoted commas survive"
      stocktake tasks next
      stocktake tasks verify
      stocktake tasks approve
    """
    if context.invoked_subcommand is None:
        context.invoke(status, as_json=as_json)


@tasks.command(cls=Name)
@click.argument("name", nargs=-1, required=True)
@click.option("--verify", "commands", metavar="COMMAND", multiple=True, required=True, help=_VERIFY)
@_json
def plan(name: tuple[str, ...], commands: tuple[str, ...], as_json: bool) -> None:
    """Begin a plan."""
    report(steps.create(project_root(None), new_plan(typed(*name), commands)), as_json)


@tasks.command(cls=Sentence)
@click.argument("text", nargs=-1)
@click.option("--under", metavar="ID", help="Make it a subtask of this one.")
@click.option("--after", metavar="ID", multiple=True, help="It waits for this task. May be repeated.")
@click.option("--accept", metavar="TEXT", multiple=True, help="An acceptance criterion. May be repeated.")
@click.option("--file", "files", metavar="PATH", multiple=True, help="A file that it is about.")
@click.option("--from-gaps", is_flag=True, help="Add the inventory's top gaps and unbacked claims.")
@click.option("--limit", type=click.IntRange(1), default=5, show_default=True, help="For --from-gaps.")
@_json
def add(
    text: tuple[str, ...],
    under: str | None,
    after: tuple[str, ...],
    accept: tuple[str, ...],
    files: tuple[str, ...],
    from_gaps: bool,
    limit: int,
    as_json: bool,
) -> None:
    """Add a task, at any time."""
    root = project_root(None)
    if from_gaps and (text or accept or files):
        raise click.UsageError("--from-gaps takes no text, --accept or --file.", click.get_current_context())
    if from_gaps:
        new = [
            replace(task, under=under, after=after) for task in gaps.from_gaps(root, Board(root).plan, limit)
        ]
    else:
        new = [NewTask(typed(*text), under, after, each_typed(accept), _from_root(root, files))]
    board, added = steps.add(root, new)
    lines = listed("Added", [board.plan.tasks[id].title for id in added], len(added))
    report(board, as_json, lines or ["The inventory has no gap or unbacked claim to add."], added=added)


@tasks.command()
@_json
def status(as_json: bool) -> None:
    """Show the position. Changes nothing."""
    report(steps.status(project_root(None)), as_json)


@tasks.command("list")
@_json
def list_tasks(as_json: bool) -> None:
    """Show every task, and what each waits for."""
    board = steps.status(project_root(None))
    report(board, as_json, outline(board))


@tasks.command("next")
@click.argument("id", required=False)
@_json
def next_task(id: str | None, as_json: bool) -> None:
    """Take a ready task, or the one named."""
    report(steps.take(project_root(None), id), as_json)


@tasks.command()
@click.option(
    "--timeout",
    type=click.IntRange(1, 10**6),
    default=600,
    show_default=True,
    help="Seconds for each command.",
)
@_json
def verify(timeout: int, as_json: bool) -> None:
    """Run the plan's commands. Exits 1 unless they pass."""
    verified = verifying.verify(project_root(None), timeout)
    report_verified(verified, as_json)
    click.get_current_context().exit(0 if verified.passed else 1)


@tasks.command()
@click.option("--commit", "commits", is_flag=True, help="Also commit the task's changes.")
@_learned
@_message
@_leave
@_json
def approve(
    commits: bool, learned: tuple[str, ...], message: str, leave: tuple[str, ...], as_json: bool
) -> None:
    """Tick the verified task. This is the user's yes."""
    if (message or leave) and not commits:
        raise click.UsageError("--message and --leave need --commit.", click.get_current_context())
    _finish(learned, message, leave, as_json, approved=True, commits=commits)


@tasks.command()
@_learned
@_message
@_leave
@_json
def commit(learned: tuple[str, ...], message: str, leave: tuple[str, ...], as_json: bool) -> None:
    """Commit, tick and log the verified task of an autonomous plan."""
    _finish(learned, message, leave, as_json, approved=False, commits=True)


@tasks.command()
@_intensity
@_json
def auto(intensity: str | None, as_json: bool) -> None:
    """Let tasks be ticked and committed unasked, and arm the loop."""
    root = project_root(None)
    steps.set_mode(root, autonomous=True)
    report(_armed(root, intensity, is_asked=bool(intensity)), as_json)


@tasks.command()
@_json
def supervise(as_json: bool) -> None:
    """Go back to asking before each tick."""
    report(steps.set_mode(project_root(None), autonomous=False), as_json)


@tasks.command("loop")
@click.option("--off", is_flag=True, help="Disarm it.")
@_intensity
@_json
def arm_loop(off: bool, intensity: str | None, as_json: bool) -> None:
    """Keep this Claude Code session at the plan, within a budget."""
    root = project_root(None)
    if off:
        loop.disarm(root)
    report(steps.status(root) if off else _armed(root, intensity, is_asked=True), as_json)


@tasks.command()
@_json
def bundle(as_json: bool) -> None:
    """Print what a subagent needs for the task in hand."""
    board = steps.status(project_root(None))
    text = bundles.bundle(board)
    step = "give a subagent all that follows `Bundle:`. When it is done, run `stocktake tasks verify`."
    report(board, as_json, ["Bundle:", text], step, bundle=text)


@tasks.command(cls=Sentence)
@click.argument("text", nargs=-1, required=True)
@_json
def note(text: tuple[str, ...], as_json: bool) -> None:
    """Log something that was learned."""
    report(steps.note(project_root(None), typed(*text)), as_json)


@tasks.command(cls=Sentence)
@click.argument("reason", nargs=-1, required=True)
@_json
def block(reason: tuple[str, ...], as_json: bool) -> None:
    """Say what is in the task's way, and stop the loop."""
    report(steps.block(project_root(None), typed(*reason)), as_json)


@tasks.command()
@_json
def release(as_json: bool) -> None:
    """Put the task in hand back, unticked."""
    report(steps.release(project_root(None)), as_json)


@tasks.command()
@_json
def pause(as_json: bool) -> None:
    """Stop here. What changes until `resume` is yours, not the task's."""
    report(steps.pause(project_root(None)), as_json)


@tasks.command()
@_json
def resume(as_json: bool) -> None:
    """Go on after a pause, a block or an interruption."""
    root = project_root(None)
    finished = steps.resume(root)
    if finished.board.position.autonomous:
        notes = finished.board.notes
        finished.board = _armed(root, None, is_asked=False)
        finished.board.notes[:0] = notes
    report_finished(finished, as_json)


@tasks.command()
@click.option("--unfinished", is_flag=True, help="Even with open tasks.")
@_json
def archive(unfinished: bool, as_json: bool) -> None:
    """Move the plan to the archive, and summarise it."""
    report_finished(finishing.archive(project_root(None), unfinished=unfinished), as_json)


@tasks.command("import")
@click.option("--verify", "commands", metavar="COMMAND", multiple=True, help=_VERIFY)
@_json
def import_plan(commands: tuple[str, ...], as_json: bool) -> None:
    """Make a plan from .claude/tasks.md or .claude/atlas/."""
    board = importing.import_plan(project_root(None), commands)
    report(board, as_json, outline(board))


def _finish(
    learned: tuple[str, ...],
    message: str,
    leave: tuple[str, ...],
    as_json: bool,
    *,
    approved: bool,
    commits: bool,
) -> None:
    root = project_root(None)
    how = finishing.Finishing(
        approved, commits, each_typed(learned), storable(typed(message)), _from_root(root, leave)
    )
    finished = finishing.finish(root, how)
    report_finished(finished, as_json)
    click.get_current_context().exit(1 if finished.board.task else 0)


def _armed(root: Path, intensity: str | None, *, is_asked: bool) -> Board:
    """Someone who chose to skip the loop gets it only by asking for it."""
    chosen, fault = preferences(Bank(root))
    wanted = is_asked or chosen.loop != "skip"
    said = [loop.arm(root, current_session(), intensity or chosen.intensity)] if wanted else []
    board = steps.status(root)
    board.notes += [*said, fault] if fault else said
    return board


def _from_root(root: Path, paths: tuple[str, ...]) -> list[str]:
    return [Path(os.path.relpath(path, root)).as_posix() for path in paths if path]
