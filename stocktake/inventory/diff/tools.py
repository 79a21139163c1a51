"""What a change did to the MCP tools."""

from collections.abc import Iterator

from msgspec import Struct, field

from stocktake.analyzers.findings import Param, Tool
from stocktake.inventory.diff.pairs import ToolPairs
from stocktake.inventory.gate.rules import DOES, dangers
from stocktake.inventory.overview import TOOL_STATUSES
from stocktake.inventory.record import Inventory
from stocktake.templates.text import clip, code

_CONTEXT = 30  # characters kept before the first that differs


class Rename(Struct):
    old: str = field(name="from")
    new: str = field(name="to")


class ToolChange(Struct):
    name: str
    breaking: bool  # a call that was valid may no longer be
    changes: list[str]  # in words; what breaks comes first


class ToolDiff(Struct):
    added: list[str]
    removed: list[str]
    renamed: list[Rename]
    changed: list[ToolChange]


def diff_tools(tools: ToolPairs, base: Inventory, head: Inventory) -> ToolDiff:
    unknown_before, unknown_now = set(base.unknown_effects), set(head.unknown_effects)
    changed = []
    for old, new in sorted(tools.pairs, key=lambda pair: pair[1].name):
        params = list(_param_changes(old, new))
        breaks = [words for breaking, words in params if breaking]
        changes = [
            *breaks,
            *_effect_changes(old, new, old.name in unknown_before, new.name in unknown_now),
            *(words for breaking, words in params if not breaking),
            *_other_changes(old, new),
        ]
        if changes:
            changed.append(ToolChange(new.name, bool(breaks), changes))
    return ToolDiff(
        added=sorted(tool.name for tool in tools.added),
        removed=sorted(tool.name for tool in tools.removed),
        renamed=[Rename(*names) for names in sorted((old.name, new.name) for old, new in tools.renamed)],
        changed=changed,
    )


def _param_changes(old: Tool, new: Tool) -> Iterator[tuple[bool, str]]:
    """A parameter that is missing from a list which was not wholly read may be there all the same."""
    before, after = ({param.name: param for param in tool.params} for tool in (old, new))
    if old.params_complete and not new.params_complete:
        yield False, "its parameters can no longer all be read"
    for name in before:
        if name not in after and new.params_complete:
            yield True, f"parameter {code(name)} is gone"
    for name, param in after.items():
        if name in before:
            yield from _changes_to(before[name], param)
        elif old.params_complete:
            yield param.required, f"new {'required' if param.required else 'optional'} parameter {code(name)}"


def _changes_to(old: Param, new: Param) -> Iterator[tuple[bool, str]]:
    name = code(new.name)
    if old.required != new.required:
        yield new.required, f"{name} is now {'required' if new.required else 'optional'}"
    if old.type and new.type and _admitted(old.type) != _admitted(new.type):
        yield not _admitted(old.type) <= _admitted(new.type), f"{name} is now {new.type}, not {old.type}"
    if old.default and new.default and old.default != new.default:
        yield False, f"{name} now defaults to {code(new.default)}, not {code(old.default)}"


def _admitted(json_type: str) -> set[str]:
    types = {each.strip() for each in json_type.split("|")}
    return types | {"integer"} if "number" in types else types


def _effect_changes(old: Tool, new: Tool, was_unknown: bool, is_unknown: bool) -> Iterator[str]:
    if is_unknown and not was_unknown:
        yield "its effects are now unknown"
    for effect in new.effect_chains:
        is_graver = effect.dangerous and effect.kind not in dangers(old)
        if effect.kind not in old.effects or is_graver:
            does = "runs SQL that may write" if is_graver and effect.kind == "sql" else DOES[effect.kind]
            call = effect.chain[-1]
            where = f"{code(call.name)} at {code(call.path, call.line)}"
            if is_unknown:
                yield f"shares a handler that now {does} ({where})"
            else:
                yield f"{does} ({where}), which was unknown" if was_unknown else f"now {does} ({where})"


def _other_changes(old: Tool, new: Tool) -> Iterator[str]:
    is_worse = TOOL_STATUSES.index(new.status) < TOOL_STATUSES.index(old.status)
    if is_worse and old.status_basis == new.status_basis:
        yield f"is now {new.status}, and was {old.status}"
    for hint in sorted({*old.annotations, *new.annotations} - {"title"}):
        if old.annotations.get(hint) != new.annotations.get(hint):
            yield f"{code(hint)} is now {str(new.annotations.get(hint, 'unset')).lower()}"
    if new.condition and not old.condition:
        yield f"is now offered only under {code(new.condition)}"
    elif old.condition and not new.condition:
        yield f"no longer depends on {code(old.condition)}"
    before, after = (" ".join((tool.description or "").split()) for tool in (old, new))
    if before != after:
        yield _rewording(before, after)


def _rewording(before: str, after: str) -> str:
    """Quoted from where they part: a model obeys a sentence at the end of a long description too."""
    if not after:
        return "its description is gone, or could not be read"
    same = next(at for at in range(len(after) + 1) if before[at : at + 1] != after[at : at + 1])
    start = after.rfind(" ", 0, max(0, same - _CONTEXT)) + 1
    now, was = (f"“{'…' if start else ''}{clip(text[start:], 160)}”" for text in (after, before))
    return f"description is now {now}" + (f", and was {was}" if before else "")
