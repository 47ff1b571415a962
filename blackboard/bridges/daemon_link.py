"""A bridge's line to the daemon that serves its board, if one does.

The daemon sends its status as JSON lines. It answers an empty line with another, once it has taken
in what is on the board and has time for more.
"""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from blackboard.location import socket_address

_LOOK_INTERVAL_S = 0.5


class DaemonLink:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._is_ready = asyncio.Event()

    async def connect(self) -> None:
        """Wait until there is a daemon."""
        while self._streams is None:
            try:
                with socket_address(self._path) as address:
                    self._streams = await asyncio.open_unix_connection(address)
            except OSError:
                await asyncio.sleep(_LOOK_INTERVAL_S)

    async def follow(self, on_status: Callable[[bytes], None]) -> None:
        """Until the daemon has gone, however it went."""
        assert self._streams
        lines, writer = self._streams
        try:
            with closing(writer), suppress(ConnectionError):
                async for line in lines:
                    if status := line.strip():
                        on_status(status)
                    else:
                        self._is_ready.set()
        finally:
            self._streams = None
            self._is_ready.set()

    async def ready(self) -> None:
        """Waiting for this after each change leaves the daemon time for its own machine's saves."""
        if self._streams:
            self._is_ready.clear()
            self._streams[1].write(b"\n")
            await self._is_ready.wait()
