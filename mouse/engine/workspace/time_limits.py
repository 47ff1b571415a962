"""How long a test may run before Mouse takes it to have hung."""

from collections.abc import Iterable, Mapping
from heapq import nlargest

from mouse.model.jobs import STALL_LIMIT_S, TimeLimits
from mouse.model.outcomes import Outcome
from mouse.model.records import Record, SuiteState

_TIMES_USUAL = 10
_TIMES_USUAL_SETUP = 3
_SETUPS_COUNTED = 3
_SHORTEST_FOR_A_VERDICT_S = 60.0
_SHORTEST_TO_KILL_S = 30.0
_SHORTEST_TO_INTERRUPT_S = 5.0


def verdict_limits(records: Mapping[str, Record], state: SuiteState) -> TimeLimits:
    """In a settled or full run, where a hang is reported as a failure of the project."""
    setup_s = _shared_setup_s(records, state)
    return TimeLimits(
        test_s=max(STALL_LIMIT_S, setup_s),
        by_key_s={
            key: _limit_s(each, _SHORTEST_FOR_A_VERDICT_S, setup_s) for key, each in records.items()
        },
    )


def early_limits(
    records: Mapping[str, Record], state: SuiteState, *, interrupts_safely: bool
) -> TimeLimits:
    """In a likely run, or one that was asked to stop. A test that must be killed gets longer."""
    shortest_s = _SHORTEST_TO_INTERRUPT_S if interrupts_safely else _SHORTEST_TO_KILL_S
    setup_s = _shared_setup_s(records, state)
    slowest = max(records.values(), key=lambda record: record.duration_ms, default=None)
    return TimeLimits(
        test_s=_limit_s(slowest, _SHORTEST_TO_KILL_S, setup_s) if slowest else STALL_LIMIT_S,
        file_s=_SHORTEST_TO_INTERRUPT_S if interrupts_safely else STALL_LIMIT_S,
        by_key_s={
            key: _limit_s(each, shortest_s, setup_s) for key, each in records.items() if "::" in key
        },
    )


def note_fixture_times(state: SuiteState, outcomes: Iterable[Outcome], *, is_whole: bool) -> None:
    """After a cold run. Only a whole one has met every fixture."""
    times = {each.key: each.fixtures_ms for each in outcomes if each.fixtures_ms is not None}
    if not times or (state.slowest_fixtures is None and not is_whole):
        return
    if not is_whole:
        times = (state.slowest_fixtures or {}) | times
    state.slowest_fixtures = dict(nlargest(_SETUPS_COUNTED, times.items(), key=lambda t: t[1]))


def _shared_setup_s(records: Mapping[str, Record], state: SuiteState) -> float:
    """Shared set-up counts toward the test that first needs it, which may be any test next time.

    Where the runner does not time set-up apart, the slowest tests are taken to include it.
    """
    times_ms: Iterable[float] = (record.duration_ms for record in records.values())
    if state.slowest_fixtures is not None:
        times_ms = state.slowest_fixtures.values()
    return _TIMES_USUAL_SETUP * sum(nlargest(_SETUPS_COUNTED, times_ms)) / 1000


def _limit_s(record: Record, shortest_s: float, setup_s: float) -> float:
    return max(shortest_s, _TIMES_USUAL * record.duration_ms / 1000 + setup_s)
