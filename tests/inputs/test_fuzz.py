"""Damaged input gives a result or the parser's own error, and damaged results are never a pass."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from pydantic_core import to_json

from blackboard.errors import BlackboardError
from mouse.model.errors import MouseError
from mouse.model.outcomes import RunResult
from tests.inputs import parsers, samples
from tests.inputs.damage import damaged, fuzzing
from tests.inputs.parsers import FILES, RESULTS

# Each of these once raised something else, or took all the memory there was.
FOUND = [
    ("request.yaml", b"command: !!int"),
    ("request.yaml", b"command: !!timestamp x"),
    ("cart.py", b"if a: 1\n" + b"elif a: 1\n" * 1500),
    ("cart.py", samples.PYTHON.replace("== 3", "== 3" + " + 1" * 1500).encode()),
    ("package.json", b"[" * 3000),
    ("script", b"mocha \0/*.js"),
    ("istanbul.json", b'{"statementMap":' + b"[" * 3000),
    ("jacoco.xml", samples.JACOCO.replace("nr=", "no=").encode()),
    ("jacoco.xml", samples.JACOCO.replace('mb="1"', 'mb="999999999999"').encode()),
    ("profile", b"shop/a.go:1.1,2.2 999999999999 1\nshop/\0.go:1.1,2.2 1 1\n"),
    ("results.tap", samples.TAP.replace("3 != 4", r"\ud800").encode()),
    ("results.tap", samples.TAP.replace("3 != 4", r"\UFFFFFFFF").encode()),
    ("go.jsonl", samples.GO_EVENTS.replace('"TestAdds"', "0").encode()),
    ("go.jsonl", samples.GO_EVENTS.replace("twice", r"\ud800").encode()),
    ("cargo", samples.CARGO_OUTPUT.replace("src_path", "path").encode()),
    ("probe.jsonl", samples.PROBE_MESSAGES.replace('"key"', '"lock"').encode()),
    ("probe.jsonl", samples.PROBE_MESSAGES.replace('"count": 1', '"count": {}').encode()),
]


def is_a_pass(result: RunResult) -> bool:
    has_tests = any(outcome.passed for outcome in result.outcomes)
    has_failures = any(outcome.failed for outcome in result.outcomes)
    return result.complete and has_tests and not (has_failures or result.errors)


def check(name: str, root: Path, content: bytes) -> None:
    if name in RESULTS:
        result = RESULTS[name][0](root, content)
        assert not is_a_pass(result)
        assert to_json([result.outcomes, result.errors])
    else:
        with suppress(MouseError, BlackboardError):
            FILES[name][0](root, content)


@pytest.mark.parametrize("name", FILES | RESULTS)
def test_damaged_input(name: str, root: Path) -> None:
    @fuzzing
    @given(damaged((FILES | RESULTS)[name][1]))
    def fuzz(content: bytes) -> None:
        check(name, root, content)

    fuzz()


@pytest.mark.parametrize(("name", "content"), FOUND, ids=[name for name, _ in FOUND])
def test_damage_that_has_done_harm(name: str, content: bytes, root: Path) -> None:
    check(name, root, content)


@pytest.mark.parametrize("name", RESULTS)
def test_the_valid_results_are_one_failed_run(name: str, root: Path) -> None:
    parse, sample = RESULTS[name]

    result = parse(root, sample.encode())

    assert (result.complete, result.errors) == (True, [])
    assert "adds" in next(each.test_id for each in result.outcomes if each.failed).lower()


@pytest.mark.parametrize(
    ("parse", "sample", "mark"),
    [(parsers.tap, samples.TAP, "1..3"), (parsers.junit, samples.JUNIT, "<testsuite")],
    ids=["tap", "junit"],
)
def test_results_cut_short_are_no_pass_whatever_the_exit_code(parse, sample, mark, root) -> None:
    read, content = partial(parse, root, exit_code=0), sample.strip().encode()

    ends = range(sample.index(mark) + len(mark), len(content), 7)

    assert [end for end in ends if is_a_pass(read(content[:end]))] == []
