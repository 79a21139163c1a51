"""The events that every source is read into.

They are plain classes, stored as their own attributes: importing msgspec or dataclasses costs a hook
more than all its work.
"""

import sys

USER = "the user"  # in place of a tool, where a person gave the verdict
LINE_LIMIT = 240
TEXT_LIMIT = 600
# Where a number of failures comes from: the runner's own sum, our count of its list, or of a part of that.
TOTAL, LISTED, PART = COUNTINGS = ("total", "listed", "part")


class Event:
    id: str = ""  # of the tool call, commit or note
    mark: str = ""  # of the write that put it in the log

    def __init__(self, **fields: object) -> None:
        self.__dict__ = fields


class Edit(Event):
    """A change to a file, or a command that changes something."""

    path: str = ""
    line: int = 0
    removed: str = ""
    added: str = ""
    command: str = ""
    said: str = ""
    incidental: bool = False  # only logging, comments or prose
    new_tests: tuple[str, ...] = ()
    server: str = ""  # the command, if it starts one
    reloads: bool = False  # that server picks up edits by itself
    restarts: bool = False


class Run(Event):
    """A check, and its verdict."""

    command: str = ""
    tool: str = ""  # such as "pytest", "npm test" or "curl"
    targets: tuple[str, ...] = ()  # the paths or addresses that it was given, or else its folder
    filters: tuple[str, ...] = ()  # the names that it was narrowed to
    variables: tuple[str, ...] = ()
    passed: bool = False
    runner: str = ""  # whose output it was
    headline: str = ""
    errors: tuple[int, ...] = ()  # a checksum of each error, less what varies between runs
    count: int | None = None
    counted: str = TOTAL
    tests: tuple[str, ...] = ()
    frames: tuple[tuple[str, int, str], ...] = ()
    unbuilt: bool = False  # it failed before any test could run


class Note(Event):
    """A whole attempt, as a person or git tells it."""

    fix: str = ""
    symptom: str = ""
    result: str = ""
    outcome: str = "same_failure"
    assumption: str = ""
    files: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()


class Summary(Event):
    """What the agent said of its edits once it had made them."""

    said: str = ""


class Correction(Event):
    attempt: str = ""  # the id of the event that judged it
    assumption: str = ""


class Told(Event):
    """The agent has been nudged about the problem that this run belongs to."""

    run: str = ""


KINDS = {kind.__name__: kind for kind in (Edit, Run, Note, Summary, Correction, Told)}


def clip(text: str, limit: int = LINE_LIMIT) -> str:
    """Cut between words: half a secret would no longer be recognised as one."""
    if len(text) <= limit:
        return text
    return text[: max(text.rfind(" ", 0, limit), text.rfind("\n", 0, limit), 0)] + " …"


def sentences(text: str) -> list[str]:
    lines = text.replace(". ", ".\n").replace("! ", "!\n").replace("? ", "?\n").split("\n")
    return list(filter(None, map(str.strip, lines)))


def relative(path: str, root: str) -> str:
    """With `/`, and from the root if it lies inside. A transcript may come from another system."""
    path, top = path.replace("\\", "/").removeprefix("./"), root.replace("\\", "/").rstrip("/") + "/"
    start = path[: len(top)]
    is_inside = start == top or (sys.platform == "win32" and start.lower() == top.lower())
    return path[len(top) :] if root and is_inside else path
