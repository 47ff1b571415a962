"""An editor's connection to one project's daemon."""

import asyncio
import json
import socket
from collections.abc import AsyncGenerator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from mouse.daemon.client import Client, request_line
from mouse.model.errors import MouseError
from mouse.model.feed import FeedUpdate, FunctionTests
from mouse.project.threads import in_thread

_LONGEST_LINE = 1 << 30


class Link:
    def __init__(self, root: Path) -> None:
        self._client = Client(root)
        self._writer: asyncio.StreamWriter | None = None

    @property
    def has_daemon(self) -> bool:
        return self._client.pid is not None or self._client.is_restarting

    async def start_daemon(self) -> None:
        """One that this starts leaves with this process, unless `mouse start` keeps it."""
        if not self.has_daemon:
            await in_thread(self._client.start, ["--leave-when-idle"])

    async def updates(self) -> AsyncGenerator[FeedUpdate, None]:
        """Until the daemon stops or starts afresh. Raises MouseError."""
        link = await in_thread(self._client.call, "feed", owner_of=self._client.started_pid)
        if link is None:
            return
        connected = socket.socket(fileno=link.detach())
        reader, self._writer = await asyncio.open_unix_connection(
            sock=connected, limit=_LONGEST_LINE
        )
        try:
            with suppress(OSError):
                while (line := await reader.readline()).endswith(b"\n"):
                    yield FeedUpdate.model_validate(json.loads(line))
                if line.startswith(b'{"exit_code"'):  # how it answers what it does not know
                    raise _another_version()
        except ValidationError:
            raise _another_version() from None
        finally:
            self._writer.close()
            self._writer = None

    def refresh(self) -> None:
        """Has the daemon look at what `mouse run` has stored."""
        if self._writer:
            self._writer.write(request_line("refresh"))

    async def functions(self, path: str) -> list[FunctionTests]:
        answer = await in_thread(self._client.ask, "functions", path=path)
        return list(map(FunctionTests.model_validate, (answer or {}).get("functions", ())))


def _another_version() -> MouseError:
    return MouseError("the daemon is of another version of Mouse", hint="`mouse restart` it")
