"""Coverage by a command of the user's, from the reports that it leaves."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from mouse.model.coverage import Measurement, merged
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.project.ignore import ENVIRONMENT_MARKERS, NEVER_TRACKED
from mouse.runners.build import Output, run_in_shell
from mouse.runners.bytecode import bytecode_folder
from mouse.runners.formats.coverage import best_of, text_of
from mouse.runners.process.transcript import NOT_FOUND
from mouse.runners.protocol import Listener, RunnerContext

_LIKE_A_REPORT = re.compile(r"(?i).*(cov|cobertura).*\.(json|xml|txt|out|dat)|.*\.(info|lcov)")
_CHARACTERS_KEPT = 64 << 20  # its output may be the report
_KILLED = 128  # a shell's exit codes above this are for signals


async def run_coverage_command(
    context: RunnerContext, command: str, job: Job, folder: Path
) -> tuple[int, str]:
    """Its exit code and output. Raises MouseError unless it ran to its end."""
    variables = {
        "MOUSE_COVERAGE_DIR": str(folder),
        "COVERAGE_FILE": str(folder / "data"),
        "PYTHONPYCACHEPREFIX": str(bytecode_folder(context)),
    }
    output = Output(_CHARACTERS_KEPT)
    result = await run_in_shell(context, command, job, output, variables)
    code, named = result.exit_code, f"the coverage command `{context.mask(command)}`"
    if any(error.type == "timeout" for error in result.errors):
        hint = "fix it, or raise the suite's `timeout`"
        raise MouseError(f"{named} ran out of time", hint=hint, code="timeout")
    if code in NOT_FOUND:
        last_words = context.mask(["", *output.lines][-1])
        problem = f"{named} could not run ({last_words})"
        raise MouseError(problem, hint="install what it needs", code="command_not_found")
    if code is None or not 0 <= code <= _KILLED:
        raise MouseError(f"{named} was killed", hint="check that it runs by hand", code="crash")
    return code, "\n".join(output.lines)


def reports_left(
    context: RunnerContext, command: str, folder: Path, output: str, listener: Listener
) -> Measurement | None:
    """In `folder`, in the output, or in the suite's files that are younger than `folder`."""
    home = context.root / context.suite.directory
    named = {home / word for word in re.split(r"""[\s=:>'";]+""", command) if word}
    since_ns = (folder / "began").stat().st_mtime_ns
    fresh = [file for file in _files_in(home) if _is_younger(file, since_ns)]
    in_project = [file for file in fresh if file in named or _LIKE_A_REPORT.fullmatch(file.name)]
    for file in fresh:  # or they would be taken for saves, and the run for out of date
        path = file.relative_to(context.root)
        if file in in_project or {"coverage", "htmlcov", ".nyc_output"} & {*path.parts[:-1]}:
            listener.wrote(path.as_posix())
    for files in (list(_files_in(folder)), in_project):
        if found := best_of({str(file): text_of(file) for file in files}):
            return merged(item for each in found for item in each.items())
    return next(iter(best_of({"its output": output})), None)


def _files_in(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        is_installed = not (ENVIRONMENT_MARKERS - {"CACHEDIR.TAG", ".rustc_info.json"}).isdisjoint(
            [*names, *folders]
        )
        folders[:] = [] if is_installed else sorted(set(folders) - NEVER_TRACKED)
        yield from (Path(folder, name) for name in sorted(names))


def _is_younger(file: Path, since_ns: int) -> bool:
    try:
        return file.is_file() and file.stat().st_ctime_ns >= since_ns
    except OSError:
        return False
