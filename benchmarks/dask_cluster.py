"""A Dask cluster on this machine, whose workers may each have a network of their own."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from benchmarks.commands import BenchmarkError, clean_environment, run

_DASK = str(Path(sys.executable).with_name("dask"))
_NETWORK = "10.231.0"  # on a bridge that leads nowhere else
_BRIDGE = "mouse-bench"
_HIDING = 'mount -t tmpfs none "$1" && shift && exec "$@"'
_PATIENCE_S = 120


@contextmanager
def dask_cluster(folder: Path, workers: int, *, hidden: Path | None = None) -> Iterator[str]:
    """Gives its address. With `hidden`, each worker has its own network, and no such folder."""
    folder.mkdir(exist_ok=True)
    with ExitStack() as cleanup:
        if hidden:
            _bridge(cleanup)
        described, host = folder / "scheduler.json", f"{_NETWORK}.1" if hidden else "127.0.0.1"
        described.unlink(missing_ok=True)
        scheduler = [
            _DASK,
            "scheduler",
            f"--host={host}",
            "--port=0",
            f"--scheduler-file={described}",
        ]
        _start(cleanup, [*scheduler, "--dashboard-address=127.0.0.1:0"], folder / "scheduler")
        _await_text(described, "}")
        address: str = json.loads(described.read_text())["address"]
        for number in range(workers):
            start = _namespace(cleanup, number, hidden) if hidden else []
            worker = [*start, _DASK, "worker", address, "--nthreads=1", "--no-dashboard"]
            _start(cleanup, worker, folder / f"worker-{number}")
        for number in range(workers):
            _await_text(folder / f"worker-{number}/log", "Registered to")
        yield address


def _bridge(cleanup: ExitStack) -> None:
    run("ip", "link", "add", _BRIDGE, "type", "bridge")
    cleanup.callback(run, "ip", "link", "delete", _BRIDGE)
    run("ip", "address", "add", f"{_NETWORK}.1/24", "dev", _BRIDGE)
    run("ip", "link", "set", _BRIDGE, "up")


def _namespace(cleanup: ExitStack, number: int, hidden: Path) -> list[str]:
    """Returns the words that start a program in it."""
    name = f"{_BRIDGE}{number}"
    run("ip", "netns", "add", name)
    cleanup.callback(run, "ip", "netns", "delete", name)
    run("ip", "link", "add", name, "type", "veth", "peer", "name", "eth0", "netns", name)
    cleanup.callback(run, "ip", "link", "delete", name)
    run("ip", "link", "set", name, "master", _BRIDGE, "up")
    run("ip", "-n", name, "address", "add", f"{_NETWORK}.{number + 2}/24", "dev", "eth0")
    for device in ("eth0", "lo"):
        run("ip", "-n", name, "link", "set", device, "up")
    return ["ip", "netns", "exec", name, "sh", "-c", _HIDING, "sh", str(hidden)]


def _start(cleanup: ExitStack, command: list[str], home: Path) -> None:
    home.mkdir(exist_ok=True)
    own = dict.fromkeys(("XDG_CACHE_HOME", "DASK_TEMPORARY_DIRECTORY"), str(home))
    with (home / "log").open("wb") as log:
        process = subprocess.Popen(
            command,
            cwd=home,
            env=clean_environment() | own,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )

    def end() -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    cleanup.callback(end)


def _await_text(file: Path, words: str) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not (file.exists() and words in file.read_text()):
        if time.monotonic() > deadline:
            raise BenchmarkError(f"{file} never said {words!r}")
        time.sleep(0.1)
