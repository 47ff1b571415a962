"""Waking readers. Each has a Unix datagram socket in one folder, and a poster wakes them all."""

import asyncio
import os
import socket
import time
import weakref
from contextlib import suppress
from pathlib import Path

from blackboard.location import socket_address

_SUFFIX = ".sock"
# More events than this within one window are a flood, in which waking costs more than posting.
FLOOD_EVENTS = 8
FLOOD_WINDOW_S = 0.02


class Notifier:
    """Wakes readers for each post, except in the rest of a flooded window.

    That loses nothing, since a reader that was rung looks once more a window later.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._window = (0.0, 0)  # when it ends, and the `seq` that it began with

    def posted(self, seq: int) -> None:
        now, (end, first_seq) = time.monotonic(), self._window
        if now >= end:
            self._window = (now + FLOOD_WINDOW_S, seq)
        elif seq - first_seq >= FLOOD_EVENTS:
            return
        wake_all(self._folder)


def wake_all(folder: Path) -> None:
    """Never blocks or fails: the event is stored, and a reader that is missed looks again."""
    with suppress(OSError):
        if names := [name for name in os.listdir(folder) if name.endswith(_SUFFIX)]:
            _ring(folder, names)


def _ring(folder: Path, names: list[str]) -> None:
    # A new sender each time: unread datagrams count against their sender's buffer, so stalled
    # readers could fill a lasting one. The names are equally long, so one route serves them all.
    with _new_socket() as sender, socket_address(f"{folder}/{names[0]}") as first_address:
        route = first_address.removesuffix(names[0])
        for name in names:
            try:
                sender.sendto(b"!", route + name)
            except ConnectionRefusedError:
                (folder / name).unlink(missing_ok=True)  # Its reader was killed.
            except OSError:
                continue  # It has just left, or its queue is full and it is as good as woken.


def _new_socket() -> socket.socket:
    endpoint = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    endpoint.setblocking(False)
    return endpoint


class WakeSocket:
    """A reader's socket. A wake-up is remembered until the next `wait`."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{os.urandom(8).hex()}{_SUFFIX}"
        self._socket = _new_socket()
        self._waiting = False
        self._closing = False
        self._may_miss_wakeups = True
        # Breaking out of `async for` closes nothing, so collection has to.
        self._release = weakref.finalize(self, _release, self._socket, self._path, os.getpid())
        # The file appears just before the socket answers, when a poster would take it for stale.
        unpublished = self._path.with_suffix(".new")
        with socket_address(unpublished) as address:
            self._socket.bind(address)
        unpublished.rename(self._path)

    async def wait(self, timeout_s: float) -> None:
        loop, rung = asyncio.get_running_loop(), asyncio.Event()
        self._waiting = True
        loop.add_reader(self._socket.fileno(), rung.set)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(FLOOD_WINDOW_S if self._may_miss_wakeups else timeout_s):
                    await rung.wait()
            self._may_miss_wakeups = False
            with suppress(BlockingIOError):
                while self._socket.recv(1):
                    self._may_miss_wakeups = True
        finally:
            loop.remove_reader(self._socket.fileno())
            self._waiting = False
            if self._closing:
                self._release()

    def close(self) -> None:
        self._closing = True
        if self._waiting:
            # The event loop still watches the socket: let `wait` close it.
            wake_all(self._path.parent)
        else:
            self._release()


def _release(endpoint: socket.socket, path: Path, owner_pid: int) -> None:
    endpoint.close()
    if os.getpid() == owner_pid:  # A forked child's exit must not deafen its parent.
        with suppress(OSError):
            path.unlink()
