"""The reader of test results in JUnit XML."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from stocktake.analyzers.coverage.records import Unusable
from stocktake.analyzers.coverage.xml_tags import read_tags

Outcome = Literal["passed", "failed", "skipped"]

_OUTCOMES: dict[str, Outcome] = {"failure": "failed", "error": "failed", "skipped": "skipped"}


def read_junit(location: Path) -> Iterator[tuple[str, str, Outcome]]:
    """Each test case: what it is in, its name, and how it ended."""
    tags = read_tags(location)
    if next(tags)[0] not in ("testsuites", "testsuite"):
        raise Unusable("is not JUnit XML. Give the test results that the runner wrote.")
    case: dict[str, str] = {}
    outcome: Outcome = "passed"
    for tag, attributes in tags:
        if tag == "testcase":
            case, outcome = attributes, "passed"
        elif tag in _OUTCOMES and outcome != "failed":
            outcome = _OUTCOMES[tag]
        elif tag == "/testcase":
            yield f"{case.get('file', '')} {case.get('classname', '')}", case.get("name", "").strip(), outcome
