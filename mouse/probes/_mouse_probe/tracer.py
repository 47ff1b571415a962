"""Finds out which of the project's functions are called."""

from __future__ import annotations

import importlib
import sys
import threading
from collections.abc import Iterable
from types import CodeType, FrameType
from typing import Any, Callable, Protocol, runtime_checkable

from .marks import MarkingTracer
from .places import Places


class Tracer(Protocol):
    def prepare(self, code: CodeType) -> CodeType:
        """The form of newly compiled code that can be traced."""

    def follow(self, codes: Iterable[CodeType]) -> None:
        """These are the project's."""

    def start(self) -> None: ...

    def stop(self) -> list[CodeType]:
        """What was called since `start`."""


@runtime_checkable
class StreamingTracer(Protocol):
    def stream(self, called: Callable[[CodeType], None]) -> None:
        """From now on, tells of each function as it is first called."""


class MonitoringTracer:
    """Python 3.12 and later: a function costs one event a test, and other code costs nothing."""

    def __init__(self, monitoring: Any) -> None:
        self._monitoring = monitoring
        self._tool = next(tool for tool in (4, 3, 5, 2, 1, 0) if not monitoring.get_tool(tool))
        self._called: list[CodeType] = []
        self._on_call: Callable[[CodeType], None] | None = None
        monitoring.use_tool_id(self._tool, "mouse")
        monitoring.register_callback(self._tool, monitoring.events.PY_START, self._started)

    def prepare(self, code: CodeType) -> CodeType:
        return code

    def _started(self, code: CodeType, offset: int) -> None:
        self._called.append(code)
        self._monitoring.set_local_events(self._tool, code, 0)
        if self._on_call:
            self._on_call(code)

    def stream(self, called: Callable[[CodeType], None]) -> None:
        self._on_call = called

    def follow(self, codes: Iterable[CodeType]) -> None:
        for code in codes:
            self._monitoring.set_local_events(self._tool, code, self._monitoring.events.PY_START)

    def start(self) -> None:
        self.stop()

    def stop(self) -> list[CodeType]:
        called, self._called = self._called, []
        self.follow(called)
        return called


class ProfilingTracer:
    """Before 3.11: the C profiler, which is cheaper than `sys.settrace` and leaves that free."""

    def __init__(self) -> None:
        self._profiler = importlib.import_module("_lsprof").Profiler()
        self._in_threads: set[CodeType] = set()

    def prepare(self, code: CodeType) -> CodeType:
        return code

    def follow(self, codes: Iterable[CodeType]) -> None:
        """The profiler sees all code."""

    def start(self) -> None:
        threading.setprofile(self._thread_event)
        self._profiler.enable(subcalls=False, builtins=False)

    def stop(self) -> list[CodeType]:
        self._profiler.disable()
        threading.setprofile(None)
        called = [entry.code for entry in self._profiler.getstats()] + list(self._in_threads)
        self._profiler.clear()
        self._in_threads.clear()
        return called

    def _thread_event(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "call":
            self._in_threads.add(frame.f_code)


def make_tracer(places: Places) -> Tracer:
    if monitoring := getattr(sys, "monitoring", None):
        return MonitoringTracer(monitoring)
    if sys.implementation.cache_tag != "cpython-311":
        return ProfilingTracer()
    tracer = MarkingTracer()
    tracer.mark_imports(places)
    return tracer
