"""Short answers for coding agents. Each says how far it is verified."""

import textwrap
from collections.abc import Iterator

from mouse.model.history import FlakyTest
from mouse.model.report import Affected, Failure, Report, StatusReport
from mouse.present.history import flaky_text
from mouse.present.phrases import counted, duration, listed, not_checked, results, shortfall
from mouse.present.text import place_of
from mouse.present.untrusted import clipped, single_line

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
    return _joined([*lines, *_findings(report, limit)])


def of_bad_run(report: Report, *, limit: int) -> str:
    verified = "only the tests of this run" if report.summary.total else _VERIFIED["none"]
    headline = _ERROR if report.status == "error" else f"{report.status.upper()}  {results(report)}"
    return _joined([headline, f"verified: {verified}", *_findings(report, limit)])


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
        "class": f"{failure.classification}. {failure.classification_reason}",
        "retries": ", ".join(f"{r.result} ({r.experiment})" for r in failure.retry_results),
        "changed": listed([change.place for change in failure.related_changes], 10),
        "suggestion": failure.suggestion,
        "rerun": failure.rerun_command,
        "artifacts": listed(failure.artifacts, 10),
    }
    lines = [f"FAILED  {failure.test_id}", *(f"{k}: {v}" for k, v in facts.items() if v)]
    lines = list(map(single_line, lines))
    texts = failure.error_message, failure.stack_trace, failure.output
    for name, text in zip(("message", "traceback", "output"), texts, strict=True):
        if text.strip():
            # What a test prints must not pass for Mouse's own words.
            lines += [f"{name}:", textwrap.indent(_both_ends(text.rstrip()), "  | ", bool)]
    return "\n".join(lines)


def _headline(report: StatusReport, is_verdict: bool) -> str:
    counts = results(report)
    if report.status == "error":
        return _ERROR
    if report.status == "fail":
        return f"FAIL  {counts}"
    if report.status == "pass" and is_verdict and report.verified in ("settled", "full"):
        return f"PASS  {counts}"
    if report.verified == "likely":
        return "UNKNOWN  no break so far; `wait` for the settled verdict"
    failing = f"; {report.summary.failed} failed when last run" if report.summary.failed else ""
    return f"UNKNOWN  no verdict on the project yet{failing}; call `wait`"


def _findings(report: Report, limit: int) -> Iterator[str]:
    yield from _first([f"error: {error.message}" for error in report.errors], limit)
    for error in report.errors[:limit]:
        if error.type == "build_failure":
            yield from (f"| {line}" for line in error.context.splitlines()[: limit * 2])
    if missed := shortfall(report):
        yield f"error: {missed}"
    yield from _first([_failure_line(failure) for failure in report.failures], limit)
    issues = [f"environment: {each.issue}. {each.suggestion}" for each in report.environment_issues]
    yield from _first(issues, limit)
    yield from _first([f"warning: {warning}" for warning in dict.fromkeys(report.warnings)], limit)
    if omitted := not_checked(report):
        yield omitted
    if report.failures:
        yield "`failure` gives one in full."


def _failure_line(failure: Failure) -> str:
    age = {True: ", new", False: ", failing before", None: ""}[failure.is_new]
    message = failure.error_message.strip().partition("\n")[0]
    return f"- {failure.test_id} ({failure.classification}{age}) {place_of(failure)}: {message}"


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
