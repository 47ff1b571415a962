"""Runs the experiments that triage asks for."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mouse.engine.bench import Bench
from mouse.engine.findings import Findings
from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import WHOLE_COMMAND, RunResult
from mouse.model.records import Finding
from mouse.runners.protocol import Listener
from mouse.triage.case import Attempt, Case, Experiment, Found, Inquiry, Trial
from mouse.triage.inquiry import Circumstances, investigate
from mouse.triage.judgement import hidden_by_retry


@dataclass(frozen=True, kw_only=True)
class Laboratory:
    """Repeats parts of one run in fresh processes."""

    bench: Bench
    job: Job
    seed: int | None
    listener: Listener
    backoff_s: Sequence[float] = ()  # before each retry; the last goes for all later ones

    async def conduct(self, inquiry: Inquiry[Found]) -> Found:
        try:
            experiment = next(inquiry)
            while True:
                experiment = inquiry.send(await self._try(experiment))
        except StopIteration as ending:
            found: Found = ending.value
            return found

    async def _try(self, experiment: Experiment) -> Trial:
        if experiment.backoff:
            await back_off(self.backoff_s, experiment.backoff)
        if experiment.files == "same":
            files = self.job.files
        elif experiment.files == "own":
            files = job_for(experiment.tests).files
        else:
            files = tuple(experiment.files)
        job = replace(
            with_more_time(self.job, experiment.time_factor),
            files=files,
            tests=tuple(experiment.tests),
            seed=self.seed if experiment.same_seed else None,
        )
        result = await self.bench.runner.run(job, self.listener)
        outcomes = {outcome.key: outcome for outcome in result.outcomes}
        return Trial(outcomes, result.duration_ms, self._is_late(result))

    def _is_late(self, result: RunResult) -> bool:
        limit_s, hang_limit_s = self.job.timeout_s, self.job.hang_limit_s
        if hang_limit_s:
            return any(each.duration_ms > hang_limit_s(each.key) * 1000 for each in result.outcomes)
        return limit_s is not None and result.duration_ms > limit_s * 1000


async def triage(
    laboratory: Laboratory, findings: Findings, result: RunResult, *, retries: int, afresh: bool
) -> dict[str, Finding]:
    """A finding, by key, for each test that failed, even if the project's own retry hid that.

    Unless `afresh`, a failure that nothing has changed for keeps the class that it has.
    """
    evidence = findings.evidence
    evidence.order = [outcome.key for outcome in result.outcomes]
    found: dict[str, Finding] = {}
    cases = []
    for outcome in result.outcomes:
        if outcome.fault:
            case = Case(outcome, outcome.fault)
            if outcome.key == WHOLE_COMMAND and not laboratory.bench.kind.runs_whole:
                found[outcome.key] = findings.of(case)  # there is no test to run again
            elif not afresh and (standing := findings.unchanged(case)):
                found[outcome.key] = standing
            else:
                cases.append(case)
        elif outcome.hidden_fault:
            case = Case(outcome, outcome.hidden_fault, [Attempt("runner", outcome)])
            case.verdict = hidden_by_retry(case, evidence)
            found[outcome.key] = findings.of(case)
    facts = Circumstances(
        outcomes=result.outcomes,
        duration_ms=result.duration_ms,
        retries=retries,
        seed=result.seed,
        witness=evidence,
        runs_whole=laboratory.bench.kind.runs_whole,
    )
    await laboratory.conduct(investigate(cases, facts))
    return found | {case.outcome.key: findings.of(case) for case in cases}


async def back_off(backoff_s: Sequence[float], retry: int) -> None:
    if backoff_s:
        await asyncio.sleep(backoff_s[min(retry, len(backoff_s)) - 1])


def with_more_time(job: Job, factor: float) -> Job:
    limit_s = job.hang_limit_s
    return replace(
        job,
        hang_limit_s=(lambda key: limit_s(key) * factor) if limit_s else None,
        timeout_s=job.timeout_s and job.timeout_s * factor,
        stall_s=job.stall_s and job.stall_s * factor,
    )
