"""A Node process that takes one job after another. Its other half is probes/node/resident.cjs."""

import asyncio
import os
import signal
from collections.abc import Container
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from mouse.runners.process import garbled
from mouse.runners.process.child import Child
from mouse.runners.process.group import Group, Message
from mouse.runners.process.messages import Done, ProbeMessage, ResidentRequest

_MEMORY_GROWTH_BYTES = 512 << 20
_Stamp = tuple[int, int] | None


class Resident:
    def __init__(self, process: Child, scratch: TemporaryDirectory[str], root: Path) -> None:
        self._root = root
        self.process = process
        self._scratch = scratch
        self.folder = Path(scratch.name)
        # The project's files that it cannot load a second time, as they were when it said so.
        self.held: dict[str, _Stamp] = {}
        self.requests = 0
        self.has_answered = self.has_run = self.has_grown = False
        self.refusal: str | None = None
        self._first_memory = 0

    async def ask(self, kind: Literal["prepare", "run"], changed: list[Message]) -> None:
        self.requests += 1
        await self.process.send(ResidentRequest(kind=kind, number=self.requests, changed=changed))

    async def interrupt(self) -> None:
        await self.process.send(ResidentRequest(kind="stop", number=self.requests))

    async def receive(self, deadline: float | None) -> ProbeMessage | None:
        message = await self.process.receive(deadline)
        if message and message["kind"] == "refused":
            self.refusal = message["reason"]
        if message and message["kind"] == "idle":
            self.has_answered = True
            self.held |= {p: self._stamp(p) for p in message["held"] if p not in self.held}
            self._first_memory = self._first_memory or message["memory"]
            self.has_grown = message["memory"] > self._first_memory + _MEMORY_GROWTH_BYTES
        return message

    def is_answer(self, message: ProbeMessage, kind: Literal["began", "idle"]) -> bool:
        """To the latest request: an earlier one may have been left unread."""
        return message["kind"] == kind and message.get("number") == self.requests

    def holds_outdated(self, watched: Container[str]) -> bool:
        """Among files that Mouse does not watch, such as an ignored `.env.local`."""
        unwatched = (path for path in self.held if path not in watched and path != ".")
        return any(self._stamp(path) != self.held[path] for path in unwatched)

    def _stamp(self, path: str) -> _Stamp:
        try:
            status = os.stat(f"{self._root}/{path}")
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def close(self) -> None:
        self.process.kill()
        self._scratch.cleanup()


class Turn(Group):
    """One job of a resident's, seen as the whole life of a process."""

    def __init__(self, resident: Resident, changed: list[Message]) -> None:
        super().__init__()
        self._resident = resident
        self._changed = changed
        self._done: Done | None = None
        self._has_begun = self._is_over = self._is_reusable = self._must_stop = False
        self.pid = resident.process.pid

    async def send(self, message: Message) -> None:
        self._resident.has_run = True
        await self._resident.ask("run", self._changed)

    async def receive(self, deadline: float | None = None) -> ProbeMessage | None:
        resident = self._resident
        if self._must_stop:
            self._must_stop = False
            await resident.interrupt()
        while not self._is_over:
            message = await resident.receive(deadline)
            if message is None or (message["kind"] == "unreadable" and not self._has_begun):
                self._is_over = True
                return self._done if self._has_begun else {"kind": "refused", "reason": ""}
            if not self._has_begun:
                self._has_begun = resident.is_answer(message, "began")
            elif message["kind"] == "done":
                self._done = message  # kept until it has said whether it can go on
            elif message["kind"] == "idle":
                self._is_over, self._is_reusable = True, message["reusable"]
                return self._done
            else:
                return message
        return None

    def signal(self, number: signal.Signals) -> None:
        """For a hang. A request, since a real Ctrl-C would also end the runner's helper processes."""
        self._must_stop = True

    def kill(self) -> None:
        if not self._is_reusable:
            self._resident.close()

    async def exit_code(self, patience_s: float) -> int | None:
        return None if self._done else await self._resident.process.exit_code(patience_s)

    def output(self) -> str:
        return self._resident.process.output()


async def until_prepared(resident: Resident, patience_s: float) -> str | None:
    """Why it could not get ready, if it could not."""
    deadline = asyncio.get_running_loop().time() + patience_s
    try:
        while message := await resident.receive(deadline):
            if resident.is_answer(message, "idle"):
                return None
            if message["kind"] == "unreadable":
                return garbled.unreadable(message["error"]).message
    except TimeoutError:
        return f"it was not ready after {patience_s:g} s"
    return resident.refusal or "it ended while it was starting"
