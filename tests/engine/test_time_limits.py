from mouse.engine.workspace.time_limits import early_limits, note_fixture_times, verdict_limits
from mouse.model.outcomes import Outcome
from mouse.model.records import Record, SuiteState


def outcome(name: str, duration_ms: float, fixtures_ms: float | None) -> Outcome:
    key = f"a.py::{name}"
    times = {"duration_ms": duration_ms, "fixtures_ms": fixtures_ms}
    return Outcome(test_id=key, key=key, file="a.py", name=name, passed=1, **times)


def after_a_run(first: Outcome) -> tuple[dict[str, Record], SuiteState]:
    outcomes, state = [first, outcome("quick", 1, first.fixtures_ms and 0.1)], SuiteState()
    note_fixture_times(state, outcomes, is_whole=True)
    return {each.key: Record.of(each, None, 1) for each in outcomes}, state


def quick_limit_s(records: dict[str, Record], state: SuiteState) -> float:
    return early_limits(records, state, interrupts_safely=True).of("a.py::quick")


def test_any_test_may_be_the_one_that_waits_for_a_session_fixture():
    records, state = after_a_run(outcome("first", 6001, 6000))
    assert quick_limit_s(records, state) > 12

    note_fixture_times(state, [outcome("other", 1, 0.1)], is_whole=False)
    assert quick_limit_s(records, state) > 12
    assert verdict_limits(*after_a_run(outcome("first", 90_001, 90_000))).of("a.py::quick") > 180


def test_a_slow_body_does_not_delay_finding_a_hang_in_another_test():
    assert quick_limit_s(*after_a_run(outcome("first", 6001, 1))) == 5


def test_a_slow_test_may_hold_set_up_where_the_runner_does_not_say():
    assert quick_limit_s(*after_a_run(outcome("first", 6001, None))) > 12
