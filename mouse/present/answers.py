"""Short answers for coding agents. Each says how far it is verified."""

import textwrap
from collections.abc import Iterator

from mouse.model.history import FlakyTest
from mouse.model.report import Affected, Failure, Report, StatusReport
from mouse.present.causes import Cause, causes_of
from mouse.present.errors import context_lines, placed_message
from mouse.present.excerpts import message_lines
from mouse.present.failures import IN_FULL, age_of, origin_of, place_of
from mouse.present.fitting import Detail, fitted
from mouse.present.history import flaky_text
from mouse.present.phrases import (
    counted,
    duration,
    failed_so_far,
    listed,
    not_checked,
    results,
    shortfall,
)
from mouse.present.untrusted import clipped, single_line

USUAL_LIMIT = 5

_VERIFIED = {
    "none": "none (the files as they are now have no verdict)",
    "likely": "likely (only the likeliest tests have run)",
    "settled": "settled (every test that the changes can reach has run)",
    "full": "full (every test has run)",
}
_ERROR = "ERROR  the tests could not all be run"
_LINE_CHARACTERS = 300
_SECTION_CHARACTERS = 16_000


def of_status(
    report: StatusReport, is_verdict: bool, *, limit: int, after: Report | None = None
) -> str:
    """`after` is a run that has just passed."""
    lines = [_headline(report, is_verdict), f"verified: {_VERIFIED[report.verified]}"]
    if after:
        ran = results(after) if after.summary.total else "no test ran"
        lines.append(f"this run: {ran}")
        report = report.model_copy(update={"warnings": [*after.warnings, *report.warnings]})
    if report.deferred_suites:
        lines.append(f"not verified: the suites {listed(report.deferred_suites)}; `run` takes them")
    if report.daemon.activity == "paused":
        lines.append("The daemon is paused, and runs nothing until `mouse resume`.")
    return _answer(lines, report, limit)


def of_bad_run(report: Report, *, limit: int) -> str:
    verified = "only the tests of this run" if report.summary.total else _VERIFIED["none"]
    headline = _ERROR if report.status == "error" else f"{report.status.upper()}  {results(report)}"
    return _answer([headline, f"verified: {verified}"], report, limit)


def of_affected(affected: Affected, *, limit: int) -> str:
    estimate = affected.estimated_total_time_ms
    size = f"{counted(affected.total_tests, 'test')} would run"
    lines = [
        size + (f", in about {duration(estimate)}" if estimate else ""),
        "verified: none (this is a plan; nothing was run)",
        f"changed: {listed(affected.changed_files) or 'nothing'}",
    ]
    files = [
        f"{suite.name}: {line}"
        for suite in affected.test_suites
        for line in [f"{file}: {why}" for file, why in suite.reasons.items()] or [suite.reasoning]
    ]
    lines += _first(files, limit)
    tests = [test for suite in affected.test_suites if not suite.fall_back for test in suite.tests]
    lines += _first([f"test: {test}" for test in tests], limit)
    lines += (
        f"{s.name} is selected by imports: {s.fall_back}"
        for s in affected.test_suites
        if s.fall_back and s.tests
    )
    if affected.deferred_suites:
        lines.append(f"left out: the suites {listed(affected.deferred_suites)}")
    return _joined(lines)


def of_flaky(tests: list[FlakyTest], *, limit: int) -> str:
    verified = "verified: none (this is the history of past runs, not a verdict)"
    return "\n".join([flaky_text(tests[:limit]), *_more(len(tests) - limit), verified])


def of_failure(failure: Failure, report: Report) -> str:
    depth = report.verified if isinstance(report, StatusReport) else None
    facts = {
        "verified": _VERIFIED[depth] if depth else "none (this is from the latest run)",
        "suite": failure.suite,
        "at": place_of(failure),
        "raised at": failure.raised_at != place_of(failure) and failure.raised_at,
        "class": f"{failure.classification}. {failure.classification_reason}",
        "retries": ", ".join(f"{r.result} ({r.experiment})" for r in failure.retry_results),
        "changed": listed([change.place for change in failure.related_changes], 10),
        "suggestion": failure.suggestion,
        "rerun": failure.rerun_command,
        "artifacts": listed(failure.artifacts, 10),
    }
    lines = [f"FAILED  {failure.test_id}", *(f"{k}: {v}" for k, v in facts.items() if v)]
    lines = list(map(single_line, lines))
    texts = failure.error_message, failure.diff, failure.stack_trace, failure.output
    for name, text in zip(("message", "diff", "traceback", "output"), texts, strict=True):
        if text.strip():
            # What a test prints must not pass for Mouse's own words.
            lines += [f"{name}:", textwrap.indent(_both_ends(text.rstrip()), "  | ", bool)]
    return "\n".join(lines)


