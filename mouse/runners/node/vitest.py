"""The Vitest adapter."""

import re
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.foreground import (
    ForegroundJob,
    Purpose,
)
from mouse.model.jobs import Job
from mouse.runners.node.arguments import Arguments, name_pattern, names_of, without_options
from mouse.runners.node.configurable import ConfigurableRunner
from mouse.runners.node.runner import NODE_PROBES, inspecting
from mouse.runners.node.tool import Tool
from mouse.runners.node.warm import WarmProcess
from mouse.runners.protocol import RunnerContext

_OLDEST = (1, 6)
_UPDATES_NONE = (4, 1)  # the first that takes `--update=none`
_VALUED = """
    -c --config -r --root --dir --environment --mode --pool --project --exclude --reporter --shard
    --outputFile -t --testNamePattern --testTimeout --hookTimeout --teardownTimeout --bail --retry
    --maxWorkers --minWorkers --maxConcurrency --slowTestThreshold --workspace --configLoader
    --execArgv --vmMemoryLimit --tagsFilter --attachmentsDir --test-timeout --hook-timeout
    --max-workers --min-workers --max-concurrency --config-loader
"""
# Such as --sequence.seed, which take a value unless they are switches.
_DOTTED = re.compile(
    r"--[\w.]+\.(checker|count|delay|exclude|hooks|include|max\w+|min\w+|name|provider|seed"
    r"|setupFiles|timeout|interval|tsconfig)"
)
# A rerun by hand keeps every option but those that choose files, watch, or write.
_NOT_FOR_RERUNS = re.compile(
    r"-[uw]|--(api|bail|changed|coverage|open|outputFile|reporter|run|shard|standalone|ui|update"
    r"|watch)(\..+)?"
)


class VitestRunner(ConfigurableRunner):
    seed_option = "--sequence.seed"
    tool = Tool(
        name="vitest",
        package="vitest",
        program="vitest",
        config=r"vitest([.-][\w.-]+)?\.(config|workspace|projects)(\.[\w-]+)?\.([cm]?[jt]s|json)",
        patterns=("**/*.@(spec|test).?([mc])[jt]s?(x)",),
        empty_flags=("--passWithNoTests",),
    )

    def __init__(self, context: RunnerContext) -> None:
        super().__init__(context)
        self.warm = WarmProcess(self, lambda: self._probe("vitest-warm.cjs"))

    def arguments(self, job: Job, scratch: Path) -> list[str]:
        return self._probe("vitest.cjs")

    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        words = self.own_arguments()
        valued = " ".join([_VALUED, *filter(_DOTTED.fullmatch, words)])
        options, paths = Arguments.of(words, valued=valued)
        kept = [
            option
            for before, option in zip(["", *options], options, strict=False)
            if not _NOT_FOR_RERUNS.fullmatch(name := option.partition("=")[0])
            and not (names and {before, name} & {"-t", "--testNamePattern"})
        ]
        named = [f"--testNamePattern={name_pattern(names)}"] if names else []
        filters = [path for path in paths if path not in ("run", "watch", "dev")]
        return ["run", *(files or filters), *kept, *named]

    def foreground_arguments(self, job: ForegroundJob, chosen: list[str]) -> list[str]:
        flags = ["--coverage.enabled=false", *inspecting(job)]
        if job.purpose is Purpose.UPDATE_SNAPSHOTS:
            flags.append("--update")
        elif self._version() >= _UPDATES_NONE and "-u" not in job.arguments:
            flags.append("--update=none")
        flags += job.flags(Purpose.SHOW_OUTPUT, "--silent=false", "--reporter=verbose")
        flags += job.flags(Purpose.DEBUG, "--no-file-parallelism", "--testTimeout=0")
        flags = job.unless_given(*flags)
        kept = without_options(chosen, flags=names_of([*flags, *job.arguments]))
        return [self.program(), *kept, *flags, *job.arguments]

    def foreground_variables(self, job: ForegroundJob) -> dict[str, str]:
        """Older versions leave a new snapshot unwritten only in CI."""
        is_guarded = job.purpose is Purpose.UPDATE_SNAPSHOTS or self._version() >= _UPDATES_NONE
        return {} if is_guarded else {"CI": "1"}

    def _version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.package().version)[:2]))

    def _probe(self, name: str) -> list[str]:
        package = self.package()
        if self._version() < _OLDEST:
            raise MouseError(
                f"Vitest {package.version} is too old for Mouse to follow",
                hint='upgrade to 1.6 or later, or give the suite `runner = "command"`',
            )
        return [
            str(NODE_PROBES / name),
            str(package.folder),
            str(self.cache),
            *self.own_arguments(),
        ]


VITEST = VitestRunner.tool.kind(VitestRunner)._replace(records=True)
