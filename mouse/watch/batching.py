"""When a run of file events is over. Pure: the caller supplies the time, in seconds."""

import enum
import math
from dataclasses import dataclass

LONE_QUIET_S = 0.002
SEVERAL_QUIET_S = 0.010
BURST_QUIET_PER_PATH_S = 0.002
BURST_QUIET_S = 0.3
# How long the rest of a save is waited for. A path with events for longer than this is busy.
SAVE_TIMEOUT_S = 0.1
BUSY_INTERVAL_S = 1.0
LONGEST_HOLD_S = 15.0


class Step(enum.Enum):
    """What just happened to a path."""

    CREATED = enum.auto()
    WRITTEN = enum.auto()
    FINISHED = enum.auto()  # Closed after writing, or moved into place.
    REMOVED = enum.auto()  # Deleted or renamed away, which is how some editors begin a save.
    RENAMED = enum.auto()  # Follows REMOVED: it turned up under another name, so that was all.
    TOUCHED = enum.auto()  # Says nothing of whether a save is over.


@dataclass
class _Activity:
    first: float
    last: float
    is_new: bool


class Batcher:
    """Gathers paths until their saves look complete."""

    def __init__(self) -> None:
        self._pending: dict[str, _Activity] = {}
        # Written without pause, like a log: these neither restart the quiet nor count as company.
        self._busy: dict[str, _Activity] = {}
        self._was_busy: dict[str, float] = {}
        # Made and removed within the batch, like the temporary file of a save by rename.
        self._transient: set[str] = set()
        self._unfinished: set[str] = set()
        self._first = math.inf
        self._last = -math.inf

    def saw(self, path: str, step: Step, now: float) -> None:
        if step is Step.RENAMED:
            self._unfinished.discard(path)
            return
        self._transient.discard(path)
        if step is Step.FINISHED:
            self._unfinished.discard(path)
        elif step is not Step.TOUCHED:
            self._unfinished.add(path)

        activity = self._pending.get(path) or self._busy.get(path)
        activity = activity or _Activity(now, now, is_new=step is Step.CREATED)
        activity.last = now
        resumed = now - self._was_busy.pop(path, -math.inf) < SAVE_TIMEOUT_S
        if resumed or path in self._busy or now - activity.first > SAVE_TIMEOUT_S:
            self._pending.pop(path, None)
            self._busy[path] = activity
            return
        self._first, self._last = min(self._first, now), now
        if step is Step.REMOVED and activity.is_new:
            del self._pending[path]
            self._unfinished.discard(path)
            self._transient.add(path)
        else:
            self._pending[path] = activity

    def deadline(self) -> float:
        """When `due` will next have something, unless more happens. Infinite when idle."""
        if self._pending or self._transient:
            return min(self._last + self._quiet(), self._first + LONGEST_HOLD_S)
        return min(map(self._busy_deadline, self._busy), default=math.inf)

    def due(self, now: float) -> set[str]:
        """Take the batch, which is empty before the deadline."""
        if now < self.deadline():
            return set()
        self._was_busy = {
            path: activity.last
            for path, activity in self._busy.items()
            if now >= self._busy_deadline(path)
        }
        for path in self._was_busy:
            del self._busy[path]
        batch = self._transient.union(self._pending, self._was_busy)
        self._pending, self._transient, self._first = {}, set(), math.inf
        self._unfinished -= batch
        return batch

    def _quiet(self) -> float:
        count = len(self._pending)
        stretched = min(max(SEVERAL_QUIET_S, count * BURST_QUIET_PER_PATH_S), BURST_QUIET_S)
        quiet = LONE_QUIET_S if count == 1 else stretched
        if quiet < SAVE_TIMEOUT_S and not self._unfinished.isdisjoint(self._pending):
            return SAVE_TIMEOUT_S
        return quiet

    def _busy_deadline(self, path: str) -> float:
        activity = self._busy[path]
        quiet = SAVE_TIMEOUT_S if path in self._unfinished else SEVERAL_QUIET_S
        return min(activity.last + quiet, activity.first + BUSY_INTERVAL_S)
