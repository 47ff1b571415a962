"""Runs a short-lived program to its end, for what it prints. Never call it on the event loop."""

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

STRICT_LOOP = "_MOUSE_STRICT_LOOP"  # Mouse's own tests set it, to catch a call that blocks the loop

_running: set[subprocess.Popen[bytes]] = set()
_starting = threading.Lock()


def capture(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    variables: Mapping[str, str] | None = None,
    timeout_s: float,
    given: bytes = b"",
) -> subprocess.CompletedProcess[bytes]:
    """Raises OSError or TimeoutExpired. The exit code is the caller's to judge."""
    if os.environ.get(STRICT_LOOP) and _is_on_the_loop():
        raise AssertionError(f"{command[0]} was waited for on the event loop")
    with _starting:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=variables,
            stdin=subprocess.PIPE if given else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # a group to kill, and no terminal to prompt on
        )
        _running.add(process)
    with process:
        try:
            stdout, stderr = process.communicate(given or None, timeout_s)
        except BaseException:
            _kill(process)
            raise
        finally:
            _running.discard(process)
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def capture_text(
    command: Sequence[str | Path], *, cwd: Path, variables: Mapping[str, str], timeout_s: float
) -> subprocess.CompletedProcess[str]:
    answer = capture(command, cwd=cwd, variables=variables, timeout_s=timeout_s)
    stdout, stderr = (
        stream.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        for stream in (answer.stdout, answer.stderr)
    )
    return subprocess.CompletedProcess(command, answer.returncode, stdout, stderr)


def kill_all() -> None:
    """Ends the programs that abandoned threads still wait for."""
    for process in _running.copy():
        _kill(process)


@atexit.register
def _shut_down() -> None:
    _starting.acquire(timeout=1)  # never released, so that such a thread starts no other
    kill_all()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)


def _is_on_the_loop() -> bool:
    if "asyncio" not in sys.modules:  # it is slow to import
        return False
    try:
        sys.modules["asyncio"].get_running_loop()
    except RuntimeError:
        return False
    return True
