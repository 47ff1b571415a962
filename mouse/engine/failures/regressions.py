"""Keeps a lucky pass from clearing a failure that came with an edit."""

from dataclasses import replace

from mouse.engine.failures.context import FailureContext
from mouse.engine.failures.findings import Findings
from mouse.engine.failures.reruns import Rerunner
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.history import Seeds
from mouse.model.outcomes import Outcome, RunResult
from mouse.model.records import Finding, Record
from mouse.model.report import FlakyCandidate
from mouse.present.phrases import counted
from mouse.triage.case import Case
from mouse.triage.repeats import BUDGET_MS, GLIMPSE_BUDGET_MS, RERUNS, Streak, extend


def failing_seeds(runtime: SuiteRuntime, context: FailureContext) -> Seeds:
    """A run keeps the seeds of a new failure, so that a pass shows the failure to be fixed."""
    for record in runtime.store.failing:
        if (finding := record.finding) and finding.is_regression:
            # With other settings the runner may no longer shuffle, or take a seed at all.
            is_valid = finding.seeds.random is None or context.has_same_settings(finding.revision)
            return finding.seeds if is_valid else finding.seeds._replace(random=None)
    likely = (r.finding for r in runtime.provisional.values() if r.finding and r.is_blocking)
    return next((finding.seeds for finding in likely if finding.failure.is_new), Seeds())


async def still_failing(
    rerunner: Rerunner, findings: Findings, result: RunResult, *, may_rerun: bool
) -> dict[str, Record]:
    """Records, by key, to stand in place of passes that prove too little."""
    job, context = rerunner.job, findings.context
    passed = {o.key: o for o in result.outcomes if o.passed and not o.failed}
    is_partial = bool(job.tests or job.filter)
    last_known: dict[str, Finding] = {}
    streaks = []
    held = {}
    for record in rerunner.runtime.store.failing:
        outcome = passed.get(record.key)
        finding = outcome and context.regression(outcome)
        if not (outcome and finding):
            continue
        is_comparable = finding.fails_alone or not is_partial
        if is_comparable and (may_rerun or finding.is_intermittent):
            seeds = Seeds(*outcome.seeds or (result.seed, result.hash_seed))
            passes = finding.passes + (seeds == finding.seeds)
            last_known[record.key] = finding
            streaks.append(Streak(key=record.key, seeds=finding.seeds, passes=passes))
        elif finding.is_intermittent:
            held[record.key] = record
    glimpses = _glimpses(rerunner.runtime, findings, passed) if may_rerun else []
    for each, budget_ms in ((streaks, BUDGET_MS), (glimpses, GLIMPSE_BUDGET_MS)):
        if may_rerun:
            await rerunner.perform(
                extend(each, duration_ms=result.duration_ms, budget_ms=budget_ms), context
            )
    for streak in (*streaks, *glimpses):
        key, failure = streak.key, streak.failure
        if failure and failure.error_info:
            case = Case(failure, failure.error_info, seeds=streak.seeds)
            proof = "it passed, and then failed again with nothing changed"
            held[key] = findings.record(
                failure, findings.recurred(case, proof, like=last_known.get(key))
            )
        elif streak.is_open and key in last_known:
            finding = _after_passes(last_known[key], streak.passes, findings.revision)
            held[key] = replace(rerunner.runtime.store.records[key], finding=finding)
    return held


def _glimpses(
    runtime: SuiteRuntime, findings: Findings, passed: dict[str, Outcome]
) -> list[Streak]:
    """New failures of the likely run. Most are its own artefacts, so only a second one counts."""
    failing = {record.key for record in runtime.store.failing}
    return [
        Streak(key=key, seeds=record.finding.seeds, passes=1)
        for key, record in runtime.provisional.items()
        if record.is_blocking
        and record.finding
        and record.finding.failure.category != "timeout"
        and key in passed
        and key not in failing
        and findings.context.past(passed[key]).is_new
    ]


def _after_passes(finding: Finding, passes: int, revision: int) -> Finding:
    failure = finding.failure
    reason = (
        "It has been intermittent since this change: it has passed"
        f" {counted(passes, 'time')} in a row since it last failed, and {RERUNS} clear it."
    )
    changes = {
        "classification": "flaky_candidate",
        "classification_reason": reason,
        "suggestion": "Fix what varies; `mouse run --only-failed` tries it again.",
    }
    flaky = FlakyCandidate(
        test_id=failure.test_id,
        test_name=failure.test_name,
        file=failure.file,
        pattern=finding.flaky.pattern if finding.flaky else "intermittent",
        evidence=reason,
    )
    return finding.model_copy(
        update={
            "failure": failure.model_copy(update=changes),
            "flaky": flaky,
            "is_intermittent": True,
            "passes": passes,
            "revision": revision,
        }
    )
