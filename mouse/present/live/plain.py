"""The view's facts as plain lines, for a pipe or a screen reader."""

from mouse.present.failures import place_of
from mouse.present.live.headline import status_words
from mouse.present.live.state import ViewState
from mouse.present.live.styles import said
from mouse.present.phrases import listed, not_checked

_MOST_FAILURES = 10
_CLASSES = {
    "real_failure": "failed",
    "flaky_candidate": "flaky",
    "environment_issue": "environment",
}


def plain_lines(state: ViewState) -> list[str]:
    report = state.report
    lines = [f"changed: {listed(report.changed_files)}"] if report.changed_files else []
    for failure, is_outdated in state.entries[:_MOST_FAILURES]:
        if not is_outdated:
            message = failure.error_message.partition("\n")[0][:200]
            kind = _CLASSES[failure.classification]
            lines.append(f"{kind}: {failure.test_id} at {place_of(failure)}: {message}")
    lines += [f"error: {error.message}" for error in report.errors]
    lines += [f"warning: {warning}" for warning in report.warnings]
    lines += filter(None, [not_checked(report)])
    if not state.update.failures:  # or each one more would bring a line
        depth = "" if report.verified == "none" else f" ({report.verified})"
        lines.append(f"{state.verdict.upper()} {status_words(state)}{depth}")
    lines += [f"focus: {listed(report.focus)}"] if report.focus else []
    lines += ["paused"] if state.is_paused else []
    return [said(line).plain for line in lines]
