"""How long a test may run before Mouse takes it to have hung."""

from collections.abc import Mapping

from mouse.model.jobs import STALL_LIMIT_S, TimeLimits
from mouse.model.records import Record

_TIMES_USUAL = 10
_SHORTEST_FOR_A_VERDICT_S = 60.0
_SHORTEST_TO_KILL_S = 30.0
_SHORTEST_TO_INTERRUPT_S = 5.0


def verdict_limits(records: Mapping[str, Record]) -> TimeLimits:
    """In a settled or full run, where a hang is reported as a failure of the project."""
    return TimeLimits(
        test_s=STALL_LIMIT_S,
        by_key_s={key: _limit_s(each, _SHORTEST_FOR_A_VERDICT_S) for key, each in records.items()},
    )


def early_limits(records: Mapping[str, Record], *, interrupts_safely: bool) -> TimeLimits:
    """In a likely run, or one that was asked to stop. A test that must be killed gets longer."""
    shortest_s = _SHORTEST_TO_INTERRUPT_S if interrupts_safely else _SHORTEST_TO_KILL_S
    slowest = max(records.values(), key=lambda record: record.duration_ms, default=None)
    return TimeLimits(
        test_s=_limit_s(slowest, _SHORTEST_TO_KILL_S) if slowest else STALL_LIMIT_S,
        file_s=_SHORTEST_TO_INTERRUPT_S if interrupts_safely else STALL_LIMIT_S,
        by_key_s={key: _limit_s(each, shortest_s) for key, each in records.items() if "::" in key},
    )


def _limit_s(record: Record, shortest_s: float) -> float:
    return max(shortest_s, _TIMES_USUAL * record.duration_ms / 1000)
