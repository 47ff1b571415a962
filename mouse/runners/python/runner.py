"""A runner that Mouse starts in the project's interpreter."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.runners.bytecode import forget_bytecode
from mouse.runners.process.supervision import RefusedError
from mouse.runners.protocol import Environment, Listener, Reference, RunnerContext
from mouse.runners.python import managers, matrix
from mouse.runners.python.command import Command
from mouse.runners.python.coverage import coverage_left
from mouse.runners.python.environment import editable_source, fingerprints_around, stopgap_warnings
from mouse.runners.python.launcher import Launcher
from mouse.runners.python.parsing import Tool
from mouse.runners.tool import Toolbox

# Not in the current folder: a run imports its tool before anything of the project's.
_FINDS = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "from importlib.util import find_spec; sys.exit(not find_spec(sys.argv[1]))"
)


class PythonRunner:
    def __init__(
        self,
        context: RunnerContext,
        tool: Tool,
        options: Callable[[Job], Sequence[str]] = lambda job: (),
    ) -> None:
        self._context = context
        self._tool = tool
        self._launcher = Launcher(context, tool, options)

    def reference(self) -> Reference:
        return Reference(self._context.suite.command or f"python -m {self._tool.name}")

    def environment(self) -> Environment:
        command = self._launcher.command.refresh()
        around = fingerprints_around(self._context, command.interpreter)
        version, folders = command.installation(self._context)
        infos = [info for folder in folders for info in Path(folder).glob("*.dist-info")]
        sources = {info.stem.partition("-")[0]: editable_source(info) for info in infos}
        return Environment(
            command=str(command),
            fingerprint_paths=[str(command.interpreter), *folders, *around],
            facts={"Python": version} | dict(info.stem.partition("-")[::2] for info in infos),
            editable={name: source for name, source in sources.items() if source},
            installer=command.installer(),
        )

    def forget(self, paths: Iterable[str]) -> None:
        forget_bytecode(self._context, paths)

    async def run(self, job: Job, listener: Listener) -> RunResult:
        command = await self._launcher.command.get_in_thread()
        job = replace(job, hash_seed=await self._launcher.hash_seed(job.hash_seed))
        try:
            result = await self._launcher.run(self._launcher.cold, job, listener)
        except RefusedError:
            raise self._not_installed(command) from None
        result.omissions += managers.omissions(command.parts)
        if "/" not in command.parts.program:  # or the command has chosen it
            result.warnings += stopgap_warnings(self._context, command.interpreter)
        result.omissions += matrix.omissions(self._context, command.interpreter)
        return result

    def check(self) -> None:
        command = self._launcher.command.get()
        python = str(command.interpreter)
        if Toolbox(self._context).ask(python, "-B", "-c", _FINDS, self._tool.name).returncode:
            raise self._not_installed(command)

    def coverage(self, folder: Path) -> Measurement:
        return coverage_left(self._context, folder, self._launcher.command.get().interpreter)

    def _not_installed(self, command: Command) -> MouseError:
        name, python = self._tool.name, shlex.quote(str(command.interpreter))
        advice = matrix.advice(self._context, command.interpreter)
        advice = advice or command.installer().advice(name)
        folder = self._context.suite.directory
        return MouseError(
            f"{name} is not installed for {python}"
            + ("" if folder == "." else f", which runs the tests in {folder}"),
            hint=f"{advice}, or set `python` to another interpreter",
            code="command_not_found",
        )
