"""A pytest plug-in that tells Mouse what, besides its tests, decided how the session ended."""

from __future__ import annotations

from argparse import Namespace
from typing import Any, Callable

import pytest

from . import options, thresholds

_NO_TESTS = 5


class Concluding:
    def __init__(self, send: Callable[..., None]) -> None:
        self._send = send
        self._has_failed = self._has_skipped_a_file = False
        self._exit_reason: str | None = None
        self._shortfall: str | None = None
        self._running: set[str] = set()

    def name_omissions(self, chosen: Namespace) -> None:
        """Before the project's options are overridden."""
        for flag in options.rewriting_flags(chosen):
            self._send("omitted", what=flag, why="it rewrites files in the project")
        if thresholds.is_measuring(chosen) and (wanted := thresholds.threshold_of(chosen)):
            self._send(
                "omitted",
                what=f"the coverage threshold of {wanted:g}%",
                why="only a full run measures all tests; use `mouse wait --full`",
                only_below_full=True,
            )

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._has_failed |= report.failed
        self._has_skipped_a_file |= report.skipped

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._running.add(nodeid)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._running.discard(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._has_failed |= report.failed

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        if isinstance(excinfo.value, pytest.exit.Exception):
            self._exit_reason = excinfo.value.msg

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._shortfall = thresholds.shortfall(session.config)

    def conclude(self, code: int, job: dict[str, Any]) -> None:
        is_cut_short = code == 0 and self._exit_reason is not None
        if is_cut_short:
            for test_id in self._running:
                self._send("withdrawn", test_id=test_id)
            text = f"pytest.exit ended the run early, with code 0: {self._exit_reason}"
            self._send("warning", text=text)
        # After a crash, this process's exit code says nothing of the tests that went before.
        if code == 0 and self._has_failed and not (job["skip_tests"] or job["skip_files"]):
            self._send("failures_ignored")
        elif code and self._shortfall:
            self._send("command_failed", message=self._shortfall)
        elif code == _NO_TESTS and job["is_full"] and self._has_skipped_a_file:
            self._send("command_failed", message="every test file was skipped, so pytest fails")
        self._send("done", exit_code=code, complete=is_cut_short)
