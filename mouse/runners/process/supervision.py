"""Gets an outcome for every test of a job, starting the runner again after each crash."""

import asyncio
import secrets
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from mouse.model.jobs import Job
from mouse.model.outcomes import (
    SESSION,
    WHOLE_COMMAND,
    ErrorInfo,
    Outcome,
    RunResult,
    Target,
    Usage,
)
from mouse.model.report import RunError
from mouse.runners.process.attempt import Attempt
from mouse.runners.process.group import Group, Message
from mouse.runners.process.transcript import without_colour
from mouse.runners.protocol import Listener, RunnerContext
from mouse.runners.secret_keys import askable_job

Launch = Callable[[Job], Awaitable[tuple[Group, Message]]]

_LAST_LINES = 10
_LOST_THE_LINK = 86  # a probe's exit code


class RefusedError(Exception):
    """The process would not take the job, and ran no test."""


async def supervise(
    launch: Launch,
    job: Job,
    listener: Listener,
    context: RunnerContext,
    *,
    command: str | None,
    orderly_exits: tuple[int, ...] = (0,),
) -> RunResult:
    """`orderly_exits` are the runner's codes for "passed" and "no tests".

    Any other exit that no test explains is a failure of `command`, or an error without one.
    """
    stop_file = context.scratch / f"stop-{secrets.token_hex(6)}"
    job, named = replace(job, stop_file=stop_file), command and context.mask(command)
    try:
        return await _supervise(launch, job, listener, context.mask, named, orderly_exits)
    finally:
        with suppress(OSError):
            stop_file.unlink()


async def _supervise(
    launch: Launch,
    job: Job,
    listener: Listener,
    mask: Callable[[str], str],
    command: str | None,
    orderly_exits: tuple[int, ...],
) -> RunResult:
    loop = asyncio.get_running_loop()
    started = loop.time()
    deadline = None if job.timeout_s is None else started + job.timeout_s
    result = RunResult()
    outcomes: dict[str, Outcome] = {}
    retreat: Message = {}
    forgives_a_kill = True
    death: tuple[str, Attempt] | None = None  # of an earlier process, which the last cannot know of
    while True:
        child, request = await launch(askable_job(job))
        attempt = Attempt(child, job, listener, mask)
        await attempt.follow(request | retreat, deadline)
        if attempt.refusal is not None:
            raise RefusedError(attempt.refusal.get("reason", ""))
        was_killed = attempt.exit_code == -signal.SIGKILL and attempt.timed_out_after_s is None
        if was_killed and forgives_a_kill and not attempt.running:
            # Triage tries a killed test again, but nothing else would clear this.
            forgives_a_kill = False
            result.warnings.append("The runner was killed by signal 9, and was started again.")
            continue
        if job.artifacts:
            result.output += attempt.output()
        casualties = _casualties(attempt)
        for outcome in casualties:
            if outcome.test_id not in attempt.failing:
                listener.failed(outcome)
            listener.finished(outcome)
        new = [outcome for outcome in attempt.outcomes + casualties if outcome.key not in outcomes]
        outcomes |= {outcome.key: outcome for outcome in new}
        _note_observations(result, attempt, new)
        result.exit_code, result.seed = attempt.exit_code, attempt.seed or result.seed
        result.warnings += attempt.warnings
        result.passes_without_tests |= attempt.passes_without_tests
        result.omissions = list(dict.fromkeys(result.omissions + attempt.omissions))
        result.stopped_early, result.failures_ignored = (
            attempt.stopped_early,
            attempt.failures_ignored,
        )

        failure = attempt.command_failure
        finished_all = attempt.expected is not None and attempt.tests_finished >= attempt.expected
        if attempt.timed_out_after_s is not None:
            _fail(result, attempt, "timeout", f"stopped after {attempt.timed_out_after_s:g} s")
        elif finished_all and attempt.done:
            result.complete = True
            is_explained = failure or attempt.errors or _any_failed(outcomes)
            if attempt.exit_code not in orderly_exits and not is_explained:
                failure = f"no test failed, but {_ending(attempt)}"
                command = None if attempt.has_own_errors else command
        elif failure and not casualties:
            result.stopped_early = True
        elif new and (casualties or attempt.tests_finished):
            has_died = not (attempt.done or child.explains_its_exit)
            if has_died and attempt.exit_code not in (None, *orderly_exits):
                death = f"{_ending(attempt)} outside any test", attempt
            job = remainder(replace(job, seed=result.seed or job.seed), new)
            continue
        elif not (attempt.saw_everything or retreat):
            retreat = {"serial": True}  # a worker died while loading, and cannot say on which file
            continue
        elif not (attempt.done and (attempt.errors or _any_failed(outcomes))):
            _fail(result, attempt, "crash", f"{_ending(attempt)} before it ran the tests")
        culprit = attempt
        if death and not _any_failed(outcomes):
            failure, culprit = death
        if failure and command:
            outcome = outcomes[WHOLE_COMMAND] = _command_failure(command, failure, culprit)
            listener.failed(outcome)
            listener.finished(outcome)
        elif failure:
            _fail(result, culprit, "crash", failure)
        if attempt.errors:
            result.errors[:0], result.raw_output = attempt.errors, attempt.output()
        result.outcomes = list(outcomes.values())
        result.duration_ms = (loop.time() - started) * 1000
        return result


