"""Takes one suite's coverage from its cold run."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from mouse.engine.executor.protocol import Executor
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.coverage import Measurement, merged
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.project.paths import project_path
from mouse.project.threads import in_thread
from mouse.runners.conventions import raw_coverage
from mouse.runners.process.reaper import PROBES
from mouse.runners.protocol import Listener, Measurer


class CoverageCollector:
    """Ends with `files`, with a `problem`, or with neither if the run was cut short."""

    def __init__(self, executor: Executor, runtime: SuiteRuntime) -> None:
        self._executor = executor
        self._runtime = runtime
        self._folder = runtime.context.scratch / "measured"
        self._measurer = runtime.runner if isinstance(runtime.runner, Measurer) else None
        self.files: Measurement | None = None
        self.problem: MouseError | None = None
        self.warnings: list[str] = []

    @property
    def has_a_tool(self) -> bool:
        return bool(self._measurer or self._runtime.suite.coverage_command)

    def begin(self) -> Path | None:
        """The folder for the job, if the runner itself is to measure."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)
        (self._folder / "began").touch()  # by the file system's clock, which lags the process's
        return self._folder if self._measurer and not self._runtime.suite.coverage_command else None

    async def read(self, result: RunResult, job: Job, listener: Listener) -> None:
        try:
            if _ran_every_test(result):
                self.files = self._in_project(await self._measurement(job, listener))
        except MouseError as error:
            self.problem = error
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)

    async def _measurement(self, job: Job, listener: Listener) -> Measurement:
        from mouse.runners.coverage_command import reports_left

        context, folder = self._runtime.context, self._folder
        command, code, output = context.suite.coverage_command, 0, ""
        if self._measurer and not command:
            return await in_thread(self._measurer.coverage, folder)
        if command:
            self.begin()
            job = replace(job, step="coverage", coverage=folder)
            result = await self._executor.run(job, listener)
            code, output = result.exit_code or 0, result.output
        ran = command or context.suite.command or ""
        found = await in_thread(reports_left, context, ran, folder, output, listener)
        if found is None:
            found = await in_thread(raw_coverage, context, folder)
        if found is not None:
            if code:
                self.warnings.append(f"`{context.mask(ran)}` exited with code {code}.")
            return found
        if not command:
            raise MouseError(
                f"Mouse has no way to measure the coverage of {context.suite.name}",
                hint="give the suite a `coverage_command` that writes LCOV or Cobertura",
            )
        last_line = context.mask(output.strip()).rpartition("\n")[2][:300]
        raise MouseError(
            f"`{context.mask(command)}` left no coverage report"
            + (f" (exit code {code}: {last_line})" if code else ""),
            hint="have it write LCOV or Cobertura in $MOUSE_COVERAGE_DIR",
            code="parse",
        )

    def _in_project(self, files: Measurement) -> Measurement:
        root = self._runtime.context.root
        placed = []
        for name, file in files.items():
            for base in (root / self._runtime.suite.directory, root):
                try:
                    path = project_path(root, name, base=base)
                except MouseError:
                    continue
                if os.path.isfile(root / path) and not (root / path).is_relative_to(PROBES):
                    placed.append((path, file))
                    break
        return merged(placed)


def _ran_every_test(result: RunResult) -> bool:
    """A process that dies takes its counts with it, and a file that cannot load runs no test."""
    errors = (outcome.error_info for outcome in result.outcomes if outcome.error_info)
    was_cut = any(
        error_info.ending != "raised" or error_info.phase == "collect" for error_info in errors
    )
    return result.complete and not (result.errors or was_cut)
