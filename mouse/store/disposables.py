"""Keeps what runners leave in the state folder within its share. All of it can be made again."""

import fcntl
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from mouse.store.folders import size_of

MAX_BYTECODE_BYTES = 448 * 1024 * 1024
MAX_SUITES_BYTES = 1024 * 1024 * 1024
_SWEEP_INTERVAL_S = 600


def is_time_to_sweep(state: Path) -> bool:
    """True once in an interval, for all processes: a sweep looks at every file."""
    stamp = state / "swept"
    with suppress(OSError):
        if not stamp.exists():
            stamp.touch()
        elif abs(time.time() - stamp.stat().st_mtime) > _SWEEP_INTERVAL_S:
            stamp.touch()
            return True
    return False


def prune_bytecode(state: Path) -> None:
    """That of sources which are gone, as in tests' temporary folders, and then the least used."""
    home, kept = str(state / "bytecode"), []
    for folder, _, names in os.walk(home, topdown=False):
        for name in names:
            path = f"{folder}/{name}"
            with suppress(OSError):
                if os.path.exists(f"{folder.removeprefix(home)}/{name.partition('.')[0]}.py"):
                    status = os.lstat(path)
                    kept.append((max(status.st_atime, status.st_mtime), status.st_size, path))
                else:
                    os.unlink(path)
        with suppress(OSError):
            os.rmdir(folder)  # if it is empty
    total = 0
    for _, size, path in sorted(kept, reverse=True):
        total += size
        if total > MAX_BYTECODE_BYTES:
            with suppress(OSError):
                os.unlink(path)


def are_suites_overgrown(state: Path) -> bool:
    return size_of(str(state / "suites")) > MAX_SUITES_BYTES


def empty_suites(state: Path) -> None:
    """Whole folders, since half of a tool's cache may be worse than none. Skips a running suite."""
    for scratch in (state / "suites").iterdir():
        with suppress(OSError), (scratch / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for entry in scratch.iterdir():
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry, ignore_errors=True)
                elif entry.name != "lock":
                    entry.unlink()
