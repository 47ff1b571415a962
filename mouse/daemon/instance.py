"""One daemon a project: a lock that the kernel frees when its holder dies."""

import fcntl
import os
from pathlib import Path

SOCKET_NAME = "daemon.sock"
LOG_NAME = "daemon.log"
_LOCK_NAME = "daemon.lock"


def claim(state: Path) -> bool:
    """Become the project's daemon, for as long as this process lives."""
    descriptor = os.open(state / _LOCK_NAME, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        # A record lock, unlike flock, can be asked about without being taken.
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return False
    os.ftruncate(descriptor, 0)
    os.write(descriptor, str(os.getpid()).encode())
    return True


def holder(state: Path) -> int | None:
    """The running daemon's pid; 0 if it has not yet written it. Never call this in the daemon."""
    try:
        descriptor = os.open(state / _LOCK_NAME, os.O_RDWR)
    except FileNotFoundError:
        return None
    try:
        os.lockf(descriptor, os.F_TEST, 0)
    except OSError:
        return int(os.read(descriptor, 32) or 0)
    finally:
        os.close(descriptor)
    return None
