"""Hands the suite's own command to the shell."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress

from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import Target
from mouse.runners.bytecode import bytecode_folder, forget_bytecode
from mouse.runners.command.reader import CommandReader
from mouse.runners.node.guards import guarded_command
from mouse.runners.protocol import Environment, Reference
from mouse.runners.tool import Invocation, ToolRunner

_GUARDS = {"UV_NO_SYNC": "1", "TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true"}


class CommandRunner(ToolRunner):
    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        return False

    def is_config(self, path: str) -> bool:
        return False

    def environment(self) -> Environment:
        words = self._command.split()
        program = next((word for word in words if "=" not in word), "sh")  # after any variables
        folders = os.get_exec_path(self.context.activated_variables())
        found = shutil.which(program, path=os.pathsep.join(folders))
        places = [found] if found else [os.path.join(folder, program) for folder in folders]
        fingerprint_paths = [*filter(os.path.isabs, places), f"{self.folder}/node_modules"]
        return Environment(self._command, fingerprint_paths, {})

    def reference(self) -> Reference:
        command = self.context.suite.command or ""
        return Reference(command, "Mouse cannot see into its command", has_likely_runs=False)

    def check(self) -> None:
        """Only a plain first word: what a shell makes of the rest is not known until it runs."""
        if first := re.match(r"\s*([\w./+-]+)(\s|$)", self._command):
            program = first[1]
            lookup = ("/bin/sh", "-c", 'command -v -- "$1"', "sh", program)  # knows built-ins
            if "/" in program or self.ask(*lookup, **self.context.activated_variables()).returncode:
                self.program(program, hint="install it, make it executable, or correct `command`")

    def invocation(self, job: Job) -> Invocation:
        if job.filter:
            raise MouseError(
                f"Mouse cannot filter the tests of `{self._command}`",
                hint="leave the filter out, or put it in the command",
            )
        context, activated = self.context, self.context.activated_variables()
        reader = CommandReader(self._command, context.root, self.folder)
        command, variables, omissions = guarded_command(context, self._command, job)
        for omission in omissions:
            reader.omit(omission)
        return Invocation(
            ["/bin/sh", "-c", command], reader, activated | self._guards() | variables
        )

    def forget(self, paths: Iterable[str]) -> None:
        forget_bytecode(self.context, paths)

    def rerun_command(self, tests: Sequence[Target]) -> str:
        return self.context.mask(self.context.from_the_root(self._command))

    def _guards(self) -> dict[str, str]:
        """What can be had from outside: no cache in the project, no install, no cached result."""
        guards = _GUARDS | {"PYTHONPYCACHEPREFIX": str(bytecode_folder(self.context))}
        if (self.folder / "go.mod").is_file():
            with suppress(MouseError):  # the variable would hide what `go env -w` has set
                guards["GOFLAGS"] = f"-count=1 {self.ask('go', 'env', 'GOFLAGS').stdout}".strip()
        command, scratch, own = self._command, self.context.scratch, self.context.variables
        if re.search(r"\bpytest\b", command) and "no:cacheprovider" not in command:
            cache = shlex.quote(f"cache_dir={scratch / 'pytest-cache'}")
            guards["PYTEST_ADDOPTS"] = f"-o {cache} {own.get('PYTEST_ADDOPTS', '')}".strip()
        if re.search(r"\bcoverage run\b|--cov\b", command) and ".coverage" not in command:
            guards["COVERAGE_FILE"] = own.get("COVERAGE_FILE", str(scratch / "coverage"))
        return guards

    @property
    def _command(self) -> str:
        if not self.context.suite.command:
            raise MouseError("the runner `command` has nothing to run", hint="set `command`")
        return self.context.suite.command
