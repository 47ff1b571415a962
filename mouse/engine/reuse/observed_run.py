"""Runs a job while the probe records inputs and state."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.jobs import Job, RecordMode
from mouse.model.outcomes import RunResult
from mouse.model.recording import Log
from mouse.project.threads import in_thread
from mouse.runners.process.recording_log import read_log

Execute = Callable[[Job], Awaitable[RunResult]]


class ObservedRun:
    """Its log can be read after a cancellation too."""

    def __init__(self, runtime: SuiteRuntime, mode: RecordMode) -> None:
        self._file = runtime.context.scratch / f"inputs-{secrets.token_hex(6)}.jsonl"
        self._mode = mode

    async def run(self, job: Job, execute: Execute) -> RunResult:
        for earlier in self._file.parent.glob("inputs-*.jsonl"):  # of a run that was killed
            earlier.unlink()
        return await execute(replace(job, record=self._mode, record_to=self._file))

    async def log(self) -> Log:
        try:
            return await in_thread(read_log, self._file)
        finally:
            self._file.unlink(missing_ok=True)
