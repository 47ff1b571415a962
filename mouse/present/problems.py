"""A report as `file:line: severity: message` lines, which editors read as they do a compiler's."""

from collections.abc import Iterator

from mouse.model.report import Report, StatusReport
from mouse.present.phrases import shortfall
from mouse.present.untrusted import clipped, single_line

_MESSAGE_CHARACTERS = 500


def problems(report: Report) -> str:
    return "\n".join(_lines(report))


def _lines(report: Report) -> Iterator[str]:
    severity = "warning" if report.status == "pass" else "error"  # only flaky tests leave a pass
    for failure in report.failures:
        headline = failure.error_message.strip().partition("\n")[0]
        message = f"{failure.test_name}: {headline} [{failure.classification}]"
        yield _line(severity, message, failure.file, failure.line)
    for error in report.errors:
        yield _line("error", error.message, error.file, error.line)
    if missed := shortfall(report):
        yield _line(severity, missed)
    elif report.status in ("fail", "error") and not (report.failures or report.errors):
        yield _line("error", "the tests did not pass; `mouse status` says more")
    # An empty list of problems reads as green.
    is_unsettled = isinstance(report, StatusReport) and report.verified in ("none", "likely")
    if report.status == "unknown" or (is_unsettled and report.status != "error"):
        yield _line("warning", "not verified yet; `mouse wait` gives a verdict")
    yield from (_line("warning", warning) for warning in report.warnings)


def _line(severity: str, message: str, file: str | None = None, line: int | None = None) -> str:
    text = clipped(single_line(message), _MESSAGE_CHARACTERS)
    return f"{single_line(file or '.')}:{line or 1}: {severity}: {text}"
