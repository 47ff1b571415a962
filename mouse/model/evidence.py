"""What is kept of a run beside its report, and all that the fuller formats draw on."""

from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

from mouse.model.history import FlakyTest, PastRun
from mouse.model.report import Failure, Report, Shape, Status, Summary

EVIDENCE_VERSION = 1


class FailureRecord(TypedDict):
    classification: str
    reason: str
    message: str
    stack_trace: str
    output: str
    artifacts: list[str]


def failure_record(failure: Failure) -> FailureRecord:
    return FailureRecord(
        classification=failure.classification,
        reason=failure.classification_reason,
        message=failure.error_message,
        stack_trace=failure.stack_trace,
        output=failure.output,
        artifacts=failure.artifacts,
    )


class TestRecord(TypedDict):
    """One test in one run: a plain dictionary, since there may be tens of thousands."""

    suite: str
    test_id: str
    file: str
    result: str
    passed: int
    failed: int
    skipped: int
    duration_ms: float
    reused: NotRequired[bool]
    failure: NotRequired[FailureRecord]


class SuiteManifest(Shape):
    name: str
    command: str
    status: Status
    exit_code: int | None
    files: list[str] | None  # None for all
    environment: dict[str, str]
    output: str | None  # like `artifacts`, from the run's folder
    artifacts: list[str]


class Manifest(Shape):
    version: int = EVIDENCE_VERSION
    run_id: str
    finished_at: str
    root: str
    status: Status
    summary: Summary
    changed_files: list[str]
    tests: str
    suites: list[SuiteManifest]


@dataclass(frozen=True)
class ReportContext:
    """A report, with what the stores know around it."""

    report: Report
    tests: list[TestRecord] = field(default_factory=list)
    runs: list[tuple[PastRun, Summary]] = field(default_factory=list)  # up to it, oldest first
    flaky_tests: list[FlakyTest] = field(default_factory=list)
    evidence: str | None = None  # the run's folder
