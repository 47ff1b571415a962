"""A real Mosquitto on a free loopback port, and real bridges to it."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

HOST = "127.0.0.1"
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
# As docs/bridges.md has them.
LOSSLESS = ("persistence true", "max_queued_messages 0", "set_tcp_nodelay true")

_PATIENCE_S = 60


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.01)


class Service:
    """A process that can be ended and started again, and does not outlive its block."""

    def __init__(
        self, command: Sequence[str], log: Path, environ: Mapping[str, str] | None = None
    ) -> None:
        self._command = command
        self._log = log
        self._environ = environ

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    @property
    def said(self) -> str:
        return self._log.read_text(errors="replace")

    def start(self) -> None:
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self._environ
            )

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(_PATIENCE_S)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Mosquitto(Service):
    def __init__(self, folder: Path, settings: Sequence[str] = ("allow_anonymous true",)) -> None:
        with socket.create_server((HOST, 0)) as placeholder:
            self.port: int = placeholder.getsockname()[1]
        self.url = f"mqtt://{HOST}:{self.port}"
        folder.mkdir()
        lines = [
            f"user {getpass.getuser()}",  # root would become a user who cannot write here
            f"persistence_location {folder}/",
            *LOSSLESS,
            f"listener {self.port} {HOST}",
            *settings,
        ]
        (config := folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        super().__init__([MOSQUITTO or "mosquitto", "-c", str(config)], folder / "log")

    def start(self) -> None:
        super().start()
        wait_until(self._is_listening, "Mosquitto")

    def _is_listening(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"Mosquitto did not start:\n{self.said}")
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Bridge(Service):
    def __init__(
        self, project: Path, *arguments: str, environ: Mapping[str, str] | None = None
    ) -> None:
        command = [sys.executable, "-P", "-m", "blackboard", "-C", str(project), "bridge"]
        super().__init__([*command, *arguments], project.with_suffix(".log"), environ)

    def await_connection(self, times: int = 1) -> None:
        wait_until(lambda: self.said.count(": connected to") >= times, "the bridge to connect")
