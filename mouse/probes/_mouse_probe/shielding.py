"""A pytest plug-in that stops the session at a safe point, and keeps SIGINT from its clean-up."""

from __future__ import annotations

import gc
import sys
from collections.abc import Generator
from functools import partial
from typing import Any

import pytest

from .stopping import Stopping


class Shielding:
    def __init__(self, stopping: Stopping) -> None:
        self._stopping = stopping
        self._session: pytest.Session | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    @pytest.hookimpl(tryfirst=True, specname="pytest_make_collect_report")
    def pytest_skip_file(self, collector: pytest.Collector) -> Any:
        if isinstance(collector, pytest.File) and self._stopping.is_wanted:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        with self._stopping.abortable(not self._stopping.is_wanted):
            result = yield
        if result.excinfo and isinstance(result.excinfo[1], KeyboardInterrupt):
            self._stopping.note_interrupt()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self) -> bool | None:
        return self._stop_if_wanted() or None

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        unittest, case = sys.modules.get("unittest"), getattr(item, "_testcase", None)
        case = case or getattr(item, "instance", None)
        if unittest and isinstance(case, unittest.TestCase):
            self._stopping.watch_case(case)
            yield
            return
        own = vars(item).get("runtest")
        item.runtest = partial(self._stopping.run_body, item.runtest)
        yield
        vars(item).pop("runtest", None)
        if own:
            item.runtest = own

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Known before a test's teardown, pytest takes the wider fixtures down with it."""
        if not (report.when == "setup" and report.passed):  # another report comes before that
            self._stop_if_wanted()

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        """A save is waiting, and rendering pytest's own frames would take a tenth of a second."""
        if self._stopping.is_wanted and isinstance(excinfo.value, pytest.Session.Interrupted):
            excinfo.traceback = excinfo.traceback[-1:]

    def pytest_sessionfinish(self) -> None:
        """pytest 8.4 ends with five collections, even if the second finds no garbage."""

        def collect(iterations: int = 5) -> None:
            for _ in range(iterations):
                if not gc.collect() or self._stopping.is_wanted:
                    break

        module: Any = sys.modules.get("_pytest.unraisableexception")
        if module and hasattr(module, "gc_collect_harder"):
            module.gc_collect_harder = collect

    def _stop_if_wanted(self) -> bool:
        if not (self._session and self._stopping.is_wanted):
            return False
        self._session.shouldstop = "Mouse is stopping the run"
        return True
