"""Runs suites side by side, as one run with one report."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from mouse.engine.coverage.merge import CoverageOptions, add_coverage
from mouse.engine.execution.build import Builds
from mouse.engine.execution.cold import ColdRun, Plan
from mouse.engine.execution.full_check import FullCheck
from mouse.engine.execution.ignored_inputs import track_ignored_inputs
from mouse.engine.execution.likely import LikelyRun
from mouse.engine.execution.observer import RunObserver, new_run_id
from mouse.engine.execution.progress import Meter
from mouse.engine.execution.written_files import Ending, Outputs
from mouse.engine.failures.findings import Findings
from mouse.engine.planning.pending import enqueue_changes
from mouse.engine.results.record import enter
from mouse.engine.results.report import SuiteRun, assemble
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.edits import Edit
from mouse.model.events import FailureSeen, RunStarted
from mouse.model.outcomes import WHOLE_COMMAND, Outcome, Target
from mouse.model.report import Report, Stage
from mouse.present.phrases import listed
from mouse.runners.protocol import Listener

Result = TypeVar("Result")


@dataclass(frozen=True)
class CompletedRun:
    report: Report
    files_tested: list[str]
    is_whole: bool  # each suite that ran, ran whole
    parts: list[SuiteRun]


class RunCoordinator:
    def __init__(self, workspace: Workspace, observer: RunObserver) -> None:
        self._workspace = workspace
        self._observer = observer
        self.outputs = Outputs(workspace)
        self.full_check = FullCheck(workspace, self.outputs)
        self.hangs_at: float | None = None  # when the running test will have taken far too long
        self.on_output: Callable[[list[str]], None] = lambda paths: None

    @asynccontextmanager
    async def holding(self, runtimes: list[SuiteRuntime]) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for runtime in sorted(runtimes, key=lambda runtime: runtime.suite.name):
                on_wait = partial(self._observer.waiting_for, runtime.suite.name)
                await stack.enter_async_context(runtime.alone(on_wait))
            yield

    async def likely(
        self, runtimes: list[SuiteRuntime], edits: list[Edit], changed: list[str]
    ) -> CompletedRun | None:
        """None if there is nothing to aim at."""
        began, run_id = time.monotonic(), new_run_id()
        planned = {runtime: LikelyRun(self._workspace, runtime, edits) for runtime in runtimes}
        runs = {runtime: run for runtime, run in planned.items() if run.tests}
        if not runs:
            return None
        async with self.holding(list(runs)), self.observed(is_likely=True):
            count = sum(len(run.tests) for run in runs.values())
            estimate_ms = max(run.estimate_ms for run in runs.values())
            # After the jobs are on their way: a post costs a fair part of a warm run.
            asyncio.get_running_loop().call_soon(
                self._announce, run_id, "likely", changed, count, estimate_ms
            )
            meters = self._meters({b: (len(r.tests), r.estimate_ms) for b, r in runs.items()})
            parts = await _side_by_side(
                {
                    runtime: partial(
                        run.run,
                        self._listener(runtime, run.findings, meters[runtime], run_id, "likely"),
                    )
                    for runtime, run in runs.items()
                },
                meters,
            )
        return self._completed(run_id, changed, parts, began, [], is_likely=True)

    async def cold(
        self,
        plans: Mapping[SuiteRuntime, Plan],
        changed: list[str],
        coverage_options: CoverageOptions | None,
    ) -> CompletedRun:
        """The caller holds the suites, and has booked the tree as it is."""
        workspace = self._workspace
        began, run_id = time.monotonic(), new_run_id()
        plans = {
            runtime: replace(plan, measures=bool(coverage_options))
            for runtime, plan in plans.items()
        }
        runs = {
            runtime: ColdRun(workspace, runtime, plan, run_id) for runtime, plan in plans.items()
        }
        if not runs:
            return self._completed(run_id, changed, [], began, [])
        estimates = [runtime.estimate(plan.files) for runtime, plan in plans.items()]
        count, estimate_ms = sum(e[0] for e in estimates), max(e[1] for e in estimates)
        meters = self._meters(dict(zip(plans, estimates, strict=True)))
        self._announce(run_id, "settled", changed, count, estimate_ms)
        began_at, builds = time.time(), Builds(workspace)
        is_audit = all(
            plan.in_background and not runtime.store.is_due for runtime, plan in plans.items()
        )
        async with (
            self.observed("audit" if is_audit else "verdict", cold=plans) as changed_under,
            self.full_check.cold_run(runs.values()),
        ):
            await _side_by_side(
                {
                    runtime: partial(
                        run.run,
                        self._listener(runtime, run.findings, meters[runtime], run_id, "settled"),
                        builds,
                    )
                    for runtime, run in runs.items()
                },
                meters,
            )
        workspace.health.check()
        workspace.refresh()
        was_disturbed = any(map(self.outputs.is_input, changed_under))
        began_at = min(began_at, time.time() - (time.monotonic() - began))  # the clock may go back
        # As one step, or a kill could leave work paid for files that changed under the run.
        with workspace.revisions.atomically():
            parts = [
                enter(workspace, run, run_id, was_disturbed=was_disturbed) for run in runs.values()
            ]
            found, saved = track_ignored_inputs(workspace, self.outputs, began_at)
            self.on_output(found)
            warnings = self._enqueue_again(changed_under + saved)
        completed = self._completed(run_id, changed, parts, began, warnings)
        if coverage_options:
            add_coverage(
                workspace,
                completed.report,
                list(runs.values()),
                coverage_options,
                was_disturbed=was_disturbed,
            )
        return completed

    @asynccontextmanager
    async def observed(
        self, goal: Ending = None, *, cold: Collection[SuiteRuntime] = (), is_likely: bool = False
    ) -> AsyncIterator[list[str]]:
        """Around anything that runs tests. Afterwards, the list holds what people saved meanwhile."""
        changed: list[str] = []
        self.outputs.begin(cold)
        ending = None
        try:
            with self.full_check.any_run(is_likely=is_likely):
                yield changed
            ending = goal
        finally:
            self.hangs_at = None
            written, changed[:] = self.outputs.end(ending)
            self.on_output(written)

    def _enqueue_again(self, changed_under: list[str]) -> list[str]:
        """Returns a warning, if that leaves work owed."""
        if not changed_under:
            return []
        enqueue_changes(self._workspace, touched=changed_under)
        warning = f"{listed(changed_under, 10)} changed under the run, and will be tested again."
        return (
            [warning] if any(runtime.store.is_due for runtime in self._workspace.runtimes) else []
        )

    def _announce(
        self, run_id: str, stage: Stage, changed: list[str], count: int, estimate_ms: float
    ) -> None:
        self._observer.started(
            RunStarted(
                run_id=run_id,
                stage=stage,
                changed_files=changed,
                test_count=count,
                estimated_time_ms=round(estimate_ms),
            )
        )

    def _meters(
        self, estimates: Mapping[SuiteRuntime, tuple[int, float]]
    ) -> dict[SuiteRuntime, Meter]:
        meters = {b: Meter(b.suite.name, b.store.records, *each) for b, each in estimates.items()}
        self._observer.metered(list(meters.values()))
        return meters

    def _listener(
        self, runtime: SuiteRuntime, findings: Findings, meter: Meter, run_id: str, stage: Stage
    ) -> Listener:
        tests_run = 0

        def started(test: Target) -> None:
            nonlocal tests_run
            tests_run += 1
            if test.key != WHOLE_COMMAND:
                self.outputs.test_started(runtime)
            self.hangs_at = time.monotonic() + runtime.early_limits.of(test.key)

        def failed(outcome: Outcome) -> None:
            if finding := findings.provisional(outcome, with_blame=False):
                self._observer.failed(
                    FailureSeen(
                        run_id=run_id, stage=stage, failure=finding.failure, tests_run=tests_run
                    )
                )

        return Listener(
            started=started, failed=failed, finished=meter.count, wrote=self.outputs.wrote
        )

    def _completed(
        self,
        run_id: str,
        changed: list[str],
        parts: list[SuiteRun],
        began: float,
        warnings: list[str],
        *,
        is_likely: bool = False,
    ) -> CompletedRun:
        report = assemble(
            Report,
            self._workspace,
            parts,
            duration_ms=(time.monotonic() - began) * 1000,
            warnings=warnings,
            is_likely=is_likely,
            run_id=run_id,
            changed_files=changed,
        )
        is_whole = bool(parts) and all(part.files is None for part in parts)
        if is_whole and len(parts) == len(self._workspace.runtimes):
            return CompletedRun(report, ["*"], is_whole, parts)
        files = {record.file for part in parts for record in part.records if record.file}
        return CompletedRun(report, sorted(files), is_whole, parts)


async def _side_by_side(
    work: Mapping[SuiteRuntime, Callable[[], Awaitable[Result]]],
    meters: Mapping[SuiteRuntime, Meter],
) -> list[Result]:
    """Each suite starts once those that it comes `after` have ended."""
    if len(work) == 1:
        return [await meters[runtime].around(start) for runtime, start in work.items()]
    tasks: dict[str, asyncio.Task[Result]] = {}

    async def in_turn(runtime: SuiteRuntime) -> Result:
        if earlier := [tasks[name] for name in runtime.suite.after if name in tasks]:
            await asyncio.wait(earlier)
        return await meters[runtime].around(work[runtime])

    async with asyncio.TaskGroup() as group:
        for runtime in work:
            tasks[runtime.suite.name] = group.create_task(in_turn(runtime))
    return [task.result() for task in tasks.values()]
