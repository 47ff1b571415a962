"""Runs a build's test tasks through Gradle.

Its daemon is used as the project's settings say, and is shared with the user's own builds. When
the client is killed, the daemon cancels the build and ends the tests' JVMs.
"""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.foreground import (
    ForegroundJob,
    Purpose,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.model.units import Unit
from mouse.project.paths import is_under
from mouse.runners.jvm import jacoco
from mouse.runners.jvm.gradle_reader import GradleReader
from mouse.runners.jvm.runner import JUNIT_SEED, PROBES, BuildRunner, Narrowing, methods_of
from mouse.runners.jvm.sources import Method
from mouse.runners.protocol import Listener, RunnerContext
from mouse.runners.tool import Invocation

_CONFIG = re.compile(
    r"\.gradle(\.kts)?$|\.lockfile$|\.versions\.toml$"
    r"|(^|/)(gradle\.properties$|gradlew$|lombok\.config$|buildSrc/|gradle/wrapper/)"
)
_OPTIONS = (
    "--continue",
    "--console=plain",
    "-Dorg.gradle.configuration-cache=false",  # a stored configuration has no listeners
)
_REPORT = "jacocoTestReport"
_VALUED = """-D --system-prop -P --project-prop -p --project-dir -I --init-script -g
    --gradle-user-home -x --exclude-task -b --build-file -c --settings-file --include-build
    --max-workers --console --warning-mode --project-cache-dir --priority"""
_OF_A_TASK = re.compile(r"--(tests|rerun|debug-jvm|(no-)?(test-dry-run|fail-fast))(=.*)?")
_TEST_TASK = re.compile(r"(.*:)?(test|[a-z]\w*Test)")


class GradleRunner(BuildRunner):
    tool, wrapper = "gradle", "gradlew"
    debug_flag = "--debug-jvm"
    hint = "install Gradle (`sdk install gradle`), or add its wrapper to the project"
    user_settings = (".gradle/gradle.properties", ".gradle/init.gradle", ".gradle/init.d")
    overridden = (
        "--fail-fast",
        "-t",
        "--continuous",
        "--configuration-cache",
        "--no-continue",
        "--scan",
    )

    def __init__(self, context: RunnerContext) -> None:
        super().__init__(context)
        self._failed_in: dict[str, str] = {}

    def is_config(self, path: str) -> bool:
        return bool(_CONFIG.search(path))

    def units(self) -> Sequence[Unit]:
        """As of the last build. Whatever could change them is config, and runs everything."""
        units = self._bare_units()
        tests = self.sources().tests if units else []
        return [
            replace(unit, test_files=[path for path in tests if is_under(path, unit.folder)])
            for unit in units
        ]

    async def run(self, job: Job, listener: Listener) -> RunResult:
        # A daemon would keep a low priority for good, and for the user's own builds too.
        return await super().run(replace(job, low_priority=False), listener)

    def invocation(self, job: Job) -> Invocation:
        launcher, sources = self.launcher(), self._run_sources
        narrowing, exchange = Narrowing.of(job, sources), self.exchange()
        patterns = [_pattern(method) for method in narrowing.only]
        if job.filter and not patterns:
            patterns = [job.filter if "*" in job.filter else f"*{job.filter.replace('#', '.')}*"]
        probe, seed = self._probe, self.junit_seed(job, sources)
        properties = {"mouse.stop": job.stop_file, JUNIT_SEED: seed}
        request = {
            "full": job.is_full,
            "probe": probe and str(probe),
            "system": {name: str(value) for name, value in properties.items() if value},
            "events": str(exchange / "events"),
            "excluded": narrowing.excluded,
            "only": [method.owner.partition("$")[0] for method in narrowing.only],
            "patterns": patterns,
            "done": [_pattern(method) for method in narrowing.done],
        }
        (exchange / "job").write_text(json.dumps(request))
        reader = GradleReader(
            job,
            sources,
            self.folder,
            exchange / "events",
            modules=self._modules,
            failed_in=self._failed_in,
        )
        reader.seed = seed
        command = [*launcher, *_OPTIONS, "-I", str(PROBES / "mouse.gradle"), *self.arguments]
        return Invocation(command, reader, {"MOUSE_GRADLE_JOB": str(exchange / "job")})

    def foreground_flags(self, job: ForegroundJob) -> list[str]:
        """Gradle would skip tests that it takes to be up to date."""
        script = f"--init-script={PROBES / 'foreground.gradle'}"
        return [script, *_OPTIONS, *job.flags(Purpose.SHOW_OUTPUT, "-Dmouse.output")]

    def selecting(self, tests: Sequence[Target]) -> list[str]:
        """A filter fails in a module where it matches nothing, so each module has its own."""
        words = self.arguments
        task = next((w for w in words if _TEST_TASK.fullmatch(w)), "test").rpartition(":")[2]
        names = {unit.folder: unit.name for unit in self._bare_units()}
        filters: dict[str, list[str]] = {}
        for test in tests:
            module = names.get("".join(test.file.partition("src/")[:2]).rstrip("/"))
            path = f"{module.rstrip(':')}:{task}" if module and len(names) > 1 else task
            path = self._failed_in.get(test.file, path)
            [method] = methods_of([test], self.sources())
            filters.setdefault(path, []).extend(("--tests", _pattern(method)))
        return [*self._flags, *(word for path, own in filters.items() for word in (path, *own))]

    def coverage(self, folder: Path) -> Measurement:
        """The project's plug-in counts in every run of the tests, so only its report is left to make."""
        script = str(PROBES / "coverage.gradle")
        command = [*self.launcher(), *_OPTIONS, "-I", script, *self._flags, _REPORT]
        answer = self.ask(*command, MOUSE_GRADLE_COVERAGE=str(folder))
        if f"'{_REPORT}' not found" in answer.stderr:
            raise MouseError(
                "the build does not have JaCoCo",
                hint='add `id("jacoco")` to its `plugins`',
                code="command_not_found",
            )
        if answer.returncode:
            said = self.context.mask(answer.stderr).partition("* What went wrong:\n")[2]
            raise jacoco.no_report(answer, " ".join(said.partition("\n\n")[0].split()))
        root = os.path.realpath(self.context.root)
        reports = [
            (os.path.relpath(os.path.realpath(file.with_name("module").read_text()), root), file)
            for file in folder.glob("*/jacoco.xml")
        ]
        if not reports:
            hint = f"have `{_REPORT}` read the counts of the suite's test task"
            raise MouseError("JaCoCo's agent counted nothing", hint=hint)
        return jacoco.measurement_in(reports, self.sources())

    def _bare_units(self) -> list[Unit]:
        """Without their test files, which it takes a walk to find."""
        try:
            modules = json.loads(self._modules.read_text())
        except (OSError, ValueError):
            return []
        root, units = os.path.realpath(self.context.root), []
        for module in modules:
            home = os.path.realpath(f"{module['folder']}/src")
            if not all(is_under(os.path.realpath(each), home) for each in module["sources"]):
                return []
            home = os.path.relpath(home, root)
            units.append(Unit(name=module["name"], folder=home, test_files=(), uses=module["uses"]))
        return units

    @property
    def _flags(self) -> list[str]:
        """The command's options, without its tasks and theirs."""
        words = self.arguments
        return [
            word
            for before, word in zip(["", *words], words, strict=False)
            if before in _VALUED.split()
            or (word.startswith("-") and not _OF_A_TASK.fullmatch(word))
        ]

    @property
    def _modules(self) -> Path:
        return self.context.scratch / "modules.json"


def _pattern(method: Method) -> str:
    return ".".join(filter(None, method))
