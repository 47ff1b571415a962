"""Keeps a process running for each of the `bridges`, so that no network can hold the daemon up."""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

import structlog

from blackboard import Blackboard
from blackboard.bridges import jsonl
from blackboard.bridges.crossing import position_of
from blackboard.bridges.targets import Target, parse_target
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.present.phrases import printable
from mouse.project.bridges import environment_for

log = structlog.get_logger()

_FIRST_PAUSE_S = 0.5
_LONGEST_PAUSE_S = 60.0
_FAREWELL_S = 3.0
_NICENESS = 5


class Bridges:
    def __init__(self, workspace: Workspace, board: Blackboard) -> None:
        self._workspace = workspace
        self._board = board
        self._context: tuple[str, ...] = ()
        self._keepers: dict[Target, asyncio.Task[None]] = {}
        self._leaving: list[asyncio.Task[None]] = []

    def follow_the_settings(self) -> None:
        if self._context == self._workspace.settings.bridges:
            return
        self._context = self._workspace.settings.bridges
        wanted = {parse_target(text, self._workspace.root) for text in self._context}
        self._dismiss(self._keepers.keys() - wanted)
        for target in wanted - self._keepers.keys():
            try:
                environ = environment_for(target, os.environ)
            except MouseError as error:
                log.warning("not bridged", why=str(error))
                continue
            position_of(self._board, str(target))  # or what is posted while it starts would stay
            if isinstance(target, Path):
                jsonl.mark_start(self._board, target)
            self._keepers[target] = asyncio.create_task(self._keep(target, environ))

    async def close(self) -> None:
        self._dismiss(set(self._keepers))
        await asyncio.gather(*self._leaving, return_exceptions=True)

    def _dismiss(self, targets: set[Target]) -> None:
        for target in targets:
            self._leaving.append(self._keepers.pop(target))
            self._leaving[-1].cancel()

    async def _keep(self, target: Target, environ: dict[str, str]) -> None:
        pause_s = _FIRST_PAUSE_S
        while True:
            try:
                ending = f"exit code {await self._run(target, environ)}"
            except OSError as error:
                ending = str(error)
            log.warning("bridge ended", target=str(target), why=ending, again_in_s=pause_s)
            await asyncio.sleep(pause_s)
            pause_s = min(pause_s * 2, _LONGEST_PAUSE_S)

    async def _run(self, target: Target, environ: dict[str, str]) -> int:
        arguments = ["-C", str(self._workspace.root), "bridge", "--until-eof", str(target)]
        bridge = await asyncio.create_subprocess_exec(
            *[sys.executable, "-P", "-m", "blackboard", *arguments],
            env=environ,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is the daemon's, which has last words to send
        )
        assert bridge.stdin and bridge.stderr
        try:
            with suppress(OSError):
                niceness = os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS
                os.setpriority(os.PRIO_PROCESS, bridge.pid, niceness)
            async for line in bridge.stderr:
                said = line.decode(errors="replace").strip().removeprefix("blackboard: ")
                log.info("bridge", said=printable(said))
            return await bridge.wait()
        finally:
            bridge.stdin.close()
            try:
                await asyncio.wait_for(bridge.wait(), _FAREWELL_S)
            except TimeoutError:
                bridge.kill()
                await bridge.wait()
