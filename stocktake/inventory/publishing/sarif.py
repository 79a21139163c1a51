"""The gate's findings as SARIF 2.1.0, for code scanning."""

import re
from urllib.parse import quote

from stocktake.inventory.gate.rules import RULES, Finding
from stocktake.inventory.publishing.checkout import from_top
from stocktake.inventory.publishing.record import Published
from stocktake.templates.text import printable
from stocktake.workspace.cache import digest

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def sarif(inventory: Published, folder: str) -> dict[str, object]:
    """Paths are from the top of the repository, where the analysed `folder` lies: forges expect that."""
    rules = [
        {"id": rule, **{field: {"text": text} for field in ("shortDescription", "fullDescription", "help")}}
        for rule, text in RULES.items()
    ]
    run = {
        "tool": {"driver": {"name": "Stocktake", "rules": rules}},
        "results": [_result(finding, folder) for finding in inventory.findings()],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, folder: str) -> dict[str, object]:
    path = from_top(folder, finding.path)
    location = {
        "artifactLocation": {"uri": quote(path, errors="replace"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": max(finding.line, 1)},
    }
    identity = f"{finding.rule}\0{path}\0{finding.subject}".encode(errors="replace")
    result: dict[str, object] = {
        "ruleId": finding.rule,
        "level": "error" if finding.fails else "note" if finding.waived else "warning",
        "message": {"text": _literal(finding.message)},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"stocktake/v1": digest(identity)},
    }
    if finding.waived:
        result["suppressions"] = [{"kind": "external", "justification": printable(finding.waived)}]
    return result


def _literal(message: str) -> str:
    """Even in SARIF's plain text, `[a](b)` is a link and `{0}` a placeholder."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", printable(message)).replace("{", "{{").replace("}", "}}")
