"""Tells the observer of one run while it goes on."""

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from mouse.engine.execution.news import RunNews
from mouse.engine.execution.observer import RunObserver, new_run_id
from mouse.engine.execution.progress import Meter
from mouse.engine.execution.running_tests import RunningTests
from mouse.engine.execution.written_files import Outputs
from mouse.engine.failures.findings import Findings
from mouse.engine.workspace.overlap import Overlap
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.events import FailureSeen, RunStarted
from mouse.model.outcomes import WHOLE_COMMAND, Outcome, Target
from mouse.model.records import Record
from mouse.model.report import Stage
from mouse.runners.protocol import Listener

Result = TypeVar("Result")


class RunReporter:
    def __init__(
        self,
        observer: RunObserver,
        outputs: Outputs,
        running: RunningTests,
        news: RunNews,
        overlap: Overlap,
        stage: Stage,
        changed_files: list[str],
    ) -> None:
        self._observer = observer
        self._outputs = outputs
        self._running = running
        self._news = news
        self._overlap = overlap
        self._has_begun_testing = False
        self.stage = stage
        self.changed_files = changed_files
        self.run_id = new_run_id()
        self._began, self._began_at = time.monotonic(), time.time()
        self._estimates: Mapping[SuiteRuntime, tuple[int, float]] = {}
        self._meters: dict[SuiteRuntime, Meter] = {}

    def elapsed_s(self) -> float:
        return time.monotonic() - self._began

    def expect(self, estimates: Mapping[SuiteRuntime, tuple[int, float]]) -> None:
        """For each suite, its number of tests and their milliseconds."""
        self._estimates = estimates
        self._meters = {
            runtime: Meter(runtime.suite.name, runtime.store.records, *estimate)
            for runtime, estimate in estimates.items()
        }
        self._observer.metered(list(self._meters.values()))

    @property
    def estimate_ms(self) -> float:
        is_cold = self.stage == "settled"
        return max(
            tests_ms + (runtime.overhead_ms(count) if is_cold and count else 0)
            for runtime, (count, tests_ms) in self._estimates.items()
        )

    def announce(self) -> None:
        self._observer.started(
            RunStarted(
                run_id=self.run_id,
                stage=self.stage,
                changed_files=self.changed_files,
                test_count=sum(count for count, _ in self._estimates.values()),
                estimated_time_ms=round(self.estimate_ms),
            )
        )

    async def follow(
        self,
        runtime: SuiteRuntime,
        findings: Findings,
        run: Callable[[Listener], Awaitable[Result]],
    ) -> Result:
        """Runs one suite's part."""
        try:
            return await self._meters[runtime].around(
                partial(run, self._listener(runtime, findings))
            )
        finally:
            self._running.suite_ended(runtime.suite.name)

    def _listener(self, runtime: SuiteRuntime, findings: Findings) -> Listener:
        suite, meter, tests_run = runtime.suite.name, self._meters[runtime], 0
        is_cold = self.stage == "settled" or runtime.runner.warm is None
        reported: set[str] = set()

        def started(test: Target) -> None:
            nonlocal tests_run
            tests_run += 1
            if self.stage == "settled" and not self._has_begun_testing:
                self._has_begun_testing = True
                self._news.testing_began()
            if test.key != WHOLE_COMMAND:
                self._outputs.test_started(runtime)
            self._running.started(suite, test.key, runtime.early_limits, time.monotonic())

        def failed(outcome: Outcome) -> None:
            if outcome.key in reported:  # a run may go through some tests twice
                return
            if finding := findings.provisional(outcome, with_blame=False):
                reported.add(outcome.key)
                self._observer.failed(
                    FailureSeen(
                        run_id=self.run_id,
                        stage=self.stage,
                        failure=finding.failure,
                        tests_run=tests_run,
                    )
                )
                is_in_doubt = findings.may_tolerate(outcome) or self._overlap.since(self._began_at)
                is_confirmed = is_cold and not is_in_doubt
                record = replace(Record.of(outcome, finding, None), failed=outcome.failed or 1)
                self._news.failed(runtime, record, is_confirmed=is_confirmed)

        def finished(outcome: Outcome) -> None:
            self._running.finished(suite, outcome.key)
            meter.count(outcome)

        return Listener(
            started=started, failed=failed, finished=finished, wrote=self._outputs.wrote
        )
