"""The Jest adapter."""

import re
from pathlib import Path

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

_VALUED = """
    -c --config --cacheDirectory --changedSince --collectCoverageFrom --coverageDirectory
    --coverageProvider --coverageThreshold --env --filter --globals --globalSetup --globalTeardown
    --haste --maxConcurrency -w --maxWorkers --moduleNameMapper --notifyMode --openHandlesTimeout
    --outputFile --preset --prettierPath --resolver --rootDir --runner --seed --shard
    --testEnvironment --testEnvironmentOptions --testFailureExitCode -t --testNamePattern
    --testResultsProcessor --testRunner --testSequencer --testTimeout --timers --transform
    --workerGracefulExitTimeout --workerIdleMemoryLimit
"""
_LISTED = """
    --coveragePathIgnorePatterns --coverageReporters --ignoreProjects --moduleDirectories
    --moduleFileExtensions --modulePathIgnorePatterns --modulePaths --projects --reporters --roots
    --selectProjects --setupFiles --setupFilesAfterEnv --snapshotSerializers --testMatch
    --testPathIgnorePatterns --testPathPattern --testPathPatterns --testRegex
    --transformIgnorePatterns --unmockedModulePathPatterns --watchPathIgnorePatterns
"""
# A rerun by hand keeps every option but those that choose files, watch, or write.
_NOT_FOR_RERUNS = re.compile(
    r"-[bfou]|--(bail|changed\w+|collectCoverage\w*|coverage\w*|findRelatedTests|json|lastCommit"
    r"|only\w+|outputFile|reporters|runTestsByPath|shard|testPathPatterns?|testResultsProcessor"
    r"|updateSnapshot|watch|watchAll)"
)
_A_DAY_MS = 86_400_000
_SNAPSHOT = re.compile(r"(.*/)?__snapshots__/([^/]+)\.snap")


class JestRunner(ConfigurableRunner):
    seed_option = "--seed"
    tool = Tool(
        name="jest",
        package="jest",
        program="jest",
        config=r"jest([.-][\w.-]+)?\.config\.([cm]?[jt]s|json)|jest\.config\..+|jest-preset\.\w+",
        patterns=("**/__tests__/**/*.?([mc])[jt]s?(x)", "**/?(*.)@(spec|test).?([mc])[jt]s?(x)"),
        manifest_key="jest",
        empty_flags=("--passWithNoTests",),
    )

    def __init__(self, context: RunnerContext) -> None:
        super().__init__(context)
        self.warm = WarmProcess(self, lambda: self._probe("jest-warm.cjs"))

    def arguments(self, job: Job, scratch: Path) -> list[str]:
        return self._probe("jest.cjs")

    def is_config(self, path: str) -> bool:
        return super().is_config(path) or self._is_orphan(path)

    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        words = list(map(_in_camel_case, self.own_arguments()))
        options, paths = Arguments.of(words, valued=_VALUED, listed=_LISTED)
        kept = [
            option
            for before, option in zip(["", *options], options, strict=False)
            if not _NOT_FOR_RERUNS.fullmatch(name := option.partition("=")[0])
            and not (names and {before, name} & {"-t", "--testNamePattern"})
        ]
        named = [f"--testNamePattern={name_pattern(names)}"] if names else []
        return [*kept, *named, "--runTestsByPath", *files] if files else [*paths, *kept]

    def foreground_arguments(self, job: ForegroundJob, chosen: list[str]) -> list[str]:
        flags = ["--coverage=false", f"--cacheDirectory={self.cache / 'foreground'}"]
        flags += job.flags(Purpose.UPDATE_SNAPSHOTS, "--updateSnapshot") or ["--ci"]
        flags += job.flags(Purpose.SHOW_OUTPUT, "--silent=false", "--verbose")
        flags += job.flags(Purpose.DEBUG, "--runInBand", f"--testTimeout={_A_DAY_MS}")
        flags = job.unless_given(*flags)
        workers = "-w --maxWorkers" * (job.purpose is Purpose.DEBUG)
        kept = without_options(chosen, flags=names_of([*flags, *job.arguments]), valued=workers)
        return [*inspecting(job), self.program(), *kept, *flags, *job.arguments]

    def _is_orphan(self, path: str) -> bool:
        """A snapshot file with no test file, or the reverse: it fails the run, but no test."""
        root = self.context.root
        if snapshot := _SNAPSHOT.fullmatch(path):
            return not (root / snapshot.expand(r"\1\2")).exists()
        file = root / path
        return (
            path.endswith(("js", "jsx", "ts", "tsx"))
            and not file.exists()
            and (file.parent / "__snapshots__" / f"{file.name}.snap").exists()
        )

    def _probe(self, name: str) -> list[str]:
        return [str(NODE_PROBES / name), self.program(), str(self.cache), *self.own_arguments()]


def _in_camel_case(word: str) -> str:
    """Jest takes `--max-workers` for `--maxWorkers`."""
    option = re.fullmatch(r"(--(?:no-)?)([\w-]+)(=.*)?", word)
    if not option:
        return word
    return option[1] + re.sub(r"-(\w)", lambda dash: dash[1].upper(), option[2]) + (option[3] or "")


JEST = JestRunner.tool.kind(JestRunner)._replace(records=True)
