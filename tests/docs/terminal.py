"""Types the manual's commands into a shell, as a reader would."""

import json
import os
import re
import signal
import subprocess
import termios
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from blackboard import Blackboard
from mouse.daemon.client import Client
from tests.agents.support import as_installed
from tests.docs.pages import Step
from tests.harness import BUG, PATIENCE_S, Project, eventually

_INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize"}
_CLIENT = {"capabilities": {}, "clientInfo": {"name": "reader", "version": "1"}}
_MCP = json.dumps(_INITIALIZE | {"params": _CLIENT | {"protocolVersion": "2025-06-18"}})
_LSP = json.dumps(_INITIALIZE | {"params": _CLIENT | {"processId": None, "rootUri": None}})

# Commands that run until they are stopped, and what each prints once it works.
_LONG_RUNNING = {
    r"\bwatch\b|^\S*continuous-test\.sh": r"PASS|FAIL",
    r"^mouse.* (lsp|mcp)$": r'"capabilities"',
    r"^mouse feed(?!.*--once)": r"test_\w+",
    r"^blackboard read.*--follow": r"15 passed",
    r"^blackboard bridge": r"events\.jsonl",
    r"^dask scheduler": r"Scheduler at",
    r"^dask worker": r"Registered to",
    r"^mosquitto_sub": r'"online": ?true',
}
_INPUT = {
    r"^mouse.* debug\b": "continue\n" * 2,
    r"^mouse.* mcp$": f"{_MCP}\n",
    r"^mouse.* lsp$": f"Content-Length: {len(_LSP)}\r\n\r\n{_LSP}",
}
_VARYING = re.compile(r'"(id|timestamp)":"[^"]*"|( in )?\b\d+(\.\d+)? m?s\b')


def _look_up(table: dict[str, str], step: Step) -> str:
    return next((value for pattern, value in table.items() if re.search(pattern, step.name)), "")


class Terminal:
    """The folder and the exported variables carry over from one command to the next."""

    def __init__(self, project: Project, scratch: Path) -> None:
        self.project = project
        self.folder = project.root
        self.environ = as_installed(project)
        self.addresses: dict[str, str] = {}  # the manual's, and the test's own in their place
        self.must_print: dict[str, str] = {}  # by a part of the command, where 0 proves too little
        self.waits_until_idle = False
        self._scratch = scratch
        self._count = 0

    def run_block(self, steps: Iterable[Step]) -> None:
        """A long-running command is left running, as in another terminal, until the block ends."""
        with ExitStack() as running:
            for step in steps:
                self._count += 1
                if ready := _look_up(_LONG_RUNNING, step):
                    running.enter_context(self._running(step, ready))
                else:
                    self._run(step)
                if self.waits_until_idle:
                    eventually(lambda: self.project.activity() in ("idle", None))

    def stop_daemons(self) -> None:
        for daemon in self.project.mouse("daemons", "--json").report["daemons"]:
            if daemon["running"]:
                Client(Path(daemon["root"])).stop()

    def localized(self, text: str) -> str:
        for documented, own in self.addresses.items():
            text = text.replace(documented, own)
        return text

    def _run(self, step: Step) -> None:
        saved = self._scratch / "environ"
        script = f"trap 'env -0 >\"{saved}\"' EXIT\n{self.localized(step.command)}"
        with self._started(script, _look_up(_INPUT, step)) as (process, output):
            process.stdin.close()
            assert process.wait(PATIENCE_S) == step.exit_code, f"$ {step.command}\n{output()}"
        self._check(step, output())
        self.environ = dict(each.split("=", 1) for each in saved.read_text().split("\0")[:-1])
        self.folder = Path(self.environ["PWD"])

    @contextmanager
    def _running(self, step: Step, ready: str) -> Iterator[None]:
        script = re.sub(r" &(\s+# .*)?$", "", self.localized(step.command))
        has_screen = "watch" in step.name or "continuous-test" in step.name
        with self._started(script, _look_up(_INPUT, step), has_screen) as (process, output):

            def is_up() -> bool:
                assert process.poll() is None, f"$ {step.command}\n{output()}"
                if "--follow" in step.name:
                    self._post_a_result()
                return bool(re.search(ready, output()))

            eventually(is_up)
            yield
            assert process.poll() is None, f"$ {step.command}\n{output()}"
            self._check(step, output())

    def _post_a_result(self) -> None:
        result = {"stage": "settled", "project": {"status": "pass"}, "message": "15 passed"}
        with Blackboard.of(self.folder) as board:
            board.post("TEST_RESULT", result, agent="mouse")

    def _check(self, step: Step, output: str) -> None:
        printed = _VARYING.sub("", output).splitlines()
        missing = [line for line in step.shown if _VARYING.sub("", line) not in printed]
        missing += [
            text
            for part, text in self.must_print.items()
            if part in step.command and text not in output
        ]
        assert missing == [] and BUG not in output, f"$ {step.command}\n{output}"

    @contextmanager
    def _started(
        self, script: str, typed: str, has_screen: bool = False
    ) -> Iterator[tuple[subprocess.Popen[Any], Callable[[], str]]]:
        log = self._scratch / f"{self._count}.log"
        with ExitStack() as stack:
            if has_screen:  # the first terminal that a new session opens becomes its own
                script = f"exec <>{stack.enter_context(_screen(log))} >&0 2>&0\n{script}"
            process = subprocess.Popen(
                ["bash", "-eo", "pipefail", "-c", script],
                cwd=self.folder,
                env=self.environ,
                stdin=subprocess.PIPE,
                stdout=stack.enter_context(log.open("ab")),
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            stack.enter_context(process)
            stack.callback(_stop, process)
            if typed:
                os.write(process.stdin.fileno(), typed.encode())
            yield process, lambda: log.read_text(errors="replace")


def _stop(process: subprocess.Popen[Any]) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGTERM)
        process.stdin.close()
        try:
            process.wait(PATIENCE_S)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def _screen(log: Path) -> Iterator[str]:
    """The path of a pseudo-terminal whose output is copied to the log."""
    outer, inner = os.openpty()
    termios.tcsetwinsize(inner, (30, 100))

    def copy() -> None:
        with log.open("ab", buffering=0) as file, suppress(OSError):  # EIO, once it is closed
            while data := os.read(outer, 65536):
                file.write(data)
        os.close(outer)

    threading.Thread(target=copy, daemon=True).start()
    try:
        yield os.ttyname(inner)
    finally:
        os.close(inner)
