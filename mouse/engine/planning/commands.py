"""What the state machine tells its driver to do."""

from dataclasses import dataclass

from mouse.engine.planning.plan import Plan
from mouse.model.report import Stage, Verified


@dataclass(frozen=True)
class Start:
    """Execute the plan, and report its end."""

    plan: Plan


@dataclass(frozen=True)
class Sleep:
    """Ask again at this time, or at the next event."""

    until: float | None
    has_become_idle: bool = False


@dataclass(frozen=True)
class Cancel:
    """Stop the step under way. It is given at most once for a step."""


@dataclass(frozen=True)
class CutShort:
    """Have the likely run under way finish now, with the results that it has."""


@dataclass(frozen=True)
class Publish:
    """Post the result of the run that has just finished."""

    stage: Stage
    answers: list[int]  # FILE_CHANGED events, by `seq`
    complaints: list[str]  # what was wrong with them


@dataclass(frozen=True)
class PublishError:
    """Post the step's error for these events, which still await a real answer."""

    answers: list[int]


@dataclass(frozen=True)
class Answer:
    """Give a waiter the status, at this depth."""

    waiter: int
    depth: Verified


Command = Cancel | CutShort | Publish | PublishError | Answer
