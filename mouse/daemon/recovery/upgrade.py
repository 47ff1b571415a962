"""Mouse's own files, which an upgrade replaces under a running daemon."""

import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MachineError
from mouse.project.subprocesses import capture

_PACKAGE = Path(__file__).parents[2]
_IMPORT_PATIENCE_S = 60


class Installed:
    """As they were when this was made."""

    def __init__(self) -> None:
        self._marker = _stamps([_PACKAGE / "__init__.py"])
        self._sources = _stamps(_PACKAGE.rglob("*.py"))

    def check(self) -> None:
        """An installer replaces every file, so one tells. An edit in a checkout is no upgrade."""
        if _stamps(self._marker) != self._marker:
            raise upgraded()

    @property
    def is_edited(self) -> bool:
        return _stamps(self._sources) != self._sources

    def can_start(self) -> bool:
        """False in the middle of an upgrade, and after a removal."""
        if not self.is_edited:
            return Path(sys.executable).exists()
        # Later releases must keep both of these names.
        command = [sys.executable, "-P", "-c", "import mouse.cli.group, mouse.daemon.supervisor"]
        with suppress(OSError, subprocess.SubprocessError):
            return capture(command, timeout_s=_IMPORT_PATIENCE_S).returncode == 0
        return False


def upgraded() -> MachineError:
    return MachineError(
        "Mouse's own files were replaced or removed", hint="finish installing it, or `mouse stop`"
    )


def _stamps(paths: Iterable[Path]) -> dict[Path, tuple[int, int, int]]:
    """Not by ctime, which moves whenever an installer links the file into another environment."""
    stamps = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            stamps[path] = status.st_ino, status.st_mtime_ns, status.st_size
    return stamps
