"""However a report is damaged, it is read or refused: nothing else is raised."""

import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stocktake.analyzers.coverage.formats import read_report
from stocktake.analyzers.coverage.junit import read_junit
from stocktake.analyzers.coverage.records import Unusable

FIXTURES = Path(__file__).parent / "fixtures"
REPORTS = ["python/coverage.xml", "python/coverage.lcov", "python/coverage.json", "python/junit.xml"]
REPORTS += ["js/coverage/coverage-final.json", "js/coverage/lcov.info", "go/coverage.out", "java/jacoco.xml"]
ODD = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"nan",
    b"null",
    b"9" * 30,
    b"9" * 5000,
    b"\xff",
    b"\0",
    b"\n",
    b",",
    b"line",
]


@pytest.mark.parametrize("report", REPORTS)
@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_damaged_report_is_read_or_refused(tmp_path, report, data):
    parts = re.split(rb"(\w+)", (FIXTURES / report).read_bytes())
    for _ in range(data.draw(st.integers(1, 3))):
        parts[data.draw(st.integers(0, len(parts) - 1))] = data.draw(st.sampled_from(ODD))
    file = tmp_path / "data"
    file.write_bytes(b"".join(parts))
    try:
        if "junit" in report:
            assert {outcome for *_, outcome in read_junit(file)} <= {"passed", "failed", "skipped"}
        else:
            lines = [item for recorded in read_report(file).values() for item in recorded.lines.items()]
            assert all(type(line) is int and type(ran) is bool for line, ran in lines)
    except Unusable as error:
        assert str(error).endswith(".")
        assert "\n" not in str(error)
