"""The daemon's lock and socket, which it keeps through a machine error."""

import asyncio
import os
import socket
from contextlib import suppress
from pathlib import Path

from blackboard.location import socket_address
from mouse.daemon import instance_lock
from mouse.engine.workspace.health import identity

_TURNS_TO_ACCEPT = 8  # of the loop; asyncio takes about half as many to start a handler


class InstanceLock:
    def __init__(self, state: Path, lock: int) -> None:
        """Gives the lock up if there can be no socket: callers would wait for one for ever."""
        self.lock = lock
        self.address = state / instance_lock.SOCKET_NAME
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

    async def stop_accepting(self) -> None:
        """A caller who was let in as the loop ends would be neither answered nor turned away."""
        asyncio.get_running_loop().remove_reader(self.listener.fileno())
        for _ in range(_TURNS_TO_ACCEPT):
            await asyncio.sleep(0)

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
