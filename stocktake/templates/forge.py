"""Markdown and log lines for a forge, which acts on more than Markdown's own markup."""

import re

from stocktake.templates.markdown import render_within

SIZE_LIMIT = 30_000  # bytes; the gate's part and the diff's fit GitHub's 65,536 characters together
_ROOMS = (15, 8, 4, 1, 0)  # rows in each list
# A forge finds mentions, references and links after Markdown is rendered, so a backslash is no guard.
_LIVE = re.compile(r"(?P<inert>\\[\\`]|`[^`\n]+`)|@(?=\w)|[#!](?=\d)|:(?=//)|www(?=\.)|GH(?=-\d)")


def for_a_forge(template: str, **values: object) -> str:
    """Markdown in which the project's text notifies nobody, links nowhere and commands no runner."""
    page = render_within(SIZE_LIMIT, _ROOMS, template, **values)
    return no_command(_LIVE.sub(lambda found: found["inert"] or f"{found[0]}&#8203;", page))


def no_command(text: str) -> str:
    """GitHub's runner obeys its old form of workflow command anywhere in a line of a log."""
    return text.replace("##[", "## [")
