"""pytest plug-ins that describe each report where it is made, and stream it to Mouse."""

from __future__ import annotations

import re
from collections.abc import Generator
from time import monotonic
from typing import Any, Callable

import pytest

from .errors import clip, describe
from .narrowing import Narrowing
from .places import Places
from .traced_tests import TracedTests
from .wrapping import outermost, result_of

_TIMES = ("duration_ms", "fixtures_ms")
# The words of pytest's closing line. Any other category is not a count of tests.
_TALLIES = {
    "passed": "passed",
    "xpassed": "passed",
    "failed": "failed",
    "error": "failed",
    "skipped": "skipped",
    "xfailed": "skipped",
}


class Describing:
    """Runs beside the tests. Its notes ride on the reports, so they cross from xdist's workers."""

    def __init__(self, places: Places, narrowing: Narrowing) -> None:
        self._places = places
        self._narrowing = narrowing

    @outermost
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, Any]:
        sent = yield
        if call.when == "setup" or call.excinfo:
            self._annotate(result_of(sent), item, call)
        return sent

    def _annotate(self, report: Any, item: pytest.Item, call: Any) -> None:
        key = self._narrowing.key_of(item)
        note: dict[str, Any] = {"key": key, "name": item.name}
        if call.excinfo and not report.skipped:
            note["error_info"] = self._error_info(
                call.excinfo.value, key.partition("::")[0], report
            )
        crash = getattr(report.longrepr, "reprcrash", None)
        if crash:  # pytest's summary measures it a character at a time
            crash.message = clip(crash.message)
        report.mouse = note

    def pytest_exception_interact(self, node: pytest.Collector, call: Any, report: Any) -> None:
        if report.when == "collect":
            error = call.excinfo.value
            if isinstance(error, node.CollectError) or type(error).__name__.startswith("Conftest"):
                path = getattr(error, "path", node.path)
                error = error.__cause__ or error
            else:
                path = node.path
            file = self._narrowing.file_of(path)
            report.mouse = {"file": file, "error_info": describe(error, file, self._places)}

    def _error_info(self, error: BaseException, file: str, report: Any) -> dict[str, Any]:
        error_info = describe(error, file, self._places)
        # These two say nothing useful as exceptions; pytest's own words do.
        if isinstance(error, pytest.FixtureLookupError):
            error_info["message"] = f"fixture {error.argname!r} not found"
            error_info["stack_trace"] = clip(str(report.longrepr))
        elif "doctest" in type(error).__module__:
            text = str(report.longrepr)  # a listing of the docstring comes before the mismatch
            mismatch = re.search(
                r"(?ms)^(Expected|Differences|UNEXPECTED).*?(?=^Traceback|^$|\Z)", text
            )
            error_info["message"] = clip(" ".join(mismatch[0].split()) if mismatch else text)
            error_info["stack_trace"] = clip(text)
        return error_info


