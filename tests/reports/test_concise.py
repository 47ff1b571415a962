"""What a hook or an MCP client is told, however much fails."""

from collections.abc import Callable

import pytest

from mouse.model.report import NOT_RERUN, RunError, StatusReport
from mouse.present.answers import of_status
from mouse.present.excerpts import excerpt
from mouse.present.phrases import one_line
from mouse.present.short import short_status
from mouse.present.text import concise_text, report_text
from tests.reports.samples import HOSTILE, failure, report, saying

Format = Callable[[StatusReport], str]


def for_mcp(status: StatusReport) -> str:
    return of_status(status, True, limit=5)


for_agents = pytest.mark.parametrize("written", [concise_text, for_mcp])
everywhere = pytest.mark.parametrize("written", [concise_text, for_mcp, report_text])


def settled(*failures, **fields) -> StatusReport:
    return StatusReport(**dict(report(list(failures), **fields)), verified="settled")


@everywhere
def test_one_throw_is_one_cause_led_by_its_line(written: Format):
    thrown = [
        failure(n, raised_at="src/cart.js:12", error_message=f"Error: no rate for {chr(65 + n)}")
        for n in range(151)
    ]
    text = written(settled(failure(200, raised_at="tests/test_cart.py:5"), *thrown))
    assert text.count("no rate for") == 1
    assert "151 tests" in text and "test_200" in text
    assert text.index("src/cart.js:12") < text.index("test_0") < text.index("test_200")


@for_agents
@pytest.mark.parametrize("text", ["x", "x" * 9000, "line\n" * 3000, "\x00" * 900, HOSTILE], ids=len)
def test_an_answer_has_a_limit_and_keeps_its_verdict(written: Format, text: str):
    status = StatusReport(**dict(saying(text)), verified="settled")
    status.failures = [
        status.failures[0].model_copy(update={"raised_at": f"{text}:{n}", "diff": text})
        for n in range(300)
    ]
    status.errors, status.warnings = status.errors * 50, [f"{text}{n}" for n in range(50)]
    status.daemon.notes = status.deferred_suites = [text] * 50
    answer = written(status)
    assert len(answer) < 2000
    assert any(line.startswith("FAIL  ") for line in answer.splitlines())
    assert "mouse failure" in answer or "`failure`" in answer


@everywhere
def test_a_long_diff_is_trimmed_to_its_changes(written: Format):
    same = [f"    k{n}: {n}," for n in range(80)]
    diff = ["- Expected", "+ Received", *same, "-   tax: 2,", "+   tax: 3,", *same]
    text = written(settled(failure(error_message="Snapshot mismatched", diff="\n".join(diff))))
    assert all(line in text for line in ("- Expected", "-   tax: 2,", "+   tax: 3,", "k79"))
    assert "k40" not in text


def test_an_excerpt_has_both_sides_of_a_diff_or_else_the_start():
    sides = "\n".join(["differs", *(f"{sign} {n}" for sign in "-+" for n in range(50))])
    assert excerpt(sides, 7) == ["differs", "- 0", "- 1", "...", "+ 0", "+ 1", "..."]
    assert excerpt("\n".join("abcdef"), 4) == ["a", "b", "c", "..."]


@pytest.mark.parametrize("written", [concise_text, for_mcp, report_text, one_line, short_status])
def test_a_failed_build_is_the_summary(written: Format):
    error = RunError(type="build_failure", message="undefined: x", file="cart/a.go", line=7)
    status = settled(passed=77, status="fail", errors=[error])
    status.suites[0].status = status.suites[0].build_status = "fail"
    text = written(status)
    assert "build failed" in text and "passed" not in text
    assert written is short_status or "cart/a.go:7: undefined: x" in text


def test_a_new_failure_has_no_filler():
    assert report_text(report([failure(classification_reason=NOT_RERUN, is_new=True)])).split(
        "\n\n"
    )[0].splitlines() == [
        "real: tests/test_cart.py::test_0",
        "  tests/test_cart.py:5 (new)",
        "    assert 1 == 2",
        "     + where 1 = total()",
        "  changed: shop/money.py:2",
        "  $ pytest tests/test_cart.py::test_0",
    ]


@everywhere
def test_a_failure_before_the_run_ends_is_no_unknown(written: Format):
    early = settled(failure(), passed=77).model_copy(update={"verified": "none"})
    assert "FAIL  1 failed so far" in written(early).splitlines()
