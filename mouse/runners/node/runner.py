"""What every Node runner does alike. A subclass names its `tool` and gives its `arguments`."""

import copy
import json
import os
import shutil
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import WHOLE_COMMAND, RunResult, Target
from mouse.project.subprocesses import capture_text
from mouse.runners.node import manifest, wrappers
from mouse.runners.node.execution import Execution
from mouse.runners.node.invocation import Invocation, Start
from mouse.runners.node.layout import NodeLayout
from mouse.runners.node.manifest import Manifest
from mouse.runners.node.merging import Repeats, keeping_failures, merged
from mouse.runners.node.plan import Plan
from mouse.runners.node.reference import (
    invocations_of,
    plan_for,
    script_variables,
    typed,
    with_programs,
)
from mouse.runners.node.tool import Tool
from mouse.runners.node.warm import WarmProcess
from mouse.runners.process.child import Child, Message
from mouse.runners.process.reaper import PROBES
from mouse.runners.process.supervision import supervise
from mouse.runners.protocol import Environment, Listener, Reference, RunnerContext

NODE_PROBES = PROBES / "node"
_VERSION_TIMEOUT_S = 30
_BARE_ARGUMENTS = {"vitest": ["run"], "node:test": ["--test"]}


class NodeRunner(NodeLayout, ABC):
    tool: ClassVar[Tool]
    subcommand: ClassVar[tuple[str, ...]] = ()  # typed before any of its arguments
    _by_name: ClassVar[dict[str, type["NodeRunner"]]] = {}

    def __init_subclass__(cls) -> None:
        if "tool" in vars(cls):
            cls._by_name[cls.tool.name] = cls

    def __init__(self, context: RunnerContext) -> None:
        super().__init__(self.tool, context.suite.directory)
        self.context = context
        self.folder = context.root / context.suite.directory
        self.warm: WarmProcess | None = None
        self.repeats = Repeats()
        self.variable_files: set[str] = set()  # from the root, as of the last run
        self._loader = wrappers.Loader()
        # Set in a copy that stands for one start of the runner.
        self.start: Start | None = None
        self._invocation: Invocation | None = None

    @abstractmethod
    def arguments(self, job: Job, scratch: Path) -> list[str]:
        """What follows `node` and its options. `scratch` is a folder for this process alone."""

    @abstractmethod
    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        """What follows the program's name. With no `names`, the files run whole."""

    def extra_variables(self, scratch: Path) -> dict[str, str]:
        return {}

    def needs_whole_run(self, arguments: list[str]) -> str | None:
        """Why a run with these arguments cannot be narrowed, if it cannot."""
        return None

    def plan(self) -> Plan | None:
        return plan_for(self.tool, self.context.suite, self.folder)

    def invocations(self) -> list[Invocation]:
        return invocations_of(self.tool, self.context.suite, self.plan())

    def invocation(self) -> Invocation:
        return self._invocation or self.invocations()[0]

    def started_as(self, start: Start) -> "NodeRunner":
        """A runner whose arguments and variables are those that the command really gave."""
        is_own = start.runner == self.tool.name
        runner = copy.copy(self) if is_own else self._by_name[start.runner](self.context)
        runner.start, runner.folder = start, start.folder
        bare = Invocation(runner=start.runner, program=runner.tool.program)
        runner._invocation = self.invocation() if is_own else bare
        return runner

    def variables(self) -> dict[str, str]:
        """As the runner would have them by hand."""
        if self.start:
            return dict(self.start.variables)
        invocation = self.invocation()
        inherited = self._assigned_variables(invocation)
        return self._loader.variables(invocation, self.folder, inherited)

    def _assigned_variables(self, invocation: Invocation) -> dict[str, str]:
        inherited = with_programs(self.context.variables, self.folder) | {"PWD": str(self.folder)}
        return invocation.variables(inherited | script_variables(self.folder, invocation.script))

    def own_arguments(self) -> list[str]:
        """Those that the project gives its runner."""
        if self.start:
            return list(self.start.arguments)
        invocation = self.invocation()
        return invocation.arguments(self.folder, self._assigned_variables(invocation))

    def node_options(self) -> list[str]:
        if self.start:
            return self.start.node_options
        invocation = self.invocation()
        return invocation.node_options(self._assigned_variables(invocation))

    def is_config(self, path: str) -> bool:
        return path in self.variable_files or super().is_config(path)

    def package(self) -> Manifest:
        name = self.tool.package or self.tool.name
        if found := manifest.installed(self.folder, name):
            return found
        raise manifest.not_installed(self.folder, name)

    def program(self) -> str:
        """The runner's own entry point, for node to run."""
        return str(self.package().program(self.tool.program))

    def reference(self) -> Reference:
        if plan := self.plan():
            given = (self._as(each).own_arguments() for each in plan.invocations)
            reason = plan.runs_whole or next(filter(None, map(self.needs_whole_run, given)), None)
            return Reference(
                plan.command,
                reason and self.context.mask(reason),
                has_likely_runs=plan.stands_alone,
            )
        return Reference(self._typed(self.invocation(), _BARE_ARGUMENTS.get(self.tool.name, [])))

    def environment(self) -> Environment:
        """A runner that is not installed is still watched for; `run` reports it."""
        node, invocation = self.node(), self.invocation()
        names = {*Manifest(self.folder).dependencies, *filter(None, [self.tool.package])}
        packages = {name: manifest.installed(self.folder, name) for name in sorted(names)}
        return Environment(
            command=" ".join([self._typed(invocation, []), *invocation.words]),
            fingerprint_paths=[node, *manifest.fingerprint_paths(self.context.root, self.folder)],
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
        plan, invocations = self.plan(), self.invocations()
        self.check()
        self._note_variable_files(invocations)
        is_wrapped = any(wrappers.loads_modules(each, self.folder) for each in invocations)
        if plan and not (job.is_likely and plan.stands_alone and not is_wrapped):
            self.node()  # or a missing one would pass for a failing command
            return await Execution(self, plan, listener).run(job)
        # A likely run is provisional, and saves the time that a package manager takes to start.
        listener = keeping_failures(listener, {})
        return merged([await self._as(each).run_alone(job, listener) for each in invocations])

    async def run_alone(self, job: Job, listener: Listener, command: str = "") -> RunResult:
        """One start of the runner, and more if a test ends its process."""
        with self.new_scratch() as scratch:

            async def launch(job: Job) -> tuple[Child, Message]:
                own = Path(tempfile.mkdtemp(dir=scratch))
                return self.spawn(self.arguments(job, own), job, own), {}

            command = command or self.reference().command
            return await supervise(launch, job, listener, self.context, command=command)

    def _as(self, invocation: Invocation) -> "NodeRunner":
        runner = copy.copy(self)
        runner._invocation = invocation
        return runner

    def _note_variable_files(self, invocations: list[Invocation]) -> None:
        names = (name for each in invocations for name in wrappers.variable_files(each))
        paths = (os.path.relpath(self.folder / name, self.context.root) for name in names)
        self.variable_files = {path for path in paths if not path.startswith("../")}

    def new_scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(dir=self.context.scratch, ignore_cleanup_errors=True)

    def spawn(
        self, arguments: list[str], job: Job, scratch: Path, extra: Mapping[str, str] = {}
    ) -> Child:
        if not self._invocation:  # a warm process, which a change to these files must replace
            self._note_variable_files(self.invocations())
        variables = self.variables()
        command = [self.node(), *self.node_options(), *arguments]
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
            "root": os.path.realpath(self.context.root),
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
        """The whole command, if the tests may fail only after its other steps or in one start."""
        plan = self.plan()
        needs_all = plan and (not plan.is_self_contained or len(plan.invocations) > 1)
        if needs_all or any(test.key == WHOLE_COMMAND for test in tests):
            return self.context.mask(self.context.from_the_root(self.reference().command))
        directory = self.context.suite.directory
        files = (os.path.relpath(test.file, directory) for test in tests)
        paths = [f"./{file}" if file.startswith("-") else file for file in dict.fromkeys(files)]
        names = [test.key.partition("::")[2].rpartition("#")[0] for test in tests]
        arguments = self.rerun_arguments(paths, names if all(names) else [])
        return self.context.from_the_root(self._typed(self.invocation(), arguments))

    def _typed(self, invocation: Invocation, arguments: list[str]) -> str:
        return typed(invocation, self.folder, [*self.subcommand, *arguments])

    def node(self) -> str:
        if self.start:
            return self.start.node
        if node := shutil.which("node", path=self._assigned_variables(self.invocation())["PATH"]):
            return node
        raise MouseError(
            "node is not on PATH", hint="install Node.js 18 or later", code="command_not_found"
        )

    def _version_of(self, node: str) -> str:
        try:
            answer = capture_text(
                [node, "--version"],
                cwd=self.folder,
                variables=self.context.variables,
                timeout_s=_VERSION_TIMEOUT_S,
            )
        except (OSError, subprocess.TimeoutExpired):
            return "unknown"
        return "unknown" if answer.returncode else answer.stdout.strip().removeprefix("v")
