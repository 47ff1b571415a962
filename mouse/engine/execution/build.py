"""The builds of one run, and whether a suite's tests need one."""

import asyncio
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace

from mouse.engine.executor.protocol import Executor
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.project.paths import is_under
from mouse.runners.conventions import (
    BUILD_FOLDERS,
    is_built,
    is_surely_built,
    says_build_is_missing,
)
from mouse.runners.protocol import Listener


class Builds:
    """Suites that share a build wait for the same one."""

    def __init__(self, workspace: Workspace, executor: Executor) -> None:
        self._executor = executor
        self._workspace = workspace
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._made: dict[tuple[str, str], RunResult] = {}

    async def make(self, runtime: SuiteRuntime, job: Job, listener: Listener) -> RunResult:
        directory = runtime.suite.directory
        key = directory, runtime.suite.build_command or ""
        async with self._locks[directory]:
            if key not in self._made:
                for path in self._outputs(directory):
                    listener.wrote(path)  # or each build would be taken for a save
                self._made[key] = await self._executor.run(replace(job, step="build"), listener)
        return deepcopy(self._made[key])

    def were_needed(self, result: RunResult, listener: Listener) -> bool:
        """Whether the tests loaded something that only a build makes, or failed for want of it."""
        loaded = {path for used in result.observations.usage.values() for path in used.modules}
        built = list(filter(self._is_built, loaded))
        for path in built:
            listener.wrote(path)
        errors = [outcome.error_info for outcome in result.outcomes if outcome.error_info]
        said = (
            error_info.output if error_info.ending == "crashed" else error_info.message
            for error_info in errors
        )
        return bool(built) or any(map(says_build_is_missing, said))

    def _outputs(self, directory: str) -> list[str]:
        used = (path for path in self._workspace.revisions.inputs() if is_under(path, directory))
        built = filter(is_surely_built, self._workspace.files.digests)
        folders = (f"{directory}/{folder}".removeprefix("./") for folder in BUILD_FOLDERS)
        return [*folders, *filter(self._is_built, used), *built]

    def _is_built(self, path: str) -> bool:
        return is_built(path, self._workspace.files.tree.is_ignored)
