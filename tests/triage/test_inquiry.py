"""Triage's choices, against made-up suites that answer at once."""

from collections.abc import Callable

from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.model.installer import PIP
from mouse.model.outcomes import ErrorInfo, Outcome, Target
from mouse.triage.bisection import find_polluter
from mouse.triage.case import Case, Experiment, Inquiry, Past, Trial
from mouse.triage.inquiry import MAX_EXPERIMENTED, Circumstances, investigate

seeded = settings(derandomize=True, database=None, deadline=None)


class NoHistory:
    installer = PIP

    def is_own_module(self, name: str) -> bool:
        return False

    def past(self, outcome: Outcome) -> Past:
        return Past(was_edited=True)

    def sources(self, outcome: Outcome) -> list[str]:
        return ["random.random(); time.sleep(1); threading.Thread()"]


def outcome(number: int, message: str | None = None) -> Outcome:
    key = f"test_{number % 3}.py::test_{number}"
    error_info = None if message is None else ErrorInfo(message=message)
    counts = {"failed": 1} if error_info else {"passed": 1}
    return Outcome(
        test_id=key, key=key, file=key.partition("::")[0], name=key, error_info=error_info, **counts
    )


def perform(inquiry: Inquiry, answer: Callable[[Experiment], list[Outcome]], took_ms: float = 100):
    experiments = []
    try:
        experiments.append(next(inquiry))
        while True:
            trial = Trial({each.key: each for each in answer(experiments[-1])}, took_ms)
            experiments.append(inquiry.send(trial))
    except StopIteration as ending:
        return ending.value, experiments


def triage(outcomes: list[Outcome], retries: int, answer, duration_ms: float = 1000):
    cases = [Case(each, each.error_info) for each in outcomes if each.error_info]
    circumstances = Circumstances(
        outcomes=outcomes, duration_ms=duration_ms, retries=retries, seed=None, context=NoHistory()
    )
    return cases, perform(investigate(cases, circumstances), answer)[1]


@seeded
@given(
    st.lists(
        st.sampled_from(["timed out", "flaky race", "assert 1", "a", "b"]) | st.text(), max_size=40
    ),
    st.integers(0, 10),
)
def test_what_never_passes_is_real_however_it_is_worded(messages, retries):
    outcomes = [outcome(number, message) for number, message in enumerate(messages)]

    cases, experiments = triage(outcomes, retries, lambda _: outcomes)

    assert {case.verdict.classification for case in cases} <= {"real_failure"}
    assert not any(case.verdict.tolerated for case in cases)
    assert len({test for each in experiments for test in each.tests}) <= MAX_EXPERIMENTED
    assert all(len(case.attempts) <= retries for case in cases)


@seeded
@given(st.integers(1, 15), st.randoms(use_true_random=False))
def test_only_a_pass_in_the_same_order_is_tolerated(count, generator):
    outcomes = [outcome(number, "abc"[number % 3]) for number in range(count)]

    def by_chance(_: Experiment) -> list[Outcome]:
        return [outcome(number, generator.choice([None, "a"])) for number in range(count)]

    cases, _ = triage(outcomes, 2, by_chance)

    for case in cases:
        assert case.verdict.tolerated == case.passed("same_order")


def test_a_mass_failure_costs_no_more_than_its_own_run():
    outcomes = [outcome(number, f"no {chr(0x100 + number)}") for number in range(500)]
    _, experiments = triage(outcomes, 2, lambda _: outcomes, duration_ms=450)
    assert 1 <= len(experiments) <= 4


@seeded
@given(st.integers(1, 200), st.data())
def test_bisection_names_the_polluter_in_logarithmic_time(count, data):
    earlier = [outcome(number).target for number in range(count)]
    polluter, victim = data.draw(st.sampled_from(earlier)), outcome(count).target

    def answer(experiment: Experiment) -> list[Outcome]:
        return [outcome(count, "dirty" if polluter in experiment.tests else None)]

    found, experiments = perform(find_polluter(victim, earlier, ["test_0.py", "test_1.py"]), answer)

    assert found == polluter
    assert len(experiments) <= count.bit_length() + 2


def test_bisection_blames_nobody_when_it_takes_two():
    earlier = [outcome(number).target for number in range(8)]

    def answer(experiment: Experiment) -> list[Outcome]:
        return [outcome(9, "dirty" if {earlier[0], earlier[7]} <= set(experiment.tests) else None)]

    assert perform(find_polluter(Target.named(outcome(9).key), earlier, []), answer)[0] is None


def test_a_timeout_gets_half_as_much_time_again_at_each_retry():
    stuck = outcome(0, "still running")
    stuck.error_info.ending = "timed_out"
    cases, experiments = triage([stuck], 3, lambda _: [stuck])
    assert [experiment.time_factor for experiment in experiments] == [1.5, 2.25, 3.375]
    assert cases[0].verdict.classification == "real_failure"


def test_a_known_polluter_costs_one_run_and_a_wrong_one_is_not_blamed():
    earlier, victim = [outcome(number).target for number in range(50)], outcome(50).target

    def answer(experiment: Experiment) -> list[Outcome]:
        return [outcome(50, "dirty" if earlier[7] in experiment.tests else None)]

    found, experiments = perform(find_polluter(victim, earlier, [], known=[earlier[7]]), answer)
    assert (found, len(experiments)) == (earlier[7], 1)
    assert perform(find_polluter(victim, earlier, [], known=[earlier[8]]), answer)[0] == earlier[7]


def test_no_victim_of_a_mass_pollution_is_taken_to_fail_alone():
    outcomes = [outcome(0), *(outcome(number, "dirty") for number in range(1, 30))]

    def answer(experiment: Experiment) -> list[Outcome]:
        is_alone = len(experiment.tests) == 1
        return [outcome(number) for number in range(30)] if is_alone else outcomes

    cases, _ = triage(outcomes, 2, answer)

    assert all(case.verdict.needs_others and not case.verdict.tolerated for case in cases)
