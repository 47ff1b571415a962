"""Where the whole project stands."""

from collections.abc import Iterable

from mouse.engine.results.report import SuiteRun, assemble, worst
from mouse.engine.workspace.suite import Bench
from mouse.engine.workspace.workspace import Workspace
from mouse.model.coverage import held_to
from mouse.model.errors import MouseError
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


def on_save(workspace: Workspace) -> list[Bench]:
    return [bench for bench in workspace.benches if bench.suite.when == "save"]


def audited(workspace: Workspace) -> list[Bench]:
    return [bench for bench in workspace.benches if bench.suite.when != "manual"]


def booked_depth(workspace: Workspace) -> Verified:
    """How far the tree as last booked is verified."""
    if workspace.problem:
        return "full"  # no deeper run could say more
    tick = workspace.ledger.tick
    if any(
        bench.account.is_due or bench.account.state.attempted_at < 0 for bench in on_save(workspace)
    ):
        return "none"
    states = [bench.account.state for bench in audited(workspace)]
    is_full = all(s.whole_at == tick or (s.attempted_at == tick and s.ran is None) for s in states)
    return "full" if is_full and not owes_coverage(workspace) else "settled"


def owes_coverage(workspace: Workspace) -> bool:
    is_wanted = workspace.settings.coverage and bool(audited(workspace))
    return is_wanted and not workspace.coverage.was_tried_at(workspace.ledger.tick)


def status_report(
    workspace: Workspace,
    verified: Verified,
    *,
    latest: Report | None,
    changed_files: list[str] | None = None,
    daemon: DaemonState | None = None,
    warnings: Iterable[str] = (),
) -> StatusReport:
    parts = [_part(bench, verified) for bench in workspace.benches]
    deferred = [part for part in parts if is_deferred(part.bench)]
    for part in deferred:
        part.is_known, part.records, part.errors = False, (), []
    counted = [part for part in parts if part not in deferred]
    status: Status = worst(part.status(workspace.settings.fail_on_flaky) for part in counted)
    return assemble(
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
        deferred_suites=[part.bench.suite.name for part in deferred],
    )


def exit_code(report: Report, *, depth: Verified = "settled") -> int:
    is_shallow = (
        isinstance(report, StatusReport) and report.verified in DEPTHS[: DEPTHS.index(depth)]
    )
    if is_shallow and report.status != "error":
        return 3
    return {"pass": 0, "fail": 1, "error": 2, "unknown": 3}[report.status]


def is_deferred(bench: Bench) -> bool:
    account = bench.account
    return bench.suite.when != "save" and (account.is_due or account.state.attempted_at < 0)


def _coverage(workspace: Workspace, verified: Verified) -> Coverage | None:
    is_current = verified == "full" and not workspace.problem
    coverage = workspace.coverage.at(workspace.ledger.tick) if is_current else None
    return coverage and held_to(coverage, workspace.settings.coverage_threshold)


def _want_of_tests(bench: Bench) -> list[RunError]:
    """Narrow runs can take a suite's last tests away, and none of them would object."""
    account = bench.account
    if account.records or account.is_due or account.state.attempted_at < 0:
        return []
    if account.state.ran is None:
        return []  # a whole run has its own error for this, unless the command allows it
    error = MouseError(f"the suite {bench.suite.name} has no tests left", hint="add one")
    return [RunError.of(error)]


def _part(bench: Bench, verified: Verified) -> SuiteRun:
    account = bench.account
    records = account.records
    if verified == "likely":
        records = records | bench.provisional
    return SuiteRun(
        bench=bench,
        records=records.values(),
        errors=account.state.errors or _want_of_tests(bench),
        raw_output=account.state.raw_output,
        exit_code=account.state.exit_code,
        build_status=account.state.build_status,
        artifacts=account.state.artifacts,
        retry_count=account.state.retry_count,
        duration_ms=sum(record.duration_ms for record in records.values()),
        is_known=verified != "none",
        has_every_test=account.state.whole_at >= 0 and not account.owed,
        omissions=account.state.omissions,
        is_full=verified == "full",
    )
