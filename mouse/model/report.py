"""The report: one shape for runs, the project's status and events."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from mouse.model.errors import MouseError

Status = Literal["pass", "fail", "error", "unknown"]
Verified = Literal["none", "likely", "settled", "full"]
DEPTHS: tuple[Verified, ...] = ("none", "likely", "settled", "full")  # shallowest first
Stage = Literal["likely", "settled"]
Classification = Literal["real_failure", "flaky_candidate", "environment_issue"]
Category = Literal["assertion", "timeout", "connection", "auth", "data", "flaky", "error"]
Pattern = Literal[
    "timeout",
    "race_condition",
    "network_dependent",
    "time_sensitive",
    "order_dependent",
    "random_seed",
    "intermittent",
]
ExperimentKind = Literal["alone", "same_order", "same_seed", "runner"]
BuildStatus = Literal["pass", "fail", "skipped"]
ErrorType = Literal[
    "validation", "build_failure", "command_not_found", "timeout", "crash", "parse", "stale_build"
]

NOT_RERUN = "It has not been run again."  # the reason for a first impression
_ABRIDGED_CHARACTERS = 2000


class Shape(BaseModel):
    # Most commands use few of these, and building them all would slow every start.
    model_config = ConfigDict(defer_build=True, serialize_by_alias=True)


class Summary(Shape):
    total: int = 0
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    reused: int = 0  # of the total: stored results, whose tests did not run this time
    # Of the total: tests that ran despite a shared result, for using a service, a program or a file
    # outside the project.
    unshareable: int = 0
    duration_ms: int = 0
    suite_count: int = 0


class RetryResult(Shape):
    attempt: int
    result: Literal["pass", "fail"]
    experiment: ExperimentKind


class RelatedChange(Shape):
    file: str
    line: int | None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Diagnosis(Shape):
    """A language model's opinion of a failure: untrusted text, which decides nothing."""

    root_cause: str
    suggestion: str
    fix_code: str | None = None
    confidence: float = Field(ge=0, le=1)


class Failure(Shape):
    test_id: str
    test_name: str
    suite: str
    file: str
    line: int | None
    rerun_command: str
    error_message: str
    stack_trace: str
    output: str
    classification: Classification
    classification_reason: str
    confidence: float
    category: Category
    retry_results: list[RetryResult] = []
    related_changes: list[RelatedChange] = []
    is_new: bool | None = None  # with this change; None if there was no earlier verdict
    overridden: bool = False
    suggestion: str
    artifacts: list[str] = []
    group: str | None = None  # the same for failures with one cause
    import_chain: list[str] = []  # from a related change to the test's file
    raised_at: str | None = None  # the innermost `file:line` within the project
    diff: str = ""  # of the expected and the actual value, if the message lacks it
    route: str | None = None
    diagnosis: Diagnosis | None = None

    def abridged(self) -> Self:
        """For a view, which may be sent a thousand at a time."""
        texts = {
            "error_message": self.error_message[:_ABRIDGED_CHARACTERS],
            "diff": self.diff[:_ABRIDGED_CHARACTERS],
            "stack_trace": self.stack_trace[-_ABRIDGED_CHARACTERS:],
            "output": self.output[-_ABRIDGED_CHARACTERS:],
        }
        return self.model_copy(update=texts)


class FlakyCandidate(Shape):
    test_id: str
    test_name: str
    file: str
    pattern: Pattern
    evidence: str
    polluter: str | None = None  # the test, or file, after which it fails
    command: str | None = None  # that shows this


class EnvironmentIssue(Shape):
    issue: str
    impact: str
    suggestion: str


class RunError(Shape):
    type: ErrorType
    message: str
    context: str = ""
    file: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, error: MouseError) -> Self:
        return cls.model_validate({"type": error.code, "message": str(error)})


class UncoveredFile(Shape):
    file: str
    line_coverage: float
    uncovered_lines: list[int]


class UncoveredChange(Shape):
    file: str
    lines: list[int]  # changed, and run by no test


class Coverage(Shape):
    """Percentages to one decimal. One is None where the tool has no such figure."""

    statements: float | None = None
    branches: float | None = None
    functions: float | None = None
    lines: float | None = None
    threshold: float = 80.0
    meets_threshold: bool
    delta_from_threshold: float  # of the lowest figure
    uncovered_files: list[UncoveredFile] = []  # the least covered first
    uncovered_changes: list[UncoveredChange] = []

    @property
    def figures(self) -> dict[str, float]:
        """Those that were measured, by name."""
        named = {n: getattr(self, n) for n in ("statements", "branches", "functions", "lines")}
        return {name: figure for name, figure in named.items() if figure is not None}

    @property
    def lowest(self) -> float:
        return min(self.figures.values())

    @property
    def headline(self) -> float | None:
        """The one figure of a trend. Go has none for lines."""
        return self.statements if self.lines is None else self.lines


class RouteResult(Shape):
    route: str
    status: Literal["pass", "fail", "skipped", "untested"]
    tests: int


class NotChecked(Shape):
    """A part of a suite's reference command that the verdict does not cover."""

    suite: str
    what: str
    why: str


class SuiteReport(Shape):
    name: str
    type: str
    language: str
    runner: str
    test_command: str
    reference_command: str = ""  # the project's own, which a full run executes
    build_command: str | None = None
    build_status: BuildStatus = "skipped"
    status: Status
    exit_code: int | None
    retry_count: int
    summary: Summary
    artifacts: list[str] = []


class Report(Shape):
    schema_version: int = Field(default=1, alias="schema")
    run_id: str | None
    root: str
    changed_files: list[str] = []
    status: Status
    summary: Summary = Field(default_factory=Summary)
    suites: list[SuiteReport] = []
    failures: list[Failure] = []
    flaky_candidates: list[FlakyCandidate] = []
    environment_issues: list[EnvironmentIssue] = []
    coverage: Coverage | None = None
    routes: list[RouteResult] = []
    errors: list[RunError] = []
    warnings: list[str] = []
    not_checked: list[NotChecked] = []
    raw_output_excerpt: str | None = None
    mouse_commentary: str = ""
    diagnosis_summary: str | None = None  # a language model's, of the whole run


class DaemonState(Shape):
    running: bool = False
    pid: int | None = None
    activity: str = "idle"
    is_running_tests: bool = False
    reason: str | None = None  # for the activity
    notes: list[str] = []  # why Mouse is slower than it could be


class StatusReport(Report):
    daemon: DaemonState = Field(default_factory=DaemonState)
    verified: Verified = "none"
    deferred_suites: list[str] = []
    focus: list[str] = []  # the paths and tests to which likely runs are limited


class AffectedSuite(Shape):
    name: str
    type: str
    framework: str
    files: list[str]
    test_count: int
    estimated_time_ms: int
    start_up_ms: int = 0  # the part of that which is not the tests' own
    reasoning: str
    reasons: dict[str, str]  # by file
    fall_back: str | None = None  # why the files are selected by imports, and not by inputs
    likely_tests: dict[str, str]  # those that a save would run first, with why
    tests: list[str] = []  # the ids of those that have run before, for an id or FILE:LINE


class Affected(Shape):
    changed_files: list[str]
    test_suites: list[AffectedSuite]
    total_tests: int
    estimated_total_time_ms: int
    deferred_suites: list[str] = []
