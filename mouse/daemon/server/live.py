"""Keeps live views up to date over the control socket, out of the way of the first failure."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator
from contextlib import suppress

from mouse.daemon.events.publisher import failure_to_run
from mouse.daemon.events.relay import Relay
from mouse.daemon.scheduling.activities import describe
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.engine.planning.plan import Step
from mouse.engine.session import Session
from mouse.model.live import ViewUpdate
from mouse.model.report import Failure, StatusReport
from mouse.runners.process.stopping import stopping

_PROGRESS_INTERVAL_S = 0.25
_IDLE_INTERVAL_S = 2.0
_HOLD_S = 0.1  # a likely run that is quicker than this has the machine to itself
_BOARD_FIRST_S = 0.002
_MOST_FAILURES = 1000
_TEXT_CHARS = 2000


class Feed:
    """For one view."""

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

    async def lines(self) -> AsyncGenerator[bytes, None]:
        """An update whenever there is something new to show."""
        self._relay.listeners.add(self._news)
        try:
            last = None
            while True:
                self._scheduler.note_use()  # somebody is looking
                update = self._update()
                if update.report or update != last:
                    yield json.dumps(update.model_dump(mode="json")).encode() + b"\n"
                last = update.model_copy(update={"report": None})
                await self._next_moment()
        finally:
            self._relay.listeners.discard(self._news)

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
            failures=list(map(_abridged, relay.failures)),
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
        if self._report and scheduler.step is Step.LIKELY and self._relay.meters:
            # A new one takes a pass over every test, which the run should not wait for.
            outdated = {
                "status": "unknown",
                "verified": "none",
                "changed_files": sorted(self._session.state().changed_files),
                "daemon": describe(self._report.daemon.model_copy(), Step.LIKELY.value),
            }
            return self._report.model_copy(update=outdated)
        report = scheduler.status()
        report.failures = list(map(_abridged, report.failures[:_MOST_FAILURES]))
        if scheduler.problem:
            report.status, report.errors = "error", [failure_to_run(scheduler.problem)]
        return report


def _abridged(failure: Failure) -> Failure:
    texts = {
        "error_message": failure.error_message[:_TEXT_CHARS],
        "diff": failure.diff[:_TEXT_CHARS],
        "stack_trace": failure.stack_trace[-_TEXT_CHARS:],
        "output": failure.output[-_TEXT_CHARS:],
    }
    return failure.model_copy(update=texts)
