"""A pytest plug-in that records each test function's inputs, and the state that it leaves."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial
from time import monotonic
from typing import Any

import pytest

from . import segments
from .narrowing import Narrowing
from .segments import Segments


def reason_not_to_record(options: Any) -> str | None:
    if getattr(options, "numprocesses", None) or getattr(options, "tx", None):
        return "pytest-xdist spreads its tests over processes; run them without `-n`"
    return segments.reason_not_to_record()


class Recording:
    def __init__(self, segments: Segments, narrowing: Narrowing) -> None:
        self._segments = segments
        self._narrowing = narrowing
        self._function: str | None = None
        self._counts = {"failed": 0, "skipped": 0}
        self._is_collecting_a_file = False
        self._tearing_down: list[Any] = []
        self._clock = [monotonic]  # out of sight of libraries that freeze time
        self._looked_s = 0.0  # when the running phase of a test began
        self.shared_set_up_s = 0.0
        self.ends_segments = True  # or its caller does

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        file = collector.getparent(pytest.File)  # type: ignore[type-abstract]
        is_no_file = file is None or isinstance(file, pytest.Package)
        if not file or is_no_file or self._is_collecting_a_file or self._narrowing.leaves_out(file):
            yield
            self._segments.start_up_went_on()  # it may have loaded a conftest.py
            return
        self._segments.begin(self._narrowing.file_of(file.path))
        self._is_collecting_a_file = True
        yield
        self._is_collecting_a_file, self._segments.has_run_code = False, True
        self._segments.write(self._segments.finish())

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._segments.start_up_went_on()
        self._segments.write({"order": self._narrowing.functions})

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, Any, None]:
        function = self._narrowing.function_of(item)
        if function != self._function:
            self._function, self._counts = function, {"failed": 0, "skipped": 0}
            self._segments.begin(function)
        self._looked_s = self._segments.looked_s
        for name in getattr(item, "fixturenames", ()):
            self._segments.inputs.note(f"name:{name}")
        result = yield
        is_last = nextitem is None or self._narrowing.function_of(nextitem) != function
        if is_last and self.ends_segments and not (result.excinfo or item.session.shouldstop):
            self._segments.write(self.finish_function())

    def finish_function(self) -> dict[str, Any]:
        self._function, self._segments.has_run_code = None, True
        return self._segments.finish(**self._counts)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> None:
        segments = self._segments
        segments.has_run_code = True
        # Or a test's stored time would be mostly Mouse's own.
        call.duration = max(0, call.duration - (segments.looked_s - self._looked_s))
        self._looked_s = segments.looked_s

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._counts["failed"] += report.failed
        self._counts["skipped"] += report.skipped

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function" or self._function is None:
            self._segments.has_run_code = True
            yield
            return
        name = f"{fixturedef.baseid}::{fixturedef.argname}"
        self._segments.enter_step(f"set-up of {name}")
        began_at = self._clock[0]()
        result = yield
        self.shared_set_up_s += self._clock[0]() - began_at
        self._segments.leave_step()
        if not result.excinfo:
            self._segments.state.set_fixture(fixturedef.argname, result.get_result())
            fixturedef.addfinalizer(partial(self._begin_teardown, fixturedef, name))

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if self._tearing_down and self._tearing_down[-1] is fixturedef:
            self._tearing_down.pop()
            self._segments.leave_step()

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self._segments.finish_start_up()

    def _begin_teardown(self, fixturedef: Any, name: str) -> None:
        self._segments.enter_step(f"teardown of {name}")
        self._segments.state.set_fixture(fixturedef.argname, None)
        self._tearing_down.append(fixturedef)
