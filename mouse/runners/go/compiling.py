"""Compiles every package and its tests, and runs none.

`go test` goes on with other packages after a compile error, for as long as their tests take, and
a run of a few packages never compiles those that depend on them.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mouse.model.jobs import Job
from mouse.model.report import RunError
from mouse.project.threads import in_thread
from mouse.runners.formats.places import Places
from mouse.runners.gate import Gate, GatedReader
from mouse.runners.go.command import GoCommand
from mouse.runners.go.errors import errors_in
from mouse.runners.go.toolchain import Toolchain
from mouse.runners.process.group import Group, Message
from mouse.runners.process.output import LastLines
from mouse.runners.process.supervision import supervise
from mouse.runners.process.transcript import Transcript
from mouse.runners.protocol import Listener

# With the same of these as the tests have, go compiles each package once for both.
_COMPILER_FLAGS = {"asmflags", "compiler", "gcflags", "pgo", "toolexec", "trimpath"}
_CHARACTERS_KEPT = 128 * 1024


async def compile_errors(
    toolchain: Toolchain, command: GoCommand, job: Job, flags: Sequence[str]
) -> list[RunError]:
    """Only those with a place in the project. Any other trouble is for `go test` to meet."""
    context, said = toolchain.context, LastLines(_CHARACTERS_KEPT)

    def arguments(folder: Path) -> list[str]:
        given = command._replace(flags=command.flags | toolchain.copy_module_file(folder))
        compiling = given.options(**dict.fromkeys(given.flags.keys() - _COMPILER_FLAGS))
        options = [*flags, *given.listing_options(), *compiling, "-buildvcs=false"]
        return [toolchain.go, "list", "-export", "-test", '-f={{""}}', *options, *command.packages]

    async def launch(job: Job) -> tuple[Group, Message]:
        gate = Gate(Path(folder), job.stop_file)
        return Transcript(
            gate.around(listing),
            _Output(gate, said),
            cwd=toolchain.folder,
            variables=context.variables,
            low_priority=job.low_priority,
        ), {}

    with TemporaryDirectory(dir=context.scratch) as folder:
        listing = await in_thread(arguments, Path(folder))
        result = await supervise(
            launch, replace(job, artifacts=None), Listener(), context, command=None
        )
    if not result.exit_code:
        return []
    errors = errors_in(context.mask("\n".join(said)), Places(context.root, toolchain.folder))
    return [error for error in errors if error.type == "build_failure" and error.line]


class _Output(GatedReader):
    def __init__(self, gate: Gate, lines: LastLines) -> None:
        super().__init__(gate)
        self._lines = lines

    def read(self, line: str) -> None:
        self._lines.append(line)

    def end(self, exit_code: int) -> None:
        self.conclude(exit_code)
