"""The Mocha adapter."""

import json
from pathlib import Path

from mouse.model.foreground import (
    ForegroundJob,
    Purpose,
    require_no_update,
)
from mouse.model.jobs import Job
from mouse.runners.node.arguments import Arguments, name_pattern, without_options
from mouse.runners.node.coverage import MeasuredFromOutside
from mouse.runners.node.runner import NODE_PROBES, inspecting
from mouse.runners.node.tool import Tool

_VALUED = """
    --config --exclude --extension -f --fgrep --file -g --global --globals --grep --ignore
    --import -j --jobs --loader --experimental-loader -n --node-option -O --package -R -r
    --reporter --reporter-option --reporter-options --require --retries -s --slow --spec -t
    --timeout --timeouts -u --ui --watch-files --watch-ignore
"""
_MODES = "-b --bail -w --watch --inspect --inspect-brk"
_REPORTING = "-R --reporter -O --reporter-option --reporter-options"


class MochaRunner(MeasuredFromOutside):
    isolates_files = False
    tool = Tool(
        name="mocha",
        package="mocha",
        program="mocha",
        config=r"\.mocharc\.\w+",
        patterns=("test/*.{js,cjs,mjs}",),
        manifest_key="mocha",
        searches_subfolders=False,
    )

    def arguments(self, job: Job, scratch: Path) -> list[str]:
        """The probe picks the job's files: any that were named here would merge with `spec`.

        Mocha would take `--no-watch` for Node's, and move to a child process without Node's options.
        """
        package = self.package()
        command = {
            "main": str(package.folder / package.fields.get("main", "index.js")),
            "memo": str(self.context.scratch / "standalone-files.json"),
            "arguments": self.own_arguments(),
        }
        (scratch / "command.json").write_text(json.dumps(command))
        is_serial = job.serial or job.is_likely
        return [
            str(NODE_PROBES / "mocha_launch.cjs"),
            self.program(),
            f"--require={NODE_PROBES / 'mocha.cjs'}",
            *without_options(self._kept(), flags="-p --parallel" * is_serial),
            *("--reporter=dot", "--no-bail", "--watch=false", *["--no-parallel"] * is_serial),
        ]

    def needs_whole_run(self, arguments: list[str]) -> str | None:
        return Arguments.of(arguments, valued=_VALUED).matching_nothing(self.folder)

    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        options, paths = Arguments.of(self._kept(), valued=_VALUED)
        if not names:
            return [*options, *(files or paths)]
        options = without_options(options, flags="-i --invert", valued="-f --fgrep -g --grep")
        return [*options, *files, "--grep", name_pattern(names)]

    def foreground_arguments(self, job: ForegroundJob, chosen: list[str]) -> list[str]:
        require_no_update(job, "Mocha")
        debugging = job.flags(Purpose.DEBUG, *inspecting(job), "--no-parallel")
        return [self.program(), *chosen, "--watch=false", *debugging, *job.arguments]

    def _kept(self) -> list[str]:
        return without_options(self.own_arguments(), flags=_MODES, valued=_REPORTING)


MOCHA = MochaRunner.tool.kind(MochaRunner)
