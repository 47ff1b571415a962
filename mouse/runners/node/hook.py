"""Gets requests from each Node program that a command starts. Its other half is probes/node/hook.cjs."""

import asyncio
import json
import os
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mouse.runners.node.guards import write_program
from mouse.runners.process.group import Message
from mouse.runners.process.reaper import PROBES

_OPTION = f"--require {json.dumps(str(PROBES / 'node/hook.cjs'), ensure_ascii=False)}"
# For scripts that set NODE_OPTIONS. It leaves PATH first, or a version manager could find it again.
_NODE = """
case "$NODE_OPTIONS" in *"$option"*) ;; *) export NODE_OPTIONS="$option $NODE_OPTIONS";; esac
rest="$PATH:" kept=
while [ -n "$rest" ]; do
  [ "${rest%%:*}" = "$programs" ] || kept="$kept${rest%%:*}:"
  rest=${rest#*:}
done
PATH=${kept%:}
exec node "$@"
"""


class Question(NamedTuple):
    name: str
    node: str
    node_options: list[str]
    argv: list[str]
    variables: dict[str, str]
    folder: Path


class Hook:
    def __init__(
        self, folder: Path, asked: Callable[[Question], None], wrote: Callable[[str], None]
    ) -> None:
        self._folder, self._asked, self._wrote = folder, asked, wrote
        self._programs = str(folder / "bin")
        self._partial = b""
        settings = f"option={shlex.quote(_OPTION)} programs={shlex.quote(self._programs)}"
        write_program(folder / "bin/node", settings + _NODE)
        os.mkfifo(folder / "requests", 0o600)
        self._requests: int | None = os.open(folder / "requests", os.O_RDWR | os.O_NONBLOCK)
        asyncio.get_running_loop().add_reader(self._requests, self.read)

    @property
    def prelude(self) -> str:
        """Package managers put folders of their own first."""
        return f'[ -z "$MOUSE_HOOK" ] || PATH={shlex.quote(self._programs)}:$PATH'

    def added_to(self, variables: Mapping[str, str]) -> dict[str, str]:
        plain = self.removed_from(variables)
        return plain | {
            "MOUSE_HOOK": str(self._folder),
            "NODE_OPTIONS": f"{_OPTION} {plain.get('NODE_OPTIONS', '')}".strip(),
            "PATH": os.pathsep.join([self._programs, *os.get_exec_path(plain)]),
        }

    def removed_from(self, variables: Mapping[str, str]) -> dict[str, str]:
        plain = {k: v for k, v in variables.items() if k not in ("MOUSE_HOOK", "NODE_OPTIONS")}
        if options := variables.get("NODE_OPTIONS", "").replace(_OPTION, "").strip():
            plain["NODE_OPTIONS"] = options
        folders = (folder for folder in os.get_exec_path(variables) if folder != self._programs)
        return plain | {"PATH": os.pathsep.join(folders)}

    def answer(self, question: Question, answer: Message) -> None:
        draft = self._folder / f"{question.name}.draft"
        with suppress(OSError):  # the run is over
            draft.write_text(json.dumps(answer))
            draft.rename(draft.with_suffix(".answer"))

    def read(self) -> None:
        with suppress(BlockingIOError):
            while self._requests is not None:
                self._partial += os.read(self._requests, 1 << 16)
        *lines, self._partial = self._partial.split(b"\n")
        for request in map(json.loads, lines):
            if "wrote" in request:
                self._wrote(request["wrote"])
                continue
            file = self._folder / f"{request['asks']}.question"
            said = json.loads(file.read_bytes())
            file.unlink()  # it may hold secrets
            fields = (said[name] for name in ("execPath", "execArgv", "argv", "env"))
            node, options, argv, variables = fields
            self._asked(
                Question(request["asks"], node, options, argv, variables, Path(said["cwd"]))
            )

    def close(self) -> None:
        if self._requests is not None:
            asyncio.get_running_loop().remove_reader(self._requests)
            os.close(self._requests)
            self._requests = None
