"""Which functions a stretch of code calls, whether or not the tests are being traced too."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any


@contextmanager
def calls() -> Iterator[list[CodeType]]:
    """The list is filled in the end."""
    __tracebackhide__ = True
    monitoring = getattr(sys, "monitoring", None)
    yield from _monitored(monitoring) if monitoring else _profiled()


def _monitored(monitoring: Any) -> Iterator[list[CodeType]]:
    __tracebackhide__ = True
    called: list[CodeType] = []

    def started(code: CodeType, offset: int) -> object:
        called.append(code)
        return monitoring.DISABLE

    tool = next(tool for tool in (3, 4, 5, 2, 1, 0) if not monitoring.get_tool(tool))
    monitoring.use_tool_id(tool, "mouse-database")
    monitoring.register_callback(tool, monitoring.events.PY_START, started)
    monitoring.restart_events()  # or what an earlier database's build called would be missed
    monitoring.set_events(tool, monitoring.events.PY_START)
    try:
        yield called
    finally:
        monitoring.set_events(tool, 0)
        monitoring.free_tool_id(tool)


def _profiled() -> Iterator[list[CodeType]]:
    __tracebackhide__ = True
    called: list[CodeType] = []
    outer: Any = sys.getprofile()
    profiler = importlib.import_module("_lsprof").Profiler()
    profiler.enable(subcalls=False, builtins=False)
    try:
        yield called
    finally:
        profiler.disable()
        if isinstance(outer, type(profiler)):
            outer.enable(subcalls=False, builtins=False)
        else:
            sys.setprofile(outer)
        called += (each.code for each in profiler.getstats() if isinstance(each.code, CodeType))
