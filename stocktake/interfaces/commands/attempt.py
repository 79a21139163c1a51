"""`stocktake attempt`."""

import os
from pathlib import Path

import click

from stocktake.interfaces.printing import emit_json
from stocktake.workspace.diagnostics import BadInput
lazy from stocktake.stepback.history import log, read_history
lazy from stocktake.stepback.history.events import Correction, relative
lazy from stocktake.stepback.history.notes import note
lazy from stocktake.workspace.layout import project_root

_LONGEST = 2000


@click.command(short_help="Record one attempt at a fix, or correct the assumption of an earlier one.")
@click.argument("fix", required=False)
@click.option("--symptom", default="", help="What was failing.")
@click.option("--result", default="", help="What happened. Unless it reports success, the attempt failed.")
@click.option("--assumption", default="", help="What the fix took for granted.")
@click.option("--file", "files", multiple=True, help="A file that it changed. May be repeated.")
@click.option("--correct", type=click.IntRange(min=1), metavar="N", help="Give attempt N this assumption.")
@click.option(
    "--transcript",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="With --correct: N is an attempt in this transcript.",
)
@click.option("--git", "revisions", metavar="RANGE", help="With --correct: N is an attempt in this range.")
@click.option("--json", "as_json", is_flag=True, help="Print the attempt as JSON.")
def attempt(
    fix: str | None,
    symptom: str,
    result: str,
    assumption: str,
    files: tuple[str, ...],
    correct: int | None,
    transcript: Path | None,
    revisions: str | None,
    as_json: bool,
) -> None:
    """Add FIX to this worktree's attempt log, which `stocktake stepback` reads.

    Attempts with the same assumption always fall into one group. N is the number in the report's table.

    \b
    Examples:
      stocktake attempt "Raise the timeout" --result "still hangs" --assumption "it is only slow"
      stocktake attempt --correct 2 --assumption "it is only slow"
    """
    root = project_root(None)
    if max(map(len, (fix or "", symptom, result, assumption))) > _LONGEST:
        raise BadInput(f"Nothing was recorded: keep each text under {_LONGEST} characters.")
    if correct is None:
        if not (fix and fix.strip()) or transcript or revisions:
            raise BadInput(
                "Say what was tried, or give --correct N; --transcript and --git go with --correct."
            )
        paths = [relative(os.path.realpath(file), str(root)) for file in files]
        written = note(fix, symptom, result, assumption, paths)
        written.id = os.urandom(6).hex()
        log.write(root, [written])
        number, id = None, written.id
    else:
        if not assumption.strip() or fix or symptom or result or files:
            raise BadInput(
                "--correct changes only the assumption: give it with --assumption, and nothing else."
            )
        known = read_history(root, transcript=transcript, git=revisions).attempts
        if correct > len(known):
            raise BadInput(f"There is no attempt {correct}: `stocktake stepback` lists {len(known)}.")
        number, id = correct, known[correct - 1].id
        log.write(root, [Correction(attempt=id, assumption=assumption)])
    history = read_history(root, transcript=transcript, git=revisions)
    number = number or next(at for at, one in enumerate(history.attempts, 1) if one.id == id)
    shown = history.attempts[number - 1]
    if as_json:
        fields = {name: getattr(shown, name) for name in ("fix", "symptom", "outcome", "assumption", "files")}
        emit_json({"schema": 1, "number": number, **fields, "stuck": history.stuck})
    else:
        done = "Corrected" if correct else "Recorded"
        advice = " Fixes keep failing: run `stocktake stepback`." if history.stuck and not correct else ""
        click.echo(f"{done} attempt {number} ({shown.outcome.replace('_', ' ')}).{advice}")
