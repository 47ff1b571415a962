"""The lines at the top: red or green, how far that is verified, and what changed."""

from pathlib import Path

from rich.text import Text

from mouse.model.report import DEPTHS, Coverage, StatusReport
from mouse.present.live.state import ViewState
from mouse.present.live.styles import COLOURS, QUIET, ending, said, spread
from mouse.present.phrases import counted, listed, results, tallies


def headline(state: ViewState, width: int) -> Text:
    verdict = state.verdict
    if verdict == "unknown":
        word = "WAITING" if state.absence else "PAUSED" if state.is_paused else "CHECKING"
    else:
        word = verdict.upper()
    badge = f" {word} ", f"bold reverse {COLOURS[verdict]}"
    left = Text.assemble(
        badge, " ", said(status_words(state), "bold" if verdict != "unknown" else "")
    )
    if state.absence:
        return left
    depth = state.report.verified
    if state.update.failures and state.report.status != "fail":
        depth = "none"
    ladder = Text("  ").join(
        Text(f"● {each}") if at <= DEPTHS.index(depth) else Text(f"○ {each}", QUIET)
        for at, each in list(enumerate(DEPTHS))[1:]
    )
    if left.cell_len + ladder.cell_len + 2 > width:
        ladder = Text("unverified" if depth == "none" else depth, QUIET)
    return spread(left, ladder, width)


def context_line(state: ViewState, width: int) -> Text:
    report = state.report
    doing = said("" if state.absence else _activity(state), "yellow" if state.is_paused else QUIET)
    left = said(Path(report.root).name, QUIET)
    if changed := report.changed_files:
        left.append(" · changed ")
        room = width - left.cell_len - (doing.cell_len + 2 if width >= 70 else 0)
        names = said(listed(changed))
        left.append(ending(names if names.cell_len <= room else said(listed(changed, 1)), room))
    is_crowded = left.cell_len + doing.cell_len + 2 > width
    return doing if is_crowded and state.is_paused else spread(left, doing, width)


def focus_line(names: list[str]) -> Text:
    return Text.assemble((" FOCUS ", "bold reverse cyan"), " ", said(listed(names), "cyan"))


def coverage_line(coverage: Coverage) -> Text:
    figures = coverage.figures
    name = min(figures, key=figures.__getitem__)
    line = Text.assemble(("  coverage ", QUIET), f"{figures[name]:.1f}%", (f" of {name}", QUIET))
    if not coverage.meets_threshold:
        line.append(f", below {coverage.threshold:g}%", "yellow")
    if unrun := sum(len(change.lines) for change in coverage.uncovered_changes):
        line.append(f", {counted(unrun, 'changed line')} that no test runs", "yellow")
    return line


def status_words(state: ViewState) -> str:
    report, summary = state.report, state.report.summary
    if state.absence:
        return state.absence
    if state.update.failures and report.status != "fail":
        failed = max(len(state.update.failures), sum(suite.failed for suite in state.update.suites))
        return f"{failed:,} failed so far"
    if report.verified == "none" and report.status != "error":
        return f"last known: {tallies(summary)}" if summary.total else "no test has run yet"
    if report.verified == "likely" and report.status == "pass":
        return "the likeliest tests pass"
    return _counts(report)


def _counts(report: StatusReport) -> str:
    summary = report.summary
    if any(suite.build_status == "fail" for suite in report.suites) and not summary.failed:
        return "the build fails"
    return "no verdict" if report.status == "error" else results(report)


def _activity(state: ViewState) -> str:
    if suite := state.update.waiting_for:
        return f"waiting for another run of {suite}"
    activity = state.report.daemon.activity
    if activity == "idle":
        return "listening to the blackboard only" if state.update.is_bus_only else "watching"
    is_unsaid = state.report.daemon.is_running_tests and not state.update.suites
    return f"{activity} (running tests)" if is_unsaid else activity
