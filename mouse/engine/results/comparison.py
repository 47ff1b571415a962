"""What a cold run shows when it is set beside the results that stood before it."""

from collections.abc import Iterator

from mouse.engine.failures.context import FailureContext
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.outcomes import Outcome
from mouse.model.records import Record
from mouse.model.report import FlakyCandidate
from mouse.present.phrases import duration, listed
from mouse.triage import patterns
from mouse.triage.case import Case

_MAX_LINKS_PER_MISS = 50
_SLOW_TEST = 5, 1000  # so many times its usual time, and so many milliseconds more
_SLOW_SUITE = 3, 2000
_SLOW_TESTS_NAMED = 3


def misses(workspace: Workspace, runtime: SuiteRuntime, records: list[Record]) -> Iterator[str]:
    """Failures that only an audit found. The changes before it will select them from now on."""
    store = runtime.store
    changed = list(workspace.revisions.changes_after(store.state.whole_at))
    shown = {each.key for each in store.failing if not (each.finding and each.finding.tolerated)}
    for record in records:
        finding = record.finding
        is_new = finding and record.failed and finding.failure.is_new and record.key not in shown
        if (
            changed
            and finding
            and is_new
            and record.file
            and not (finding.tolerated or finding.issue)
        ):
            store.link((path, record.file) for path in changed[:_MAX_LINKS_PER_MISS])
            yield (
                f"The audit found a miss: {record.test_id} fails, and no settled run showed it."
                f" From now on, a change to {listed(changed)} runs {record.file}."
            )


def recoveries(
    workspace: Workspace, runtime: SuiteRuntime, context: FailureContext, outcomes: list[Outcome]
) -> Iterator[str]:
    """A failure that was taken for real, and passes on identical inputs, was flaky after all."""
    last_known = {record.key: record.finding for record in runtime.store.failing}
    for outcome in outcomes:
        finding = last_known.get(outcome.key)
        if (
            finding
            and finding.failure.classification == "real_failure"
            and finding.fails_alone
            and outcome.passed
            and not outcome.failed
            and context.failed_on_these_inputs(outcome.key, finding.revision)
        ):
            proof = "It has both failed and passed on identical inputs."
            diagnosis = patterns.explain(Case.recalled(outcome, finding), context.sources(outcome))
            flaky = FlakyCandidate(
                test_id=outcome.test_id,
                test_name=outcome.name,
                file=outcome.file,
                pattern=diagnosis.pattern,
                evidence=f"{proof} {diagnosis.evidence}".strip(),
            )
            workspace.history.note_flaky(runtime.suite.name, outcome.key, flaky, finding.manner)
            yield f"{outcome.test_id} is flaky. {proof}"


def slowdowns(runtime: SuiteRuntime, records: list[Record]) -> Iterator[str]:
    last_known = runtime.store.records
    pairs = [
        (record, usual.duration_ms)
        for record in records
        if (usual := last_known.get(record.key))
        and usual.passed
        and not (usual.failed or record.failed)
    ]
    slow = [
        (r, usual_ms) for r, usual_ms in pairs if _is_slow(r.duration_ms, usual_ms, *_SLOW_TEST)
    ]
    timings = [(r.test_id, r.duration_ms, usual_ms) for r, usual_ms in slow[:_SLOW_TESTS_NAMED]]
    now_ms, before_ms = sum(r.duration_ms for r, _ in pairs), sum(usual_ms for _, usual_ms in pairs)
    if _is_slow(now_ms, before_ms, *_SLOW_SUITE):
        timings.append((f"The suite {runtime.suite.name}", now_ms, before_ms))
    for name, took_ms, usual_ms in timings:
        yield f"{name} was far slower than usual: {duration(took_ms)}, against {duration(usual_ms)}."


def _is_slow(took_ms: float, usual_ms: float, times: int, margin_ms: int) -> bool:
    return took_ms > max(times * usual_ms, usual_ms + margin_ms)
