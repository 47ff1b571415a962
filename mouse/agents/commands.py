"""Runs Mouse's own commands for the server, so that none of their work outlives its caller."""

import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import anyio
import anyio.to_thread
from anyio.abc import ByteReceiveStream, Process

from mouse.daemon.client import Client, mouse_command
from mouse.runners.process import reaper


class CommandError(Exception):
    """What a command said in place of an answer."""


class Outcome(NamedTuple):
    exit_code: int
    json: bytes


class Commands:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._starting = anyio.Lock()
        self._ownership: object = None

    async def ask(self, name: str, *arguments: str) -> Outcome:
        mouse = mouse_command(self.root)
        with anyio.CancelScope(shield=True):
            process = await anyio.open_process(
                [*mouse, name, "--json", *arguments],
                stdin=subprocess.DEVNULL,
                cwd=self.root,
                start_new_session=True,
            )
        reaper.guard(process.pid, signal.SIGTERM)
        out, err = bytearray(), bytearray()
        try:
            async with anyio.create_task_group() as readers:
                readers.start_soon(_collect, process.stdout, out)
                readers.start_soon(_collect, process.stderr, err)
            exit_code = await process.wait()
        finally:
            with anyio.CancelScope(shield=True):
                await _end(process)
            reaper.release(process.pid)
        if not out or exit_code not in range(4):
            said = err.decode(errors="replace").strip().rpartition("\n")[2]
            raise CommandError(
                said.removeprefix("mouse: ") or f"`mouse {name}` ended with {exit_code}"
            )
        return Outcome(exit_code, bytes(out))

    async def have_daemon(self) -> None:
        async with self._starting:
            await anyio.to_thread.run_sync(self._start_daemon)

    def _start_daemon(self) -> None:
        client = Client(self.root)
        if client.pid is None:
            client.start(["--leave-when-idle"])
            # The daemon leaves when this link closes, however this process ends.
            self._ownership = client.call("own", owner_of=client.started_pid)


async def _collect(stream: ByteReceiveStream | None, into: bytearray) -> None:
    assert stream
    async for chunk in stream:
        into += chunk


async def _end(process: Process) -> None:
    """A run lets its test finish and clean up, and has its own limit for one that hangs."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
    await process.aclose()
