"""What runners share that Mouse drives by their command line and reads by their output."""

import os
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.model.units import Compiler
from mouse.project.subprocesses import capture_text
from mouse.runners.process.group import Group, Message
from mouse.runners.process.supervision import supervise
from mouse.runners.process.transcript import Reader, Transcript
from mouse.runners.protocol import Listener, Reference, RunnerContext
from mouse.runners.scratch import finish_in_thread

_QUESTION_TIMEOUT_S = 120


class Invocation(NamedTuple):
    arguments: Sequence[str]
    reader: Reader
    variables: Mapping[str, str] = {}  # on top of the suite's


class Toolbox:
    """The programs that a suite can call."""

    def __init__(self, context: RunnerContext) -> None:
        self.context = context
        self.folder = context.root / context.suite.directory

    def program(self, name: str, *, hint: str) -> str:
        """Its absolute path; a name with a slash is from the suite's folder."""
        named = os.path.join(self.folder, name) if "/" in name else name
        if found := shutil.which(named, path=self.context.variables.get("PATH", os.defpath)):
            return os.path.abspath(found)
        raise MouseError(f"{name} is not installed", hint=hint, code="command_not_found")

    def ask(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        """Put a quick question to a tool."""
        try:
            return capture_text(
                arguments,
                cwd=self.folder,
                variables={**self.context.variables, **variables},
                timeout_s=_QUESTION_TIMEOUT_S,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise MouseError(
                f"`{shlex.join(arguments)}` did not answer ({error})",
                hint="check that it runs by hand",
                code="command_not_found",
            ) from None


class ToolRunner(Toolbox, ABC):
    warm = None
    isolates_files = False

    @abstractmethod
    def invocation(self, job: Job) -> Invocation:
        """Called in a thread, and again after a crash, for a job that skips what has an outcome.

        A cancelled run waits for it, so `run` first does whatever may take long.
        """

    @abstractmethod
    def reference(self) -> Reference: ...

    def setup_scope(self, path: str) -> str | None:
        return None

    def forget(self, paths: Iterable[str]) -> None:
        pass

    async def run(self, job: Job, listener: Listener) -> RunResult:
        readers: list[Reader] = []
        mask = self.context.mask

        async def launch(job: Job) -> tuple[Group, Message]:
            arguments, reader, variables = await finish_in_thread(self.invocation, job)
            readers.append(reader)
            return Transcript(
                arguments,
                reader,
                cwd=self.folder,
                variables={**self.context.variables, **variables, "MOUSE_WORKER": str(job.worker)},
                low_priority=job.low_priority,
            ), {}

        command = self.reference().command
        result = await supervise(launch, job, listener, self.context, command=command)
        result.warnings += dict.fromkeys(mask(w) for r in readers for w in r.warnings)
        result.raw_output = result.raw_output or mask(readers[-1].raw_output)
        if errors := {e.message: e for reader in readers for e in reader.errors}:
            result.errors = [error for error in result.errors if error.type == "timeout"] + [
                error.model_copy(update={"message": mask(message), "context": mask(error.context)})
                for message, error in errors.items()
            ]
        if any(error.type == "build_failure" for error in result.errors):
            result.build_status = "fail"
        elif result.complete and isinstance(self, Compiler):
            result.build_status = "pass"
        return result
