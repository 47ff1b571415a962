"""The runs of this process that were asked to stop, and are finishing a test or its clean-up."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _Stopping:
    def __init__(self) -> None:
        self._runs: dict[asyncio.Task[object], Callable[[], str]] = {}
        self._is_forced = False
        self._warnings: list[str] = []

    @contextmanager
    def waiting_for(self, describe: Callable[[], str]) -> Iterator[None]:
        """Around a cancelled task's wait for its runner. `force` cancels the task again."""
        task = asyncio.current_task()
        assert task
        self._runs[task] = describe
        if self._is_forced:
            task.cancel()
        try:
            yield
        finally:
            del self._runs[task]

    @property
    def notes(self) -> list[str]:
        return [
            f"waiting for {describe()} to finish and clean up" for describe in self._runs.values()
        ]

    def force(self) -> None:
        """Kill them, and any that are stopped from now on."""
        self._is_forced = True
        for task in self._runs:
            task.cancel()

    def warn(self, warning: str) -> None:
        """A stopped run has no report to put this in."""
        self._warnings.append(warning)

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = self._warnings, []
        return warnings


stopping = _Stopping()