def _headline(report: StatusReport, is_verdict: bool) -> str:
    counts = results(report)
    if report.status == "error":
        return _ERROR
    if report.status == "fail":
        return f"FAIL  {failed_so_far(report) if report.verified == 'none' else counts}"
    if report.status == "pass" and is_verdict and report.verified in ("settled", "full"):
        return f"PASS  {counts}"
    if report.verified == "likely":
        return "UNKNOWN  no break so far; `wait` for the settled verdict"
    failing = f"; {report.summary.failed} failed when last run" if report.summary.failed else ""
    return f"UNKNOWN  no verdict on the project yet{failing}; call `wait`"


def _answer(head: list[str], report: Report, limit: int) -> str:
    """Only a caller who asks for more than the usual gets a longer answer."""
    causes = causes_of(report, by_line=True)
    tail = ["`failure` gives one in full."] if causes else []

    def body(detail: Detail) -> list[str]:
        return list(_findings(report, causes, detail._replace(items=min(limit, detail.items))))

    if limit > USUAL_LIMIT:
        more = Detail(items=limit, lines=IN_FULL.lines, names=limit, width=_LINE_CHARACTERS)
        return _joined([*head, *_findings(report, causes, more), *tail])
    return fitted(body, head=head, tail=tail)


def _findings(report: Report, causes: list[Cause], detail: Detail) -> Iterator[str]:
    limit = detail.items
    for error in report.errors[:limit]:
        yield f"error: {placed_message(error)}"
        yield from (f"  | {line}" for line in context_lines(error, report.errors)[: detail.lines])
    yield from _more(len(report.errors) - limit)
    if missed := shortfall(report):
        yield f"error: {missed}"
    for cause in causes[:limit]:
        yield from _cause_lines(cause, detail)
    yield from _more(sum(len(cause.failures) for cause in causes[limit:]))
    issues = [f"environment: {each.issue}. {each.suggestion}" for each in report.environment_issues]
    yield from _first(issues, limit)
    yield from _first([f"warning: {warning}" for warning in dict.fromkeys(report.warnings)], limit)
    if omitted := not_checked(report):
        yield omitted


def _cause_lines(cause: Cause, detail: Detail) -> Iterator[str]:
    lead, count = cause.lead, len(cause.failures)
    headline, *rest = message_lines(lead, detail.lines) or [""]
    yield f"- {origin_of(lead) or lead.suite}: {headline}"
    yield from (f"  | {line}" for line in rest)
    labels = ", ".join(filter(None, (lead.classification, age_of(cause))))
    names = listed([failure.test_id for failure in cause.failures], detail.names)
    yield f"  {counted(count, 'test')} ({labels}): {names}"
    if cause.changes:
        yield f"  changed: {listed([change.place for change in cause.changes])}"


def _first(lines: list[str], limit: int) -> list[str]:
    return [*lines[:limit], *_more(len(lines) - limit)]


def _more(hidden: int) -> list[str]:
    return [f"and {hidden:,} more; raise `limit`"] if hidden > 0 else []


def _joined(lines: list[str]) -> str:
    return "\n".join(clipped(single_line(line), _LINE_CHARACTERS) for line in lines)


def _both_ends(text: str) -> str:
    if len(text) <= _SECTION_CHARACTERS:
        return text
    half, cut = _SECTION_CHARACTERS // 2, len(text) - _SECTION_CHARACTERS
    return (
        f"{text[:half]}\n[{cut:,} characters left out; see `mouse status --json`]\n{text[-half:]}"
    )
