"""The files and folders that a project's bridges write in.

Whoever posts about changed files must leave these out, or each event would cause the next. They
are kept in the state folder, so that every process agrees on them.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path


class BridgedPaths:
    def __init__(self, state: Path) -> None:
        self._folder = state / "bridged"

    def add(self, path: Path) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with suppress(FileExistsError):
            self._link(path).symlink_to(os.path.realpath(path))

    def discard(self, path: Path) -> None:
        self._link(path).unlink(missing_ok=True)

    def read(self) -> frozenset[str]:
        """Absolute, with links resolved."""
        paths = set()
        with suppress(FileNotFoundError):
            for name in os.listdir(self._folder):
                with suppress(OSError):
                    paths.add(os.readlink(self._folder / name))
        return frozenset(paths)

    def _link(self, path: Path) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:16]
