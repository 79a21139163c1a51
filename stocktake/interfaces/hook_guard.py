"""Which tool calls are the user's to allow: changing the purpose, clearing snapshots, ticking a task."""

import os
import re
lazy from collections.abc import Iterator
lazy from pathlib import Path

lazy from stocktake.memory.bank import PURPOSE, Bank
lazy from stocktake.stepback.history.shell import steps

_PURPOSE_FILE = "claude-soul-purpose"
_PLAN_FILE = "claude-tasks.md"
_QUESTIONS = {
    "close": "This closes the project's purpose. Only you can decide that it is done.",
    "set": "This replaces the project's purpose. Only you can redefine it.",
    "edit": "This changes the file that holds the project's purpose. Only you can redefine or close it.",
    "clear": "This removes Stocktake's snapshots of your latest sessions.",
    "approve": "This ticks the task in hand. Only you can say that it is done.",
    "auto": "This lets the agent tick and commit the plan's tasks without asking you.",
    "tick": "This changes the task plan directly. It may tick a task without verification or your yes.",
    "unknown": "This runs a Stocktake command that cannot be read in advance. It may need your yes.",
}
_UNQUOTE = str.maketrans("", "", "'\"\\`")
_OUR_NAME = r"(?i)stocktake(?:\.exe|[@=]\S*|[./]__main__(?:\.py)?)?$"
_COMPUTED = frozenset("$*?{[")
# These only read or show their arguments.
_INERT = {"echo", "printf", "cat", "grep", "egrep", "rg", "git", "gh", "ls", "head", "tail", "wc", "man"}
_INERT |= {"less", "diff", "stat", "test", "[", "which", "type", "cd", "jq", "sort", "cut", "nl", "tee"}
_RUNS_A_COMMAND = {"stocktake", "prove", "stepback"}
_IN_CODE = r"""['"](?:(clear)|tasks['"], *['"](approve|auto)|purpose['"], *['"](close|set))['"]"""
_SUBSTITUTION = r"""(?sx) <<-?[ ]?['"](\w+)['"].*?(?:\n\s*\1\b|\Z) | \\. | '[^']*'
    | "(?P<quoted>(?:[^"\\]|\\.)*+)" | (?P<bare>\$\([^()]*\)|`[^`]*`)"""
_PARSED = 20_000  # as far as the shell reader goes
_DEEPEST = 6


def question(root: str | None, tool: str, given: dict[str, object]) -> str | None:
    """What the client should ask the user before this call, if anything."""
    command, path = given.get("command"), given.get("file_path")
    if tool in ("Edit", "MultiEdit", "Write") and isinstance(path, str):
        if _is_plan_file(path):
            return _QUESTIONS["tick"] if _ticks(path, given) else None
        return _QUESTIONS["edit"] if _is_purpose_file(path) and _has_purpose(root) else None
    if tool not in ("Bash", "PowerShell") or not isinstance(command, str):
        return None
    plain = command.replace("\\\n", "").translate(_UNQUOTE).lower()
    if not any(word in plain for word in ("stocktake", "session-context", _PURPOSE_FILE, _PLAN_FILE)):
        return None
    found = set(_acts(command.replace("\\\n", ""), 0))
    stays_here = not re.search(r"\b(?:cd|pushd)\b|--(?:directory|chdir)| -c ", plain)
    if found & {"set", "edit"} and stays_here and not _has_purpose(root):
        found -= {"set", "edit"}
    return next((text for act, text in _QUESTIONS.items() if act in found), None)


def _has_purpose(root: str | None) -> bool:
    """A damaged file may hold one."""
    if root is None:
        return False
    bank = Bank(Path(root))
    return bank.purpose() is not None or PURPOSE in bank.damage()


def _is_purpose_file(word: str) -> bool:
    return word.translate(_UNQUOTE).lower().endswith(f"{_PURPOSE_FILE}.md")


def _is_plan_file(word: str) -> bool:
    return word.translate(_UNQUOTE).lower().endswith(_PLAN_FILE)


def _ticks(path: str, given: dict[str, object]) -> bool:
    """Whether an edit leaves a ticked task that the plan did not have."""
    before = ""
    if os.path.isfile(path):
        with open(path, encoding="utf-8", errors="replace") as file:
            before = file.read()
    after, edits = str(given.get("content", before)), given.get("edits")
    for edit in edits if isinstance(edits, list) else [given]:
        after = after.replace(str(edit.get("old_string", "")) or "\0", str(edit.get("new_string", "")))
    ticked = r"(?i)\[\s*x\s*\]\W*(T\d+|.*)"
    return not set(re.findall(ticked, after)) <= set(re.findall(ticked, before))


