"""A runner's process group, and the JSON lines that pass between it and Mouse."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self

from mouse.model.errors import MouseError
from mouse.runners import reaper

Message = dict[str, Any]

_OUTPUT_KEPT_BYTES = 16 * 1024
_LOW_PRIORITY = 10
# Waking for each dot that a runner prints would slow quick tests down.
_A_TRICKLE_BYTES = 16 * 1024
_OUTPUT_PAUSE_S = 0.05


class Output:
    """The end of what a process prints, however much that is."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._tail = b""
        self._is_wanted = threading.Event()
        self._thread = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._thread.start()

    def text(self) -> str:
        self._is_wanted.set()
        self._thread.join(0.2)  # a process that escaped its group may hold the pipe open
        return self._tail.decode(errors="replace")

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                self._tail = (self._tail + chunk)[-_OUTPUT_KEPT_BYTES:]
                if len(chunk) < _A_TRICKLE_BYTES:
                    self._is_wanted.wait(_OUTPUT_PAUSE_S)


class Child:
    def __init__(self, link: socket.socket) -> None:
        link.setblocking(False)
        self._link = link
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self._output: Output | None = None
        self._exited: asyncio.Future[int] | None = None
        self.pid: int | None = None

    @classmethod
    def spawn(
        cls,
        arguments: Callable[[int], Sequence[str]],
        *,
        cwd: Path,
        variables: Mapping[str, str],
        low_priority: bool = False,
    ) -> Self:
        """`arguments` is given the descriptor on which the child will find Mouse."""
        ours, theirs = socket.socketpair()
        command = arguments(theirs.fileno())
        with theirs:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=cwd,
                    env=variables,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # so it has no terminal to be stopped by
                )
            except OSError as error:
                ours.close()
                raise MouseError(
                    f"cannot run {command[0]}: {error.strerror}",
                    hint="install it, or correct the suite's settings",
                    code="command_not_found",
                ) from error
        child = cls(ours)
        child._adopt(process.pid)
        assert process.stdout
        child._output = Output(process.stdout)
        child._exited = _exit_of(process)
        child._exited.add_done_callback(lambda _: child._stop_listening())
        if low_priority:
            with suppress(OSError):
                os.setpriority(os.PRIO_PGRP, process.pid, _LOW_PRIORITY)
                # With autogroups, as on most Linux desktops, only a whole session's priority counts.
                Path(f"/proc/{process.pid}/autogroup").write_text(str(_LOW_PRIORITY))
        return child

    def fork(self) -> "Child":
        """Ask a checkpoint for a copy of itself, which then waits for its job."""
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):  # the copy of a dead checkpoint just says nothing
            socket.send_fds(self._link, [b"f"], [theirs.fileno()])
        return Child(ours)

    async def send(self, message: Message) -> None:
        line = json.dumps(message).encode() + b"\n"
        with suppress(OSError):  # `receive` will show that it has gone
            await asyncio.get_running_loop().sock_sendall(self._link, line)

    async def receive(self, deadline: float | None = None) -> Message | None:
        """The next message, or None after the last. Raises TimeoutError at the loop's `deadline`."""
        while True:
            while not self._lines:
                async with asyncio.timeout_at(deadline):
                    if not await self._fill():
                        return None
            try:
                message = json.loads(self._lines.popleft())
            except ValueError:
                continue  # a test wrote to our descriptor
            if not isinstance(message, dict) or "kind" not in message:
                continue
            if message["kind"] != "forked":
                return message
            self._adopt(message["pid"])

    def is_alive(self) -> bool:
        try:
            return bool(self._link.recv(1, socket.MSG_PEEK))
        except BlockingIOError:
            return True
        except OSError:
            return False

    def signal(self, number: signal.Signals) -> None:
        if self.pid:
            with suppress(OSError):
                os.killpg(self.pid, number)

    def kill(self) -> None:
        """End the whole group. A fork that has not yet spoken leaves when its link closes."""
        self.signal(signal.SIGKILL)
        if self.pid:
            reaper.release(self.pid)
            self.pid = None
        self._link.close()

    async def exit_code(self, patience_s: float) -> int | None:
        """Negative for a signal; None for a fork, or if it takes longer than this."""
        if self._exited:
            await asyncio.wait([self._exited], timeout=patience_s)
        return self._exited.result() if self._exited and self._exited.done() else None

    def output(self) -> str:
        return self._output.text() if self._output else ""

    def _adopt(self, pid: int) -> None:
        self.pid = pid
        reaper.guard(pid)

    async def _fill(self) -> bool:
        try:
            # A message that is already here would otherwise keep every other task waiting.
            await asyncio.sleep(0)
            chunk = await asyncio.get_running_loop().sock_recv(self._link, 1 << 18)
        except OSError:
            return False
        self._partial += chunk
        if b"\n" in chunk:
            *lines, self._partial = self._partial.split(b"\n")
            self._lines += map(bytes, lines)
        return bool(chunk)

    def _stop_listening(self) -> None:
        """What it sent is still read; a grandchild that holds the link is not waited for."""
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_RD)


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
