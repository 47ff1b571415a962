"""Tells the state machine how the run under way is going."""

import time
from collections.abc import Callable

from mouse.engine.planning.running import RunSize
from mouse.engine.planning.state_machine import StateMachine
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.records import Record


class RunNews:
    def __init__(self, machine: StateMachine) -> None:
        self._machine = machine
        self._failures: dict[str, dict[str, Record]] = {}
        self.on_news: Callable[[], None] = lambda: None  # the machine may have commands to give

    @property
    def failures(self) -> dict[str, dict[str, Record]]:
        """On the files as they are, from runs that have no verdict yet. By suite and key."""
        if not self._machine.has_new_failures:
            self._failures = {}
        return self._failures

    def sized(self, size: RunSize) -> None:
        self._machine.run_sized(size, time.monotonic())
        self.on_news()

    def testing_began(self) -> None:
        self._machine.testing_began(time.monotonic())
        self.on_news()

    def build_failed(self) -> None:
        """In a likely run that is about to finish."""
        self._machine.failure_seen(is_confirmed=True)

    def failed(self, runtime: SuiteRuntime, record: Record, *, is_confirmed: bool) -> None:
        failures = self.failures
        if self._machine.failure_seen(is_confirmed=is_confirmed):
            failures.setdefault(runtime.suite.name, {})[record.key] = record
            self.on_news()
