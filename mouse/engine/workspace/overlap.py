"""When a test run that Mouse did not start was last seen in the project."""

from dataclasses import dataclass


@dataclass
class Overlap:
    is_on: bool = False
    ended_at: float = 0
    has_failures: bool = False  # from a run that overlapped; they are to run again

    def since(self, moment: float) -> bool:
        return self.is_on or self.ended_at > moment
