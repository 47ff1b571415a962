"""Follows one runner process from its job to its end, whatever end that is."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress

from mouse.model.jobs import Job
from mouse.runners.process.group import Group, Message
from mouse.runners.process.messages import ProbeMessage
from mouse.runners.process.progress import Progress
from mouse.runners.process.stopping import stopping
from mouse.runners.protocol import Listener

CLEAN_UP_S = 30.0  # after an interruption, and for exit handlers after the last test
_EXIT_GRACE_S = 2.0
_NO_PROGRESS = ("wrote", "used")  # a test can do these for ever


class Attempt:
    def __init__(
        self, child: Group, job: Job, listener: Listener, mask: Callable[[str], str]
    ) -> None:
        self.progress = Progress(job, listener, mask)
        self.child = child
        self.exit_code: int | None = None
        self.timed_out_after_s: float | None = None
        self._job = job
        self._mask = mask
        self._quiet_since = self._now()
        self._hang_limits = job.hang_limits
        self._interrupted_at = 0.0
        self._is_stopping = False
        self._error_while_stopping: Exception | None = None

    async def follow(self, request: Message, deadline: float | None) -> None:
        """Cancelling this lets the running test finish and clean up. So does a bug in Mouse."""
        try:
            await self.child.send(request)
            try:
                await self._to_the_end(deadline)
            except asyncio.CancelledError:
                await self._stop(deadline)
                if self._error_while_stopping:
                    raise self._error_while_stopping from None
                raise
            except Exception:
                await self._stop(deadline)
                raise
        finally:
            self.child.kill()

    def output(self) -> str:
        return self._mask(self.child.output())

    async def _stop(self, deadline: float | None) -> None:
        self._is_stopping = True
        self.progress.stop_reporting_results()
        self._hang_limits = self._job.stop_limits or self._hang_limits
        self.child.ask_to_stop()
        if self._job.stop_file:
            with suppress(OSError):  # it then runs to its end
                self._job.stop_file.touch()
        if not await stopping.let_finish(lambda: self._wind_down(deadline), self._busy_with):
            self._warn_of_a_kill()
        for warning in dict.fromkeys(self.progress.warnings):
            stopping.warn(warning)

    async def _wind_down(self, deadline: float | None) -> None:
        try:
            await self._to_the_end(deadline)
        except Exception as error:  # it cannot be read any more, but can still be waited for
            self._error_while_stopping = self._error_while_stopping or error
            if await self.child.exit_code(CLEAN_UP_S) is None:
                self._warn_of_a_kill()

    async def _to_the_end(self, deadline: float | None) -> None:
        progress = self.progress
        if not (progress.is_interrupted or await self._read(lambda: self._next_deadline(deadline))):
            overall = deadline is not None and self._now() >= deadline
            self.timed_out_after_s = self._job.timeout_s if overall else self._patience_s()
            progress.is_interrupted, self._interrupted_at = True, self._now()
            self.child.signal(signal.SIGINT)
        if progress.is_interrupted:
            await self._read(self._clean_up_deadline)
            if not (progress.is_cleaning_up and progress.done):
                self._warn_of_a_kill()
        has_time = progress.done and (progress.is_cleaning_up or not progress.is_interrupted)
        code = await self.child.exit_code(CLEAN_UP_S if has_time else _EXIT_GRACE_S)
        self.exit_code = progress.exit_code if code is None else code
        if has_time and self.child.is_lingering:
            progress.warnings.append(
                f"The runner was still running {CLEAN_UP_S:g} s after its last test, and was killed;"
                " its clean-up may not have run. Look for a thread, timer or socket left open."
            )

    async def _read(self, deadline: Callable[[], float | None]) -> bool:
        """False if the deadline came before its last message."""
        while not self.progress.done:
            try:
                message = await self.child.receive(deadline())
            except TimeoutError:
                return False
            if message is None:
                break
            self._take(message)
        return True

    def _take(self, message: ProbeMessage) -> None:
        if message["kind"] not in _NO_PROGRESS:
            self._quiet_since = self._now()
        try:
            self.progress.take(message)
        except Exception as error:
            if not self._is_stopping:
                raise
            self._error_while_stopping = self._error_while_stopping or error

    def _warn_of_a_kill(self) -> None:
        warning = f"Mouse killed {self._busy_with()}; its clean-up may not have run."
        self.progress.warnings.append(warning)

    def _busy_with(self) -> str:
        return ", ".join(list(self.progress.running or self.progress.loading)[:3]) or "the runner"

    def _patience_s(self) -> float | None:
        busy = self.progress.running or (self.progress.loading if self._is_stopping else {})
        if self._hang_limits and busy:
            return max([self._hang_limits.of(test.key) for test in busy.values()])
        return self._job.stall_s

    def _next_deadline(self, overall: float | None) -> float | None:
        patience_s = self._patience_s()
        if not patience_s:
            return overall
        stall = self._quiet_since + patience_s
        return min(stall, overall) if overall else stall

    def _clean_up_deadline(self) -> float:
        if not self.progress.is_cleaning_up:
            return self._interrupted_at + _EXIT_GRACE_S
        return self._interrupted_at + max(CLEAN_UP_S, self._job.stall_s or 0)

    @staticmethod
    def _now() -> float:
        return asyncio.get_running_loop().time()
