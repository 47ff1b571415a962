"""A pytest plug-in that notes when a peer first failed and when it had its verdict.

It is copied into each peer's environment. Every moment is taken at its earliest: a failure
before its traceback is rendered, the verdict before the summary, any saving and the exit.
"""

import json
import os
import signal
import time
from collections.abc import Generator
from typing import Any

import pytest

_RESULT_PATH = os.environ["STOPWATCH_RESULT"]
_HANG_AFTER_S = int(os.environ["STOPWATCH_HANG_AFTER_S"])

_now = time.monotonic  # Held here, because tests may patch the clock.
_failed_at: list[float] = []
_tests_run = 0

# Left unhandled, the alarm kills pytest however it is stuck. Each test resets it.
signal.alarm(_HANG_AFTER_S)


def _write_result() -> None:
    result = {
        "verdict_at": _now(),
        "first_failure_at": min(_failed_at, default=None),
        "tests_run": _tests_run,
    }
    signal.alarm(0)
    with open(_RESULT_PATH, "w") as file:
        json.dump(result, file)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_load_initial_conftests() -> Generator[None, None, None]:
    try:
        return (yield)
    except Exception:
        # The edit broke an import in conftest.py, so no session will start.
        _failed_at.append(_now())
        _write_result()
        raise


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector: Any) -> Generator[None, Any, Any]:
    # No hook comes between a collection error and its rendering, so the renderer is wrapped.
    render = collector.repr_failure

    def note_then_render(*arguments: Any) -> Any:
        _failed_at.append(_now())
        return render(*arguments)

    collector.repr_failure = note_then_render
    return (yield)


def pytest_runtest_logstart() -> None:
    global _tests_run
    _tests_run += 1
    signal.alarm(_HANG_AFTER_S)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    made_at = _now()
    report = yield
    if report.failed:
        _failed_at.append(made_at)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_sessionfinish() -> Generator[None, None, None]:
    _write_result()
    return (yield)
