"""The project's status in a few words, for a prompt. It holds no text from the project."""

from mouse.model.report import StatusReport
from mouse.present.phrases import has_failed_build, ignored_failures


def short_status(report: StatusReport) -> str:
    summary, daemon = report.summary, report.daemon
    is_settled = report.verified in ("settled", "full")
    if report.status == "fail":
        words = [f"FAIL {summary.failed}/{summary.total}" if summary.failed else "FAIL"]
        words += ["build failed"] if has_failed_build(report) else []
    elif report.status == "pass" and is_settled:
        ignored = min(ignored_failures(report), summary.failed)
        excused = {"flaky": summary.failed - ignored, "ignored": ignored}
        words = [f"PASS {summary.passed}", *(f"{n} {word}" for word, n in excused.items() if n)]
    else:
        words = ["ERROR" if report.status == "error" else "UNKNOWN"]
    words += ["focused"] if report.focus else []
    if daemon.activity == "paused":
        words.append("paused")
    elif not daemon.running:
        words.append("not watching")
    elif not is_settled and report.status != "error":
        words.append("running")
    return ", ".join(words)
