"""A runner's process group: its start, its signals and its end."""

import asyncio
import os
import signal
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from mouse.model.errors import MouseError
from mouse.runners.process import reaper
from mouse.runners.process.messages import ProbeMessage
from mouse.runners.process.priority import priorities

Message = dict[str, Any]

OUTPUT_KEPT_BYTES = 16 * 1024


class Group(ABC):
    explains_its_exit = False  # whatever makes it exit with an error is reported by a message

    def __init__(self) -> None:
        self._exited: asyncio.Future[int] | None = None
        self.pid: int | None = None
        self.former_pid: int | None = None  # once it is killed

    @abstractmethod
    async def send(self, message: Message) -> None: ...

    @abstractmethod
    async def receive(self, deadline: float | None = None) -> ProbeMessage | Any | None:
        """The next message, or None after the last. Raises TimeoutError at the loop's `deadline`."""

    @abstractmethod
    def output(self) -> str:
        """The end of what it has printed."""

    def ask_to_stop(self) -> None:
        """Called as the job's stop file is made. It must not disturb the running test."""
        if self.pid:
            priorities.restore(self.pid)  # or a busy machine leaves it no time to finish

    @property
    def is_lingering(self) -> bool:
        return self._exited is not None and not self._exited.done()

    def signal(self, number: signal.Signals) -> None:
        if self.pid:
            priorities.restore(self.pid)  # or a busy machine leaves it no time to tear down
            with suppress(OSError):
                os.killpg(self.pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        if self.pid:
            reaper.release(self.pid)
            self.pid, self.former_pid = None, self.pid

    async def exit_code(self, patience_s: float) -> int | None:
        """Negative for a signal; None for a fork, or if it takes longer than this."""
        if self._exited:
            await asyncio.wait([self._exited], timeout=patience_s)
        return self._exited.result() if self._exited and self._exited.done() else None

    def _start(
        self,
        command: Sequence[str],
        *,
        cwd: Path,
        variables: Mapping[str, str],
        low_priority: bool,
        descriptors: Sequence[int] = (),
    ) -> tuple[IO[bytes], asyncio.Future[int]]:
        """Returns the pipe that it prints to, and its exit."""
        try:
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=descriptors,
                start_new_session=True,  # so it has no terminal to be stopped by
            )
        except OSError as error:
            raise MouseError(
                f"cannot run {command[0]}: {error.strerror}",
                hint="install it, or correct the suite's settings",
                code="command_not_found",
            ) from error
        self._adopt(process.pid)
        self._exited = _exit_of(process)
        if low_priority:
            priorities.lower(process.pid)
        assert process.stdout
        return process.stdout, self._exited

    def _adopt(self, pid: int) -> None:
        self.pid = pid
        reaper.guard(pid)


def _exit_of(process: subprocess.Popen[bytes]) -> asyncio.Future[int]:
    """asyncio's own `wait` also waits for the pipes, which a test's stray child can hold open."""
    loop = asyncio.get_running_loop()
    exited: asyncio.Future[int] = loop.create_future()

    def wait() -> None:
        code = process.wait()
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(exited.set_result, code)

    threading.Thread(target=wait, daemon=True).start()
    return exited
