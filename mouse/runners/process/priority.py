"""Background runs give way to other work, but only a little, and only while nobody waits."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from blackboard import platforms

# Linux then gives a run half of a normal share. Most users cannot raise a priority again, so this
# must be bearable for a whole run, however busy the machine becomes.
_NICENESS_ADDED = 3
_OVERLOADED = 2.0  # load per core


class _Priorities:
    def __init__(self) -> None:
        self._lowered: set[int] = set()
        self._waiters = 0

    def lower(self, group: int) -> None:
        if not (self._waiters or _is_overloaded()):
            self._lowered.add(group)
            _set(group, min(19, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS_ADDED))

    def restore(self, group: int) -> None:
        if group in self._lowered:
            self._lowered.remove(group)
            _set(group, os.getpriority(os.PRIO_PROCESS, 0))

    @contextmanager
    def awaited(self) -> Iterator[None]:
        """On a busy machine, low priority would keep a waiter waiting twice as long."""
        for group in list(self._lowered):
            self.restore(group)
        self._waiters += 1
        try:
            yield
        finally:
            self._waiters -= 1


def _is_overloaded() -> bool:
    """A run is then slow already, and giving way would gain the other work next to nothing."""
    try:
        return os.getloadavg()[0] >= _OVERLOADED * (os.cpu_count() or 1)
    except OSError:
        return False


def _set(group: int, niceness: int) -> None:
    with suppress(OSError):  # most users may not take this one back
        os.setpriority(os.PRIO_PGRP, group, niceness)
    # With autogroups, as on most Linux desktops, only a whole session's priority counts.
    if platforms.has_proc():
        with suppress(OSError):
            Path(f"/proc/{group}/autogroup").write_text(str(niceness))


priorities = _Priorities()
