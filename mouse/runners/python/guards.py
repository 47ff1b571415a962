"""For a command that may start Python where Mouse cannot see it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from mouse.project.python_managers import is_environment
from mouse.runners.bytecode import bytecode_folder
from mouse.runners.protocol import RunnerContext
from mouse.runners.python import managers
from mouse.runners.python.parsing import leading_manager, without_launcher


def guard_variables(context: RunnerContext, command: str) -> dict[str, str]:
    """uv and pixi install nothing, and bytecode and coverage data stay out of the project."""
    guards = {"UV_NO_SYNC": "1", "PYTHONPYCACHEPREFIX": str(bytecode_folder(context))}
    if re.search(r"\bpixi\b", command):
        guards |= {"PIXI_NO_INSTALL": "true", "PIXI_FROZEN": "true"}
    if re.search(r"\bcoverage run\b|--cov\b", command) and ".coverage" not in command:
        default = str(context.scratch / "coverage")
        guards["COVERAGE_FILE"] = context.variables.get("COVERAGE_FILE", default)
    return guards


def rewrites_sources(words: Sequence[str]) -> bool:
    """Whether it starts one of Python's formatters, and not merely to check."""
    program, *arguments = without_launcher(words) or [""]
    name, options = program.rpartition("/")[2], set(arguments)
    if name == "ruff" and "format" not in arguments[:1]:
        return not options.isdisjoint({"--fix-only", "--add-noqa"})
    only_looks = {"--check", "--check-only", "-c", "--diff", "--version"}
    return name in ("ruff", "black", "isort") and options.isdisjoint(only_looks)


def require_environment(folder: Path, command: str, variables: Mapping[str, str]) -> dict[str, str]:
    """Raises MouseError if the command's `uv run` or the like would first make an environment.

    Returns the variables that keep Poetry from doing so. It may wait for a manager.
    """
    manager, following = leading_manager(command)
    if not manager or following.startswith("-"):  # an unknown option may name another
        return {}
    is_named = manager[0] != "pixi" or {"-e", "--environment"} & {*manager}  # a task may name one
    own = managers.named_environments(manager, folder, variables) if is_named else None
    if own is None:
        own = managers.own_environments(manager, folder, variables, asks_managers=True)
    if own is None or any(map(is_environment, own)):
        return {}
    if manager[0] == "poetry":  # it may be set to use none
        return {"POETRY_VIRTUALENVS_CREATE": "false"}
    if manager[0] == "pdm" and variables.get("VIRTUAL_ENV"):
        return {}
    raise managers.not_made(manager)
