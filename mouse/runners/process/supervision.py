"""Gets an outcome for every test of a job, starting the runner again after each crash."""

import asyncio
import secrets
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from mouse.model.jobs import Job
from mouse.model.outcomes import SESSION, WHOLE_COMMAND, Outcome, RunResult, Usage
from mouse.runners.process.attempt import Attempt
from mouse.runners.process.endings import command_failure, ending_of, run_error, unfinished_of
from mouse.runners.process.group import Group, Message
from mouse.runners.process.progress import Progress
from mouse.runners.protocol import Listener, RunnerContext
from mouse.runners.secret_keys import askable_job

Launch = Callable[[Job], Awaitable[tuple[Group, Message]]]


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
        return await _Supervisor(job, listener, context.mask, named, orderly_exits).run(launch)
    finally:
        with suppress(OSError):
            stop_file.unlink()


class _Failure(NamedTuple):
    """One that no test explains."""

    reason: str
    attempt: Attempt


class _Supervisor:
    def __init__(
        self,
        job: Job,
        listener: Listener,
        mask: Callable[[str], str],
        command: str | None,
        orderly_exits: tuple[int, ...],
    ) -> None:
        self._job = job  # what is left of it
        self._listener = listener
        self._mask = mask
        self._command = command
        self._orderly_exits = orderly_exits
        self._result = RunResult()
        self._outcomes: dict[str, Outcome] = {}
        self._overrides: Message = {}  # of the request
        self._has_retried_a_kill = False
        self._earlier_death: _Failure | None = None  # which the last process cannot know of

    async def run(self, launch: Launch) -> RunResult:
        loop = asyncio.get_running_loop()
        started = loop.time()
        deadline = None if self._job.timeout_s is None else started + self._job.timeout_s
        while True:
            child, request = await launch(askable_job(self._job))
            attempt = Attempt(child, self._job, self._listener, self._mask)
            try:
                await attempt.follow(request | self._overrides, deadline)
            except asyncio.CancelledError:
                self._report_stop(attempt.progress)
                raise
            if attempt.progress.refusal is not None:
                raise RefusedError(attempt.progress.refusal)
            if not self._retry_a_kill(attempt) and self._is_the_last(attempt):
                break
        if errors := attempt.progress.errors:
            self._result.errors[:0], self._result.raw_output = errors, attempt.output()
        self._result.outcomes = list(self._outcomes.values())
        self._result.duration_ms = (loop.time() - started) * 1000
        return self._result

    def _report_stop(self, progress: Progress) -> None:
        is_busy = progress.is_interrupted or progress.running or progress.failing
        has_errors = progress.errors or progress.unreadable or progress.command_failure
        is_orderly = progress.done and not (is_busy or has_errors or self._outcomes)
        if is_orderly and progress.observations and progress.saw_everything:
            result = RunResult(outcomes=progress.outcomes, observations=progress.observations)
            self._listener.stopped(result)

    def _retry_a_kill(self, attempt: Attempt) -> bool:
        """Triage tries a killed test again, but nothing else would clear a kill between tests."""
        was_killed = attempt.exit_code == -signal.SIGKILL and attempt.timed_out_after_s is None
        if not was_killed or self._has_retried_a_kill or attempt.progress.running:
            return False
        self._has_retried_a_kill = True
        self._result.warnings.append("The runner was killed by signal 9, and was started again.")
        return True

    def _is_the_last(self, attempt: Attempt) -> bool:
        """Records it, and then either concludes the result or prepares the next attempt."""
        progress, unfinished = attempt.progress, unfinished_of(attempt)
        new = self._record(attempt, unfinished)
        if attempt.timed_out_after_s is not None:
            self._add_error(attempt, "timeout", f"stopped after {attempt.timed_out_after_s:g} s")
        elif progress.has_run_all:
            self._result.complete = True
        elif progress.command_failure and not unfinished:
            self._result.stopped_early = True
        elif new and (unfinished or progress.tests_finished):
            self._continue_after(attempt, new)
            return False
        elif not (progress.saw_everything or self._overrides):
            # A worker died while loading, and cannot say on which file.
            self._overrides = {"serial": True}
            return False
        elif not (progress.unreadable or (progress.done and self._is_explained(progress))):
            self._add_error(attempt, "crash", f"{ending_of(attempt)} before it ran the tests")
        self._report_other_failure(attempt)
        return True

    def _record(self, attempt: Attempt, unfinished: list[Outcome]) -> list[Outcome]:
        """Returns the outcomes that are new."""
        progress, result = attempt.progress, self._result
        for outcome in unfinished:
            if outcome.test_id not in progress.failing:
                self._listener.failed(outcome)
            self._listener.finished(outcome)
        new = [each for each in progress.outcomes + unfinished if each.key not in self._outcomes]
        self._outcomes |= {outcome.key: outcome for outcome in new}
        _note_observations(result, progress, new)
        if self._job.artifacts:
            result.output += attempt.output()
        if progress.unreadable and not result.errors:  # no later attempt makes up for it
            result.errors, result.raw_output = [progress.unreadable], attempt.output()
        result.exit_code, result.seed = attempt.exit_code, progress.seed or result.seed
        result.warnings += progress.warnings
        result.passes_without_tests |= progress.passes_without_tests
        result.omissions = list(dict.fromkeys(result.omissions + progress.omissions))
        result.stopped_early = progress.stopped_early
        result.failures_ignored = progress.failures_ignored
        return new

    def _continue_after(self, attempt: Attempt, finished: list[Outcome]) -> None:
        has_died = not (attempt.progress.done or attempt.child.explains_its_exit)
        if has_died and attempt.exit_code not in (None, *self._orderly_exits):
            self._earlier_death = _Failure(f"{ending_of(attempt)} outside any test", attempt)
        job = replace(self._job, seed=self._result.seed or self._job.seed)
        self._job = remainder(job, finished)

    def _report_other_failure(self, last: Attempt) -> None:
        """As the command's failure, or as an error if there is no command to blame."""
        progress = last.progress
        failure = _Failure(progress.command_failure, last) if progress.command_failure else None
        is_disorderly = self._result.complete and last.exit_code not in self._orderly_exits
        is_unexplained = is_disorderly and not (failure or self._is_explained(progress))
        if self._earlier_death and not self._any_failed():
            failure = self._earlier_death
        elif is_unexplained:
            failure = _Failure(f"no test failed, but {ending_of(last)}", last)
        if failure is None:
            return
        if self._command and not (is_unexplained and progress.has_own_errors):
            outcome = command_failure(self._command, failure.reason, failure.attempt)
            self._outcomes[WHOLE_COMMAND] = outcome
            self._listener.failed(outcome)
            self._listener.finished(outcome)
        else:
            self._add_error(failure.attempt, "crash", failure.reason)

    def _add_error(self, attempt: Attempt, kind: Literal["timeout", "crash"], message: str) -> None:
        self._result.raw_output = attempt.output()
        self._result.errors.append(run_error(attempt, kind, message))

    def _is_explained(self, progress: Progress) -> bool:
        return bool(progress.errors or progress.unreadable) or self._any_failed()

    def _any_failed(self) -> bool:
        return any(outcome.failed for outcome in self._outcomes.values())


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


def _note_observations(result: RunResult, progress: Progress, outcomes: list[Outcome]) -> None:
    if progress.observations:
        result.observations.add(progress.observations)
    if not (progress.observations and progress.saw_everything):
        # What these files used died with the process, so they may depend on anything.
        usage = result.observations.usage
        for file in {outcome.file for outcome in outcomes} - {SESSION}:
            usage[file] = usage.get(file, Usage()) | Usage(spawns=True)
