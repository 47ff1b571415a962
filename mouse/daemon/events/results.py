"""What a TEST_RESULT event says about a run."""

from mouse.engine.execution.run import CompletedRun
from mouse.model.events import ProjectCounts, RunFinished
from mouse.model.report import Stage, StatusReport
from mouse.present.phrases import one_line

_LAST_KNOWN = ("failures", "flaky_candidates", "environment_issues", "errors", "mouse_commentary")


def result_event(
    completed: CompletedRun,
    stage: Stage,
    project: StatusReport,
    answers: list[int],
    complaints: list[str],
) -> RunFinished:
    """`answers` are the events that it answers, and `complaints` what was wrong with them."""
    report = completed.report
    # Nothing ran, so the answer is the last verdict.
    status = report.status if report.suites or project.status == "unknown" else project.status
    message = one_line(report)
    if not report.suites and not report.errors:
        message = f"{message}; the project stands at {one_line(project)}"
        report = report.model_copy(update={name: getattr(project, name) for name in _LAST_KNOWN})
    warnings = report.warnings + (complaints if stage == "settled" else [])
    is_for_a_change = answers or report.changed_files or not completed.is_whole
    is_provisional = project.verified == "likely" and project.status == "pass"
    return RunFinished(
        run_id=report.run_id or "",
        stage=stage,
        status=status,
        passed=completed.count("passed"),
        failed=completed.count("failed"),
        files_tested=completed.files_tested,
        trigger="continuous" if is_for_a_change else "full-suite",
        caused_by=answers,
        message=message,
        coverage=report.coverage.headline if report.coverage else None,
        project=ProjectCounts(
            status="unknown" if is_provisional else project.status,
            **project.summary.model_dump(include={"total", "passed", "failed", "skipped"}),
        ),
        report=report.model_copy(update={"status": status, "warnings": warnings}),
    )
