"""The interpreter and arguments of a suite, from its `command` or by default."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mouse.model.errors import MouseError
from mouse.project.interpreter import find_interpreter
from mouse.runners.protocol import Setting

_DESCRIBE = "import json, sys; print(json.dumps([sys.version_info[:3], sys.path[1:]]))"
_OLDEST_PYTHON = [3, 9]
_DESCRIBE_TIMEOUT_S = 30


class Tool(NamedTuple):
    name: str  # as in `python -m NAME`
    probe: str  # the module of `_mouse_probe` that starts it
    programs: tuple[str, ...] = ()

    def match(self, command: str) -> re.Match[str] | None:
        programs = "|".join(map(re.escape, self.programs)) or "(?!)"
        return re.fullmatch(
            r"\s*(?:(?:uv|poetry|pdm|pipenv) run\s+)?"
            rf"(?:(?P<python>\S*python[\d.]*)\s+-m\s+{self.name}|(?P<folder>\S*/)?(?:{programs}))"
            r"(?P<arguments>\s[^;&|<>$`]*)?",
            command,
        )

    def recognises(self, command: str) -> bool:
        return bool(self.match(command))


@dataclass(frozen=True, kw_only=True)
class Command:
    interpreter: Path
    arguments: tuple[str, ...]
    imports_from_cwd: bool  # as `python -m pytest` does, and `pytest` does not

    @classmethod
    def of(cls, setting: Setting, tool: Tool) -> "Command":
        suite = setting.suite
        match = tool.match(suite.command or f"python -m {tool.name}")
        try:
            arguments = shlex.split(match["arguments"] or "") if match else None
        except ValueError:
            arguments = None
        if match is None or arguments is None:
            program = tool.programs[0] if tool.programs else f"python -m {tool.name}"
            raise MouseError(
                f"{suite.command!r} is not a plain {tool.name} command",
                hint=f"write it as `{program} ARGUMENTS`, with variables under `env`",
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
