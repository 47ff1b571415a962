"""Waking readers. Each has a Unix datagram socket in one folder, and a poster rings them all."""

import asyncio
import os
import socket
import weakref
from contextlib import suppress
from pathlib import Path

from blackboard.location import socket_address

_SUFFIX = ".sock"


def wake_all(folder: Path) -> None:
    """Never blocks or fails: the event is stored, and a reader that is missed looks again."""
    with suppress(OSError):
        if names := [name for name in os.listdir(folder) if name.endswith(_SUFFIX)]:
            _ring(folder, names)


def _ring(folder: Path, names: list[str]) -> None:
    # A new sender each time: unread datagrams count against their sender's buffer, so stalled
    # readers could fill a lasting one. The names are equally long, so one route serves them all.
    with _new_socket() as sender, socket_address(folder / names[0]) as first_address:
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


class Doorbell:
    """A reader's socket. A ring is remembered until the next `wait`."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{os.urandom(8).hex()}{_SUFFIX}"
        self._socket = _new_socket()
        self._waiting = False
        self._closing = False
        # Breaking out of `async for` closes nothing, so collection has to.
        self._release = weakref.finalize(self, _release, self._socket, self._path, os.getpid())
        # The file appears just before the socket answers, when a poster would take it for stale.
        unpublished = self._path.with_suffix(".new")
        with socket_address(unpublished) as address:
            self._socket.bind(address)
        unpublished.rename(self._path)

    async def wait(self, timeout_s: float) -> None:
        self._waiting = True
        try:
            with suppress(TimeoutError, BlockingIOError):
                async with asyncio.timeout(timeout_s):
                    await asyncio.get_running_loop().sock_recv(self._socket, 1)
                while True:
                    self._socket.recv(1)
        finally:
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
