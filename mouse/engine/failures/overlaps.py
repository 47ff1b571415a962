"""A run beside one that was started by hand shows nothing about flakiness.

The two may have shared a database, a file or a port.
"""

from dataclasses import replace

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.records import Record

_REASON = "It failed while tests that were started by hand were running in this checkout."
_ADVICE = "Wait for the next verdict: it runs again when those have ended."


def without_flakiness(
    workspace: Workspace, runtime: SuiteRuntime, records: list[Record]
) -> tuple[list[Record], str]:
    """The run's records, and a warning. No failure that blocks the verdict stops doing so."""
    is_strict, last_known = workspace.settings.fail_on_flaky, runtime.store.records
    records = [doubted(each, last_known.get(each.key), is_strict=is_strict) for each in records]
    workspace.overlap.has_failures |= any(record.failed for record in records)
    return records, (
        f"Tests of {runtime.suite.name} failed while a test run that was started by hand was"
        " going on, so none was recorded as flaky."
    )


def doubted(record: Record, earlier: Record | None, *, is_strict: bool) -> Record:
    finding = record.finding
    if not finding or finding.is_ignored:
        return record
    if earlier and earlier.finding and earlier.finding.is_regression and record.is_blocking:
        return record  # that was concluded earlier, and one lucky pass must not clear it
    if finding.tolerated and not (is_strict and record.failed):  # its whole run has passed since
        return replace(record, passed=1, failed=0, finding=None)
    changes: dict[str, object] = {"is_regression": False}
    if finding.flaky:
        failure = finding.failure.model_copy(
            update={
                "classification": "environment_issue",
                "classification_reason": _REASON,
                "confidence": 0.6,
                "category": finding.failure.category.replace("flaky", "error"),
                "suggestion": _ADVICE,
            }
        )
        changes |= {"failure": failure, "flaky": None, "tolerated": False, "fails_alone": False}
        changes |= {"is_intermittent": False, "follows_others": False, "passes": 0}
    return replace(record, finding=finding.model_copy(update=changes))
