"""Records a suite's inputs, in order and alone, and keeps the recording up with the files."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import takewhile

from mouse.engine.executor.protocol import Executor
from mouse.engine.failures.false_alarms import failing_alone
from mouse.engine.planning.selection import is_affected
from mouse.engine.reuse import merging
from mouse.engine.reuse.choosing import NoChoiceError, choose, edits_since, usable_recording
from mouse.engine.reuse.observed_run import ObservedRun
from mouse.engine.reuse.rounds import run_chosen
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.model.jobs import STALL_LIMIT_S, Job, RecordMode
from mouse.model.outcomes import Outcome, RunResult, Target
from mouse.model.recording import Log, Recording, file_of, function_of
from mouse.runners.protocol import Listener

# The tests that ran this long before a save stopped the run may have seen the saved file.
_SAVE_NOTICED_S = 1.0


class Recorder:
    """Its `recording` holds what is done, also after a cancellation."""

    def __init__(
        self, workspace: Workspace, executor: Executor, runtime: SuiteRuntime, listener: Listener
    ) -> None:
        self._workspace = workspace
        self._executor = executor
        self._runtime = runtime
        self._listener = listener
        self.revision = workspace.revisions.latest
        self.recording: Recording | None = None  # None until there is something new to keep

    async def record(self) -> None:
        runtime = self._runtime
        await runtime.load_environment()
        recording = await runtime.recorded.load()
        if recording and recording.environment != runtime.environment_digest:
            recording = None
        if recording and recording.refusal and not await self._is_due(recording):
            return
        is_current = recording and recording.revision == self.revision and not recording.adopted
        if not (recording and is_current) or recording.refusal:
            recording = await self._carry_forward() or Recording(
                revision=self.revision, environment=runtime.environment_digest, made_at=time.time()
            )
        if not (recording.has_run_in_order or recording.refusal):
            recording = await self._in_order(recording)
        while recording.not_run_alone and not recording.refusal:
            recording = await self._alone(recording)

    async def keep(self, *, is_finished: bool) -> None:
        runtime = self._runtime
        if self.recording:
            await runtime.recorded.keep(self.recording)
        if is_finished:
            with self._workspace.transaction():
                runtime.store.state.recorded_at = self.revision
                if self.recording:
                    runtime.store.state.failing_alone = failing_alone(self.recording)
                runtime.store.save_state()

    async def _is_due(self, refused: Recording) -> bool:
        """What kept a suite from being recorded is in its set-up, or is run at import."""
        edits = await edits_since(self._workspace, refused)
        return any(not edit.is_in_functions for edit in edits) or not edits

    async def _carry_forward(self) -> Recording | None:
        """Records the affected tests again. None if that would be all of them."""
        workspace, runtime = self._workspace, self._runtime
        try:
            old = await usable_recording(workspace, runtime)
            has_doubts = old.adopted and old.adopted.doubts
            if not (
                has_doubts or is_affected(workspace, runtime, await edits_since(workspace, old))
            ):
                self.recording = replace(old, revision=self.revision, adopted=None)
                return self.recording
            new = dict.fromkeys(runtime.index.test_files - old.by_file.keys(), "it is new")
            choice = await choose(workspace, runtime, old, due=None, also=new)
        except NoChoiceError:
            return None
        execute, digests = partial(self._execute, listener=self._listener), workspace.files.digests
        if ran := await run_chosen(
            runtime, choice, Job(), execute, mode="in_order", existing=digests
        ):
            self.recording = merging.carried_forward(old, self.revision, choice, *ran)
        return self.recording if ran else None

    async def _in_order(self, old: Recording) -> Recording:
        """After an interruption, the tests that left nothing for the others need not run again."""
        done = frozenset(name for name in old.results if not old.in_order[name].writes)
        return await self._run_and_keep(
            "in_order", Job(reused=done), partial(merging.in_order, old)
        )

    async def _alone(self, old: Recording) -> Recording:
        """If most tests are due, all files are collected, as in a whole run."""
        files = None
        if len(old.not_run_alone) < len(old.order) / 2:
            files = tuple(dict.fromkeys(map(file_of, old.not_run_alone)))
        done = frozenset(name for name in old.alone if files is None or file_of(name) in files)
        job = Job(files=files, reused=done)
        return await self._run_and_keep("alone", job, partial(merging.alone, old))

    async def _run_and_keep(
        self, mode: RecordMode, job: Job, merge: Callable[[Log, RunResult, bool], Recording]
    ) -> Recording:
        observed = ObservedRun(self._runtime, mode)
        finished: list[Outcome] = []
        starts: list[tuple[float, Target]] = []
        listener = replace(
            self._listener,
            started=lambda test: starts.append((time.monotonic(), test)),
            finished=finished.append,
        )
        try:
            result = await observed.run(job, partial(self._execute, listener=listener))
        except asyncio.CancelledError:
            earlier = [test for at, test in starts if at < starts[-1][0] - _SAVE_NOTICED_S]
            if earlier:
                log = _before(function_of(earlier[-1].key), await observed.log())
                self.recording = merge(log, RunResult(outcomes=finished), False)
            raise
        self.recording = merge(await observed.log(), result, True)
        return self.recording

    async def _execute(self, job: Job, listener: Listener) -> RunResult:
        runtime = self._runtime
        job = replace(
            job,
            suite=runtime.suite.name,
            support=runtime.setup_files,
            stall_s=STALL_LIMIT_S,
            stop_limits=runtime.early_limits,
            low_priority=True,
        )
        try:
            return await self._executor.run(job, listener)
        except MouseError:
            return RunResult()  # the next settled run will meet the same error, and report it


def _before(function: str, log: Log) -> Log:
    kept = takewhile(lambda name: name != function, log.segments)
    return replace(log, segments={name: log.segments[name] for name in kept})