def remainder(job: Job, finished: list[Outcome]) -> Job:
    """The job without what has an outcome."""
    tests = {name for outcome in finished for name in outcome.target}
    # A file that ended its process while loading must not be loaded again.
    files = {
        o.file
        for o in finished
        if o.key == o.file and o.error_info and o.error_info.ending != "raised"
    }
    return replace(job, skip_tests=job.skip_tests | tests, skip_files=job.skip_files | files)


def _any_failed(outcomes: dict[str, Outcome]) -> bool:
    return any(outcome.failed for outcome in outcomes.values())


def _command_failure(command: str, message: str, attempt: Attempt) -> Outcome:
    lines = list(map(without_colour, attempt.output().splitlines()))
    last_lines = list(filter(str.strip, lines))[-_LAST_LINES:]
    error_info = ErrorInfo(message="\n".join([message, *last_lines]), output="\n".join(lines))
    return Outcome(
        test_id=command, key=WHOLE_COMMAND, file="", name=command, failed=1, error_info=error_info
    )


def _casualties(attempt: Attempt) -> list[Outcome]:
    """The tests, or the file, that the process was busy with when it ended."""
    busy: list[Target] = list((attempt.running or attempt.loading).values())
    if not busy:
        return []
    where = attempt.interruption or ErrorInfo(message="")
    culprit = "the test" if attempt.running else "loading the file"
    ending: Literal["timed_out", "crashed"] = "crashed"
    if attempt.timed_out_after_s is not None:
        ending, message = "timed_out", f"hung: still running after {attempt.timed_out_after_s:g} s"
    elif where.message:
        message = f"{culprit} ended the run: {where.message}"
    else:
        message = f"{culprit} ended its process: {_ending(attempt)}"
    error_info = ErrorInfo(
        message=message,
        stack_trace=where.stack_trace,
        line=where.line,
        frames=where.frames,
        output=attempt.output(),
        ending=ending,
        phase="call" if attempt.running else "collect",
    )
    return [
        attempt.failing.get(test.test_id)
        or Outcome(
            test_id=test.test_id,
            key=test.key,
            file=test.file,
            name=test.test_id.rpartition("::")[2],
            failed=1,
            error_info=error_info,
        )
        for test in busy
    ]


def _note_observations(result: RunResult, attempt: Attempt, outcomes: list[Outcome]) -> None:
    if attempt.observations:
        result.observations.add(attempt.observations)
    if not (attempt.observations and attempt.saw_everything):
        # What these files used died with the process, so they may depend on anything.
        usage = result.observations.usage
        for file in {outcome.file for outcome in outcomes} - {SESSION}:
            usage[file] = usage.get(file, Usage()) | Usage(spawns=True)


def _ending(attempt: Attempt) -> str:
    code = attempt.exit_code
    if code is None:
        return "the runner died"
    if code < 0:
        return f"the runner was killed by signal {-code} ({signal.strsignal(-code)})"
    if code == _LOST_THE_LINK:
        return f"the runner exited with code {code}, as when its descriptor to Mouse is closed"
    return f"the runner exited with code {code}"


def _fail(
    result: RunResult, attempt: Attempt, kind: Literal["timeout", "crash"], message: str
) -> None:
    result.raw_output = attempt.output()
    lines = [line.strip() for line in result.raw_output.splitlines() if line.strip()]
    telling = [line for line in lines if "error" in line.lower()] or lines
    if kind == "timeout":
        message = f"the suite was {message}; fix what hangs, or raise its `timeout`"
    elif telling:
        message = f"{message}: {telling[-1][:300]}"
    context = ", ".join(attempt.running) if kind == "timeout" else "\n".join(lines[-20:])
    result.errors.append(RunError(type=kind, message=message, context=context))
