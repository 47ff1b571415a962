"""The adapter for Node's own test runner."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mouse.model.jobs import Job
from mouse.model.outcomes import Target
from mouse.runners.node.arguments import Arguments
from mouse.runners.node.coverage import MeasuredFromOutside
from mouse.runners.node.runner import NODE_PROBES, name_pattern
from mouse.runners.node.scripts import Invocation, without_options
from mouse.runners.node.tool import Tool

_REPORTING = """
    --test-reporter --test-reporter-destination --test-rerun-failures --test-coverage-branches
    --test-coverage-exclude --test-coverage-functions --test-coverage-include --test-coverage-lines
    --watch-path
"""
_SCHEDULING = """
    --test-concurrency --test-global-setup --test-isolation --experimental-test-isolation
    --test-shard --tsconfig
"""
_VALUED = f"""
    -C --conditions --disable-warning --env-file --env-file-if-exists --experimental-config-file
    --experimental-default-type --experimental-loader --import --loader -r --require
    --test-name-pattern --test-random-seed --test-skip-pattern --test-timeout
    --unhandled-rejections {_REPORTING} {_SCHEDULING}
"""
_MODES = """
    --test --watch --experimental-test-coverage --test-update-snapshots --inspect --inspect-brk
"""
_FOR_COVERAGE = ("--test-coverage-include", "--test-coverage-exclude", "--enable-source-maps")
_TYPES = re.compile(r"--(no-)?(?:experimental-)?(?:strip|transform)-types")


class NodeTestRunner(MeasuredFromOutside):
    coverage_flag = "--experimental-test-coverage"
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

    def arguments(self, job: Job, scratch: Path) -> list[str]:
        own = self._own()
        options = without_options(own.options, valued=_SCHEDULING)
        has_types = next((not m[1] for m in map(_TYPES.fullmatch, reversed(options)) if m), None)
        if self.invocation().program == "tsx":
            options, has_types = ["--import=tsx", *options], True
        command = {
            "options": options,
            "paths": own.paths,
            "globs": self.invocation().globs,
            "concurrency": own.value("--test-concurrency"),
            "timeout": own.value("--test-timeout"),
            "globalSetup": own.value("--test-global-setup"),
            "typeScript": has_types,
        }
        (scratch / "command.json").write_text(json.dumps(command))
        return ["--no-warnings", str(NODE_PROBES / "node_test.cjs")]

    def extra_variables(self, scratch: Path) -> dict[str, str]:
        tsconfig = self._own().value("--tsconfig")
        return {"TSX_TSCONFIG_PATH": tsconfig} if tsconfig else {}

    def node_coverage_options(self) -> list[str]:
        options = Arguments.of(self.own_arguments(), valued=_VALUED).options
        return [option for option in options if option.startswith(_FOR_COVERAGE)]

    def rerun_command(self, tests: Sequence[Target]) -> str:
        return super().rerun_command(list(map(_by_outermost_title, tests)))

    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        # A title that holds " > " was cut short there, so the pattern's end is left open.
        patterns = [f"--test-name-pattern={name_pattern(names).removesuffix('$')}"] if names else []
        # From Node 21, `--test` reads a path as a glob. One file can do without it.
        mode = [] if len(files) == 1 and re.search(r"[*?[{(\\]", files[0]) else ["--test"]
        return [*mode, *self._own().options, *patterns, *files]

    def _own(self) -> Arguments:
        words = without_options(self.own_arguments(), flags=_MODES, valued=_REPORTING)
        return Arguments.of(words, valued=_VALUED)


def _by_outermost_title(test: Target) -> Target:
    """That alone selects a test on every Node, whether it is in a suite or made by another test."""
    title = test.test_id.removeprefix(test.file).removeprefix(" > ").partition(" > ")[0]
    return test._replace(key=f"{test.file}::{re.sub(r' #[0-9]+$', '', title)}#")


NODE_TEST = NodeTestRunner.tool.kind(NodeTestRunner)
