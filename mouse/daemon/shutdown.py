"""Says what a daemon that is stopping waits for: in its log, to systemd, and to `mouse stop`."""

from contextlib import suppress
from pathlib import Path

import structlog

from mouse.daemon import instance_lock
from mouse.daemon.integrations.systemd import Notifier
from mouse.runners.process.stopping import Notes

log = structlog.get_logger()


class ShutdownNotes:
    def __init__(self, state: Path, notifier: Notifier) -> None:
        self._file = state / instance_lock.STOPPING_NAME
        self._notifier = notifier
        self.clear()

    def clear(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def say(self, notes: Notes) -> None:
        """The file's timestamp tells `mouse stop` that the daemon itself has not hung."""
        for note in notes.new:
            log.warning(note)
        if notes.current:
            self._notifier.still_stopping("; ".join(notes.current))
            with suppress(OSError), self._file.open("a", errors="replace") as file:
                file.writelines(f"{' '.join(note.splitlines())}\n" for note in notes.new)
                self._file.touch()
