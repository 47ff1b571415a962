"""A runner with no probe in it: Mouse learns of its tests from what it prints."""

import asyncio
import os
import re
import signal
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mouse.model.outcomes import Omission, Outcome, Target, Usage
from mouse.model.report import RunError
from mouse.project.threads import in_thread
from mouse.runners.process import garbled
from mouse.runners.process.decoding import from_a_reader
from mouse.runners.process.group import OUTPUT_KEPT_BYTES, Group, Message
from mouse.runners.process.messages import ProbeMessage
from mouse.runners.process.output import LARGEST_PIPE_BYTES
from mouse.runners.process.output import MAX_TEST_OUTPUT as MAX_TEST_OUTPUT

NOT_FOUND = (126, 127)  # a shell's exit codes
_MAX_LINE_BYTES = 1 << 20
_LONGEST_PLAIN_LINE = 2000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def without_colour(line: str) -> str:
    return _COLOUR.sub("", line[:_LONGEST_PLAIN_LINE])


class Reader(ABC):
    """Turns the lines of one process into the messages that a probe would send.

    `read`, `poll` and `end` run in a thread, one call at a time, so they may read large files.
    """

    poll_s: float | None = None  # how often `poll` is called, if at all
    may_be_killed = False  # the process has nothing to clean up, so a stop need not wait for it

    def __init__(self) -> None:
        self.errors: list[RunError] = []  # they replace Mouse's guess at why it stopped early
        self.warnings: list[str] = []
        self.raw_output = ""  # for the report, if it could not be parsed
        self._started: set[str] = set()
        # Until `conclude`, more tests are expected: a runner that ends is started again for them.
        self.messages: deque[dict[str, Any]] = deque([{"kind": "collected", "count": sys.maxsize}])

    @abstractmethod
    def read(self, line: str) -> None: ...

    @abstractmethod
    def end(self, exit_code: int) -> None:
        """The process has gone. Tests that started and were not reported count as crashed."""

    def feed(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            try:
                self.read(line.decode("utf-8-sig", "replace").removesuffix("\r"))
            except garbled.SYMPTOMS as error:
                self.errors = self.errors or [garbled.unreadable(error)]

    def poll(self) -> None:  # noqa: B027 - most tools print all that they have to say
        """Look for what the process has said in files."""

    def progress(self) -> None:
        """Something is being built, so this is no stall."""
        self.messages.append({"kind": "loaded"})

    def start(self, test: Target) -> None:
        if test.test_id not in self._started:
            self._started.add(test.test_id)
            self.messages.append({"kind": "started", **test._asdict()})

    def withdraw(self, test: Target) -> None:
        """It started, but is not to blame for a hang or a crash: it waits, or will run again."""
        self._started.discard(test.test_id)
        self.messages.append({"kind": "withdrawn", "test_id": test.test_id})

    def report(self, outcome: Outcome) -> None:
        self.start(outcome.target)
        self._started.remove(outcome.test_id)
        kinds = ("failed", "finished") if outcome.failed else ("finished",)
        self.messages += ({"kind": kind, "outcome": outcome.model_dump()} for kind in kinds)

    def observe(
        self,
        files: Iterable[str],
        usage: Mapping[str, Usage] | None = None,
        *,
        outside: Iterable[str] = (),
        seed: int | None = None,
    ) -> None:
        """These are test files of the run, with what they are known to use."""
        self.messages.append(
            {
                "kind": "observed",
                "collected": list(files),
                "usage": {file: used.model_dump() for file, used in (usage or {}).items()},
                "outside": list(outside),
                "seed": seed,
                **dict.fromkeys(("spawning_modules", "patterns", "written"), ()),
            }
        )

    def omit(self, omission: Omission) -> None:
        self.messages.append({"kind": "omitted", **omission.model_dump()})

    def fail_command(self, message: str) -> None:
        """The command fails for this reason, whatever its tests did."""
        self.messages.append({"kind": "command_failed", "message": message})

    def conclude(self, exit_code: int) -> None:
        """Every test that was asked for has been reported."""
        self.messages += (
            {"kind": "collected", "count": 0},
            {"kind": "done", "exit_code": exit_code, "has_errors": bool(self.errors)},
        )


class Transcript(Group):
    explains_its_exit = True

    def __init__(
        self,
        command: Sequence[str],
        reader: Reader,
        *,
        cwd: Path,
        variables: Mapping[str, str],
        low_priority: bool,
    ) -> None:
        super().__init__()
        self._pipe, self._exit = self._start(
            command, cwd=cwd, variables=variables, low_priority=low_priority
        )
        os.set_blocking(self._pipe.fileno(), False)
        self._reader = reader
        self._partial = self._tail = b""
        self._reading: asyncio.Task[None] | None = None  # the reader's thread
        self._is_over = False
        self._bytes_after_exit = 0
        self._woken = asyncio.Event()
        self._exit.add_done_callback(lambda _: self._woken.set())
        self._exit.add_done_callback(lambda _: Group.kill(self))  # or strays could print for ever

    async def send(self, message: Message) -> None:
        """Its command line has said everything."""

    async def receive(self, deadline: float | None = None) -> ProbeMessage | None:
        messages = self._reader.messages
        while self._reading or not (messages or self._is_over):
            if reading := self._reading:
                # With no deadline, since this time is Mouse's own. It outlasts a cancellation.
                await asyncio.wait([reading])
                self._reading = None
                reading.result()
            else:
                async with asyncio.timeout_at(deadline):
                    await self._take_more()
        return from_a_reader(messages.popleft()) if messages else None

    def ask_to_stop(self) -> None:
        super().ask_to_stop()
        if self._reader.may_be_killed:
            self.signal(signal.SIGTERM)

    def output(self) -> str:
        return self._tail.decode(errors="replace")

    def kill(self) -> None:
        super().kill()
        self._pipe.close()
        if self._reading:
            self._reading.cancel()

    async def _take_more(self) -> None:
        await asyncio.sleep(0)  # a flood of output must not keep every other task waiting
        had_exited = self._exit.done()
        try:
            chunk = os.read(self._pipe.fileno(), 1 << 16)
        except BlockingIOError:
            if not had_exited:
                return await self._wait_for_output()
            chunk = b""  # a process that escaped the group holds the pipe open
        self._bytes_after_exit += had_exited * len(chunk)
        if chunk and self._bytes_after_exit <= LARGEST_PIPE_BYTES:  # more is such a process's
            self._tail = (self._tail + chunk)[-OUTPUT_KEPT_BYTES:]
            *lines, partial = (self._partial + chunk).split(b"\n")
            self._partial = partial[:_MAX_LINE_BYTES]
            self._read(lines)
        else:
            exit_code = await asyncio.shield(self._exit)
            self._read(filter(None, [self._partial]), exit_code)
            self._is_over = True
        return None

    def _read(self, lines: Iterable[bytes], exit_code: int | None = None) -> None:
        def work() -> None:
            self._reader.poll()
            self._reader.feed(lines)
            if exit_code is not None:
                self._reader.end(exit_code)

        self._reading = asyncio.create_task(in_thread(work))

    async def _wait_for_output(self) -> None:
        loop, descriptor = asyncio.get_running_loop(), self._pipe.fileno()
        loop.add_reader(descriptor, self._woken.set)
        try:
            async with asyncio.timeout(self._reader.poll_s):
                await self._woken.wait()
        except TimeoutError:
            self._read(())
        finally:
            self._woken.clear()
            loop.remove_reader(descriptor)
