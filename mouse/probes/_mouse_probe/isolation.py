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
from typing import Any, Callable, NoReturn

import pytest

from .narrowing import Narrowing
from .recording import Recording
from .segments import Segments
from .stopping import Stopping

# A fork whose shared fixtures took longer goes on to further functions, to repay that time.
_SLOW_SET_UP_S = 0.1


class Isolation:
    def __init__(
        self,
        recording: Recording,
        segments: Segments,
        narrowing: Narrowing,
        stopping: Stopping,
        send: Callable[..., None],
        hazard: Callable[[], str | None],
    ) -> None:
        self._recording = recording
        self._segments = segments
        self._narrowing = narrowing
        self._stopping = stopping
        self._send = send
        self._hazard = hazard
        self._clock = [monotonic]  # out of sight of libraries that freeze time
        recording.ends_segments = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        functions: dict[str, list[pytest.Item]] = {}
        for item in session.items:
            functions.setdefault(self._narrowing.function_of(item), []).append(item)
        waiting = list(functions.values())
        if hazard := self._hazard():
            self._segments.write({"refusal": f"its tests cannot run in forks: {hazard}"})
        else:
            self._prepare(session)
            while waiting and not self._stopping.is_wanted:
                del waiting[: self._fork(session, waiting)]
        self._send("collected", count=0)
        return True

    def _prepare(self, session: pytest.Session) -> None:
        if factory := getattr(session.config, "_tmp_path_factory", None):
            factory.getbasetemp()  # or each fork would make one, and remove older ones
        self._segments.read_start_up()
        self._segments.write({}, with_all_mentions=True)
        gc.freeze()  # or a collection would copy every page in each fork

    def _fork(self, session: pytest.Session, waiting: list[list[pytest.Item]]) -> int:
        """Returns how many functions it ran."""
        reader, writer = os.pipe()
        state = random.getstate()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about native thread pools, which handle forks
            pid = os.fork()
        if not pid:
            os.close(reader)
            random.setstate(state)  # Python reseeds it in a child
            self._run(session, waiting, writer)
        os.close(writer)
        first = waiting[0][0]
        self._send("started", test_id=first.nodeid, key=self._narrowing.key_of(first))
        with suppress(ChildProcessError):  # the project ignores SIGCHLD
            os.waitpid(pid, 0)
        self._send("withdrawn", test_id=first.nodeid)
        os.set_blocking(reader, False)  # a process that a test left may hold the other end
        count = 0
        with suppress(BlockingIOError):
            count = len(os.read(reader, len(waiting)))
        os.close(reader)
        if not (count or self._stopping.is_wanted):
            name = self._narrowing.function_of(first)
            self._segments.write({"segment": {"name": name, "inputs": [], "failed": 1}})
        return count or 1

    def _run(
        self, session: pytest.Session, waiting: list[list[pytest.Item]], writer: int
    ) -> NoReturn:
        pid = os.getpid()
        try:
            atexit._clear()
            self._stopping.defer_interrupts()
            lines = self._run_functions(session, waiting)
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

    def _run_functions(
        self, session: pytest.Session, waiting: list[list[pytest.Item]]
    ) -> list[dict[str, Any]]:
        recording, segments, began_at = self._recording, self._segments, self._clock[0]()
        lines: list[dict[str, Any]] = []
        try:
            for number, items in enumerate(waiting):
                earlier_set_up_s = recording.shared_set_up_s
                later = waiting[number + 1][0] if number + 1 < len(waiting) else None
                for item, nextitem in zip(items, [*items[1:], later]):
                    item.config.hook.pytest_runtest_protocol(item=item, nextitem=nextitem)
                lines.append(recording.finish_function())
                set_up_s, segment = recording.shared_set_up_s, lines[-1]["segment"]
                is_repaid = self._clock[0]() - began_at > 1.5 * set_up_s
                if set_up_s < _SLOW_SET_UP_S or is_repaid or session.shouldstop:
                    break
                if segment["writes"] or set_up_s > earlier_set_up_s:
                    segments.inherited = set(segment["inputs"])
        finally:
            segments.inherited, segments.follows_state = set(), False
            segments.begin(lines[-1]["segment"]["name"] if lines else "")
            with suppress(Exception):
                session.config.pluginmanager.get_plugin("runner").pytest_sessionfinish(session)  # type: ignore[union-attr]
        teardown = segments.finish()  # of the shared fixtures, which is part of every test
        for line in lines:
            line["segment"]["inputs"] = list(
                {*line["segment"]["inputs"], *teardown["segment"]["inputs"]}
            )
        return lines
