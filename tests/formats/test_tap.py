import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.runners.formats.results import Result
from mouse.runners.formats.tap import Tap

NESTED = """\
TAP version 13
# Subtest: cart
    # Subtest: adds
    ok 1 - adds
      ---
      duration_ms: 1.5
      ...
    # Subtest: totals \\# 2
    not ok 2 - totals \\# 2
      ---
      location: '/app/cart.test.js:7:3'
      error: |-
        Expected 3
        not ok 9 - a line of the message
      name: 'AssertionError'
      ...
    ok 3 - later # SKIP no reason
    not ok 4 - one day # todo
    1..4
not ok 1 - cart
# Subtest: hooks
    ok 1 - runs
    1..1
not ok 2 - hooks
1..2
"""


def parse(text: str) -> tuple[list[Result], str | None]:
    results: list[Result] = []
    tap = Tap(results.append)
    for line in text.split("\n"):
        tap.read(line)
    return results, tap.end()


def test_leaves_are_the_tests_and_a_parent_counts_only_if_it_alone_failed() -> None:
    results, problem = parse(NESTED)

    assert problem is None
    assert [(r.group, r.name, r.verdict) for r in results] == [
        ("cart", "adds", "passed"),
        ("cart", "totals # 2", "failed"),
        ("cart", "later", "skipped"),
        ("cart", "one day", "skipped"),
        ("hooks", "runs", "passed"),
        ("", "hooks", "failed"),
    ]
    assert results[0].duration_ms == 1.5
    assert results[1].message == "Expected 3\nnot ok 9 - a line of the message"


def test_comments_after_a_failure_are_its_diagnostics() -> None:
    results, _ = parse("1..2\nnot ok 1 sums\n#   at t/sum.t line 4.\n\nok\n")

    assert [(r.name, r.verdict) for r in results] == [("sums", "failed"), ("test 2", "passed")]
    assert "t/sum.t line 4" in results[0].trace


def test_several_streams_may_follow_each_other() -> None:
    results, problem = parse("1..1\nok 1 a\nTAP version 14\nok 1 b\nok 2 c\n1..2")

    assert (len(results), problem) == (3, None)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1..3\nok 1\nok 2", "planned 3 tests, and reported 2"),
        ("TAP version 13\nok 1", "no plan"),
        ("1..1\nok 1\nBail out! no database", "no database"),
    ],
)
def test_a_stream_that_is_cut_short_says_so(text: str, words: str) -> None:
    assert words in (parse(text)[1] or "")


def test_the_word_ok_is_not_tap() -> None:
    assert parse("ok\nok  \texample.com/cart\t0.01s\n") == ([], None)


_PIECES = st.sampled_from(
    [*NESTED.splitlines(), "  ---", "  ...", "  at: {file: [}", "  a: &x [*x]"]
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(_PIECES | st.text(max_size=20)))
def test_any_text_gives_no_more_results_than_it_has_points(lines: list[str]) -> None:
    results, _ = parse("\n".join(lines))

    assert len(results) <= sum(line.count("ok") for line in lines)
