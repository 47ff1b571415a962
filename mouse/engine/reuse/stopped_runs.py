"""What a settled run had finished when a save stopped it, so that the next need not repeat it."""

import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace

from mouse.engine.planning.pending import failing_now
from mouse.engine.planning.selection import prepare_selection, settling
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.source_cache import unseen_edit
from mouse.model.jobs import Job
from mouse.model.outcomes import SESSION, Observations, RunResult
from mouse.runners.process.supervision import remainder
from mouse.runners.protocol import Listener

Run = Callable[[Job, Listener], Awaitable[RunResult]]


class FinishedFiles:
    """The test files that passed in one suite's stopped runs, and that no edit has reached since."""

    def __init__(self, runtime: SuiteRuntime, revision: int) -> None:
        self._runtime = runtime
        self._environment = runtime.environment_digest
        self._revision = revision
        self.began_at = time.time()
        self._passed = RunResult()
        self._ended: tuple[Job, RunResult] | None = None  # while another suite was still running
        self._touched: set[str] = set()
        self.reused: frozenset[str] = frozenset()  # the keys that the last `run` did not execute

    @property
    def count(self) -> int:
        return len((self._ended[1] if self._ended else self._passed).outcomes)

    def note_saves(self, paths: Collection[str]) -> None:
        """Under the run. Its tests may have seen any version of these."""
        self._touched.update(paths)

    async def brought_to(self, workspace: Workspace, revision: int) -> "FinishedFiles":
        """Without what the edits up to the enqueued files can have changed."""
        runtime, later = self._runtime, FinishedFiles(self._runtime, revision)
        passed = self._ended[1] if self._ended else self._passed
        is_comparable = workspace.revisions.remembers(self._revision)
        if not (self.count and is_comparable and self._environment == later._environment):
            return later
        then, now = workspace.revisions.changes_after(self._revision), workspace.files.digests
        await workspace.files.compare_ahead(then)
        edits = workspace.files.edits_from(then)
        edits += (unseen_edit(path, now, now) for path in self._touched)
        await prepare_selection(workspace, [runtime], edits)
        seen = Observations(usage=dict(runtime.store.usage))
        seen.add(passed.observations)
        index = replace(
            runtime.index,
            usage=seen.usage,
            test_files=(runtime.index.test_files | seen.usage.keys() - {SESSION}) & now.keys(),
            unobserved=set(),
            spawning_modules=runtime.index.spawning_modules | seen.spawning_modules,
        )
        reached = settling(workspace, runtime, edits, index)
        if self._ended and not reached:
            later._ended = self._ended
        reached.add(failing_now(runtime))
        if runtime.kind.resumes and not (reached.whole or runtime.has_steps):
            later._keep(passed, but=reached.files)
        later.began_at = self.began_at if later.count else later.began_at
        return later

    async def run(self, job: Job, listener: Listener, run: Run) -> RunResult:
        """A resumed run's new failure may be for want of the earlier tests, so all then run."""
        ended, self._ended, self.reused = self._ended, None, frozenset()
        if ended and (ended[0].files, ended[0].tests) == (job.files, job.tests):
            self._ended, self.reused = ended, frozenset(each.key for each in ended[1].outcomes)
            return replace(ended[1], errors=[], warnings=list(ended[1].warnings))
        listener = replace(listener, stopped=self._stopped)
        wanted = None if job.files is None else set(job.files)
        kept = [each for each in self._passed.outcomes if wanted is None or each.file in wanted]
        result = await run(remainder(job, kept), listener)
        if kept and (result.errors or self._has_a_new_failure(result)):
            self._passed, kept = RunResult(), []
            result = await run(job, listener)
        if kept:
            files = {SESSION, *(each.file for each in kept)}
            seen = self._passed.observations
            seen = replace(seen, usage={f: used for f, used in seen.usage.items() if f in files})
            result = RunResult(outcomes=kept, observations=seen).followed_by(result)
            self.reused = frozenset(each.key for each in kept)
        has_passed = not (result.errors or any(each.failed for each in result.outcomes))
        if result.complete and has_passed and not result.stopped_early:
            self._ended = job, result
        return result

    def _has_a_new_failure(self, result: RunResult) -> bool:
        runtime = self._runtime
        known = {r.key for r in (*runtime.store.failing, *runtime.provisional.values()) if r.failed}
        return any(each.failed and each.key not in known for each in result.outcomes)

    def _stopped(self, result: RunResult) -> None:
        """A test that passed may have caused a failure, which would not recur without it."""
        if any(each.failed for each in result.outcomes):
            self._passed = RunResult()
        elif self._runtime.kind.resumes:
            self._keep(result, but=[each.file for each in result.outcomes[-1:]])

    def _keep(self, result: RunResult, *, but: Collection[str]) -> None:
        outcomes = [each for each in result.outcomes if each.file not in but and "::" in each.key]
        kept = RunResult(outcomes=outcomes, observations=result.observations)
        self._passed = self._passed.followed_by(kept)
