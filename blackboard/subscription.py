"""Following the log: in order, and at least once."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from blackboard.bookmark import Bookmark
from blackboard.database import explained_errors
from blackboard.events import Event
from blackboard.log import EventLog
from blackboard.wakeup import FLOOD_EVENTS, FLOOD_WINDOW_S, WakeSocket

# Matters only when a poster is killed between its commit and its wake-up call.
RECHECK_INTERVAL_S = 5.0
_BATCH_SIZE = 200


class Subscription:
    """An async iterator of events, for one task. Cancelling a wait for the next loses nothing."""

    def __init__(
        self,
        log: EventLog,
        types: Sequence[str],
        *,
        after: int | None,
        bookmark: Bookmark | None,
        wake_folder: Path,
    ) -> None:
        self._log = log
        self._types = types
        self._bookmark = bookmark
        self._wake_folder = wake_folder
        self._wake_socket: WakeSocket | None = None
        self._closed = False
        self._window_end = 0.0
        self._looks_in_window = 0
        self._fetched: deque[Event] = deque()
        self._fetched_through = self._starting_point(after)
        self._delivered = self._fetched_through
        self._acknowledged: int | None = None
        self._acknowledge()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        if not self._fetched:
            await self._pace()
        while not (self._closed or self._log.closed):
            # Listen first: an event posted between the look and the wait would go unnoticed.
            if self._wake_socket is None:
                with explained_errors(self._wake_folder):
                    self._wake_socket = WakeSocket(self._wake_folder)
            if (event := self.next_nowait()) is not None:
                return event
            await self._wake_socket.wait(RECHECK_INTERVAL_S)
            await self._pace()
        await self.aclose()
        raise StopAsyncIteration

    def next_nowait(self) -> Event | None:
        """Acknowledge the previous event, and give the next if it has been posted."""
        if not self._fetched:
            self._fetch()
        if not self._fetched:
            # Pass the events of other types too, or pruning them would look like a gap.
            self._delivered = self._fetched_through
        self._acknowledge()
        if not self._fetched:
            return None
        self._delivered = self._fetched[0].seq
        return self._fetched.popleft()

    async def aclose(self) -> None:
        """End the iteration. The event last delivered stays unacknowledged."""
        self._closed = True
        if self._wake_socket is not None:
            self._wake_socket.close()

    async def _pace(self) -> None:
        """Come before each look at the log, and let other tasks run even through a backlog.

        In a flood, readers that wake for each event take the processor from the posters. So they
        sit out the rest of the window, and then find a batch.
        """
        now = time.monotonic()
        if now >= self._window_end:
            self._window_end, self._looks_in_window = now + FLOOD_WINDOW_S, 0
        self._looks_in_window += 1
        flooded = self._looks_in_window > FLOOD_EVENTS
        await asyncio.sleep(self._window_end - now if flooded else 0)

    def _starting_point(self, after: int | None) -> int:
        resumed = self._bookmark.load() if self._bookmark else None
        last_seq = self._log.last_seq()
        if resumed is not None:
            # A bookmark past the end outlived its log, so any event here may be new to it.
            return resumed if resumed <= last_seq else 0
        if after is None:
            return last_seq
        return min(after, last_seq) if self._bookmark else after

    def _fetch(self) -> None:
        found = self._log.select(self._types, after=self._fetched_through, limit=_BATCH_SIZE)
        if found.gap:
            self._fetched.append(found.gap)
        self._fetched.extend(found.events)
        if len(found.events) == _BATCH_SIZE:
            self._fetched_through = found.events[-1].seq
        else:
            self._fetched_through = max(self._fetched_through, found.last_seq)

    def _acknowledge(self) -> None:
        if self._bookmark and self._acknowledged != self._delivered:
            self._bookmark.save(self._delivered)
            self._acknowledged = self._delivered
