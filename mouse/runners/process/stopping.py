"""The runs of this process that were asked to stop, and are finishing a test or its clean-up."""

import asyncio
import signal
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

# A wrapper such as `timeout` or `uv run` can deliver one signal twice.
_SECOND_SIGNAL_AFTER_S = 0.3
_REPORT_INTERVAL_S = 0.3


class Notes(NamedTuple):
    current: list[str]
    new: list[str]  # those of them that have not been said before


class _Stopping:
    def __init__(self) -> None:
        self._runs: dict[asyncio.Task[Any], Callable[[], str]] = {}
        self._is_forced = False
        self._warnings: list[str] = []
        self._listening: asyncio.Task[None] | None = None

    async def let_finish(
        self, wait: Callable[[], Awaitable[None]], describe: Callable[[], str]
    ) -> bool:
        """In a cancelled task. Only `force` ends the wait early, and this then returns False."""
        task = asyncio.current_task()
        assert task
        self._runs[task] = describe
        try:
            while not self._is_forced:
                try:
                    # Before Python 3.11.3, a timeout in a cancelled task looks like a cancellation.
                    await asyncio.ensure_future(wait())
                except asyncio.CancelledError:
                    continue  # a time budget and a save can both cancel one run
                return True
            return False
        finally:
            del self._runs[task]

    @property
    def notes(self) -> list[str]:
        return [f"waiting for {each()} to finish and clean up" for each in self._runs.values()]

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

    async def report_until(self, end: asyncio.Future[Any], say: Callable[[Notes], None]) -> None:
        """Says regularly what is being waited for, and at the end what was killed."""
        said: set[str] = set()
        is_over = False
        while not is_over:
            is_over = bool((await asyncio.wait([end], timeout=_REPORT_INTERVAL_S))[0])
            current = self.take_warnings() if is_over else self.notes
            say(Notes(current, new=[note for note in dict.fromkeys(current) if note not in said]))
            said.update(current)

    def on_signals(self) -> asyncio.Event:
        """Set by the first signal. A second one forces the stop.

        SIGINT counts even where a shell's `&` had it ignored, but SIGHUP not under `nohup`.
        """
        is_asked, asked_at = asyncio.Event(), time.monotonic()

        def receive(number: signal.Signals) -> None:
            nonlocal asked_at
            if not is_asked.is_set():
                is_asked.set()
                asked_at = time.monotonic()
            elif number != signal.SIGHUP and time.monotonic() > asked_at + _SECOND_SIGNAL_AFTER_S:
                self.force()

        hangs_up = signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN
        for number in (signal.SIGTERM, signal.SIGINT, *[signal.SIGHUP] * hangs_up):
            asyncio.get_running_loop().add_signal_handler(number, receive, number)
        self._listening = asyncio.create_task(_until_the_loop_ends())
        return is_asked


async def _until_the_loop_ends() -> None:
    """The loop closes its pipe before it stops using it, and a signal then prints a traceback."""
    try:
        await asyncio.Future()
    finally:
        signal.set_wakeup_fd(-1)


stopping = _Stopping()
