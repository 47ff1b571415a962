"""What a runner is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from mouse.model.outcomes import Target

# Without a `timeout`, a suite may take as long as it keeps finishing tests.
STALL_LIMIT_S = 300.0


@dataclass(frozen=True, kw_only=True)
class Job:
    files: tuple[str, ...] | None = None  # None is the whole suite
    tests: tuple[Target, ...] | None = None  # just these of those files, in this order
    support: tuple[str, ...] = ()  # set-up files that a whole run would load
    skip_tests: frozenset[str] = frozenset()  # by id or key
    skip_files: frozenset[str] = frozenset()
    filter: str | None = None
    seed: int | None = None
    hash_seed: int | None = None
    timeout_s: float | None = None  # for the whole job
    stall_s: float | None = None  # for any one step
    hang_limit_s: Callable[[str], float] | None = None  # for a test, by key, in place of that
    stop_limit_s: Callable[[str], float] | None = None  # the same, once it is asked to stop
    stop_file: Path | None = None  # once this exists, the runner starts no more tests and cleans up
    serial: bool = False  # in one process, whatever the project's own settings say
    low_priority: bool = False
    is_likely: bool = False  # its results are provisional, so speed counts for more than rigour
    trace: bool = False  # a warm path may trace unasked
    worker: int = 0  # among those that run one suite at once
    artifacts: Path | None = None  # a folder, not yet made, whose files are kept with the run
    coverage: Path | None = None  # a folder for what the coverage tool writes, if it is to run

    @property
    def is_full(self) -> bool:
        """Whether it must be one execution of the reference command, with every step."""
        is_narrowed = self.filter or self.skip_tests or self.skip_files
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
