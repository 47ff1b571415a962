"""Finds tracked source files that a suite's own steps generate differently on every run."""

from typing import NamedTuple

# Where no test is seen to start, the whole run could be the build, so more runs must agree.
_RUNS_IN_A_ROW = 3
_RUNS_IN_A_ROW_WITHOUT_TESTS = 6
_LEAST_TOLERANCE_S = 0.5
_TOLERANCE = 0.3  # of the offset


class _Streak(NamedTuple):
    runs: int
    offset_s: float  # from the start of the latest run to the change

    @property
    def tolerance_s(self) -> float:
        return max(_LEAST_TOLERANCE_S, self.offset_s * _TOLERANCE)


class GeneratedSources:
    """A step writes at about the same point of every run, whenever that run starts.

    Steady saves can keep time with runs too, but not across a pause of Mouse's choosing.
    """

    def __init__(self) -> None:
        self._streaks: dict[str, _Streak] = {}

    @property
    def pause_s(self) -> float:
        """To leave before the next run."""
        suspects = (streak for streak in self._streaks.values() if streak.runs > 1)
        return max((3 * streak.tolerance_s for streak in suspects), default=0)

    def forget(self, path: str) -> None:
        self._streaks.pop(path, None)

    def after_run(self, offsets_s: dict[str, float], *, saw_tests: bool) -> set[str]:
        """Takes the files that changed before the first test, and returns the generated ones."""
        streaks = {}
        for path, offset_s in offsets_s.items():
            last = self._streaks.get(path)
            is_alike = last and abs(offset_s - last.offset_s) <= last.tolerance_s
            streaks[path] = _Streak(last.runs + 1 if last and is_alike else 1, offset_s)
        needed = _RUNS_IN_A_ROW if saw_tests else _RUNS_IN_A_ROW_WITHOUT_TESTS
        self._streaks = {path: streak for path, streak in streaks.items() if streak.runs < needed}
        return streaks.keys() - self._streaks.keys()
