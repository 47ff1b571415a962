"""The files and folders that a process has open, and that others can take away or replace."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from mouse.model.errors import MachineError
from mouse.store.room import check_room


def project_gone(root: Path) -> MachineError:
    return MachineError(
        f"the project {root} was moved, deleted or replaced",
        hint="put it back, or use Mouse where it is now",
    )


class HealthCheck:
    def __init__(self, root: Path, state: Path, others: Sequence[Callable[[], None]]) -> None:
        self._state = state
        # Held open, or a new folder could be given the old one's inode.
        self._root = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        self._marks: list[tuple[Path, object, MachineError]] = []
        self._others = others
        self.rely_on(root, project_gone(root))

    def close(self) -> None:
        os.close(self._root)

    def rely_on(self, path: Path, problem: MachineError | None = None) -> None:
        """By default it is a part of the state."""
        problem = problem or MachineError(f"{path} was deleted or replaced", hint="try again")
        self._marks.append((path, identity(path), problem))

    def check(self) -> None:
        """Raises MachineError. A run proves nothing if these were replaced under it."""
        for path, known, problem in self._marks:
            if identity(path) != known:
                raise problem
        for check in self._others:
            check()
        check_room(self._state)


def identity(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
