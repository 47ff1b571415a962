"""Follows unittest's run. A class's or module's fixture is part of the test beside it."""

# ruff: noqa: N802
from __future__ import annotations

import sys
import unittest
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any, Callable

from ..errors import clip
from ..recorder import Recorder
from .notes import Notes
from .planning import Plan

_Suite: Any = unittest.TestSuite
_EVENTS = (
    "startTest", "stopTest", "addSuccess", "addSkip", "addExpectedFailure", "addUnexpectedSuccess",
    "addError", "addFailure", "addSubTest",
)  # fmt: skip


class Follower:
    """Hears all that a result does. The result stays, since a project's own may set tests up."""

    def __init__(self, recorder: Recorder, plan: Plan, notes: Notes, result: Any) -> None:
        self._recorder = recorder
        self._plan = plan
        self._notes = notes
        self._result = result
        self._test: Any = None
        self._upcoming: Any = None
        self._is_under_way = False
        self._module_set_up = ExitStack()
        if not hasattr(result, "_mouse"):
            result.__class__ = _followed(result.__class__)
        result._mouse, result.failfast = self, False
        _follow_fixtures()

    @property
    def should_stop(self) -> bool:
        """A suite asks before each test, and then still tears its class and module down."""
        return self._recorder.stopping.is_wanted or not self._notes.goes_on()

    def run(self, run: Callable[[], object]) -> None:
        __tracebackhide__ = True
        try:
            run()
        except KeyboardInterrupt as interruption:
            self._recorder.interrupted(interruption)  # now, in case tearing down hangs too
            self._tear_down()
            raise
        self._recorder.finish()

    def startTest(self, test: Any) -> None:
        self._begin(test)
        self._recorder.stopping.watch_case(test)
        self._is_under_way = True

    def stopTest(self, test: Any) -> None:
        self._plan.note_sources(test)

    def addSuccess(self, test: Any) -> None:
        self._count(test, "passed")

    def addSkip(self, test: Any, reason: str) -> None:
        self._count(test, "skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._count(test, "skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        message = "unexpected success: it is marked as an expected failure"
        self._recorder.fail({"message": message, "stack_trace": message})

    def addError(self, test: Any, err: Any) -> None:
        error_info = self._recorder.describe(err[1])
        if type(test).__name__ == "_ErrorHolder":
            error_info["phase"] = "setup" if test.id().startswith("setUp") else "teardown"
            if error_info["phase"] == "setup":
                self._recorder.send("stopped_early")
        elif type(test).__name__ == "_FailedTest":
            error_info["phase"] = "collect"
        self._recorder.fail(error_info)

    addFailure = addError  # noqa: N815

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            error_info = self._recorder.describe(err[1])
            title = f"subtest {subtest.id().removeprefix(test.id()).strip()}"
            error_info["message"] = clip(f"{error_info['message']}\nin {title}")
            error_info["stack_trace"] = clip(f"{title}\n{error_info['stack_trace']}")
            self._recorder.fail(error_info)

    def _tearDownPreviousClass(self, original: Callable[[], None], test: Any) -> None:
        __tracebackhide__ = True
        if test is None:
            self._notes.before_the_last_teardown()
        previous = self._previous_class()
        with self._notes.shared("teardown", previous if previous is not type(test) else None):
            original()

    def _handleModuleFixture(self, original: Callable[[], None], test: Any) -> None:
        """It tears the previous module down, and then sets this one up."""
        __tracebackhide__ = True
        self._upcoming = test
        with self._module_set_up:
            original()

    def _handleModuleTearDown(self, original: Callable[[], None]) -> None:
        __tracebackhide__ = True
        with self._notes.shared("teardown", _module_with("tearDownModule", self._previous_class())):
            original()
        if self._upcoming is not self._test:
            self._begin(self._upcoming)
            module = _module_with("setUpModule", type(self._upcoming))
            self._module_set_up.enter_context(self._notes.shared("set-up", module))

    def _handleClassSetUp(self, original: Callable[[], None], test: Any) -> None:
        __tracebackhide__ = True
        self._begin(test)
        is_new = type(test) is not self._previous_class()
        with self._notes.shared("set-up", type(test) if is_new else None):
            original()

    def _previous_class(self) -> Any:
        return getattr(self._result, "_previousTestClass", None)

    def _tear_down(self) -> None:
        """unittest tears nothing down when it is interrupted."""
        suite = _Suite()
        steps = [self._test.tearDown, self._test.doCleanups] if self._is_under_way else []
        steps += [
            lambda: suite._tearDownPreviousClass(None, self._result),
            lambda: suite._handleModuleTearDown(self._result),
        ]
        self._upcoming = self._test
        for step in steps:
            with suppress(Exception):
                step()

    def _begin(self, test: Any) -> None:
        if test is not self._test:
            self._test, self._is_under_way = test, False
            self._recorder.begin(test_id := self._plan.id_of(test), self._line_of(test))
            self._notes.begin(test_id, type(test))

    def _line_of(self, test: Any) -> int | None:
        method = getattr(type(test), getattr(test, "_testMethodName", ""), None)
        code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
        file = self._plan.id_of(test).partition("::")[0]
        is_here = code and self._recorder.file_of(code.co_filename) == file
        return code.co_firstlineno if code and is_here else None

    def _count(self, test: Any, tally: str) -> None:
        self._is_under_way = isinstance(test, unittest.case._SubTest)  # type: ignore[attr-defined]
        self._recorder.count(tally)


def _module_with(fixture: str, kind: type | None) -> Any:
    module = sys.modules.get(kind.__module__) if kind else None
    return module if hasattr(module, fixture) else None


@cache
def _followed(kind: Any) -> type:
    def relay(event: str) -> Callable[..., Any]:
        def method(result: Any, *args: Any) -> Any:
            getattr(result._mouse, event)(*args)
            return getattr(kind, event)(result, *args)

        return method

    should_stop = property(
        lambda result: vars(result).get("shouldStop") or result._mouse.should_stop,
        lambda result, value: vars(result).update(shouldStop=value),
    )
    events = {event: relay(event) for event in _EVENTS if hasattr(kind, event)}
    return type(kind.__name__, (kind,), {**events, "shouldStop": should_stop})


@cache
def _follow_fixtures() -> None:
    """A result hears nothing of them, though they can hang or end the process."""

    def relay(name: str) -> None:
        original = getattr(_Suite, name)

        def method(suite: Any, *args: Any) -> None:
            __tracebackhide__ = True
            if follower := getattr(args[-1], "__dict__", {}).get("_mouse"):
                getattr(follower, name)(lambda: original(suite, *args), *args[:-1])
            else:
                original(suite, *args)

        setattr(_Suite, name, method)

    for name in ("_tearDownPreviousClass", "_handleModuleFixture", "_handleModuleTearDown"):
        relay(name)
    relay("_handleClassSetUp")
