"""The failures of a likely run, with what a cold run must share with it to contradict them."""

from dataclasses import dataclass

from mouse.engine.workspace.files import Changes
from mouse.model.records import FalseAlarm


@dataclass(frozen=True, kw_only=True)
class LikelyFailures:
    suspects: dict[str, FalseAlarm]  # by key
    began_at: float
    changes: Changes  # since the likely run began
    environment: str  # its digest
