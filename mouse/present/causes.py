"""What the Markdown and HTML reports share: failures by cause, the headline and the next steps."""

from collections import Counter, defaultdict
from typing import NamedTuple

from mouse.model.report import Diagnosis, Failure, RelatedChange, Report, StatusReport
from mouse.present.coverage import line_ranges
from mouse.present.phrases import counted, duration, has_failed_build, listed, results, shortfall

CLASSES = {
    "real_failure": "Real failure",
    "environment_issue": "Environment",
    "flaky_candidate": "Flaky",
}
_VERDICTS = {"pass": "Passed", "fail": "Failed", "error": "Could not run", "unknown": "No verdict"}
_DEPTHS = {
    "none": "These are the last known results, and may be out of date.",
    "likely": "Only the likeliest tests have run since the last change.",
    "settled": "Every test that the changes can reach has run.",
    "full": "Every test has run.",
}
_CAUSES_IN_THE_STEPS = 3


class Cause(NamedTuple):
    failures: list[Failure]

    @property
    def lead(self) -> Failure:
        """Only the first few of a group have their traceback in full."""
        return self.failures[0]

    @property
    def headline(self) -> str:
        return self.lead.error_message.strip().partition("\n")[0] or self.lead.test_name

    def rest(self, shown: int) -> str:
        """What of the message is left to say after this much of the headline."""
        message = self.lead.error_message.strip()
        return message if len(self.headline) > shown else message.partition("\n")[2].strip("\r\n")

    @property
    def raised_at(self) -> str | None:
        """If they all were raised by one line."""
        places = {failure.raised_at for failure in self.failures}
        return places.pop() if len(places) == 1 else None

    @property
    def changes(self) -> list[RelatedChange]:
        return list({c.place: c for f in self.failures for c in f.related_changes}.values())

    @property
    def diagnosis(self) -> Diagnosis | None:
        return next((failure.diagnosis for failure in self.failures if failure.diagnosis), None)


def causes_of(report: Report, *, by_line: bool = False) -> list[Cause]:
    """Real ones first, then those that break the most tests.

    `by_line` is for formats that show one message a cause: real failures then share a cause only
    if one line raised them.
    """
    groups: defaultdict[tuple[str, str, str], list[Failure]] = defaultdict(list)
    for failure in report.failures:
        group = failure.group or failure.error_message.partition("\n")[0]
        is_blamed = failure.related_changes and failure.classification == "real_failure"
        blamed = failure.related_changes[0].file if is_blamed else ""
        if by_line and failure.raised_at and failure.classification == "real_failure":
            # A linter's problems are named for their line, and those on one line say different things.
            is_a_problem = failure.test_id.startswith(failure.raised_at)
            group, blamed = group if is_a_problem else failure.raised_at, ""
        groups[failure.classification, group, blamed].append(failure)
    ranks = list(CLASSES)
    return sorted(
        map(Cause, groups.values()),
        key=lambda cause: (ranks.index(cause.lead.classification), -len(cause.failures)),
    )


def verdict(report: Report) -> str:
    is_provisional = isinstance(report, StatusReport) and report.verified == "likely"
    return _VERDICTS["unknown" if is_provisional and report.status == "pass" else report.status]


def scope(report: Report) -> str:
    """What the figures are of."""
    if isinstance(report, StatusReport):
        if report.verified == "none" and not report.summary.total:
            return "No test has run yet."
        left_out = report.deferred_suites
        return _DEPTHS[report.verified] + (f" Left out: {listed(left_out)}." if left_out else "")
    if not (report.suites or report.errors):
        return "No test is affected."
    why = f", and {missed}" if (missed := shortfall(report)) else ""
    return f"It took {duration(report.summary.duration_ms)}{why}." if report.suites else ""


def title(report: Report) -> str:
    has_results = report.summary.total or has_failed_build(report)
    return verdict(report) + (f": {results(report)}" if has_results else "")


def some_lines(lines: list[int], most: int = 12) -> str:
    return listed(line_ranges(lines), most)


def next_steps(report: Report) -> list[str]:
    steps = ["Fix the errors above, which kept tests from running."] if report.errors else []
    real = [cause for cause in causes_of(report) if cause.lead.classification == "real_failure"]
    by_place = Counter[str]()
    for cause in real:
        lead = cause.lead
        place = f"the change to `{cause.changes[0].place}`" if cause.changes else None
        by_place[place or f"`{lead.file or lead.test_id}`"] += len(cause.failures)
    steps += [
        f"Look at {place} ({counted(count, 'failing test')})."
        for place, count in by_place.most_common(_CAUSES_IN_THE_STEPS)
    ]
    steps += [issue.suggestion for issue in report.environment_issues[:_CAUSES_IN_THE_STEPS]]
    if flaky := report.flaky_candidates:
        steps.append(f"Steady {counted(len(flaky), 'flaky test')}; `mouse flaky` has the evidence.")
    if report.failures:
        steps.append("Check with `mouse run --only-failed`.")
    if report.coverage and not report.coverage.meets_threshold:
        steps.append(f"Add tests to bring coverage up to {report.coverage.threshold:g}%.")
    if untested := sum(route.status == "untested" for route in report.routes):
        steps.append(f"Add tests for {counted(untested, 'route')} with none.")
    if verdict(report) == _VERDICTS["unknown"]:
        steps.append("Get a verdict with `mouse wait` or `mouse run`.")
    return steps
