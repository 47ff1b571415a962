"""The processes below one process, on Linux, and what each is to a daemon."""

import ctypes
import os
import signal
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    has_ended: bool  # and has not been waited for

    @property
    def command(self) -> str:
        with suppress(OSError):
            return Path(f"/proc/{self.pid}/cmdline").read_text().replace("\0", " ")
        return ""


def adopt_orphans() -> None:
    """From now on, whatever this process starts stays below it."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")


def descendants(ancestor: int) -> list[Process]:
    children: dict[int, list[Process]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as stat:
            state, parent = stat.read().rpartition(b")")[2].split()[:2]
            process = Process(int(name), int(parent), has_ended=state in (b"Z", b"X"))
            children.setdefault(process.parent, []).append(process)
    found = children.pop(ancestor, [])
    for process in found:
        found += children.pop(process.pid, [])
    return found


def roles(daemon: int) -> dict[str, list[int]]:
    """A runner is any other process: a cold run, a retry, git, or a checkpoint being built."""
    living = [process for process in descendants(daemon) if not process.has_ended]
    commands = {process.pid: process.command for process in living}
    forks = [process for process in living if commands.get(process.parent) == commands[process.pid]]
    found = {
        "fork": [fork.pid for fork in forks],
        "checkpoint": sorted({fork.parent for fork in forks}),
        "reaper": [pid for pid, command in commands.items() if "_mouse_reaper" in command],
    }
    return found | {"runner": sorted(set(commands).difference(*found.values()))}


def kill(pid: int) -> bool:
    """False unless it was alive, and below this process."""
    if any(each.pid == pid and not each.has_ended for each in descendants(os.getpid())):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            return True
    return False
