"""The pytest adapter."""

import os
import re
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
            file = f"./{file}" if file.startswith(("-", "@")) else file
            if "[" in file:  # pytest takes no such path, so the test is sought from above it
                names.append(os.path.dirname(file.partition("[")[0]) or ".")
            else:
                names.append(file + "".join(test.test_id.partition("::")[1:]))
        if any("[" in test.file for test in tests):
            names += ["-k", " or ".join(map(_keywords, tests))]
        return self._setting.from_the_root(self._typed(*names))


def _keywords(test: Target) -> str:
    """Its file, class and function, in the pieces that `-k` can spell."""
    function = test.test_id.partition("::")[2].partition("[")[0]
    words = re.findall(r"[\w.\[\]-]+", f"{os.path.basename(test.file)} {function}")
    return " and ".join(word for word in dict.fromkeys(words) if word not in ("and", "or", "not"))
