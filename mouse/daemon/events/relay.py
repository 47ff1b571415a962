"""Passes a run's events on to the board, and remembers the run for those who watch it."""

import asyncio

from mouse.daemon.events.publisher import Publisher
from mouse.engine.execution.progress import Meter
from mouse.model.events import FailureSeen, RunStarted
from mouse.model.report import Failure

_MOST_UNCONFIRMED = 25


class Relay:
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

    def step_ended(self) -> None:
        self.metered([])
        self.changed()

    def _wake(self) -> None:
        for listener in self.listeners:
            listener.set()
