"""What the engine needs from whatever runs its jobs."""

from typing import Protocol

from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.runners.protocol import Listener


class Executor(Protocol):
    """Every test run, rerun and build goes through one. Jobs and results are plain data."""

    async def run(self, job: Job, listener: Listener) -> RunResult:
        """Cancelling it lets the running test finish. Raises MouseError if the job cannot start."""
