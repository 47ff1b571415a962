"""What a runner says about tests."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from mouse.model.report import BuildStatus, RunError

SESSION = ""  # the owner of whatever is used outside any one test file
# The key of the suite's command itself. It can pass or fail, but is no test to count.
WHOLE_COMMAND = "::command"


class Target(NamedTuple):
    """A test to run: by the runner's id, or by its key where ids differ between collections."""

    test_id: str
    key: str

    @classmethod
    def named(cls, name: str) -> "Target":
        """Every test of a file, or of a `file::function`."""
        return cls(name, name)

    @property
    def file(self) -> str:
        return self.key.partition("::")[0]


class Cause(BaseModel):
    """One exception of a failure's chain."""

    types: list[str]  # its class and base classes, by qualified name
    message: str
    errno: int | None = None
    subject: str | None = None  # the module or file that it is about
    raised_in: str = ""  # "subprocess" if a program could not be started
    install: str | None = None  # the command that would bring the missing package `subject`
    staged: bool = False  # raised by a mock or a `raise` in the project, not by the system


class MissingBuild(BaseModel):
    name: str
    command: str  # that makes it, from the project's root


class ErrorInfo(BaseModel):
    message: str
    stack_trace: str = ""
    diff: str = ""  # of the expected and the actual value, if the message lacks it
    output: str = ""
    line: int | None = None
    phase: Literal["collect", "setup", "call", "teardown"] = "call"
    ending: Literal["raised", "crashed", "timed_out"] = "raised"
    frames: list[str] = []  # `file:line` within the project, outermost first
    causes: list[Cause] = []  # the last raised comes first
    is_static: bool = False  # a type checker or a linter found it, so a rerun would say the same
    missing_build: MissingBuild | None = None  # that explains it; the engine adds this


class Outcome(BaseModel):
    """One test's run. The tallies are the runner's: a pass with a teardown error counts twice."""

    test_id: str
    key: str
    file: str
    name: str
    line: int | None = None
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    duration_ms: float = 0
    fixtures_ms: float | None = None  # the part of that in set-up and teardown, where it is known
    error_info: ErrorInfo | None = None
    hidden_error_info: ErrorInfo | None = None  # one that the project's own retries got past
    worker: int = 0
    host: str | None = None  # the address of the cluster's worker that ran it
    seeds: tuple[int | None, int | None] | None = None  # in a split run: its seed and hash seed
    # Absolute paths, within the job's folder for them. A plain default is deep-copied every time.
    artifacts: list[str] = Field(default_factory=list)
    trace: list[str] | None = None  # the `file::function` and `file` names that it touched

    @property
    def target(self) -> Target:
        return Target(self.test_id, self.key)


class Usage(BaseModel):
    """What a test file was seen to use in a cold run."""

    reads: set[str] = set()
    modules: set[str] = set()
    listed: set[str] = set()
    spawns: bool = False

    def __or__(self, other: "Usage") -> "Usage":
        return Usage(
            reads=self.reads | other.reads,
            modules=self.modules | other.modules,
            listed=self.listed | other.listed,
            spawns=self.spawns or other.spawns,
        )


class Omission(BaseModel, frozen=True):
    """A part of the reference command that Mouse leaves out."""

    what: str
    why: str
    only_below_full: bool = False


@dataclass(kw_only=True)
class Observations:
    usage: dict[str, Usage] = field(default_factory=dict)  # by test file, and SESSION
    spawning_modules: set[str] = field(default_factory=set)  # start a process when imported
    outside: set[str] = field(default_factory=set)  # source files outside project and packages
    patterns: list[str] = field(default_factory=list)  # how the runner knows a test file

    def add(self, other: "Observations") -> None:
        for owner, usage in other.usage.items():
            self.usage[owner] = self.usage[owner] | usage if owner in self.usage else usage
        self.spawning_modules |= other.spawning_modules
        self.outside |= other.outside
        self.patterns = other.patterns or self.patterns


@dataclass(kw_only=True)
class RunResult:
    outcomes: list[Outcome] = field(default_factory=list)
    complete: bool = False  # every test that was asked for has an outcome
    exit_code: int | None = None
    duration_ms: float = 0
    errors: list[RunError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    raw_output: str = ""
    output: str = ""  # the end of what each launch printed, if the job keeps evidence
    build_status: BuildStatus = "skipped"
    observations: Observations = field(default_factory=Observations)
    seed: int | None = None  # of a plug-in that shuffles tests and seeds `random`
    hash_seed: int | None = None
    omissions: list[Omission] = field(default_factory=list)
    stopped_early: bool = False  # a failure kept other tests or steps from starting
    failures_ignored: bool = False  # the reference command exits with 0 although tests failed
    passes_without_tests: bool = False  # it was told to, as by `--passWithNoTests`

    def followed_by(self, later: "RunResult") -> "RunResult":
        """One result for two runs of different tests."""
        self.observations.add(later.observations)
        outcomes = {outcome.key: outcome for outcome in self.outcomes + later.outcomes}
        return RunResult(
            outcomes=list(outcomes.values()),
            complete=later.complete,
            exit_code=1 if self.exit_code == 1 and later.exit_code in (0, 5) else later.exit_code,
            duration_ms=self.duration_ms + later.duration_ms,
            errors=self.errors + later.errors,
            warnings=list(dict.fromkeys(self.warnings + later.warnings)),
            build_status="fail" if later.build_status == "fail" else self.build_status,
            raw_output=later.raw_output or self.raw_output,
            output=self.output + later.output,
            observations=self.observations,
            seed=self.seed or later.seed,
            hash_seed=self.hash_seed or later.hash_seed,
            omissions=list(dict.fromkeys(self.omissions + later.omissions)),
            passes_without_tests=self.passes_without_tests or later.passes_without_tests,
            stopped_early=self.stopped_early or later.stopped_early,
            failures_ignored=all(
                run.failures_ignored or not any(outcome.failed for outcome in run.outcomes)
                for run in (self, later)
            )
            and (self.failures_ignored or later.failures_ignored),
        )
