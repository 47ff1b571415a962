"""The adapter for Node's own test runner."""

import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from mouse.model.foreground import (
    ForegroundJob,
    Purpose,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.runners.node.arguments import Arguments, name_pattern, without_options
from mouse.runners.node.coverage import MeasuredFromOutside
from mouse.runners.node.invocation import Invocation
from mouse.runners.node.kinds import Kind
from mouse.runners.node.plan import omission
from mouse.runners.node.runner import NODE_PROBES, inspecting
from mouse.runners.node.tool import Tool
from mouse.runners.protocol import Listener

_REPORTERS = "--test-reporter --test-reporter-destination"
_THRESHOLDS = "--test-coverage-branches --test-coverage-functions --test-coverage-lines"
_COVERAGE = f"{_THRESHOLDS} --test-coverage-exclude --test-coverage-include"
_GUARDED = "--test-rerun-failures --watch-path"
_ISOLATION = ("--test-isolation", "--experimental-test-isolation")
_VALUED = f"""
    -C --conditions --disable-warning --env-file --env-file-if-exists --experimental-config-file
    --experimental-default-type --experimental-loader --import --loader -r --require
    --test-name-pattern --test-random-seed --test-skip-pattern --test-timeout --test-concurrency
    --test-global-setup --test-shard --tsconfig --unhandled-rejections --allow-fs-read
    --allow-fs-write --dns-result-order --icu-data-dir --input-type --localstorage-file
    --max-http-header-size --redirect-warnings --title {" ".join(_ISOLATION)}
    {_REPORTERS} {_COVERAGE} {_GUARDED}
"""
_MODES = """
    --test --watch --watch-preserve-output --test-update-snapshots --inspect --inspect-brk
    --inspect-wait
"""
_FOR_COVERAGE = ("--test-coverage-include", "--test-coverage-exclude", "--enable-source-maps")
_TYPES = re.compile(r"--(no-)?(?:experimental-)?(?:strip|transform)-types")
_TO_A_FILE = re.compile(r"--test-reporter-destination=(?!std(out|err)$)")


class NodeTestRunner(MeasuredFromOutside):
    coverage_flag: ClassVar[str] = "--experimental-test-coverage"
    tool = Tool(
        name="node:test",
        package=None,
        program="node",
        config=r"node\.config\.json",
        patterns=("**/{test,test/**/*,test-*,*[._-]test}.{js,mjs,cjs}",),
    )

    def invocation(self) -> Invocation:
        invocation = super().invocation()
        return replace(invocation, words=invocation.words or ("--test",))

    def needs_whole_run(self, arguments: list[str]) -> str | None:
        given = Arguments.of(arguments, valued=_VALUED)
        if "none" in map(given.value, _ISOLATION):
            return "its test files share one process"
        if given.value("--test-shard"):
            return "a new file moves others from one shard to the next"
        return given.matching_nothing(self.folder)

    async def run_alone(self, job: Job, listener: Listener, command: str = "") -> RunResult:
        result = await super().run_alone(job, listener, command)
        if any(map(self._own().value, _THRESHOLDS.split())):
            result.omissions.append(omission("the coverage threshold of node:test", Kind.COVERAGE))
        return result

    def arguments(self, job: Job, scratch: Path) -> list[str]:
        own, probes = self._own(), NODE_PROBES
        options = without_options(own.options, valued="--tsconfig")
        if not job.is_full:
            options = without_options(options, flags=self.coverage_flag, valued=_COVERAGE)
        elif self.coverage_flag in options:  # which leaves out only what is in such a folder
            probes = Path(shutil.copytree(NODE_PROBES, scratch / "node_modules/mouse"))
        options = [
            f"--test-reporter-destination={scratch}/report-{index}"
            if _TO_A_FILE.match(option)
            else option
            for index, option in enumerate(options)
        ]
        if job.serial:
            options.append("--test-concurrency=1")
        has_types = next((not m[1] for m in map(_TYPES.fullmatch, reversed(options)) if m), None)
        if self.invocation().program == "tsx":
            options, has_types = [*["--import=tsx"] * (not self.start), *options], True
        command = {
            "isIsolated": "none" not in map(own.value, _ISOLATION),
            "isSharded": bool(own.value("--test-shard")),
            "globalSetup": own.value("--test-global-setup"),
            "paths": own.paths,
            "typeScript": has_types,
        }
        (scratch / "command.json").write_text(json.dumps(command))
        return [f"--require={probes / 'node_test.cjs'}", *options, "--test", *own.paths]

    def extra_variables(self, scratch: Path) -> dict[str, str]:
        tsconfig = self._own().value("--tsconfig")
        return {"TSX_TSCONFIG_PATH": tsconfig} if tsconfig else {}

    def node_coverage_options(self) -> list[str]:
        options = Arguments.of(self.own_arguments(), valued=_VALUED).options
        return [option for option in options if option.startswith(_FOR_COVERAGE)]

    def _selecting(self, tests: Sequence[Target]) -> list[str]:
        return super()._selecting(list(map(_by_outermost_title, tests)))

    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        # A title that holds " > " was cut short there, so the pattern's end is left open.
        patterns = [f"--test-name-pattern={name_pattern(names).removesuffix('$')}"] if names else []
        # From Node 21, `--test` reads a path as a glob. One file can do without it.
        mode = [] if len(files) == 1 and re.search(r"[*?[{(\\]", files[0]) else ["--test"]
        options = without_options(
            self._own().options,
            flags=self.coverage_flag,
            valued=f"{_REPORTERS} {_COVERAGE} --test-shard",
        )
        return [*mode, *options, *patterns, *(files or self._own().paths)]

    def foreground_arguments(self, job: ForegroundJob, chosen: list[str]) -> list[str]:
        """Node takes no option after a path. Without `--test`, a file runs in Node's own process."""
        flags = ["--import=tsx"] * (self.invocation().program == "tsx")
        flags += job.flags(Purpose.UPDATE_SNAPSHOTS, "--test-update-snapshots")
        left_out = "--test" * (job.purpose is Purpose.DEBUG)
        kept = without_options(chosen, flags=left_out, valued="--tsconfig")
        return [*inspecting(job), *flags, *job.arguments, *kept]

    def foreground_variables(self, job: ForegroundJob) -> dict[str, str]:
        return self.extra_variables(self.context.scratch)

    def _own(self) -> Arguments:
        words = without_options(self.own_arguments(), flags=_MODES, valued=_GUARDED)
        return Arguments.of(words, valued=_VALUED)


def _by_outermost_title(test: Target) -> Target:
    """That alone selects a test on every Node, whether it is in a suite or made by another test."""
    title = test.test_id.removeprefix(test.file).removeprefix(" > ").partition(" > ")[0]
    return test._replace(key=f"{test.file}::{re.sub(r' #[0-9]+$', '', title)}#")


NODE_TEST = NodeTestRunner.tool.kind(NodeTestRunner)
