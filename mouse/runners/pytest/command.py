"""The interpreter and arguments of a suite, from its `command` or by default."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.project.interpreter import find_interpreter
from mouse.runners.protocol import Setting

_COMMAND = re.compile(
    r"\s*(?:(?:uv|poetry|pdm|pipenv) run\s+)?"
    r"(?:(?P<python>\S*python[\d.]*)\s+-m\s+pytest|(?P<folder>\S*/)?(?:pytest|py\.test))"
    r"(?P<arguments>\s[^;&|<>$`]*)?"
)
_DESCRIBE = "import json, sys; print(json.dumps([sys.version_info[:3], sys.path[1:]]))"
_OLDEST_PYTHON = [3, 9]
_DESCRIBE_TIMEOUT_S = 30


def recognises(command: str) -> bool:
    return bool(_COMMAND.fullmatch(command))


@dataclass(frozen=True, kw_only=True)
class Command:
    interpreter: Path
    arguments: tuple[str, ...]
    imports_from_cwd: bool  # as `python -m pytest` does, and `pytest` does not

    @classmethod
    def of(cls, setting: Setting) -> "Command":
        suite = setting.suite
        match = _COMMAND.fullmatch(suite.command or "python -m pytest")
        try:
            arguments = shlex.split(match["arguments"] or "") if match else None
        except ValueError:
            arguments = None
        if match is None or arguments is None:
            raise MouseError(
                f"{suite.command!r} is not a plain pytest command",
                hint="write it as `pytest ARGUMENTS`, with variables under `env`",
            )
        named = match["python"] or (match["folder"] and f"{match['folder']}python")
        if named and "/" in named:
            named = os.path.join(suite.directory, os.path.expanduser(named))
        python = setting.python if named in (None, "python", "python3") else named
        return cls(
            interpreter=find_interpreter(setting.root, suite.directory, python, setting.variables),
            arguments=tuple(arguments),
            imports_from_cwd=bool(match["python"]),
        )

    def installation(self, setting: Setting) -> tuple[str, list[str]]:
        """The interpreter's version, and the folders where its packages are."""
        try:
            answer = subprocess.run(
                [self.interpreter, "-B", "-c", _DESCRIBE],
                cwd=setting.scratch,
                env=setting.variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_DESCRIBE_TIMEOUT_S,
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
