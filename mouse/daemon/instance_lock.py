"""One daemon a project: a lock that the kernel frees when its holder dies."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

SOCKET_NAME = "daemon.sock"
LOG_NAME = "daemon.log"
LOCK_NAME = "daemon.lock"
STOPPING_NAME = "daemon.stopping"  # what a daemon that is stopping waits for, a line each
HANDOVER_VARIABLE = "_MOUSE_HANDOVER"


def claim(state: Path, inherited: int | None = None) -> int | None:
    """Become the project's daemon, while the descriptor returned is open. None if there is one."""
    if inherited is not None:
        os.set_inheritable(inherited, False)
        with suppress(OSError):
            if os.path.samestat(os.fstat(inherited), os.stat(state / LOCK_NAME)):
                return inherited
        os.close(inherited)
    if (descriptor := acquire(state)) is None:
        return None
    try:
        os.ftruncate(descriptor, 0)
        os.write(descriptor, str(os.getpid()).encode())
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def acquire(state: Path) -> int | None:
    """Keep daemons out, while the descriptor returned is open. None if there is one."""
    descriptor = os.open(state / LOCK_NAME, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        # A record lock, unlike flock, can be asked about without being taken.
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


def holder(state: Path) -> int | None:
    """The running daemon's pid; 0 if it has not yet written it. Never call this in the daemon."""
    try:
        descriptor = os.open(state / LOCK_NAME, os.O_RDONLY)
    except FileNotFoundError:
        return None
    try:
        os.lockf(descriptor, os.F_TEST, 0)
    except OSError:
        return int(os.read(descriptor, 32) or 0)
    finally:
        os.close(descriptor)
    return None
