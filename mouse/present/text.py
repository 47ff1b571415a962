"""Reports as plain lines for a terminal."""

from collections.abc import Iterator

from mouse.model.report import Affected, Report, StatusReport
from mouse.model.sources import LISTING
from mouse.present.causes import Cause, causes_of
from mouse.present.coverage import coverage_lines
from mouse.present.errors import context_lines, placed_message
from mouse.present.failures import (
    CLASS_WORDS,
    IN_FULL,
    cause_lines,
    details_command,
    origin_of,
    quoted,
)
from mouse.present.fitting import Detail, fitted
from mouse.present.phrases import (
    counted,
    duration,
    failed_so_far,
    has_failed_build,
    listed,
    not_checked,
    printable,
    results,
    reused,
    route_tallies,
    shortfall,
)

MANY_TESTS = 500
HOW_TO_NARROW = "To run fewer, name a path, or give --suite or --filter."

_CAUSES_NAMED = 25
_ERROR_LINES = 100
_STATUS_LINES = 6
_LIKELY_TESTS = 5
_TESTS_NAMED = 50
_DEPTHS = {
    "none": "not verified",
    "likely": "only the likeliest tests have run",
    "settled": "settled",
    "full": "full run",
}


def rendered(report: Report, *, as_json: bool) -> str:
    return report.model_dump_json(indent=2) if as_json else report_text(report)


def report_text(report: Report) -> str:
    return printable("\n".join(_report_lines(report)))


def affected_text(affected: Affected) -> str:
    if not affected.test_suites:
        return "No test is affected. `mouse run --all` runs everything."
    return printable("\n".join(_affected_lines(affected)))


def concise_text(report: StatusReport) -> str:
    """For a hook, which hands all of it to an agent."""
    last_lines = list(_status_lines(report))
    causes = causes_of(report, by_line=True)
    pointer = [f"details: {details_command(causes[0].lead)}"] if causes else []

    def body(detail: Detail) -> list[str]:
        lines = list(_error_lines(report, detail))
        for cause in causes[: detail.items]:
            lines += cause_lines(cause, detail, with_diagnosis=False)
        lines += _left_out(causes[detail.items :], "`mouse status` lists them")
        for kind in (*_notes(report), list(_figures(report))):
            lines += _first(kind, max(detail.items, 2))
        return lines

    return fitted(body, tail=[*pointer, *last_lines[:_STATUS_LINES]])


def _report_lines(report: Report) -> Iterator[str]:
    causes = causes_of(report, by_line=True)
    for place, cause in enumerate(causes[: IN_FULL.items]):
        is_said = any(cause.diagnosis == each.diagnosis for each in causes[:place])
        yield from cause_lines(cause, with_diagnosis=not is_said)
    for cause in causes[IN_FULL.items : _CAUSES_NAMED]:
        names = listed([failure.test_id for failure in cause.failures], 1)
        said = f"{origin_of(cause.lead)}: {cause.headline[:100]}"
        yield f"{CLASS_WORDS[cause.lead.classification]}: {names}: {said}"
    yield from _left_out(causes[_CAUSES_NAMED:], "--json has them all")
    yield from _error_lines(report, IN_FULL._replace(items=len(report.errors), lines=_ERROR_LINES))
    yield from summary_lines(report.diagnosis_summary)
    for kind in _notes(report):
        yield from kind
    yield from _figures(report)
    if isinstance(report, StatusReport):
        yield from _status_lines(report)
    elif report.summary.total or (report.suites and report.status != "error"):
        took = duration(report.summary.duration_ms)
        why = f"; {missed}" if (missed := shortfall(report)) else ""
        yield f"{report.status.upper()}  {results(report)}{reused(report)} in {took}{why}"
    elif not report.errors:
        yield "PASS  no test is affected; `mouse run --all` runs everything"


def _left_out(causes: list[Cause], where: str) -> Iterator[str]:
    if count := sum(len(cause.failures) for cause in causes):
        yield f"and {counted(count, 'more failure')}, with {counted(len(causes), 'cause')}; {where}"


def _first(lines: list[str], most: int) -> list[str]:
    return [*lines[:most], f"and {len(lines) - most:,} more"] if len(lines) > most else lines


def _error_lines(report: Report, detail: Detail) -> Iterator[str]:
    for error in report.errors[: detail.items]:
        yield f"error: {placed_message(error)}"
        yield from (f"    {line}" for line in context_lines(error, report.errors)[: detail.lines])
    if (hidden := len(report.errors) - detail.items) > 0:
        yield f"and {counted(hidden, 'more error')}; `mouse status` lists them"


