"""What is remembered of past runs."""

from typing import Literal, NamedTuple

from mouse.model.report import Pattern, Shape, Status

Result = Literal["pass", "fail", "flaky", "skip"]
Facts = dict[str, str]  # about an environment: its interpreter, packages and `CI`


class Seeds(NamedTuple):
    """What makes a run's random choices repeatable. In a job, None asks for a new one."""

    random: int | None = None
    hash: int | None = None


class Entry(NamedTuple):
    """One test in one run."""

    key: str
    test_id: str
    result: Result
    has_passed: bool  # if only on a retry in the same order
    duration_ms: float
    worker: int


class SuiteHistory(NamedTuple):
    """One suite's cold run, with the content that it ran on."""

    run_id: str
    finished_at: float
    revision: int
    tree: str  # a digest of every tracked file
    environment: str  # a digest of the interpreter, packages, command and variables
    facts: Facts
    seed: int | None
    entries: dict[str, Entry]  # by key, in the order in which they ran


class PastRun(Shape):
    run_id: str
    finished_at: str
    status: Status
    message: str
    coverage: float | None = None  # of lines, if the run measured the whole project
    evidence: str | None = None  # the folder that holds it


class PastResult(Shape):
    run_id: str
    finished_at: str
    suite: str
    test_id: str
    result: Result
    duration_ms: float
    inputs: str  # equal for runs on identical files and environments
    environment: Facts
    evidence: str | None = None


class FlakyTest(Shape):
    test_id: str
    suite: str
    file: str
    pattern: Pattern
    evidence: str
    runs: int
    flaky_runs: int
    rate: float
    first_seen: str
    last_seen: str


def difference(then: Facts, now: Facts) -> str | None:
    """How one environment differs from another, in a few words."""
    names = sorted(name for name in then.keys() | now.keys() if then.get(name) != now.get(name))
    parts = [f"{n} was {then.get(n, 'absent')}, now {now.get(n, 'absent')}" for n in names[:3]]
    return "; ".join(parts) + (f"; and {len(names) - 3} more" if len(names) > 3 else "") or None
