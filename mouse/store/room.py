"""Whether the state folder can be written to."""

import errno
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MachineError

FULL = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EFBIG})

_LEAST_ROOM_BYTES = 256 * 1024
_BLOCK_BYTES = 512


def unusable(state: Path, cause: str, *, is_full: bool) -> MachineError:
    cure = "free some room there" if is_full else "check that you can write to all of it"
    return MachineError(
        f"cannot use the state folder {state}: {cause}",
        hint=f"{cure}, or set XDG_STATE_HOME to another folder",
    )


def write_error(state: Path) -> MachineError | None:
    """Found by trying, which also meets quotas, limits and permissions."""
    if not os.path.isdir(state):
        return None
    try:
        with tempfile.TemporaryFile(dir=state) as trial:
            trial.write(os.urandom(_LEAST_ROOM_BYTES))  # zeros may take no room
    except OSError as error:
        return unusable(state, error.strerror or str(error), is_full=error.errno in FULL)
    return None


def check_room(state: Path) -> None:
    """Cheap while there is some."""
    if shutil.disk_usage(state).free < _LEAST_ROOM_BYTES and (problem := write_error(state)):
        raise problem


def drop_cut_bytecode(state: Path) -> None:
    """On a full disk Python keeps the whole blocks of a module's bytecode, and then fails on it."""
    for folder, _, names in os.walk(state / "bytecode"):
        for path in (os.path.join(folder, name) for name in names):
            with suppress(OSError):
                if os.path.getsize(path) % _BLOCK_BYTES == 0:
                    os.unlink(path)
