"""A second run of the tests, under the race detector, of which only data races count.

`-race` changes which files are compiled, what allocates and how long things take, so it cannot
stand in for the project's own command.
"""

import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace

from mouse.model.jobs import STALL_LIMIT_S, Job, TimeLimits
from mouse.model.outcomes import Outcome, RunResult
from mouse.runners.go.errors import is_data_race
from mouse.runners.process.supervision import remainder
from mouse.runners.protocol import Listener

_PLATFORMS = """linux/amd64 linux/arm64 linux/ppc64le linux/s390x darwin/amd64 darwin/arm64
    freebsd/amd64 netbsd/amd64"""
_SLOWDOWN = 20  # the most that the detector's manual expects
_LONG_MS = 10_000


def can_detect_races(facts: Mapping[str, str], path: str | None) -> bool:
    compiler = shutil.which(facts["CC"].partition(" ")[0], path=path)
    return (
        f"{facts['GOOS']}/{facts['GOARCH']}" in _PLATFORMS.split()
        and bool(compiler and facts["CGO_ENABLED"] == "1")
        and not re.search(r"-(race|[am]san)\b", facts["GOFLAGS"])
    )


def race_job(job: Job, plain: RunResult) -> Job:
    """Without the tests that have failed, and with time enough that a slow one is not killed."""
    took_s = {outcome.key: outcome.duration_ms / 1000 for outcome in plain.outcomes}

    def longer(limits: TimeLimits) -> TimeLimits:
        raced = {key: (limits.of(key) + _SLOWDOWN * s) / limits.factor for key, s in took_s.items()}
        return replace(limits, by_key_s={**limits.by_key_s, **raced})

    limit_s = job.stall_s or job.timeout_s or STALL_LIMIT_S
    return replace(
        remainder(job, [outcome for outcome in plain.outcomes if outcome.failed]),
        timeout_s=None,
        stall_s=limit_s + _SLOWDOWN * max(took_s.values(), default=0),
        hang_limits=job.hang_limits and longer(job.hang_limits),
        stop_limits=job.stop_limits and longer(job.stop_limits),
        coverage=None,
    )


def race_listener(listener: Listener) -> Listener:
    def if_a_race(tell: Callable[[Outcome], None]) -> Callable[[Outcome], None]:
        return lambda outcome: tell(outcome) if is_data_race(outcome) else None

    return Listener(
        failed=if_a_race(listener.failed),
        finished=if_a_race(listener.finished),
        wrote=listener.wrote,
    )


def add_races(result: RunResult, raced: RunResult) -> None:
    races = {outcome.key: outcome for outcome in raced.outcomes if is_data_race(outcome)}
    result.outcomes = list(({o.key: o for o in result.outcomes} | races).values())
    result.observations.add(raced.observations)
    if raced.duration_ms > max(_LONG_MS, 3 * result.duration_ms):
        result.warnings.append(
            f"The tests took {result.duration_ms / 1000:.0f} s, and a second run to look for data"
            f" races took {raced.duration_ms / 1000:.0f} s. To go without it, set the suite's"
            " `command` to `go test ./...`."
        )
    result.duration_ms += raced.duration_ms
    result.warnings += raced.warnings
    if races:
        result.exit_code, result.failures_ignored = 1, False
        result.output += raced.output
    if raced.errors:
        reason = raced.errors[0].message
        result.warnings.append(f"Some tests were not checked for data races: with -race, {reason}")
