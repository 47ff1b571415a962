"""Runs one suite's tests on builds that are current, or says which are not."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from mouse.engine.execution.build import Builds, error_texts
from mouse.engine.planning.plan import SuitePlan
from mouse.engine.workspace.builds import SuiteBuilds
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.builds import Build
from mouse.model.jobs import Job
from mouse.model.outcomes import MissingBuild, RunResult
from mouse.present.phrases import listed
from mouse.runners.conventions import says_build_is_missing
from mouse.runners.protocol import Listener

Test = Callable[[Listener], Awaitable[RunResult]]

_MOST_COMPARED = 50  # test files, in search of a quick one


class SuiteBuild:
    def __init__(
        self, builds: Builds, runtime: SuiteRuntime, plan: SuitePlan, job: Callable[[], Job]
    ) -> None:
        self._builds = builds
        self._runtime = runtime
        self._plan = plan
        self._job = job
        self._known = runtime.builds
        self._packages: dict[str, RunResult] = {}
        self._has_run_command = False
        self.was_needed = False  # the suite's `build_command`
        self.awaited: list[str] = []  # outputs that the user has been asked to build

    @property
    def has_built(self) -> bool:
        """So that no result from before this run may be taken over."""
        return self._has_run_command or bool(self._packages)

    async def make_packages(self, listener: Listener) -> None:
        """Before any suite's tests start, since they may load what a build replaces."""
        await self._make_packages(self._known, listener, with_own=bool(self._plan.builds))

    async def around(self, test: Test, listener: Listener) -> RunResult:
        """The tests can show that they need a build, and then run again."""
        if not self._known.suite.runs_tests:  # its task runner builds whatever it needs
            for build in self._known.suite.builds.in_order:
                for path in self._known.places_of(build):
                    listener.wrote(path)
        result = await self._with_command(test, listener)
        seen, made = self._known.after(result.observations), set(self._packages)
        if not result.errors:
            lacks_one = any(map(says_build_is_missing, error_texts(result)))
            own = [b for b in seen.suite.builds.in_order if b.key == seen.suite.builds.own]
            with_own = bool(self._plan.builds) or (lacks_one and any(map(seen.is_missing, own)))
            await self._make_packages(seen, listener, with_own=with_own)
        if self._packages.keys() - made:
            result = await self._with_command(test, listener)
            seen = seen.after(result.observations)
        await self._builds.packages.note_outputs(seen)
        if self._has_run_command and result.build_status != "fail" and self._job().is_full:
            await self._builds.note_made(seen)
        self._explain_missing(seen, result)
        return result

    async def check_extensions(self, result: RunResult) -> None:
        """After the tests, whose own command or import hook may rebuild them."""
        seen = self._known.after(result.observations)
        if result.build_status != "fail" and (error := await self._builds.stale_extension(seen)):
            result.errors.append(error)
            self.awaited += [path for build in seen.extensions for path in build.outputs]

    async def shortest_check(self) -> Job | None:
        """If an extension is stale: one file that loads it, to show whether that rebuilds it."""
        runtime, job = self._runtime, self._job()
        if not (self._plan.in_background and await self._builds.stale_extension(self._known)):
            return None
        index = runtime.index
        outputs = (path for build in self._known.extensions for path in build.outputs)
        users = {f for p in outputs for f in (*index.readers.get(p, ()), *index.loaders.get(p, ()))}
        files = sorted((users & index.test_files) or index.test_files)
        quickest = min(files[:_MOST_COMPARED], key=lambda f: runtime.estimate([f])[1], default=None)
        if not quickest or runtime.runs_whole or runtime.builds_on_save:
            return None
        return replace(job, files=(quickest,), tests=None, reused=frozenset())

    async def _make_packages(
        self, builds: SuiteBuilds, listener: Listener, *, with_own: bool
    ) -> None:
        if self._plan.builds is not False and builds.suite.builds.in_order:
            is_full = bool(self._plan.builds) or self._plan.is_audit
            self._packages |= await self._builds.packages.make(
                builds, self._job(), listener, with_own=with_own, is_full=is_full
            )

    async def _with_command(self, test: Test, listener: Listener) -> RunResult:
        runtime, plan, builds = self._runtime, self._plan, self._builds
        if failed := [each for each in self._packages.values() if each.errors]:
            return failed[0]
        may_build = bool(runtime.suite.build_command) and plan.builds is not False
        builds_first = may_build and (
            plan.builds
            or runtime.builds_on_save
            or (bool(self._known.configured) and plan.is_audit)
            or await builds.is_configured_stale(self._known)
        )
        result = await (self._build_and_test(test, listener) if builds_first else test(listener))
        self.was_needed = may_build and builds.were_needed(result, listener)
        if self.was_needed and not builds_first:
            result = await self._build_and_test(test, listener)
            builds.were_needed(result, listener)
        return _after(result, list(self._packages.values()))

    async def _build_and_test(self, test: Test, listener: Listener) -> RunResult:
        built = await self._builds.make(self._runtime, self._job(), listener)
        if built.errors:
            return built
        self._has_run_command = True
        return _after(await test(listener), [built])

    def _explain_missing(self, seen: SuiteBuilds, result: RunResult) -> None:
        infos = [outcome.error_info for outcome in result.outcomes if outcome.error_info]
        keys = {*seen.suite.builds.declared, *(build.key for build in seen.packages)}
        missing = list(filter(seen.is_missing, seen.with_needs(keys))) if infos else []
        names = [build.imported_as for build in missing]
        for info in infos if missing else ():
            # A plain command's message has only the end of its output.
            has_output = info.ending == "crashed" or self._runtime.kind.runs_whole
            if says_build_is_missing(f"{info.message}\n{info.output * has_output}", names):
                info.missing_build = MissingBuild(
                    name=listed([build.name for build in missing]), command=_in_turn(missing)
                )
        self.awaited += [path for build in missing for path in seen.outputs_of(build)]


def _after(result: RunResult, builds: list[RunResult]) -> RunResult:
    result.duration_ms += sum(each.duration_ms for each in builds)
    if builds and result.build_status == "skipped":
        result.build_status = "pass"
    return result


def _in_turn(builds: list[Build]) -> str:
    is_alone = len(builds) == 1
    return " && ".join(b.typed if is_alone or b.runs_in == "." else f"({b.typed})" for b in builds)
