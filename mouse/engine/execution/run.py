"""Runs suites side by side, as one wave with one report."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from mouse.engine.coverage.merge import Demand, add_coverage
from mouse.engine.execution.build import Builds
from mouse.engine.execution.cold import ColdRun, Plan
from mouse.engine.execution.full_check import FullCheck
from mouse.engine.execution.ignored_inputs import track_ignored_inputs
from mouse.engine.execution.likely import LikelyRun
from mouse.engine.execution.observer import Audience, new_run_id
from mouse.engine.execution.progress import Meter
from mouse.engine.execution.written_files import Ending, Outputs
from mouse.engine.executor.time_limits import early_limit_s
from mouse.engine.failures.findings import Findings
from mouse.engine.planning.pending import book
from mouse.engine.results.record import enter
from mouse.engine.results.report import SuiteRun, assemble
from mouse.engine.workspace.suite import Bench
from mouse.engine.workspace.workspace import Workspace
from mouse.model.edits import Edit
from mouse.model.events import FailureSeen, WaveStarted
from mouse.model.outcomes import WHOLE_COMMAND, Outcome, Target
from mouse.model.report import Report, Stage
from mouse.present.phrases import listed
from mouse.runners.protocol import Listener

Result = TypeVar("Result")


@dataclass(frozen=True)
class Wave:
    report: Report
    files_tested: list[str]
    is_whole: bool  # each suite that ran, ran whole
    parts: list[SuiteRun]


class Waves:
    def __init__(self, workspace: Workspace, audience: Audience) -> None:
        self._workspace = workspace
        self._audience = audience
        self.outputs = Outputs(workspace)
        self.full_check = FullCheck(workspace, self.outputs)
        self.hangs_at: float | None = None  # when the running test will have taken far too long
        self.on_output: Callable[[list[str]], None] = lambda paths: None

    @asynccontextmanager
    async def holding(self, benches: list[Bench]) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for bench in sorted(benches, key=lambda bench: bench.suite.name):
                on_wait = partial(self._audience.waiting_for, bench.suite.name)
                await stack.enter_async_context(bench.alone(on_wait))
            yield

    async def likely(
        self, benches: list[Bench], edits: list[Edit], changed: list[str]
    ) -> Wave | None:
        """None if there is nothing to aim at."""
        began, run_id = time.monotonic(), new_run_id()
        planned = {bench: LikelyRun(self._workspace, bench, edits) for bench in benches}
        runs = {bench: run for bench, run in planned.items() if run.tests}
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
                    bench: partial(
                        run.run,
                        self._listener(bench, run.findings, meters[bench], run_id, "likely"),
                    )
                    for bench, run in runs.items()
                },
                meters,
            )
        return self._wave(run_id, changed, parts, began, [], is_likely=True)

    async def cold(
        self, plans: Mapping[Bench, Plan], changed: list[str], demand: Demand | None
    ) -> Wave:
        """The caller holds the suites, and has booked the tree as it is."""
        workspace = self._workspace
        began, run_id = time.monotonic(), new_run_id()
        plans = {bench: replace(plan, measures=bool(demand)) for bench, plan in plans.items()}
        runs = {bench: ColdRun(workspace, bench, plan, run_id) for bench, plan in plans.items()}
        if not runs:
            return self._wave(run_id, changed, [], began, [])
        estimates = [bench.estimate(plan.files) for bench, plan in plans.items()]
        count, estimate_ms = sum(e[0] for e in estimates), max(e[1] for e in estimates)
        meters = self._meters(dict(zip(plans, estimates, strict=True)))
        self._announce(run_id, "settled", changed, count, estimate_ms)
        began_at, builds = time.time(), Builds(workspace)
        is_audit = all(
            plan.in_background and not bench.account.is_due for bench, plan in plans.items()
        )
        async with (
            self.observed("audit" if is_audit else "verdict", cold=plans) as changed_under,
            self.full_check.cold_run(runs.values()),
        ):
            await _side_by_side(
                {
                    bench: partial(
                        run.run,
                        self._listener(bench, run.findings, meters[bench], run_id, "settled"),
                        builds,
                    )
                    for bench, run in runs.items()
                },
                meters,
            )
        workspace.ground.check()
        workspace.refresh()
        was_disturbed = any(map(self.outputs.is_input, changed_under))
        began_at = min(began_at, time.time() - (time.monotonic() - began))  # the clock may go back
        # As one step, or a kill could leave work paid for files that changed under the run.
        with workspace.ledger.atomically():
            parts = [
                enter(workspace, run, run_id, was_disturbed=was_disturbed) for run in runs.values()
            ]
            found, saved = track_ignored_inputs(workspace, self.outputs, began_at)
            self.on_output(found)
            warnings = self._book_again(changed_under + saved)
        wave = self._wave(run_id, changed, parts, began, warnings)
        if demand:
            add_coverage(
                workspace, wave.report, list(runs.values()), demand, was_disturbed=was_disturbed
            )
        return wave

    @asynccontextmanager
    async def observed(
        self, goal: Ending = None, *, cold: Collection[Bench] = (), is_likely: bool = False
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

    def _book_again(self, changed_under: list[str]) -> list[str]:
        """Returns a warning, if that leaves work owed."""
        if not changed_under:
            return []
        book(self._workspace, touched=changed_under)
        warning = f"{listed(changed_under, 10)} changed under the run, and will be tested again."
        return [warning] if any(bench.account.is_due for bench in self._workspace.benches) else []

    def _announce(
        self, run_id: str, stage: Stage, changed: list[str], count: int, estimate_ms: float
    ) -> None:
        self._audience.started(
            WaveStarted(
                run_id=run_id,
                stage=stage,
                changed_files=changed,
                test_count=count,
                estimated_time_ms=round(estimate_ms),
            )
        )

    def _meters(self, estimates: Mapping[Bench, tuple[int, float]]) -> dict[Bench, Meter]:
        meters = {b: Meter(b.suite.name, b.account.records, *each) for b, each in estimates.items()}
        self._audience.metered(list(meters.values()))
        return meters

    def _listener(
        self, bench: Bench, findings: Findings, meter: Meter, run_id: str, stage: Stage
    ) -> Listener:
        tests_run = 0

        def started(test: Target) -> None:
            nonlocal tests_run
            tests_run += 1
            if test.key != WHOLE_COMMAND:
                self.outputs.test_started(bench)
            self.hangs_at = time.monotonic() + early_limit_s(bench, test.key)

        def failed(outcome: Outcome) -> None:
            if finding := findings.provisional(outcome, with_blame=False):
                self._audience.failed(
                    FailureSeen(
                        run_id=run_id, stage=stage, failure=finding.failure, tests_run=tests_run
                    )
                )

        return Listener(
            started=started, failed=failed, finished=meter.count, wrote=self.outputs.wrote
        )

    def _wave(
        self,
        run_id: str,
        changed: list[str],
        parts: list[SuiteRun],
        began: float,
        warnings: list[str],
        *,
        is_likely: bool = False,
    ) -> Wave:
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
        if is_whole and len(parts) == len(self._workspace.benches):
            return Wave(report, ["*"], is_whole, parts)
        files = {record.file for part in parts for record in part.records if record.file}
        return Wave(report, sorted(files), is_whole, parts)


async def _side_by_side(
    work: Mapping[Bench, Callable[[], Awaitable[Result]]], meters: Mapping[Bench, Meter]
) -> list[Result]:
    """Each suite starts once those that it comes `after` have ended."""
    if len(work) == 1:
        return [await meters[bench].around(start) for bench, start in work.items()]
    tasks: dict[str, asyncio.Task[Result]] = {}

    async def in_turn(bench: Bench) -> Result:
        if earlier := [tasks[name] for name in bench.suite.after if name in tasks]:
            await asyncio.wait(earlier)
        return await meters[bench].around(work[bench])

    async with asyncio.TaskGroup() as group:
        for bench in work:
            tasks[bench.suite.name] = group.create_task(in_turn(bench))
    return [task.result() for task in tasks.values()]
