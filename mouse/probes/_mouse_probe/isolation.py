"""Runs each test function in a fork of the process as it is after collection, with cold caches."""

from __future__ import annotations

import atexit
import gc
import os
import random
import threading
import warnings
from contextlib import suppress
from time import monotonic
from typing import Any, Callable, NamedTuple, NoReturn

from .segments import Segments
from .stopping import Stopping

# A fork whose shared fixtures took longer goes on to further functions, to repay that time.
_SLOW_SET_UP_S = 0.1


class Function(NamedTuple):
    name: str
    test_id: str  # of its first test, like the key
    key: str


class Fork:
    """The functions that one fork has run."""

    def __init__(self, segments: Segments) -> None:
        self._segments = segments
        self._clock = [monotonic]  # out of sight of libraries that freeze time
        self._began_at = monotonic()
        self._set_up_s = 0.0
        self._is_tearing_down = False
        self._lines: list[dict[str, Any]] = []

    def goes_on(self, set_up_s: float) -> bool:
        """`set_up_s` is what its shared fixtures have taken so far."""
        return set_up_s >= _SLOW_SET_UP_S and self._clock[0]() - self._began_at <= 1.5 * set_up_s

    def add(self, line: dict[str, Any], set_up_s: float) -> None:
        self._lines.append(line)
        if line["segment"]["writes"] or set_up_s > self._set_up_s:
            self._segments.inherited = set(line["segment"]["inputs"])
        self._set_up_s = set_up_s

    def begin_teardown(self) -> None:
        """Of the shared fixtures, which is part of every test."""
        segments, self._is_tearing_down = self._segments, True
        segments.inherited, segments.follows_state = set(), False
        segments.begin(self._lines[-1]["segment"]["name"] if self._lines else "")

    def finish(self) -> list[dict[str, Any]]:
        teardown = self._segments.finish()["segment"]["inputs"] if self._is_tearing_down else ()
        for line in self._lines:
            line["segment"]["inputs"] = list({*line["segment"]["inputs"], *teardown})
        return self._lines


class Isolation:
    def __init__(
        self,
        segments: Segments,
        stopping: Stopping,
        send: Callable[..., None],
        hazard: Callable[[], str | None],
    ) -> None:
        self._segments = segments
        self._stopping = stopping
        self._send = send
        self._hazard = hazard

    def run(self, functions: list[Function], run_from: Callable[[int, Fork], None]) -> None:
        """`run_from` is called in each fork, with the index of the first function that is left."""
        if hazard := self._hazard():
            self._segments.write({"refusal": f"its tests cannot run in forks: {hazard}"})
        else:
            self._segments.read_start_up()
            self._segments.write({}, with_all_mentions=True)
            gc.freeze()  # or a collection would copy every page in each fork
            index = 0
            while index < len(functions) and not self._stopping.is_wanted:
                index += self._fork(functions, index, run_from)
        self._send("collected", count=0)

    def _fork(
        self, functions: list[Function], index: int, run_from: Callable[[int, Fork], None]
    ) -> int:
        """Returns how many functions it ran."""
        reader, writer = os.pipe()
        state = random.getstate()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about native thread pools, which handle forks
            pid = os.fork()
        if not pid:
            os.close(reader)
            random.setstate(state)  # Python reseeds it in a child
            self._run(lambda fork: run_from(index, fork), writer)
        os.close(writer)
        first = functions[index]
        self._send("started", test_id=first.test_id, key=first.key)
        with suppress(ChildProcessError):  # the project ignores SIGCHLD
            os.waitpid(pid, 0)
        self._send("withdrawn", test_id=first.test_id)
        os.set_blocking(reader, False)  # a process that a test left may hold the other end
        count = 0
        with suppress(BlockingIOError):
            count = len(os.read(reader, len(functions)))
        os.close(reader)
        if not (count or self._stopping.is_wanted):
            self._segments.write({"segment": {"name": first.name, "inputs": [], "failed": 1}})
        return count or 1

    def _run(self, run: Callable[[Fork], None], writer: int) -> NoReturn:
        pid = os.getpid()
        try:
            atexit._clear()
            self._stopping.defer_interrupts()
            run(fork := Fork(self._segments))
            lines = fork.finish()
            if pid == os.getpid() and not self._stopping.is_wanted:
                for line in lines:
                    self._segments.write(line)
                os.write(writer, b"." * len(lines))
        finally:
            try:
                threading._shutdown()  # type: ignore[attr-defined]
                atexit._run_exitfuncs()
            finally:
                os._exit(0)
