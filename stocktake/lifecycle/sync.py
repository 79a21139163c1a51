"""Saving progress and decisions, with no questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stocktake.lifecycle.close import has_grown
from stocktake.memory.bank import Bank, now, storable
from stocktake.memory.entries import Decision, Progress
from stocktake.workspace import git
from stocktake.workspace.diagnostics import BadInput
lazy from stocktake.analyzers.findings import Claim
lazy from stocktake.lifecycle.stock import take_stock, unconfirmed_claims

CLAIMS_TO_CHECK = 3


@dataclass
class Synced:
    entry: Progress
    dropped: list[str]  # open before this entry, which neither repeats them nor calls them done
    grown: bool
    inventory: str | None = None  # where it was written
    unconfirmed: int = 0
    claims: list[Claim] = field(default_factory=list)  # the riskiest of the unconfirmed


def sync(
    root: Path,
    done: Sequence[str] = (),
    in_progress: Sequence[str] = (),
    next: Sequence[str] = (),
    blockers: Sequence[str] = (),
    full: bool = False,
) -> Synced:
    """The entry is saved first, so that a failure of the inventory cannot lose it."""
    bank = Bank(root)
    lists = [list(filter(None, map(storable, items))) for items in (done, in_progress, next, blockers)]
    before, entry = bank.current(), Progress(now(), *position(root), *lists)
    bank.add_progress(entry)
    mentioned = {item for items in lists for item in items}
    were_open = [*before.blockers, *before.in_progress, *before.next] if mentioned else []
    synced = Synced(entry, [item for item in were_open if item not in mentioned], has_grown(bank))
    if full:
        inventory, synced.inventory = take_stock(bank, force=True)
        claims = unconfirmed_claims(inventory)
        synced.unconfirmed, synced.claims = len(claims), claims[:CLAIMS_TO_CHECK]
    return synced


def decide(root: Path, text: str, why: str = "", who: str = "") -> Decision:
    """Unless told who decided, it is the one whom git knows."""
    branch, commit = position(root)
    when = now() + (f", on {branch}" if branch else "") + (f", at {commit}" if commit else "")
    decision = Decision(*map(storable, (text, why, who or git.run(root, "config", "user.name") or "", when)))
    if not decision.text:
        raise BadInput("The decision is empty. Say what was decided.")
    Bank(root).add_decisions([decision])
    return decision


def position(root: Path) -> tuple[str, str]:
    """The branch and the commit, each "" if there is none."""
    branch = git.run(root, "symbolic-ref", "-q", "--short", "HEAD")
    commit = git.run(root, "rev-parse", "-q", "--verify", "--short=12", "HEAD")
    return storable(branch or ""), (commit or "").strip()
