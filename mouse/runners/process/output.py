"""What is kept of a process's printing, however much there is."""

import os
import select
import threading
from collections import deque
from collections.abc import Iterator
from typing import IO

from mouse.runners.process.group import OUTPUT_KEPT_BYTES

MAX_TEST_OUTPUT = 64 * 1024

# Waking for each dot that a runner prints would slow quick tests down.
_A_TRICKLE_BYTES = 16 * 1024
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.0002, 0.05
LARGEST_PIPE_BYTES = 1 << 20


class Output:
    """The end of what comes through a pipe."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._tail = b""
        self._is_wanted = threading.Event()
        closed, closer = os.pipe()  # wakes the thread when its write end is closed
        self._closer = os.fdopen(closer, "wb", buffering=0)
        self._thread = threading.Thread(target=self._drain, args=(pipe, closed), daemon=True)
        self._thread.start()

    def text(self) -> str:
        self._is_wanted.set()
        self._thread.join(0.2)
        return self._tail.decode(errors="replace")

    def close(self) -> None:
        """Read what is there and no more: a process that left its group may print for ever."""
        self._closer.close()

    def _drain(self, pipe: IO[bytes], closed: int) -> None:
        pause_s = _LONGEST_PAUSE_S
        waiting = select.poll()
        with pipe, os.fdopen(closed, "rb", buffering=0):
            for descriptor in (pipe.fileno(), closed):
                waiting.register(descriptor, select.POLLIN)
            while pipe.fileno() in (ready := dict(waiting.poll())):
                chunk = os.read(pipe.fileno(), LARGEST_PIPE_BYTES if closed in ready else 1 << 16)
                self._tail = (self._tail + chunk)[-OUTPUT_KEPT_BYTES:]
                if closed in ready or not chunk:
                    break
                if len(chunk) >= _A_TRICKLE_BYTES:
                    pause_s = _SHORTEST_PAUSE_S  # or a flood would keep waiting at a full pipe
                else:
                    self._is_wanted.wait(pause_s)
                    pause_s = min(pause_s * 2, _LONGEST_PAUSE_S)


class LastLines:
    """As many as fit in a number of characters."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._lines: deque[str] = deque()

    def append(self, line: str) -> None:
        self._lines.append(line)
        self._room -= _cost(line)
        while self._room < 0:
            self._room += _cost(self._lines.popleft())

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)


def within_limit(output: str) -> str:
    """Runners count characters, and the limit is in bytes."""
    encoded = output.encode(errors="replace")
    if len(encoded) <= MAX_TEST_OUTPUT:
        return output
    keep = MAX_TEST_OUTPUT // 2 - 32
    return (encoded[:keep] + b"\n[the middle is left out]\n" + encoded[-keep:]).decode(
        errors="ignore"
    )


def _cost(line: str) -> int:
    return len(line) + 64  # an empty line takes memory too
