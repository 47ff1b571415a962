"""The tests that are running now, and whether one has taken far too long."""

from mouse.model.jobs import TimeLimits


class RunningTests:
    def __init__(self) -> None:
        self._hangs_at: dict[str, dict[str, float]] = {}  # by suite, then by test

    def started(self, suite: str, key: str, limits: TimeLimits, now: float) -> None:
        self._hangs_at.setdefault(suite, {})[key] = now + limits.of(key)

    def finished(self, suite: str, key: str) -> None:
        self._hangs_at.get(suite, {}).pop(key, None)

    def suite_ended(self, suite: str) -> None:
        self._hangs_at.pop(suite, None)

    def has_a_hang(self, now: float) -> bool:
        return any(now > at for tests in self._hangs_at.values() for at in tests.values())
