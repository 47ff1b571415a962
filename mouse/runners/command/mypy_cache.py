"""mypy's cache, in the state folder.

mypy takes a file for unchanged if it has the same size, and the same time in whole seconds. It would
therefore miss the second of two quick saves, so the cache is dropped after such a pair.
"""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


class MypyCache:
    def __init__(self, root: Path, scratch: Path) -> None:
        self.folder = scratch / "mypy"
        self._root = root
        self._doubt = scratch / "mypy-in-doubt"  # a file, since another process may run mypy next
        self._last_use = scratch / "mypy-used"
        self._began = int(time.time())
        # By path: the second of its last save, and the exact time at which it had each size.
        self._saves: dict[str, tuple[int, dict[int, int]]] = {}

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            with suppress(OSError):
                if path.endswith((".py", ".pyi")) and self._may_pass_for_older(path):
                    self._doubt.touch()

    def prepare(self) -> None:
        """Before a run, in a thread."""
        if os.path.exists(self._doubt):
            shutil.rmtree(self.folder, ignore_errors=True)
            self._doubt.unlink(missing_ok=True)
        self.note_use()

    def note_use(self) -> None:
        with suppress(OSError):
            self._last_use.touch()

    def _may_pass_for_older(self, path: str) -> bool:
        status = os.stat(self._root / path)
        second, exact = int(status.st_mtime), status.st_mtime_ns
        is_first = path not in self._saves
        if is_first or self._saves[path][0] != second:
            self._saves[path] = second, {}
        if self._saves[path][1].setdefault(status.st_size, exact) != exact:
            return True
        # Of the saves before this process began, nothing is known.
        return is_first and second <= min(self._began, os.path.getmtime(self._last_use))
