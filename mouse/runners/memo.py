"""A cached answer that the event loop and worker threads can share without a lock."""

from collections.abc import Callable
from typing import Generic, TypeVar

from mouse.project.threads import in_thread

Answer = TypeVar("Answer")


class Memo(Generic[Answer]):
    """An answer that was asked for before `clear` is never given to a caller who asks after it."""

    def __init__(self, compute: Callable[[], Answer]) -> None:
        self._compute = compute
        self._slot: list[Answer] = []
        self.latest: Answer | None = None  # it may be out of date, so it is only for display

    def get(self) -> Answer:
        # `clear` replaces the slot, so a call that was under way fills one that nobody reads.
        slot = self._slot
        if not slot:
            slot.append(self._compute())
            if slot is self._slot or self.latest is None:
                self.latest = slot[0]
        return slot[0]

    async def get_in_thread(self) -> Answer:
        """No thread is needed if it is known."""
        slot = self._slot
        return slot[0] if slot else await in_thread(self.get)

    def clear(self) -> None:
        self._slot = []

    def refresh(self) -> Answer:
        self.clear()
        return self.get()
