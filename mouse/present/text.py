"""Reports as plain lines for a terminal."""

import textwrap
from collections.abc import Iterator

from mouse.model.report import Affected, Failure, Report, StatusReport
from mouse.present.coverage import coverage_lines
from mouse.present.phrases import (
    counted,
    duration,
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

_FAILURES_IN_FULL = 5
_FAILURES_NAMED = 25
_MESSAGE_LINES = 12
_CLASSES = {"real_failure": "real", "flaky_candidate": "flaky", "environment_issue": "environment"}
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


def place_of(failure: Failure) -> str:
    return f"{failure.file}:{failure.line}" if failure.line else failure.file


def _report_lines(report: Report) -> Iterator[str]:
    for place, failure in enumerate(report.failures[:_FAILURES_IN_FULL]):
        is_said = any(failure.diagnosis == each.diagnosis for each in report.failures[:place])
        yield from failure_lines(failure, with_diagnosis=not is_said)
    for failure in report.failures[_FAILURES_IN_FULL:_FAILURES_NAMED]:
        yield f"{_CLASSES[failure.classification]}: {failure.test_id}"
    if len(report.failures) > _FAILURES_NAMED:
        yield f"and {len(report.failures) - _FAILURES_NAMED:,} more; --json has them all"
    failed = {failure.test_id for failure in report.failures}
    for flaky in report.flaky_candidates:
        if flaky.test_id not in failed:
            yield f"flaky: {flaky.test_id}: {flaky.evidence}"
    for issue in report.environment_issues:
        yield f"environment: {issue.issue} ({issue.impact}). {issue.suggestion}"
    for error in report.errors:
        yield f"error: {error.message}"
        if error.type == "build_failure" and error.context:
            yield textwrap.indent(error.context, "    ")
    yield from summary_lines(report.diagnosis_summary)
    yield from (f"warning: {warning}" for warning in report.warnings)
    if omitted := not_checked(report):
        yield omitted
    if report.coverage:
        is_news = not (report.failures or isinstance(report, StatusReport))
        yield from coverage_lines(report.coverage, in_full=is_news)
    yield from _route_lines(report)
    if len(report.suites) > 1:
        for suite in report.suites:
            is_unrun = suite.status == "unknown" and not suite.summary.total
            last_known = "not run" if is_unrun else f"{suite.status}, {results(report, suite)}"
            yield f"  {suite.name}: {last_known}"
    if isinstance(report, StatusReport):
        yield from _status_lines(report)
    elif report.summary.total or (report.suites and report.status != "error"):
        took = duration(report.summary.duration_ms)
        why = f"; {missed}" if (missed := shortfall(report)) else ""
        yield f"{report.status.upper()}  {results(report)}{reused(report)} in {took}{why}"
    elif not report.errors:
        yield "PASS  no test is affected; `mouse run --all` runs everything"


def failure_lines(failure: Failure, *, with_diagnosis: bool = True) -> Iterator[str]:
    yield f"{_CLASSES[failure.classification]}: {failure.test_id}"
    age = {True: " (new)", False: " (it was failing before)", None: ""}[failure.is_new]
    if place := f"{place_of(failure)}{age}".strip():
        yield f"  {place}"
    lines = failure.error_message.splitlines()
    yield from (f"    {line[:200]}".rstrip() for line in lines[:_MESSAGE_LINES])
    if len(lines) > _MESSAGE_LINES:
        yield "    ..."
    if failure.related_changes:
        places = [change.place for change in failure.related_changes]
        yield f"  changed: {listed(places)}"
    yield textwrap.indent(f"{failure.classification_reason} {failure.suggestion}", "  ")
    yield f"  $ {failure.rerun_command}"
    if with_diagnosis and (diagnosis := failure.diagnosis):
        yield f"  a language model's guess (its confidence: {diagnosis.confidence:.0%}):"
        yield from _quoted(f"cause: {diagnosis.root_cause}\nsuggestion: {diagnosis.suggestion}")
        if diagnosis.fix_code:
            yield from _quoted(f"proposed fix:\n{textwrap.indent(diagnosis.fix_code, '  ')}")
    yield ""


def summary_lines(summary: str | None) -> Iterator[str]:
    if summary:
        yield "a language model's summary:"
        yield from _quoted(summary)


def _quoted(words: str) -> Iterator[str]:
    """A model's words must not pass for Mouse's own."""
    return (f"  | {line}".rstrip() for line in words.splitlines())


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
    elif report.summary.total:
        yield f"UNKNOWN  out of date; last known: {results(report)}"
    else:
        yield "UNKNOWN  no test has run yet"
    if report.changed_files:
        yield f"changed: {listed(report.changed_files)}"
    if report.deferred_suites:
        yield f"not run on save: {', '.join(report.deferred_suites)}"
    daemon = report.daemon
    if daemon.running:
        yield f"daemon: {daemon.activity} (pid {daemon.pid})"
    else:
        yield "daemon: not running; `mouse start` starts it"
    yield from (f"note: {note}" for note in daemon.notes)


def _affected_lines(affected: Affected) -> Iterator[str]:
    for suite in affected.test_suites:
        size = f"{counted(len(suite.files), 'file')}, {counted(suite.test_count, 'test')}"
        yield f"{suite.name} ({size}): {suite.reasoning}"
        if suite.fall_back:
            yield f"  selected by imports: {suite.fall_back}"
        for file, reason in suite.reasons.items():
            if reason in suite.reasoning and not reason.startswith(f"{file} ->"):
                yield f"  {file}"
            else:
                yield f"  {reason}" if reason.startswith(f"{file} ->") else f"  {file}: {reason}"
        if suite.likely_tests:
            yield "  first, on a save:"
            for test, reason in list(suite.likely_tests.items())[:_FAILURES_IN_FULL]:
                yield f"    {test}: {reason}"
    estimate = affected.estimated_total_time_ms
    yield counted(affected.total_tests, "test") + (
        f", about {duration(estimate)}" if estimate else ""
    )
    if affected.total_tests > MANY_TESTS:
        yield ("" if estimate else "They have not been timed yet. ") + HOW_TO_NARROW
