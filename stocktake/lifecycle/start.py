"""`start`: set the memory bank up the first time, and reconcile it with the project after that."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from stocktake.inventory.record import Inventory
from stocktake.lifecycle import importing
from stocktake.lifecycle.close import checked_purpose, has_grown, write_purpose
from stocktake.lifecycle.guidance import section as guidance
from stocktake.lifecycle.guidance.custom import custom_instructions
from stocktake.lifecycle.guidance.survey import survey
from stocktake.lifecycle.organize.moves import Move, organize
from stocktake.lifecycle.reconcile.assessment import Assessment, assess
from stocktake.lifecycle.reconcile.drift import Gone, gone_code, unreflected_commits
from stocktake.lifecycle.reconcile.repair import Damaged, create_missing, damaged_files, repair
from stocktake.lifecycle.session_id import current_session
from stocktake.lifecycle.stock import record_baseline, take_stock
from stocktake.lifecycle.tasks import loop
from stocktake.lifecycle.tasks.news import plan_news
from stocktake.memory import preferences, projects
from stocktake.memory.bank import ACTIVE, FILES, PERSONAL, PURPOSE, Bank
from stocktake.memory.entries import Progress
from stocktake.memory.ignoring import EVERYTHING, ignore, is_just_me, with_rules
from stocktake.memory.purpose import read_purpose
from stocktake.templates.text import counted
from stocktake.workspace import git
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.layout import CONTEXT_FOLDER
from stocktake.workspace.tree import Tree

_RULES = f"{CONTEXT_FOLDER}/.gitignore"


@dataclass(frozen=True)
class Choices:
    purpose: str | None = None
    loop: str | None = None
    intensity: str | None = None
    just_me: bool = False
    import_files: bool = False
    repair: bool = False
    dry_run: bool = False


@dataclass(kw_only=True)
class Started:
    mode: Literal["init", "reconcile"]
    purpose: str | None
    assessment: Assessment
    applied: bool = False  # if not, nothing was written
    git: bool
    stack: list[str]
    just_me: bool
    loop: str = ""
    intensity: str = ""
    would_change: list[str] = field(default_factory=list)  # shared files that wait for the user's word
    changed: list[str] = field(default_factory=list)
    damaged: list[Damaged] = field(default_factory=list)
    importable: list[str] = field(default_factory=list)
    imported: list[str] = field(default_factory=list)
    stray_files: list[Move] = field(default_factory=list)
    inventory: str | None = None  # a sentence
    last_sync: Progress | None = None
    open_tasks: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)
    unreflected_commits: list[str] = field(default_factory=list)
    gone: list[Gone] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    custom: list[str] = field(default_factory=list)


def start(root: Path, choices: Choices) -> Started:
    bank, tree = Bank(root), Tree(root)
    wanted = None if choices.purpose is None else checked_purpose(choices.purpose)
    project = survey(tree)
    section = guidance.section_for(project)
    started = Started(
        mode="reconcile" if bank.started else "init",
        purpose=bank.purpose() if bank.started else read_purpose(bank.text(f"../{PURPOSE}")),
        assessment=Assessment("uncertain", ["Nothing was changed or assessed."]),
        git=git.Repository.around(root) is not None,
        stack=project.stack,
        just_me=choices.just_me or is_just_me(bank.root),
        custom=custom_instructions(bank, "during reconcile" if bank.started else "during init"),
    )
    has_purpose = wanted or (choices.import_files and started.purpose)
    if choices.dry_run or not (bank.started or has_purpose):
        started.would_change = _shared_changes(bank, section, started, wanted)
        started.importable = importing.older_files(bank)
    else:
        _apply(bank, choices, wanted, section, started, tree.files)
    _describe(bank, started)
    return started


def _apply(
    bank: Bank, choices: Choices, wanted: str | None, section: str, started: Started, files: list[str]
) -> None:
    """A bank that another tool made opens as it is, until the user has answered for the shared files."""
    has_answered = bool(wanted or choices.loop or choices.intensity or choices.just_me or not bank.started)
    is_ours = has_answered or preferences.was_set_up_by_us(bank)
    sets_purpose = _sets_purpose(bank, started, wanted)
    rules = bank.text(".gitignore")
    if choices.just_me:
        _keep_to_myself(bank, sets_purpose)
    _complete_files(bank, choices, started)
    if has_answered:
        preferences.prefer(bank, choices.loop, choices.intensity)
    if is_ours:
        _write_guidance(bank, section, started)
    else:
        started.would_change = _shared_changes(bank, section, started, None)
    inventory, page = take_stock(bank)
    if sets_purpose:  # the purpose goes last, so that an interruption leaves none without its baseline
        record_baseline(bank, inventory)
        write_purpose(bank, wanted, instead_of=started.purpose)
    if wanted and wanted != bank.purpose():
        started.notes.append(
            "The purpose was kept. Only the user redefines it, with `stocktake purpose set`."
        )
    if rules != bank.text(".gitignore") and guidance.is_tracked(bank.root, _RULES):
        started.changed.append(_RULES)
    with suppress(BadInput):  # the list only serves other projects' MCP servers, and home may be read-only
        projects.remember(bank.root)
    started.applied, started.purpose, started.inventory = True, bank.purpose(), _in_short(inventory, page)
    started.unreflected_commits, started.gone = unreflected_commits(bank), gone_code(bank, files)
    started.assessment = assess(bank, inventory, started.unreflected_commits)


def _complete_files(bank: Bank, choices: Choices, started: Started) -> None:
    ignore(bank.root, PERSONAL)
    started.imported = importing.adopt_older_files(bank)
    started.changed += repair(bank) if choices.repair else []
    started.changed += create_missing(bank)
    if choices.import_files:
        imported, problems = importing.import_all(bank)
        started.imported += imported
        started.notes += problems


def _sets_purpose(bank: Bank, started: Started, wanted: str | None) -> bool:
    if wanted:
        bank.require_sound(PURPOSE)
    return bool(wanted) and (started.mode == "init" or started.purpose is None)


def _keep_to_myself(bank: Bank, sets_purpose: bool) -> None:
    for name in (".gitignore", *((PURPOSE, preferences.BASELINE) if sets_purpose else ())):
        if guidance.is_tracked(bank.root, f"{CONTEXT_FOLDER}/{name}"):
            raise BadInput(f"--just-me would change {CONTEXT_FOLDER}/{name}, which git tracks. Leave it out.")
    ignore(bank.root, [EVERYTHING])


def _stale_guidance(bank: Bank, section: str, just_me: bool) -> list[str]:
    names = guidance.guidance_files(bank.root, just_me=just_me)
    return [name for name in names if not guidance.is_current(bank, name, section)]


def _write_guidance(bank: Bank, section: str, started: Started) -> None:
    for name in _stale_guidance(bank, section, started.just_me):
        try:
            guidance.write_section(bank, name, section)
            started.changed.append(name)
        except BadInput as refusal:
            started.notes.append(str(refusal))


def _shared_changes(bank: Bank, section: str, started: Started, wanted: str | None) -> list[str]:
    if started.just_me:
        return []
    names = [name for name in FILES if name != ACTIVE and not os.path.lexists(bank.folder / name)]
    if started.mode == "init" or _sets_purpose(bank, started, wanted):
        names = list(dict.fromkeys([PURPOSE, *names, preferences.BASELINE]))
    rules = bank.text(".gitignore")
    if with_rules(rules, PERSONAL) != rules and guidance.is_tracked(bank.root, _RULES):
        names.append(".gitignore")
    return [*_stale_guidance(bank, section, just_me=False), *(f"{CONTEXT_FOLDER}/{name}" for name in names)]


def _describe(bank: Bank, started: Started) -> None:
    chosen, fault = preferences.preferences(bank)
    started.notes += [fault] if fault else []
    started.loop, started.intensity = chosen.loop, chosen.intensity
    started.damaged = damaged_files(bank)
    started.importable += importing.importable(bank)
    started.last_sync = current if (current := bank.current()).says_something else None
    planned = plan_news(bank.root)
    started.open_tasks = [*planned.open, *bank.open_tasks()]
    started.blockers = [*planned.blockers, *bank.blockers()]
    if started.applied and chosen.loop == "automatic" and (session := current_session()):
        started.notes.append(loop.arm(bank.root, session, chosen.intensity))
    if started.mode == "init" and not started.just_me:
        started.stray_files = organize(bank.root).moves
    if has_grown(bank):
        started.notes.append("The active context has grown: `stocktake save` archives its old entries.")
    if guidance.is_tracked(bank.root, active := f"{CONTEXT_FOLDER}/{ACTIVE}"):
        started.notes.append(f"git tracks the personal {active}. `git rm --cached` on it ends that.")


def _in_short(inventory: Inventory, page: str) -> str:
    urgent = sum(gap.priority == "high" for gap in inventory.gaps)
    counts = (counted(len(inventory.tools), "tool"), counted(len(inventory.claims), "claim"))
    unnamed = ", more that could not be named" if inventory.unresolved else ""
    return f"{counts[0]}{unnamed}, {counts[1]}, {counted(urgent, 'urgent test gap')} ({page})"
