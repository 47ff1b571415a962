"""Keeps a lucky pass from clearing a failure that came with an edit."""

from dataclasses import replace

from mouse.engine.failures.context import Evidence
from mouse.engine.failures.findings import Findings
from mouse.engine.failures.reruns import Laboratory
from mouse.engine.workspace.suite import Bench
from mouse.model.history import Seeds
from mouse.model.outcomes import Outcome, RunResult
from mouse.model.records import Finding, Record
from mouse.model.report import FlakyCandidate
from mouse.present.phrases import counted
from mouse.triage.case import Case
from mouse.triage.repeats import BUDGET_MS, GLIMPSE_BUDGET_MS, RERUNS, Streak, extend


def failing_seeds(bench: Bench, evidence: Evidence) -> Seeds:
    """A run keeps the seeds of a new failure, so that a pass shows the failure to be fixed."""
    for record in bench.account.failing:
        if (finding := record.finding) and finding.is_regression:
            # With other settings the runner may no longer shuffle, or take a seed at all.
            is_valid = finding.seeds.random is None or evidence.has_same_settings(finding.tick)
            return finding.seeds if is_valid else finding.seeds._replace(random=None)
    likely = (r.finding for r in bench.provisional.values() if r.finding and r.is_blocking)
    return next((finding.seeds for finding in likely if finding.failure.is_new), Seeds())


async def still_failing(
    laboratory: Laboratory, findings: Findings, result: RunResult, *, may_rerun: bool
) -> dict[str, Record]:
    """Records, by key, to stand in place of passes that prove too little."""
    job, evidence = laboratory.job, findings.evidence
    passed = {o.key: o for o in result.outcomes if o.passed and not o.failed}
    is_partial = bool(job.tests or job.filter)
    standing: dict[str, Finding] = {}
    streaks = []
    held = {}
    for record in laboratory.bench.account.failing:
        outcome = passed.get(record.key)
        finding = outcome and evidence.regression(outcome)
        if not (outcome and finding):
            continue
        is_comparable = finding.fails_alone or not is_partial
        if is_comparable and (may_rerun or finding.is_intermittent):
            seeds = Seeds(*outcome.seeds or (result.seed, result.hash_seed))
            passes = finding.passes + (seeds == finding.seeds)
            standing[record.key] = finding
            streaks.append(Streak(key=record.key, seeds=finding.seeds, passes=passes))
        elif finding.is_intermittent:
            held[record.key] = record
    glimpses = _glimpses(laboratory.bench, findings, passed) if may_rerun else []
    for each, budget_ms in ((streaks, BUDGET_MS), (glimpses, GLIMPSE_BUDGET_MS)):
        if may_rerun:
            await laboratory.conduct(
                extend(each, duration_ms=result.duration_ms, budget_ms=budget_ms)
            )
    for streak in (*streaks, *glimpses):
        key, failure = streak.key, streak.failure
        if failure and failure.fault:
            case = Case(failure, failure.fault, seeds=streak.seeds)
            proof = "it passed, and then failed again with nothing changed"
            held[key] = findings.record(
                failure, findings.recurred(case, proof, like=standing.get(key))
            )
        elif streak.is_open and key in standing:
            finding = _after_passes(standing[key], streak.passes, findings.tick)
            held[key] = replace(laboratory.bench.account.records[key], finding=finding)
    return held


def _glimpses(bench: Bench, findings: Findings, passed: dict[str, Outcome]) -> list[Streak]:
    """New failures of the likely run. Most are its own artefacts, so only a second one counts."""
    failing = {record.key for record in bench.account.failing}
    return [
        Streak(key=key, seeds=record.finding.seeds, passes=1)
        for key, record in bench.provisional.items()
        if record.is_blocking
        and record.finding
        and record.finding.failure.category != "timeout"
        and key in passed
        and key not in failing
        and findings.evidence.past(passed[key]).is_new
    ]


def _after_passes(finding: Finding, passes: int, tick: int) -> Finding:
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
            "tick": tick,
        }
    )
