"""Ends a daemon from another process, and passes on what it says that it is waiting for."""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mouse.present.phrases import printable

_SILENCE_S = 15  # after which the daemon itself has hung
_POLL_S = 0.005


class Termination:
    def __init__(self, pid: int, is_alive: Callable[[], bool], notes: Path) -> None:
        self._pid = pid
        self._is_alive = is_alive
        self._notes = notes
        self._lines_said = 0

    def wait(self, *, force: bool) -> None:
        """Ctrl-C forces it too."""
        try:
            self._wait(force=force)
        except KeyboardInterrupt:
            self._wait(force=True)
        self._relay(force=True)

    def _wait(self, *, force: bool) -> None:
        heard_at, stamp, has_signalled = time.monotonic(), self._stamp(), False
        while self._is_alive():
            now, earlier, stamp = time.monotonic(), stamp, self._stamp()
            if has_new_notes := stamp != earlier:
                heard_at = now
                self._relay(force=force)
            # A daemon that has notes is already stopping, and a signal would kill its test.
            is_stopping = stamp is not None
            if (is_stopping and force and has_new_notes) or not (is_stopping or has_signalled):
                has_signalled = True
                self._signal(signal.SIGTERM)
            if now > heard_at + _SILENCE_S:
                self._signal(signal.SIGKILL)
            time.sleep(_POLL_S)

    def _signal(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, number)

    def _stamp(self) -> int | None:
        try:
            return self._notes.stat().st_mtime_ns
        except OSError:
            return None

    def _relay(self, *, force: bool) -> None:
        with suppress(OSError):
            lines = self._notes.read_text(errors="replace").splitlines()
            for line in lines[self._lines_said :]:
                hint = "" if force or self._lines_said else " (Ctrl-C kills it)"
                self._lines_said += 1
                print(f"mouse: {printable(line)}{hint}", file=sys.stderr)
