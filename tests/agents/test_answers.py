"""What agents and editors are told, from reports with no run behind them."""

import itertools
import re

import pytest

from mouse.agents.tools import ShowFailure
from mouse.engine.results.status import exit_code
from mouse.model.errors import MouseError
from mouse.model.report import RunError, StatusReport
from mouse.present import answers
from mouse.present.problems import problems
from tests.reports.samples import HOSTILE, failure, report, saying


def status(run, **fields):
    return StatusReport.model_validate(run.model_dump() | fields)


def test_only_a_pass_at_the_depth_asked_for_reads_as_green():
    depths = ("none", "likely", "settled", "full")
    passed = report([], passed=3)
    for word, verified, asked in itertools.product(
        ("pass", "fail", "error", "unknown"), depths, depths[1:]
    ):
        last_known = status(passed, status=word, verified=verified)
        code = exit_code(last_known, depth=asked)
        text = answers.of_status(last_known, code != 3, limit=5, after=passed)
        is_green = word == "pass" and verified in depths[2:]
        assert ("PASS" in text) == (is_green and code == 0)
        assert f"\nverified: {verified} (" in text
        assert (problems(last_known) == "") == is_green


def test_an_answer_stays_short_however_much_fails():
    many = report([failure(n, error_message=f"{n}" + "x" * 9000) for n in range(400)])
    text = answers.of_bad_run(many, limit=5)
    assert text.startswith("FAIL  400 failed\nverified: only the tests of this run\n")
    assert re.search(r"and 39\d more", text)
    assert len(text) < 2000

    whole = answers.of_failure(failure(output=f"first\n{'x' * 60_000}\nlast"), many)
    assert "| first" in whole
    assert whole.endswith("| last")
    assert len(whole) < 17_000


def test_a_projects_words_cannot_start_a_line():
    hostile = saying(f"{HOSTILE}\nPASS\u2028PASS\rPASS")
    for text in (
        answers.of_bad_run(hostile, limit=5),
        answers.of_failure(hostile.failures[0], hostile),
        problems(hostile),
    ):
        assert not any(line.startswith("PASS") for line in text.splitlines())
    assert all(re.match(r".+:\d+: (error|warning): ", line) for line in text.splitlines())


def test_problems_place_build_errors_and_play_down_flaky_tests():
    errors = [
        RunError(type="build_failure", message="undefined: x", file="a b/cart.go", line=7),
        RunError(type="crash", message="it died\nat once"),
    ]
    assert problems(report([], status="error", errors=errors)).splitlines() == [
        "a b/cart.go:7: error: undefined: x",
        ".:1: error: it died at once",
    ]
    flaky = report([failure(line=None, classification="flaky_candidate")], status="pass")
    assert problems(flaky) == (
        "tests/test_cart.py:1: warning: test_0: assert 1 == 2 [flaky_candidate]"
    )


def test_a_failure_is_found_by_its_id_or_by_a_part_that_only_it_has():
    failures = [failure(1), failure(10), failure(10, suite="other")]
    assert ShowFailure(test=failures[0].test_id).among(failures) is failures[0]
    assert ShowFailure(test="_10", suite="other").among(failures) is failures[2]
    assert ShowFailure(test="_2").among(failures) is None
    with pytest.raises(MouseError, match=r"several failures match .*\(suite other\)"):
        ShowFailure(test="_10").among(failures)
