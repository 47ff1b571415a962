"""Learns what the children that a test forks have used, as with a pool of processes.

Each child writes to memory that it shares with its parent, so nothing is lost if it is killed.
"""

from __future__ import annotations

import os
import posix
from mmap import mmap
from typing import Callable

from .inputs import UNTRACED, Inputs

_BUFFER_BYTES = 4 << 20
_MOST_CHILDREN = 500  # of one test function
_SEPARATOR = b"\xff"  # which UTF-8 never has
# Bound now, because tests mock `os`.
_pid, _kill = posix.getpid, posix.kill


class ForkedChildren:
    def __init__(self, inputs: Inputs, write_tables: Callable[[], None]) -> None:
        """`write_tables` logs the modules that were loaded since its last call."""
        self._inputs = inputs
        self._write_tables = write_tables
        self._buffers: list[mmap] = []
        self._next: mmap | None = None
        self._own: mmap | None = None  # in a child
        self._sent: set[str] = set()
        self.is_following = False
        os.register_at_fork(before=self._before_fork, after_in_child=self._in_child)

    def take(self) -> set[str]:
        """Their inputs. A child that still runs, or could not tell all, counts as untraced."""
        buffers, self._buffers = self._buffers, []
        found: set[str] = set()
        for buffer in buffers:
            pid, *used = buffer[: buffer.find(b"\0")].split(_SEPARATOR)
            buffer.close()
            found.update(each.decode(errors="surrogatepass") for each in used)
            if not pid.isdigit() or _is_running(int(pid)):
                found.update(UNTRACED)
        return found

    def _before_fork(self) -> None:
        self._next = None
        if self.is_following and len(self._buffers) < _MOST_CHILDREN and self._own is None:
            self._next = mmap(-1, _BUFFER_BYTES)
            self._buffers.append(self._next)
        else:
            for each in UNTRACED:
                self._inputs.note(each)

    def _in_child(self) -> None:
        self._own, self._buffers = self._next, []
        if self._own is not None:
            self.is_following = False
            self._own.write(b"%d" % _pid())
            self._inputs.stream(self._send, self._send_tables)

    def _send(self, used: str) -> None:
        if self._own is not None and used not in self._sent:
            self._sent.add(used)
            try:
                self._own.write(_SEPARATOR + used.encode(errors="surrogatepass"))
            except ValueError:
                self._give_up()

    def _send_tables(self) -> None:
        try:
            self._write_tables()
        except OSError:  # it may have dropped its privileges
            self._give_up()

    def _give_up(self) -> None:
        if self._own is not None:
            self._own[:1] = b"?"


def _is_running(pid: int) -> bool:
    try:
        _kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
