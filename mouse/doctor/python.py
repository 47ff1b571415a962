"""Which Python environment a suite runs in."""

import os
from collections.abc import Iterator

from mouse.doctor.checks import Check
from mouse.project.interpreter import interpreter_if_any
from mouse.runners.protocol import RunnerContext
from mouse.runners.python.environment import absent_manager
from mouse.runners.python.matrix import matrix_of
from mouse.runners.python.parsing import leading_manager


def broken_environments(context: RunnerContext) -> Iterator[Check]:
    """As an upgrade of the system's Python leaves them. Detection passes them over in silence."""
    for folder in dict.fromkeys([context.suite.directory, "."]):
        for name in (".venv", "venv"):
            python = context.root / folder / name / "bin/python"
            if os.path.islink(python) and not os.path.exists(python):
                finding = f"{python} leads nowhere, so that environment is not used"
                yield Check("interpreter", "warning", finding, "make it again", context.suite.name)


def examine(context: RunnerContext) -> Iterator[Check]:
    suite, root = context.suite, context.root
    command = suite.command or ""
    if suite.language not in ("python", "unknown") or leading_manager(command)[0]:
        return
    if "/python" in command or "/bin/" in command:
        return  # it names its own
    python = interpreter_if_any(root, suite.directory, context.python, context.variables)
    prefix = python.parent.parent if python else None
    used = str(prefix) if prefix else "the python3 on PATH"
    matrix = matrix_of(context) if suite.language == "python" else None
    if prefix and {".tox", ".nox"} & {*prefix.parts}:
        finding = f"{prefix} may hold a copy of the project, so tests there could pass on old code"
        fix = "install the project there with `-e`, or use another environment"
        yield Check("environment", "warning", finding, fix, suite.name)
    elif matrix:
        finding = f"{used}, and none of {matrix.tool}'s in {matrix.file}"
        yield Check("environment", "ok", finding, suite=suite.name)
    elif prefix:
        yield Check("environment", "ok", used, suite=suite.name)
    if suite.language == "python" and (manager := absent_manager(context, python)):
        finding = f"no environment of {manager.name} was found, so the tests use {used}"
        fix = f"run `{manager.sync}`, or set `python`"
        yield Check("environment", "warning", finding, fix, suite.name)
