"""Follows one runner process from its job to its end, whatever end that is."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress

from mouse.model.jobs import Job
from mouse.runners.process import garbled
from mouse.runners.process.group import Group, Message
from mouse.runners.process.progress import Progress
from mouse.runners.process.stopping import stopping
from mouse.runners.protocol import Listener

CLEAN_UP_S = 30.0  # after an interruption, and for exit handlers after the last test
_EXIT_GRACE_S = 2.0
_NO_PROGRESS = ("wrote", "used")  # a test can do these for ever


class Attempt(Progress):
    def __init__(
        self, child: Group, job: Job, listener: Listener, mask: Callable[[str], str]
    ) -> None:
        super().__init__(job, listener, mask)
        self._child = child
        self._quiet_since = self._now()
        self._hang_limits = job.hang_limits
        self._interrupted_at = 0.0
        self._is_stopping = False
        self.timed_out_after_s: float | None = None

    async def follow(self, request: Message, deadline: float | None) -> None:
        """Cancelling this lets the running test finish and clean up."""
        try:
            await self._child.send(request)
            try:
                await self._to_the_end(deadline)
            except asyncio.CancelledError:
                await self._stop(deadline)
                raise
        finally:
            self._child.kill()

    def output(self) -> str:
        return self._mask(self._child.output())

    async def _stop(self, deadline: float | None) -> None:
        self._is_stopping = True
        self._listener = Listener(wrote=self._listener.wrote)  # its results are of no more use
        self._hang_limits = self._job.stop_limits or self._hang_limits
        self._child.ask_to_stop()
        if self._job.stop_file:
            with suppress(OSError):  # it then runs to its end
                self._job.stop_file.touch()
        if not await stopping.let_finish(lambda: self._to_the_end(deadline), self._busy_with):
            self._warn_of_a_kill()
        for warning in dict.fromkeys(self.warnings):
            stopping.warn(warning)

    async def _to_the_end(self, deadline: float | None) -> None:
        if not self.is_interrupted:
            try:
                await self._read(lambda: self._next_deadline(deadline))
            except TimeoutError:
                overall = deadline is not None and self._now() >= deadline
                self.timed_out_after_s = self._job.timeout_s if overall else self._patience_s()
                self.is_interrupted, self._interrupted_at = True, self._now()
                self._child.signal(signal.SIGINT)
        if self.is_interrupted:
            with suppress(TimeoutError):
                await self._read(self._clean_up_deadline)
            if not (self.is_cleaning_up and self.done):
                self._warn_of_a_kill()
        has_time = self.done and (self.is_cleaning_up or not self.is_interrupted)
        code = await self._child.exit_code(CLEAN_UP_S if has_time else _EXIT_GRACE_S)
        self.exit_code = self.exit_code if code is None else code
        if has_time and self._child.is_lingering:
            self.warnings.append(
                f"The runner was still running {CLEAN_UP_S:g} s after its last test, and was killed;"
                " its clean-up may not have run. Look for a thread, timer or socket left open."
            )

    async def _read(self, deadline: Callable[[], float | None]) -> None:
        while not self.done and (message := await self._child.receive(deadline())):
            try:
                if message["kind"] not in _NO_PROGRESS:
                    self._quiet_since = self._now()
                self.take(message)
            except garbled.SYMPTOMS as error:
                self.errors = self.errors or [garbled.unreadable(error)]

    def _warn_of_a_kill(self) -> None:
        self.warnings.append(f"Mouse killed {self._busy_with()}; its clean-up may not have run.")

    def _busy_with(self) -> str:
        return ", ".join(list(self.running or self.loading)[:3]) or "the runner"

    def _patience_s(self) -> float | None:
        busy = self.running or (self.loading if self._is_stopping else {})
        if self._hang_limits and busy:
            return max(self._hang_limits.of(test.key) for test in busy.values())
        return self._job.stall_s

    def _next_deadline(self, overall: float | None) -> float | None:
        patience_s = self._patience_s()
        limits = (overall, patience_s and self._quiet_since + patience_s)
        return min(filter(None, limits), default=None)

    def _clean_up_deadline(self) -> float:
        patience_s = max(CLEAN_UP_S, self._job.stall_s or 0)
        return self._interrupted_at + (patience_s if self.is_cleaning_up else _EXIT_GRACE_S)

    @staticmethod
    def _now() -> float:
        return asyncio.get_running_loop().time()
