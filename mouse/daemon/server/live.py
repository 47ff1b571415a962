"""Keeps live views and editors up to date over the control socket, out of the way of the first failure."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from mouse.daemon.events.publisher import failure_to_run
from mouse.daemon.events.relay import Relay
from mouse.daemon.scheduling.activities import describe
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.daemon.server.messages import line_of
from mouse.engine.planning.plan import Step
from mouse.engine.results.feed import ResultFeed
from mouse.engine.session import Session
from mouse.model.live import ViewUpdate
from mouse.model.report import Failure, StatusReport
from mouse.runners.process.stopping import stopping

_PROGRESS_INTERVAL_S = 0.25
_IDLE_INTERVAL_S = 2.0
_HOLD_S = 0.1  # a likely run that is quicker than this has the machine to itself
_BOARD_FIRST_S = 0.002
_MOST_FAILURES = 1000


class Updates:
    """For one connection."""

    def __init__(
        self, session: Session, scheduler: Scheduler, relay: Relay, *, bus_only: bool
    ) -> None:
        self._session = session
        self._scheduler = scheduler
        self._relay = relay
        self._bus_only = bus_only
        self._news = asyncio.Event()
        self._report: StatusReport | None = None
        self._dependencies: object = None

    async def for_a_view(self) -> AsyncGenerator[bytes, None]:
        """A line whenever there is something new to show."""
        last = None
        async with aclosing(self._updates()) as updates:
            async for update in updates:
                if update.report or update != last:
                    yield line_of(update)
                last = update.model_copy(update={"report": None})

    async def for_the_feed(self) -> AsyncGenerator[bytes, None]:
        feed, last = ResultFeed(self._session.workspace), None
        async with aclosing(self._updates()) as updates:
            async for update in updates:
                assert self._report
                failures = self._session.news.failures
                inputs = self._dependencies, sum(map(len, failures.values())), update.suites
                if inputs != last:
                    is_brief = self._is_in_a_likely_run or bool(last and last[0] == inputs[0])
                    results = feed.update(self._report, failures, is_brief=is_brief)
                    results.progress = update.suites
                    yield line_of(results)
                last = inputs

    async def _updates(self) -> AsyncGenerator[ViewUpdate, None]:
        self._relay.listeners.add(self._news)
        try:
            while True:
                self._scheduler.note_use()  # somebody is looking
                yield self._update()
                await self._next_moment()
        finally:
            self._relay.listeners.discard(self._news)

    @property
    def _is_in_a_likely_run(self) -> bool:
        return self._scheduler.step is Step.LIKELY and bool(self._relay.meters)

    async def _next_moment(self) -> None:
        await self._await_news(_PROGRESS_INTERVAL_S if self._relay.meters else _IDLE_INTERVAL_S)
        held_until = time.monotonic() + _HOLD_S
        while self._scheduler.step is Step.LIKELY and not self._relay.failures:
            if (left_s := held_until - time.monotonic()) <= 0:
                return
            await self._await_news(left_s)

    async def _await_news(self, timeout_s: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                await self._news.wait()
        await asyncio.sleep(_BOARD_FIRST_S)
        self._news.clear()

    def _update(self) -> ViewUpdate:
        relay = self._relay
        return ViewUpdate(
            report=self._report_if_new(),
            suites=[meter.read() for meter in relay.meters],
            failures=list(map(Failure.abridged, relay.failures)),
            waiting_for=relay.awaited_suite,
            is_bus_only=self._bus_only,
            is_staying=not self._scheduler.leaves_when_idle,
        )

    def _report_if_new(self) -> StatusReport | None:
        workspace = self._session.workspace
        workspace.refresh()  # `mouse run` changes the stored results too
        dependencies = (
            self._relay.changes,
            self._scheduler.step,
            workspace.refreshes,
            stopping.notes,
        )
        if dependencies == self._dependencies:
            return None
        self._dependencies = dependencies
        before, self._report = self._report, self._status()
        return None if self._report == before else self._report

    def _status(self) -> StatusReport:
        scheduler = self._scheduler
        if self._report and self._is_in_a_likely_run:
            # A new one takes a pass over every test, which the run should not wait for.
            outdated = {
                "status": "unknown",
                "verified": "none",
                "changed_files": sorted(self._session.state().changed_files),
                "daemon": describe(self._report.daemon.model_copy(), Step.LIKELY.value),
            }
            return self._report.model_copy(update=outdated)
        report = scheduler.status()
        report.failures = list(map(Failure.abridged, report.failures[:_MOST_FAILURES]))
        if scheduler.problem:
            report.status, report.errors = "error", [failure_to_run(scheduler.problem)]
        return report
