"""Reading reports, and adding them up."""

import pytest

from mouse.model.coverage import FileCoverage, Measurement, summed, tallied
from mouse.model.errors import MouseError
from mouse.project.requests import Request
from mouse.runners.formats.coverage import best_of

LCOV = """TN:
SF:src/a b.js
FN:1,one
FN:5,two
FNDA:3,one
DA:1,3,checksum
DA:2,0
DA:5,1
BRDA:2,0,0,-
BRDA:2,0,jump to line 5, or not,2
end_of_record
"""
COBERTURA = """<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage line-rate="0.6667"><sources><source>src</source></sources><packages><package><classes>
<class name="a" filename="a b.js">
<methods>
<method name="one"><lines><line number="1" hits="3"/></lines></method>
<method name="two"><lines><line number="2" hits="0"/></lines></method>
</methods>
<lines>
<line number="1" hits="3"/><line number="2" hits="0"/>
<line number="5" hits="1" branch="true" condition-coverage="50% (1/2)"/>
</lines></class></classes></package></packages></coverage>
"""


def figures(files: Measurement) -> dict[str, float]:
    return summed(files, 80, []).figures


@pytest.mark.parametrize("text", [LCOV, COBERTURA], ids=["lcov", "cobertura"])
def test_a_report_is_read_among_other_output(text: str) -> None:
    [files] = best_of({"output": f"3 passed\n{text}done\n"})
    assert files["src/a b.js"].uncovered_lines == [2]
    assert figures(files) == {"branches": 50, "functions": 50, "lines": 66.7}


@pytest.mark.parametrize(
    "text",
    [LCOV[:-15], LCOV.replace("DA:2", "DA:x"), COBERTURA[:-30], '{"a": {"statementMap": 1}}'],
)
def test_a_damaged_report_is_named(text: str) -> None:
    with pytest.raises(MouseError, match="figures is not a coverage report"):
        best_of({"figures": text})


def test_one_line_in_many_is_not_rounded_away() -> None:
    assert figures({"a": FileCoverage(lines={n: n > 0 for n in range(9999)})}) == {"lines": 99.9}


def test_two_tools_do_not_count_a_file_twice() -> None:
    one = FileCoverage(lines={1: True, 2: False}, branches=tallied(1, 4, "one"))
    other = FileCoverage(lines={1: False, 2: True}, branches=tallied(2, 4, "other"))
    assert figures({"a": one | other}) == {"branches": 50, "lines": 100}


@pytest.mark.parametrize(
    ("command", "asks"),
    [
        ("pytest --cov=src", True),
        ("npm test -- --coverage", True),
        ("npx c8 mocha", True),
        ("npm run test:coverage", True),
        ("go test -cover ./...", True),
        ("pytest --no-cov tests/test_coverage.py", False),
        ("jest --coverage=false", False),
    ],
)
def test_a_requests_command_may_ask_for_coverage(command: str, asks: bool) -> None:
    assert Request(working_directory="/", command=command).wants_coverage is asks
