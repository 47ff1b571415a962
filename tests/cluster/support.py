"""A real Dask cluster, started with the commands of the manual."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from tests.harness import eventually

_DASK = str(Path(sys.executable).with_name("dask"))


class Cluster:
    def __init__(self, folder: Path, environ: Mapping[str, str], *options: str) -> None:
        self.folder = folder
        self.workers: dict[str, subprocess.Popen[bytes]] = {}  # by name
        self._environ = dict(environ)
        self._options = options
        folder.mkdir()
        described = folder / "scheduler.json"
        arguments = (
            "--host=127.0.0.1",
            "--port=0",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
        )
        self.scheduler = self._start(
            "scheduler", "scheduler", *arguments, f"--scheduler-file={described}"
        )
        eventually(lambda: described.exists() and described.read_text().endswith("}"))
        self.address: str = json.loads(described.read_text())["address"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for process in (*self.workers.values(), self.scheduler):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def add_workers(self, *names: str, **variables: str) -> None:
        """Each has a cache of its own, and its name in the variable WORKER."""
        for name in names:
            own = {"WORKER": name, "XDG_CACHE_HOME": str(self.folder / name), **variables}
            arguments = (
                self.address,
                "--nthreads=1",
                "--no-nanny",
                "--host=127.0.0.1",
                "--no-dashboard",
            )
            self.workers[name] = self._start(name, "worker", *arguments, **own)
        eventually(lambda: all("Registered to" in self.log(name) for name in names))

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    def address_of(self, name: str) -> str:
        return self.log(name).partition("Start worker at:")[2].split()[0]

    def contents(self, name: str) -> list[bytes]:
        return [file.read_bytes() for file in (self.folder / name).glob("mouse/cluster/contents/*")]

    def _start(self, name: str, *arguments: str, **variables: str) -> subprocess.Popen[bytes]:
        with (self.folder / f"{name}.log").open("wb") as log:
            return subprocess.Popen(
                [_DASK, *arguments, *self._options],
                cwd=self.folder,
                env=self._environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
