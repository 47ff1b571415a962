"""The Playwright Test adapter."""

import os
import re
import tempfile
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.foreground import (
    ForegroundJob,
    Purpose,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.runners.artifacts import mask_artifacts
from mouse.runners.node.arguments import Arguments, name_pattern, without_options
from mouse.runners.node.runner import NODE_PROBES, NodeRunner
from mouse.runners.node.tool import Tool
from mouse.runners.protocol import Listener
from mouse.runners.scratch import finish_in_thread

_OLDEST = (1, 50)  # the first that can be told to write no snapshots
_OVERRIDDEN = """
    --add-reporter --last-failed-file --max-failures --output --reporter --ui-host --ui-port
    --update-source-method
"""
_VALUED = """
    --browser -c --config --global-timeout -g --grep -G --grep-invert -j --workers --repeat-each
    --retries --run-agents --shard --test-list --test-list-invert --timeout --trace --tsconfig
"""
_WITH_OPTIONAL_VALUE = "--debug --only-changed -u --update-snapshots"
_MODES = "--headed --last-failed --list --ui -x"


class PlaywrightRunner(NodeRunner):
    isolates_files = False
    subcommand = ("test",)
    tool = Tool(
        name="playwright",
        package="@playwright/test",
        program="playwright",
        config=r"playwright\.config\.[cm]?[jt]s",
        patterns=("**/*.@(spec|test).?(c|m)[jt]s?(x)",),
        empty_flags=("--pass-with-no-tests",),
    )

    def is_config(self, path: str) -> bool:
        """Reference pictures count: the browser's processes are not seen to read them."""
        return super().is_config(path) or bool(re.search(r"\.[cm]?[jt]sx?-snapshots/", path))

    async def run(self, job: Job, listener: Listener) -> RunResult:
        try:
            return await super().run(job, listener)
        finally:  # a cancelled run leaves its files too
            if job.artifacts:
                await finish_in_thread(mask_artifacts, job.artifacts, self.context.mask)

    def arguments(self, job: Job, scratch: Path) -> list[str]:
        self.check()
        own, output = self._own(), scratch / "output"
        if job.artifacts:  # Playwright empties its folder, so each launch has its own
            job.artifacts.mkdir(parents=True, exist_ok=True)
            output = Path(tempfile.mkdtemp(prefix="output-", dir=job.artifacts))
        return [
            *(self.program(), "test", *self._filters(job, own.paths), *own.options),
            *(f"--reporter={NODE_PROBES / 'playwright.cjs'}", f"--output={output}"),
            *("--update-snapshots=none", "--max-failures=0", "--pass-with-no-tests"),
            *["--workers=1"] * job.serial,
        ]

    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        filters = [re.sub(r"[\\^$*+?()[\]{}|]", r"\\\g<0>", file) for file in files]
        options, paths = self._own()
        if not names:
            return [*(filters or paths), *options]
        # It matches the project, the file, the titles and the tags, with spaces between.
        pattern = f" {name_pattern(names)[1:-1]}( @|$)"
        return [*filters, *without_options(options, valued="-g --grep"), "-g", pattern]

    def foreground_arguments(self, job: ForegroundJob, chosen: list[str]) -> list[str]:
        update = "changed" if job.purpose is Purpose.UPDATE_SNAPSHOTS else "none"
        flags = [f"--update-snapshots={update}", "--reporter=list"]
        flags += f"--output={self.context.scratch / 'output'}", *job.flags(Purpose.DEBUG, "--debug")
        return [self.program(), "test", *chosen, *job.unless_given(*flags), *job.arguments]

    def debugger_hint(self, job: ForegroundJob) -> str:
        return "Playwright opens its own inspector"

    def _own(self) -> Arguments:
        words = without_options(self.own_arguments(), flags=_MODES, valued=_OVERRIDDEN)
        own = Arguments.of(words, valued=_VALUED, listed=f"--project {_WITH_OPTIONAL_VALUE}")
        return own._replace(options=without_options(own.options, valued=_WITH_OPTIONAL_VALUE))

    def _filters(self, job: Job, own: list[str]) -> list[str]:
        """A file that matches any one filter runs, so each of ours includes the project's."""
        root = os.path.realpath(self.context.root)
        # One file that does not load stops them all, and its outcome is named after it.
        left_out = job.skip_files | {f for f in job.skip_tests if os.path.isfile(f"{root}/{f}")}
        if job.files is None and not left_out:
            return own
        bodies = (re.sub(r"^/(.*)/[gi]*$", r"\1", pattern) for pattern in own)
        start = f"^(?=.*(?:{'|'.join(bodies)}))"
        if job.files is None:
            return [f"{start}(?!{name_pattern(f'{root}/{file}' for file in sorted(left_out))})"]
        files = [file for file in job.files if file not in left_out]
        return [start + name_pattern([f"{root}/{file}"]) for file in files] or ["^$"]

    def check(self) -> None:
        version = self.package().version
        if tuple(map(int, re.findall(r"\d+", version))) < _OLDEST:
            raise MouseError(
                f"Playwright {version} would write snapshots in the project",
                hint=f"upgrade @playwright/test to {'.'.join(map(str, _OLDEST))} or later",
                code="command_not_found",
            )


PLAYWRIGHT = PlaywrightRunner.tool.kind(PlaywrightRunner)._replace(suite_type="e2e")
