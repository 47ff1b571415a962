"""How one suite's part of a cold run went."""

from dataclasses import dataclass

from mouse.engine.failures.context import FailureContext
from mouse.engine.planning.plan import SuitePlan
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.history import Entry
from mouse.model.outcomes import RunResult, Target, Usage
from mouse.model.records import Record
from mouse.model.sources import Snapshot


@dataclass(frozen=True, kw_only=True)
class Reused:
    """What a run did not execute, although it was due."""

    files: set[str]  # whose results it brings up to date, with those that it executed
    records: list[Record]
    usage: dict[str, Usage]  # beside what the run observed
    unshareable: int = 0  # the tests that ran because another checkout's results are unsafe
    has_checked_state: bool = False  # no test leaves other state than the recording says
    has_missed_inputs: bool = False  # a test has failed although its recorded inputs are the same


@dataclass(frozen=True, kw_only=True)
class SuiteResult:
    runtime: SuiteRuntime
    plan: SuitePlan
    revision: int
    digests: Snapshot  # of the files that it began on
    tree: str  # one digest for those, and for any ignored file that it used
    began_at: float
    files: list[str] | None  # which may be more than was planned; None for all
    tests: tuple[Target, ...] | None
    result: RunResult
    records: list[Record]
    reused: Reused | None
    resumed: frozenset[str]  # the keys of those `records` that come from a stopped run
    had_warm_database: bool
    context: FailureContext
    retry_count: int
    needed_a_build: bool
    awaited_outputs: list[str]  # of builds that are stale or missing, and left to the user
    artifacts: list[str]
    warnings: list[str]


def history_entries(result: RunResult, records: list[Record]) -> dict[str, Entry]:
    workers = {outcome.key: outcome.worker for outcome in result.outcomes}
    return {record.key: record.entry(workers[record.key]) for record in records}
