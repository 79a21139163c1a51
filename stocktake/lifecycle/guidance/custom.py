"""The user's own instructions to the agent, in custom.md."""

import os
import re

lazy import platformdirs

from stocktake.memory import markdown
from stocktake.memory.bank import Bank, inspect

_CUSTOM = "custom.md"
# Atlas's custom.md comes with these, and nobody meant them as orders.
_SAMPLE = re.compile(r'^- (?:Example: ".*"|\(Add your .* here\))$\n?', re.MULTILINE)


def custom_instructions(bank: Bank, moment: str) -> list[str]:
    """The sections for a moment, such as "during init", and Always: the user's, then the project's."""
    personal = platformdirs.user_config_path("stocktake", appauthor=False) / _CUSTOM
    found = []
    for path, is_personal in ((personal, True), (bank.folder / _CUSTOM, False)):
        if not os.path.isfile(path):
            continue
        text, fault = inspect(path.read_bytes()) if is_personal else bank.read(_CUSTOM)
        if fault and path.stat().st_size:
            found.append(f"Tell the user that {path} was not read: {fault}.")
        for part in markdown.sections(text, 2):
            if markdown.plain_label(part.title) in (moment, "always"):
                found.append(markdown.without_comments(_SAMPLE.sub("", part.body)))
    return list(filter(None, found))
