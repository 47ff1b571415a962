"""What to run: a step of the engine, and each suite's part of a cold run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from mouse.model.edits import Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import Target

if TYPE_CHECKING:
    from mouse.project.requests import Request


HOLDING = "holding for a test run started by hand"  # an activity, like each step


class Step(StrEnum):
    """The value is what `mouse status` shows as the activity."""

    LIKELY = "running the likeliest tests"
    SETTLE = "settling"
    FULL = "running everything"
    REQUESTED = "running what was asked for"  # by `mouse run`
    REWARM = "rebuilding the warm path"
    PREPARE = "preparing the warm path"
    TRACE = "tracing"
    BISECT = "looking for a polluting test"
    RECORD = "recording inputs"

    @property
    def is_cold_run(self) -> bool:
        return self in (Step.SETTLE, Step.FULL, Step.REQUESTED)

    @property
    def is_idle_task(self) -> bool:
        return not (self.is_cold_run or self is Step.LIKELY)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What the command line asked for."""

    paths: tuple[str, ...] = ()  # also ids of tests, and FILE:LINE
    since: str | None = None
    everything: bool = False
    only_failed: bool = False
    filter: str | None = None
    suites: tuple[str, ...] = ()
    skips_manual: bool = False
    retries: int | None = None
    timeout_s: float | None = None
    backoff_s: tuple[float, ...] = ()
    builds: bool | None = None  # None is to build only where the tests need it
    within: tuple[str, ...] = ()  # of the test files that would run, only those under these paths
    coverage: bool = False
    record: bool = False
    threshold: float | None = None
    request: "Request | None" = None
    is_beside_a_daemon: bool = False  # whose environment the stored results are for

    @property
    def is_narrowed(self) -> bool:
        return bool(self.paths or self.only_failed or self.filter or self.within)

    @property
    def names_only_suites(self) -> bool:
        return bool(self.suites) and not (self.paths or self.since)


@dataclass(frozen=True)
class RequestedRun:
    options: RunOptions
    suites: list[str]  # that its options name
    edits: list[Edit]  # that its paths, or git, stand for
    # By suite: those that it names by id or by line, each with its reason.
    tests: Mapping[str, Mapping[Target, str]] = field(default_factory=dict)
    fall_backs: Mapping[str, str] = field(default_factory=dict)  # why a line's callers are unknown


@dataclass(frozen=True)
class Plan:
    """Its tests are chosen only once its suites are locked, from the files as they are then."""

    step: Step
    requested: RequestedRun | None = None
    is_urgent: bool = False  # it runs at normal priority, although nobody may be waiting


@dataclass(frozen=True, kw_only=True)
class SuitePlan:
    selection: Selection
    tests: tuple[Target, ...] | None = None
    are_named: bool = False  # by the user, so it is an error if one of the tests is not there
    filter: str | None = None
    timeout_s: float | None = None
    backoff_s: tuple[float, ...] = ()
    in_background: bool = False  # what can wait is left for when the project is idle
    low_priority: bool = False
    is_beside_a_daemon: bool = False  # the stored results are those of a daemon
    is_audit: bool = False  # nothing is pending, so a new failure is a miss
    builds: bool | None = None  # None is to build only if the tests need it
    is_request: bool = False
    may_reuse: bool = False  # a stored result will do where its inputs are the same
    since: str | None = None  # the git revision that the changes are counted from
    warnings: tuple[str, ...] = ()

    @property
    def files(self) -> list[str] | None:
        return None if self.selection.whole else sorted(self.selection.files)


@dataclass(frozen=True, kw_only=True)
class CoverageOptions:
    threshold: float
    since: str | None = None
    is_a_gate: bool = False  # the run does not pass without enough coverage
