"""Follows unittest's run. A class's or module's fixture is part of the test beside it."""

# ruff: noqa: N802
from __future__ import annotations

import unittest
from contextlib import suppress
from typing import Any

from ..errors import clip
from ..recorder import Recorder
from .planning import Plan

_Suite: Any = unittest.TestSuite


class Result(unittest.TestResult):
    def __init__(self, recorder: Recorder, plan: Plan) -> None:
        self._was_stopped = False
        super().__init__()
        self._recorder = recorder
        self._plan = plan
        self._test: Any = None
        self._upcoming: Any = None
        self._is_under_way = False
        self._follow_fixtures()

    @property
    def shouldStop(self) -> bool:
        """A suite asks before each test, and then still tears its class and module down."""
        return self._was_stopped or self._recorder.stopping.is_wanted

    @shouldStop.setter
    def shouldStop(self, value: bool) -> None:
        self._was_stopped = value

    def startTest(self, test: Any) -> None:
        self._begin(test)
        self._recorder.stopping.watch_case(test)
        self._is_under_way = True
        super().startTest(test)

    def stopTest(self, test: Any) -> None:
        super().stopTest(test)
        self._plan.note_sources(test)

    def addSuccess(self, test: Any) -> None:
        self._count(test, "passed")

    def addSkip(self, test: Any, reason: str) -> None:
        self._count(test, "skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._count(test, "skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        message = "unexpected success: it is marked as an expected failure"
        self._fail({"message": message, "stack_trace": message})

    def addError(self, test: Any, err: Any) -> None:
        error_info = self._recorder.describe(err[1])
        if type(test).__name__ == "_ErrorHolder":
            error_info["phase"] = "setup" if test.id().startswith("setUp") else "teardown"
            if error_info["phase"] == "setup":
                self._recorder.send("stopped_early")
        elif type(test).__name__ == "_FailedTest":
            error_info["phase"] = "collect"
        self._fail(error_info)

    addFailure = addError  # noqa: N815

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            error_info = self._recorder.describe(err[1])
            title = f"subtest {subtest.id().removeprefix(test.id()).strip()}"
            error_info["message"] = clip(f"{error_info['message']}\nin {title}")
            error_info["stack_trace"] = clip(f"{title}\n{error_info['stack_trace']}")
            self._fail(error_info)

    def tear_down(self) -> None:
        """unittest tears nothing down when it is interrupted."""
        suite = _Suite()
        steps = [self._test.tearDown, self._test.doCleanups] if self._is_under_way else []
        steps += [
            lambda: suite._tearDownPreviousClass(None, self),
            lambda: suite._handleModuleTearDown(self),
        ]
        self._upcoming = self._test
        for step in steps:
            with suppress(Exception):
                step()

    def _begin(self, test: Any) -> None:
        if test is not self._test:
            self._test, self._is_under_way = test, False
            self._recorder.begin(self._plan.id_of(test), self._line_of(test))

    def _line_of(self, test: Any) -> int | None:
        method = getattr(type(test), getattr(test, "_testMethodName", ""), None)
        code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
        file = self._plan.id_of(test).partition("::")[0]
        is_here = code and self._recorder.file_of(code.co_filename) == file
        return code.co_firstlineno if code and is_here else None

    def _count(self, test: Any, tally: str) -> None:
        self._is_under_way = isinstance(test, unittest.case._SubTest)  # type: ignore[attr-defined]
        self._recorder.count(tally)

    def _fail(self, error_info: dict[str, Any]) -> None:
        self._mirrorOutput = True  # under `--buffer`, so that what it printed comes out
        self.errors.append((self._test, error_info["message"]))
        self._recorder.fail(error_info)

    def _follow_fixtures(self) -> None:
        """A result hears nothing of them, though they can hang or end the process."""
        change_module, leave_module = _Suite._handleModuleFixture, _Suite._handleModuleTearDown
        enter_class = _Suite._handleClassSetUp

        def before_module(suite: Any, test: Any, result: Any) -> None:
            if result is self:
                self._upcoming = test
            change_module(suite, test, result)

        def after_module(suite: Any, result: Any) -> None:
            leave_module(suite, result)
            if result is self:
                self._begin(self._upcoming)

        def before_class(suite: Any, test: Any, result: Any) -> None:
            if result is self:
                self._begin(test)
            enter_class(suite, test, result)

        _Suite._handleModuleFixture, _Suite._handleModuleTearDown = before_module, after_module
        _Suite._handleClassSetUp = before_class
