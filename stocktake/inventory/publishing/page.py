"""index.html: the data that the page's script draws."""

from collections.abc import Mapping

import msgspec

from stocktake.inventory import overview
from stocktake.inventory.advice import by_risk, by_urgency
from stocktake.inventory.gate.rules import RULES, Finding
from stocktake.inventory.publishing.checkout import cited_paths, file_links
from stocktake.inventory.publishing.record import Published
from stocktake.templates.html import page

_NOT_SHOWN = ("checklist", "research_topics", "tests_without_assertions", "source", "check")


def project_page(inventory: Published) -> str:
    name = inventory.project.name
    downloads = {"Markdown": "inventory.md", "JSON": "inventory.json", "SARIF": "inventory.sarif"}
    return page(name, downloads, {"projects": [_project(name, inventory)], "collisions": None})


def catalogue_page(title: str, inventories: Mapping[str, Published], collisions: object) -> str:
    projects = [_project(name, inventory) for name, inventory in inventories.items()]
    data = {"projects": projects, "collisions": msgspec.to_builtins(collisions)}
    return page(title, {"Markdown": "catalogue.md", "JSON": "catalogue.json"}, data)


def _project(name: str, inventory: Published) -> dict[str, object]:
    tools, claims = by_urgency(inventory.tools, inventory.gaps), by_risk(inventory.claims)
    worst_first = msgspec.structs.replace(
        inventory,
        tools=sorted(tools, key=lambda tool: overview.TOOL_STATUSES.index(tool.status)),
        claims=sorted(claims, key=lambda claim: overview.CLAIM_STATUSES.index(claim.status)),
    )
    records = msgspec.to_builtins(worst_first)
    findings = inventory.findings()
    return {
        **{key: value for key, value in records.items() if key not in _NOT_SHOWN},
        "name": name,
        "repository": inventory.source.url if inventory.source else None,
        "links": file_links(inventory, set(cited_paths(records))),
        "headlines": overview.headlines(inventory),
        "blind_spots": overview.blind_spots(inventory),
        "is_partly_seen": bool(
            inventory.unresolved or inventory.unknown_effects or overview.unread_files(inventory)
        ),
        "failing": sum(finding.fails for finding in findings),
        "attention": _attention(inventory, findings),
    }


def _attention(inventory: Published, findings: list[Finding]) -> list[dict[str, object]]:
    """The gate's findings, and the steps of the checklist that are about something else."""
    judged = [finding for finding in findings if finding.fails or finding.waived]
    covered = {(finding.path, finding.line) for finding in judged}
    steps = [step for step in inventory.checklist if (step.path, step.line) not in covered]
    return [*map(_as_step, judged), *msgspec.to_builtins(steps)]


def _as_step(finding: Finding) -> dict[str, object]:
    return {
        "priority": "waived" if finding.waived else "fails check",
        "title": RULES[finding.rule],
        "action": finding.message + (f". Waived: {finding.waived}" if finding.waived else ""),
        "subject": finding.subject,
        "path": finding.path,
        "line": finding.line,
    }
