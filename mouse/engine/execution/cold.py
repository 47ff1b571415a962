"""One suite's part of a cold run: the run, and its triage."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mouse.engine.coverage.collect import CoverageCollector
from mouse.engine.execution import widening
from mouse.engine.execution.build import Builds
from mouse.engine.execution.suite_build import SuiteBuild
from mouse.engine.executor.protocol import Executor
from mouse.engine.executor.sharding import run_split
from mouse.engine.failures import polluters
from mouse.engine.failures.findings import Findings
from mouse.engine.failures.regressions import failing_seeds, still_failing
from mouse.engine.failures.reruns import Rerunner, back_off, with_more_time
from mouse.engine.failures.triage import Failures
from mouse.engine.planning.plan import SuitePlan
from mouse.engine.results.suite_result import SuiteResult, history_entries
from mouse.engine.reuse.functions import FunctionReuse
from mouse.engine.reuse.reuse import Reuse
from mouse.engine.reuse.stopped_runs import FinishedFiles
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.time_limits import verdict_limits
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.model.jobs import STALL_LIMIT_S, Job, job_for
from mouse.model.outcomes import RunResult, Target
from mouse.model.records import Record
from mouse.model.report import ExperimentKind, RunError
from mouse.model.sources import Snapshot
from mouse.project.names import check_test_files
from mouse.project.outside import in_another_checkout
from mouse.project.threads import in_thread
from mouse.runners.process.supervision import remainder
from mouse.runners.protocol import Listener
from mouse.triage.case import MORE_TIME

_MOST_HANGS = 10  # each takes a minute, and one edit can make every test hang
_MOST_TRIED_FIRST = 5
# A shorter run than these comes soon enough to a known failure, and to a likely one.
_SHORT_RUN_MS, _LONG_RUN_MS = 2000, 10_000


@dataclass(frozen=True, kw_only=True)
class Start:
    """What all suites of a cold run share."""

    run_id: str
    revision: int
    digests: Snapshot
    tree: str
    builds: Builds
    measures_coverage: bool
    is_outdated: Callable[[], bool]  # code has been saved since
    failed: Mapping[str, list[Target]]  # by suite, on these files and with no verdict yet
    untried: Mapping[str, list[Target]]  # the likeliest to fail, where no likely run got to them


class ColdRun:
    def __init__(
        self,
        workspace: Workspace,
        executor: Executor,
        runtime: SuiteRuntime,
        plan: SuitePlan,
        start: Start,
        reuse: Reuse | None,
        finished: FinishedFiles | None,
    ) -> None:
        self._kept = workspace.folders.of(start.run_id) / runtime.context.scratch.name
        self._workspace = workspace
        self._executor = executor
        self._start = start
        self.runtime = runtime
        self.plan = plan
        self.digests = start.digests
        self._began_at = time.time()
        self._reuse = reuse
        self._finished = finished
        self.first_began_at = finished.began_at if finished else self._began_at  # if it resumes
        self.finished_count = finished.count if finished else 0
        files = reuse.files if reuse else plan.files
        self.files = files and widening.with_namesakes(runtime, files)
        self.tests = plan.tests
        self.result = RunResult()
        self.records: list[Record] = []
        self._retry_count = 0
        self._has_warm_database = plan.may_reuse and runtime.context.databases.exists()
        self.build = SuiteBuild(start.builds, runtime, plan, self._job)
        self._artifacts: list[str] = []
        self._warnings = list(plan.warnings)
        self.collector = CoverageCollector(executor, runtime) if start.measures_coverage else None
        self.findings = Findings(
            workspace,
            runtime,
            is_audit=plan.is_audit,
            is_request=plan.is_request,
            since=plan.since,
            tree=start.tree,
        )
        self._seeds = failing_seeds(runtime, self.findings.context)
        self._hang_limits = verdict_limits(runtime.store.records, runtime.store.state)

    async def run(self, listener: Listener) -> None:
        try:
            await self._run(listener)
            await self.build.check_extensions(self.result)
            await self._check_the_checkout()
        except MouseError as error:
            self.result, self.records = RunResult(errors=[RunError.of(error)]), []
        if lack := self._lack_of_tests():
            self.result.errors.append(RunError.of(lack))
        self._artifacts = await in_thread(_files_under, self._kept)

    async def _check_the_checkout(self) -> None:
        """An environment that was made for another checkout makes the tests run that one's code."""
        root, loaded = self._workspace.root, self.result.observations.outside
        if loaded and (other := await in_thread(in_another_checkout, loaded, root)):
            raise MouseError(
                f"the tests import the project from another checkout, {other}",
                hint="make an environment for this checkout, and install the project from here",
            )

    def estimate(self) -> tuple[int, float]:
        if self.plan.are_named and self.tests:
            records = self.runtime.records_of(self.tests)
            return len(records), sum(record.duration_ms for record in records)
        return self.runtime.estimate(self.files, self._reuse.functions if self._reuse else ())

    def outcome(self) -> SuiteResult:
        """Once the files have been read again after the run."""
        context, reuse = self.findings.context, self._reuse
        reused = reuse.reused(self.result, self.records) if reuse else None
        return SuiteResult(
            reused=reused,
            resumed=self._finished.reused if self._finished else frozenset(),
            had_warm_database=self._has_warm_database,
            runtime=self.runtime,
            plan=self.plan,
            revision=self._start.revision,
            digests=self.digests,
            tree=context.tree_tested(self.result.observations.usage.values()),
            began_at=self._began_at,
            files=self.files,
            tests=self.tests,
            result=self.result,
            records=self.records,
            context=context,
            retry_count=self._retry_count,
            needed_a_build=self.build.was_needed,
            awaited_outputs=self.build.awaited,
            artifacts=self._artifacts,
            warnings=self._warnings,
        )

    async def _run(self, listener: Listener) -> None:
        if self._job().files == () and not self._add_unstarted():  # all deleted, or reused
            self.result = RunResult(complete=True, omissions=[*self.runtime.store.state.omissions])
            return
        check_test_files(self.digests, lambda path: self.runtime.index.is_named_as_test(path))
        if job := await self.build.shortest_check():
            await self._executor.run(job, Listener(wrote=listener.wrote))
            if await self._start.builds.stale_extension(self.runtime.builds):
                self._reuse = None
                return  # no result on that build would mean anything
        if not await self._start.builds.is_configured_stale(self.runtime.builds):
            await self._try_the_likeliest(listener)
        self.result = await self.build.around(self._test, listener)
        self.result.omissions += self.runtime.suite.omissions
        if self.collector:  # before any retry could write over a report
            await self.collector.read(self.result, self._job(), listener)
        await self._triage(listener)
        if self._add_unstarted():
            await self._test(listener)
            await self._triage(listener)

    async def _try_the_likeliest(self, listener: Listener) -> None:
        """In a process of their own, since another order could change the run's outcome."""
        name, estimate_ms = self.runtime.suite.name, self.estimate()[1]
        tests = self._start.untried.get(name, []) if estimate_ms > _LONG_RUN_MS else []
        if self.runtime.runner.warm and estimate_ms > _SHORT_RUN_MS:
            tests = self._start.failed.get(name, tests)
        if tests:
            chosen = job_for(tests[:_MOST_TRIED_FIRST])
            # A test may need those before it in its file, so a quick file runs whole.
            is_quick = self.runtime.estimate(chosen.files)[1] < max(_SHORT_RUN_MS, estimate_ms / 10)
            only = None if is_quick else chosen.tests
            job = replace(self._job(), files=chosen.files, tests=only, reused=frozenset())
            await self._executor.run(job, Listener(failed=listener.failed, wrote=listener.wrote))

    async def _test(self, listener: Listener) -> RunResult:
        counts = self.collector.begin() if self.collector else None
        job = replace(self._job(), artifacts=self._kept, coverage=counts)
        reuse, execute = self._reuse, partial(self._execute, listener=listener)
        result = await reuse.run(job, execute) if reuse else None
        if reuse and result:
            self.files = reuse.files
        elif reuse:
            due, wider, self._reuse = self.plan.files, reuse.files, None
            self.files = (
                None
                if due is None or wider is None
                else sorted({*due, *wider, *(self.files or ())})
            )
            job = replace(self._job(), artifacts=self._kept)
        self.result = result or await execute(job)
        while self._widen():
            self._reuse = None
            self.result = await execute(replace(self._job(), artifacts=self._kept))
        return self.result

    async def _execute(self, job: Job, listener: Listener) -> RunResult:
        if job.old_sources:  # a control run, whose results nobody is told
            return await self._executor.run(job, Listener(wrote=listener.wrote))
        if job.record and isinstance(self._reuse, FunctionReuse):
            listener = self._reuse.listening(listener)
        elif self._finished and not (job.record or self.build.has_built):
            return await self._finished.run(job, listener, self._to_the_end)
        return await self._to_the_end(job, listener)

    async def _triage(self, listener: Listener) -> None:
        plan, result, retries = self.plan, self.result, self._workspace.settings.retries
        if self._start.is_outdated():
            retries = 0  # they would run other code, while its save waits
        findings = self.findings
        findings.job = self._job()
        rerunner = Rerunner(
            executor=self._executor,
            runtime=self.runtime,
            job=findings.job,
            listener=Listener(
                wrote=listener.wrote, started=listener.started, finished=listener.finished
            ),
            backoff_s=plan.backoff_s,
            was_split=any(outcome.seeds for outcome in result.outcomes),
            hosts={outcome.key: outcome.host for outcome in result.outcomes if outcome.host},
        )
        failures = Failures(
            rerunner, findings, result, retries=retries, afresh=not plan.in_background
        )
        await failures.triage()
        found = failures.found
        held = await still_failing(rerunner, findings, result, may_rerun=bool(retries))
        self.records = [
            held.get(o.key) or findings.record(o, found.get(o.key)) for o in result.outcomes
        ]
        kind: ExperimentKind = "same_order" if failures.runs_whole else "alone"
        tries = (
            [r.experiment for r in f.failure.retry_results].count(kind) for f in found.values()
        )
        self._retry_count = max([self._retry_count, *tries])
        if plan.in_background:
            return
        try:
            async with asyncio.timeout(polluters.BUDGET_S):
                for victim in polluters.victims(self.records):
                    entries = history_entries(result, self.records)
                    await polluters.name_polluter(rerunner, victim, entries)
        except TimeoutError:
            self._warnings.append(
                f"The search for a polluting test stopped at its budget of {polluters.BUDGET_S} s."
                " The daemon finishes it when it is idle."
            )

    def _add_unstarted(self) -> bool:
        """Widens a run that would pass to what an earlier one left unstarted. False if none is."""
        state = self.runtime.store.state
        is_failing = self.result.errors or any(record.is_blocking for record in self.records)
        if self.files is None or self.tests or self.plan.filter or is_failing:
            return False
        if state.is_all_unstarted:
            self.files = None
        elif state.unstarted_files.difference(self.files) & self.digests.keys():
            self.files = sorted({*self.files, *state.unstarted_files})
        else:
            return False
        return True

    def _job(self) -> Job:
        plan = self.plan
        timeout_s = plan.timeout_s or self.runtime.suite.timeout
        files = None if self.files is None else tuple(f for f in self.files if f in self.digests)
        return Job(
            suite=self.runtime.suite.name,
            files=files,
            tests=self.tests,
            support=self.runtime.setup_files,
            reused=self._reuse.functions if self._reuse else frozenset(),
            filter=plan.filter,
            seed=self._seeds.random,
            hash_seed=self._seeds.hash,
            timeout_s=timeout_s,
            stall_s=None if timeout_s else STALL_LIMIT_S,
            hang_limits=None if timeout_s else self._hang_limits,
            stop_limits=self.runtime.early_limits,
            builds_afresh=plan.files is None and not (plan.may_reuse or plan.filter),
            low_priority=plan.low_priority,
        )

    async def _to_the_end(self, job: Job, listener: Listener) -> RunResult:
        """After a timeout, the tests that never started get their turn, with more time."""
        result = await run_split(self._executor, self.runtime, job, listener)
        if self.runtime.kind.runs_whole:
            return result  # it has no rest to run, and triage tries it again
        hangs = retries = 0  # of this job: a narrower one before it was thrown away
        while not result.complete and any(e.type == "timeout" for e in result.errors[-1:]):
            earlier = hangs
            hangs = sum(o.error_info.ending == "timed_out" for o in result.outcomes if o.error_info)
            # Going on past one test that hung is no further attempt of the suite.
            if job.timeout_s or not earlier < hangs <= _MOST_HANGS:
                if retries >= self._workspace.settings.retries:
                    break
                retries += 1
                self._retry_count = max(self._retry_count, retries)
                await back_off(self.plan.backoff_s, retries)
            rest = remainder(with_more_time(job, MORE_TIME**retries), result.outcomes)
            result = result.followed_by(await self._executor.run(rest, listener))
        return result

    def _widen(self) -> bool:
        """Where what was asked for is not there, or affects the rest, only a wider run can tell."""
        if not self.result.complete or self.result.stopped_early or self.plan.are_named:
            return False
        ran = {name for outcome in self.result.outcomes for name in outcome.target}
        if self.tests and not self.plan.filter and any(ran.isdisjoint(test) for test in self.tests):
            self.tests = None
        elif self.files is not None and widening.needs_the_suite(
            self.runtime, self.plan, self.files, self.result, self.digests
        ):
            self.files = self.tests = None
        else:
            return False
        return True

    def _lack_of_tests(self) -> MouseError | None:
        result, name = self.result, self.runtime.suite.name
        if self.plan.are_named and (missing := widening.not_found(self.tests or (), result)):
            return MouseError(f"{name} has no test {missing.test_id}", hint="check the id")
        has_tests = any(each.passed or each.failed or each.skipped for each in result.outcomes)
        if has_tests or result.errors:
            return None
        if self.plan.filter:
            return MouseError(f"no test of {name} matches the filter", hint="widen --filter")
        if result.passes_without_tests or self.files is not None:
            return None
        return MouseError(
            f"the suite {name} has no tests", hint="add one, or check what its runner collects"
        )


def _files_under(folder: Path) -> list[str]:
    return sorted(str(path) for path in folder.rglob("*") if path.is_file())
