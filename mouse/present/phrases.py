"""Small pieces of wording that every format shares."""

import re
from collections import Counter

from mouse.model.report import Report, Status, SuiteReport, Summary
from mouse.present.errors import placed_message

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_TYPESCRIPT_ERROR = re.compile(r"\berror TS\d+:")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Test names and output must not be able to steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], _ESCAPE_SEQUENCE.sub("", text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


def listed(names: list[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def tallies(summary: Summary, status: Status = "unknown", ignored: int = 0) -> str:
    """In a pass, what failed is flaky, or `ignored` by the project's own command."""
    failed = {"failed": summary.failed}
    if status == "pass":
        ignored = min(ignored, summary.failed)
        failed = {"flaky": summary.failed - ignored, "ignored": ignored}
    counts = failed | {"passed": summary.passed, "skipped": summary.skipped}
    return (
        ", ".join(f"{count} {word}" for word, count in counts.items() if count)
        or "no tests counted"
    )


def results(report: Report, suite: SuiteReport | None = None) -> str:
    """The counts of a report, or of one of its suites."""
    part = suite or report
    counts = tallies(part.summary, part.status, ignored_failures(report, suite))
    suites = [suite] if suite else report.suites
    if has_failed_build(report, suite):  # what passed before it is beside the point
        return f"build failed, {counts}" if part.summary.failed else "build failed"
    names = {each.name for each in suites if each.status == "fail" and not each.summary.failed}
    is_command = any(failure.suite in names and not failure.file for failure in report.failures)
    return f"command failed, {counts}" if is_command else counts


def failed_so_far(report: Report) -> str:
    """Of a run that is not over, whose passes are still those of older files."""
    if has_failed_build(report):
        return "build failed"
    return f"{max(report.summary.failed, len(report.failures)):,} failed so far"


def has_failed_build(report: Report, suite: SuiteReport | None = None) -> bool:
    """TypeScript's errors come as failures of the command or of a whole test file."""
    suites = [suite] if suite else report.suites
    failing = {each.name for each in suites if each.status == "fail"}
    return any(each.build_status == "fail" for each in suites) or any(
        each.suite in failing
        and (not each.file or each.test_id == each.file)
        and _TYPESCRIPT_ERROR.search(each.error_message)
        for each in report.failures
    )


def reused(report: Report) -> str:
    return f" ({report.summary.reused:,} reused)" if report.summary.reused else ""


def ignored_failures(report: Report, suite: SuiteReport | None = None) -> int:
    """Failures that are not flaky, in a suite that passes all the same."""
    passing = {each.name for each in ([suite] if suite else report.suites) if each.status == "pass"}
    return sum(
        failure.suite in passing and failure.classification != "flaky_candidate"
        for failure in report.failures
    )


def not_checked(report: Report, *, label: str = "not checked") -> str | None:
    """In one line."""
    suites: dict[str, list[str]] = {}
    for each in report.not_checked:
        suites.setdefault(f"{each.what} ({each.why})", []).append(each.suite)
    parts = [
        f"{listed(names, 2)}: {text}" if len(report.suites) > 1 else text
        for text, names in suites.items()
    ]
    return f"{label}: {' '.join('; '.join(parts).split())}" if parts else None


def route_tallies(report: Report) -> str:
    words = {"fail": "failing", "untested": "with no test", "skipped": "skipped", "pass": "passing"}
    counts = Counter(route.status for route in report.routes)
    return ", ".join(f"{count:,} {words[status]}" for status, count in counts.items())


def shortfall(report: Report) -> str | None:
    coverage = report.coverage
    if coverage is None or coverage.meets_threshold:
        return None
    name = min(coverage.figures, key=coverage.figures.__getitem__)
    return (
        f"coverage of {name} is {coverage.lowest:.1f}%,"
        f" below the threshold of {coverage.threshold:g}%"
    )


def one_line(report: Report) -> str:
    if report.errors and not report.failures:
        line = ("build failed: " if has_failed_build(report) else "") + placed_message(
            report.errors[0]
        )
    elif not (report.summary.total or report.suites):
        line = "no test is affected"
    elif report.failures:
        first = report.failures[0]
        headline = first.error_message.partition("\n")[0][:120]
        line = f"{results(report)}; {first.test_id}: {headline}"
    else:
        line = "; ".join(filter(None, [results(report) + reused(report), shortfall(report)]))
    return printable(" ".join(line.split()))
