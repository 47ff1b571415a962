"""A pytest plug-in that tells Mouse what, besides its tests, decided how the session ended."""

from __future__ import annotations

from argparse import Namespace
from typing import Any, Callable

import pytest

from . import options, thresholds

_INTERNAL_ERROR, _NO_TESTS = 3, 5


class Concluding:
    def __init__(self, send: Callable[..., None]) -> None:
        self._send = send
        self.has_started = self._has_failed = self._has_skipped_a_file = False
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

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        thresholds.leave_probe_out(session.config)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._has_failed |= report.failed
        self._has_skipped_a_file |= report.skipped

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.has_started = True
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

    @property
    def was_exited(self) -> bool:
        return self._exit_reason is not None

    def explain(self, code: int, error: BaseException | None, job: dict[str, Any]) -> None:
        """`error` is one that pytest did not catch."""
        if code == 0 and self.was_exited:
            for test_id in self._running:
                self._send("withdrawn", test_id=test_id)
            text = f"pytest.exit ended the run early, with code 0: {self._exit_reason}"
            self._send("warning", text=text)
        # After a crash, this process's exit code says nothing of the tests that went before.
        if code == 0 and self._has_failed and not (job["skip_tests"] or job["skip_files"]):
            self._send("failures_ignored")
        elif code and (reason := self._reason(code, error, job)):
            self._send("command_failed", message=reason)

    def _reason(self, code: int, error: BaseException | None, job: dict[str, Any]) -> str | None:
        """Without one, Mouse would start pytest again for the tests that are left, and pass."""
        if code == _NO_TESTS:
            is_failure = job["is_full"] and self._has_skipped_a_file
            return "every test file was skipped, so pytest fails" if is_failure else None
        if self._shortfall or self._running or not self.has_started:
            return self._shortfall
        if error:
            return f"pytest raised {type(error).__name__} outside any test"
        if code == _INTERNAL_ERROR or not self._has_failed:
            return f"pytest exited with code {code}, which no failed test explains"
        return None
