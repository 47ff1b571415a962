"""Runs suites side by side, as one run with one report."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from mouse.engine.coverage.merge import CoverageMerger
from mouse.engine.execution.build import Builds
from mouse.engine.execution.cold import ColdRun, Start
from mouse.engine.execution.ignored_inputs import track_ignored_inputs
from mouse.engine.execution.likely import LikelyRun
from mouse.engine.execution.monitor import ChangesDuringRun, RunMonitor
from mouse.engine.execution.news import RunNews
from mouse.engine.execution.observer import RunObserver
from mouse.engine.execution.reporter import RunReporter
from mouse.engine.execution.running_tests import RunningTests
from mouse.engine.executor.protocol import Executor
from mouse.engine.executor.stoppable import StoppableExecutor
from mouse.engine.failures import false_alarms
from mouse.engine.failures.context import tree_digest
from mouse.engine.planning.pending import enqueue_prepared, prepare_to_enqueue
from mouse.engine.planning.plan import CoverageOptions, SuitePlan
from mouse.engine.planning.running import RunSize
from mouse.engine.results.record import record_run
from mouse.engine.results.report import SuiteRun, assemble
from mouse.engine.reuse.carried import CarriedResults
from mouse.engine.reuse.reuse import find_reuse
from mouse.engine.reuse.trees import note_tree
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.edits import Edit
from mouse.model.outcomes import WHOLE_COMMAND, Target
from mouse.model.report import Report
from mouse.present.phrases import listed
from mouse.project.threads import in_thread
from mouse.runners.protocol import Listener

Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class CompletedRun:
    report: Report
    parts: list[SuiteRun]
    ran_everything: bool  # every suite ran whole
    has_late_saves: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether each suite that ran, ran whole."""
        return bool(self.parts) and all(part.files is None for part in self.parts)

    def count(self, tally: Literal["passed", "failed"]) -> int:
        """Of the tests that were executed."""
        records = (r for part in self.parts for r in part.executed if r.key != WHOLE_COMMAND)
        return sum(getattr(record, tally) for record in records)

    @property
    def files_tested(self) -> list[str]:
        files = {record.file for part in self.parts for record in part.executed if record.file}
        return ["*"] if self.ran_everything else sorted(files)


