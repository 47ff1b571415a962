"""Runs the experiments that triage asks for."""

from dataclasses import replace

from mouse.engine.bench import Bench
from mouse.engine.findings import Findings
from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import RunResult
from mouse.model.records import Finding
from mouse.model.report import RetryResult
from mouse.runners.protocol import Listener
from mouse.triage.case import Case, Experiment, Trial, Verdict
from mouse.triage.inquiry import Circumstances, investigate


async def triage(
    bench: Bench, findings: Findings, job: Job, result: RunResult, listener: Listener, retries: int
) -> dict[str, Finding]:
    """A finding, by key, for each test that failed, even if the project's own retry hid that."""
    cases = [Case(outcome, outcome.fault) for outcome in result.outcomes if outcome.fault]
    facts = Circumstances(
        order=[outcome.target for outcome in result.outcomes],
        duration_ms=result.duration_ms,
        retries=retries,
        is_own_module=findings.is_own_module,
    )
    inquiry = investigate(cases, facts)
    experiment = next(inquiry, None)
    while experiment:
        rerun = await bench.runner.run(_job_of(experiment, job, result.seed), listener)
        trial = Trial({outcome.key: outcome for outcome in rerun.outcomes}, rerun.duration_ms)
        try:
            experiment = inquiry.send(trial)
        except StopIteration:
            break
    for outcome in result.outcomes:
        if outcome.hidden_fault and not outcome.fault:
            retry = RetryResult(attempt=1, result="pass", experiment="runner")
            cases.append(Case(outcome, outcome.hidden_fault, [retry], _HIDDEN))
    return {case.outcome.key: findings.of(case) for case in cases}


_HIDDEN = Verdict(
    classification="flaky_candidate",
    reason="It failed, and then passed in the project's own retry.",
    confidence=0.9,
    suggestion="Look for what varies between attempts.",
    pattern="intermittent",
    tolerated=True,
)


def with_more_time(job: Job, factor: float) -> Job:
    return replace(
        job,
        timeout_s=job.timeout_s and job.timeout_s * factor,
        stall_s=job.stall_s and job.stall_s * factor,
    )


def _job_of(experiment: Experiment, first: Job, seed: int | None) -> Job:
    return replace(
        with_more_time(first, experiment.time_factor),
        files=first.files if experiment.same_files else job_for(experiment.tests).files,
        tests=tuple(experiment.tests),
        seed=seed if experiment.same_seed else None,
    )
