"""The flat answer for workflow engines."""

import json

from mouse.model.report import Failure, Report
from mouse.present.phrases import counted, listed, shortfall


def brief(report: Report) -> str:
    recovered = [failure for failure in report.failures if _has_recovered(failure)]
    failing = [failure for failure in report.failures if not _has_recovered(failure)]
    if report.status == "fail" and not failing and _a_suite_failed(report):  # by `fail_on_flaky`
        failing, recovered = recovered, []
    summary, suites = report.summary, report.suites
    still_failed = max(0, summary.failed - len(recovered)) if failing else 0
    builds = {suite.build_status for suite in suites}
    answer = {
        "status": "pass" if report.status == "pass" else "fail",
        "execution_time_ms": summary.duration_ms,
        "retry_count": max((suite.retry_count for suite in suites), default=0),
        "tests_run": summary.passed + summary.failed,
        "tests_passed": summary.passed + summary.failed - still_failed,
        "tests_failed": still_failed,
        "build_status": next((each for each in ("fail", "pass") if each in builds), "skipped"),
        "failing_tests": [
            {"name": failure.test_name, "file": failure.file, "error": failure.error_message}
            for failure in failing
        ],
        "language": _joined([suite.language for suite in suites], ", "),
        "test_command": _joined([suite.test_command for suite in suites], "; "),
        "build_command": _joined([suite.build_command for suite in suites], "; "),
    }
    if report.status != "pass":
        errors = [error.model_dump() for error in report.errors]
        answer["errors"] = errors + _why_not(report, failing) + _coverage_shortfall(report)
    return json.dumps(answer, indent=2)


def _has_recovered(failure: Failure) -> bool:
    retries = failure.retry_results
    has_passed = any(r.result == "pass" and r.experiment == "same_order" for r in retries)
    return has_passed and failure.classification == "flaky_candidate"


def _why_not(report: Report, failing: list[Failure]) -> list[dict[str, object]]:
    if failing:
        message = f"{counted(len(failing), 'test')} failed"
        context = listed([failure.test_id for failure in failing], 10)
    elif not (report.errors or shortfall(report)):
        message, context = report.mouse_commentary, " ".join(report.warnings)
    else:
        return []
    return [{"type": "test_failure", "message": message, "context": context}]


def _coverage_shortfall(report: Report) -> list[dict[str, object]]:
    if not (report.coverage and (missed := shortfall(report))):
        return []
    context = listed([each.file for each in report.coverage.uncovered_files], 10)
    return [{"type": "test_failure", "message": missed, "context": context}]


def _a_suite_failed(report: Report) -> bool:
    return any(suite.status == "fail" for suite in report.suites) or not shortfall(report)


def _joined(values: list[str | None], separator: str) -> str | None:
    return separator.join(dict.fromkeys(filter(None, values))) or None
