"""`stocktake purpose`."""

import click

from stocktake.interfaces import memory_text
from stocktake.interfaces.memory_text import listed, say, shown
from stocktake.interfaces.printing import emit_json
from stocktake.interfaces.typed import Sentence, typed
lazy from stocktake.lifecycle import close
lazy from stocktake.lifecycle.guidance.custom import custom_instructions
lazy from stocktake.memory.bank import PURPOSE, Bank
lazy from stocktake.workspace.diagnostics import BadInput
lazy from stocktake.workspace.layout import project_root


@click.command(cls=Sentence, short_help="Show, redefine or close the project's purpose.")
@click.argument("action", required=False, type=click.Choice(["set", "close"]))
@click.argument("text", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def purpose(action: str | None, text: tuple[str, ...], as_json: bool) -> None:
    """Show the one objective that the project exists for, `set` another, or `close` it.

    Redefining and closing are the user's choice alone. Both file the active context's decisions, patterns
    and fixes, and archive it whole with the old purpose. A TEXT of `-` is read from standard input.

    \b
    Examples:
      stocktake purpose
      stocktake purpose set Ship the importer
      stocktake purpose close
    """
    bank = Bank(project_root(None))
    if action == "close" and text:
        raise click.UsageError("`close` takes no text.", click.get_current_context())
    if action and not bank.started:
        raise BadInput("This project has no memory yet. Set it up with `stocktake start --purpose TEXT`.")
    bank.require_sound(PURPOSE)
    if action is None:
        changed = close.Changed(purpose=bank.purpose())
    else:
        changed = close.set_purpose(bank, typed(*text)) if action == "set" else close.close_purpose(bank)
    custom = custom_instructions(bank, "during settlement") if changed.closed else []
    if as_json:
        emit_json({"schema": 1, **vars(changed), "custom": custom})
        return
    step = memory_text.ASK_FOR_A_PURPOSE if bank.started else "run `stocktake start`."
    say(
        f"Closed: {shown(changed.closed)}" if changed.closed else "",
        *memory_text.tidied_lines(changed),
        *listed("Archived while still open (sync any that still matters)", changed.left_open),
        f"Purpose: {shown(changed.purpose, 4000)}" if changed.purpose else "No purpose is active.",
        memory_text.redaction_notice(changed.purpose or ""),
        *memory_text.custom_lines(custom),
        "Next: work towards it." if changed.purpose else f"Next: {step}",
    )
