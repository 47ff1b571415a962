"""The interpreter and arguments of a suite, from its `command` or by default."""

import json
import os
import shlex
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.installer import Installer
from mouse.project.activation import activated, scripted_variables
from mouse.project.interpreter import find_interpreter, first_runnable, pythons_of
from mouse.project.subprocesses import capture
from mouse.runners.protocol import RunnerContext
from mouse.runners.python import managers
from mouse.runners.python.parsing import Parts, Tool

_DESCRIBE = "import json, sys; print(json.dumps([sys.version_info[:3], sys.path[1:]]))"
_OLDEST_PYTHON = [3, 9]
_DESCRIBE_TIMEOUT_S = 30


@dataclass(frozen=True, kw_only=True)
class Command:
    context: RunnerContext
    tool: Tool
    parts: Parts
    interpreter: Path
    scripted: Mapping[str, str] = field(default_factory=dict, repr=False)  # by activation

    @classmethod
    def of(cls, context: RunnerContext, tool: Tool, *, asks_managers: bool = True) -> "Command":
        suite = context.suite
        parts = tool.parse(suite.command or f"python -m {tool.name}")
        if parts is None:
            program = tool.programs[0] if tool.programs else f"python -m {tool.name}"
            raise MouseError(
                f"{suite.command!r} is not a plain {tool.name} command",
                hint=f"write it as `{program} ARGUMENTS`, or leave `runner` out to run it whole",
            )
        interpreter = _python_of(context, parts, asks_managers=asks_managers)
        command = cls(context=context, tool=tool, parts=parts, interpreter=interpreter)
        return replace(command, scripted=command._scripted()) if asks_managers else command

    @property
    def folder(self) -> Path:
        return self.context.root / self.context.suite.directory

    @property
    def arguments(self) -> list[str]:
        return self.parts.arguments(self.folder)

    @property
    def script(self) -> Path | None:
        """None for `python -m`, which imports from the current folder as a script does not."""
        if self.parts.python_flags is not None:
            return self.folder / self.parts.script if self.parts.script else None
        return self.interpreter.with_name(os.path.basename(self.parts.program))

    def variables(self) -> dict[str, str]:
        """As the command has them in the activated environment."""
        return {**activated(self.interpreter, self._before_activation()), **self.scripted}

    def installer(self) -> Installer:
        return self.context.installer(self.interpreter)

    def env_files(self) -> list[Path]:
        own = {**self.context.variables, **self.parts.variables}
        return [file.path for file in managers.env_files(self.parts, self.folder, own)]

    def typed(self, *arguments: str) -> str:
        """With other arguments, and spelled so that it needs neither activation nor a manager."""
        python = [str(self.interpreter), *(self.parts.python_flags or ())]
        if self.parts.script:
            start = [*python, self.parts.script]
        elif self.script and self.script.is_file():
            start = [str(self.script)]
        else:
            start = [*python, "-m", self.tool.name]
        return shlex.join([*start, *arguments])

    def __str__(self) -> str:
        return " ".join([*_assignments(self.parts.variables), self.typed(*self.arguments)])

    def for_rerun(self, *arguments: str, import_path: str = "") -> str:
        """With its variables and its manager, for a shell at the project's root."""
        parts = self.parts
        words = _assignments({**self.context.suite.env, **parts.variables})
        if import_path:
            words.append(f'PYTHONPATH={shlex.quote(import_path)}"${{PYTHONPATH:+:$PYTHONPATH}}"')
        if parts.manager:
            words.append(shlex.join(parts.manager))
        return self.context.from_the_root(" ".join([*words, self.typed(*arguments)]))

    def installation(self, context: RunnerContext) -> tuple[str, list[str]]:
        """The interpreter's version, and the folders where its packages are."""
        try:
            answer = capture(
                [self.interpreter, "-B", "-c", _DESCRIBE],
                cwd=context.scratch,
                variables=context.variables,
                timeout_s=_DESCRIBE_TIMEOUT_S,
            )
            version, folders = json.loads(answer.stdout.splitlines()[-1])
        except (OSError, subprocess.SubprocessError, ValueError, IndexError, TypeError):
            version, folders = [], []
        if version < _OLDEST_PYTHON:
            raise MouseError(
                f"{self.interpreter} is not a working Python 3.9 or later",
                hint="set `python` or MOUSE_PYTHON to one that is",
                code="command_not_found",
            )
        return ".".join(map(str, version)), [f for f in folders if f.endswith("-packages")]

    def _before_activation(self) -> dict[str, str]:
        own = {**self.context.variables, **self.parts.variables}
        return managers.managed_variables(self.parts, self.folder, own)

    def _scripted(self) -> dict[str, str]:
        scripted = scripted_variables(self.interpreter, self._before_activation())
        # A manager activates after the command's variables are set, and a person before.
        later = () if self.parts.manager else self.parts.variables
        return {name: value for name, value in scripted.items() if name not in later}


def _assignments(variables: Mapping[str, str]) -> list[str]:
    return [f"{name}={shlex.quote(value)}" for name, value in variables.items()]


def _python_of(context: RunnerContext, parts: Parts, *, asks_managers: bool) -> Path:
    directory, variables = context.suite.directory, context.variables
    find = partial(find_interpreter, context.root, directory, asks_managers=asks_managers)
    folder, name = os.path.split(parts.program)
    name = "python" if parts.python_flags is None else name
    if folder:
        return find(os.path.join(directory, folder, name), variables)
    own = _managers_python(context, parts, asks_managers=asks_managers) or context.python
    if name in ("python", "python3"):
        return find(own, variables)
    with suppress(MouseError):  # `python3.12` is the project's own, once that is activated
        variables = activated(find(own, variables), variables)
    return find(name, variables)


def _managers_python(context: RunnerContext, parts: Parts, *, asks_managers: bool) -> str | None:
    """The one that the command's `poetry run` or the like would start, unless another is set."""
    folder = context.root / context.suite.directory
    manager, variables = parts.manager, {**context.variables, **parts.variables}
    named = managers.named_environments(manager, folder, variables)
    if named is not None:
        found = first_runnable(pythons_of(named))
        if asks_managers and not found:
            raise managers.not_made(manager)
    elif context.python:
        return None
    else:
        own = managers.own_environments(manager, folder, variables, asks_managers=asks_managers)
        found = first_runnable(pythons_of(own or ()))
    return str(found) if found else None
