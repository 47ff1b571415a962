"""A folder for each run, with the files that outlast it."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from mouse.store.runs import MAX_AGE_S, MAX_RUNS

MAX_BYTES = 256 * 1024 * 1024


class RunFolders:
    def __init__(self, state: Path) -> None:
        self._home = state / "runs"

    def of(self, run_id: str) -> Path:
        return self._home / run_id

    def prune(self) -> None:
        """By age, number and size. The latest always stays."""
        size = 0
        with suppress(OSError):
            for place, folder in enumerate(sorted(self._home.iterdir(), reverse=True)):
                size += sum(file.lstat().st_size for file in folder.rglob("*"))
                is_old = folder.stat().st_mtime < time.time() - MAX_AGE_S
                if place and (is_old or size > MAX_BYTES or place >= MAX_RUNS):
                    shutil.rmtree(folder, ignore_errors=True)
