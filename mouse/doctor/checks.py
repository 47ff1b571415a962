"""What one look at one thing finds."""

from dataclasses import dataclass
from typing import Literal, Self

from blackboard.errors import BlackboardError
from mouse.model.errors import MouseError


@dataclass(frozen=True)
class Check:
    subject: str
    # With a warning Mouse works, though not at its best.
    status: Literal["ok", "warning", "fault"]
    finding: str
    fix: str | None = None
    suite: str | None = None

    @classmethod
    def of(cls, subject: str, error: Exception, suite: str | None = None) -> Self:
        if isinstance(error, MouseError | BlackboardError):
            return cls(subject, "fault", error.message, error.hint, suite)
        if isinstance(error, OSError):
            return cls(subject, "fault", str(error), "check that it exists and may be used", suite)
        finding = f"could not be checked ({type(error).__name__}: {error})"
        return cls(subject, "fault", finding, "`mouse run --all` may say more", suite)
