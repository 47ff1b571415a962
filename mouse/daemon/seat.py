"""The daemon's lock and socket, which outlast a fault of the machine."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from blackboard.location import socket_address
from mouse.daemon import instance
from mouse.engine.ground import identity


class Seat:
    def __init__(self, state: Path, lock: int) -> None:
        """Gives the lock up if there can be no socket: callers would wait for one for ever."""
        self.lock = lock
        self.address = state / instance.SOCKET_NAME
        try:
            self.listener = bound(self.address)
        except OSError:
            os.close(lock)
            raise
        self._identity = identity(self.address)

    @property
    def is_its_own(self) -> bool:
        """In a folder that was deleted and made again, the socket may be another daemon's."""
        return identity(self.address) == self._identity

    def leave(self) -> None:
        if self.is_its_own:
            with suppress(OSError):
                self.address.unlink()


def bound(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)  # a killed daemon leaves it behind
    listener = socket.socket(socket.AF_UNIX)
    with socket_address(path) as address:
        listener.bind(address)
    return listener
