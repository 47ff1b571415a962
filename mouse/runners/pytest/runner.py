"""The pytest adapter."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from mouse.model.foreground import (
    ForegroundJob,
    Process,
    Purpose,
    UnsupportedError,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import Omission, RunResult, Target
from mouse.model.sharing import Toolchain
from mouse.project.threads import in_thread
from mouse.runners.protocol import Listener, RunnerContext
from mouse.runners.pytest.arguments import names_settings, split_paths
from mouse.runners.pytest.layout import SETTINGS_FILES, PytestLayout, settings_in
from mouse.runners.python.checkpoints import Checkpoints
from mouse.runners.python.command import Command
from mouse.runners.python.foreground import foreground_process
from mouse.runners.python.parsing import Tool
from mouse.runners.python.runner import PythonRunner
from mouse.runners.python.toolchain import toolchain_of
from mouse.runners.reading import text_of

TOOL = Tool(
    name="pytest", probe="launch", programs=("pytest", "py.test"), settings_files=SETTINGS_FILES
)

_UPDATE_FLAGS = {
    "syrupy": "--snapshot-update",
    "pytest_snapshot": "--snapshot-update",
    "snapshottest": "--snapshot-update",
    "pytest_regressions": "--regen-all",
    "inline_snapshot": "--inline-snapshot=create,fix",
}
_ADDOPTS = re.compile(r"^addopts\b.*(?:\n[ \t]+[^#\s].*)*", re.MULTILINE)
_WORKERS = re.compile(r"""[\s"'=](-n|--numprocesses)[\s"',=]*(\d|auto|logical)""")


class PytestRunner(PytestLayout, PythonRunner):
    def __init__(self, context: RunnerContext) -> None:
        PytestLayout.__init__(self, context.suite.directory)
        PythonRunner.__init__(self, context, TOOL, self._cache_option)
        self.warm = Checkpoints(self._launcher, self)

    async def run(self, job: Job, listener: Listener) -> RunResult:
        result = await super().run(job, listener)
        command = await self._launcher.command.get_in_thread()
        for file in await in_thread(self._unused_settings, command):
            why = f"the command does not use it; to do so, set `command` to `pytest {file.parent}`"
            result.omissions.append(Omission(what=str(self._directory / file), why=why))
        return result

    def toolchain(self) -> Toolchain:
        return toolchain_of(self._launcher.command.get())

    def seeded_rerun_command(self, tests: Sequence[Target], seed: int) -> str:
        packages = self._launcher.command_to_show().interpreter.parent.parent / "lib"
        if any(packages.glob("python*/site-packages/random_order")) and not any(
            packages.glob("python*/site-packages/pytest_randomly")
        ):
            return self._rerun(tests, f"--random-order-seed={seed}")
        return self._rerun(tests, f"--randomly-seed={seed}", "--randomly-dont-reorganize")

    def rerun_command(self, tests: Sequence[Target]) -> str:
        return self._rerun(tests)

    def foreground(self, job: ForegroundJob) -> list[Process]:
        self.check()
        command = self._launcher.command.get()
        given = job.flags(Purpose.SHOW_OUTPUT, "-rA", "--show-capture=all")
        given += job.flags(Purpose.DEBUG, "--pdb", *([] if job.is_failing else ["--trace"]))
        if job.purpose is Purpose.UPDATE_SNAPSHOTS:
            given += self._update_flags()
        arguments = self._selecting(command, job.tests) if job.tests else command.arguments
        options = self._cache_option(Job())
        return [foreground_process(command, job, arguments, options=options, given=given)]

    def _update_flags(self) -> list[str]:
        installed = {name.lower() for name in self.environment().facts}
        if flags := [flag for package, flag in _UPDATE_FLAGS.items() if package in installed]:
            return list(dict.fromkeys(flags))
        names = ", ".join(_UPDATE_FLAGS).replace("_", "-")
        raise UnsupportedError(
            f"pytest has none of the snapshot plug-ins that Mouse knows ({names})",
            hint="give your plug-in's flag to `mouse run --runner-args`",
        )

    def _cache_option(self, job: Job) -> list[str]:
        return ["-o", f"cache_dir={self._context.scratch / 'pytest-cache' / str(job.worker)}"]

    def _unused_settings(self, command: Command) -> list[Path]:
        """pytest looks for its settings at and above the paths that it is given, never below."""
        options, paths = split_paths(command.arguments, command.folder)
        if names_settings(options):
            return []
        found = filter(None, map(settings_in, sorted(command.folder.glob("test*/"))))
        files = [file.relative_to(command.folder) for file in found]
        # An option's value may in truth be a path, so any mention of the folder counts.
        named = [(command.folder / word).resolve() for word in paths or options if word]
        return [
            file
            for file in files
            if not any(path.is_relative_to((command.folder / file).parent) for path in named)
            and (not paths or command.folder in named)
        ]

    def _uses_workers(self, command: Command, options: Sequence[str]) -> bool:
        settings = settings_in(command.folder)
        text = text_of(settings) if settings else ""
        added = self._context.variables.get("PYTEST_ADDOPTS", "")
        return bool(_WORKERS.search(" ".join(["", *options, added, *_ADDOPTS.findall(text)])))

    def _rerun(self, tests: Sequence[Target], *seeding: str) -> str:
        command = self._launcher.command_to_show()
        return command.for_rerun(*self._selecting(command, tests, *seeding))

    def _selecting(self, command: Command, tests: Sequence[Target], *seeding: str) -> list[str]:
        names = [*split_paths(command.arguments, command.folder)[0], *seeding]
        names = [name for name in names if name != "--pyargs"]
        if len(tests) > 1 and not any("randomly" in name for name in names):
            names += ["-p", "no:randomly"]
        if len(tests) > 1 and self._uses_workers(command, names):  # they would lose their order
            names.append("-n0")
        if self._unused_settings(command):  # naming a test beside them would bring them in
            used = settings_in(command.folder)
            names += ["-c", used.name if used else os.devnull, "--rootdir=."]
        for test in tests:
            file = os.path.relpath(test.file, self._directory)
            file = f"./{file}" if file.startswith(("-", "@")) else file
            if "[" in file:  # pytest takes no such path, so the test is sought from above it
                names.append(os.path.dirname(file.partition("[")[0]) or ".")
            else:
                names.append(file + "".join(test.test_id.partition("::")[1:]))
        if any("[" in test.file for test in tests):
            names += ["-k", " or ".join(map(_keywords, tests))]
        return names


def _keywords(test: Target) -> str:
    """Its file, class and function, in the pieces that `-k` can spell."""
    function = test.test_id.partition("::")[2].partition("[")[0]
    words = re.findall(r"[\w.\[\]-]+", f"{os.path.basename(test.file)} {function}")
    return " and ".join(word for word in dict.fromkeys(words) if word not in ("and", "or", "not"))
