"""What every Node runner does alike. A subclass names its `tool` and gives its `arguments`."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.runners.node import manifest
from mouse.runners.node.layout import NodeLayout
from mouse.runners.node.manifest import Manifest
from mouse.runners.node.scripts import Invocation, invocations
from mouse.runners.node.tool import Tool
from mouse.runners.node.warm import WarmProcess
from mouse.runners.process import Child, Message
from mouse.runners.protocol import Environment, Listener, Reference, Setting
from mouse.runners.reaper import PROBES
from mouse.runners.supervision import supervise

NODE_PROBES = PROBES / "node"
_VERSION_TIMEOUT_S = 30


class NodeRunner(NodeLayout, ABC):
    tool: ClassVar[Tool]
    subcommand: ClassVar[tuple[str, ...]] = ()  # typed before any of its arguments

    def __init__(self, setting: Setting) -> None:
        super().__init__(self.tool, setting.suite.directory)
        self.setting = setting
        self.folder = setting.root / setting.suite.directory
        self.warm: WarmProcess | None = None

    @abstractmethod
    def arguments(self, job: Job, scratch: Path) -> list[str]:
        """What follows `node` and its options. `scratch` is a folder for this process alone."""

    @abstractmethod
    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        """What follows the program's name. With no `names`, the files run whole."""

    def extra_variables(self, scratch: Path) -> dict[str, str]:
        return {}

    def invocation(self) -> Invocation:
        tool, package, command = self.tool, Manifest(self.folder), self.setting.suite.command
        if not command:
            return tool.scripted(package) or Invocation(runner=tool.name, program=tool.program)
        for each in invocations(command, package.table("scripts")):
            if each.runner == tool.name:
                return each
        raise MouseError(
            f"{command!r} does not start {tool.name} in {self.setting.suite.directory!r}",
            hint=f"write it as `{tool.program} ARGUMENTS`, or correct `runner` or `directory`",
        )

    def variables(self) -> dict[str, str]:
        """As a package manager gives them to the script."""
        inherited = dict(self.setting.variables)
        programs = (f"{home}/node_modules/.bin" for home in manifest.upwards(self.folder))
        inherited["PATH"] = os.pathsep.join([*programs, *os.get_exec_path(inherited)])
        for name in ("name", "version"):
            inherited[f"npm_package_{name}"] = str(Manifest(self.folder).fields.get(name, ""))
        return self.invocation().variables(inherited | {"PWD": str(self.folder)})

    def own_arguments(self) -> list[str]:
        """Those that the project gives its runner."""
        return self.invocation().arguments(self.folder, self.variables())

    def package(self) -> Manifest:
        name = self.tool.package or self.tool.name
        if found := manifest.installed(self.folder, name):
            return found
        raise self.not_installed(name)

    def not_installed(self, name: str) -> MouseError:
        manager = manifest.package_manager(self.folder)
        homes = list(map(Manifest, manifest.upwards(self.folder)))
        if any((home.folder / ".pnp.cjs").is_file() for home in homes):
            advice = "set `nodeLinker: node-modules` in .yarnrc.yml, and run `yarn install`"
        elif any(name in home.dependencies for home in homes):
            advice = f"run `{manager} install`"
        else:
            advice = f"run `{manager} {'install' if manager == 'npm' else 'add'} -D {name}`"
        return MouseError(
            f"{name} is not installed in {self.folder}", hint=advice, code="command_not_found"
        )

    def program(self) -> str:
        """The runner's own entry point, for node to run."""
        return str(self.package().program(self.tool.program))

    def reference(self) -> Reference:
        return Reference(self.setting.suite.command or manifest.script_command(self.folder, "test"))

    def environment(self) -> Environment:
        """A runner that is not installed is still watched for; `run` reports it."""
        node, invocation = self.node(), self.invocation()
        names = {*Manifest(self.folder).dependencies, *filter(None, [self.tool.package])}
        packages = {name: manifest.installed(self.folder, name) for name in sorted(names)}
        assignments = map("=".join, invocation.assignments.items())
        return Environment(
            command=" ".join([*assignments, shlex.join(self._typed()), *invocation.words]),
            witnesses=[node, *manifest.witnesses(self.setting.root, self.folder)],
            facts={"Node": self._version_of(node)}
            | {name: package.version for name, package in packages.items() if package},
        )

    def check(self) -> None:
        if self.tool.package:
            self.package()

    def forget(self, paths: Iterable[str]) -> None:
        """On disk, Node's runners key their caches by content."""
        if self.warm:
            self.warm.forget(paths)

    async def run(self, job: Job, listener: Listener) -> RunResult:
        with self.new_scratch() as scratch:

            def launch(job: Job) -> tuple[Child, Message]:
                own = Path(tempfile.mkdtemp(dir=scratch))
                return self.spawn(self.arguments(job, own), job, own), {}

            command = self.reference().command
            return await supervise(launch, job, listener, self.setting, command=command)

    def new_scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(dir=self.setting.scratch, ignore_cleanup_errors=True)

    def spawn(
        self, arguments: list[str], job: Job, scratch: Path, extra: Mapping[str, str] = {}
    ) -> Child:
        variables = self.variables()
        command = [self.node(), *self.invocation().node_options(variables), *arguments]
        variables |= {**self.extra_variables(scratch), **extra}
        variables["MOUSE_COVERAGE_DIR"] = str(job.coverage or "")
        variables |= {"MOUSE_JOB": str(scratch / "job.json"), "MOUSE_WORKER": str(job.worker)}

        def with_link(link: int) -> list[str]:
            (scratch / "link.json").write_text(json.dumps({"fd": link, "parent": os.getpid()}))
            return command

        self.post(job, scratch)
        return Child.spawn(
            with_link, cwd=self.folder, variables=variables, low_priority=job.low_priority
        )

    def post(self, job: Job, scratch: Path) -> None:
        """In a file, so that the runner's workers can read it too."""
        described = {
            "root": os.path.realpath(self.setting.root),
            "files": job.files,
            "tests": job.tests and [test.key for test in job.tests],
            "skipTests": list(job.skip_tests),
            "skipFiles": list(job.skip_files),
            "filter": job.filter,
            "seed": job.seed,
            "stopFile": job.stop_file and str(job.stop_file),
            "isFull": job.is_full,
            "isLikely": job.is_likely,
            "serial": job.serial,
        }
        (scratch / "job.json").write_text(json.dumps(described))

    def rerun_command(self, tests: Sequence[Target]) -> str:
        directory = self.setting.suite.directory
        files = (os.path.relpath(test.file, directory) for test in tests)
        paths = [f"./{file}" if file.startswith("-") else file for file in dict.fromkeys(files)]
        names = [test.key.partition("::")[2].rpartition("#")[0] for test in tests]
        arguments = self.rerun_arguments(paths, names if all(names) else [])
        assignments = map("=".join, self.invocation().assignments.items())
        command = " ".join([*assignments, shlex.join([*self._typed(), *arguments])])
        return self.setting.from_the_root(command)

    def _typed(self) -> list[str]:
        invocation = self.invocation()
        if invocation.node_words:
            options = invocation.node_options(self.setting.variables)
            return ["node", *options, f"node_modules/.bin/{invocation.program}", *self.subcommand]
        prefix = [] if invocation.program == "node" else manifest.executor(self.folder)
        return [*prefix, invocation.program, *self.subcommand]

    def node(self) -> str:
        if node := shutil.which("node", path=self.variables()["PATH"]):
            return node
        raise MouseError(
            "node is not on PATH", hint="install Node.js 18 or later", code="command_not_found"
        )

    def _version_of(self, node: str) -> str:
        try:
            answer = subprocess.check_output(
                [node, "--version"],
                cwd=self.folder,
                env=self.setting.variables,
                text=True,
                timeout=_VERSION_TIMEOUT_S,
            )
        except (OSError, subprocess.SubprocessError):
            return "unknown"
        return answer.strip().removeprefix("v")


def name_pattern(names: Iterable[str]) -> str:
    """A JavaScript regular expression for exactly these names."""
    special = str.maketrans({char: f"\\{char}" for char in r"\^$.*+?()[]{}|/"})
    return f"^({'|'.join(name.translate(special) for name in dict.fromkeys(names))})$"