def _acts(command: str, depth: int) -> Iterator[str]:
    if depth > _DEEPEST or (
        len(command) > _PARSED and re.search(r"purpose|clear|tasks", command[_PARSED - 8 :])
    ):
        yield "unknown"
        return
    inner = list(_substitutions(command))
    for step in steps(command):
        stages = [words for words in (step.words, *step.filters) if words]
        if any(map(_is_purpose_file, step.writes)):
            yield "edit"
        if any(map(_is_plan_file, step.writes)):
            yield "tick"
        if not step.words:
            inner += [variable.partition("=")[2].strip("'\"") for variable in step.variables]
        for words in stages:
            yield from _acts_of(words, "xargs" in command)
        # `echo … | sh` runs the text, while `echo … | stocktake decide -` does not.
        if not all(_takes_text(words) for words in stages):
            inner += [word for words in stages for word in words[1:] if len(word.split()) > 1]
            inner.append(step.script)
    for text in inner:
        if "stocktake" in text.translate(_UNQUOTE).lower():
            yield from ("".join(act) for act in re.findall(_IN_CODE, text))
            yield from _acts(text, depth + 1)


def _substitutions(command: str) -> Iterator[str]:
    """The commands in `$(…)` and backticks, which run wherever they stand but in single quotes."""
    for match in re.finditer(_SUBSTITUTION, command):
        text = re.sub(r"\\.", "", match["quoted"] or match["bare"] or "")
        if "<<" not in text:
            yield from ("".join(found) for found in re.findall(r"\$\(([^()]*)\)|`([^`]*)`", text))


def _takes_text(words: list[str]) -> bool:
    if _is_inert(words):
        return True
    return (
        len(words) > 1
        and bool(re.search(_OUR_NAME, words[0].translate(_UNQUOTE)))
        and words[1].isalpha()
        and words[1] not in _RUNS_A_COMMAND
    )


def _is_inert(words: list[str]) -> bool:
    return words[0].rpartition("/")[2] in _INERT or words[:2] == ["sed", "-n"]


def _removes_the_memory(words: list[str]) -> bool:
    program, *targets = words[1:] if words[:2] == ["git", "rm"] and "--cached" not in words else words
    whole = r"(?:^|/)session-context(?:/(?:CLAUDE-)?\*(?:\.md)?|/)?$"
    return program == "rm" and any(re.search(whole, word.translate(_UNQUOTE)) for word in targets)


def _acts_of(words: list[str], is_fed: bool) -> Iterator[str]:
    for change, is_guarded in (("edit", _is_purpose_file), ("tick", _is_plan_file)):
        if any(map(is_guarded, words)) and (words[0] == "tee" or not _takes_text(words)):
            yield change
    if _removes_the_memory(words):
        yield "edit"
    if _is_inert(words):
        return
    plain = [word.translate(_UNQUOTE) for word in words]
    plain = [word for at, word in enumerate(plain) if word[:1] != "<" and plain[at - 1 : at] != ["<"]]
    for at, word in enumerate(plain[:1] if _takes_text(words) else plain):
        named = bool(re.search(_OUR_NAME, word))
        if named or (at == 0 and word[:1] == "$"):
            act = _act(plain[at + 1 : at + 9], is_fed)
            # Further along the line it may be a folder's name, as in `ruff check stocktake $FILES`.
            is_program = named and (
                at == 0 or plain[at - 1] in ("-m", "--", "command") or plain[0] == "xargs"
            )
            if act and (is_program or act != "unknown"):
                yield act


def _act(arguments: list[str], is_fed: bool) -> str | None:
    """What `stocktake ARGUMENTS` does. `is_fed` says that more arguments may come from xargs."""
    if arguments[-1:] in (["--help"], ["-h"]) and len(arguments) < 4 and "--" not in arguments:
        return None
    names = [word for word in arguments if word[:1] != "-"]
    if names[:1] == ["purpose"]:
        return _one_of(names[1:], ("close", "set"), is_fed)
    if names[:1] == ["tasks"]:
        return _one_of(names[1:], ("approve", "auto"), is_fed)
    return _one_of(names, ("clear",), is_fed)


def _one_of(names: list[str], guarded: tuple[str, ...], is_fed: bool) -> str | None:
    if not names:
        return "unknown" if is_fed else None
    if names[0] in guarded:
        return names[0]
    return None if _COMPUTED.isdisjoint(names[0]) else "unknown"
