"""One suite's part of a cold wave: the run, its triage, and the entry in the ledger."""

import asyncio
import os
import time
from dataclasses import dataclass

from mouse.engine import lessons, polluters
from mouse.engine.bench import Bench
from mouse.engine.findings import Findings
from mouse.engine.likely import hang_limit_s
from mouse.engine.reports import SuiteRun
from mouse.engine.sharding import run_split
from mouse.engine.triaging import Laboratory, back_off, triage, with_more_time
from mouse.engine.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.model.history import Entry, SuiteHistory
from mouse.model.jobs import STALL_LIMIT_S, Job, Selection
from mouse.model.outcomes import RunResult, Target
from mouse.model.records import Record
from mouse.model.report import RunError
from mouse.model.sources import Snapshot
from mouse.project.witnesses import stamps_of
from mouse.runners.protocol import Listener
from mouse.runners.supervision import remainder
from mouse.triage.inquiry import MORE_TIME

_SHORTEST_HANG_S = 60.0


@dataclass(frozen=True, kw_only=True)
class Plan:
    selection: Selection
    tests: tuple[Target, ...] | None = None
    filter: str | None = None
    timeout_s: float | None = None
    backoff_s: tuple[float, ...] = ()
    in_background: bool = False  # what can wait is left for when the project is idle
    low_priority: bool = False
    is_audit: bool = False  # nothing is owed, so a new failure is a miss

    @property
    def files(self) -> list[str] | None:
        return None if self.selection.whole else sorted(self.selection.files)