class Streaming:
    """Runs in the process that Mouse started."""

    def __init__(
        self,
        config: pytest.Config,
        places: Places,
        narrowing: Narrowing,
        send: Callable[..., None],
        tracing: TracedTests | None,
    ) -> None:
        self._config = config
        self._places = places
        self._narrowing = narrowing
        self._send = send
        self._running: dict[str, dict[str, Any]] = {}
        self._item: pytest.Item | None = None
        self._tracing = tracing
        self._clock = [monotonic]  # out of sight of libraries that freeze time

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        """Says which file to blame if the process ends now."""
        node = collector.getparent(pytest.File)  # type: ignore[type-abstract]
        if node is None:
            yield
            return
        file = self._narrowing.file_of(node.path)
        self._send("loading", test_id=node.nodeid, file=file)
        result = yield
        if result.excinfo:
            self._send("interrupted", error_info=describe(result.excinfo[1], file, self._places))
        else:
            self._send("loaded")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.passed:
            return
        file = self._file_of(report)
        key = file + "".join(report.nodeid.partition("::")[1:])
        test_id = report.nodeid if report.nodeid.endswith(file.rpartition("/")[2]) else key
        outcome = {"test_id": test_id, "key": key, "file": file, "name": test_id}
        if report.failed:
            failure = {**outcome, "failed": 1, "error_info": _error_info_of(report)}
            for kind in ("failed", "finished"):
                self._send(kind, outcome=failure)
        else:
            self._send("finished", outcome={**outcome, "skipped": 1})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, Any, None]:
        self._item = item
        key = self._narrowing.key_of(item)
        self._send("started", test_id=item.nodeid, key=key)
        began_at = self._clock[0]()
        result = yield
        if outcome := self._running.get(item.nodeid):  # pytest's own clock may have been frozen
            took_ms = max(0, self._clock[0]() - began_at) * 1000
            outcome.update({name: min(outcome[name], took_ms) for name in _TIMES})
        # Sent only now, because a plug-in that retries reports several times in between.
        if result.excinfo:
            error_info = describe(result.excinfo[1], key.partition("::")[0], self._places)
            self._send("interrupted", error_info=error_info)
        else:
            self._finish(item.nodeid, hold=nextitem is not None)
        self._item = None

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self._item is None:  # it runs in a worker, whose first report will bring its real key
            self._send("started", test_id=nodeid, key=self._guess_key(nodeid))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        outcome = self._running.get(report.nodeid) or self._begin(report)
        if report.duration > 0:  # a test may set the clock back
            outcome["duration_ms"] += report.duration * 1000
            if report.when != "call":
                outcome["fixtures_ms"] += report.duration * 1000
        if report.when == "call" or not report.passed:
            self._count(outcome, report)
        if "error_info" in outcome and report.sections:
            outcome["error_info"]["output"] = _output_of(report)
        if self._item is None and report.when not in ("setup", "call") and not _retrying(outcome):
            self._finish(report.nodeid)

    def _count(self, outcome: dict[str, Any], report: pytest.TestReport) -> None:
        status = self._config.hook.pytest_report_teststatus(report=report, config=self._config)
        category = status[0] if status else report.outcome  # none under `-p no:terminal`
        tally = _TALLIES.get(category) or ("failed" if report.failed else None)
        if tally:
            outcome[tally] += 1
        if category == "rerun":
            outcome.setdefault("hidden_error_info", _error_info_of(report))
        elif tally == "failed":
            self._note_failure(outcome, report)

    def _guess_key(self, nodeid: str) -> str:
        path, _, name = nodeid.partition("::")
        file = self._narrowing.file_of(self._config.rootpath / path)
        return f"{file}::{name}" if "[" in name else f"{file}::{name}#0"

    def _begin(self, report: pytest.TestReport) -> dict[str, Any]:
        note = getattr(report, "mouse", {})
        nodeid = report.nodeid
        key = note.get("key") or self._guess_key(nodeid)
        if self._item is None:
            self._send("started", test_id=nodeid, key=key)
        line = report.location[1]
        outcome = self._running[nodeid] = {
            "test_id": nodeid,
            "key": key,
            "file": key.partition("::")[0],
            "name": note["name"] if "name" in note else nodeid.rpartition("::")[2],
            "line": None if line is None else line + 1,
            "passed": 0,
            "failed": 0,
            "skipped": 0,
            "duration_ms": 0.0,
            "fixtures_ms": 0.0,
        }
        return outcome

    def _note_failure(self, outcome: dict[str, Any], report: pytest.TestReport) -> None:
        error_info = _error_info_of(report)
        if "error_info" in outcome:
            both = f"{outcome['error_info']['stack_trace']}\n\nand then:\n\n{error_info['stack_trace']}"
            outcome["error_info"]["stack_trace"] = clip(both)
        else:
            outcome["error_info"] = error_info
            self._send("failed", outcome=outcome)

    def _finish(self, nodeid: str, *, hold: bool = False) -> None:
        outcome = self._running.pop(nodeid, None)
        if outcome:
            if self._tracing and self._item:
                outcome["trace"] = self._tracing.trace_of(self._item)
            self._send("finished", hold=hold, outcome=outcome)

    def _file_of(self, report: Any) -> str:
        file: str | None = getattr(report, "mouse", {}).get("file")
        return file or self._narrowing.file_of(
            self._config.rootpath / report.nodeid.partition("::")[0]
        )


def _retrying(outcome: dict[str, Any]) -> bool:
    return not (outcome["passed"] or outcome["failed"] or outcome["skipped"])


def _error_info_of(report: Any) -> dict[str, Any]:
    error_info = getattr(report, "mouse", {}).get("error_info")
    if error_info is None:  # no exception: a strict xfail that passed, or a worker that died
        text = clip(str(report.longrepr))
        error_info = {"message": text, "stack_trace": text}
    phase = report.when if report.when in ("collect", "setup", "teardown") else "call"
    return {**error_info, "phase": phase, "output": _output_of(report)}


def _output_of(report: Any) -> str:
    return clip("\n".join(f"--- {title} ---\n{clip(text)}" for title, text in report.sections))
