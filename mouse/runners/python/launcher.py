"""Starts a runner with the probe in it, and keeps what it writes out of the project."""

from collections.abc import Sequence
from functools import cached_property

from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.runners.bytecode import bytecode_folder
from mouse.runners.group import Group
from mouse.runners.process import Child, Message
from mouse.runners.protocol import Listener, Setting
from mouse.runners.python.command import Command, Tool
from mouse.runners.python.leftovers import clear_up_after
from mouse.runners.reaper import PROBES
from mouse.runners.supervision import Launch, supervise

# The folder stays on the path, last, because xdist's workers inherit that to find the plug-in.
_BOOTSTRAP = (
    "import sys; sys.path[:] = [p for p in sys.path if p] + [sys.argv[1]]; "
    "from _mouse_probe.{probe} import main; main(int(sys.argv[2]))"
)
_PASSED, _NO_TESTS = 0, 5


class Launcher:
    def __init__(self, setting: Setting, tool: Tool, options: Sequence[str] = ()) -> None:
        """`options` go before the command's own."""
        self.setting = setting
        self._tool = tool
        self._options = options
        self._variables = {
            "HYPOTHESIS_STORAGE_DIRECTORY": str(setting.scratch / "hypothesis"),
            "COVERAGE_FILE": str(setting.scratch / "coverage"),
            **setting.variables,
            "PYTHONPYCACHEPREFIX": str(bytecode_folder(setting)),
            "PYTHONBREAKPOINT": "0",
        }
        # With bytecode redirected, this would have every run compile all of its packages.
        self._variables.pop("PYTHONDONTWRITEBYTECODE", None)

    @cached_property
    def command(self) -> Command:
        return Command.of(self.setting, self._tool)

    def cold(self, job: Job) -> tuple[Child, Message]:
        command, bootstrap = self.command, _BOOTSTRAP.format(probe=self._tool.probe)
        child = Child.spawn(
            lambda link: [str(command.interpreter), "-c", bootstrap, str(PROBES), str(link)],
            cwd=self.setting.root / self.setting.suite.directory,
            variables={**self._variables, "MOUSE_WORKER": str(job.worker)},
            low_priority=job.low_priority,
        )
        return child, request_for(job) | {
            "root": str(self.setting.root),
            "arguments": [*self._options, *command.arguments],
            "coverage": job.coverage and str(job.coverage),
            "has_command": bool(self.setting.suite.command),
            "import_from_cwd": command.imports_from_cwd,
        }

    async def run(self, launch: Launch, job: Job, listener: Listener) -> RunResult:
        command = self.setting.suite.command or f"python -m {self._tool.name}"
        children: list[Group] = []

        def noted(job: Job) -> tuple[Group, Message]:
            child, request = launch(job)
            children.append(child)
            return child, request

        try:
            return await supervise(
                noted,
                job,
                listener,
                self.setting,
                command=command,
                orderly_exits=(_PASSED, _NO_TESTS),
            )
        finally:
            clear_up_after([c.former_pid for c in children if c.former_pid], self._variables)


def request_for(job: Job) -> Message:
    return {
        "files": job.files,
        "tests": job.tests,
        "support": job.support,
        "skip_tests": list(job.skip_tests),
        "skip_files": list(job.skip_files),
        "filter": job.filter,
        "seed": job.seed,
        "stop_file": job.stop_file and str(job.stop_file),
        "trace": job.trace,
        "serial": job.trace or job.tests is not None,
    }
