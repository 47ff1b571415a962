"""Starts a runner with the probe in it, and keeps what it writes out of the project."""

import os
import secrets
import shutil
from collections.abc import Callable, Sequence

from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.runners.bytecode import bytecode_folder
from mouse.runners.memo import Memo
from mouse.runners.process.child import Child, Message
from mouse.runners.process.group import Group
from mouse.runners.process.reaper import PROBES
from mouse.runners.process.supervision import Launch, supervise
from mouse.runners.protocol import Listener, RunnerContext
from mouse.runners.python.command import Command
from mouse.runners.python.leftovers import clear_up_after
from mouse.runners.python.parsing import Tool
from mouse.runners.scratch import finish_in_thread

_BOOTSTRAP = (
    "import sys; sys.path[:] = [p for p in sys.path if p] + [sys.argv[1]]; "
    "from _mouse_probe.{probe} import main; main(int(sys.argv[2]))"
)
_PASSED, _NO_TESTS = 0, 5
_HASH_SEED, _NO_BYTECODE, _BYTECODE = (
    "PYTHONHASHSEED",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONPYCACHEPREFIX",
)
_HASH_SEEDS = 2**32 - 1


class Launcher:
    def __init__(
        self,
        context: RunnerContext,
        tool: Tool,
        options: Callable[[Job], Sequence[str]] = lambda job: (),
    ) -> None:
        """`options` go before the command's own, where tests do not see them."""
        self.context = context
        self._tool = tool
        self._options = options
        self.command = Memo(lambda: Command.of(context, tool))

    def command_to_show(self) -> Command:
        """For the event loop, which cannot wait for Poetry or Pipenv to name the interpreter."""
        return self.command.latest or Command.of(self.context, self._tool, asks_managers=False)

    async def hash_seed(self, wanted: int | None = None) -> int | None:
        """One that a rerun can repeat. None if the project has chosen its own."""
        command = await self.command.get_in_thread()
        if command.variables().get(_HASH_SEED, "") not in ("", "random"):
            return None
        return secrets.randbelow(_HASH_SEEDS) + 1 if wanted is None else wanted

    async def cold(self, job: Job) -> tuple[Child, Message]:
        command, scratch = await self.command.get_in_thread(), self.context.scratch
        coverage_file = scratch / f"coverage-{job.worker}" / "data"
        if job.is_full and not job.is_likely:  # pytest-cov would add in what a killed run has left
            await finish_in_thread(shutil.rmtree, coverage_file.parent, ignore_errors=True)
        variables = {
            "HYPOTHESIS_STORAGE_DIRECTORY": str(scratch / "hypothesis"),
            **command.variables(),
            "MOUSE_WORKER": str(job.worker),
        }
        if "COVERAGE_PROCESS_START" in variables:
            variables.setdefault("COVERAGE_FILE", str(coverage_file))
        by_hand = self._prepare_start(variables, job)
        # Without -B, since every run would then compile all of its packages.
        flags = [
            flag if flag[1] in "WX" else flag.replace("B", "")
            for flag in command.parts.python_flags or ()
        ]
        start = [str(command.interpreter), *(flag for flag in flags if flag != "-")]
        bootstrap = _BOOTSTRAP.format(probe=self._tool.probe)
        child = Child.spawn(
            lambda link: [*start, "-c", bootstrap, str(PROBES), str(link)],
            cwd=command.folder,
            variables=variables,
            low_priority=job.low_priority,
            has_bell=not job.is_likely,
        )
        return child, request_for(job) | {
            "bell": child.bell and child.bell.descriptor,
            "root": str(self.context.root),
            "options": list(self._options(job)),
            "arguments": command.arguments,
            "script": command.script and str(command.script),
            "typed_script": command.parts.script or (command.script and str(command.script)),
            "scratch": str(scratch),
            "databases": str(self.context.databases),
            "by_hand": by_hand,
            "inputs": self._inputs(command),
            "coverage": job.coverage and str(job.coverage),
            "coverage_file": str(coverage_file),
            "has_command": bool(self.context.suite.command),
            "is_guessed": bool(self.context.suite.command_source or not self.context.suite.command),
        }

    async def run(self, launch: Launch, job: Job, listener: Listener) -> RunResult:
        command = self.context.suite.command or f"python -m {self._tool.name}"
        children: list[Group] = []

        async def noted(job: Job) -> tuple[Group, Message]:
            child, request = await launch(job)
            children.append(child)
            return child, request

        try:
            result = await supervise(
                noted,
                job,
                listener,
                self.context,
                command=command,
                orderly_exits=(_PASSED, _NO_TESTS),
            )
        finally:
            pids = [child.former_pid for child in children if child.former_pid]
            clear_up_after(pids, self.context.variables)
        result.hash_seed = job.hash_seed
        return result

    def _prepare_start(self, variables: dict[str, str], job: Job) -> dict[str, str | None]:
        """Sets what only the interpreter's start needs. Returns what the probe is to put back."""
        by_hand: dict[str, str | None] = {}
        if variables.get(_NO_BYTECODE):  # the tests' own subprocesses then need no guard
            by_hand = {name: variables.pop(name, None) for name in (_NO_BYTECODE, _BYTECODE)}
        variables[_BYTECODE] = str(bytecode_folder(self.context))
        if job.hash_seed is not None:
            by_hand[_HASH_SEED] = variables.get(_HASH_SEED)
            variables[_HASH_SEED] = str(job.hash_seed)
        return by_hand

    def _inputs(self, command: Command) -> list[str]:
        files = [command.folder / name for name in self._tool.settings_files] + command.env_files()
        paths = (os.path.relpath(file, self.context.root) for file in files)
        return [path for path in paths if not path.startswith("../")]


def request_for(job: Job) -> Message:
    return {
        "files": job.files,
        "tests": job.tests,
        "support": job.support,
        "skip_tests": list(job.skip_tests),
        "skip_files": list(job.skip_files),
        "reused": list(job.reused),
        "record": job.record,
        "record_to": job.record_to and str(job.record_to),
        "old_sources": {path: old.decode("latin-1") for path, old in job.old_sources.items()},
        "filter": job.filter,
        "seed": job.seed,
        "stop_file": job.stop_file and str(job.stop_file),
        "trace": job.trace,
        "serial": job.serial or job.is_likely or job.trace,
        "is_likely": job.is_likely,
        "is_full": job.is_full,
        "builds_afresh": job.builds_afresh and job.tests is None,
        "clears_cache": not job.is_likely and (job.is_full or job.tests is not None),
    }
