"""What the daemon does between runs, so that the next save is answered sooner or better."""

import asyncio
import time

from mouse.engine.execution.likely import refresh_traces, untraced
from mouse.engine.execution.monitor import RunMonitor
from mouse.engine.executor.protocol import Executor
from mouse.engine.failures import false_alarms, polluters
from mouse.engine.reuse.trees import allows_reuse
from mouse.engine.sharing.sharing import Sharing
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.events import FailureSeen
from mouse.model.report import Failure
from mouse.runners.protocol import Listener


class IdleTasks:
    def __init__(
        self, workspace: Workspace, executor: Executor, monitor: RunMonitor, sharing: Sharing
    ) -> None:
        self._sharing = sharing
        self._workspace = workspace
        self._executor = executor
        self._monitor = monitor
        self._listener = Listener(wrote=monitor.outputs.wrote)

    def wants_preparing(self, *, exactly: bool) -> bool:
        return bool(self._unprepared(exactly=exactly))

    async def prepare(self, *, exactly: bool) -> None:
        """Get the warm path ready."""
        workspace = self._workspace
        await workspace.update_graph()  # which keeps the sources that a checkpoint is patched from
        for runtime in self._unprepared(exactly=exactly):
            assert runtime.runner.warm
            async with self._monitor.locked([runtime]), self._monitor.observed():
                await runtime.runner.warm.prepare(workspace.files)

    def wants_tracing(self) -> bool:
        return any(map(untraced, self._healthy()))

    async def trace(self) -> None:
        for runtime in filter(untraced, self._healthy()):
            began_at = time.time()
            async with self._monitor.locked([runtime]), self._monitor.observed() as changes:
                failed = await refresh_traces(self._executor, runtime, self._listener)
            was_disturbed = any(map(self._monitor.outputs.is_input, changes.saves))
            if failed and not (was_disturbed or self._workspace.overlap.since(began_at)):
                with self._workspace.transaction():
                    false_alarms.remember(runtime, failed)

    def wants_bisecting(self) -> bool:
        return any(polluters.victims(runtime.store.failing) for runtime in self._healthy())

    async def bisect(self) -> None:
        for runtime in self._healthy():
            async with self._monitor.locked([runtime]), self._monitor.observed():
                await polluters.name_known_polluters(
                    self._workspace, self._executor, runtime, self._listener
                )

    def wants_recording(self) -> bool:
        is_due = any(_wants_recording(self._workspace, runtime) for runtime in self._healthy())
        return is_due or self._sharing.wants_publishing()

    async def record(self, runtimes: list[SuiteRuntime] | None = None) -> None:
        """By default, of the suites that are due. What is done is kept, if this is cancelled."""
        from mouse.engine.reuse.file_recorder import FileRecorder
        from mouse.engine.reuse.recorder import Recorder

        workspace = self._workspace
        due = (each for each in self._healthy() if _wants_recording(workspace, each))
        for runtime in list(due) if runtimes is None else runtimes:
            given = workspace, self._executor, runtime, self._listener
            recorder = (
                FileRecorder(*given, low_priority=runtimes is None)
                if runtime.runner.isolates_files
                else Recorder(*given)
            )
            try:
                async with self._monitor.locked([runtime]), self._monitor.observed() as changes:
                    await recorder.record()
            except asyncio.CancelledError:
                await recorder.keep(is_finished=False)
                raise
            if not any(map(self._monitor.outputs.is_input, changes.saves)):
                await recorder.keep(is_finished=True)
        await self._sharing.publish()

    def prewarm(self) -> None:
        """Do now what the next save would otherwise wait for."""
        for runtime in self._healthy():
            index = runtime.index
            _ = index.readers, index.loaders, runtime.traces, runtime.early_limits
            _ = runtime.store.failing
        FailureSeen.model_rebuild()
        Failure.model_rebuild()

    def _healthy(self) -> list[SuiteRuntime]:
        runtimes = [] if self._workspace.problem else self._workspace.on_save
        return [r for r in runtimes if r.store.state.whole_at >= 0 and not r.store.state.errors]

    def _unprepared(self, *, exactly: bool) -> list[SuiteRuntime]:
        files = self._workspace.files
        return [
            runtime
            for runtime in self._healthy()
            if runtime.runner.warm and not runtime.runner.warm.is_ready(files, exactly=exactly)
        ]


def _wants_recording(workspace: Workspace, runtime: SuiteRuntime) -> bool:
    """While tests that passed are failing, the next edit is near, so only a full run is followed."""
    store, revision = runtime.store, workspace.revisions.latest
    if not (runtime.kind.records and allows_reuse(workspace, runtime)) or store.pending:
        return False
    if workspace.settings.cluster:  # it would take this machine several times as long as the suite
        return False
    is_broken = any(record.is_blocking for record in store.failing)
    return store.state.recorded_at != revision and (not is_broken or runtime.ran_whole_at(revision))
