"""A report for a pull request."""

from collections.abc import Iterator

from mouse.model.report import Coverage, Failure, Report, StatusReport, SuiteReport
from mouse.present.causes import (
    CLASSES,
    Cause,
    causes_of,
    next_steps,
    scope,
    some_lines,
    title,
)
from mouse.present.excerpts import excerpt
from mouse.present.failures import place_of
from mouse.present.markup import block, bullets, code, prose, table
from mouse.present.phrases import counted, duration, ignored_failures, not_checked, route_tallies

_ALL_UP_TO = 50
_TOP = 10
_HEADLINE = 100
_DIFF_LINES = 12
_MOST_ROUTES = 40


def markdown(report: Report) -> str:
    return "\n\n".join(filter(None, _blocks(report)))


def _blocks(report: Report) -> Iterator[str]:
    yield f"## {title(report)}"
    yield prose(scope(report))
    if omitted := not_checked(report, label="Not checked"):
        yield prose(f"{omitted}.", 1500)
    if report.changed_files:
        yield f"Changed: {_some(report.changed_files)}"
    if report.diagnosis_summary:
        yield f"> **A language model's summary:** {prose(report.diagnosis_summary, 1500)}"
    yield from _errors(report)
    yield from _failures(report)
    if report.environment_issues:
        yield "### Environment"
        issues = report.environment_issues
        yield bullets([prose(f"{i.issue}: {i.impact}. {i.suggestion}") for i in issues], _TOP)
    if report.flaky_candidates:
        yield "### Flaky tests"
        flaky = report.flaky_candidates
        yield bullets(
            [f"{code(f.test_id)} ({prose(f.pattern)}): {prose(f.evidence)}" for f in flaky], _TOP
        )
    if report.coverage:
        yield from _coverage(report.coverage)
    yield from _routes(report)
    yield from _suites(report)
    if report.warnings:
        yield "### Warnings"
        yield bullets(list(map(prose, report.warnings)), _TOP)
    if steps := next_steps(report):
        yield "### Next steps"
        yield "\n".join(f"{number}. {prose(step)}" for number, step in enumerate(steps, 1))
    run = f" (run {code(report.run_id)})" if report.run_id else ""
    yield f"{prose(report.mouse_commentary)}{run}".strip()


def _errors(report: Report) -> Iterator[str]:
    if report.errors:
        yield "### Errors"
    for error in report.errors[:_TOP]:
        yield f"**{error.type.replace('_', ' ').capitalize()}:** {prose(error.message)}"
        yield error.context.strip() and block(error.context)
    if len(report.errors) > _TOP:
        yield f"And {len(report.errors) - _TOP:,} more: {_where_the_rest_is(report)}."


def _failures(report: Report) -> Iterator[str]:
    causes = causes_of(report)
    if not causes:
        return
    yield "### Failures"
    shown = [len(cause.failures) for cause in causes]
    if len(report.failures) > _ALL_UP_TO:
        shown = _shares(shown)
        yield (
            f"The top {_TOP} of {len(report.failures):,}, which have {counted(len(causes), 'cause')}."
            f" For the other {len(report.failures) - _TOP:,}, {_where_the_rest_is(report)}."
        )
    for number, (cause, count) in enumerate(zip(causes, shown, strict=False), 1):
        yield f"#### {number}. {code(cause.headline, _HEADLINE)}"
        yield from _cause(cause, count, is_brief=number > _TOP)


def _shares(sizes: list[int]) -> list[int]:
    """How many of each cause are among the top few: one each, then a second, and so on."""
    turns = sorted(
        (turn, at) for at, size in enumerate(sizes[:_TOP]) for turn in range(min(size, _TOP))
    )
    places = [at for _, at in turns[:_TOP]]
    return [places.count(at) for at in range(min(len(sizes), _TOP))]


