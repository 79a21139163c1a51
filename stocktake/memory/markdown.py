"""The outline of a memory file, by line. Hooks read these files, and a full parser is too slow to import."""

import re
from dataclasses import dataclass

MARKER = r"(?:[-*+]|\d{1,9}[.)])"
# The bullet with its indent, then the text. People leave out the space before a checkbox.
ITEM = re.compile(rf"(\s*{MARKER}(?:\s+|(?=\[[\sxX]?\]\s)))(.*)")

_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(\S.*)")
_LABEL = re.compile(
    r"(?:[-*+]\s+)?(?:\*\*([^*:]{1,40})(?::\s?\*\*|\*\*\s?:|\*\*\s*$)|([A-Za-z \xa0]{1,30}):(?!\S))\s*(.*)"
)
_RULE = re.compile(r" {0,3}(?:-{3,}|\*{3,}|_{3,}|\* \* \*)\s*")
_COMMENT = re.compile(r"^ {0,3}<!--.*?--> *", re.DOTALL | re.MULTILINE)
_INDENT = "    "  # deep enough that no further line of an item can be a heading or a fence


@dataclass(frozen=True)
class Section:
    level: int  # 0 for what comes before the first heading
    title: str
    start: int  # the index of the heading's line
    end: int
    body: str


def hidden_lines(lines: list[str]) -> tuple[set[int], str]:
    """The lines inside fences and comments, and what would close one that is still open at the end."""
    hidden, closer = set(), ""
    for index, line in enumerate(lines):
        fence = _FENCE.match(line)
        if closer == "-->" or (not closer and line.lstrip(" ").startswith("<!--") and line[:4] != _INDENT):
            closer = "" if "-->" in line else "-->"
        elif closer:
            if fence and fence[1].startswith(closer) and line.strip() == fence[1]:
                closer = ""
        elif fence:
            closer = fence[1]
        else:
            continue
        hidden.add(index)
    return hidden, closer


def visible_lines(text: str) -> list[str]:
    """Every line, with those of fences and comments blanked."""
    lines = text.split("\n")
    hidden, _ = hidden_lines(lines)
    return ["" if index in hidden else line for index, line in enumerate(lines)]


def sections(text: str, deepest: int = 6) -> list[Section]:
    """Each runs to the next heading that is no deeper than `deepest`."""
    lines, heads = text.split("\n"), [(0, "", -1)]
    for index, line in enumerate(visible_lines(text)):
        if (heading := _HEADING.match(line)) and len(heading[1]) <= deepest:
            title = heading[2].rstrip()
            bare = title.rstrip("#")
            heads.append((len(heading[1]), bare.rstrip() if bare.endswith(" ") else title, index))
    ends = [start for *_, start in heads[1:]] + [len(lines)]
    return [
        Section(level, title, max(start, 0), end, without_rules(lines[start + 1 : end]))
        for (level, title, start), end in zip(heads, ends, strict=True)
    ]


def without_rules(lines: list[str]) -> str:
    """The text of some lines, less the blank ones and the separators at either end."""
    kept = [index for index, line in enumerate(lines) if line.strip() and not _RULE.fullmatch(line)]
    return "\n".join(lines[kept[0] : kept[-1] + 1]).rstrip() if kept else ""


def without_comments(text: str) -> str:
    return without_rules(_COMMENT.sub("", text).split("\n")).strip()


def appended(text: str, block: str) -> str:
    """A fence or a comment that was left open is closed first, or it would swallow the block."""
    if not text.strip():
        return f"{block}\n"
    _, closer = hidden_lines(text.split("\n"))
    text += ("" if text.endswith("\n") else "\n") + (f"{closer}\n" if closer else "")
    return text + ("" if text.endswith("\n\n") else "\n") + f"{block}\n"


def bullet(text: str) -> str:
    """A list item that `labelled` reads back as it was."""
    first, *rest = text.split("\n")
    return "\n".join([f"- {first}", *(_INDENT + line if line else "" for line in rest)])


def field(label: str, text: str) -> str:
    return bullet(f"**{label}:** {text}")


def plain_label(title: str) -> str:
    """A heading or a label without its case, spacing, emphasis and colon."""
    return " ".join(title.lower().split()).strip("*_: ")


def labelled(body: str, *, fields: bool = False) -> list[tuple[str, str]]:
    """Each item or paragraph, with the label or heading above it in lower case.

    With `fields`, a list item may carry a label of its own, and a fenced block counts as an item.
    """
    found: list[tuple[str, list[str]]] = []
    label, is_open, lines = "", False, body.split("\n")
    hidden, _ = hidden_lines(lines)
    for index, line in enumerate(lines):
        item = ITEM.match(line)
        named = _LABEL.match(line) if fields or not item else None
        if is_open and (index in hidden or not line.strip() or line.startswith((_INDENT, "\t"))):
            found[-1][1].append(line.removeprefix(_INDENT))
        elif fields and index in hidden and _FENCE.match(line):
            found.append((label, [line]))
            is_open = True
        elif index in hidden or not line.strip() or _RULE.fullmatch(line):
            is_open = False
        elif heading := _HEADING.match(line):
            label, is_open = plain_label(heading[2].strip("#")), False
        elif named and (named[1] or fields or not named[3]):
            label, is_open = plain_label(named[1] or named[2]), bool(named[3])
            found += [(label, [named[3]])] if is_open else []
        elif item or not is_open or not found[-1][1][-1].strip():
            found.append((label, [item[2] if item else line]))
            is_open = True
        else:
            found[-1][1].append(line)
    return [(name, "\n".join(parts).strip()) for name, parts in found]
