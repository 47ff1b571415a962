"""What the engine needs from whatever runs its jobs."""

from typing import Protocol, runtime_checkable

from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.runners.protocol import Listener


class Executor(Protocol):
    """Every test run, rerun and build goes through one. Jobs and results are plain data."""

    async def run(self, job: Job, listener: Listener) -> RunResult:
        """Cancelling it lets the running test finish. Raises MouseError if the job cannot start."""


@runtime_checkable
class Spreader(Protocol):
    """An executor that may have other machines."""

    async def spread(self, job: Job, listener: Listener) -> RunResult | None:
        """Splits the job between them. None if it has none that can run it."""
