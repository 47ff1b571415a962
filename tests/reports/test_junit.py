import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from junitparser import JUnitXml

from mouse.model.evidence import ReportContext
from mouse.model.report import Report, StatusReport, Summary
from mouse.present.junit import junit
from tests.reports.samples import HOSTILE, context, failure, record, report, saying


def recounted(text: str) -> tuple[int, int, int, int]:
    """Tests, failures, errors and skips, as an independent reader finds them."""
    read = JUnitXml.fromstring(text.encode())
    stated = [(suite.tests, suite.failures, suite.errors, suite.skipped) for suite in read]
    totals = read.tests, read.failures, read.errors
    read.update_statistics()
    assert stated == [(suite.tests, suite.failures, suite.errors, suite.skipped) for suite in read]
    assert totals == (read.tests, read.failures, read.errors)
    return *totals, read.skipped


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*map(chr, range(161)), *"\ufffe\uffff\U0001f42d"])).map("".join))
@example(HOSTILE)
def test_any_text_gives_well_formed_xml(text):
    assert recounted(junit(context(saying(f"{text}x")))) == (3, 1, 2, 0)


def test_each_of_the_runners_counts_is_a_case_with_a_name_of_its_own():
    counted = report([])
    counted.summary = counted.suites[0].summary = Summary(total=5, passed=3, failed=1, skipped=1)
    tests = [
        record("t.py::teardown", passed=1, failed=1),
        record("t.py::twin", passed=1),
        record("t.py::twin", passed=1),
        record("t.py::half a pair \ud800", skipped=1),
    ]
    written = junit(ReportContext(counted, tests))
    assert recounted(written) == (5, 1, 0, 1)
    names = [case.name for suite in JUnitXml.fromstring(written.encode()) for case in suite]
    assert names == ["teardown", "teardown (2)", "twin", "twin (2)", "half a pair \\ud800"]


@pytest.mark.parametrize(
    ("kind", "wrong"),
    [
        (
            "crash",
            report([], status="error", suites=[], errors=[{"type": "crash", "message": "x"}]),
        ),
        (
            "build_failure",
            report([], status="fail", errors=[{"type": "build_failure", "message": "x"}]),
        ),
        ("command", report([], status="fail").model_copy(update={"failures": [failure()]})),
        ("coverage", report([], status="fail", coverage=saying("x").coverage)),
        ("no_verdict", StatusReport(**report([]).model_dump(), verified="none")),
    ],
)
def test_nothing_that_is_not_a_pass_reads_as_green(kind, wrong):
    written = junit(ReportContext(wrong))
    assert recounted(written) == (1, 0, 1, 0)
    assert f'<error type="{kind}"' in written


def test_a_run_of_nothing_is_an_empty_suite():
    assert recounted(junit(ReportContext(Report(run_id=None, root="/", status="pass")))) == (
        0,
        0,
        0,
        0,
    )
