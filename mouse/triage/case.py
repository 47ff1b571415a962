"""One failure under triage, and the experiments that are made on it."""

import re
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from mouse.model.outcomes import Fault, Outcome, Target
from mouse.model.report import Classification, Pattern, RetryResult

_VOLATILE = re.compile(r"0x[0-9a-fA-F]{6,}|/(?:tmp|var/folders|private/var)/[^\s'\"]+|\bid='\d+'")


class Experiment(NamedTuple):
    """These tests, in this order, in a fresh process."""

    tests: list[Target]
    same_files: bool = False  # load all that the first run loaded
    same_seed: bool = False
    time_factor: float = 1
    attempt: int = 1


class Trial(NamedTuple):
    outcomes: dict[str, Outcome]  # by key
    duration_ms: float


Inquiry = Generator[Experiment, Trial, None]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    classification: Classification
    reason: str
    confidence: float
    suggestion: str
    pattern: Pattern | None = None
    issue: str | None = None  # what is wrong with the environment
    tolerated: bool = False
    fails_alone: bool = False


@dataclass
class Case:
    outcome: Outcome
    fault: Fault
    retries: list[RetryResult] = field(default_factory=list)
    verdict: Verdict | None = None

    @cached_property
    def signature(self) -> str:
        return signature_of(self.fault)

    def note(
        self, trial: Trial, experiment: Literal["alone", "same_order", "same_seed"]
    ) -> Outcome | None:
        """Record an experiment's result. None if the test did not run in it."""
        outcome = trial.outcomes.get(self.outcome.key)
        if outcome is None or not (outcome.passed or outcome.failed):
            return None
        result: Literal["pass", "fail"] = "fail" if outcome.failed else "pass"
        attempt = len(self.retries) + 1
        self.retries.append(RetryResult(attempt=attempt, result=result, experiment=experiment))
        return outcome


def steady_message(fault: Fault) -> str:
    """Without the addresses and temporary paths that differ in every process."""
    return _VOLATILE.sub("_", fault.message)


def signature_of(fault: Fault) -> str:
    """The same for failures with one cause: one message, from one file."""
    if fault.ending == "timed_out":
        return "timed out"
    place = fault.frames[-1].rpartition(":")[0] if fault.frames else ""
    headline = steady_message(fault).partition("\n")[0]
    return f"{place} {headline[:200]}"
