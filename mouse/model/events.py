"""The events that Mouse reads from the blackboard and posts to it."""

from collections.abc import Mapping
from typing import Any, Literal

from mouse.model.errors import MouseError
from mouse.model.report import Failure, Report, Shape, Stage, Status

AGENT = "mouse"
FILE_CHANGED = "FILE_CHANGED"
TEST_STARTED = "TEST_STARTED"
TEST_FAILED = "TEST_FAILED"
TEST_RESULT = "TEST_RESULT"
AGENT_STATUS = "AGENT_STATUS"

Trigger = Literal["continuous", "full-suite"]
Presence = Literal["started", "idle", "stopped"]


class FilesChanged(Shape):
    """One of the fields names the files, from the project's root or by an absolute path."""

    file: str | list[str] | None = None
    path: str | list[str] | None = None
    filename: str | list[str] | None = None
    files: str | list[str] | None = None


class AgentStatus(Shape):
    agent: str
    status: Presence


class RunStarted(Shape):
    run_id: str
    stage: Stage
    changed_files: list[str]
    test_count: int
    estimated_time_ms: int


class FailureSeen(Shape):
    run_id: str
    stage: Stage
    failure: Failure
    tests_run: int  # in this run and suite so far, this one included


class ProjectCounts(Shape):
    status: Status
    total: int
    passed: int
    failed: int
    skipped: int


class RunFinished(Shape):
    run_id: str
    stage: Stage
    status: Status
    passed: int
    failed: int
    files_tested: list[str]
    trigger: Trigger
    caused_by: list[int]
    message: str
    coverage: float | None = None
    project: ProjectCounts
    report: Report


def named_files(data: Mapping[str, Any]) -> list[str]:
    """The files that a FILE_CHANGED event names, as written."""
    names: list[Any] = []
    for field in FilesChanged.model_fields:
        value = data.get(field)
        names += value if isinstance(value, list) else [] if value is None else [value]
    if not names or not all(isinstance(name, str) for name in names):
        raise MouseError("it names no file", hint='post {"file": "PATH"} or {"files": ["PATH"]}')
    return names