class ColdRun:
    def __init__(self, workspace: Workspace, bench: Bench, plan: Plan) -> None:
        self._workspace = workspace
        self._bench = bench
        self._plan = plan
        self._tick = workspace.ledger.tick
        self._digests: Snapshot = dict(workspace.files.digests)
        self._began_at = time.time()
        self._files = plan.files and self._with_namesakes(plan.files)
        self._result = RunResult()
        self._records: list[Record] = []
        self._retry_count = 0
        self._warnings: list[str] = []
        self.findings = Findings(workspace, bench, is_audit=plan.is_audit)

    async def run(self, listener: Listener) -> None:
        try:
            job = self._job()
            if job.files == ():  # only deleted test files were owed
                self._result = RunResult(complete=True)
                return
            _ = self.findings.evidence.tree  # as it is before the tests write to it
            self._result = await self._to_the_end(job, listener)
            if self._lost_its_tests():
                # Only the project's own command can say whether they are meant to be gone.
                self._files = None
                job = self._job()
                self._result = await self._to_the_end(job, listener)
            await self._triage(job, Listener(wrote=listener.wrote, started=listener.started))
        except MouseError as error:
            self._result, self._records = RunResult(errors=[RunError.of(error)]), []
        result = self._result
        if not (result.outcomes or result.errors) and (self._files is None or self._plan.filter):
            result.errors.append(RunError.of(self._no_tests()))

    def commit(self, run_id: str) -> SuiteRun:
        workspace, bench, result = self._workspace, self._bench, self._result
        for record in self._records:
            provisional = bench.provisional.get(record.key)
            if provisional and provisional.failed and not record.failed:
                bench.stale_traces.add(record.key)
        bench.provisional = {}
        with workspace.ledger.atomically():
            self._warnings += lessons.recoveries(
                workspace, bench, self.findings.evidence, result.outcomes
            )
            self._warnings += lessons.slowdowns(bench, self._records)
            if self._plan.is_audit:
                self._warnings += lessons.misses(workspace, bench, self._records)
            if self._plan.tests is not None or self._plan.filter:
                bench.account.replace_records(list(filter(self._may_stand, self._records)), ())
            else:
                self._commit_whole_files()
            bench.learn_again()
            self._remember(run_id)
            bench.account.save_state()
        return SuiteRun(
            bench=bench,
            records=self._records,
            errors=result.errors,
            warnings=self._warnings,
            raw_output=result.raw_output if result.errors else "",
            exit_code=result.exit_code,
            retry_count=self._retry_count,
            duration_ms=result.duration_ms,
            files=self._files,
        )

    async def _triage(self, job: Job, listener: Listener) -> None:
        plan, result, retries = self._plan, self._result, self._workspace.settings.retries
        laboratory = Laboratory(
            bench=self._bench,
            job=job,
            seed=result.seed,
            listener=listener,
            backoff_s=plan.backoff_s,
        )
        found = await triage(
            laboratory, self.findings, result, retries=retries, afresh=not plan.in_background
        )
        self._records = [self.findings.record(o, found.get(o.key)) for o in result.outcomes]
        alone = (
            [r.experiment for r in f.failure.retry_results].count("alone") for f in found.values()
        )
        self._retry_count = max([self._retry_count, *alone])
        timed_out = [o.key for o in result.outcomes if o.fault and o.fault.ending == "timed_out"]
        if result.complete and all(found[key].tolerated for key in timed_out):
            result.errors = [error for error in result.errors if error.type != "timeout"]
        if plan.in_background:
            return
        try:
            async with asyncio.timeout(polluters.BUDGET_S):
                for victim in polluters.victims(self._records):
                    await polluters.name_polluter(laboratory, victim, self._entries())
        except TimeoutError:
            self._warnings.append(
                f"The search for a polluting test stopped at its budget of {polluters.BUDGET_S} s."
                " The daemon finishes it when it is idle."
            )

    def _entries(self) -> dict[str, Entry]:
        return {
            record.key: Entry(
                record.key, record.test_id, record.result, round(record.duration_ms, 1), o.worker
            )
            for record, o in zip(self._records, self._result.outcomes, strict=True)
        }

    def _remember(self, run_id: str) -> None:
        bench, history, name = self._bench, self._workspace.history, self._bench.suite.name
        if not self._records:
            return
        run = SuiteHistory(
            run_id=run_id,
            finished_at=time.time(),
            tick=self._tick,
            tree=self.findings.evidence.tree,
            environment=bench.environment_digest,
            facts=bench.environment.facts,
            seed=self._result.seed,
            entries=self._entries(),
        )
        history.add(name, run)
        folders = os.get_exec_path(bench.setting.variables)
        for record in self._records:
            finding = record.finding
            if finding and finding.flaky:
                history.note_flaky(name, record.key, finding.flaky, finding.manner)
                polluters.remember_polluter(bench, record)
            if finding and finding.missing_program:  # so that installing it is noticed
                places = (os.path.join(folder, finding.missing_program) for folder in folders)
                bench.account.state.witnesses |= stamps_of(filter(os.path.isabs, places))

    def _with_namesakes(self, files: list[str]) -> list[str]:
        """A file that cannot load beside another of its name would pass without it."""
        unloadable = {r.file for r in self._bench.account.failing if r.key == r.file}
        names = set(map(os.path.basename, unloadable.intersection(files)))
        if not names:
            return files
        known = self._bench.knowledge.test_files
        return sorted({*files, *(file for file in known if os.path.basename(file) in names)})

    def _job(self) -> Job:
        plan = self._plan
        timeout_s = plan.timeout_s or self._bench.suite.timeout
        files = None if self._files is None else tuple(f for f in self._files if f in self._digests)
        return Job(
            files=files,
            tests=plan.tests,
            support=self._bench.setup_files(),
            filter=plan.filter,
            timeout_s=timeout_s,
            stall_s=None if timeout_s else STALL_LIMIT_S,
            hang_limit_s=None if timeout_s else self._hang_limit_s,
            low_priority=plan.low_priority,
        )

    def _hang_limit_s(self, key: str) -> float:
        """Far more patient than a likely wave, because this one's word is a verdict."""
        record = self._bench.account.records.get(key)
        return max(_SHORTEST_HANG_S, hang_limit_s(record)) if record else STALL_LIMIT_S

    async def _to_the_end(self, job: Job, listener: Listener) -> RunResult:
        """After a timeout, the tests that never started get their turn, with more time."""
        result = await run_split(self._bench, job, listener)
        while not result.complete and self._retry_count < self._workspace.settings.retries:
            if not any(error.type == "timeout" for error in result.errors[-1:]):
                break
            self._retry_count += 1
            await back_off(self._plan.backoff_s, self._retry_count)
            rest = remainder(with_more_time(job, MORE_TIME**self._retry_count), result.outcomes)
            result = result.followed_by(await self._bench.runner.run(rest, listener))
        return result

    def _lost_its_tests(self) -> bool:
        """Whether a file that held tests, and is as it was, was not even collected."""
        account, result = self._bench.account, self._result
        if self._files is None or not result.complete:
            return False
        with_tests = {record.file for record in account.records.values()}
        return any(
            file in with_tests
            and file not in result.observations.usage
            and account.observed_at.get(file) == self._digests.get(file, "gone")
            for file in self._files
        )

    def _no_tests(self) -> MouseError:
        name = self._bench.suite.name
        if self._plan.filter:
            return MouseError(f"no test of {name} matches the filter", hint="widen --filter")
        return MouseError(
            f"the suite {name} has no tests", hint="add one, or check what its runner collects"
        )

    def _may_stand(self, record: Record) -> bool:
        """A pass without the tests that it failed among does not clear a failure."""
        standing = self._bench.account.records.get(record.key)
        finding = standing and standing.finding
        return bool(record.failed or not finding or finding.fails_alone or finding.tolerated)

    def _commit_whole_files(self) -> None:
        account, result = self._bench.account, self._result
        state, seen = account.state, result.observations
        files = None if self._files is None else set(self._files)
        account.replace_records(self._records, files)
        if result.complete:
            account.replace_usage(seen.usage, files, self._digests)
            account.pay(files, self._tick)
            state.whole_at = self._tick if files is None else state.whole_at
            state.spawning_modules = seen.spawning_modules | (
                state.spawning_modules if files else set()
            )
        elif not account.owed:
            account.owe(self._plan.selection, self._tick)
        self._bench.note_surroundings(seen.outside, since=self._began_at)
        owed = account.owed
        if files is None or not (owed.whole or owed.files.keys() - files):
            state.attempted_at = self._tick
        state.patterns = seen.patterns or state.patterns
        state.ran = self._files
        state.errors, state.raw_output = result.errors, result.raw_output if result.errors else ""
        state.exit_code, state.retry_count = result.exit_code, self._retry_count
