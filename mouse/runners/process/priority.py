"""Background runs give way to other work, but only while nobody waits for them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOW = 10


class _Priorities:
    def __init__(self) -> None:
        self._lowered: set[int] = set()
        self._waiters = 0

    def lower(self, group: int) -> None:
        if not self._waiters:
            self._lowered.add(group)
            _set(group, _LOW)

    def restore(self, group: int) -> None:
        if group in self._lowered:
            self._lowered.remove(group)
            _set(group, os.getpriority(os.PRIO_PROCESS, 0))

    @contextmanager
    def awaited(self) -> Iterator[None]:
        """On a busy machine, low priority would keep a waiter waiting ten times as long."""
        for group in list(self._lowered):
            self.restore(group)
        self._waiters += 1
        try:
            yield
        finally:
            self._waiters -= 1


def _set(group: int, niceness: int) -> None:
    with suppress(OSError):  # most users may not take this one back
        os.setpriority(os.PRIO_PGRP, group, niceness)
    # With autogroups, as on most Linux desktops, only a whole session's priority counts.
    with suppress(OSError):
        Path(f"/proc/{group}/autogroup").write_text(str(niceness))


priorities = _Priorities()
