"""What a runner is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from mouse.model.builds import Build
from mouse.model.outcomes import Target

# Without a `timeout`, a suite may take as long as it keeps finishing tests.
STALL_LIMIT_S = 300.0

# Each test's inputs are recorded in the runner's order, or in a fork of its own. A `check` follows
# only what a settled run needs to compare with those.
RecordMode = Literal["in_order", "alone", "check"]


@dataclass(frozen=True, kw_only=True)
class TimeLimits:
    """How long each test may run before it is taken to have hung."""

    test_s: float  # for a test that is not listed
    file_s: float | None = None  # for a file that is loading or in a hook; None is `test_s`
    by_key_s: Mapping[str, float] = field(default_factory=dict)
    factor: float = 1

    def of(self, key: str) -> float:
        unlisted_s = self.test_s if "::" in key or self.file_s is None else self.file_s
        return self.by_key_s.get(key, unlisted_s) * self.factor

    def times(self, factor: float) -> Self:
        return replace(self, factor=self.factor * factor)


@dataclass(frozen=True, kw_only=True)
class Job:
    """Plain data, so that another process can run it."""

    suite: str = ""  # by name
    step: Literal["tests", "build", "coverage"] = "tests"  # the last two are the suite's commands
    build: Build | None = None  # another package's, in place of the suite's `build_command`
    files: tuple[str, ...] | None = None  # None is the whole suite
    tests: tuple[Target, ...] | None = None  # just these of those files, in this order
    support: tuple[str, ...] = ()  # set-up files that a whole run would load
    skip_tests: frozenset[str] = frozenset()  # by id or key
    skip_files: frozenset[str] = frozenset()
    reused: frozenset[str] = frozenset()  # test functions of those files that need not run
    filter: str | None = None
    seed: int | None = None
    hash_seed: int | None = None
    timeout_s: float | None = None  # for the whole job
    stall_s: float | None = None  # for any one step
    hang_limits: TimeLimits | None = None  # for a test, in place of that
    stop_limits: TimeLimits | None = None  # the same, once it is asked to stop
    stop_file: Path | None = None  # once this exists, the runner starts no more tests and cleans up
    serial: bool = False  # in one process, whatever the project's own settings say
    builds_afresh: bool = False  # it is part of a full run, so no warm test database will do
    low_priority: bool = False
    is_likely: bool = False  # its results are provisional, so speed counts for more than rigour
    trace: bool = False  # a warm path may trace unasked
    worker: int = 0  # among those that run one suite at once
    host: str | None = None  # the address of a cluster's worker, which is to run it if it can
    artifacts: Path | None = None  # a folder, not yet made, whose files are kept with the run
    coverage: Path | None = None  # a folder for what the coverage tool writes, if it is to run
    record: RecordMode | None = None
    record_to: Path | None = None
    # For a `check` of isolated files: by test file, the modules whose compiled code is wanted.
    inspected: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    old_sources: Mapping[str, bytes] = field(default_factory=dict)  # run in place of these modules

    @property
    def is_full(self) -> bool:
        """Whether it must be one execution of the reference command, with every step."""
        is_narrowed = (
            self.filter or self.skip_tests or self.skip_files or self.reused or self.record
        )
        return self.files is None and self.tests is None and not is_narrowed


def job_for(tests: list[Target]) -> Job:
    return Job(files=tuple(dict.fromkeys(test.file for test in tests)), tests=tuple(tests))


@dataclass(kw_only=True)
class Selection:
    """Test files to run, each with its reason."""

    files: dict[str, str] = field(default_factory=dict)
    whole: str | None = None  # why the whole suite runs, if it does

    def __bool__(self) -> bool:
        return bool(self.files or self.whole)

    def add(self, other: "Selection") -> None:
        self.files = other.files | self.files
        self.whole = self.whole or other.whole
