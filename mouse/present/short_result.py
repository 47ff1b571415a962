"""A result in the few words that an orchestrator's agents read into their context."""

from typing import Any

from mouse.model.events import RunFinished
from mouse.model.report import Failure, Status
from mouse.present.failures import place_of
from mouse.present.phrases import printable

_MOST_FAILURES = 3
_MOST_FILES = 10
_WORDS: dict[Status, str] = {
    "pass": "PASS",
    "fail": "FAIL",
    "error": "ERROR",
    "unknown": "NOT SETTLED",
}


def short_result(result: RunFinished) -> dict[str, Any]:
    """Some readers look only at the counts, so those too are green only if the project is."""
    status, project = _status(result), result.project
    failures = sorted(result.report.failures, key=lambda failure: not failure.is_new)
    message = f"{_WORDS[status]}: {_clipped(result.message, 240)}"
    if project.failed > result.failed and result.report.suites:
        word = "flaky" if project.status == "pass" else "failing"
        message += f"; {project.failed} {word} in the whole project"
    passed = result.passed if result.files_tested else project.passed
    data = {
        "stage": result.stage,
        "status": status,
        "passed": 0 if status == "unknown" else passed,
        "failed": max(result.failed, project.failed, int(status in ("fail", "error"))),
        "files_tested": result.files_tested[:_MOST_FILES],
        "trigger": result.trigger,
        "message": message,
    }
    extras = {
        "more_files": len(result.files_tested[_MOST_FILES:]),
        "failures": [_in_brief(failure) for failure in failures[:_MOST_FAILURES]],
    }
    coverage = {} if result.coverage is None else {"coverage": result.coverage}
    return data | {name: value for name, value in extras.items() if value} | coverage


def _status(result: RunFinished) -> Status:
    statuses = {result.status, result.project.status}
    if "fail" in statuses:
        return "fail"
    if "error" in statuses:
        return "error"
    return "pass" if statuses == {"pass"} and result.stage == "settled" else "unknown"


def _in_brief(failure: Failure) -> dict[str, str]:
    return {
        "test": _clipped(failure.test_id, 160),
        "at": _clipped(place_of(failure), 160),
        "classification": failure.classification,
        "error": _clipped(failure.error_message, 160),
    }


def _clipped(text: str, most: int) -> str:
    line = printable(text.strip().partition("\n")[0])
    return line if len(line) <= most else f"{line[: most - 3]}..."
