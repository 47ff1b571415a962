"""For a command that may start Python where Mouse cannot see it."""

import re

from mouse.runners.bytecode import bytecode_folder
from mouse.runners.protocol import RunnerContext


def guard_variables(context: RunnerContext, command: str) -> dict[str, str]:
    """uv installs nothing, and bytecode and coverage data stay out of the project."""
    guards = {"UV_NO_SYNC": "1", "PYTHONPYCACHEPREFIX": str(bytecode_folder(context))}
    if re.search(r"\bcoverage run\b|--cov\b", command) and ".coverage" not in command:
        default = str(context.scratch / "coverage")
        guards["COVERAGE_FILE"] = context.variables.get("COVERAGE_FILE", default)
    return guards
