"""Hands the suite's own command to the shell."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.foreground import (
    ForegroundJob,
    Process,
    require_plain,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.project.interpreter import folders_up_to, interpreter_if_any
from mouse.project.threads import in_thread
from mouse.runners.bytecode import forget_bytecode
from mouse.runners.cargo.guards import KEEP_SNAPSHOTS
from mouse.runners.command.checks import Checks
from mouse.runners.command.mypy_cache import MypyCache
from mouse.runners.command.reader import CommandReader
from mouse.runners.go import guards as go_guards
from mouse.runners.memo import Memo
from mouse.runners.node.guards import NO_CACHED_TASKS, guarded_command
from mouse.runners.protocol import Environment, Listener, Reference, RunnerContext
from mouse.runners.pytest import guards as pytest_guards
from mouse.runners.python import guards as python_guards
from mouse.runners.python.environment import fingerprints_of_active
from mouse.runners.scratch import finish_in_thread
from mouse.runners.tool import Invocation, ToolRunner


class CommandRunner(ToolRunner):
    def __init__(self, context: RunnerContext) -> None:
        super().__init__(context)
        self._guards: dict[str, str] = {}
        self._activated = Memo(self._activate)
        self._checks = Memo(lambda: Checks.of(context.suite.command or "", self.folder))
        self._mypy_cache = MypyCache(context.root, context.scratch)

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        return False

    def is_config(self, path: str) -> bool:
        return False

    def environment(self) -> Environment:
        words = self._command.split()
        program = next((word for word in words if "=" not in word), "sh")  # after any variables
        activated = self._activated.refresh()
        folders = os.get_exec_path(activated)
        found = shutil.which(program, path=os.pathsep.join(folders))
        places = [found] if found else [os.path.join(folder, program) for folder in folders]
        fingerprint_paths = [*filter(os.path.isabs, places), *map(str, self._node_modules())]
        fingerprint_paths += fingerprints_of_active(self.context, activated)
        return Environment(self._command, fingerprint_paths, {})

    def reference(self) -> Reference:
        command = self.context.suite.command or ""
        checks = self._checks.get()
        why = (
            "a check covers the whole project"
            if checks.is_all
            else "Mouse cannot see into its command"
        )
        return Reference(
            command,
            why,
            has_likely_runs=False,
            only_reads=checks.only_reads,
            unread_suffixes=checks.unread_suffixes,
        )

    def check(self) -> None:
        """Only a plain first word: what a shell makes of the rest is not known until it runs."""
        if first := re.match(r"\s*([\w./+-]+)(\s|$)", self._command):
            program = first[1]
            lookup = ("/bin/sh", "-c", 'command -v -- "$1"', "sh", program)  # knows built-ins
            if "/" in program or self.ask(*lookup, **self._activated.get()).returncode:
                self.program(
                    program,
                    hint=self._advice() or "install it, make it executable, or correct `command`",
                )

    async def run(self, job: Job, listener: Listener) -> RunResult:
        await self._activated.get_in_thread()
        self._guards = await in_thread(self._guard_variables)
        if "mypy" not in self._checks.get().tools:
            return await super().run(job, listener)
        await finish_in_thread(self._mypy_cache.prepare)
        try:
            return await super().run(job, listener)
        finally:
            self._mypy_cache.note_use()

    def invocation(self, job: Job) -> Invocation:
        checks = self._checks.get()
        if job.filter and self.context.suite.runs_tests and not checks.is_all:
            raise MouseError(
                f"Mouse cannot filter the tests of `{self._command}`",
                hint="leave the filter out, or put it in the command",
            )
        context, activated = self.context, self._activated.get()
        reader = CommandReader(self._command, context.root, self.folder, checks, self._advice)
        reader.expects_tests = context.suite.runs_tests
        job = Job() if checks.is_all else job  # below a full run, a lint step would be left out
        command, variables, omissions = guarded_command(context, checks.guarded(self._command), job)
        for omission in omissions:
            reader.omit(omission)
        return Invocation(["/bin/sh", "-c", command], reader, activated | self._guards | variables)

    def forget(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        forget_bytecode(self.context, paths)
        self._mypy_cache.forget(paths)
        if any(path.endswith(("package.json", ".sh")) for path in paths):
            self._checks.clear()
            self._activated.clear()

    def rerun_command(self, tests: Sequence[Target]) -> str:
        command, activated = self._command, self._activated.latest
        program, space, rest = command.partition(" ")
        if activated and self._checks.get().is_all and "/" not in program:
            found = shutil.which(program, path=activated.get("PATH"))
            if found and found != shutil.which(program, path=self.context.variables.get("PATH")):
                command = f"{shlex.quote(found)}{space}{rest}"
        return self.context.mask(self.context.from_the_root(command))

    def foreground(self, job: ForegroundJob) -> list[Process]:
        """The user's arguments follow the command's last word."""
        require_plain(job, f"`{self._command}`", to_debug="run the test by hand")
        guarded = self._checks.get().guarded(self._command)
        command, guards, _ = guarded_command(self.context, guarded, Job())
        script = f'{command.rstrip()} "$@"' if job.arguments else command
        variables = {**self.context.variables, **self._activated.get(), **self._guard_variables()}
        return [
            Process(
                ["/bin/sh", "-c", script, "sh", *job.arguments], self.folder, variables | guards
            )
        ]

    def _activate(self) -> dict[str, str]:
        activated = self.context.activated_variables()
        if self._checks.get().needs_node:  # as in a package's script
            tools = [f"{folder}/.bin" for folder in self._node_modules()]
            activated["PATH"] = os.pathsep.join([*tools, *os.get_exec_path(activated)])
        return activated | python_guards.require_environment(self.folder, self._command, activated)

    def _advice(self) -> str | None:
        """How to install a check that is missing. In a thread."""
        checks, context = self._checks.get(), self.context
        if not checks.is_all or checks.tools not in (("mypy",), ("ruff",), ("pyright",)):
            return None
        python = interpreter_if_any(
            context.root, context.suite.directory, context.python, context.variables
        )
        return context.installer(python).advice(checks.tools[0]) if python else None

    def _node_modules(self) -> list[Path]:
        homes = folders_up_to(self.context.root, self.context.suite.directory)
        return [home / "node_modules" for home in homes]

    def _guard_variables(self) -> dict[str, str]:
        """What can be had from outside: no cache in the project, no install, no cached result."""
        return {
            **(NO_CACHED_TASKS if self.context.suite.runs_tests else {}),
            **self._checks.get().guard_variables(self._mypy_cache.folder),
            **KEEP_SNAPSHOTS,
            **go_guards.guard_variables(self),
            **python_guards.guard_variables(self.context, self._command),
            **pytest_guards.guard_variables(self.context, self._command),
        }

    @property
    def _command(self) -> str:
        if not self.context.suite.command:
            raise MouseError("the runner `command` has nothing to run", hint="set `command`")
        return self.context.suite.command
