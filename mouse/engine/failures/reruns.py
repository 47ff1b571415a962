"""Runs the experiments that triage asks for."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from mouse.engine.executor.protocol import Executor
from mouse.engine.executor.sharding import run_split
from mouse.engine.failures.context import FailureContext
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import RunResult, Target
from mouse.runners.protocol import Listener
from mouse.triage.case import Experiment, Found, Inquiry, Trial


@dataclass(frozen=True, kw_only=True)
class Rerunner:
    """Repeats one run, or parts of it, in fresh processes."""

    executor: Executor
    runtime: SuiteRuntime
    job: Job
    listener: Listener
    backoff_s: Sequence[float] = ()  # before each retry; the last goes for all later ones
    was_split: bool = False  # between workers
    hosts: Mapping[str, str] = field(default_factory=dict)  # of a cluster, by the key of a test
    repeats: list[RunResult] = field(default_factory=list)  # of the whole job
    polluters: list[Target] = field(default_factory=list)  # found so far, the latest first

    async def perform(
        self, inquiry: Inquiry[Found], context: FailureContext | None = None
    ) -> Found:
        """`context` is given if the inquiry asks questions of it."""
        try:
            experiment = next(inquiry)
            while True:
                trial = await self._try(experiment)
                if context:
                    await context.load(trial.outcomes.values())
                experiment = inquiry.send(trial)
        except StopIteration as ending:
            found: Found = ending.value
            return found

    async def _try(self, experiment: Experiment) -> Trial:
        if experiment.backoff:
            await back_off(self.backoff_s, experiment.backoff)
        job = replace(
            with_more_time(self.job, experiment.time_factor),
            seed=experiment.seeds.random,
            hash_seed=experiment.seeds.hash,
            serial=experiment.serial,
        )
        if experiment.tests:
            host = None if experiment.is_local else self.hosts.get(experiment.tests[-1].key)
            job = replace(
                job, files=self._files(experiment), tests=tuple(experiment.tests), host=host
            )
            result = await self.executor.run(job, self.listener)
        else:
            split = partial(run_split, self.executor, self.runtime)
            result = await (split if self.was_split else self.executor.run)(job, self.listener)
            self.repeats.append(result)
        outcomes = {outcome.key: outcome for outcome in result.outcomes}
        return Trial(outcomes, result.duration_ms, self._is_late(result))

    def _files(self, experiment: Experiment) -> tuple[str, ...] | None:
        if experiment.files == "same":
            return self.job.files
        if experiment.files == "own":
            return job_for(experiment.tests).files
        return tuple(experiment.files)

    def _is_late(self, result: RunResult) -> bool:
        limit_s, limits = self.job.timeout_s, self.job.hang_limits
        if limits:
            return any(each.duration_ms > limits.of(each.key) * 1000 for each in result.outcomes)
        return limit_s is not None and result.duration_ms > limit_s * 1000


async def back_off(backoff_s: Sequence[float], retry: int) -> None:
    if backoff_s:
        await asyncio.sleep(backoff_s[min(retry, len(backoff_s)) - 1])


def with_more_time(job: Job, factor: float) -> Job:
    return replace(
        job,
        hang_limits=job.hang_limits and job.hang_limits.times(factor),
        timeout_s=job.timeout_s and job.timeout_s * factor,
        stall_s=job.stall_s and job.stall_s * factor,
    )
