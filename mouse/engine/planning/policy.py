"""Which step comes next. Pure, with time passed in."""

from dataclasses import dataclass
from typing import Protocol

from mouse.engine.planning.plan import Step
from mouse.model.report import Verified

QUIET_S = 1.0
FOCUSED_QUIET_S = 60.0
OVERDUE_S = 10.0


class Hints(Protocol):
    """They choose among steps, and never decide a verdict.

    Each costs something to answer, so a save is not kept waiting for those that it does not need.
    """

    def full_interval_s(self) -> float: ...

    def allows_likely_run(self) -> bool: ...

    def has_nothing_to_run(self) -> bool: ...

    def wants_rewarming(self) -> bool: ...

    def wants_preparing(self) -> bool: ...

    def wants_tracing(self) -> bool: ...

    def wants_bisecting(self) -> bool: ...

    def wants_recording(self) -> bool: ...


@dataclass(frozen=True, kw_only=True)
class Situation:
    now: float
    unsettled_since: float | None  # None when every save has its verdict
    last_save_at: float
    awaited: set[Verified]  # the depths that somebody waits for
    is_likely_run_due: bool
    is_full: bool
    is_starved: bool = False  # saves keep the verdict off, so likely runs must wait for it
    has_run_the_focus: bool = False  # on the files as they are

    @property
    def overdue_for_s(self) -> float:
        """0 until the verdict is overdue, and then counted from the save."""
        since = self.now if self.unsettled_since is None else self.unsettled_since
        return self.now - since if self.now >= since + OVERDUE_S else 0

    @property
    def is_urgent(self) -> bool:
        return bool(self.overdue_for_s or self.awaited - {"likely"})


def next_step(situation: Situation, hints: Hints) -> Step | float | None:
    """A step to take now, a time to ask again, or None to wait for news."""
    if situation.unsettled_since is not None:
        return _toward_a_verdict(situation, hints, situation.unsettled_since)
    if "full" in situation.awaited and not situation.is_full:
        return Step.FULL
    if hints.wants_preparing():
        return Step.PREPARE
    if hints.wants_tracing():
        return Step.TRACE
    if hints.wants_bisecting():
        return Step.BISECT
    if hints.wants_recording():
        return Step.RECORD
    if situation.is_full or not hints.full_interval_s():
        return None
    audit_at = situation.last_save_at + hints.full_interval_s()
    return Step.FULL if situation.now >= audit_at else audit_at


def _toward_a_verdict(situation: Situation, hints: Hints, since: float) -> Step | float:
    if situation.is_likely_run_due and not situation.is_starved and hints.allows_likely_run():
        return Step.LIKELY
    if situation.awaited == {"full"}:
        return Step.FULL
    quiet_at = situation.last_save_at + (
        FOCUSED_QUIET_S if situation.has_run_the_focus else QUIET_S
    )
    if situation.awaited or situation.is_urgent or hints.has_nothing_to_run():
        return Step.SETTLE
    if hints.wants_rewarming():
        return Step.REWARM
    return Step.SETTLE if situation.now >= quiet_at else min(quiet_at, since + OVERDUE_S)
