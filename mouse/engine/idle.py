"""What the daemon does between waves, so that the next save is answered sooner or better."""

import asyncio
import gc
import time
from collections.abc import Iterator

from mouse.engine.execution.likely import refresh_traces, untraced
from mouse.engine.execution.run import Waves
from mouse.engine.failures import polluters
from mouse.engine.results import status
from mouse.engine.workspace.suite import Bench
from mouse.engine.workspace.workspace import Workspace
from mouse.model.events import FailureSeen
from mouse.model.report import Failure
from mouse.runners.protocol import Listener

_INDEXING_SLICE_S = 0.01


class Chores:
    def __init__(self, workspace: Workspace, waves: Waves) -> None:
        self._workspace = workspace
        self._waves = waves

    def wants_preparing(self, *, exactly: bool) -> bool:
        return bool(self._unprepared(exactly=exactly))

    async def prepare(self, *, exactly: bool) -> None:
        """Get the warm path ready."""
        workspace = self._workspace
        await self.index()  # which keeps the sources that a checkpoint will be patched from
        for bench in self._unprepared(exactly=exactly):
            assert bench.runner.warm
            async with self._waves.holding([bench]), self._waves.observed():
                await bench.runner.warm.prepare(workspace.files)

    @property
    def wants_tracing(self) -> bool:
        return any(untraced(bench) for bench in self._healthy())

    async def trace(self) -> None:
        for bench in filter(untraced, self._healthy()):
            async with self._waves.holding([bench]), self._waves.observed():
                await refresh_traces(
                    self._workspace, bench, Listener(wrote=self._waves.outputs.wrote)
                )

    @property
    def wants_bisecting(self) -> bool:
        return any(polluters.victims(bench.account.failing) for bench in self._healthy())

    async def bisect(self) -> None:
        listener = Listener(wrote=self._waves.outputs.wrote)
        for bench in self._healthy():
            async with self._waves.holding([bench]), self._waves.observed():
                await polluters.name_standing_polluters(self._workspace, bench, listener)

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

    def crouch(self) -> None:
        """Do now what the next save would otherwise wait for."""
        for bench in self._healthy():
            _ = (
                bench.knowledge.readers,
                bench.knowledge.loaders,
                bench.traces,
                bench.account.failing,
            )
        FailureSeen.model_rebuild()
        Failure.model_rebuild()
        gc.unfreeze()
        gc.collect()
        gc.freeze()  # or a collection of all that the daemon holds could fall in the next wave

    def _healthy(self) -> list[Bench]:
        benches = [] if self._workspace.problem else status.on_save(self._workspace)
        return [b for b in benches if b.account.state.whole_at >= 0 and not b.account.state.errors]

    def _unprepared(self, *, exactly: bool) -> list[Bench]:
        files = self._workspace.files
        return [
            bench
            for bench in self._healthy()
            if bench.runner.warm and not bench.runner.warm.is_ready(files, exactly=exactly)
        ]
