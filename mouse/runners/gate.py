"""Stops a build tool between its test binaries, which cannot be interrupted safely."""

import os
import shlex
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mouse.model.outcomes import RunResult
from mouse.runners.process.transcript import Reader

# dash drops variables such as CARGO_BIN_EXE_my-app, whose names it could not use itself.
# With -p, bash reads no start-up file.
SHELL = ["/bin/bash", "-p"] if os.access("/bin/bash", os.X_OK) else ["/bin/sh"]


class Gate:
    """Each test binary is started by a script that has `entry` in it."""

    def __init__(self, folder: Path, stop_file: Path | None) -> None:
        self._tool, self._entered = folder / "tool.pid", folder / "entered.pids"
        self._stop_file = stop_file
        self._tool.unlink(missing_ok=True)
        self._entered.write_text("")

    @property
    def entry(self) -> str:
        """A binary adds its pid first, so one that Mouse has not seen finds the stop file."""
        if not self._stop_file:
            return ""
        entered, stop_file = (shlex.quote(str(path)) for path in (self._entered, self._stop_file))
        return f"echo $$ >> {entered}\n[ ! -e {stop_file} ] || exit 0"

    def around(self, command: Sequence[str]) -> list[str]:
        return [*SHELL, "-c", 'echo $$ > "$0"; exec "$@"', str(self._tool), *command]

    def stop_if_asked(self) -> None:
        """With no test binary left, the tool is only compiling, and a save need not wait."""
        if self._stop_file and self._stop_file.exists():
            with suppress(OSError, ValueError):
                if self._is_empty():
                    os.killpg(int(self._tool.read_text()), signal.SIGINT)
                    self._tool.unlink()

    def _is_empty(self) -> bool:
        for pid in self._entered.read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(pid), 0)
                return False
        return True


class GatedReader(Reader):
    poll_s = 0.02

    def __init__(self, gate: Gate | None) -> None:
        super().__init__()
        self._gate = gate
        self.exit_code: int | None = None

    def poll(self) -> None:
        if self._gate:
            self._gate.stop_if_asked()


def restoring(variables: Mapping[str, str | None]) -> str:
    """Shell lines that give tests these values back. None was not set."""
    return "\n".join(
        f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}"
        for name, value in variables.items()
    )


def accept_exit_code(result: RunResult, first: GatedReader) -> None:
    """The tool's first start is the project's command. It passes if the binaries exit with 0."""
    result.failures_ignored = first.exit_code == 0 and any(o.failed for o in result.outcomes)
    for outcome in result.outcomes if result.failures_ignored else ():
        if outcome.error_info and outcome.error_info.ending == "crashed":
            outcome.error_info.ending = "raised"  # it called exit(0), and the command got past that