class RunCoordinator:
    def __init__(
        self,
        workspace: Workspace,
        executor: Executor,
        monitor: RunMonitor,
        observer: RunObserver,
        news: RunNews,
    ) -> None:
        self._workspace = workspace
        self._executor = executor
        self._monitor = monitor
        self._running = RunningTests()
        self._for_likely_runs = StoppableExecutor(executor)
        self._untried: dict[str, list[Target]] = {}  # by a likely run, which had no time for them
        self._news = news
        self._carried = CarriedResults(workspace)
        self._new_reporter = partial(
            RunReporter, observer, monitor.outputs, self._running, news, workspace.overlap
        )

    def has_a_hang(self) -> bool:
        return self._running.has_a_hang(time.monotonic())

    def cut_likely_run_short(self) -> None:
        self._for_likely_runs.stop()

    async def likely(self, edits: list[Edit], changed: list[str]) -> CompletedRun | None:
        """None if no test is likely to fail."""
        workspace, reporter = self._workspace, self._new_reporter("likely", changed)
        self._untried = {}
        for runtime in workspace.on_save:
            runtime.provisional, runtime.provisional_build_errors = {}, []
            runtime.removed_tests = set()
        planned = {runtime: LikelyRun(workspace, runtime, edits) for runtime in workspace.on_save}
        runs = {runtime: run for runtime, run in planned.items() if run.tests}
        if not runs:
            return None
        for runtime in runs:
            await runtime.load_environment()
        async with self._monitor.locked(list(runs)), self._monitor.observed(is_likely=True):
            reporter.expect({each: (len(run.tests), run.estimate_ms) for each, run in runs.items()})
            # After the jobs are on their way: a post costs a fair part of a warm run.
            asyncio.get_running_loop().call_soon(reporter.announce)
            work = {
                each: partial(
                    reporter.follow, each, run.findings, partial(run.run, self._for_likely_runs)
                )
                for each, run in runs.items()
            }
            parts = await _side_by_side(work)
        if not any(part.records or part.errors for part in parts):  # it was cut short
            self._untried = {runtime.suite.name: run.tests for runtime, run in runs.items()}
            return None
        if any(runtime.provisional_build_errors for runtime in runs):
            self._news.build_failed()
        return self._completed(reporter, parts, [])

    async def cold(
        self,
        plans: Mapping[SuiteRuntime, SuitePlan],
        changed: list[str],
        coverage: CoverageOptions | None,
    ) -> CompletedRun:
        """The caller has locked the suites, and has just enqueued the files as they are."""
        workspace, monitor = self._workspace, self._monitor
        reporter = self._new_reporter("settled", changed)
        if not plans:
            await workspace.read_routes()
            return self._completed(reporter, [], [])
        is_audit = all(plan.in_background and not each.store.is_due for each, plan in plans.items())
        began_at = time.time()
        changes = ChangesDuringRun()
        try:
            async with monitor.observed("audit" if is_audit else "verdict", cold=plans) as changes:
                runs = await self._cold_runs(plans, reporter.run_id, measures=coverage is not None)
                await self._execute(runs, reporter)
        finally:
            self._carried.note_saves(changes.saves, changes.repeated)
        self._carried.run_stored()
        workspace.health.check()
        was_disturbed = any(map(monitor.outputs.is_input, changes.saves))
        results = [run.outcome() for run in runs]
        began_at = min(began_at, time.time() - reporter.elapsed_s())  # the clock may go back
        began_at = min(began_at, *(run.first_began_at for run in runs))
        seen = [run.result for run in runs]
        found, saved = await track_ignored_inputs(workspace, monitor.outputs, seen, began_at)
        monitor.accept(found)
        collected = [
            (result, r.collector) for result, r in zip(results, runs, strict=True) if r.collector
        ]
        if merger := coverage and CoverageMerger(workspace, collected, coverage):
            await merger.read_changes()
        await workspace.read_routes()
        if touched := changes.saves + saved:
            await prepare_to_enqueue(workspace, touched=touched)
        # As one step, or a kill could leave work complete for files that changed under the run.
        with workspace.transaction():
            parts = [
                record_run(workspace, result, reporter.run_id, was_disturbed=was_disturbed)
                for result in results
            ]
            for result in results:
                note_tree(workspace, result.runtime, None if touched else result.revision)
            warnings = self._enqueue_again(touched)
            for runtime in plans:
                warnings += false_alarms.check(workspace, runtime, monitor.outputs.is_written)
        completed = self._completed(reporter, parts, warnings, changes.has_late_saves)
        if merger:
            merger.add_to(completed.report, was_disturbed=was_disturbed)
        return completed

    async def _execute(self, runs: list[ColdRun], reporter: RunReporter) -> None:
        estimates = {run.runtime: run.estimate() for run in runs}
        reporter.expect(estimates)
        reporter.announce()
        self._news.sized(
            RunSize(
                tests_left=sum(estimates[run.runtime][0] - run.finished_count for run in runs),
                estimate_s=reporter.estimate_ms / 1000,
                has_safe_points=all(
                    not run.runtime.kind.runs_whole or run.runtime.runner.reference().only_reads
                    for run in runs
                ),
            )
        )
        async with self._monitor.full_check.cold_run(runs):
            for run in runs:
                await run.build.make_packages(Listener(wrote=self._monitor.outputs.wrote))
            await _side_by_side(
                {r.runtime: partial(reporter.follow, r.runtime, r.findings, r.run) for r in runs}
            )

    async def _cold_runs(
        self, plans: Mapping[SuiteRuntime, SuitePlan], run_id: str, *, measures: bool
    ) -> list[ColdRun]:
        workspace = self._workspace
        revision, digests = workspace.revisions.latest, dict(workspace.files.digests)
        await asyncio.gather(*(runtime.load_environment() for runtime in plans))
        failures, untried, self._untried = self._news.failures, self._untried, {}
        start = Start(
            run_id=run_id,
            revision=revision,
            digests=digests,
            tree=await in_thread(tree_digest, digests),
            builds=Builds(workspace, self._executor, digests),
            measures_coverage=measures,
            is_outdated=self._monitor.outputs.has_saved_code,
            failed={name: [r.target for r in each.values()] for name, each in failures.items()},
            untried=untried,
        )
        runs = []
        for runtime, planned in plans.items():
            plan, reuse, finished, passes = planned, None, None, self._carried.passes_of(runtime)
            if not (measures or await start.builds.has_stale_extension(runtime.builds)):
                plan, reuse = await find_reuse(workspace, runtime, planned, passes)
                finished = await self._carried.finished_for(runtime, plan)
            runs.append(ColdRun(workspace, self._executor, runtime, plan, start, reuse, finished))
        return runs

    def _enqueue_again(self, touched: list[str]) -> list[str]:
        """Returns a warning, if that makes work due."""
        if not touched:
            return []
        enqueue_prepared(self._workspace, touched=touched)
        warning = f"{listed(touched, 10)} changed under the run, and will be tested again."
        return [warning] if any(each.store.is_due for each in self._workspace.runtimes) else []

    def _completed(
        self,
        reporter: RunReporter,
        parts: list[SuiteRun],
        warnings: list[str],
        has_late_saves: bool = False,
    ) -> CompletedRun:
        report = assemble(
            Report,
            self._workspace,
            parts,
            duration_ms=reporter.elapsed_s() * 1000,
            warnings=warnings,
            is_likely=reporter.stage == "likely",
            run_id=reporter.run_id,
            changed_files=reporter.changed_files,
        )
        whole = [part for part in parts if part.files is None]
        return CompletedRun(
            report=report,
            parts=parts,
            ran_everything=bool(whole) and len(whole) == len(self._workspace.runtimes),
            has_late_saves=has_late_saves,
        )


async def _side_by_side(
    work: Mapping[SuiteRuntime, Callable[[], Awaitable[Result]]],
) -> list[Result]:
    """Each suite starts once those that it comes `after` have ended."""
    if len(work) == 1:
        return [await start() for start in work.values()]
    tasks: dict[str, asyncio.Task[Result]] = {}

    async def in_turn(runtime: SuiteRuntime) -> Result:
        if earlier := [tasks[name] for name in runtime.suite.after if name in tasks]:
            await asyncio.wait(earlier)
        return await work[runtime]()

    try:
        async with asyncio.TaskGroup() as group:
            for runtime in work:
                tasks[runtime.suite.name] = group.create_task(in_turn(runtime))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None  # a group's own message would say nothing
    return [task.result() for task in tasks.values()]
