"""Runs `go test`, and asks `go list` what depends on what."""

import os
import random
import re
import shlex
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.foreground import (
    ForegroundJob,
    Process,
    Purpose,
    require_no_update,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import SESSION, Observations, RunResult, Target, Usage
from mouse.model.units import Unit
from mouse.project.paths import folder_of, is_under
from mouse.project.threads import in_thread
from mouse.runners.formats.places import Places
from mouse.runners.gate import SHELL, Gate, accept_exit_code, restoring
from mouse.runners.go import modules, races
from mouse.runners.go.cgo import rebuilding_flags
from mouse.runners.go.command import GoCommand, flag_changes
from mouse.runners.go.compiling import compile_errors
from mouse.runners.go.coverage import PROFILE, measurement_in
from mouse.runners.go.debugging import delve_arguments
from mouse.runners.go.errors import errors_in, is_data_race
from mouse.runners.go.packages import FILE_FIELDS, GRAPH_FIELDS, Package, units_of
from mouse.runners.go.plan import (
    name_of,
    pattern_for,
    ran_in_part,
    shares_of,
    top_level_key,
    wrapper,
)
from mouse.runners.go.reader import GoReader
from mouse.runners.go.toolchain import OFFLINE, Toolchain
from mouse.runners.go.verbose import quiet_overlay
from mouse.runners.protocol import Environment, Listener, Reference, RunnerContext
from mouse.runners.tool import Invocation, ToolRunner

_DEFAULT = "go test ./..."
_CONFIG = re.compile(r"(^|/)(go\.(mod|sum|work|work\.sum)|vendor/modules\.txt)$")
_FILES = "-find", f"-json={FILE_FIELDS}"
_GRAPH = "-deps", "-test", f"-json={GRAPH_FIELDS}"
_WRAPPER = "MOUSE_GO_EXEC"
_FOR_RACES = {"race": "", "vet": "off", "timeout": "0"}


class _Listing(NamedTuple):
    """What a run asks go before it starts."""

    packages: Sequence[Package] = ()
    problem: str = ""
    rebuilding_flags: Sequence[str] = ()
    shuffles: bool = False
    adds_race: bool = False


class GoRunner(ToolRunner):
    def __init__(self, context: RunnerContext) -> None:
        command = GoCommand.of(context.suite.command or _DEFAULT)
        if not command:
            raise MouseError(
                f"`{context.mask(context.suite.command or '')}` is no plain `go test`",
                hint='set `runner = "command"` to run it as it is',
            )
        self._command = command
        self._toolchain = Toolchain(context, command)
        super().__init__(self._toolchain.context)
        self._listing = _Listing()
        self._race_packages: list[Package] | None = None  # while the race detector runs
        self._readers: list[GoReader] = []
        self._aborted: set[str] = set()  # top-level tests that may have subtests left to start
        self._raced: set[str] = set()  # tests that only `-race` has made fail

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        directory = self.context.suite.directory
        if not (path.endswith("_test.go") and is_under(path, directory)):
            return False
        inside = Path(path).relative_to(directory)
        return not (
            any(map(modules.is_passed_over, inside.parts))
            or any((self.folder / each / "go.mod").exists() for each in inside.parents[:-1])
        )

    def is_config(self, path: str) -> bool:
        return bool(_CONFIG.search(path))

    def reference(self) -> Reference:
        return Reference(self.context.suite.command or _DEFAULT)

    def environment(self) -> Environment:
        facts, root = self._toolchain.facts.refresh(), os.path.realpath(self.context.root)
        fingerprint_paths = [self._toolchain.go, f"{facts['GOROOT']}/VERSION", facts["GOENV"]]
        fingerprint_paths += modules.outside_sources((facts["GOMOD"], facts["GOWORK"]), root)
        options = self._command.options(**{"race": ""} if self._adds_race(facts) else {})
        typed = self._typed(options, self._command.packages)
        return Environment(
            typed, [*filter(os.path.isabs, fingerprint_paths)], {"go": facts["GOVERSION"]}
        )

    def forget(self, paths: Iterable[str]) -> None:
        if any(map(self.is_config, paths)):
            self._toolchain.facts.clear()

    def units(self) -> Sequence[Unit]:
        return units_of(self._toolchain.packages(*_GRAPH)[0])

    async def run(self, job: Job, listener: Listener) -> RunResult:
        self._listing = await in_thread(self._list)
        if problem := self._listing.problem:
            errors = errors_in(self.context.mask(problem), Places(self.context.root, self.folder))
            is_broken = errors[0].type == "build_failure"
            result = RunResult(errors=errors, build_status="fail" if is_broken else "skipped")
        else:
            result = await self._compile_and_test(job, listener)
        looked_for = Usage(reads=modules.module_files(self.context.suite.directory))
        result.observations.add(Observations(usage={SESSION: looked_for}))
        # Where suites are detected, each nested module is one.
        if self.context.suite.command and not job.is_likely:
            result.omissions += await in_thread(
                modules.modules_left_out, self.folder, self.context.root, self._listing.packages
            )
        return result

    def invocation(self, job: Job) -> Invocation:
        command, toolchain, flags = self._command, self._toolchain, self._toolchain.flags()
        listed = self._listing.packages if self._race_packages is None else self._race_packages
        shares = shares_of(job, listed, run=flags.get("run", ""), skip=flags.get("skip", ""))
        logs = self.context.scratch / "go"
        shutil.rmtree(logs, ignore_errors=True)
        logs.mkdir(parents=True)
        gate = Gate(logs, job.stop_file)
        reader = GoReader(job, shares, self.context.root, self.folder, logs, gate)
        self._readers.append(reader)
        if not shares:
            return Invocation(["/bin/sh", "-c", ":"], reader)
        restored = restoring({name: toolchain.given.get(name) for name in (*OFFLINE, _WRAPPER)})
        script = wrapper(shares, logs, f"{gate.entry}\n{restored}", toolchain.launcher())
        (logs / "exec").write_bytes(os.fsencode(script))
        changes = flag_changes(flags, job, logs) | toolchain.copy_module_file(logs)
        changes |= {"coverprofile": str(job.coverage / PROFILE)} if job.coverage else {}
        changes |= {} if self._race_packages is None else _FOR_RACES
        if flags.keys().isdisjoint(("v", "json", "overlay")):
            changes |= quiet_overlay((share.package for share in shares), logs)
        if job.is_likely and "race" in flags and not any(p.has_files_without_race for p in listed):
            changes["race"] = "false"
        changes["exec"] = shlex.join([*SHELL, "-c", f'. "${_WRAPPER}"', "sh"])
        is_whole = len(shares) == len(listed)
        packages = command.packages if is_whole else [share.package.name for share in shares]
        options = _around([*self._listing.rebuilding_flags, *command.options(**changes)], packages)
        arguments = gate.around([toolchain.go, "test", *options, *command.passed_on])
        return Invocation(arguments, reader, {_WRAPPER: str(logs / "exec")})

    def coverage(self, folder: Path) -> Measurement:
        if not (folder / PROFILE).exists():
            hint = "check that `go test -cover` works by hand"
            raise MouseError("go left no coverage profile", hint=hint, code="parse")
        packages = self._listing.packages
        if "coverpkg" in self._toolchain.flags():
            packages = [*packages, *self._toolchain.packages(*_GRAPH)[0]]
        return measurement_in(os.fsdecode((folder / PROFILE).read_bytes()), packages)

    def rerun_command(self, tests: Sequence[Target]) -> str:
        return self._rerun_command(tests, {})

    def seeded_rerun_command(self, tests: Sequence[Target], seed: int) -> str:
        return self._rerun_command(tests, {"shuffle": str(seed)})

    def foreground(self, job: ForegroundJob) -> list[Process]:
        require_no_update(job, "Go")
        toolchain, scratch = self._toolchain, self.context.scratch
        flags = toolchain.flags()
        changes = flag_changes(flags, Job(), scratch) | toolchain.copy_module_file(scratch)
        changes |= {"json": None} | ({"v": ""} if job.purpose is Purpose.SHOW_OUTPUT else {})
        changes |= {"race": ""} if self._adds_race(toolchain.facts.get()) else {}
        commands = []
        for packages, run in self._by_package(job.tests) or [(self._command.packages, {})]:
            if job.purpose is Purpose.DEBUG:
                commands.append(delve_arguments(toolchain, self._command, job, packages, run))
            else:
                options = _around(self._command.options(**changes | run), packages)
                words = [*options, *job.arguments, *self._command.passed_on]
                commands.append([toolchain.go, "test", *words])
        return [Process(words, self.folder, self.context.variables) for words in commands]

    def _rerun_command(self, tests: Sequence[Target], changes: dict[str, str]) -> str:
        changes |= {"race": ""} if any(test.key in self._raced for test in tests) else {}
        changes["count"] = self._toolchain.flags_to_show().get("count", "1")
        commands = (
            self._typed(self._command.options(**changes | run), packages)
            for packages, run in self._by_package(tests)
        )
        return self.context.from_the_root(" && ".join(commands))

    def _by_package(self, tests: Sequence[Target]) -> list[tuple[list[str], dict[str, str]]]:
        """Each package of the tests, with the flag that chooses among its own."""
        names = defaultdict(list)
        for test in tests:
            folder = os.path.relpath(folder_of(test.file), self.context.suite.directory)
            names[folder if folder == "." else f"./{folder}"].append(name_of(test))
        return [
            ([folder], {"run": pattern_for(each)} if all(each) else {})
            for folder, each in names.items()
        ]

    def _adds_race(self, facts: dict[str, str]) -> bool:
        """A command that the user wrote says for itself whether it wants `-race`."""
        path = self._toolchain.given.get("PATH")
        return not self.context.suite.command and races.can_detect_races(facts, path)

    def _list(self) -> _Listing:
        packages, problem = self._toolchain.packages(*_FILES)
        flags = self._toolchain.flags()
        return _Listing(
            packages,
            problem,
            rebuilding_flags=() if "gcflags" in flags else rebuilding_flags(packages, self.folder),
            shuffles=flags.get("shuffle") == "on",
            adds_race=self._adds_race(self._toolchain.facts.get()),
        )

    async def _compile_and_test(self, job: Job, listener: Listener) -> RunResult:
        """A likely run compiles the rest last, so that its first failure does not wait."""
        began_at, is_a_verdict = time.monotonic(), not job.is_likely and job.tests is None
        if is_a_verdict and (unbuilt := await self._build_failure(job)):
            return unbuilt
        result = await self._test(job, listener)
        result.duration_ms = (time.monotonic() - began_at) * 1000
        has_failed = result.errors or any(outcome.failed for outcome in result.outcomes)
        if job.is_likely and not has_failed:
            return await self._build_failure(job) or result
        return result

    async def _build_failure(self, job: Job) -> RunResult | None:
        packages, flags = self._listing.packages, self._listing.rebuilding_flags
        if not (errors := await compile_errors(self._toolchain, self._command, job, flags)):
            return None
        # The fix may be to a source that git ignores.
        sources = Usage(modules={file for package in packages for file in package.sources})
        seen = Observations(usage={SESSION: sources})
        return RunResult(errors=errors, exit_code=1, build_status="fail", observations=seen)

    async def _test(self, job: Job, listener: Listener) -> RunResult:
        if self._listing.shuffles:
            job = replace(job, seed=job.seed or random.randrange(1, 1 << 31))
        else:
            job = replace(job, seed=None)
        # Subtests that never started can only be reached by running their parent again.
        repeated = {key for key in job.skip_tests if top_level_key(key) in self._aborted}
        job, self._readers = replace(job, skip_tests=job.skip_tests - repeated), []
        result = await super().run(job, listener)
        accept_exit_code(result, self._readers[0])
        aborted = {key for reader in self._readers for key in reader.aborted}
        self._aborted = aborted if job.is_full and not repeated else self._aborted | aborted
        result.stopped_early |= bool(aborted) and not result.failures_ignored
        if self._listing.adds_race and result.complete and not (job.is_likely or result.errors):
            await self._look_for_races(job, result, listener)
        result.outcomes = [
            o
            for o in result.outcomes
            if o.failed or not (o.key in repeated or ran_in_part(job, o.key))
        ]
        self._raced -= {outcome.key for outcome in result.outcomes if outcome.failed}
        self._raced |= {outcome.key for outcome in result.outcomes if is_data_race(outcome)}
        return result

    async def _look_for_races(self, job: Job, result: RunResult, listener: Listener) -> None:
        try:
            self._race_packages, _ = await in_thread(self._toolchain.packages, "-race", *_FILES)
            raced = await super().run(races.race_job(job, result), races.race_listener(listener))
        finally:
            self._race_packages = None
        races.add_races(result, raced)

    def _typed(self, options: list[str], packages: list[str]) -> str:
        words = ["test", *_around(options, packages), *self._command.passed_on]
        return self.context.mask(self._command.plain.typed(*words))


def _around(options: list[str], packages: list[str]) -> list[str]:
    """Packages cannot follow a flag that go does not know, such as the tests' own."""
    return [*options, *packages] if options in ([], ["-race"]) else [*packages, *options]
