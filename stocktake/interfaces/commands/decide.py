"""`stocktake decide`."""

import click

from stocktake.interfaces.memory_text import redaction_notice, say, shown
from stocktake.interfaces.printing import emit_json
from stocktake.interfaces.typed import Sentence, typed
lazy from stocktake.lifecycle import sync
lazy from stocktake.workspace.layout import project_root


@click.command(cls=Sentence, short_help="Pin a decision for good.")
@click.argument("text", nargs=-1, required=True)
@click.option("--why", default="", metavar="TEXT", help="The reason.")
@click.option("--who", default="", metavar="NAME", help="Who decided, if not git's user.name.")
@click.option("--json", "as_json", is_flag=True, help="Print the decision as JSON.")
def decide(text: tuple[str, ...], why: str, who: str, as_json: bool) -> None:
    """Add TEXT to session-context/CLAUDE-decisions.md. A TEXT of `-` is read from standard input.

    \b
    Example:
      stocktake decide Keep SQLite --why "One file is easy to back up"
    """
    decision = sync.decide(project_root(None), typed(*text), typed(why), who)
    if as_json:
        emit_json({"schema": 1, "decision": decision})
        return
    say(
        f"Pinned in session-context/CLAUDE-decisions.md: {shown(decision.text)}",
        redaction_notice(decision.text, decision.why),
        "Next: carry on. `stocktake recall WORDS` finds it again.",
    )
