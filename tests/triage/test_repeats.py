"""What reruns can and cannot excuse, against made-up suites that answer at once."""

from collections.abc import Callable
from itertools import count

import pytest

from mouse.model.history import Seeds
from mouse.model.outcomes import Outcome
from mouse.triage.case import Case, Circumstances, Experiment, Past
from mouse.triage.inquiry import investigate
from mouse.triage.listed import is_listed
from mouse.triage.repeats import BUDGET_MS, RERUNS, Streak, extend
from tests.triage.test_inquiry import NoHistory, outcome, perform

NEW = Past(was_edited=True, is_new=True)
FLAKY_BEFORE = Past(was_edited=True, flaky_manners=frozenset({"raised "}))
LISTED = Past(was_edited=True, is_listed=True)
SEEDS = Seeds(None, 7)


class History(NoHistory):
    def __init__(self, past: Past) -> None:
        self._past = past

    def past(self, outcome: Outcome) -> Past:
        return self._past


def triage(
    past: Past,
    failing: Callable[[Experiment], set[int]],
    *,
    first: frozenset[int] = frozenset({1}),
    took_ms: float = 100,
):
    """Of three tests, those numbered in `first` fail, and then those that `failing` gives."""

    def results(failed: set[int] | frozenset[int]) -> list[Outcome]:
        return [outcome(number, "no" if number in failed else None) for number in range(3)]

    def answer(experiment: Experiment) -> list[Outcome]:
        asked = experiment.tests
        return [o for o in results(failing(experiment)) if not asked or o.target in asked]

    cases = [Case(each, each.error_info) for each in results(first) if each.error_info]
    circumstances = Circumstances(
        outcomes=results(first),
        duration_ms=took_ms,
        retries=2,
        seed=None,
        hash_seed=SEEDS.hash,
        context=History(past),
    )
    experiments = perform(investigate(cases, circumstances), answer, took_ms)[1]
    return cases[0].verdict, experiments


def on_reruns(*numbers: int) -> Callable[[Experiment], set[int]]:
    turns = count(1)
    return lambda _: {1} if next(turns) in numbers else set()


@pytest.mark.parametrize("rerun", range(1, RERUNS + 1))
def test_a_new_failure_that_recurs_in_ten_reruns_is_not_tolerated(rerun: int):
    verdict, _ = triage(NEW, on_reruns(rerun))
    assert (verdict.classification, verdict.tolerated) == ("flaky_candidate", False)
    assert "intermittent since this change" in verdict.reason


def test_a_new_failure_that_happens_once_is_tolerated_after_ten_reruns_with_its_seeds():
    verdict, experiments = triage(NEW, on_reruns())
    assert verdict.tolerated
    assert [(each.seeds, each.serial) for each in experiments] == [(SEEDS, False)] * RERUNS


def test_reruns_of_a_slow_job_stop_at_the_budget():
    verdict, experiments = triage(NEW, on_reruns(), took_ms=BUDGET_MS / 2)
    assert (verdict.tolerated, len(experiments)) == (True, 4)


def test_a_failure_that_an_earlier_run_saw_needs_no_second_one():
    verdict, _ = triage(NEW._replace(has_failed_since=True), on_reruns())
    assert (verdict.is_intermittent, verdict.tolerated) == (True, False)


@pytest.mark.parametrize("past", [Past(), FLAKY_BEFORE, LISTED])
def test_any_other_failure_is_tolerated_at_its_first_pass_in_the_same_job(past: Past):
    verdict, experiments = triage(past, on_reruns(1, 4))
    assert (verdict.tolerated, len(experiments)) == (True, 3)


def test_a_listed_test_gets_ten_chances_but_must_pass_one():
    assert triage(LISTED, on_reruns(*range(1, RERUNS)))[0].tolerated
    verdict, experiments = triage(LISTED, lambda _: {1})
    assert (verdict.classification, verdict.tolerated) == ("real_failure", False)
    assert len(experiments) == RERUNS


def test_a_listed_test_that_passes_alone_is_repeated_past_the_budget():
    verdict, experiments = triage(LISTED, on_reruns(2, 3), took_ms=2 * BUDGET_MS)
    assert (verdict.tolerated, len(experiments)) == (True, 4)


def with_the_first_seed(experiment: Experiment) -> set[int]:
    return {1} if experiment.seeds == SEEDS else set()


@pytest.mark.parametrize("past", [Past(), NEW])
def test_a_pass_with_another_hash_seed_excuses_nothing(past: Past):
    verdict, _ = triage(past, with_the_first_seed)
    assert (verdict.pattern, verdict.tolerated) == ("random_seed", False)
    assert "hash seed 7" in verdict.reason
    assert verdict.is_intermittent == past.is_new


def test_a_listed_test_may_pass_with_another_seed():
    assert triage(LISTED, with_the_first_seed)[0].tolerated


def test_an_edit_that_mentions_sets_gets_more_hash_seeds():
    verdict, _ = triage(NEW._replace(edit_uses_hashes=True), on_reruns(1, 2, 3, 4, 6, 7))
    assert "hash seed 7" in verdict.reason


def test_a_failure_that_needs_parallel_workers_is_real():
    verdict, _ = triage(Past(), lambda experiment: set() if experiment.tests else {1})
    assert (verdict.classification, verdict.tolerated) == ("real_failure", False)
    assert "one at a time" in verdict.reason


@pytest.mark.parametrize("first", [frozenset({1}), frozenset({1, 2})])
def test_tests_that_fail_in_turn_do_not_excuse_each_other(first: frozenset[int]):
    turns = count()

    def in_turn(experiment: Experiment) -> set[int]:
        return set() if experiment.tests else {2 - next(turns) % 2}

    verdict, _ = triage(Past(), in_turn, first=first)
    assert (verdict.classification, verdict.tolerated) == ("real_failure", False)


@pytest.mark.parametrize(("edit", "kind"), [("cart.py", "real_failure"), (None, "flaky_candidate")])
def test_order_dependence_is_real_if_an_edit_to_the_product_brought_it(edit, kind):
    verdict, _ = triage(
        NEW._replace(product_edit=edit), lambda each: set() if len(each.tests) == 1 else {1}
    )
    assert (verdict.classification, verdict.tolerated) == (kind, False)
    assert verdict.follows_others


@pytest.mark.parametrize(
    ("failing", "took_ms", "ending"),
    [((), 100, (RERUNS, False)), ((4,), 100, (4, True)), ((), BUDGET_MS / 2, (3, False))],
)
def test_a_streak_ends_at_ten_passes_a_failure_or_the_budget(failing, took_ms, ending):
    streak, fails = Streak(key=outcome(1).key, seeds=SEEDS, passes=1), on_reruns(*failing)
    inquiry = extend([streak], duration_ms=took_ms, budget_ms=BUDGET_MS)

    _, experiments = perform(inquiry, lambda e: [outcome(1, "no" if fails(e) else None)], took_ms)

    assert (streak.passes, bool(streak.failure)) == ending
    assert {each.seeds for each in experiments} == {SEEDS}


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("tests/test_net.py::test_get[a-1]", True),
        ("tests/test_net.py::test_get", True),
        ("tests/test_net.py", True),
        ("*::test_get[a-?]", True),
        ("tests/*", True),
        ("tests/test_net.py::test_get[a-2]", False),
        ("tests/test_net.py::test_ge", False),
        ("test_get", False),
    ],
)
def test_known_flaky_takes_ids_literally_and_globs(pattern: str, matches: bool):
    assert is_listed("tests/test_net.py::test_get[a-1]", [pattern]) == matches
