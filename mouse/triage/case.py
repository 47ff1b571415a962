"""One failure under triage, and the experiments that are made on it."""

import re
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, TypeVar

from mouse.model.history import Seeds
from mouse.model.installer import Installer
from mouse.model.outcomes import ErrorInfo, Outcome, Target
from mouse.model.records import Finding
from mouse.model.report import Classification, ExperimentKind, Pattern, RetryResult

MORE_TIME = 1.5  # for each retry of a test that ran out of it

_VOLATILE = re.compile(
    r"0x[0-9a-fA-F]{6,}|/(?:tmp|var/folders|private/var)/[^\s'\"]+|\bid='\d+'|pytest-\d+"
)
_NUMBER = re.compile(r"\d+(\.\d+)?")


class Experiment(NamedTuple):
    """These tests, in this order, in a fresh process. With no tests, the whole job again."""

    tests: list[Target]
    files: list[str] | Literal["same", "own"] = "own"  # to load: the first run's, or the tests'
    seeds: Seeds = Seeds()
    time_factor: float = 1
    backoff: int | None = None  # wait first, as before the retry with this number
    serial: bool = False
    is_local: bool = False  # otherwise a test that ran on a cluster runs on the same worker


class Trial(NamedTuple):
    outcomes: dict[str, Outcome]  # by key
    duration_ms: float
    was_late: bool = False  # the first run's time limit would have stopped it


Found = TypeVar("Found")
Inquiry = Generator[Experiment, Trial, Found]


class Past(NamedTuple):
    """What history says of a test."""

    passed_on_same_inputs: bool = False
    passed_after_other_tests: bool = False  # only after tests that did not precede it now
    passed_elsewhere: str | None = None  # on the same files: how that environment differed
    flaky_manners: frozenset[str] = frozenset()  # the ways in which it has been flaky
    was_edited: bool = False  # something that it reaches has changed since it last passed
    is_listed: bool = False  # in `known_flaky`
    is_new: bool = False  # a recent edit reaches it, and it was not flaky before that
    has_failed_since: bool = False  # that edit, in an earlier run
    product_edit: str | None = None  # a recently edited file, not a test, that can be to blame
    edit_uses_hashes: bool = False  # its lines mention sets or hashes

    @property
    def is_known_flaky(self) -> bool:
        return self.is_listed or bool(self.flaky_manners and not self.is_new)


class Context(Protocol):
    """Answers triage's questions about the project. Each costs something, so it asks late."""

    @property
    def installer(self) -> Installer: ...

    def is_own_module(self, name: str) -> bool: ...

    def past(self, outcome: Outcome) -> Past: ...

    def sources(self, outcome: Outcome) -> list[str]:
        """The text of the test, then of the functions that it is known to use."""


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    outcomes: list[Outcome]  # of the whole run, in its order
    duration_ms: float
    retries: int
    seed: int | None
    context: Context
    hash_seed: int | None = None
    runs_whole: bool = False  # no test can be run alone

    def seeds_of(self, outcome: Outcome) -> Seeds:
        return Seeds(*outcome.seeds or (self.seed, self.hash_seed))


@dataclass(frozen=True, kw_only=True)
class Verdict:
    classification: Classification
    reason: str
    confidence: float
    suggestion: str
    pattern: Pattern | None = None
    issue: str | None = None  # what is wrong with the environment
    missing_program: str | None = None
    is_worth_retrying: bool = True
    tolerated: bool = False
    fails_alone: bool = False
    follows_others: bool = False  # it fails only after other tests
    needs_others: bool = False  # it passes alone, so only its whole job shows the failure
    is_intermittent: bool = False  # since a recent edit


class Attempt(NamedTuple):
    kind: ExperimentKind
    outcome: Outcome
    was_late: bool = False
    seeds: Seeds | None = None  # if they were not the first run's


