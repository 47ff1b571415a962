"""Makes sure that no test process outlives Mouse, even if Mouse is killed."""

import atexit
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

PROBES = Path(__file__).parent.parent / "probes"


def guard(group: int) -> None:
    _tell(f"+{group}\n")


def release(group: int) -> None:
    _tell(f"-{group}\n")


def _tell(line: str) -> None:
    pipe = _reaper().stdin
    assert pipe
    try:
        pipe.write(line.encode())
    except BrokenPipeError:
        _reaper.cache_clear()  # somebody killed it; the next group gets a new one


@cache
def _reaper() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-ISB", PROBES / "_mouse_reaper.py"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        cwd="/",
        start_new_session=True,
    )
    atexit.register(_dismiss, process)
    return process


def _dismiss(process: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired, OSError):
        process.communicate(timeout=2)
