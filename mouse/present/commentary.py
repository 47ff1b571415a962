"""Mouse's own voice: the facts of a report and the next step, never an opinion on the code."""

from mouse.model.report import Failure, Report, StatusReport
from mouse.present.phrases import counted, ignored_failures, printable, shortfall


def commentary(report: Report) -> str:
    return printable(_commentary(report))


def _commentary(report: Report) -> str:
    if report.status == "unknown":
        return "I haven't got to the bottom of this yet! `mouse wait` will have the answer."
    real = [failure for failure in report.failures if failure.classification == "real_failure"]
    if report.status == "pass" and ignored_failures(report):
        return "Hmm! Some tests fail, but the project's own command ignores that, so I pass too."
    if real:
        return f"Oh, I found {counted(len(real), 'real failure')}! {_lead(real[0])}"
    if report.environment_issues:
        issue = report.environment_issues[0]
        return f"Ooh, this one's the machine! {issue.issue}, so {issue.impact}. {issue.suggestion}"
    if any(error.type == "build_failure" for error in report.errors):
        return "Oh! It doesn't build, so I never got to the tests. The error says where."
    if report.errors:
        return "I tried, I really did, but I couldn't finish! The error says what I need."
    if missed := shortfall(report):
        return f"Ooh, there are corners that no test goes into! The {missed}."
    if report.flaky_candidates:
        flaky = report.flaky_candidates[0]
        if flaky.polluter:
            return f"Got it! {flaky.test_name} only fails after {flaky.polluter}, so look there."
        return f"Curious! {flaky.test_name} can both pass and fail. `mouse flaky` has my notes."
    if report.suites and not report.summary.total:
        return "I couldn't count the tests, but nothing failed!"
    if not report.summary.total:
        return "I sniffed all around, and that change affects no test!"
    tests = counted(report.summary.passed, "test")
    if isinstance(report, StatusReport) and report.verified == "likely":
        return "Nothing has failed so far! I'm still checking the rest."
    return f"I scurried through {tests}, and not one failed!"


def _lead(failure: Failure) -> str:
    if failure.is_new is False:
        return f"{failure.test_name} was failing before, too; start there."
    if failure.related_changes:
        place = failure.related_changes[0].place
        return f"{failure.test_name} runs right through the change at {place}; start there."
    return f"Start with {failure.test_name}, in {failure.file or 'its output'}."
