"""What the store says is pending and current, as plain values. Other processes change it too."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mouse.model.report import Verified


@dataclass(frozen=True, kw_only=True)
class StoredSuite:
    when: str = "save"  # as in its settings
    pending_at: int = -1  # the revision of its newest pending work
    attempted_at: int = -1  # work up to this revision has had its verdict, be it an error
    has_run_whole: bool = False  # at the latest revision

    @property
    def is_due(self) -> bool:
        return self.pending_at > self.attempted_at or self.attempted_at < 0


@dataclass(frozen=True, kw_only=True)
class StoredState:
    suites: Mapping[str, StoredSuite] = field(default_factory=dict)
    has_other_files: bool = False  # it was last enqueued from files that differ from the present
    needs_coverage: bool = False
    has_problem: bool = False  # no suite can run

    @property
    def depth(self) -> Verified:
        """How far the present files are verified."""
        if self.has_other_files:
            return "none"
        if self.has_problem:
            return "full"  # no deeper run could say more
        suites = self.suites.values()
        if any(suite.is_due for suite in suites if suite.when == "save"):
            return "none"
        is_full = all(suite.has_run_whole for suite in suites if suite.when != "manual")
        return "full" if is_full and not self.needs_coverage else "settled"

    def has_more_work_than(self, earlier: "StoredState") -> bool:
        return any(
            suite.pending_at > earlier.suites.get(name, StoredSuite()).pending_at
            for name, suite in self.suites.items()
        )
