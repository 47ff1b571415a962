"""How far a run has come. Runs only count; whoever shows the figures reads them at leisure."""

import time
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from mouse.model.live import SuiteProgress, SuiteState
from mouse.model.outcomes import Outcome
from mouse.model.records import Record

Result = TypeVar("Result")

_SHARE_THAT_SHOWS_THE_PACE = 0.1


class Meter:
    """For one suite in one run. `records` say how long each test took last time."""

    def __init__(
        self, name: str, records: Mapping[str, Record], total: int, estimate_ms: float
    ) -> None:
        self._name = name
        self._records = records
        self._total = total
        self._estimate_ms = estimate_ms
        self._done: set[str] = set()
        self._failed = 0
        self._worth_ms = 0.0  # of the tests that are done, by their last times
        self._began_at: float | None = None
        self._first: tuple[float, float] | None = None  # when a test first ended, and its worth
        self.state: SuiteState = "queued"

    async def around(self, run: Callable[[], Awaitable[Result]]) -> Result:
        self.state, self._began_at = "running", time.monotonic()
        try:
            return await run()
        finally:
            self.state = "ended"

    def count(self, outcome: Outcome) -> None:
        if outcome.key in self._done:
            return
        self._done.add(outcome.key)
        self._failed += bool(outcome.failed)
        if record := self._records.get(outcome.key):
            self._worth_ms += record.duration_ms
        self._first = self._first or (time.monotonic(), self._worth_ms)

    def read(self) -> SuiteProgress:
        now = time.monotonic()
        elapsed_ms = (now - (self._began_at or now)) * 1000
        left_ms = self._left_ms(now, elapsed_ms)
        return SuiteProgress(
            name=self._name,
            state=self.state,
            done=len(self._done),
            failed=self._failed,
            total=self._total and max(self._total, len(self._done)),
            elapsed_ms=round(elapsed_ms),
            left_ms=round(left_ms) if left_ms > 0 and self.state != "ended" else None,
        )

    def _left_ms(self, now: float, elapsed_ms: float) -> float:
        if self._first is None:  # some runners tell of no test until they end
            return self._estimate_ms - elapsed_ms
        # From the first test on, since a runner's start-up says nothing of its pace.
        first_at, first_worth_ms = self._first
        worth_ms = self._worth_ms - first_worth_ms
        shows_the_pace = worth_ms > self._estimate_ms * _SHARE_THAT_SHOWS_THE_PACE
        pace = (now - first_at) * 1000 / worth_ms if shows_the_pace else 1
        return (self._estimate_ms - self._worth_ms) * pace if len(self._done) < self._total else 0