def _notes(report: Report) -> Iterator[list[str]]:
    """A list of lines for each kind."""
    failed = {failure.test_id for failure in report.failures}
    flaky = [each for each in report.flaky_candidates if each.test_id not in failed]
    yield [f"flaky: {each.test_id}: {each.evidence}" for each in flaky]
    said = " ".join(error.message for error in report.errors)  # as a stale build is
    issues = [each for each in report.environment_issues if each.issue[1:] not in said]
    yield [f"environment: {each.issue} ({each.impact}). {each.suggestion}" for each in issues]
    yield [f"warning: {warning}" for warning in report.warnings]
    yield list(filter(None, [not_checked(report)]))


def _figures(report: Report) -> Iterator[str]:
    if report.coverage:
        is_news = not (report.failures or isinstance(report, StatusReport))
        yield from coverage_lines(report.coverage, in_full=is_news)
    yield from _route_lines(report)
    if len(report.suites) > 1:
        for suite in report.suites:
            is_unrun = suite.status == "unknown" and not suite.summary.total
            last_known = "not run" if is_unrun else f"{suite.status}, {results(report, suite)}"
            yield f"  {suite.name}: {last_known}"


def summary_lines(summary: str | None) -> Iterator[str]:
    if summary:
        yield "a language model's summary:"
        yield from quoted(summary)


def _route_lines(report: Report) -> Iterator[str]:
    if report.routes:
        yield f"routes: {route_tallies(report)}"
    for status, label in (("fail", "failing"), ("untested", "no test")):
        if routes := [each.route for each in report.routes if each.status == status]:
            yield f"  {label}: {listed(routes, 5)}"


def _status_lines(report: StatusReport) -> Iterator[str]:
    if report.verified != "none":
        yield f"{report.status.upper()}  {results(report)} ({_DEPTHS[report.verified]})"
    elif report.status == "error":
        yield "ERROR"
    elif report.status == "fail":
        yield f"FAIL  {failed_so_far(report)}"
    elif report.summary.total or has_failed_build(report):
        yield f"UNKNOWN  out of date; last known: {results(report)}"
    else:
        yield "UNKNOWN  no test has run yet"
    if report.focus:
        yield f"focus: {listed(report.focus)}; `mouse focus --clear` ends it"
    if changed := [path for path in report.changed_files if path != LISTING]:
        yield f"changed: {listed(changed)}"
    if report.deferred_suites:
        yield f"not run on save: {', '.join(report.deferred_suites)}"
    daemon = report.daemon
    if daemon.running:
        reason = f"; {daemon.reason}" if daemon.reason else ""
        whose = "the daemon is " if "by hand" in (daemon.activity or "") else ""
        yield f"daemon: {daemon.activity} ({whose}pid {daemon.pid}){reason}"
    else:
        yield "daemon: not running; `mouse start` starts it"
    yield from (f"note: {note}" for note in daemon.notes)


def _affected_lines(affected: Affected) -> Iterator[str]:
    for suite in affected.test_suites:
        size = f"{counted(len(suite.files), 'file')}, {counted(suite.test_count, 'test')}"
        yield f"{suite.name} ({size}): {suite.reasoning}"
        if suite.fall_back and suite.fall_back not in suite.reasoning:
            yield f"  selected by imports: {suite.fall_back}"
        for file, reason in suite.reasons.items():
            if reason in suite.reasoning and not reason.startswith(f"{file} ->"):
                yield f"  {file}"
            else:
                yield f"  {reason}" if reason.startswith(f"{file} ->") else f"  {file}: {reason}"
        if suite.tests and not suite.fall_back:
            yield "  tests:"
            yield from (f"    {test}" for test in _first(suite.tests, _TESTS_NAMED))
        if suite.likely_tests:
            yield "  first, on a save:"
            for test, reason in list(suite.likely_tests.items())[:_LIKELY_TESTS]:
                yield f"    {test}: {reason}"
    estimate = affected.estimated_total_time_ms
    yield counted(affected.total_tests, "test") + (
        f", about {duration(estimate)}" if estimate else ""
    )
    if affected.total_tests > MANY_TESTS:
        yield ("" if estimate else "They have not been timed yet. ") + HOW_TO_NARROW
