"""One result from the runners that a command started, and from its own exit."""

from dataclasses import replace

from mouse.model.jobs import Job
from mouse.model.outcomes import WHOLE_COMMAND, Observations, Outcome, RunResult
from mouse.runners.protocol import Listener


def has_failed(result: RunResult) -> bool:
    return exit_code_of(result) != 0


def exit_code_of(result: RunResult) -> int:
    """What the runner would have exited with, had Mouse not started it again after a crash."""
    if code := result.exit_code:
        return code if code > 0 else 128 - code
    is_red = any(outcome.failed for outcome in result.outcomes) and not result.failures_ignored
    return int(is_red or bool(result.errors))


def merged(results: list[RunResult]) -> RunResult:
    """A test that several runners ran has failed if it failed in any, and counts in each."""
    if len(results) == 1:
        return results[0]
    outcomes: dict[str, Outcome] = {}
    observations = Observations()
    for result in results:
        observations.add(result.observations)
        for outcome in result.outcomes:
            known = outcomes.get(outcome.key)
            outcomes[outcome.key] = _both(known, outcome) if known else outcome
    lists = [result.observations.patterns for result in results]
    observations.patterns = [
        pattern
        for pattern in dict.fromkeys(pattern for each in lists for pattern in each)
        if not pattern.startswith("!") or all(pattern in each for each in lists)
    ]
    red = [result for result in results if any(outcome.failed for outcome in result.outcomes)]
    return RunResult(
        outcomes=list(outcomes.values()),
        complete=all(result.complete for result in results),
        exit_code=next(filter(None, (result.exit_code for result in results)), 0),
        duration_ms=sum(result.duration_ms for result in results),
        errors=[error for result in results for error in result.errors],
        warnings=list(dict.fromkeys(text for result in results for text in result.warnings)),
        raw_output="".join(result.raw_output for result in results),
        output="".join(result.output for result in results),
        observations=observations,
        seed=next(filter(None, (result.seed for result in results)), None),
        omissions=list(dict.fromkeys(each for result in results for each in result.omissions)),
        stopped_early=any(result.stopped_early for result in results),
        passes_without_tests=bool(results) and all(each.passes_without_tests for each in results),
        failures_ignored=bool(red) and all(result.failures_ignored for result in red),
    )


def _both(first: Outcome, second: Outcome) -> Outcome:
    tallies = {
        "passed": first.passed + second.passed,
        "failed": first.failed + second.failed,
        "skipped": first.skipped + second.skipped,
    }
    return max(first, second, key=lambda each: (each.failed, each.passed)).model_copy(
        update=tallies
    )


def concluded(tests: list[RunResult], command: RunResult, *, has_more: bool) -> RunResult:
    """`has_more` says that a failure may have kept some of the command from running."""
    result = merged(tests)
    failed = [outcome for outcome in command.outcomes if outcome.key == WHOLE_COMMAND]
    has_timed_out = any(error.type == "timeout" for error in result.errors)
    result.outcomes = [
        o for o in result.outcomes if not (failed and o.key == WHOLE_COMMAND)
    ] + failed
    result.warnings += command.warnings
    result.errors += [] if has_timed_out else command.errors
    result.raw_output = result.raw_output or command.raw_output
    result.output += command.output
    result.exit_code, result.duration_ms = command.exit_code, command.duration_ms
    result.complete &= command.complete
    if command.exit_code != 0:
        result.failures_ignored = False
        result.stopped_early |= has_more
        result.complete &= not (failed and has_more)
    elif any(map(has_failed, tests)) and not has_timed_out:
        result.failures_ignored = True
        result.warnings += [f"The command ignores this: {error.message}" for error in result.errors]
        result.errors, result.complete = [], True
    return result


class Repeats:
    """Remembers which start of a runner ran each test, for commands that start several."""

    def __init__(self) -> None:
        self._finished: dict[str, set[str]] = {}

    def job_for(self, start: str, job: Job) -> Job:
        """A test that has finished in one start may still be due in another."""
        if not (job.skip_tests or job.tests or job.is_likely):
            self._finished[start] = set()
        return replace(job, skip_tests=job.skip_tests & self._finished.get(start, set()))

    def note(self, start: str, result: RunResult) -> None:
        names = (name for outcome in result.outcomes for name in outcome.target)
        self._finished.setdefault(start, set()).update(names)


def keeping_failures(listener: Listener, failures: dict[str, Outcome]) -> Listener:
    """A test that has failed in one start of a runner is never reported as passed."""

    def finished(outcome: Outcome) -> None:
        if outcome.failed:
            failures[outcome.key] = outcome
        listener.finished(failures.get(outcome.key, outcome))

    return replace(listener, finished=finished)
