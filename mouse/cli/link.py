"""A view's line to the daemon."""

import json
from contextlib import suppress

from pydantic import ValidationError

from mouse.daemon.client import Client, request_line
from mouse.model.errors import MouseError
from mouse.model.live import ViewUpdate


class Link:
    def __init__(self, client: Client) -> None:
        """`is_open` is False if there is no daemon."""
        self._socket = client.call("follow", owner_of=client.started_pid)
        self._unread = b""

    @property
    def is_open(self) -> bool:
        return self._socket is not None

    def fileno(self) -> int:
        assert self._socket
        return self._socket.fileno()

    def updates(self) -> list[ViewUpdate]:
        """Waits for the daemon to say something, or to go."""
        assert self._socket
        try:
            received = self._socket.recv(1 << 22)
        except OSError:
            received = b""
        *lines, self._unread = (self._unread + received).split(b"\n")
        if not received:
            self.close()
        try:
            if self._unread.startswith(b'{"is_paused"'):  # how it answers what it does not know
                raise _too_old()
            return [ViewUpdate.model_validate(json.loads(line)) for line in lines]
        except ValidationError:
            raise _too_old() from None

    def tell(self, command: str) -> None:
        if self._socket:
            with suppress(OSError):  # the next read will find that it has gone
                self._socket.sendall(request_line(command))

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None


def _too_old() -> MouseError:
    return MouseError("the daemon is of another version of Mouse", hint="`mouse restart` it")
