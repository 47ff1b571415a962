"""History as plain lines for a terminal."""

from datetime import datetime

from mouse.model.history import FlakyTest, PastResult, PastRun, difference
from mouse.present.phrases import duration, printable


def runs_text(runs: list[PastRun]) -> str:
    trend = _trend(runs)
    lines = [
        f"{_when(run.finished_at)}  {run.run_id}  {run.status:5}  {run.message}"
        + trend.get(run.run_id, "")
        for run in runs
    ]
    return printable("\n".join(lines + _evidence(runs)) or "No test has run yet.")


def results_text(results: list[PastResult]) -> str:
    lines = []
    for result in results:
        changed = difference(result.environment, results[0].environment)
        lines.append(
            f"{_when(result.finished_at)}  {result.result:5}  {duration(result.duration_ms):>8}"
            f"  inputs {result.inputs}  {result.test_id}" + (f"  ({changed})" if changed else "")
        )
    return printable("\n".join(lines + _evidence(results)))


def flaky_text(tests: list[FlakyTest]) -> str:
    blocks = [
        f"{test.test_id}\n"
        f"  {test.pattern}, in {test.flaky_runs} of {test.runs} runs ({test.rate:.0%});"
        f" first seen {_when(test.first_seen)}, last {_when(test.last_seen)}\n"
        f"  {test.evidence}"
        for test in tests
    ]
    return printable("\n".join(blocks) or "No test is known to be flaky.")


def _trend(runs: list[PastRun]) -> dict[str, str]:
    """Each run's coverage, and how far it is from the one measured before."""
    trend, before = {}, None
    for run in reversed(runs):
        if run.coverage is not None:
            step = (
                "" if before in (None, run.coverage) else f", {run.coverage - (before or 0):+.1f}"
            )
            trend[run.run_id], before = f"  ({run.coverage:.1f}% of lines{step})", run.coverage
    return trend


def _evidence(past: list[PastRun] | list[PastResult]) -> list[str]:
    folder = next((each.evidence for each in past if each.evidence), None)
    return [f"evidence: {folder} (and beside it, by run id)"] if folder else []


def _when(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M:%S")
