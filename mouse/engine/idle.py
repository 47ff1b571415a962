"""What the daemon does between runs, so that the next save is answered sooner or better."""

from mouse.engine.execution.likely import refresh_traces, untraced
from mouse.engine.execution.monitor import RunMonitor
from mouse.engine.executor.protocol import Executor
from mouse.engine.failures import polluters
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.events import FailureSeen
from mouse.model.report import Failure
from mouse.runners.protocol import Listener


class IdleTasks:
    def __init__(self, workspace: Workspace, executor: Executor, monitor: RunMonitor) -> None:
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
            async with self._monitor.locked([runtime]), self._monitor.observed():
                await refresh_traces(self._executor, runtime, self._listener)

    def wants_bisecting(self) -> bool:
        return any(polluters.victims(runtime.store.failing) for runtime in self._healthy())

    async def bisect(self) -> None:
        for runtime in self._healthy():
            async with self._monitor.locked([runtime]), self._monitor.observed():
                await polluters.name_known_polluters(
                    self._workspace, self._executor, runtime, self._listener
                )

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
