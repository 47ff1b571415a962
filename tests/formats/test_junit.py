from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.model.errors import MouseError
from mouse.runners.formats import junit

REPORT = """<?xml version="1.0" encoding="{encoding}"?>
<testsuites><testsuite name="cart" tests="99">
  <testcase classname="Cart" name="additionné" time="1,200.5"/>
  <testcase classname="Cart" name="totals" file="cart_test.c" line="7">
    <failure type="AssertionError" message="3 != 4">at cart_test.c:9</failure>
    <system-out>said</system-out>
  </testcase>
  <testcase name="breaks"><error message="boom"/></testcase>
  <testcase name="later"><skipped/></testcase>
  <testcase name="wobbles"><flakyFailure message="once"><stackTrace>t</stackTrace></flakyFailure></testcase>
</testsuite></testsuites>
"""


@pytest.mark.parametrize(
    ("declared", "codec"),
    [("UTF-8", "utf-8"), ("utf-8", "utf-8-sig"), ("UTF-16", "utf-16"), ("ISO-8859-1", "latin-1")],
)
def test_cases_are_counted_however_the_file_is_saved(tmp_path: Path, declared, codec) -> None:
    file = tmp_path / "report.xml"
    file.write_text(REPORT.format(encoding=declared), encoding=codec, newline="\r\n")

    results = junit.results_in(file)

    assert junit.is_report(file)
    assert [r.verdict for r in results] == ["passed", "failed", "failed", "skipped", "passed"]
    assert (results[0].name, results[0].duration_ms) == ("additionné", 1_200_500)
    assert (results[1].message, results[1].line, results[1].output) == ("3 != 4", 7, "said")
    assert (results[4].was_retried, results[4].message) == (True, "once")


@pytest.mark.parametrize("entity", ['"text"', 'SYSTEM "secret.txt"'])
def test_entities_are_refused(tmp_path: Path, entity: str) -> None:
    file = tmp_path / "report.xml"
    file.write_text(f"<!DOCTYPE t [<!ENTITY e {entity}>]><testsuite>&e;</testsuite>")

    with pytest.raises(MouseError, match=r"report\.xml is not JUnit XML"):
        junit.results_in(file)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, len(REPORT)), st.integers(0, 30), st.text(max_size=5))
def test_damage_gives_results_or_a_clear_error(tmp_path_factory, at, lost, noise) -> None:
    file = tmp_path_factory.getbasetemp() / "damaged.xml"
    text = REPORT.format(encoding="utf-8")
    file.write_text(text[:at] + noise + text[at + lost :])

    try:
        assert len(junit.results_in(file)) <= 5
    except MouseError as error:
        assert error.code == "parse"
