"""The unittest adapter."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mouse.model.foreground import (
    ForegroundJob,
    Process,
    Purpose,
    require_no_update,
)
from mouse.model.outcomes import Target
from mouse.model.sharing import Toolchain
from mouse.project.paths import folder_of
from mouse.runners.protocol import RunnerContext
from mouse.runners.pytest.layout import PytestLayout
from mouse.runners.python.checkpoints import Checkpoints
from mouse.runners.python.command import Command
from mouse.runners.python.foreground import foreground_process
from mouse.runners.python.parsing import Tool
from mouse.runners.python.runner import PythonRunner
from mouse.runners.python.toolchain import toolchain_of

TOOL = Tool(name="unittest", probe="for_unittest.launch")
# Not all of `test*.py`: a change to `testing.py` must be followed as any module's is.
_PATTERNS = ["test_*.py", "*_test.py", "tests.py", "test.py"]
_METHOD = re.compile(r"::(\w+)(?:::(\w+))?( #\d+)?")
_BUFFERING = ("-b", "--buffer")


class UnittestRunner(PytestLayout, PythonRunner):
    def __init__(self, context: RunnerContext, tool: Tool = TOOL) -> None:
        PytestLayout.__init__(self, context.suite.directory)
        PythonRunner.__init__(self, context, tool)
        self.warm = Checkpoints(self._launcher, self)
        self._folder = context.root / context.suite.directory

    def toolchain(self) -> Toolchain:
        return toolchain_of(self._launcher.command.get())

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        return super().is_test_file(path, patterns or _PATTERNS)

    def setup_scope(self, path: str) -> str | None:
        """Discovery imports every package, which may choose its tests with `load_tests`."""
        return folder_of(path) if path.rpartition("/")[2] == "__init__.py" else None

    def rerun_command(self, tests: Sequence[Target]) -> str:
        command = self._launcher.command_to_show()
        return command.for_rerun(*self._selecting(command, tests), import_path=self._path(tests))

    def foreground(self, job: ForegroundJob) -> list[Process]:
        require_no_update(job, self._tool.name)
        self.check()
        command = self._launcher.command.get()
        own, tests = command.variables(), job.tests
        if not (tests or self._context.suite.command):  # discovery by hand would miss some files
            tests = tuple(map(Target.named, job.files))
        arguments = self._selecting(command, tests) if tests else command.arguments
        paths = filter(None, (self._path(tests), own.get("PYTHONPATH")))
        variables = {"PYTHONPATH": path} if (path := os.pathsep.join(paths)) else {}
        if job.purpose in (Purpose.SHOW_OUTPUT, Purpose.DEBUG):
            arguments = [word for word in arguments if word not in _BUFFERING]
            variables["PYTHONWARNINGS"] = own.get("PYTHONWARNINGS", "default")
        return [foreground_process(command, job, arguments, variables=variables)]

    def _selecting(self, command: Command, tests: Sequence[Target]) -> list[str]:
        """The arguments of a command that runs just these."""
        files = (self._context.root / test.file for test in tests)
        names = (dotted_name(t, f, self._top_of(f)) for t, f in zip(tests, files, strict=True))
        flags = [word for word in command.arguments if word in (*_BUFFERING, "--locals")]
        return [*flags, *dict.fromkeys(names)]

    def _path(self, tests: Sequence[Target]) -> str:
        """What that command needs on PYTHONPATH."""
        tops = (self._top_of(self._context.root / test.file) for test in tests)
        folders = dict.fromkeys(os.path.relpath(top, self._folder) for top in tops)
        return ":".join(folder for folder in folders if folder != ".")

    def _top_of(self, file: Path) -> Path:
        """The folder that the file was imported from."""
        if self._context.suite.command:
            return self._folder / _named_top(
                self._launcher.command_to_show().arguments, self._folder
            )
        return top_of_packages(file, self._folder)


def dotted_name(test: Target, file: Path, top: Path) -> str:
    module = os.path.relpath(file, top).removesuffix(".py").removesuffix("/__init__")
    method = _METHOD.fullmatch(test.test_id.removeprefix(test.file))
    return ".".join([*module.split("/"), *filter(None, method.group(1, 2) if method else ())])


def top_of_packages(file: Path, folder: Path) -> Path:
    top = file.parent
    while top not in (folder, top.parent) and (top / "__init__.py").is_file():
        top = top.parent
    return top


def _named_top(arguments: Sequence[str], folder: Path) -> str:
    import argparse

    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    for flags in ("-s --start-directory", "-t --top-level-directory", "-p --pattern", "-k"):
        parser.add_argument(*flags.split())
    parser.add_argument("--durations")
    if arguments and arguments[0] == "discover":
        with suppress(argparse.ArgumentError):
            named, others = parser.parse_known_args(arguments[1:])
            start, _, top, *_ = [each for each in others if not each.startswith("-")] + [""] * 3
            found: str = top or named.top_level_directory or start or named.start_directory or "."
            return found if (folder / found).is_dir() else "."
    return "."
