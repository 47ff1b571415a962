"""An executor whose jobs can be ended early, and then give the results that they have."""

import asyncio
from dataclasses import replace

from mouse.engine.executor.protocol import Executor
from mouse.model.jobs import Job
from mouse.model.outcomes import Outcome, RunResult
from mouse.runners.protocol import Listener


class StoppableExecutor:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._tasks: set[asyncio.Task[RunResult]] = set()

    async def run(self, job: Job, listener: Listener) -> RunResult:
        outcomes: list[Outcome] = []

        def finished(outcome: Outcome) -> None:
            outcomes.append(outcome)
            listener.finished(outcome)

        task = asyncio.create_task(self._executor.run(job, replace(listener, finished=finished)))
        self._tasks.add(task)
        try:
            return await task
        except asyncio.CancelledError:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
            return RunResult(outcomes=outcomes)
        finally:
            self._tasks.discard(task)

    def stop(self) -> None:
        """The running tests finish first."""
        for task in self._tasks:
            task.cancel()
