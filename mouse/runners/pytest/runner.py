"""The pytest adapter."""

import os
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.runners.bytecode import forget_bytecode
from mouse.runners.protocol import Environment, Listener, Setting
from mouse.runners.pytest.checkpoints import Checkpoints
from mouse.runners.pytest.command import Command
from mouse.runners.pytest.launcher import Launcher
from mouse.runners.pytest.layout import PytestLayout
from mouse.runners.supervision import RefusedError


class PytestRunner(PytestLayout):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting.suite.directory)
        self._setting = setting
        self._launcher = Launcher(setting)
        self.warm = Checkpoints(self._launcher)

    def environment(self) -> Environment:
        command = self._launcher.command = Command.of(self._setting)
        homes = {self._setting.root, self._setting.root / self._setting.suite.directory}
        # An environment that is made later would be preferred to this interpreter.
        rivals = [
            f"{home}/{name}/bin/python" for home in sorted(homes) for name in (".venv", "venv")
        ]
        version, folders = command.installation(self._setting)
        installed = (info.stem for folder in folders for info in Path(folder).glob("*.dist-info"))
        return Environment(
            command=shlex.join([str(command.interpreter), "-m", "pytest", *command.arguments]),
            witnesses=[str(command.interpreter), *folders, *rivals],
            facts={"Python": version} | dict(name.partition("-")[::2] for name in installed),
        )

    def forget(self, paths: Iterable[str]) -> None:
        forget_bytecode(self._setting, paths)

    async def run(self, job: Job, listener: Listener) -> RunResult:
        try:
            return await self._launcher.run(self._launcher.cold, job, listener)
        except RefusedError:
            python = shlex.quote(str(self._launcher.command.interpreter))
            raise MouseError(
                f"pytest is not installed for {python}",
                hint=f"run `{python} -m pip install pytest`, or set `python` to another interpreter",
                code="command_not_found",
            ) from None

    def rerun_command(self, tests: Sequence[Target]) -> str:
        directory = self._setting.suite.directory
        names = ["-p", "no:randomly"] if len(tests) > 1 else []
        for test in tests:
            file = os.path.relpath(test.file, directory)
            names.append(f"./{file}" if file.startswith(("-", "@")) else file)
            names[-1] += "".join(test.test_id.partition("::")[1:])
        command = shlex.join([str(self._launcher.command.interpreter), "-m", "pytest", *names])
        return command if directory == "." else f"cd {shlex.quote(f'./{directory}')} && {command}"
