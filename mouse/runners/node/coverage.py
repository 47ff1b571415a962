"""Coverage for runners that have none of their own: by the project's c8 or nyc, or by Node."""

import subprocess
from abc import ABC
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, NamedTuple

from mouse.model.coverage import Measurement, merged
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.project.subprocesses import capture_text
from mouse.runners.formats.coverage import best_of, text_of
from mouse.runners.node import manifest
from mouse.runners.node.arguments import without_options
from mouse.runners.node.invocation import Invocation
from mouse.runners.node.manifest import Manifest
from mouse.runners.node.process import ProcessSpec
from mouse.runners.node.runner import NODE_PROBES, NodeRunner
from mouse.runners.node.scripts import invocations

_TOOLS = ("c8", "nyc")
_OUTPUTS = "-r --reporter -o --reports-dir --report-dir -t --temp-dir --temp-directory --cache-dir"
_DROPPED = "-- --clean -s --silent --check-coverage"
_TIMEOUT_S = 600


class _Wrapper(NamedTuple):
    name: str
    options: list[str]


def report_in(folder: Path, runner: NodeRunner, last_words: str = "") -> Measurement:
    """What the runner's probe, or a tool, has left for Mouse."""
    if (missing := folder / "missing").exists():
        raise manifest.not_installed(runner.folder, missing.read_text())
    reports = [*folder.glob("report/coverage-final.json"), *folder.glob("lcov.info")]
    if found := best_of({file.name: text_of(file) for file in reports}):
        return merged(item for each in found for item in each.items())
    raise MouseError(
        f"{runner.tool.name} left no coverage report" + (f" ({last_words})" if last_words else ""),
        hint="check that coverage works by hand, or set the suite's `coverage_command`",
        code="parse",
    )


class MeasuredFromOutside(NodeRunner, ABC):
    coverage_flag: ClassVar[str] = ""

    def node_coverage_options(self) -> list[str]:
        """The project's own, for when Node sums up."""
        return []

    def spec_for(
        self, arguments: list[str], job: Job, scratch: Path, extra: Mapping[str, str] = {}
    ) -> ProcessSpec:
        # The command's own tool has been told where to count.
        if job.coverage and not (self.start and self.invocation().wrapper):
            wrapper, counts = self._wrapper(), job.coverage / "counts"
            if not wrapper or wrapper.name != "nyc":
                extra = {**extra, "NODE_V8_COVERAGE": str(counts)}
            elif nyc := manifest.installed(self.folder, "nyc"):
                options = [
                    *(*wrapper.options, "--silent", "--no-clean", "--no-check-coverage"),
                    *(f"--temp-dir={counts}", f"--cache-dir={self.context.scratch / 'nyc'}"),
                ]
                inner = [self.node(), *self.node_options(), *arguments]
                relay = str(NODE_PROBES / "wrapped.cjs")
                arguments = [relay, str(nyc.program("nyc")), *options, *inner]
        return super().spec_for(arguments, job, scratch, extra)

    def coverage(self, folder: Path) -> Measurement:
        counts = folder / "counts"
        if wrapper := self._wrapper():
            if not (package := manifest.installed(self.folder, wrapper.name)):
                raise manifest.not_installed(self.folder, wrapper.name)
            arguments = [
                *(str(package.program(wrapper.name)), "report", *wrapper.options),
                *(f"--temp-directory={counts}", f"--report-dir={folder / 'report'}"),
                "--reporter=json",
            ]
        else:
            arguments = [
                *("--test", "--experimental-test-coverage", *self.node_coverage_options()),
                *("--test-reporter=lcov", f"--test-reporter-destination={folder / 'lcov.info'}"),
                str(NODE_PROBES / "hand_over_counts.cjs"),
            ]
        return report_in(folder, self, self._sum_up(arguments, counts))

    def _sum_up(self, arguments: list[str], counts: Path) -> str:
        """Returns its last error message. Its exit code is no guide, since it has thresholds too."""
        try:
            answer = capture_text(
                [self.node(), *arguments],
                cwd=self.folder,
                variables=self.variables() | {"MOUSE_COUNTS": str(counts)},
                timeout_s=_TIMEOUT_S,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        lines = self.context.mask(answer.stderr).splitlines()
        return next((line for line in lines if "rror" in line), "")[:300]

    def _wrapper(self) -> _Wrapper | None:
        """As the suite's command has it, else any script, else the list of dependencies."""
        package, own = Manifest(self.folder), self.invocation()
        scripts = package.table("scripts")
        scripted = (each for script in scripts.values() for each in invocations(script, scripts))
        for each in [own, *(each for each in scripted if each.runner == own.runner)]:
            if each.wrapper:
                return _Wrapper(each.wrapper[0], self._options_of(each))
            if self.coverage_flag in each.words:
                return None
        return next((_Wrapper(name, []) for name in _TOOLS if name in package.dependencies), None)

    def _options_of(self, invocation: Invocation) -> list[str]:
        words = Invocation(runner="", program="", words=invocation.wrapper[1:])
        options = words.arguments(self.folder, self.variables())
        return without_options(options, flags=_DROPPED, valued=_OUTPUTS)