def _cause(cause: Cause, shown: int, *, is_brief: bool) -> Iterator[str]:
    """Brief ones keep the whole within the 65,536 characters of a comment on GitHub."""
    lead, count = cause.lead, len(cause.failures)
    reason = "" if is_brief else prose(lead.classification_reason)
    yield f"**{CLASSES[lead.classification]}**, {counted(count, 'test')}. {reason}".strip()
    yield bullets(list(map(_named, cause.failures)), shown)
    if not is_brief and cause.rest(_HEADLINE):
        yield block(cause.rest(_HEADLINE))
    if not is_brief and lead.diff:
        yield block("\n".join(excerpt(lead.diff, _DIFF_LINES)), "diff", most=1000)
    notes = []
    if cause.raised_at and cause.raised_at != place_of(lead):
        notes.append(f"**Raised at:** {code(cause.raised_at)}")
    if cause.changes:
        notes.append(f"**Related changes:** {_some([change.place for change in cause.changes])}")
    if lead.import_chain[2:] and lead.classification == "real_failure" and not is_brief:
        notes.append(f"**Through:** {' → '.join(map(code, lead.import_chain[:_TOP]))}")
    notes.append(f"**Suggestion:** {prose(lead.suggestion, 200 if is_brief else 600)}")
    if diagnosis := cause.diagnosis:
        opinion = prose(f"{diagnosis.root_cause} {diagnosis.suggestion}", 200 if is_brief else 1000)
        notes.append(f"**A language model says** ({diagnosis.confidence:.0%} sure): {opinion}")
    yield "\\\n".join(notes)
    if not is_brief:
        if diagnosis and diagnosis.fix_code:
            yield block(diagnosis.fix_code, lines=30, most=1200)
        yield block(lead.rerun_command, "sh", most=1000)


def _named(failure: Failure) -> str:
    notes = [
        f"at {code(place_of(failure))}" if failure.line else "",
        f"route {code(failure.route)}" if failure.route else "",
        {True: "new", False: "failing before", None: ""}[failure.is_new],
    ]
    if failure.line and failure.test_id.startswith(failure.file):
        notes[0] = f"line {failure.line}"
    return code(failure.test_id) + (f" ({', '.join(filter(None, notes))})" if any(notes) else "")


def _coverage(coverage: Coverage) -> Iterator[str]:
    yield "### Coverage"
    figures = coverage.figures
    yield table(
        [f"{name.capitalize()}:" for name in figures], [[f"{f:.1f}%" for f in figures.values()]]
    )
    last_known = "meets" if coverage.meets_threshold else "**misses**"
    margin = coverage.delta_from_threshold
    yield f"That {last_known} the threshold of {coverage.threshold:g}% ({margin:+.1f})."
    if changes := coverage.uncovered_changes:
        yield "**Changed lines that no test runs**"
        yield bullets([f"{code(c.file)}: {some_lines(c.lines)}" for c in changes], _TOP)
    if files := coverage.uncovered_files:
        rows = (
            (code(file.file), f"{file.line_coverage:.1f}%", some_lines(file.uncovered_lines))
            for file in files[:_TOP]
        )
        yield table(["Least covered", "Lines:", "Not run"], rows)


def _routes(report: Report) -> Iterator[str]:
    if not report.routes:
        return
    yield "### Routes"
    yield f"{route_tallies(report)}."
    rows = ((code(r.route), r.status, r.tests) for r in report.routes[:_MOST_ROUTES])
    yield table(["Route", "Status", "Tests:"], rows)
    if len(report.routes) > _MOST_ROUTES:
        yield f"And {len(report.routes) - _MOST_ROUTES:,} more: {_where_the_rest_is(report)}."


def _suites(report: Report) -> Iterator[str]:
    if report.suites:
        yield "### Suites"
        rows = (
            (
                prose(suite.name),
                suite.status,
                s.passed,
                _failed_cell(report, suite),
                s.skipped,
                duration(s.duration_ms),
            )
            for suite in report.suites
            for s in [suite.summary]
        )
        yield table(["Suite", "Status", "Passed:", "Failed:", "Skipped:", "Time:"], rows)


def _failed_cell(report: Report, suite: SuiteReport) -> str | int:
    failed = suite.summary.failed
    if not failed or suite.status != "pass":
        return failed
    return f"{failed} {'ignored' if ignored_failures(report, suite) else 'flaky'}"


def _where_the_rest_is(report: Report) -> str:
    run = "" if isinstance(report, StatusReport) else f" {report.run_id}"
    return f"see {code(f'mouse report{run} --format html')} (or `json`)"


def _some(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(code, names[:most])) + more
