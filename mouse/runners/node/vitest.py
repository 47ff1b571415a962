"""The Vitest adapter."""

import re
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.runners.node.arguments import Arguments
from mouse.runners.node.coverage import report_in
from mouse.runners.node.runner import NODE_PROBES, NodeRunner, name_pattern
from mouse.runners.node.tool import Tool
from mouse.runners.node.warm import WarmProcess
from mouse.runners.protocol import Setting

_OLDEST = (1, 6)
# What a rerun by hand keeps of the project's arguments: none writes files or chooses tests.
_SETTINGS = "-c --config -r --root --dir --environment --mode --pool --project --testTimeout"
_SWITCHES = "--globals --dom --no-isolate --typecheck"


class VitestRunner(NodeRunner):
    tool = Tool(
        name="vitest",
        package="vitest",
        program="vitest",
        config=r"vitest([.-][\w.-]+)?\.(config|workspace|projects)(\.[\w-]+)?\.([cm]?[jt]s|json)",
        patterns=("**/*.@(spec|test).?([mc])[jt]s?(x)",),
    )

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.warm = WarmProcess(self, lambda _: self._probe("vitest-warm.cjs"))

    def arguments(self, job: Job, scratch: Path) -> list[str]:
        return self._probe("vitest.cjs")

    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        options = Arguments.of(self.own_arguments(), valued=_SETTINGS).options
        kept = [
            option
            for before, option in zip(["", *options], options, strict=False)
            if before in ("-c", "-r")
            or option.partition("=")[0] in f"{_SETTINGS} {_SWITCHES}".split()
        ]
        named = [f"--testNamePattern={name_pattern(names)}"] if names else []
        return ["run", *files, *kept, *named]

    def coverage(self, folder: Path) -> Measurement:
        return report_in(folder, self)

    def _probe(self, name: str) -> list[str]:
        package = self.package()
        if tuple(map(int, re.findall(r"\d+", package.version)[:2])) < _OLDEST:
            raise MouseError(
                f"Vitest {package.version} is too old for Mouse to follow",
                hint='upgrade to 1.6 or later, or give the suite `runner = "command"`',
            )
        cache = self.setting.scratch / "cache"
        return [str(NODE_PROBES / name), str(package.folder), str(cache), *self.own_arguments()]


VITEST = VitestRunner.tool.kind(VitestRunner)
