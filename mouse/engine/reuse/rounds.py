"""Runs the chosen tests, and again with more of them if the state that they share calls for it."""

import asyncio
from collections.abc import Callable, Container
from dataclasses import replace

from mouse.engine.reuse.observed_run import Execute, ObservedRun
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.impact.precise import Choice
from mouse.model.jobs import Job, RecordMode
from mouse.model.outcomes import RunResult
from mouse.model.recording import Log, function_of
from mouse.project.threads import in_thread

_MOST_ROUNDS = 3


async def run_chosen(
    runtime: SuiteRuntime,
    choice: Choice,
    job: Job,
    execute: Execute,
    *,
    mode: RecordMode,
    existing: Container[str],
    on_stop: Callable[[ObservedRun], None] = lambda observed: None,
) -> tuple[RunResult, Log] | None:
    """Of the last round. None if that was not enough, or cannot be relied on."""

    async def observe(job: Job) -> tuple[RunResult, Log]:
        observed = ObservedRun(runtime, mode)
        try:
            result = await observed.run(job, execute)
        except asyncio.CancelledError:
            if not job.old_sources:
                on_stop(observed)
            raise
        return result, await observed.log()

    for _ in range(_MOST_ROUNDS):
        if not (files := tuple(sorted(file for file in choice.files if file in existing))):
            return RunResult(complete=True), Log()
        narrowed, control = replace(job, files=files, reused=choice.reused), None
        result, log = await observe(narrowed)
        is_whole = _is_whole(result, log)
        if is_whole and await in_thread(choice.needs_a_control, log):
            _, control = await observe(_control_for(narrowed, result, choice))
        is_wider = await in_thread(choice.widen, log, control)
        if choice.everything or choice.is_too_large or not is_whole:
            return None
        if not is_wider:
            return result, log
    return None


def _control_for(job: Job, result: RunResult, choice: Choice) -> Job:
    return replace(
        job,
        old_sources=choice.old_sources,
        seed=result.seed,
        hash_seed=result.hash_seed,
        artifacts=None,
    )


def _is_whole(result: RunResult, log: Log) -> bool:
    """Whether one process ran and described all of it."""
    ran = {function_of(each.key) for each in result.outcomes if "::" in each.key}
    has_ended = any(o.error_info and o.error_info.ending != "raised" for o in result.outcomes)
    is_clean = result.complete and not (result.errors or result.stopped_early or has_ended)
    return is_clean and not log.refusal and ran <= log.segments.keys()
