"""What every format says of a pass that has failures in it, and of what was not checked."""

from collections.abc import Callable

import pytest

from mouse.model.report import NotChecked, StatusReport
from mouse.present.answers import of_status
from mouse.present.html import html
from mouse.present.live.plain import plain_lines
from mouse.present.live.state import ViewState
from mouse.present.markdown import markdown
from mouse.present.phrases import one_line
from mouse.present.short import short_status
from mouse.present.text import report_text
from tests.reports.samples import context, failure, report
from tests.view.test_screen import shown

Format = Callable[[StatusReport], str]

IN_FULL: dict[str, Format] = {
    "text": report_text,
    "markdown": markdown,
    "html": lambda each: html(context(each)),
    "mcp": lambda each: of_status(each, True, limit=5),
    "live": lambda each: "\n".join(shown(ViewState(report=each))),
    "plain": lambda each: "\n".join(plain_lines(ViewState(report=each))),
}
FORMATS = IN_FULL | {"message": one_line, "short": short_status}


def passing(classification: str, count: int) -> StatusReport:
    reason = "It passed in a rerun."
    failures = [
        failure(n, classification=classification, classification_reason=reason)
        for n in range(count)
    ]
    run = report(failures, passed=5, status="pass")
    run.suites[0].status = "pass"
    run.not_checked = [NotChecked(suite="unit", what="eslint", why="it rewrites sources")]
    return StatusReport(**dict(run), verified="settled")


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("classification", "word"), [("flaky_candidate", "flaky"), ("real_failure", "ignored")]
)
def test_a_pass_never_counts_failed_tests(name: str, classification: str, word: str):
    written = FORMATS[name](passing(classification, 3))
    assert f"3 {word}" in written
    assert "3 failed" not in written


@pytest.mark.parametrize("name", IN_FULL)
def test_what_was_not_checked_is_named(name: str):
    written = IN_FULL[name](passing("flaky_candidate", 0))
    assert "ot checked: eslint (it rewrites sources)" in written


def test_what_several_suites_did_not_check_is_named_once():
    run = passing("flaky_candidate", 0)
    run.suites *= 3
    run.not_checked = [NotChecked(suite=name, what="eslint", why="lint") for name in "abc"]

    assert "not checked: a, b and 1 more: eslint (lint)\n" in report_text(run)
