"""The behave adapter."""

import os
import re
from collections.abc import Sequence

from mouse.model.foreground import (
    ForegroundJob,
    Process,
    Purpose,
    require_no_update,
)
from mouse.model.outcomes import Target
from mouse.project.paths import is_under
from mouse.runners.behave.detection import SETTINGS_FILES
from mouse.runners.protocol import RunnerContext
from mouse.runners.pytest.layout import PytestLayout
from mouse.runners.python.foreground import foreground_process
from mouse.runners.python.parsing import Tool
from mouse.runners.python.runner import PythonRunner

TOOL = Tool(
    name="behave", probe="for_behave.launch", programs=("behave",), settings_files=SETTINGS_FILES
)
# `--stage` puts its name before both.
_SETUP_FILE = re.compile(r"(^|/)(\w+_)?(steps/.*|environment)\.py$")
_DUPLICATE_NUMBER = re.compile(r" #\d+$")


class BehaveRunner(PytestLayout, PythonRunner):
    warm = None
    tests_import_nothing = True  # a feature's steps do, and they are set-up files

    def __init__(self, context: RunnerContext) -> None:
        PytestLayout.__init__(self, context.suite.directory)
        PythonRunner.__init__(self, context, TOOL)

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        return path.endswith(".feature") and is_under(path, self._directory)

    def is_config(self, path: str) -> bool:
        is_own = os.path.basename(path) in ("behave.ini", ".behaverc")
        return is_under(path, self._directory) if is_own else super().is_config(path)

    def setup_scope(self, path: str) -> str | None:
        """Every step is loaded for every feature, and any of them may match its text."""
        is_setup = _SETUP_FILE.search(path) and is_under(path, self._directory)
        return self._directory if is_setup else None

    def rerun_command(self, tests: Sequence[Target]) -> str:
        command = self._launcher.command_to_show()
        return command.for_rerun(*command.arguments, *self._selecting(tests))

    def foreground(self, job: ForegroundJob) -> list[Process]:
        require_no_update(job, "behave")
        self.check()
        command = self._launcher.command.get()
        arguments = [*command.arguments, *(self._selecting(job.tests) if job.tests else ())]
        arguments += job.unless_given("--no-junit")
        if job.purpose in (Purpose.SHOW_OUTPUT, Purpose.DEBUG):
            arguments += "--no-capture", "--no-capture-stderr", "--no-logcapture"
        return [foreground_process(command, job, arguments)]

    def _selecting(self, tests: Sequence[Target]) -> list[str]:
        """By name, since lines move, and in behave's order, which is the one that it ran in."""
        options = []
        if all(test.file.endswith(".feature") for test in tests):
            files = dict.fromkeys(os.path.relpath(test.file, self._directory) for test in tests)
            options.append(f"--include=(^|/)({'|'.join(map(re.escape, files))})$")
        names = [test.test_id.partition("::")[2] for test in tests]
        return options + [f"--name={_pattern(name)}" for name in names if all(names)]


def _pattern(name: str) -> str:
    plain = _DUPLICATE_NUMBER.sub("", name)
    text = re.escape(plain).replace("\\ ", " ")
    return f"^{text}$" if plain == name else f"^{text}( #[0-9]+)?$"
