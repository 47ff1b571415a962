"""Posts the daemon's events, and logs them."""

from collections.abc import Callable, Iterator
from typing import Any

import structlog

from blackboard import Blackboard, Event
from blackboard.events import MAX_EVENT_BYTES
from mouse.engine.execution.observer import new_run_id
from mouse.model import events
from mouse.model.errors import MouseError
from mouse.model.events import FailureSeen, ProjectCounts, RunFinished, RunStarted
from mouse.model.report import Coverage, Failure, Report, RunError
from mouse.present.failures import place_of
from mouse.present.phrases import printable

log = structlog.get_logger()

_ROOM_BYTES = MAX_EVENT_BYTES - 4096
_MAX_FILES_BYTES = _ROOM_BYTES // 4
_MAX_ANSWERED = 20_000
_FAILURES_LOGGED = 10
_CLASSES_LOGGED = 3
_TEXTS = ("error_message", "diff", "stack_trace", "output", "rerun_command", "test_id", "test_name")
_TRIMMED = "This report was trimmed to fit in an event; `mouse status --json` has it whole."


class Publisher:
    def __init__(self, board: Blackboard, on_result: Callable[[RunFinished], None]) -> None:
        self._on_result = on_result
        self._board = board
        self._logged = 0

    def agent_status(self, status: events.Presence) -> None:
        data = events.AgentStatus(agent=events.AGENT, status=status)
        self._post(events.AGENT_STATUS, data.model_dump())

    def files_changed(self, paths: list[str]) -> list[Event]:
        return [
            self._post(events.FILE_CHANGED, {"file": part[0], "files": part})
            if len(part) == 1
            else self._post(events.FILE_CHANGED, {"files": part})
            for part in _in_parts(paths)
        ]

    def started(self, event: RunStarted) -> None:
        self._logged = 0
        event.changed_files = next(_in_parts(event.changed_files), [])
        self._post(events.TEST_STARTED, event.model_dump(mode="json"))

    def failed(self, failure: FailureSeen) -> None:
        seen = failure.failure
        if sum(len(getattr(seen, name)) for name in _TEXTS) > _ROOM_BYTES // 8:
            failure.failure = _shortened(seen, 16_000)
        self._post(events.TEST_FAILED, failure.model_dump(mode="json"))
        self._logged += 1
        if self._logged <= _FAILURES_LOGGED:
            headline = seen.error_message.partition("\n")[0][:200]
            log.info(
                "failed",
                test=printable(seen.test_id),
                at=printable(place_of(seen)),
                error=printable(headline),
            )

    def waiting_for(self, suite: str) -> None:
        log.info("waiting for another run of the suite", suite=suite)

    def result(self, result: RunFinished) -> None:
        answered = result.caused_by
        for start in range(0, len(answered) or 1, _MAX_ANSWERED):
            part = result.model_copy(update={"caused_by": answered[start : start + _MAX_ANSWERED]})
            self._post(events.TEST_RESULT, _trimmed(part).model_dump(mode="json"))
        self._on_result(result)
        log.info(
            result.stage, status=result.status, project=result.project.status, result=result.message
        )
        for failure in result.report.failures[: _CLASSES_LOGGED * (result.stage == "settled")]:
            why = f"{failure.classification_reason} {failure.suggestion}"
            log.info(failure.classification, test=printable(failure.test_id), why=printable(why))
        for warning in result.report.warnings:
            log.warning(printable(warning))

    def error(self, root: str, error: MouseError, caused_by: list[int]) -> None:
        """The answer when Mouse itself could not get to a verdict."""
        run_id, errors = new_run_id(), [failure_to_run(error)]
        self.result(
            RunFinished(
                run_id=run_id,
                stage="settled",
                status="error",
                passed=0,
                failed=0,
                files_tested=[],
                trigger="continuous",
                caused_by=caused_by,
                message=errors[0].message,
                project=ProjectCounts(status="error", total=0, passed=0, failed=0, skipped=0),
                report=Report(run_id=run_id, root=root, status="error", errors=errors),
            )
        )

    def _post(self, event_type: str, data: dict[str, Any]) -> Event:
        return self._board.post(event_type, data, agent=events.AGENT)


def failure_to_run(error: MouseError) -> RunError:
    return RunError(type="crash", message=f"Mouse could not run the tests: {error}")


def _in_parts(paths: list[str]) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for path in paths:
        size += len(path.encode()) + 3
        if size > _MAX_FILES_BYTES:
            yield part
            part, size = [], 0
        part.append(path)
    if part:
        yield part


def _shortened(failure: Failure, limit: int) -> Failure:
    return failure.model_copy(update={name: getattr(failure, name)[:limit] for name in _TEXTS})


def _fewer_files(coverage: Coverage, most: int) -> Coverage:
    lists = ("uncovered_files", "uncovered_changes")
    return coverage.model_copy(update={name: getattr(coverage, name)[:most] for name in lists})


def _trimmed(result: RunFinished) -> RunFinished:
    if len(result.model_dump_json().encode()) <= _ROOM_BYTES:
        return result
    whole = result.report
    most = 1 << 20
    while True:
        result.files_tested = result.files_tested[: most * 4]
        result.report = whole.model_copy(
            update={
                "failures": [_shortened(failure, 1000) for failure in whole.failures[:most]],
                "flaky_candidates": whole.flaky_candidates[:most],
                "environment_issues": whole.environment_issues[:most],
                "routes": whole.routes[: most * 4],
                "errors": whole.errors[:most],
                "coverage": whole.coverage and _fewer_files(whole.coverage, most),
                "changed_files": whole.changed_files[: most * 4],
                "warnings": [*whole.warnings[:most], _TRIMMED],
            }
        )
        if not most or len(result.model_dump_json().encode()) <= _ROOM_BYTES:
            return result
        most = min(most, 1024) // 2
