"""A runner with a probe in it, and the JSON lines that pass between that and Mouse."""

import asyncio
import json
import socket
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from blackboard import platforms
from mouse.runners.process.bell import ROUTINE, Bell
from mouse.runners.process.decoding import from_a_probe
from mouse.runners.process.exits import call_on_exit
from mouse.runners.process.group import Group
from mouse.runners.process.group import Message as Message
from mouse.runners.process.messages import ProbeMessage
from mouse.runners.process.output import Output

_CHUNK_BYTES = 1 << 18
_MOST_CHUNKS_LEFT = 16  # more than a socket holds, since a grandchild may write without end


class Child(Group):
    def __init__(self, link: socket.socket) -> None:
        super().__init__()
        link.setblocking(False)
        self._link = link
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self._has_ended = False
        self._left_at_exit = b""  # sent, and not yet read
        self._forks_ends: list[socket.socket] = []  # passed to it, and perhaps not yet received
        self._far_end: socket.socket | None = None  # the one of those that is this fork's
        self._output: Output | None = None
        self._on_kill = ExitStack()
        self._is_routine = False  # the latest message
        self.bell: Bell | None = None

    @classmethod
    def spawn(
        cls,
        arguments: Callable[[int], Sequence[str]],
        *,
        cwd: Path,
        variables: Mapping[str, str],
        low_priority: bool = False,
        has_bell: bool = False,
    ) -> Self:
        """`arguments` is given the descriptor on which the child will find Mouse."""
        ours, theirs = socket.socketpair()
        child = cls(ours)
        with theirs, ExitStack() as unless_started:
            unless_started.enter_context(ours)
            descriptors = [theirs.fileno()]
            if has_bell:
                child.bell = Bell()
                unless_started.callback(child.bell.close)
                descriptors.append(child.bell.descriptor)
            pipe, exited = child._start(
                arguments(theirs.fileno()),
                cwd=cwd,
                variables=variables,
                low_priority=low_priority,
                descriptors=descriptors,
            )
            unless_started.pop_all()
        if child.bell:
            child.bell.hand_over()
            child._on_kill.callback(child.bell.close)
        child._output = Output(pipe)
        child._on_kill.callback(child._output.close)
        exited.add_done_callback(lambda _: child._stop_listening())
        return child

    def fork(self) -> "Child":
        """Ask a checkpoint for a copy of itself, which then waits for its job."""
        ours, theirs = socket.socketpair()
        fork = Child(ours)
        try:
            socket.send_fds(self._link, [b"f"], [theirs.fileno()])
        except OSError:  # the copy of a dead checkpoint just says nothing
            theirs.close()
            return fork
        if platforms.keeps_passed_descriptors() or self._has_ended:
            theirs.close()
        else:
            fork._far_end = theirs
            self._forks_ends = [end for end in (*self._forks_ends, theirs) if end.fileno() >= 0]
        return fork

    async def send(self, message: Mapping[str, object]) -> None:
        line = json.dumps(message).encode() + b"\n"
        with suppress(OSError):  # `receive` will show that it has gone
            await asyncio.get_running_loop().sock_sendall(self._link, line)

    async def receive(self, deadline: float | None = None) -> ProbeMessage | None:
        while True:
            if self.bell and self._is_routine and not (self._lines or self._partial):
                self._is_routine = False
                await self.bell.pause(deadline)
            while not self._lines:
                async with asyncio.timeout_at(deadline):
                    if not await self._fill():
                        return None
            if (message := from_a_probe(self._lines.popleft())) is None:
                continue
            self._is_routine = message["kind"] in ROUTINE
            if message["kind"] != "forked":
                return message
            self._adopt(message["pid"])
            self._close_far_end()
            # Its link stays open for as long as a process that a test forked lives.
            self._on_kill.enter_context(call_on_exit(message["pid"], self._stop_listening))

    def hang_up(self) -> None:
        """One that waits for a request then leaves. What it says can still be read."""
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_WR)

    def is_alive(self) -> bool:
        try:
            return bool(self._link.recv(1, socket.MSG_PEEK))
        except BlockingIOError:
            return True
        except OSError:
            return False

    def kill(self) -> None:
        """A fork that has not yet spoken leaves when its link closes."""
        super().kill()
        self._link.close()
        self._close_far_end()
        self._note_end()
        self._on_kill.close()

    def output(self) -> str:
        return self._output.text() if self._output else ""

    async def _fill(self) -> bool:
        try:
            # A message that is already here would otherwise keep every other task waiting.
            await asyncio.sleep(0)
            chunk = await asyncio.get_running_loop().sock_recv(self._link, _CHUNK_BYTES)
        except OSError:
            chunk = b""
        if not chunk:
            chunk, self._left_at_exit = self._left_at_exit, b""
        self._partial += chunk
        if b"\n" in chunk:
            *lines, self._partial = self._partial.split(b"\n")
            self._lines += map(bytes, lines)
        if not self._partial.startswith(b"{"):
            self._partial.clear()  # a test is writing to our descriptor, perhaps without end
        return bool(chunk)

    def _stop_listening(self) -> None:
        """What it sent is still read; a grandchild that holds the link is not waited for."""
        self._note_end()
        self._read_what_is_left()  # first, since on macOS the shutdown discards it
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_RD)
        self._read_what_is_left()  # or Linux would give what came in between out of order

    def _read_what_is_left(self) -> None:
        with suppress(OSError):
            for _ in range(_MOST_CHUNKS_LEFT):
                if not (chunk := self._link.recv(_CHUNK_BYTES)):
                    break
                self._left_at_exit += chunk

    def _note_end(self) -> None:
        """The forks that it did not make then find their links closed."""
        self._has_ended = True
        while self._forks_ends:
            self._forks_ends.pop().close()

    def _close_far_end(self) -> None:
        if self._far_end:
            self._far_end.close()
