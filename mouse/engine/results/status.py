"""The status of the whole project, from the last known results."""

from collections.abc import Iterable, Mapping

from mouse.engine.results.report import SuiteRun, assemble, worst
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.coverage import held_to
from mouse.model.errors import MouseError
from mouse.model.records import Record
from mouse.model.report import (
    DEPTHS,
    Coverage,
    DaemonState,
    Report,
    RunError,
    Status,
    StatusReport,
    Verified,
)


def status_report(
    workspace: Workspace,
    verified: Verified,
    *,
    latest: Report | None,
    changed_files: list[str] | None = None,
    daemon: DaemonState | None = None,
    warnings: Iterable[str] = (),
    new_failures: Mapping[str, Mapping[str, Record]] | None = None,
) -> StatusReport:
    """`new_failures` are those on the present files that have no verdict yet, by suite and key."""
    deleted = workspace.enqueued.differences().keys() - workspace.files.digests.keys()
    deleted.update(file for file in changed_files or () if file not in workspace.files.digests)
    new = new_failures if new_failures and verified in ("none", "likely") else {}
    parts = [
        _part(runtime, verified, deleted, new.get(runtime.suite.name, {}))
        for runtime in workspace.runtimes
    ]
    deferred = [part for part in parts if part.runtime.is_deferred]
    for part in deferred:
        part.is_known, part.records, part.errors = False, (), []
    counted = [part for part in parts if part not in deferred]
    status: Status = worst(part.status(workspace.settings.fail_on_flaky) for part in counted)
    report = assemble(
        StatusReport,
        workspace,
        parts,
        duration_ms=latest.summary.duration_ms if latest else 0,
        warnings=[*(latest.warnings if latest else ()), *warnings],
        status=status if counted else "unknown",
        is_likely=verified == "likely",
        run_id=latest and latest.run_id,
        changed_files=changed_files or (latest.changed_files if latest else []),
        coverage=_coverage(workspace, verified),
        daemon=daemon or DaemonState(),
        verified="none" if workspace.problem else verified,
        focus=workspace.focus.names,
        deferred_suites=[part.runtime.suite.name for part in deferred],
    )
    _count_reused(report, latest)
    return report


def _count_reused(report: StatusReport, latest: Report | None) -> None:
    """Whatever the latest run did not execute."""
    executed = {s.name: s.summary.total - s.summary.reused for s in latest.suites} if latest else {}
    for suite in report.suites:
        suite.summary.reused = max(0, suite.summary.total - executed.get(suite.name, 0))
    report.summary.reused = sum(suite.summary.reused for suite in report.suites)


def exit_code(report: Report, *, depth: Verified = "settled") -> int:
    is_shallow = (
        isinstance(report, StatusReport) and report.verified in DEPTHS[: DEPTHS.index(depth)]
    )
    if is_shallow and report.status != "error":
        return 3
    return {"pass": 0, "fail": 1, "error": 2, "unknown": 3}[report.status]


def _coverage(workspace: Workspace, verified: Verified) -> Coverage | None:
    is_current = verified == "full" and not workspace.problem
    coverage = workspace.coverage.at(workspace.revisions.latest) if is_current else None
    return coverage and held_to(coverage, workspace.settings.coverage_threshold)


def _want_of_tests(runtime: SuiteRuntime) -> list[RunError]:
    """Narrow runs can take a suite's last tests away, and none of them would object."""
    store = runtime.store
    if store.records or store.is_due or store.state.attempted_at < 0:
        return []
    if store.state.ran is None:
        return []  # a whole run has its own error for this, unless the command allows it
    error = MouseError(f"the suite {runtime.suite.name} has no tests left", hint="add one")
    return [RunError.of(error)]


def _after_a_likely_run(runtime: SuiteRuntime) -> dict[str, Record]:
    """Earlier results say nothing of code that now fails to build or to load."""
    provisional = runtime.provisional
    if runtime.provisional_build_errors:
        return provisional
    records = runtime.store.records
    if unloadable := {r.file for r in provisional.values() if r.failed and r.key == r.file}:
        records = {key: record for key, record in records.items() if record.file not in unloadable}
    return records | provisional


def _part(
    runtime: SuiteRuntime, verified: Verified, deleted: set[str], new_failures: Mapping[str, Record]
) -> SuiteRun:
    store = runtime.store
    records, gone = store.records, set()
    if verified == "likely":
        records, gone = _after_a_likely_run(runtime), runtime.removed_tests
    elif new_failures:  # beside them, failures on older files would mislead
        gone = {record.key for record in store.failing}
    if verified in ("none", "likely") and (deleted or gone):
        records = {k: r for k, r in records.items() if k not in gone and r.file not in deleted}
    if new_failures:
        described = runtime.provisional if verified == "likely" else {}  # they have their blame
        added = {
            k: r for k, r in new_failures.items() if not (k in described and described[k].failed)
        }
        records = records | added
    errors, build_status = store.state.errors, store.state.build_status
    if verified == "likely" and runtime.provisional_build_errors:
        errors, build_status = runtime.provisional_build_errors, "fail"
    elif build_status == "fail" and any(record.is_blocking for record in new_failures.values()):
        errors, build_status = [], "skipped"  # those tests have compiled since, and keep it failing
    return SuiteRun(
        runtime=runtime,
        records=records.values(),
        errors=errors or _want_of_tests(runtime),
        raw_output=store.state.raw_output,
        exit_code=store.state.exit_code,
        build_status=build_status,
        artifacts=store.state.artifacts,
        retry_count=store.state.retry_count,
        duration_ms=sum(record.duration_ms for record in records.values()),
        is_known=verified != "none" or bool(new_failures),
        has_every_test=store.state.whole_at >= 0 and not store.pending,
        omissions=store.state.omissions,
        is_full=verified == "full",
    )
