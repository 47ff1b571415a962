import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mouse.model.report import StatusReport
from mouse.present.formats import formatted
from mouse.present.markdown import markdown
from tests.reports.samples import HOSTILE, failure, report, saying

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"`\\|*_<>[]()#!-~&@ \n\r\x00\x1bx", "```", "1. ", "<b>", "www.", "a_b"]


def structure(text: str) -> list[str]:
    """Every element but for plain text and code spans."""
    tokens = [each for token in READER.parse(text) for each in (token, *(token.children or ()))]
    return [token.type for token in tokens if token.type not in ("text", "code_inline")]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
@example(HOSTILE)
@example("x" * 100_000)
def test_what_tests_say_adds_no_markup(text):
    written = markdown(saying(f"{text}x\ny"))
    assert structure(written) == structure(markdown(saying("x\ny")))
    assert not re.search("[\x00\x1b\r]", written)


def test_failures_are_grouped_by_cause_and_the_largest_real_one_leads():
    flaky = [failure(n, classification="flaky_candidate", group="a") for n in range(5)]
    alone = failure(5, group="b", error_message="KeyError: 'x'")
    together = [failure(n, group="c", error_message=f"assert {n} == 0") for n in (6, 7)]
    written = markdown(report([*flaky, alone, *together], passed=3))
    assert written.startswith("## Failed: 8 failed, 3 passed\n")
    assert re.findall(r"^#### \d\. `(.*)`\n\n\*\*(.*)\*\*, (\d)", written, re.MULTILINE) == [
        ("assert 6 == 0", "Real failure", "2"),
        ("KeyError: 'x'", "Real failure", "1"),
        ("assert 1 == 2", "Flaky", "5"),
    ]
    assert "1. Look at the change to `shop/money.py:2` (3 failing tests)." in written


@pytest.mark.parametrize(
    ("count", "causes", "named"),
    [(50, 50, 50), (50, 1, 50), (51, 51, 10), (51, 3, 10), (900, 1, 10)],
)
def test_above_fifty_failures_only_the_top_ten_are_named(count, causes, named):
    long = "assert a very long message\n" * 500
    failures = [failure(n, group=str(n % causes), error_message=long) for n in range(count)]
    written = markdown(report(failures))
    assert len(re.findall(r"^- `tests/", written, re.MULTILINE)) == named
    assert ("`mouse report 20260105-093000-abcdef --format html`" in written) == (count > 50)
    assert len(written) < 65_536


def test_coverage_and_a_models_opinion_are_shown():
    written = markdown(saying("words"))
    assert "| 90.0% | 71.5% |" in written
    assert "| `words` | 50.0% | 1-3, 7 |" in written
    assert "**A language model says** (50% sure): words words" in written
    assert "**A language model's summary:** words" in written


def test_a_provisional_pass_is_no_verdict():
    status = StatusReport(**report([], passed=2).model_dump(), verified="likely")
    assert markdown(status).startswith("## No verdict")


def test_the_raw_result_is_given_when_rendering_fails(capsys):
    def gather():
        raise OSError("the store is gone")

    raw = json.loads(formatted(report([failure()]), "html", gather))
    assert (raw["status"], len(raw["failures"])) == ("fail", 1)
    assert "the store is gone" in raw["warnings"][0]
    assert "could not be made as html" in capsys.readouterr().err
