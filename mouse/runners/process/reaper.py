"""Makes sure that no test process outlives Mouse, even if Mouse is killed."""

import atexit
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

PROBES = Path(__file__).parents[2] / "probes"


class _Reaper:
    """One that is killed is replaced at once, and the new one is told of every group."""

    def __init__(self) -> None:
        self._groups: dict[int, signal.Signals] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self._dismiss)

    def guard(self, group: int, ending: signal.Signals = signal.SIGKILL) -> None:
        with self._lock:
            self._groups[group] = ending
            if self._process:
                self._tell(f"{group} {ending:d}\n")
            else:
                self._start()

    def release(self, group: int) -> None:
        with self._lock:
            self._groups.pop(group, None)
            self._tell(f"{group} 0\n")

    def _tell(self, lines: str) -> None:
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError):
                self._process.stdin.write(lines.encode())

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-ISB", PROBES / "_mouse_reaper.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd="/",
            start_new_session=True,
        )
        self._tell("".join(f"{group} {ending:d}\n" for group, ending in self._groups.items()))
        threading.Thread(target=self._outlive, args=(self._process,), daemon=True).start()

    def _outlive(self, process: subprocess.Popen[bytes]) -> None:
        was_killed = process.wait() < 0  # one that fails by itself would fail again
        with self._lock, suppress(OSError):
            if self._process is process and process.stdin:
                self._process = None
                process.stdin.close()
                if was_killed:
                    self._start()

    def _dismiss(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process and process.stdin:
            with suppress(subprocess.TimeoutExpired, OSError):
                process.stdin.close()
                process.wait(timeout=2)


_reaper = _Reaper()
guard, release = _reaper.guard, _reaper.release
