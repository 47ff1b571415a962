"""How long the daemon holds its runs for tests that were started by hand. Pure."""

from collections.abc import Collection

LONGEST_S = 300.0
LONGEST_FOR_A_WAITER_S = 10.0


class Hold:
    def __init__(self) -> None:
        self._runs: set[int] = set()
        self._outlasted: set[int] = set()  # these have had their time, as one in a debugger has
        self._ends_at: float | None = None
        self._awaited_since: float | None = None

    def runs_seen(self, runs: Collection[int], now: float) -> bool:
        """All that are going on, by process id. Returns whether a hold begins."""
        if self._ends_at is not None and now >= self._ends_at:
            self._outlasted |= self._runs
            self._ends_at = None
        self._runs = set(runs)
        self._outlasted &= self._runs
        if self._runs == self._outlasted:
            self._ends_at = self._awaited_since = None
        elif self._ends_at is None:
            self._ends_at = now + LONGEST_S
            return True
        return False

    def until(self, now: float, *, is_awaited: bool) -> float | None:
        """When the next step may start; None for now."""
        if not is_awaited:
            self._awaited_since = None
        if (end := self._ends_at) is None:
            return None
        if is_awaited:
            self._awaited_since = now if self._awaited_since is None else self._awaited_since
            end = min(end, self._awaited_since + LONGEST_FOR_A_WAITER_S)
        return end if now < end else None
