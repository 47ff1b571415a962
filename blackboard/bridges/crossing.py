"""The board's side of a bridge, whatever is on the other."""

import asyncio
import fcntl
import hashlib
import os
from collections.abc import AsyncGenerator, Callable, Collection
from contextlib import aclosing, suppress
from itertools import islice
from typing import Self

from blackboard.board import Blackboard
from blackboard.bookmark import Bookmark
from blackboard.database import explained_errors
from blackboard.errors import BlackboardError
from blackboard.events import Event, check_event_type, is_gap_notice

ALWAYS_ACCEPTED = "FILE_CHANGED"

_BATCH_SIZE = 50
_FLUSH_POLL_S = 0.01


def position_of(board: Blackboard, name: str) -> Bookmark:
    """How far the bridge of this name has sent. A new one starts now."""
    folder = board.folder / "bridges"
    with explained_errors(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
    position = Bookmark(folder, name)
    if (seq := position.load()) is None:
        position.save(board.last_seq())
    elif seq > board.last_seq():
        position.save(0)  # It outlived its log, so every event here is new to it.
    return position


class Crossing:
    """One bridge's hold on a board. Only one process at a time has that of a `name`."""

    def __init__(
        self, board: Blackboard, name: str, *, accept: Collection[str], say: Callable[[str], None]
    ) -> None:
        for event_type in accept:
            check_event_type(event_type)
        self.board = board
        self.name = name
        self.accepted = frozenset({ALWAYS_ACCEPTED, *accept})
        self.say = say  # one line for the user
        self._position = position_of(board, name)
        self._is_sending = False
        # A bridge may keep files of its own under this path, with another suffix.
        self.path = board.folder / "bridges" / hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
        with explained_errors(self.path):
            self._lock = self.path.with_suffix(".lock").open("a+")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._lock.close()
                raise BlackboardError(
                    f"this board is already bridged to {name}", hint="stop that bridge first"
                ) from None
            self._lock.seek(0)
            # Lasting, and unlike that of any other board, even at the same path on another machine.
            self.identity = self._lock.read()
            if not self.identity:
                self.identity = os.urandom(10).hex()
                print(self.identity, end="", file=self._lock, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.close()

    def take(self, event_type: str, data: object, *, agent: object, event_id: object) -> bool:
        """Put a foreign event on the board, unless its type is unwanted or its id is there already.

        Raises InvalidEventError if the event is invalid.
        """
        return event_type in self.accepted and self.board.admit(
            event_type, data, agent=agent, event_id=event_id, bridge=self.name
        )

    async def outgoing(self) -> AsyncGenerator[list[Event]]:
        """The board's own events from the stored position on, in batches. Close it when done.

        Asking for a batch says that the one before has arrived; `sent` says so sooner.
        """
        self._is_sending = True
        try:
            async with aclosing(self.board.subscribe(after=self._position.load() or 0)) as events:
                async for first in events:
                    batch = [first, *islice(iter(events.next_nowait, None), _BATCH_SIZE - 1)]
                    if own := self._own(batch):
                        yield own
                    self.sent(batch[-1])
        finally:
            self._is_sending = False

    def sent(self, event: Event) -> None:
        """All up to this event has arrived."""
        self._position.save(event.seq)

    async def flush(self, timeout_s: float) -> None:
        """Give what has been posted a moment to go out, if the other side is there."""
        last_seq = self.board.last_seq()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while self._is_sending and (self._position.load() or 0) < last_seq:
                    await asyncio.sleep(_FLUSH_POLL_S)

    def _own(self, batch: list[Event]) -> list[Event]:
        own = self.board.own_seqs(batch[0].seq, batch[-1].seq)
        for gap in filter(is_gap_notice, batch):
            first, last = gap.data["first_seq"], gap.data["last_seq"]
            self.say(f"events {first} to {last} were pruned before they could be sent")
        return [event for event in batch if event.seq in own]
