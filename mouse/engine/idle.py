"""What the daemon does between runs, so that the next save is answered sooner or better."""

import asyncio
import gc
import time
from collections.abc import Iterator

from mouse.engine.execution.likely import refresh_traces, untraced
from mouse.engine.execution.run import RunCoordinator
from mouse.engine.failures import polluters
from mouse.engine.results import status
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.events import FailureSeen
from mouse.model.report import Failure
from mouse.runners.protocol import Listener

_INDEXING_SLICE_S = 0.01


class IdleTasks:
    def __init__(self, workspace: Workspace, coordinator: RunCoordinator) -> None:
        self._workspace = workspace
        self._coordinator = coordinator

    def wants_preparing(self, *, exactly: bool) -> bool:
        return bool(self._unprepared(exactly=exactly))

    async def prepare(self, *, exactly: bool) -> None:
        """Get the warm path ready."""
        workspace = self._workspace
        await self.index()  # which keeps the sources that a checkpoint will be patched from
        for runtime in self._unprepared(exactly=exactly):
            assert runtime.runner.warm
            async with self._coordinator.holding([runtime]), self._coordinator.observed():
                await runtime.runner.warm.prepare(workspace.files)

    @property
    def wants_tracing(self) -> bool:
        return any(untraced(runtime) for runtime in self._healthy())

    async def trace(self) -> None:
        for runtime in filter(untraced, self._healthy()):
            async with self._coordinator.holding([runtime]), self._coordinator.observed():
                await refresh_traces(
                    self._workspace, runtime, Listener(wrote=self._coordinator.outputs.wrote)
                )

    @property
    def wants_bisecting(self) -> bool:
        return any(polluters.victims(runtime.store.failing) for runtime in self._healthy())

    async def bisect(self) -> None:
        listener = Listener(wrote=self._coordinator.outputs.wrote)
        for runtime in self._healthy():
            async with self._coordinator.holding([runtime]), self._coordinator.observed():
                await polluters.name_known_polluters(self._workspace, runtime, listener)

    async def index(self) -> None:
        """Bring the graph up to date a slice at a time, so that other work goes on."""
        workspace = self._workspace
        steps: Iterator[None] = iter(())
        generation = None
        is_done = False
        while not is_done:
            await asyncio.sleep(0)
            if generation != workspace.files.generation:
                generation = workspace.files.generation
                steps = workspace.unsynced_graph.updating(dict(workspace.files.digests))
            deadline = time.monotonic() + _INDEXING_SLICE_S
            with workspace.cache.batch():
                is_done = all(time.monotonic() < deadline for _ in steps)

    def prewarm(self) -> None:
        """Do now what the next save would otherwise wait for."""
        for runtime in self._healthy():
            _ = (
                runtime.index.readers,
                runtime.index.loaders,
                runtime.traces,
                runtime.store.failing,
            )
        FailureSeen.model_rebuild()
        Failure.model_rebuild()
        gc.unfreeze()
        gc.collect()
        gc.freeze()  # or a collection of all that the daemon holds could fall in the next run

    def _healthy(self) -> list[SuiteRuntime]:
        runtimes = [] if self._workspace.problem else status.on_save(self._workspace)
        return [b for b in runtimes if b.store.state.whole_at >= 0 and not b.store.state.errors]

    def _unprepared(self, *, exactly: bool) -> list[SuiteRuntime]:
        files = self._workspace.files
        return [
            runtime
            for runtime in self._healthy()
            if runtime.runner.warm and not runtime.runner.warm.is_ready(files, exactly=exactly)
        ]
