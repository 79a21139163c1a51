"""What inventory.json holds, and its JSON Schema."""

from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from stocktake.inventory.gate.rules import Finding, findings
from stocktake.inventory.record import Inventory
from stocktake.workspace.json_text import as_json
from stocktake.workspace.settings import GateSettings, Settings

Forge = Literal["github", "gitlab", "gitea", "bitbucket", "sourcehut"]
# `merge` makes links from it, so it has no room for another scheme, or for a credential.
REPOSITORY_URL = r"^https?://[A-Za-z0-9.-]+(:[0-9]+)?(/[A-Za-z0-9._~%-]+)+$"


class Source(Struct, frozen=True):
    """Where the analysed commit can be read on the web."""

    forge: Forge
    url: Annotated[str, Meta(pattern=REPOSITORY_URL)]
    folder: str  # the analysed one, from the top of the repository
    uncommitted: list[str]  # cited files that the commit lacks, or holds with other content


class Published(Inventory, kw_only=True):
    """A Stocktake inventory, with what `merge` needs to link to its code and to repeat its check."""

    schema: Literal[1]
    source: Source | UnsetType = UNSET
    check: GateSettings | UnsetType = UNSET  # left out if they are the defaults

    def findings(self) -> list[Finding]:
        return findings(self, Settings(check=self.check) if self.check else Settings())


def json_schema() -> bytes:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return as_json({"$schema": dialect, "title": "Stocktake inventory", **msgspec.json.schema(Published)})
