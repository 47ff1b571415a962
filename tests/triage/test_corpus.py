"""The corpus of the triage benchmark, through real runs."""

from collections import Counter
from collections.abc import Iterator

import pytest

from benchmarks.corpus import Case, cases
from tests.harness import Project

# Plain bugs are all over the other tests, and time limits are in test_retries.py.
_CASES = [
    c for c in cases() if (c.misleading or c.classification != "real_failure") and not c.timeout
]


def _sampled() -> Iterator[object]:
    """Every third case of each class and pattern always runs."""
    seen: Counter[object] = Counter()
    for case in _CASES:
        kind = case.classification, case.pattern
        yield pytest.param(case, id=case.name, marks=pytest.mark.thorough if seen[kind] % 3 else ())
        seen[kind] += 1


@pytest.mark.parametrize("case", list(_sampled()))
def test_the_class_and_the_pattern_are_right(project: Project, case: Case):
    with case.laid_out(project.root):
        if case.before:
            assert project.run("--all")["status"] == "pass"
        case.break_it(project.root)
        report = project.run("--all")

    (failure,) = report["failures"]
    assert failure["classification"] == case.classification, failure["classification_reason"]
    assert [flaky["pattern"] for flaky in report["flaky_candidates"]] == [case.pattern] * bool(
        case.pattern
    )
    assert len(report["environment_issues"]) == (case.classification == "environment_issue")
    is_tolerated = case.pattern not in (None, "order_dependent")
    assert report["status"] == ("pass" if is_tolerated else "fail")
