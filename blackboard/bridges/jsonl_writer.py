"""A bridge's lines on their way into a file that may be locked, full or missing."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from blackboard.bridges.jsonl_append import Appender

BETWEEN_REPEATS_S = 2.0
_RETRY_S = 0.5


class Outage:
    """Says once why the file cannot be used, until it can again."""

    def __init__(self, say: Callable[[str], None], what: str) -> None:
        self._say = say
        self._what = what
        self._reason: str | None = None

    @contextmanager
    def tolerated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.strerror != self._reason:
                self._say(f"cannot {self._what}: {error.strerror}; trying again")
            self._reason = error.strerror
        else:
            self._reason = None


class Writer:
    """Writes in order. A burst of identical lines is thinned out to its first and its last."""

    def __init__(self, path: Path, say: Callable[[str], None]) -> None:
        self._appender = Appender(path)
        self._outage = Outage(say, f"write to {path}")
        self._turn = asyncio.Lock()
        self._last: dict[str, Any] = {}
        self._quiet_until = 0.0
        self._must_repeat = asyncio.Event()
        self._still_holds: Callable[[], bool] = bool

    async def write(
        self, fields: dict[str, Any], still_holds: Callable[[], bool] = lambda: True
    ) -> None:
        """A line that was put off is dropped unless it `still_holds`."""
        async with self._turn:
            if fields == self._last and time.monotonic() < self._quiet_until:
                self._must_repeat.set()
                self._still_holds = still_holds
                return
            if self._must_repeat.is_set() and fields["event_type"] != self._last["event_type"]:
                await self._repeat()
            await self._append(fields)

    async def repeat_when_due(self) -> None:
        while await self._must_repeat.wait():
            await asyncio.sleep(self._quiet_until - time.monotonic())
            async with self._turn:
                if self._must_repeat.is_set() and time.monotonic() >= self._quiet_until:
                    await self._repeat()

    async def _repeat(self) -> None:
        self._must_repeat.clear()
        if self._still_holds():
            await self._append(self._last)

    async def _append(self, fields: dict[str, Any]) -> None:
        while True:
            with self._outage.tolerated():
                await self._appender.append(fields)
                break
            await asyncio.sleep(_RETRY_S)
        self._last, self._quiet_until = fields, time.monotonic() + BETWEEN_REPEATS_S
        self._must_repeat.clear()
