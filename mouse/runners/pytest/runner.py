"""The pytest adapter."""

import os
from collections.abc import Sequence

from mouse.model.outcomes import Target
from mouse.runners.protocol import Setting
from mouse.runners.pytest.checkpoints import Checkpoints
from mouse.runners.pytest.layout import PytestLayout
from mouse.runners.python.command import Tool
from mouse.runners.python.runner import PythonRunner

TOOL = Tool(name="pytest", probe="launch", programs=("pytest", "py.test"))


class PytestRunner(PytestLayout, PythonRunner):
    def __init__(self, setting: Setting) -> None:
        cache = f"cache_dir={setting.scratch / 'pytest-cache'}"
        PytestLayout.__init__(self, setting.suite.directory)
        PythonRunner.__init__(self, setting, TOOL, ["-o", cache])
        self.warm = Checkpoints(self._launcher)

    def rerun_command(self, tests: Sequence[Target]) -> str:
        names = ["-p", "no:randomly"] if len(tests) > 1 else []
        for test in tests:
            file = os.path.relpath(test.file, self._directory)
            names.append(f"./{file}" if file.startswith(("-", "@")) else file)
            names[-1] += "".join(test.test_id.partition("::")[1:])
        return self._setting.from_the_root(self._typed(*names))
