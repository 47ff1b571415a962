"""What every Node runner does alike. A subclass names its `tool` and gives its `arguments`."""

import copy
import os
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from mouse.model.foreground import (
    ForegroundJob,
    Process,
    Purpose,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import WHOLE_COMMAND, RunResult, Target
from mouse.project.subprocesses import capture_text
from mouse.project.threads import in_thread
from mouse.runners.node import exclusive, manifest, wrappers
from mouse.runners.node.command import NodeCommand
from mouse.runners.node.execution import Execution
from mouse.runners.node.invocation import Invocation, Start
from mouse.runners.node.manifest import Manifest
from mouse.runners.node.merging import Repeats, keeping_failures, merged
from mouse.runners.node.plan import Plan
from mouse.runners.node.process import ProcessSpec
from mouse.runners.node.warm import WarmProcess
from mouse.runners.process.child import Child, Message
from mouse.runners.process.reaper import PROBES
from mouse.runners.process.supervision import supervise
from mouse.runners.protocol import Environment, Listener, RunnerContext
from mouse.runners.scratch import temporary_folder

NODE_PROBES = PROBES / "node"
_VERSION_TIMEOUT_S = 30


def inspector_address(job: ForegroundJob) -> str:
    return f"127.0.0.1:{job.port}"


def inspecting(job: ForegroundJob) -> list[str]:
    """The option that makes Node wait for a debugger, if the job has one."""
    return job.flags(Purpose.DEBUG, f"--inspect-brk={inspector_address(job)}")


class NodeRunner(NodeCommand, ABC):
    _by_name: ClassVar[dict[str, type["NodeRunner"]]] = {}

    def __init_subclass__(cls) -> None:
        if "tool" in vars(cls):
            cls._by_name[cls.tool.name] = cls

    def __init__(self, context: RunnerContext) -> None:
        super().__init__(context)
        self.warm: WarmProcess | None = None
        self.repeats = Repeats()
        self.variable_files: set[str] = set()  # from the root, as of the last run

    @abstractmethod
    def arguments(self, job: Job, scratch: Path) -> list[str]:
        """What follows `node` and its options. Called in a thread.

        `scratch` is a folder for this process alone.
        """

    @abstractmethod
    def rerun_arguments(self, files: list[str], names: list[str]) -> list[str]:
        """What follows the program's name. With no `names`, the files run whole.

        With no `files` either, all that the project's own arguments name run.
        """

    @abstractmethod
    def foreground_arguments(self, job: ForegroundJob, chosen: list[str]) -> list[str]:
        """What follows `node` and its options. `chosen` are the job's `rerun_arguments`."""

    def foreground_variables(self, job: ForegroundJob) -> dict[str, str]:
        return {}

    def debugger_hint(self, job: ForegroundJob) -> str:
        return f"attach an editor, chrome://inspect or `node inspect {inspector_address(job)}`"

    def extra_variables(self, scratch: Path) -> dict[str, str]:
        return {}

    def started_as(self, start: Start) -> "NodeRunner":
        """A runner whose arguments and variables are those that the command really gave."""
        is_own = start.runner == self.tool.name
        runner = copy.copy(self) if is_own else self._by_name[start.runner](self.context)
        runner.start, runner.folder = start, start.folder
        bare = Invocation(runner=start.runner, program=runner.tool.program)
        runner._invocation = self.invocation() if is_own else bare
        return runner

    def is_config(self, path: str) -> bool:
        return path in self.variable_files or super().is_config(path)

    def environment(self) -> Environment:
        """A runner that is not installed is still watched for; `run` reports it."""
        self.read_scripts()
        node, invocation = self.node(), self.invocation()
        names = {*Manifest(self.folder).dependencies, *filter(None, [self.tool.package])}
        packages = {name: manifest.installed(self.folder, name) for name in sorted(names)}
        typed = " ".join([self._typed(invocation, []), *invocation.words])
        return Environment(
            command=typed if self._starts_here() else self.reference().command,
            fingerprint_paths=[node, *manifest.fingerprint_paths(self.context.root, self.folder)],
            facts={"Node": self._version_of(node)}
            | {name: package.version for name, package in packages.items() if package},
        )

    def check(self) -> None:
        if self.tool.package and self._starts_here():
            self.package()

    def forget(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        super().forget(paths)
        if self.warm:
            self.warm.forget(paths)

    async def run(self, job: Job, listener: Listener) -> RunResult:
        plan, invocations = await in_thread(self._plan_for_a_run, job)
        self._note_variable_files(invocations)
        if plan:
            result = await Execution(self, plan, listener).run(job)
        else:
            listener = keeping_failures(listener, {})
            result = merged([await self._as(each).run_alone(job, listener) for each in invocations])
        if not job.is_likely:
            result.omissions += await in_thread(exclusive.omissions, self.context, result)
        return result

    async def run_alone(self, job: Job, listener: Listener, command: str = "") -> RunResult:
        """One start of the runner, and more if a test ends its process."""
        async with temporary_folder(self.context.scratch) as scratch:

            async def launch(job: Job) -> tuple[Child, Message]:
                own = Path(tempfile.mkdtemp(dir=scratch))
                spec = await in_thread(lambda: self.spec_for(self.arguments(job, own), job, own))
                return spec.spawn(self.context.root, job), {}

            command = command or self.reference().command
            return await supervise(launch, job, listener, self.context, command=command)

    async def resident_spec(self, arguments: Callable[[], list[str]], scratch: Path) -> ProcessSpec:
        await in_thread(self.read_scripts)
        self._note_variable_files(self.invocations())  # a change to these must replace it
        return await in_thread(lambda: self.spec_for(arguments(), Job(), scratch))

    def spec_for(
        self, arguments: list[str], job: Job, scratch: Path, extra: Mapping[str, str] = {}
    ) -> ProcessSpec:
        variables = {**self.variables(), **self.extra_variables(scratch), **extra}
        command = [self.node(), *self.node_options(), *arguments]
        return ProcessSpec(command, self.folder, variables, scratch)

    def rerun_command(self, tests: Sequence[Target]) -> str:
        """The whole command, if the tests may fail only after its other steps or in one start."""
        plan = self.plan()
        needs_all = plan and (not plan.is_self_contained or len(plan.invocations) > 1)
        if needs_all or any(test.key == WHOLE_COMMAND for test in tests):
            return self.context.mask(self.context.from_the_root(self.reference().command))
        return self.context.from_the_root(self._typed(self.invocation(), self._selecting(tests)))

    def foreground(self, job: ForegroundJob) -> list[Process]:
        self.read_scripts()
        self.check()
        runners = list(map(self._as, self.invocations()))
        # Each start has its own settings, which may leave all of the job's files to another.
        may_be_empty = self.tool.empty_flags if len(runners) > 1 else ()
        return [
            Process(
                [
                    *(runner.node(), *runner.node_options()),
                    *runner.foreground_arguments(job, runner._selecting(job.tests)),
                    *job.unless_given(*may_be_empty),
                ],
                self.folder,
                runner.variables() | runner.foreground_variables(job),
                hint=runner.debugger_hint(job) if job.purpose is Purpose.DEBUG else "",
            )
            for runner in runners
        ]

    def _selecting(self, tests: Sequence[Target]) -> list[str]:
        directory = self.context.suite.directory
        files = (os.path.relpath(test.file, directory) for test in tests)
        paths = [f"./{file}" if file.startswith("-") else file for file in dict.fromkeys(files)]
        names = [test.key.partition("::")[2].rpartition("#")[0] for test in tests]
        return self.rerun_arguments(paths, names if all(names) else [])

    def _starts_here(self) -> bool:
        """False if the command starts the runner only in a workspace's other packages."""
        plan = self.plan()
        return plan is None or bool(plan.invocations)

    def _plan_for_a_run(self, job: Job) -> tuple[Plan | None, list[Invocation]]:
        """With no plan, Mouse starts each invocation by itself."""
        self.read_scripts()
        plan, invocations = self.plan(), self.invocations()
        self.check()
        self.node()  # or a missing one would pass for a failing command
        is_wrapped = any(wrappers.loads_modules(each, self.folder) for each in invocations)
        # A likely run is provisional, and saves the time that a package manager takes to start.
        is_direct = job.is_likely and plan and plan.can_run_directly and not is_wrapped
        return None if is_direct else plan, invocations

    def _note_variable_files(self, invocations: list[Invocation]) -> None:
        names = (name for each in invocations for name in wrappers.variable_files(each))
        paths = (os.path.relpath(self.folder / name, self.context.root) for name in names)
        self.variable_files = {path for path in paths if not path.startswith("../")}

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
