"""The command that starts a test under Delve."""

import os
import shlex
from collections.abc import Mapping

from mouse.model.foreground import ForegroundJob
from mouse.runners.go.command import GoCommand
from mouse.runners.go.toolchain import Toolchain

_INSTALL = "run `go install github.com/go-delve/delve/cmd/dlv@latest`, and put it on PATH"


def delve_arguments(
    toolchain: Toolchain,
    command: GoCommand,
    job: ForegroundJob,
    packages: list[str],
    flags: Mapping[str, str],
) -> list[str]:
    """Delve stops at the job's line. Its program is built outside the project."""
    scratch = toolchain.context.scratch
    options = [f"--output={scratch / 'debugged'}", "--allow-non-terminal-interactive=true"]
    if building := command.listing_options():
        options.append(f"--build-flags={shlex.join(building)}")
    if job.line:
        # No other package's test files are in the program, so the file's own name is enough.
        script = scratch / "debugged.init"
        name = os.path.basename(job.tests[0].file)
        script.write_text(f"break {name}:{job.line}\ncontinue\n", "utf-8")
        options.append(f"--init={script}")
    for_tests = [f"-test.{name}={value}" for name, value in flags.items()]
    dlv = toolchain.program("dlv", hint=_INSTALL)
    return [
        dlv,
        "test",
        *packages,
        *options,
        "--",
        *for_tests,
        *command.passed_on[1:],
        *job.arguments,
    ]
