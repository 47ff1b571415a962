"""What Mouse has concluded about tests and suites."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from mouse.model.history import Entry, Result, Seeds
from mouse.model.outcomes import Omission, Outcome, RunResult, Target
from mouse.model.report import BuildStatus, EnvironmentIssue, Failure, FlakyCandidate, RunError

_STORED_NAMES = {
    "revision": "tick",
    "fingerprints": "witnesses",
    "unstarted_files": "pending_files",
    "is_all_unstarted": "is_all_pending",
}


class _Stored(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda name: _STORED_NAMES.get(name, name),
        validate_by_name=True,
        serialize_by_alias=True,
    )


class Finding(_Stored):
    """A failure with its class."""

    failure: Failure
    signature: str  # the same for failures with one cause
    manner: str  # how it failed, whatever the values
    revision: int
    frames: list[str] = []
    flaky: FlakyCandidate | None = None
    issue: EnvironmentIssue | None = None
    tolerated: bool = False  # it passed when its job was repeated, or it is ignored
    is_ignored: bool = False  # the project's own command exits with 0 although it fails
    fails_alone: bool = False  # otherwise only a run as wide as this one can clear it
    missing_program: str | None = None
    was_bisected: bool = False
    polluter_file: str | None = None
    follows_others: bool = False  # it fails only after other tests
    seeds: Seeds = Seeds()
    # It came with an edit and has failed more than once, so one pass does not clear it.
    is_regression: bool = False
    is_intermittent: bool = False  # such a failure, which has passed as well
    passes: int = 0  # in a row, since it last failed
    came_before_tests: bool = False  # a failure of the command, in a run in which no test started
    was_disturbed: bool = False  # a save landed during its run, and may be what caused it


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """A test's last known result."""

    test_id: str
    key: str
    file: str
    passed: int
    failed: int
    skipped: int
    duration_ms: float
    passed_at: int | None = None  # the revision at which it, or else its file, last passed
    finding: Finding | None = None

    @classmethod
    def of(cls, outcome: Outcome, finding: Finding | None, passed_at: int | None) -> "Record":
        return cls(
            test_id=outcome.test_id,
            key=outcome.key,
            file=outcome.file,
            passed=outcome.passed,
            failed=outcome.failed,
            skipped=outcome.skipped,
            duration_ms=outcome.duration_ms,
            passed_at=passed_at,
            finding=finding,
        )

    def reused_at(self, revision: int) -> "Record":
        """Spelt out, since `dataclasses.replace` is slow for thousands of them."""
        return Record(
            test_id=self.test_id,
            key=self.key,
            file=self.file,
            passed=self.passed,
            failed=self.failed,
            skipped=self.skipped,
            duration_ms=self.duration_ms,
            passed_at=revision,
            finding=self.finding,
        )

    @property
    def is_blocking(self) -> bool:
        """Whether it fails the verdict, `fail_on_flaky` aside."""
        return bool(self.failed) and not (self.finding and self.finding.tolerated)

    @property
    def result(self) -> Result:
        if self.finding and self.finding.flaky:
            return "flaky"
        return "fail" if self.failed else "pass" if self.passed else "skip"

    def entry(self, worker: int) -> Entry:
        finding = self.finding
        has_recovered = bool(finding and finding.tolerated and not finding.is_ignored)
        return Entry(
            key=self.key,
            test_id=self.test_id,
            result=self.result,
            has_passed=bool(self.passed and not self.failed) or has_recovered,
            duration_ms=round(self.duration_ms, 1),
            worker=worker,
        )

    @property
    def target(self) -> Target:
        return Target(self.test_id, self.key)


class FalseAlarm(_Stored):
    """A test that failed in a likely run or in tracing, and passes in a cold run of the same files."""

    test_id: str
    seen_at: float
    fails_in_its_file: bool  # its usual neighbours do not help, so order is not the cause


class SuiteState(_Stored):
    """How a suite's latest cold run went, and what it ran in."""

    identity: str = ""  # a digest of its interpreter, command and environment variables
    fingerprints: dict[str, str] = {}  # stamps of what it uses outside the project, by path
    command: str = ""
    attempted_at: int = -1  # pending work up to this revision has had a verdict or an error
    whole_at: int = -1  # the revision of the last complete run of the whole suite
    ran: list[str] | None = None  # the files of the latest run; None for all
    errors: list[RunError] = []
    raw_output: str = ""
    exit_code: int | None = None
    retry_count: int = 0
    build_status: BuildStatus = "skipped"
    needs_build: bool = False  # its tests were seen to use what the build makes
    artifacts: list[str] = []
    omissions: list[Omission] = []
    patterns: list[str] = []
    spawning_modules: set[str] = set()
    cut_short: set[str] = set()  # test files that failed while they were last observed
    # What runs that a failure stopped early were to cover. It must run before a pass.
    unstarted_files: set[str] = set()
    is_all_unstarted: bool = False
    outside: set[str] = set()
    unsteady: set[str] = set()  # fingerprints that changed under the latest run
    must_execute: bool = False  # its pending work was asked for, so no stored result will do
    recorded_at: int = -1  # the revision at which its inputs were last recorded, or refused
    unchecked_at: int = -1  # from this revision, tests may leave other state than is recorded
    whole_began_at: float = 0  # the time of the run of `whole_at`
    distrusted_at: float = 0  # when its tests last proved to have inputs that are not recorded
    must_withdraw: bool = False  # a failure has shown that shared results may not hold
    published: str = ""  # a digest of what it last offered to other checkouts
    # By key, the milliseconds of the tests whose fixtures took longest. None if it is not known.
    slowest_fixtures: dict[str, float] | None = None
    false_alarms: dict[str, FalseAlarm] = {}  # by key
    failing_alone: set[str] = set()  # test functions that pass only in order, by the recording
    # The time outside any test, in the latest run of the whole suite and in that of a part.
    whole_overhead_ms: float = 0
    narrow_overhead_ms: float = 0
    has_advised_workers: bool = False

    def note_overhead(self, result: RunResult, *, is_whole: bool) -> None:
        if not (result.complete and result.outcomes) or result.errors:
            return
        overhead_ms = max(0, result.duration_ms - sum(o.duration_ms for o in result.outcomes))
        if is_whole:
            self.whole_overhead_ms = overhead_ms
        else:
            self.narrow_overhead_ms = overhead_ms
