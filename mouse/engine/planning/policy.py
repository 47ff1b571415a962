"""What the daemon does next. Pure, with time passed in."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

QUIET_S = 1.0
OVERDUE_S = 10.0
LONELY_S = 2 * 3600  # after which a daemon that nobody asked to stay leaves


class Step(StrEnum):
    """The value is what `mouse status` shows as the activity."""

    LIKELY = "running the likeliest tests"
    SETTLE = "settling"
    FULL = "running everything"
    REWARM = "rebuilding the warm path"
    PREPARE = "preparing the warm path"
    TRACE = "tracing"
    BISECT = "looking for a polluting test"


@dataclass(frozen=True, kw_only=True)
class Situation:
    """The callables cost something to answer, and a save must not wait for those it does not need."""

    now: float
    unsettled_since: float | None  # None when every save has its verdict
    last_save_at: float
    awaited: set[str]  # the depths that somebody waits for
    full_interval: float
    wants_likely: bool
    is_full: Callable[[], bool]
    has_nothing_to_run: Callable[[], bool]
    is_cold: Callable[[], bool]
    wants_preparing: Callable[[], bool]
    wants_tracing: Callable[[], bool]
    wants_bisecting: Callable[[], bool]

    @property
    def is_urgent(self) -> bool:
        is_overdue = (
            self.unsettled_since is not None and self.now >= self.unsettled_since + OVERDUE_S
        )
        return is_overdue or bool(self.awaited - {"likely"})


def next_step(situation: Situation) -> Step | float | None:
    """A step to take now, a time to ask again, or None to wait for news."""
    if situation.unsettled_since is not None:
        return _toward_a_verdict(situation, situation.unsettled_since)
    if "full" in situation.awaited and not situation.is_full():
        return Step.FULL
    if situation.wants_preparing():
        return Step.PREPARE
    if situation.wants_tracing():
        return Step.TRACE
    if situation.wants_bisecting():
        return Step.BISECT
    if not situation.full_interval or situation.is_full():
        return None
    audit_at = situation.last_save_at + situation.full_interval
    return Step.FULL if situation.now >= audit_at else audit_at


def _toward_a_verdict(situation: Situation, since: float) -> Step | float:
    if situation.wants_likely and not situation.is_urgent:
        return Step.LIKELY
    if situation.awaited == {"full"}:
        return Step.FULL
    quiet_at = situation.last_save_at + QUIET_S
    if situation.awaited or situation.is_urgent or situation.has_nothing_to_run():
        return Step.SETTLE
    if situation.is_cold():
        return Step.REWARM
    return Step.SETTLE if situation.now >= quiet_at else min(quiet_at, since + OVERDUE_S)
