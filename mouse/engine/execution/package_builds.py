"""Rebuilds the packages of a workspace whose output the tests load, once their sources change."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import replace

from mouse.engine.executor.protocol import Executor
from mouse.engine.workspace.builds import SuiteBuilds
from mouse.model.builds import Build
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.model.sources import Snapshot
from mouse.project.threads import in_thread
from mouse.runners.protocol import Listener
from mouse.store.builds import BuildRecords

_LOCK_RETRY_S = 0.02


class PackageBuilds:
    """For one run, which builds each package at most once."""

    def __init__(self, records: BuildRecords, executor: Executor, digests: Snapshot) -> None:
        """`digests` are those of the files that the run began on."""
        self._records = records
        self._executor = executor
        self._digests = digests
        self._made: dict[str, RunResult] = {}
        self._sources: dict[str, dict[str, str]] = {}

    async def make(
        self, builds: SuiteBuilds, job: Job, listener: Listener, *, with_own: bool, is_full: bool
    ) -> dict[str, RunResult]:
        """By key, the builds that this run has made for the suite, up to the first that failed.

        A full run leaves it to the task runner whether the tasks before the tests are current.
        """
        known = builds.suite.builds
        keys = {*known.required, *([known.own] if with_own and known.own else [])}
        for build in builds.packages:
            if build.key == known.own or not await self._is_left_to_user(builds, build):
                keys.add(build.key)
        results = {}
        for build in builds.with_needs(keys):
            is_due = build.key in known.required and (is_full or build.is_repeated)
            async with self._alone():
                if build.key not in self._made and (is_due or await self._is_stale(builds, build)):
                    self._made[build.key] = await self._make(builds, build, job, listener)
            if result := self._made.get(build.key):
                results[build.key] = deepcopy(result)
                if result.errors:
                    break
        return results

    async def note_outputs(self, builds: SuiteBuilds) -> None:
        """After the tests: the files that they loaded, so that a later change to one shows."""
        for build in builds.packages:
            if (result := self._made.get(build.key)) and not result.errors:
                await self._note(builds, build)

    async def _make(
        self, builds: SuiteBuilds, build: Build, job: Job, listener: Listener
    ) -> RunResult:
        # A task runner may also restore what this package needs from its cache.
        for each in builds.with_needs({build.key}):
            for path in builds.places_of(each):
                listener.wrote(path)  # or each build would be taken for a save
        await in_thread(self._records.note_attempt, build)
        result = await self._executor.run(replace(job, step="build", build=build), listener)
        if not result.errors:
            await self._note(builds, build)
        return result

    async def _note(self, builds: SuiteBuilds, build: Build) -> None:
        record = await in_thread(self._records.get, build)
        outputs = {*builds.outputs_of(build), *(record.outputs if record else ())}
        sources = await self._sources_of(builds, build)
        await in_thread(self._records.note_built, build, sources, outputs)

    async def _is_stale(self, builds: SuiteBuilds, build: Build) -> bool:
        sources = await self._sources_of(builds, build)
        return not await in_thread(self._records.is_current, build, sources)

    async def _sources_of(self, builds: SuiteBuilds, build: Build) -> dict[str, str]:
        if build.key not in self._sources:
            self._sources[build.key] = await in_thread(builds.sources_of, build, self._digests)
        return self._sources[build.key]

    async def _is_left_to_user(self, builds: SuiteBuilds, build: Build) -> bool:
        """Mouse makes no first build. It does replace what its own failed build has removed."""
        if not builds.is_missing(build):
            return False
        record = await in_thread(self._records.get, build)
        return record is None or record.sources is not None

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        while True:
            with self._records.lock() as is_held:
                if is_held:
                    yield
                    return
            await asyncio.sleep(_LOCK_RETRY_S)
