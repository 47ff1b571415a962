"""The builds of one run, and whether a suite's tests need one."""

import asyncio
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace

from mouse.engine.execution.package_builds import PackageBuilds
from mouse.engine.executor.protocol import Executor
from mouse.engine.workspace.builds import SuiteBuilds
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.model.report import RunError
from mouse.model.sources import Snapshot
from mouse.project.paths import is_under
from mouse.project.threads import in_thread
from mouse.runners.conventions import (
    BUILD_FOLDERS,
    is_built,
    is_surely_built,
    says_build_is_missing,
)
from mouse.runners.protocol import Listener
from mouse.store.builds import BuildRecords


class Builds:
    """Suites that share a build wait for the same one."""

    def __init__(self, workspace: Workspace, executor: Executor, digests: Snapshot) -> None:
        """`digests` are those of the files that the run began on."""
        self._executor = executor
        self._workspace = workspace
        self._digests = digests
        self._records = BuildRecords(workspace.root, workspace.state)
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._made: dict[tuple[str, str], RunResult] = {}
        self.packages = PackageBuilds(self._records, executor, digests)

    async def make(self, runtime: SuiteRuntime, job: Job, listener: Listener) -> RunResult:
        """Runs the suite's `build_command`."""
        directory = runtime.suite.directory
        key = directory, runtime.suite.build_command or ""
        if configured := runtime.builds.configured:
            await in_thread(self._records.note_attempt, configured)
            runtime.cool_down()  # a warm process holds the old extension
        async with self._locks[directory]:
            if key not in self._made:
                for path in (
                    *self._outputs(directory),
                    *(configured.outputs if configured else ()),
                ):
                    listener.wrote(path)  # or each build would be taken for a save
                self._made[key] = await self._executor.run(replace(job, step="build"), listener)
        return deepcopy(self._made[key])

    async def note_made(self, builds: SuiteBuilds) -> None:
        """After `make`, and then every test: no result on the old extensions is left."""
        if build := builds.configured:
            sources = builds.sources_of(build, self._digests)
            await in_thread(self._records.note_built, build, sources, build.outputs)

    async def is_configured_stale(self, builds: SuiteBuilds) -> bool:
        if not (build := builds.configured):
            return False
        sources = builds.sources_of(build, self._digests)
        return not await in_thread(self._records.is_current, build, sources)

    async def has_stale_extension(self, builds: SuiteBuilds) -> bool:
        """If so it may be rebuilt under the run, which no stored result knows of."""
        return await self.is_configured_stale(builds) or bool(await self.stale_extension(builds))

    async def stale_extension(self, builds: SuiteBuilds) -> RunError | None:
        """Only the first is named, since one command rebuilds them all."""
        errors = []
        for build in builds.extensions:
            sources = builds.sources_of(build, self._digests)
            if changed := await in_thread(self._records.check, build, sources):
                problem, advice = build.staleness(changed)
                message = f"{problem}; {advice}"
                errors.append(RunError(type="stale_build", message=message, file=changed[0]))
        return errors[0] if errors else None

    def were_needed(self, result: RunResult, listener: Listener) -> bool:
        """Whether the tests loaded something that only a build makes, or failed for want of it."""
        loaded = {path for used in result.observations.usage.values() for path in used.modules}
        built = list(filter(self._is_built, loaded))
        for path in built:
            listener.wrote(path)
        return bool(built) or any(map(says_build_is_missing, error_texts(result)))

    def _outputs(self, directory: str) -> list[str]:
        used = (path for path in self._workspace.revisions.inputs() if is_under(path, directory))
        built = filter(is_surely_built, self._workspace.files.digests)
        folders = (f"{directory}/{folder}".removeprefix("./") for folder in BUILD_FOLDERS)
        return [*folders, *filter(self._is_built, used), *built]

    def _is_built(self, path: str) -> bool:
        return is_built(path, self._workspace.files.tree.is_ignored)


def error_texts(result: RunResult) -> list[str]:
    """One for each outcome that has an error."""
    errors = (outcome.error_info for outcome in result.outcomes if outcome.error_info)
    return [each.output if each.ending == "crashed" else each.message for each in errors]
