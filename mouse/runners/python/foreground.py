"""The process that runs a Python suite in the user's terminal."""

import json
from collections.abc import Mapping, Sequence

from mouse.model.foreground import ForegroundJob, Process, Purpose
from mouse.runners.bytecode import bytecode_folder
from mouse.runners.process.reaper import PROBES
from mouse.runners.python.command import Command

_BOOTSTRAP = (
    "import sys; sys.path[:] = [p for p in sys.path if p] + [sys.argv[1]]; "
    "from _mouse_probe.foreground import main; main(sys.argv[2])"
)


def foreground_process(
    command: Command,
    job: ForegroundJob,
    arguments: Sequence[str],
    *,
    options: Sequence[str] = (),
    given: Sequence[str] = (),
    variables: Mapping[str, str] = {},
) -> Process:
    """`options` go where tests do not see them. No guard undoes the `given` ones, or the user's."""
    context, given = command.context, [*given, *job.arguments]
    described = {
        "module": command.tool.name,
        "script": command.script and str(command.script),
        "is_own_script": bool(command.parts.script),
        "options": list(options),
        "arguments": [*arguments, *given],
        "given": given,
        "serial": bool(job.tests) or job.purpose is Purpose.UPDATE_SNAPSHOTS,
        "debugs": job.purpose is Purpose.DEBUG,
        "is_failing": job.is_failing,
    }
    python = [str(command.interpreter), *(command.parts.python_flags or ())]
    return Process(
        [*python, "-c", _BOOTSTRAP, str(PROBES), json.dumps(described)],
        command.folder,
        {
            "HYPOTHESIS_STORAGE_DIRECTORY": str(context.scratch / "hypothesis"),
            "COVERAGE_FILE": str(context.scratch / "coverage-foreground"),
            **command.variables(),
            **variables,
            "PYTHONPYCACHEPREFIX": str(bytecode_folder(context)),
            # Later runs would trust it, since nothing records which files it was made from.
            "PYTHONDONTWRITEBYTECODE": "1",
        },
        failure_codes=(1,),
    )