@dataclass(eq=False)
class Case:
    outcome: Outcome
    error_info: ErrorInfo
    attempts: list[Attempt] = field(default_factory=list)
    verdict: Verdict | None = None
    seeds: Seeds = field(default_factory=Seeds)
    past: Past = field(default_factory=Past)
    has_recurred: bool = False  # it has failed more than once
    competitor: str | None = None  # a test that failed in a repeat in which this one passed
    passes_serially: bool = False
    passes_locally: bool = False  # it keeps failing on a cluster's worker

    @classmethod
    def recalled(cls, passed: Outcome, finding: Finding) -> "Case":
        """A failure that is over, from what was kept of it."""
        failure = finding.failure
        error_info = ErrorInfo(
            message=failure.error_message, output=failure.output, frames=finding.frames
        )
        return cls(passed, error_info, [Attempt("same_order", passed)])

    @cached_property
    def signature(self) -> str:
        """The same for failures with one cause: one message, numbers aside, from one file."""
        place = self.error_info.frames[-1].rpartition(":")[0] if self.error_info.frames else ""
        headline = stable_message(self.error_info).partition("\n")[0]
        return f"{place} {_NUMBER.sub('0', headline)[:200]}"

    @property
    def manner(self) -> str:
        """How it fails, whatever the values: the kind of error and the statement that raised it."""
        statements = [
            line for line in self.error_info.stack_trace.splitlines() if line.startswith("    ")
        ]
        statements = [line for line in statements if not line.startswith("    at ")]
        kind = (
            self.error_info.causes[0].types[0] if self.error_info.causes else self.error_info.ending
        )
        quoted = [line for line in statements if line not in self.error_info.message]
        return f"{kind} {quoted[-1].strip() if quoted and self.error_info.causes else ''}"

    @property
    def retry_results(self) -> list[RetryResult]:
        return [
            RetryResult(
                attempt=number, result="fail" if outcome.failed else "pass", experiment=kind
            )
            for number, (kind, outcome, *_) in enumerate(self.attempts, start=1)
        ]

    def note(self, trial: Trial, kind: ExperimentKind, seeds: Seeds | None = None) -> bool:
        """False if the test did not run."""
        outcome = trial.outcomes.get(self.outcome.key)
        if not (outcome and (outcome.passed or outcome.failed)):
            return False
        other_seeds = None if seeds == self.seeds else seeds
        self.attempts.append(Attempt(kind, outcome, trial.was_late, other_seeds))
        self.has_recurred |= bool(outcome.failed)
        return True

    @property
    def has_passed(self) -> bool:
        return any(not attempt.outcome.failed for attempt in self.attempts)

    @property
    def depends_on_seeds(self) -> bool:
        """It has passed, but only ever with other seeds."""
        passes = [attempt for attempt in self.attempts if not attempt.outcome.failed]
        return bool(passes) and all(attempt.seeds is not None for attempt in passes)

    @property
    def depends_on_hashes(self) -> bool:
        return self.depends_on_seeds and any(
            attempt.seeds == self.seeds._replace(hash=None) and not attempt.outcome.failed
            for attempt in self.attempts
        )

    @property
    def may_depend_on_hashes(self) -> bool:
        if self.seeds.hash is None or self.error_info.ending != "raised":
            return False
        said = stable_message(self.error_info)
        differs = {
            attempt.seeds is not None
            for attempt in self.attempts
            if attempt.outcome.error_info and stable_message(attempt.outcome.error_info) != said
        }
        return self.depends_on_seeds or self.past.edit_uses_hashes or differs == {True}

    def passed(self, kind: ExperimentKind) -> bool:
        if kind == "same_order" and self.competitor:
            return False  # the job failed all the same
        return any(a.kind == kind and not a.outcome.failed for a in self.attempts)

    @property
    def only_passed_late(self) -> bool:
        passes = [a for a in self.attempts if a.kind == "same_order" and not a.outcome.failed]
        return bool(passes) and all(attempt.was_late for attempt in passes)

    def failures(self, kind: ExperimentKind) -> int:
        return sum(a.kind == kind and bool(a.outcome.failed) for a in self.attempts)

    @property
    def messages(self) -> list[str]:
        """The different things that it has said."""
        errors = [
            self.error_info,
            *filter(None, (attempt.outcome.error_info for attempt in self.attempts)),
        ]
        said = (stable_message(f).partition("\n")[0][:100] for f in errors if f.ending == "raised")
        return list(dict.fromkeys(said))


def stable_message(error_info: ErrorInfo) -> str:
    """Without the addresses and temporary paths that differ in every process."""
    return _VOLATILE.sub("_", error_info.message)
