"""The Jest adapter."""

from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.jobs import Job
from mouse.runners.node.coverage import report_in
from mouse.runners.node.runner import NODE_PROBES, NodeRunner, name_pattern
from mouse.runners.node.tool import Tool
from mouse.runners.node.warm import WarmProcess
from mouse.runners.protocol import Setting

# What a rerun by hand keeps of the project's arguments: each takes a value, and none chooses tests.
_SETTINGS = {"-c", "--config", "--rootDir", "--env", "--testEnvironment", "--testTimeout"}


class JestRunner(NodeRunner):
    tool = Tool(
        name="jest",
        package="jest",
        program="jest",
        config=r"jest([.-][\w.-]+)?\.config\.([cm]?[jt]s|json)|jest\.config\..+|jest-preset\.\w+",
        patterns=("**/__tests__/**/*.?([mc])[jt]s?(x)", "**/?(*.)@(spec|test).?([mc])[jt]s?(x)"),
        manifest_key="jest",
    )

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.warm = WarmProcess(self, lambda _: self._probe("jest-warm.cjs"))

    def arguments(self, job: Job, scratch: Path) -> list[str]:
        return self._probe("jest.cjs")

    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        own = self.own_arguments()
        settings = [
            argument
            for before, argument in zip(["", *own], own, strict=False)
            if before in _SETTINGS or argument.partition("=")[0] in _SETTINGS
        ]
        named = [f"--testNamePattern={name_pattern(names)}"] if names else []
        return [*settings, *named, "--runTestsByPath", *files]

    def coverage(self, folder: Path) -> Measurement:
        return report_in(folder, self)

    def _probe(self, name: str) -> list[str]:
        cache = self.setting.scratch / "cache"
        return [str(NODE_PROBES / name), self.program(), str(cache), *self.own_arguments()]


JEST = JestRunner.tool.kind(JestRunner)
