"""Keeps live views up to date over the control socket, out of the way of the first failure."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator
from contextlib import suppress

from mouse.daemon.events.publisher import Publisher
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.engine.execution.progress import Meter
from mouse.engine.planning.policy import Step
from mouse.engine.session import Session
from mouse.model.events import FailureSeen, RunStarted
from mouse.model.live import ViewUpdate
from mouse.model.report import Failure, RunError, StatusReport
from mouse.runners.process.stopping import stopping

_PROGRESS_INTERVAL_S = 0.25
_IDLE_INTERVAL_S = 2.0
_HOLD_S = 0.1  # a likely run that is quicker than this has the machine to itself
_BOARD_FIRST_S = 0.002
_MOST_FAILURES = 1000
_MOST_UNCONFIRMED = 25
_TEXT_CHARS = 2000


class Relay:
    """The daemon's audience: it passes all on to the board, and remembers the run under way."""

    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self.meters: list[Meter] = []  # empty between runs
        self.failures: list[Failure] = []
        self.awaited_suite: str | None = None
        self.changes = 0
        self.listeners: set[asyncio.Event] = set()

    def metered(self, meters: list[Meter]) -> None:
        self.meters, self.failures, self.awaited_suite = meters, [], None

    def started(self, event: RunStarted) -> None:
        self._publisher.started(event)
        if event.stage == "settled":
            self._wake()

    def failed(self, failure: FailureSeen) -> None:
        self._publisher.failed(failure)
        if len(self.failures) < _MOST_UNCONFIRMED:
            self.failures.append(failure.failure)
        if len(self.failures) == 1:
            self._wake()

    def waiting_for(self, suite: str) -> None:
        self._publisher.waiting_for(suite)
        self.awaited_suite = suite
        self._wake()

    def changed(self) -> None:
        """The project's status may be another."""
        self.changes += 1
        self._wake()

    def stepped(self) -> None:
        self.metered([])
        self.changed()

    def _wake(self) -> None:
        for listener in self.listeners:
            listener.set()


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
        """A scene whenever there is something new to show."""
        self._relay.listeners.add(self._news)
        try:
            last = None
            while True:
                self._scheduler.last_busy_at = time.monotonic()  # somebody is looking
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
        workspace.refresh()  # `mouse run` changes the standing results too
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
                "changed_files": self._session.changed_files,
                "daemon": self._report.daemon.model_copy(update={"activity": Step.LIKELY.value}),
            }
            return self._report.model_copy(update=outdated)
        report = scheduler.status()
        report.failures = list(map(_abridged, report.failures[:_MOST_FAILURES]))
        if scheduler.problem:
            message = f"Mouse could not run the tests: {scheduler.problem}"
            report.status, report.errors = "error", [RunError(type="crash", message=message)]
        return report


def _abridged(failure: Failure) -> Failure:
    texts = {
        "error_message": failure.error_message[:_TEXT_CHARS],
        "stack_trace": failure.stack_trace[-_TEXT_CHARS:],
        "output": failure.output[-_TEXT_CHARS:],
    }
    return failure.model_copy(update=texts)
